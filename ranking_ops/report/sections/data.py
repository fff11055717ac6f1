"""What is wrong with the table, what was left out, and what is missing."""

import re

import pandas as pd

from ranking_ops.explain.labels import label, number
from ranking_ops.phrases import listed
from ranking_ops.prepare.completeness import Completeness
from ranking_ops.prepare.findings import Findings
from ranking_ops.report.cards import Card, Chart, Omitted, TextTable, card
from ranking_ops.report.charts import Spec, amount, bars, chart, field, layer, names, tips
from ranking_ops.report.prose import links
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.theme import ORANGE, PALE

ROWS, BARS = 30, 16
_STATISTIC = re.compile(r" Its Pearson r .*?\.(?= |$)")
NO_GAPS = Omitted("the table has no gaps")


def exclusions(run: ReportedRun) -> dict[str, pd.Index]:
    """The columns that are not ranked, by reason. Other outcomes matter most, so lead."""
    roles = run.results["column_roles"]
    unused = roles.drop([*run.consensus.index, run.response], errors="ignore")
    unused = unused.sort_values("role", key=lambda role: role != "outcome", kind="stable")
    return dict(unused.groupby("reason", sort=False).groups)


def findings_in_words(run: ReportedRun, most: int, *, is_plain: bool = False) -> list[str]:
    """Each finding, with up to `most` of the rows that it names."""
    found, lines = run.results.typed("findings", Findings), []
    # Format 1 stored only the ids joined by commas.
    named = found.ids or [text.split(", ") if text else [] for text in found.frame["wells"]]
    for message, ids, rows in zip(found.frame["message"], named, found.frame["rows"], strict=True):
        message = _STATISTIC.sub("", message) if is_plain else message
        others = " and others" if rows > len(ids[:most]) else ""
        lines.append(f"{message} See " + links(run, ids[:most]) + f"{others}." if ids else message)
    return lines


def _first(table: pd.DataFrame, what: str) -> tuple[list[TextTable], list[str]]:
    notes = [f"Shows {ROWS} of {len(table):,} {what}."] if len(table) > ROWS else []
    return [TextTable.of(table.head(ROWS))], notes


@card("Findings", "findings")
def findings(run: ReportedRun, found: pd.DataFrame) -> Card | Omitted:
    if found.empty:
        return Omitted("the checks found no problem")
    said = pd.Series(findings_in_words(run, 10), found.index, object)
    table = pd.DataFrame({"Severity": found["severity"], "Finding": said})
    reading = "Possible problems in the data, most important first. Each guess says how to undo it."
    return Card(reading, *_first(table, "findings"))


@card("Columns that are not ranked")
def unranked(run: ReportedRun) -> Card | Omitted:
    rows = [(listed(names, 25), reason) for reason, names in exclusions(run).items()]
    table = pd.DataFrame(rows, columns=["Columns", "Reason"])
    if table.empty:
        return Omitted("every column is used")
    return Card(
        "If a reason is wrong, set the column's role in the study.", *_first(table, "reasons")
    )


@card("Completeness", "completeness")
def completeness(run: ReportedRun, table: pd.DataFrame) -> Card | Omitted:
    gappy = table["missing"][table["missing"] > 0]
    if gappy.empty:
        return NO_GAPS
    shown, counts = table["missing"].nlargest(BARS), run.results.typed("completeness", Completeness)
    spec = bars(1 - shown, f"Share of {run.rows} with a value", percent=True, domain=[0, 1])
    reading = (
        f"{len(gappy):,} of {len(table):,} columns {'have' if len(gappy) > 1 else 'has'} gaps. "
        f"{counts.rows_complete:,} of {counts.rows:,} {run.rows} have every ranked value."
    )
    notes = [f"Shows the {BARS} least complete columns."] if len(table) > BARS else []
    return Card(reading, [Chart(spec)], notes, half=True)


@card("Map of gaps", "gap_map")
def gaps(run: ReportedRun, shares: pd.DataFrame) -> Card | Omitted:
    if not shares.any(axis=None):
        return NO_GAPS
    shown = shares[shares.mean().nlargest(BARS).index]
    last = run.rows_supplied + 1
    bands = pd.DataFrame({"start": shown.index, "end": [*shown.index[1:], last]})
    cells = pd.concat(
        bands.assign(name=name, share=column.to_numpy().round(3)) for name, column in shown.items()
    )
    x, y = (
        amount("start", "Row of the table", domain=[1, last], nice=False),
        names("name", shown.columns),
    )
    x["axis"]["grid"] = False
    scale = {"domain": [0, 1], "range": [PALE, ORANGE], "interpolate": "lab"}
    legend = {"format": ".0%", "values": [0, 0.5, 1], "title": "Missing", "titleOrient": "left"}
    fill = {"field": "share", "type": "quantitative", "scale": scale, "legend": legend}
    band = {"type": "bar", "height": {"band": 0.8}}
    whole = pd.DataFrame({"name": shown.columns, "start": 1, "end": last})
    at: Spec = {"x": x, "x2": field("end"), "y": y}
    spec = chart(
        cells[cells["share"] > 0],
        20 * shown.shape[1],
        layer(band | {"color": PALE}, whole, **at),
        layer(
            band, **at, fill=fill, tooltip=tips("share", start="From row", share="Share missing")
        ),
    )
    reading = "Deeper orange is more missing. Stripes that line up go missing together."
    return Card(reading, [Chart(spec)], half=True)


@card("Summary statistics", "summary_statistics")
def statistics(run: ReportedRun, table: pd.DataFrame) -> Card:
    features = run.leading(ROWS)
    figures = {"mean": "Mean", "std": "Std. dev.", "min": "Least", "P10": "P10", "P50": "Median"}
    figures |= {"P90": "P90", "max": "Most"}
    rows = []
    for name, row in table.loc[[run.response, *features]].iterrows():
        kind = run.kind(name)
        cells = {
            title: label(row[key], kind)
            for key, title in figures.items()
            if key != "std" and pd.notna(row[key])
        }
        if pd.notna(row["std"]):
            cells["Std. dev."] = number(row["std"], 4) + (" years" if kind == "date" else "")
        if pd.notna(row["levels"]):
            cells["Levels"] = f"{row['levels']:,.0f}, most often {row['commonest']}"
        rows.append({"Column": run.titled(name), "Count": row["count"]} | cells)
    columns = ["Column", "Count", *figures.values(), "Levels"]
    shown = pd.DataFrame(rows, columns=columns).dropna(axis=1, how="all").fillna("")
    reading = f"Over the {run.rows} used. P10 is the low value: a tenth of them lie below it."
    return Card(
        reading, [TextTable.of(shown, figures=list(figures.values()))], run.cut(len(features))
    )


CARDS = [findings, unranked, completeness, gaps, statistics]
