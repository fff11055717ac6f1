"""Rank one made table with default settings, and score the answer against the known truth."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.metrics import r2_score

from benchmarks import families, fields
from ranking_ops import examples, rank

FALSE_DRIVER, FOUND = "Tables with a false driver, %", "Drivers found, %"
ERROR, COVER, WIDTH = "Error of effects, %", "90% intervals that cover, %", "Their width"
SKILL, WITHIN = "Forecast R²", "Within P10 to P90, %"
MISORDERED = "Misordered pairs, %"
FLIPS, MATERIAL = "Features that gain or lose `driver`", "Weeks with a material change, %"
NEW_DRIVER_STRENGTH = 0.2
"""The effect on log oil of one standard deviation: about that of porosity."""


def drivers(result):
    return set(result.consensus.query("verdict == 'driver'").index)


def score_drivers(named, true, inert):
    found = len(named & set(true)) / len(true) if true else np.nan
    return {FALSE_DRIVER: float(bool(named & set(inert))), FOUND: found}


def score_effects(field, effects):
    """`effects` has each lever's change from its P10 to its P90, and the ends of the interval."""
    true = np.array([field.effect(n, *field.table[n].quantile([0.1, 0.9])) for n in fields.LEVERS])
    change, low, high = np.transpose(effects)
    scores = {ERROR: np.mean(np.abs(change / true - 1))}
    if np.isnan(low).all():
        return scores
    return scores | {
        COVER: np.mean((low < true) & (true < high)),
        WIDTH: np.mean((high - low) / true),
    }


def score_forecast(actual, mean, p10, p90):
    actual = actual.to_numpy()
    return {SKILL: r2_score(actual, mean), WITHIN: np.mean((p10 <= actual) & (actual <= p90))}


def misordered(ranks, true):
    """The share of (driver, other) pairs with the other ranked ahead. A tie counts half."""
    behind = np.subtract.outer(ranks[true].to_numpy(), ranks.drop(true).to_numpy())
    return np.heaviside(behind, 0.5).mean()


def ranks_of(result, table):
    """A column that the ranking left out comes last."""
    features = table.columns.drop("y")
    return result.consensus["rank"].reindex(features).fillna(len(features))


def effects_in_field(kind, seed):
    field, levers = fields.field(kind, seed), list(fields.LEVERS)
    result = rank(field.table, "Oil", controllable=levers, threads=1)
    effects = result.effects.loc[levers, ["change", "change_low", "change_high"]].to_numpy(float)
    return score_drivers(drivers(result), fields.DRIVERS, field.inert) | score_effects(
        field, effects
    )


def forecast_in_field(kind, seed):
    field = fields.field(kind, seed)
    earlier, later = field.table[field.is_earlier], field.table[~field.is_earlier]
    forecast = rank(earlier, "Oil", threads=1).predict(later.drop(columns="Oil"))
    return score_forecast(later["Oil"], *forecast[["mean", "p10", "p90"]].to_numpy().T)


def operators_in_field(seed):
    """The operator on the worst rock gets 25% more from it, and the others are alike."""
    own = np.array([0.25, 0, 0, 0, 0, 0])
    field = fields.field("smooth", seed, own)
    wells, levers = field.table, list(fields.LEVERS)
    found = rank(wells, "Oil", controllable=levers, threads=1).benchmark("Operator")
    average = np.exp(np.log(wells[levers]).mean())
    design = np.log(field.mean_oil(wells) / field.mean_oil(wells.assign(**average)))
    vintage = sm.add_constant((wells["Completed"] - wells["Completed"].min()).dt.days)
    lead = sm.OLS(design, vintage).fit().resid + own[0] * (wells["Operator"] == "Company 1")
    true = 100 * np.expm1((lead - lead.mean()).groupby(wells["Operator"]).mean())[found.index]
    return {
        "The true best is first, %": float(found.index[0] == true.idxmax()),
        COVER: true.between(found["percent_low"], found["percent_high"]).mean(),
    }


def order_in_family(family, seed):
    table, true = families.table(family, seed)
    result, others = rank(table, "y", threads=1), table.columns.drop(["y", *true])
    intervals = result.consensus.reindex(true)[["rank", "rank_low", "rank_high"]]
    return {
        MISORDERED: misordered(ranks_of(result, table), true),
        **score_drivers(drivers(result), true, others),
        "ranks": intervals.to_numpy(float),
    }


def drivers_in_noise(make, seed):
    table, true = make(np.random.default_rng(seed))
    result = rank(table, "y", group="pad" if "pad" in table else None, threads=1)
    return score_drivers(drivers(result), true, table.columns.drop(true))


def run_life(seed):
    result = rank(examples.pumps(seed=seed), "RunDays", event="Failed", threads=1)
    effects = result.effects
    strokes, sand = effects.loc["StrokesPerMinute"], effects.loc["Sand"]
    ratios = {
        "StrokesPerMinute": np.exp(-0.25 * (strokes["high"] - strokes["low"])),
        "Sand": (sand["high"] / sand["low"]) ** -0.5,
        "Rod": np.exp(0.5),
    }
    true = 100 * (pd.Series(ratios) - 1)
    covered = true.between(*(effects.loc[true.index, e] for e in ("percent_low", "percent_high")))
    inert = result.consensus.index.drop(true.index)
    return score_drivers(drivers(result), list(ratios), inert) | {COVER: covered.mean()}


def next_week(wells, response):
    """The last 2% of the wells arrive."""
    before = rank(wells.head(round(len(wells) / 1.02)), response, threads=1)
    after = rank(wells, response, previous=before, threads=1)
    return {
        FLIPS: len(drivers(before) ^ drivers(after)),
        MATERIAL: float(after["change"].attrs["material"]),
    }


def refresh(seed, has_new_driver):
    """A fifth more example wells arrive. In those alone, azimuth may start to drive."""
    rows = (150, 250, 600)[seed % 3]
    # In the order of their dates, the later wells really do get more proppant.
    pads = [pad for _, pad in examples.wells(rows + rows // 5, seed).groupby("Pad")]
    wells = pd.concat([pads[at] for at in np.random.default_rng(seed).permutation(len(pads))])
    wells = wells.reset_index(drop=True)
    before = rank(wells.head(rows), "Oil12", threads=1)
    if has_new_driver:
        azimuth = (wells["Azimuth"] - wells["Azimuth"].mean()) / wells["Azimuth"].std()
        wells["Oil12"] *= np.exp(NEW_DRIVER_STRENGTH * azimuth * (wells.index >= rows))
    change = rank(wells, "Oil12", previous=before, threads=1)["change"]
    named = set(change.loc[change["material"], "subject"])
    return {"Reported as material, %": float("Azimuth" in named if has_new_driver else bool(named))}
