import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipelines import open_run
from pipelines.cli import formats, show
from pipelines.cli.options import settings_from
from pipelines.runs import studies
from pipelines.store import tables
from ranking_ops import graph


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_help_imports_no_numerical_library(project):
    launcher = "-X", "importtime", "-m", "pipelines.cli"
    result = project.finish(project.start("--help", launcher=launcher))
    assert "reproduce" in result.out
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert not imported & {"numpy", "pandas", "pyarrow", "dagster", "mlflow"}


def test_rank_prints_json_and_writes_a_folder(project, cli):
    flags = "--exclude", "Depth", "--set", "seed=3", "--format", "json", "--out", "out"
    result = strict_json(cli("rank", project.source, "--response", "Oil", *flags).out)
    assert [row["feature"] for row in result["consensus"]] == ["Porosity", "Length"]
    assert (project.folder / "out" / "report.html").is_file()
    assert not (project.folder / "home").exists()


def test_every_format_leads_with_no_signal(project, cli):
    project.write(project.table().assign(Oil=np.random.default_rng(5).normal(size=80)))
    command = "rank", project.source, "-r", "Oil", "--format"
    assert cli(*command, "table").out.startswith("No signal")
    assert next(iter(strict_json(cli(*command, "json").out).values())).startswith("No signal")
    result = cli(*command, "csv")
    assert "No signal" in result.err
    assert set(pd.read_csv(io.StringIO(result.out))["study_verdict"]) == {"no_signal"}


def test_users_text_stays_text(project, cli):
    names = {"Porosity": "[red]a[/x]\x1b[2J:smile:", "Length": "=1+1"}
    project.write(project.table().rename(columns=names))
    readable = cli("rank", project.source, "-r", "Oil").out
    assert "[red]a[/x]" in readable
    assert ":smile:" in readable
    assert "Effects on Oil" in readable and "90% interval" in readable
    assert "\x1b" not in readable
    rows = csv.DictReader(
        io.StringIO(cli("rank", project.source, "-r", "Oil", "--format", "csv").out)
    )
    assert "'=1+1" in [row["feature"] for row in rows]


def test_a_long_table_is_printed_whole_and_aligned(capsys):
    names = ["[red]\x1b", *"x" * show.LONG]
    show.grid(pd.DataFrame({"id": names, "mean": [12345.6] + [1.5] * show.LONG}))
    assert capsys.readouterr().out.splitlines() == [
        " id            mean",
        " [red]\\x1b   12,346",
        *[" x              1.5"] * show.LONG,
    ]


def test_json_has_no_nan_or_infinity():
    table = pd.DataFrame({"x": [np.nan, np.inf, 1], "n": pd.array([1, None, 2])})
    assert strict_json(formats.as_json(table)) == [
        {"x": None, "n": 1}, {"x": "inf", "n": None}, {"x": 1, "n": 2}
    ]  # fmt: skip


def test_set_reads_yaml_and_nested_keys():
    given = settings_from(["options.folds.max_rows=500", "delimiter=|", "keep=[a, b]"], seed=None)
    assert given == {"options": {"folds": {"max_rows": 500}}, "delimiter": "|", "keep": ["a", "b"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rank gone.csv -r Oil", "gone.csv"),
        ("rank wells.csv -r Oill", "Did you mean 'Oil'"),
        ("rank wells.csv -r Oil --set sed=1", "Did you mean 'seed'"),
        ("rank wells.csv -r Oil --set seed", "KEY=VALUE"),
        ("rank wells.csv -r Oil --set for_each=Well", "tracked runs"),
        ("rank wells.csv -r Oil --out wells.csv/report", "is a file"),
        ("rank configs/wells.yaml -r Oil", "ranking-ops run"),
        ("run gone.yaml", "no such study file"),
        ("run wells.csv", "not a study file"),
        ("init wells.csv -r Oil", "already exists"),
        ("explain wells.csv W-1", "--response"),
        ("history", "no runs yet"),
        ("ui gone", "no study file or folder"),
    ],
)
def test_bad_input_exits_2_with_the_cause(project, cli, arguments, cause):
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_init_writes_a_study_that_finds_its_table(project, cli):
    assert cli("init", "wells.csv", "-r", "Oil", "--out", "a/b/study.yaml").status == 0
    settings = studies.load("a/b/study.yaml").settings
    assert project.source.samefile(settings.source)
    assert "Porosity" in (project.folder / "a/b/study.yaml").read_text()


@pytest.mark.parametrize("name", ["wells", "loans"])
def test_example_writes_a_table_and_its_study(project, cli, name):
    assert cli("example", "demo", "--name", name).status == 0
    settings = studies.load(f"demo/{name}.yaml").settings
    assert settings.response in pd.read_csv(settings.source)
    for file in (project.folder / "demo").iterdir():
        assert file.read_text() == (Path(__file__).parents[2] / "configs" / file.name).read_text()


def test_metrics_lists_every_metric(cli):
    listed = strict_json(cli("metrics", "--format", "json").out)["metrics"]
    assert [row["metric"] for row in listed] == list(graph.metrics())


def test_history_follows_the_ranks(tracked, cli):
    runs = strict_json(cli("history", "--format", "json").out)["runs"]
    assert (runs[0]["ranks"]["Porosity"], runs[1]["ranks"]["Length"]) == (1, 1)
    assert runs[1]["ranks"]["Porosity"] is None
    assert "Length" in cli("history", tracked.path).out
    assert len({row["run"] for row in open_run("wells").provenance["history"]}) == 2


def test_compare_names_the_new_driver(tracked, cli):
    old, new = tracked.records()
    found = strict_json(cli("compare", "wells", old.short_id, new.run, "--format", "json").out)
    assert "Length" in [row["subject"] for row in found["changes"] if row["material"]]
    assert cli("compare", "wells", "latest", "latest").out.startswith("No material change")
    assert "no drift" not in cli("compare", "wells").out
    assert cli("compare", "wells", "zzz").status == 2


def test_explain_is_the_same_from_a_stored_run_and_from_its_table(tracked, cli):
    from_run = cli("explain", "wells", "W-3", "--format", "json").out
    assert from_run == cli("explain", "wells.csv", "W-3", "-r", "Oil", "--format", "json").out
    assert strict_json(from_run)["contributions"][0]["feature"] == "Length"


def test_reproduce_names_a_table_and_a_library_that_differ(copied, cli):
    record = copied.records()[-1]
    address = record.tables["pearson"]
    tables.save("pearson", address, tables.open_table("pearson", address).assign(score=0.5))
    record.model_copy(update={"versions": record.versions | {"scipy": "0.1"}}).save()
    copied.source.unlink()
    result = cli("reproduce")
    assert result.status == 1
    assert "differs in 1 of" in result.out
    assert "  pearson: " in result.out
    assert "scipy was 0.1" in result.out


def test_predict_and_benchmark_answer_from_a_stored_run(tracked, cli, tmp_path):
    planned = tmp_path / "planned.csv"
    planned.write_text("Well,length\nNew 1,10\nNew 2,12\n")
    forecasts = json.loads(cli("predict", "wells", planned, "--format", "json").out)["forecasts"]
    assert [row["id"] for row in forecasts] == ["New 1", "New 2"]
    assert [row["mean"] for row in forecasts] == pytest.approx([300, 360], rel=0.04)
    gain = cli("predict", "wells", "--change", "Length=Length+1", "--format", "json")
    assert json.loads(gain.out)["changes"][0]["change"] == pytest.approx(30, rel=0.1)
    levels = json.loads(cli("benchmark", "wells", "--by", "zone", "--format", "json").out)["levels"]
    assert {row["Zone"]: row["wells"] for row in levels} == {"upper": 20, "lower": 40, "middle": 20}
    assert cli("predict", "wells", "--change", "Length").status == 2
