import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ranking_ops import InputError
from ranking_ops.report.spreadsheets import to_csv, to_workbook

TEXTS = ["=A1", "+cmd", "-1+1", "@SUM(A1)", " =A1", "\t1", "{=A1}", "<r><t>x</t></r>", "http://a"]


@pytest.fixture(scope="module")
def folder(ranking, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "new" / "folder"
    ranking.save(path)
    return path


def test_the_files_hold_the_tables(folder, ranking):
    consensus = pd.read_csv(folder / "consensus.csv")
    assert list(consensus["feature"].str.lstrip("'")) == list(ranking.consensus.index)
    np.testing.assert_allclose(consensus["score"], ranking.consensus["score"])
    sheets = pd.read_excel(folder / "tables.xlsx", sheet_name=None, index_col=0, engine="openpyxl")
    assert set(sheets) == {file.stem for file in folder.glob("*.csv")}
    assert list(sheets["shap_values"].index) == list(ranking.shap_values.index)
    np.testing.assert_allclose(sheets["effects"]["change"], ranking.effects["change"])
    assert (folder / "report.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert (folder / "figures" / "effects.png").read_bytes().startswith(b"\x89PNG")


def test_csv_defuses_formulas_in_names_and_values_but_leaves_numbers():
    texts = [*TEXTS, "-5", "a\r=A1"]
    table = pd.DataFrame({"=B1": pd.Categorical(texts), "n": -1.5}, pd.Index(texts, name="@id"))
    header, *rows = csv.reader(io.StringIO(to_csv(table), newline=""))
    assert header == ["'@id", "'=B1", "n"]
    expected = [f"'{text}" for text in texts[:6]] + texts[6:]
    assert rows == [[text, text, "-1.5"] for text in expected]


def test_a_workbook_keeps_text_as_text(tmp_path):
    table = pd.DataFrame({"=B1": TEXTS, "n": [1.5, np.nan, np.inf] * 3})
    (tmp_path / "book.xlsx").write_bytes(to_workbook({"sheet": table}))
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx")["sheet"]
    assert [(c.value, c.data_type, c.hyperlink) for c in sheet["A"]] == [
        (text, "s", None) for text in ["=B1", *TEXTS]
    ]
    assert [cell.value for cell in sheet["B"][1:4]] == [1.5, None, "inf"]


def test_saving_again_leaves_no_stale_table(ranking, noise, tmp_path):
    (tmp_path / "mine.csv").write_text("kept")
    ranking.save(tmp_path)
    noise.save(tmp_path)
    assert not list(tmp_path.rglob("effects.*"))
    assert (tmp_path / "mine.csv").read_text() == "kept"


def test_a_file_that_no_ranking_wrote_is_never_overwritten(noise, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite 'notes\.csv'"):
        noise.save(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_source_is_never_overwritten(noise, stored, tmp_path):
    result = stored(noise)
    result.settings = noise.settings.model_copy(update={"source": str(tmp_path / "scores.csv")})
    with pytest.raises(InputError, match="would overwrite the table"):
        result.save(tmp_path)


def test_an_unwritable_place_is_bad_input(noise, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        noise.to_html(tmp_path / "file" / "report.html")
