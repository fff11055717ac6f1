import pandas as pd
import yaml

from ranking_ops import Settings, examples
from ranking_ops.prepare.study_file import commented_study

AWKWARD = ["yes", "12", "a: b # c", '"quoted"', "- [x]", "é\x07", "null", "long " * 20 + "name"]
FRAME = examples.wells(60).pipe(
    lambda t: t.rename(columns=dict(zip(t.columns[2:], AWKWARD, strict=False)))
)


def test_the_file_holds_the_settings_and_changes_no_role(walk):
    given = {"filters": ["Azimuth > 3"], "roles": {"12": "excluded"}, "group": False}
    for settings in ({}, given):
        steps = walk(FRAME, "Oil12", **settings)
        text = commented_study(steps.settings, steps("column_roles"))
        assert Settings.parse(yaml.safe_load(text)) == steps.settings
        assert "# Well: id  # its name says" in text


def test_every_line_can_be_switched_on(walk):
    steps = walk(FRAME, "Oil12")
    lines = commented_study(steps.settings, steps("column_roles")).splitlines()
    switched = [line.replace("  # ", "  ", 1) for line in lines if "is the response" not in line]
    roles = pd.Series(yaml.safe_load("\n".join(switched))["roles"])
    assert roles.to_dict() == steps("column_roles")["role"].drop("Oil12").to_dict()


def test_a_password_is_not_written(walk):
    study = Settings(response="Oil12", source="postgresql://ann:hunter2@db/x", query="SELECT 1")
    assert "hunter2" not in commented_study(study, walk(FRAME, "Oil12")("column_roles"))
