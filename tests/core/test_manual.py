import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from pipelines.cli import app
from pipelines.orchestration.lineage import assets_among
from ranking_ops import Settings, graph

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SETTINGS, OPTIONS = (ROOT / "docs/study.md").read_text().split("## Options\n")
# Run after a page's examples.
CHECKS = {
    "extending.md": """
from scipy.stats import kendalltau
from sklearn import linear_model
from ranking_ops.models.sample import Sample

rows = result["analysis_table"]
tau = kendalltau(rows["Porosity"], rows["Oil12"]).statistic
assert np.isclose(result.scores.at["Porosity", "kendall"], tau)
assert result.weights.at["kendall", "weight"] > 0 and result.models.at["ridge", "skill"] > 0.4
x, y = np.hsplit(np.random.default_rng(0).normal(1, 1, (30, 5)), [3])
ours = fit_ridge(Sample(x, y, y, np.arange(30)))
assert np.allclose(ours.predict(x), linear_model.Ridge().fit(x, y).predict(x))
"""
}


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def rows_of(section):
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line[:3] == "| `"]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    command = [sys.executable, "-c", "\n".join([*examples(page), CHECKS.get(page.name, "")])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_command_and_flag_is_documented():
    text = (ROOT / "docs/commands.md").read_text()
    commands = get_command(app).commands
    flags = {flag for one in commands.values() for option in one.params for flag in option.opts}
    assert {row[0].strip("`").split()[0] for row in rows_of(text)} == set(commands)
    assert set(re.findall(r"--[a-z-]+[a-z]", text)) == {f for f in flags if f.startswith("--")}


def test_the_picture_of_the_graph_names_every_asset():
    words = set(re.findall(r"\w+", (ROOT / "docs/images/assets.svg").read_text()))
    assert {asset.name for asset in assets_among(graph.build())} - words == set()


def test_the_table_of_settings_matches_the_code():
    listed = {row[0].strip("`"): row[-1] for row in rows_of(SETTINGS)}
    fields = Settings.model_fields.items()
    assert listed == {name: " ".join(field.description.split()) for name, field in fields}


def test_the_table_of_options_matches_the_code():
    listed = {
        step.strip("`"): yaml.safe_load("\n".join(re.findall(r"`(\w+: .+?)`", options)))
        for step, options in rows_of(OPTIONS)
    }
    assert listed == {
        name: {option: step.parameters[option].default for option in step.options}
        for name, step in graph.build().items()
        if step.options
    }
