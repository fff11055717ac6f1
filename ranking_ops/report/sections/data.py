"""What is wrong with the table, what was left out, and what is missing."""

import pandas as pd

from ranking_ops.explain.labels import label, number
from ranking_ops.report.charts import Spec, amount, bars, chart, field, layer, names, tips
from ranking_ops.report.panels import Chart, Omitted, Panel, Table, panel
from ranking_ops.report.study import Study, listed
from ranking_ops.report.theme import ORANGE, PALE

ROWS, BARS = 30, 16
NO_GAPS = Omitted("the table has no gaps")


def exclusions(study: Study, most: int) -> list[tuple[str, str]]:
    """Up to `most` columns and the reason that they share. Other outcomes matter most, so lead."""
    roles = study.results["column_roles"]
    unused = roles.drop([*study.consensus.index, study.response], errors="ignore")
    unused = unused.sort_values("role", key=lambda role: role != "outcome", kind="stable")
    reasons = unused.groupby("reason", sort=False).groups
    return [(listed(list(columns), most), reason) for reason, columns in reasons.items()]


def findings_in_words(found: pd.DataFrame, most: int) -> list[str]:
    """Each finding, with up to `most` of the rows that it names."""
    lines = []
    for message, ids, rows in zip(found["message"], found["wells"], found["rows"], strict=True):
        named = ids.split(", ")[:most]
        others = " and others" if rows > len(named) else ""
        lines.append(f"{message} See {', '.join(named)}{others}." if ids else message)
    return lines


def _first(table: pd.DataFrame, what: str) -> tuple[list[Table], list[str]]:
    notes = [f"Shows {ROWS} of {len(table):,} {what}."] if len(table) > ROWS else []
    return [Table.of(table.head(ROWS))], notes


@panel("Findings", "findings")
def findings(study: Study, found: pd.DataFrame) -> Panel | Omitted:
    if found.empty:
        return Omitted("the checks found no problem")
    table = pd.DataFrame({"Severity": found["severity"], "Finding": findings_in_words(found, 10)})
    reading = "Possible problems in the data, most important first. None of them changed a value."
    return Panel(reading, *_first(table, "findings"))


@panel("Columns that are not ranked")
def unranked(study: Study) -> Panel | Omitted:
    table = pd.DataFrame(exclusions(study, 25), columns=["Columns", "Reason"])
    if table.empty:
        return Omitted("every column is used")
    return Panel(
        "If a reason is wrong, set the column's role in the study.", *_first(table, "reasons")
    )


@panel("Completeness", "completeness")
def completeness(study: Study, table: pd.DataFrame) -> Panel | Omitted:
    gappy = table["missing"][table["missing"] > 0]
    if gappy.empty:
        return NO_GAPS
    shown = table["missing"].nlargest(BARS)
    spec = bars(1 - shown, f"Share of {study.rows} with a value", percent=True, domain=[0, 1])
    reading = (
        f"{len(gappy):,} of {len(table):,} columns {'have' if len(gappy) > 1 else 'has'} gaps. "
        f"{table.attrs['rows_complete']:,} of {table.attrs['rows']:,} {study.rows} have every "
        "ranked value."
    )
    notes = [f"Shows the {BARS} least complete columns."] if len(table) > BARS else []
    return Panel(reading, [Chart(spec)], notes, half=True)


@panel("Map of gaps", "gap_map")
def gaps(study: Study, shares: pd.DataFrame) -> Panel | Omitted:
    if not shares.any(axis=None):
        return NO_GAPS
    shown = shares[shares.mean().nlargest(BARS).index]
    last = study.results["complete_rows"].attrs["rows_supplied"] + 1
    bands = pd.DataFrame({"start": shown.index, "end": [*shown.index[1:], last]})
    cells = pd.concat(
        bands.assign(name=name, share=column.to_numpy().round(3)) for name, column in shown.items()
    )
    x, y = (
        amount("start", "Row of the table", domain=[1, last], nice=False),
        names("name", shown.columns),
    )
    x["axis"]["grid"] = False
    scale = {"domain": [0, 1], "range": ["#f6d7b5", ORANGE]}
    fill = {"field": "share", "type": "quantitative", "scale": scale, "legend": None}
    band = {"type": "bar", "height": {"band": 0.8}}
    whole = pd.DataFrame({"name": shown.columns, "start": 1, "end": last})
    at: Spec = {"x": x, "x2": field("end"), "y": y}
    spec = chart(
        cells[cells["share"] > 0],
        20 * shown.shape[1],
        layer(band | {"color": PALE}, whole, **at),
        layer(band, **at, fill=fill, tooltip=tips(start="From row", share="Share missing")),
    )
    reading = "Orange is missing. Stripes that line up are columns that go missing together."
    return Panel(reading, [Chart(spec)], half=True)


@panel("Summary statistics", "summary_statistics")
def statistics(study: Study, table: pd.DataFrame) -> Panel:
    features = study.leading(ROWS)
    figures = {"mean": "Mean", "std": "Std. dev.", "min": "Least", "P10": "P10", "P50": "Median"}
    figures |= {"P90": "P90", "max": "Most"}
    rows = []
    for name, row in table.loc[[study.response, *features]].iterrows():
        kind = study.kind(name)
        cells = {
            title: label(row[key], kind)
            for key, title in figures.items()
            if key != "std" and pd.notna(row[key])
        }
        if pd.notna(row["std"]):
            cells["Std. dev."] = number(row["std"], 4) + " years" * (kind == "date")
        if pd.notna(row["levels"]):
            cells["Levels"] = f"{row['levels']:,.0f}, most often {row['commonest']}"
        rows.append({"Column": study.titled(name), "Count": row["count"]} | cells)
    columns = ["Column", "Count", *figures.values(), "Levels"]
    shown = pd.DataFrame(rows, columns=columns).dropna(axis=1, how="all").fillna("")
    reading = f"Over the {study.rows} used. P10 is the low value: a tenth of them lie below it."
    return Panel(
        reading, [Table.of(shown, figures=list(figures.values()))], study.cut(len(features))
    )


PANELS = [findings, unranked, completeness, gaps, statistics]
