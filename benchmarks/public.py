"""Checks on public tables, where the truth is unknown. docs/benchmarks.md says where they are."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks import fields, peers, scoring
from benchmarks.running import command_line, each, run, seeds, show
from ranking_ops import rank


class PublicTable(NamedTuple):
    file: str
    response: str
    not_features: tuple[str, ...] = ()
    """How the names of its ids and other outcomes start. Only `top_k` tells them to a method."""

    def wells(self, folder):
        separator = "\t" if self.file.endswith(".tsv") else ","
        table = pd.read_csv(folder / self.file, sep=separator, low_memory=False)
        return table.dropna(subset=self.response)


BAKKEN = PublicTable("bakken_training.tsv", "production_liquid_180", ("production", "FileNo"))
NIOBRARA = PublicTable("niobrara_fracwells_co.csv", "First6BOE", ("Cum", "API", "First6"))
SHALE_GAS = PublicTable("shale_gas_wells_book.csv", "EUR", ("EUR",))
TABLES = {"Bakken": BAKKEN, "Niobrara": NIOBRARA, "Shale gas": SHALE_GAS}
PLACE = ["surface_lng", "surface_lat"]
PLANNED = [*PLACE, "bakken_isopach_ft", "stimulated_formation", "tvd", "TD", "spud_date"]
PLANNED += ["OriginalOperator", "total_num_stages", "total_lbs_proppant", "total_volume_bbls"]
"""What is known of a Bakken well before it produces."""
PLACEBO_SEEDS, WEEK_SEEDS, TOP_K_SEEDS = 20, 10, 6


def forecast_from(folder, start):
    wells = BAKKEN.wells(folder).dropna(subset=PLACE).query(f"{BAKKEN.response} > 0")
    spudded, wells = pd.to_datetime(wells["spud_date"]), wells[[*PLANNED, BAKKEN.response]]
    later = wells[spudded.between(start, start + pd.DateOffset(years=1), inclusive="left")]
    forecast = rank(wells[spudded < start], BAKKEN.response, threads=1).predict(later[PLANNED])
    actual, (mean, p10, p90) = later[BAKKEN.response], forecast[["mean", "p10", "p90"]].T.to_numpy()
    total = {"Error of the total, %": abs(mean.sum() / actual.sum() - 1)}
    return scoring.score_forecast(actual, mean, p10, p90) | total


def next_year(options):
    starts = pd.date_range("2011-07-01", periods=3, freq="YS-JUL")
    rows = each(forecast_from, product([options.tables], starts))
    show("Next year's wells", {"Bakken, mean of three years": rows.mean()})


def with_random_maps(folder, seed):
    rng, wells = np.random.default_rng(seed), BAKKEN.wells(folder).dropna(subset=PLACE)
    km = wells[PLACE].to_numpy() * [74, 111]
    # `hills` covers a made field, so the basin is drawn at that size.
    shrunk = (km - km.min(axis=0)) * fields.WIDTH_KM / np.ptp(km, axis=0).max()
    maps = {f"map_{at}": fields.hills(rng, shrunk, wide) for at, wide in enumerate([1.5, 3, 6, 15])}
    pad = np.unique(km // 0.25, axis=0, return_inverse=True)[1]
    maps["map_of_pads"] = rng.normal(size=len(wells))[pad]
    named = scoring.drivers(rank(wells.assign(**maps), BAKKEN.response, threads=1))
    return {"Tables in which one is a driver, %": float(bool(named & set(maps)))}


def placebos(options):
    rows = each(with_random_maps, product([options.tables], seeds(PLACEBO_SEEDS)))
    show("Five random maps", {f"Bakken ({len(rows)})": rows.mean()})


def weeks(options):
    rows = {}
    for name in ("Bakken", "Niobrara"):
        wells, response = TABLES[name].wells(options.tables), TABLES[name].response
        cases = [(wells.sample(1428, random_state=seed), response) for seed in seeds(WEEK_SEEDS)]
        rows[f"{name} ({len(cases)})"] = each(scoring.next_week, cases).mean()
    show("2% more wells", rows)


def skill_of_the_first(folder, public, seed):
    """Every method ranks the same 300 wells, as numbers without gaps, against log production."""
    wells = public.wells(folder).query(f"{public.response} > 0").sample(frac=1, random_state=seed)
    x = wells.select_dtypes("number").dropna(axis=1, thresh=2 * len(wells) // 3)
    x = x[[name for name in x if not name.startswith(public.not_features)]].fillna(x.median())
    x, y = x.loc[:, x.head(300).nunique() > 1], np.log(wells[public.response])
    ranked = x.assign(y=y).head(300)

    def skill(columns):
        trees = ExtraTreesRegressor(50, min_samples_leaf=3, random_state=0)
        return trees.fit(ranked[columns], ranked["y"]).score(x[columns][300:], y[300:])

    ranks = {
        "**ranking-ops**": scoring.ranks_of(rank(ranked, "y", threads=1), ranked),
        "LightGBM with SHAP": peers.ranks(peers.lightgbm_shap, ranked),
    }
    return {
        method: np.mean([skill(by.nsmallest(k).index) for k in (1, 2, 3, 5, 8)])
        for method, by in ranks.items()
    }


def top_k(options):
    rows = {
        name: each(skill_of_the_first, product([options.tables], [one], seeds(TOP_K_SEEDS))).mean()
        for name, one in TABLES.items()
    }
    show("Top-k R²", rows)


if __name__ == "__main__":
    sections = [next_year, placebos, weeks, top_k]
    parser = command_line(__doc__, sections)
    parser.add_argument("--tables", type=Path, required=True, help="the folder that holds them")
    run(sections, parser.parse_args())
