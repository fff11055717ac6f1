"""How the last run's forecast and advice have held up."""

import numpy as np
import pandas as pd
import scipy

from ranking_ops.change import ForecastCheck
from ranking_ops.change.rows import Match
from ranking_ops.change.run_tables import RunTables
from ranking_ops.errors import InputError
from ranking_ops.forecast.model import Forecaster
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.roles import Roles
from ranking_ops.response import Response
from ranking_ops.results import Results
from ranking_ops.values import Skipped

LEVEL = 0.01
LARGE_BIAS = 0.1
LEAST_COVER = 0.6
NAMED = 3


@step
def forecast_check(
    previous_run: Results,
    clean_table: pd.DataFrame,
    column_roles: Roles,
    consensus_rank: pd.DataFrame,
    study_verdict: pd.DataFrame,
    row_labels: pd.DataFrame,
    response: Response,
    *,
    per: str | None,
) -> ForecastCheck | Skipped:
    """The wells that gained a response, against what the previous run forecast for them.

    `bias` is the forecast total over the actual one, less 1. P10 to P90 should hold about 80%.
    """
    if previous_run.get("forecast") is None:
        return Skipped("the earlier run has no forecast")
    old, forecaster = RunTables.read(previous_run), previous_run.fitted("forecast", Forecaster)
    is_same = response.name in old.analysed and previous_run.settings.per == per
    if not is_same or bool(forecaster.coding.classes) != bool(response.classes):
        return Skipped("the earlier run explained another response")
    match = Match.of(
        old, RunTables.of(clean_table, column_roles, consensus_rank, {}, study_verdict)
    )
    was_known = old.table[response.name].notna().to_numpy()[match.before]
    rows = response.frame.index.difference(clean_table.index[match.after[was_known]])
    if rows.empty:
        return Skipped("no row has gained a response")
    try:
        table = forecaster.predict(clean_table.loc[rows])
    except InputError:
        return Skipped("a column that the earlier forecast reads is gone, or has changed its kind")
    table.insert(0, "id", row_labels["id"])
    table.insert(1, "actual", response.values.astype("str" if response.classes else float))
    return _of_classes(table) if response.classes else _of_numbers(table)


def _of_numbers(table: pd.DataFrame) -> ForecastCheck:
    miss = table["actual"] - table["mean"]
    table = table.assign(
        miss=miss, within_range=table["actual"].between(table["p10"], table["p90"])
    )
    table = table.sort_values("miss", key=abs, ascending=False, kind="stable")
    bias, within = -miss.sum() / (table["actual"].abs().sum() or np.nan), table["within_range"]
    is_biased = (
        abs(bias) > LARGE_BIAS
        and miss.nunique() > 2
        and scipy.stats.ttest_1samp(miss, 0).pvalue < LEVEL
    )
    too_few = scipy.stats.binomtest(int(within.sum()), len(within), 0.8, "less").pvalue < LEVEL
    headline = (
        f"The last forecast for {counted(len(table), 'new row')} was {abs(bias):.0%} too "
        f"{'high' if bias > 0 else 'low'} in total, and {within.mean():.0%} lie within P10 to P90, "
        f"where 80% should. The worst misses: {listed(table['id'].head(NAMED))}."
    )
    measures = {"wells": len(table), "bias": np.nan_to_num(bias), "within_range": within.mean()}
    is_sound = not (is_biased or (too_few and within.mean() < LEAST_COVER))
    return ForecastCheck(table, headline, is_sound, {k: float(v) for k, v in measures.items()})


def _of_classes(table: pd.DataFrame) -> ForecastCheck:
    chances = table.select_dtypes(float)
    own = [
        row.get(f"p({actual})", 0.0)
        for actual, row in zip(table["actual"], chances.to_dict("records"), strict=True)
    ]
    table = table.assign(miss=1 - np.array(own)).sort_values("miss", ascending=False, kind="stable")
    right, promised = table["actual"] == table["predicted"], float(chances.max(axis=1).mean())
    too_few = scipy.stats.binomtest(int(right.sum()), len(right), promised, "less").pvalue < LEVEL
    headline = (
        f"The last forecast named the class of {right.mean():.0%} of "
        f"{counted(len(table), 'new row')}, where it expected {promised:.0%}. The worst misses: "
        f"{listed(table['id'].head(NAMED))}."
    )
    is_sound = not (too_few and right.mean() < promised - LARGE_BIAS)
    return ForecastCheck(
        table, headline, is_sound, {"wells": len(table), "accuracy": float(right.mean())}
    )


@step
def lever_changes(
    previous_run: Results, effects: pd.DataFrame, consensus_rank: pd.DataFrame
) -> pd.DataFrame | Skipped:
    """Each lever's effect before and after. Levers are the controllable features, or the drivers.

    The advice has changed if the effect's sign was certain in only one run, or has reversed, and
    the new estimate lies outside the earlier interval.
    """
    before = previous_run.get("effects")
    if before is None or "change_low" not in before:
        return Skipped("the earlier run has no effects with intervals")
    is_lever = consensus_rank["controllable"]
    is_lever = is_lever if is_lever.any() else consensus_rank["verdict"] == "driver"
    columns = ["change", "change_low", "change_high"]
    after = effects.loc[is_lever[effects.index], columns]
    before = before[columns].reindex(after.index)
    was, now = (np.sign(run["change_low"]) + np.sign(run["change_high"]) for run in (before, after))
    has_left = (after["change"] < before["change_low"]) | (after["change"] > before["change_high"])
    table = pd.concat([before.add_suffix("_before"), after], axis=1)
    return table.assign(advice_changed=has_left & (was != now))
