import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from pipelines import home, open_run
from pipelines.store import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_home_in_each_format_opens(project, cli, version):
    with tarfile.open(Path(__file__).parent / "homes" / f"format-{version}.tar.xz") as archive:
        archive.extractall(home.root(), filter="data")
    ranking = open_run("wells")
    tables = {name: ranking.get(name) for name in ranking.names}
    wells = pd.read_csv(home.store() / project.records()[-1].source.file)
    assert len(tables["raw_table"]) == len(wells) == 60
    expected = wells["Porosity"].corr(wells["Oil12"])
    assert ranking.scores.loc["Porosity", "pearson"] == pytest.approx(expected)
    runs = json.loads(cli("history", "--format", "json").out)["runs"]
    assert [run["rows"] for run in runs] == [50, 60]
    assert "10 " in cli("compare").out
