"""The sections in order, rendered as a page or as its key pictures."""

from base64 import b64encode
from functools import cache
from hashlib import sha256

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ranking_ops.report import vega
from ranking_ops.report.cards import Card, Chart, Maker, Section
from ranking_ops.report.charts import Spec
from ranking_ops.report.first_screen import first_screen
from ranking_ops.report.prose import coded
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.sections import (
    changes,
    check,
    data,
    distributions,
    effects,
    field,
    interactions,
    metrics,
    one_row,
    provenance,
    ranks,
    screening,
    selection,
    shap,
    survival,
)
from ranking_ops.report.side_by_side import comparison
from ranking_ops.report.theme import CONFIG
from ranking_ops.results import Results

SECTIONS: dict[str, list[Maker]] = {
    "Find": [one_row.one_row],
    "Effects": [effects.curves, survival.curves],
    "Field": [field.maps, field.operators],
    "Changes": [*changes.CARDS, ranks.history],
    "Ranking": [ranks.leaders, ranks.every_feature, effects.spans, *selection.CARDS],
    "Interactions": interactions.CARDS,
    "Models": [*check.CARDS, *shap.CARDS],
    "Data": [*data.CARDS, *distributions.CARDS],
    "Metrics": metrics.CARDS,
    "Screening": screening.CARDS,
    "Provenance": provenance.CARDS,
}
UNFOLDED = ("Find", "Effects", "Field")
KEY_FIGURES: dict[str, list[Maker]] = {
    "ranking": [ranks.leaders],
    "effects": [effects.spans],
    "metrics": [metrics.ranks_by_metric],
    "check": [check.predicted_against_actual, check.confusion],
    "history": [ranks.history],
}
SCRIPTS = ("charts.js", "rows.js", "page.js")
SIDE_BY_SIDE = "<!-- side by side -->"


@cache
def _templates() -> Environment:
    loader = PackageLoader("ranking_ops.report")
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies |= {"json.dumps_function": vega.to_json, "json.dumps_kwargs": {}}
    templates.filters["coded"] = coded
    return templates


def render(results: Results) -> str:
    run = ReportedRun(results)
    own = "\n".join(_templates().get_template(name).render() for name in SCRIPTS)
    scripts = [vega.script(), own]
    hashes = [b64encode(sha256(script.encode()).digest()).decode() for script in scripts]
    return (
        _templates()
        .get_template("report.html")
        .render(
            run=run,
            first=first_screen(run),
            sections=[Section.of(title, makers, run) for title, makers in SECTIONS.items()],
            unfolded=UNFOLDED,
            tables=vega.Tables(),
            side_by_side=Markup(SIDE_BY_SIDE),
            can_draw=vega.can_draw(),
            config=CONFIG,
            scripts=scripts,
            hashes=hashes,
        )
    )


def with_side_by_side(page: str, table: pd.DataFrame) -> str:
    part = _templates().get_template("side_by_side.html").render(comparison(table))
    return page.replace(SIDE_BY_SIDE, part, 1)


def key_charts(results: Results) -> dict[str, Spec]:
    run, figures = ReportedRun(results), {}
    for name, makers in KEY_FIGURES.items() if vega.can_draw() else ():
        for made in (make(run) for make in makers):
            if isinstance(made, Card) and isinstance(made.items[0], Chart):
                title = made.title if run.has_signal else f"No signal. {made.title}"
                figures[name] = made.items[0].spec | {"title": title, "padding": 16}
    return figures
