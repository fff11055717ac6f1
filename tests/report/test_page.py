import html
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ranking_ops import graph, rank
from ranking_ops.prepare.analysis import RowLabels
from ranking_ops.report import key_figures, with_side_by_side
from ranking_ops.report.charts import bars, bulk, short, violin
from ranking_ops.report.painter import to_svg
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.sections import one_row
from ranking_ops.report.vega import standalone, to_pngs


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.lines, self.specs, self.open = [], [], [], None
        self.data = {}
        self.feed(source)
        self.text = " ".join(self.lines)

    def handle_starttag(self, tag, attributes):
        self.open = tag, dict(attributes)
        self.tags.append(self.open)

    def handle_data(self, data):
        if not data.strip():
            return
        if self.open == ("script", {"type": "application/json"}):
            self.specs.append(json.loads(data))
        elif self.open[0] == "script" and "id" in self.open[1]:
            self.data[self.open[1]["id"]] = json.loads(data)
        elif self.open[0] not in ("script", "style", "title"):
            self.lines.append(" ".join(data.split()))


@pytest.fixture(scope="module")
def source(ranking):
    return ranking.to_html()


@pytest.fixture(scope="module")
def first(source):
    return Page(source[: source.index("</header>")])


def test_the_first_screen_needs_no_script(first, ranking, wells):
    assert first.lines[0] == " ".join(ranking.verdict["headline"].split())
    assert "script" not in [tag for tag, _ in first.tags]
    assert f"From {len(wells.dropna())} of 120 wells" in first.text
    assert f"{wells['GammaRay'].isna().sum()} wells: a gap in a feature" in first.text
    assert first.lines[first.lines.index("What you can change") + 1] == "=A1"
    assert not re.search("R²|held-out|`", first.text)
    assert "association, not proof of cause" in first.text


def test_an_effect_is_given_in_the_tables_units(first, ranking, wells):
    low, high = wells.dropna()["=A1"].quantile([0.1, 0.9])
    ends = ranking.effects.loc["=A1", ["change", "change_low", "change_high"]]
    change, least, most = (f"+{float(f'{end:.3g}'):,.0f}" for end in ends)
    assert f"=A1 from {low:,.0f} to {high:,.0f} {change} " in first.text
    assert f"sure: {least} to {most}" in first.text


def test_the_typical_miss_is_that_of_the_held_out_forecast(first, ranking, wells):
    miss = (wells["Oil12"] - ranking["forecast"]["mean"]).abs().median()
    assert f"is typically off by {float(f'{miss:.3g}'):,.0f}." in first.text


def test_without_controllable_the_designs_are_guessed_and_location_is_one_item(field):
    source = field.to_html()
    lines = Page(source[: source.index("</header>")]).lines
    levers, given = (
        lines.index("What you can probably change"),
        lines.index("What you probably cannot"),
    )
    assert levers < lines.index("Pumped") < given < lines.index("Location")
    assert given < lines.index("Porosity")
    assert lines.count("Location") == 1
    assert any(re.fullmatch(r"\+[\d,.]+ bbl", line) for line in lines)


def test_the_date_is_that_of_the_rows_and_not_of_the_file(grades, stored):
    source = stored(grades, data_date="2031-01-01").to_html()
    text = Page(source[: source.index("</header>")]).text
    assert "Spud up to 2022-04-17" in text
    assert "2031" not in text


def test_names_are_shown_and_never_interpreted(source, wells):
    page = Page(source)
    assert not {"img", "i", "r"} & {tag for tag, _ in page.tags}
    for name in wells:
        assert name in page.lines
    assert "<b>Por" not in source


def test_nothing_is_fetched(source):
    page = Page(source)
    links = [
        value for _, given in page.tags for key, value in given.items() if key in ("src", "href")
    ]
    assert all(link.startswith(("#", "data:")) for link in links)
    policy = next(given for _, given in page.tags if "http-equiv" in given)["content"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe-eval" not in policy


def test_tables_alone_give_the_same_page(ranking, source, stored):
    assert stored(ranking).to_html() == source


def test_what_is_skipped_or_absent_is_left_out_with_its_reason(ranking, stored):
    text = Page(stored(ranking, without=["shap_values", "effects"]).to_html()).text
    assert "because the study has no split : Stability." in text
    assert "because this run did not compute shap_values: Mean SHAP value;" in text


def test_one_feature_and_one_metric(wells):
    page = Page(rank(wells[["=A1", "Oil12"]], "Oil12", metrics=["pearson"]).to_html())
    assert "and 1 feature." in page.text
    assert "not among the study's metrics" in page.text


def test_noise_recommends_nothing(noise):
    page = Page(noise.to_html())
    assert page.lines[0].startswith("No signal")
    assert "Recommended" not in page.text
    assert not {"From low to high", "SHAP summary", "Kept and dropped"} & set(page.lines)
    assert "From 80 rows and 3 features." in page.lines
    assert "effects" not in key_figures(noise)


def test_classes(loans, grades):
    binary, many = Page(loans.to_html()), Page(grades.to_html())
    assert "change in the chance that Defaulted is yes, in percentage points" in binary.text
    assert binary.text.index("times in 100") < binary.text.index("R²")
    assert {"Stability", "Buckets", "Can the chances be trusted"} <= set(binary.lines)
    assert "Always guessing the commonest class gets 33%." in many.text
    assert "2020-01-05" in many.lines


def test_a_change_leads_and_history_is_charted(ranking, wells, stored):
    later = rank(wells.assign(GammaRay=wells["GammaRay"] * 1000), "Oil12", previous=ranking)
    history = [
        {"run": run, "date": date, "feature": "=A1", "rank": place}
        for run, date, place in (("b", "2026-01-01T17:30", 1), ("a", "2026-01-01T09:00", 4))
    ]
    result = stored(later, history=history)
    page = Page(result.to_html())
    assert re.match(r".*wells.* \d material changes? since the previous run\.$", page.lines[0])
    assert page.lines[1] in later["change"].attrs["headline"]
    traced = next(spec for spec in page.specs if spec["params"][-1]["name"] == "days")
    table = page.data["tables"][traced["data"]["table"]]
    assert dict(zip(table["at"], table["rank"], strict=True)) == {0: 4, 1: 1}
    assert traced["params"][-1]["value"] == ["2026-01-01 09:00", "2026-01-01 17:30"]
    assert "history" in key_figures(result)


def test_a_stored_run_needs_no_registry(noise, stored, monkeypatch):
    result = stored(noise)
    monkeypatch.setattr(graph, "REGISTRY", {})
    lines = Page(result.to_html()).lines
    assert "Rank correlation with the response." in lines
    assert all(note.split("`")[0].strip() in lines for note in noise.notes)


def test_a_refresh_opens_with_the_new_wells_and_their_worst_miss(field, field_table):
    table = pd.concat([field_table, field_table.tail(3).assign(Well=["X 1", "X 2", "X 3"])])
    table.iloc[-2, table.columns.get_loc("Oil")] += 500
    source = rank(table, "Oil", previous=field, metrics=["pearson"], id="Well").to_html()
    page = Page(source[: source.index("<h1>")])
    assert page.lines[0].startswith("3 wells added.")
    assert "For 3 new wells, the last forecast was" in page.text
    assert 'Worst misses: <a href="#find" class="row">X 2</a>' in source
    assert "No advice has changed." in page.lines


@pytest.mark.parametrize("name", ["field", "loans", "grades"])
def test_each_waterfall_ends_at_the_prediction(request, name):
    result = request.getfixturevalue(name)
    rows = Page(result.to_html()).data["rows"]
    ends = (rows["base"] + np.sum(rows["pushes"], axis=0)) / 10 ** rows["decimals"]
    expected = result["row_contributions"]["prediction"]
    assert [names[0] for names in rows["ids"]] == list(expected.index)
    np.testing.assert_allclose(ends, expected, atol=0.51 / 10 ** rows["decimals"])


def test_contributions_and_rock_recover_what_was_planted(field, field_table):
    pumped = field["row_contributions"]["shap(Pumped)"]
    assert np.polyfit(field_table["Pumped"], pumped, 1)[0] == pytest.approx(10, rel=0.15)
    rock = field["rock_quality"]
    planted = 20 * np.sin(field_table["Easting"] / 1500) + 6 * field_table["Porosity"]
    assert rock["rock"].corr(planted) > 0.95
    assert rock["lead"].corr(field_table["Pumped"]) > 0.85


def test_a_long_table_keeps_the_rows_that_are_named_and_says_what_explains_the_rest(
    field, monkeypatch
):
    monkeypatch.setattr(one_row, "ROWS", 40)
    source = field.to_html()
    page = Page(source)
    held = {names[0] for names in page.data["rows"]["ids"]}
    assert len(held) == 40
    assert set(field["largest_residuals"]["id"]) <= held
    assert set(re.findall('class="row">(.*?)<', source)) <= held
    assert "This page holds 40 of the 200 wells. ranking-ops explain STUDY ID" in page.text


def test_responses_are_set_side_by_side(source):
    table = pd.DataFrame(
        {"Oil: change": 1234.0, "Oil: change_low": 1000.0, "Oil: change_high": 1500.0}
        | {"<i>: change": -2.0},
        ["Sand"],
    )
    text = Page(with_side_by_side(source, table)).text
    assert "Lever Oil <i> Sand +1,230 +1,000 to +1,500 −2" in text


def test_key_figures_are_pictures(ranking):
    figures = key_figures(ranking)
    assert list(figures) == ["ranking", "effects", "metrics", "check"]
    for picture in (Image.open(io.BytesIO(png)) for png in figures.values()):
        assert picture.width > 900
        assert np.asarray(picture.convert("L")).std() > 10


@pytest.mark.parametrize("name", ["a\x00\x07\x08\x0c\uffff", "\U0001f600" * 40, "\\b & ]]>", " "])
def test_any_name_can_be_drawn(name):
    svg = to_svg(standalone(bars(pd.Series({name: 1.0, "\\f": 2.0})), 400))
    assert "\\f" in ElementTree.fromstring(svg).itertext()


def test_a_chart_that_cannot_be_drawn_says_why():
    with pytest.raises(RuntimeError, match=r"(?s)could not draw.*Vega-Lite"):
        to_pngs({"broken": {"params": [], "layer": [{"mark": "no such mark"}]}})


def test_a_notebook_gets_only_a_frame(ranking, source):
    shown = ranking._repr_html_()
    assert [tag for tag, _ in Page(shown).tags] == ["iframe"]
    assert html.unescape(re.search('srcdoc="(.*)"', shown, re.S)[1]) == source


def test_no_secret_in_the_settings_is_shown(noise, stored):
    result = stored(noise)
    secrets = {"source": "postgresql://me:hunter2@db/x", "webhook": "http://localhost/hunter2"}
    result.settings = noise.settings.model_copy(update=secrets)
    assert "hunter2" not in result.to_html()


@pytest.mark.parametrize(
    "column, word",
    [("Well", "well"), ("APINumber", "well"), ("well_name", "well"), ("UWI", "well"),
     ("WELLID", "well"), ("CapitalId", "row"), ("Dwelling", "row"), (None, "row")],
)  # fmt: skip
def test_rows_are_called_wells_only_if_they_are(noise, stored, column, word):
    labels = pd.DataFrame({"id": ["a", "b"]})
    result = stored(noise)
    result.read = {"row_labels": RowLabels(labels, column, None)}.get
    assert ReportedRun(result).row == word
    labels["id"] = "a"
    assert ReportedRun(result).row == "row"


def test_an_outlier_does_not_set_the_scale():
    assert bulk(np.arange(101.0)) == (0, 100)
    assert bulk(np.r_[np.arange(100.0), 1e6]) == (0, 99)


def test_a_shortened_name_keeps_both_ends():
    assert short("production_liquid_180", 12) == "produc…d_180"


def test_a_violin_of_equal_values_has_no_spread():
    outline = violin(np.zeros(50), -10, 10)
    assert (outline.loc[outline["width"] > 0.01, "value"].abs() < 0.5).all()
