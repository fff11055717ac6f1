"""Ranking quality beside the peers, false drivers in noise, and the coverage of rank intervals.

Run `python -m benchmarks.quality [truth] [top_k] [noise]`. It needs the `peers` dependency group,
and the yardsticks in `../shared/truth`. None of these seeds was used for tuning.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import families, peers
from benchmarks.tables import show
from ranking_ops import rank

YARDSTICKS = Path(__file__).parents[2] / "shared" / "truth"
TRUTH_SEEDS = range(1000, 1008)
TOP_K_SEEDS = range(6)
NOISE_TABLES = 200
# Their correlations are drawn anew with each seed, so two seeds are not one population.
CHANGING_FAMILIES = ("latent_rock", "many_weak")


def yardstick(name):
    if not YARDSTICKS.is_dir():
        sys.exit("Skipped: the yardsticks are not in ../shared/truth.")
    sys.path.append(str(YARDSTICKS))
    return import_module(name)


def each(task, cases):
    return Parallel(n_jobs=-1)(delayed(task)(*case) for case in cases)


def all_ranks(table, peer_names):
    consensus = rank(table, "y", threads=1).consensus.reindex(table.columns.drop("y"))
    ranks = {"ranking-ops": consensus["rank"], "Mean of our metrics' ranks": consensus["mean_rank"]}
    ranks |= {name: peers.ranks(name, table) for name in peer_names}
    return pd.DataFrame(ranks).fillna(len(consensus)), consensus


def truth_case(suite, family, seed):
    scenarios = yardstick("scenarios")
    module = scenarios if suite == "scenarios" else families
    draw = getattr(module, family)
    table, drivers = module.table(draw, seed)
    # featureranker takes twenty times as long as the other peers, so it gets one seed.
    ask_all = suite == "scenarios" and seed == TRUTH_SEEDS[0]
    asked = [name for name in peers.PEERS if name != "featureranker" or ask_all]
    ranks, consensus = all_ranks(table, asked)
    errors = {name: scenarios.misordered(by.to_dict(), drivers) for name, by in ranks.items()}
    # Names are shuffled with each seed, so a feature is known by its place in the draw.
    drawn = draw(np.random.default_rng(seed))
    x = drawn[0] if suite == "scenarios" else np.column_stack([drawn[0], *drawn[1]])
    place = {column.tobytes(): at for at, column in enumerate(x.T.astype(float))}
    consensus["place"] = [place[table[name].to_numpy().tobytes()] for name in consensus.index]
    consensus["is_true"] = consensus.index.isin(drivers)
    case = {"suite": suite, "family": family, "seed": seed}
    return case | errors, consensus.assign(**case)


def truth():
    suites = {"scenarios": yardstick("scenarios").SCENARIOS, "our families": families.FAMILIES}
    cases = [(s, f.__name__, seed) for s in suites for f in suites[s] for seed in TRUTH_SEEDS]
    errors, consensuses = zip(*each(truth_case, cases), strict=True)
    errors = pd.DataFrame(errors).drop(columns="seed")
    show("Misordered pairs, %", 100 * errors.drop(columns="family").groupby("suite").mean().T)
    show("By family, %", 100 * errors.drop(columns="suite").groupby("family").mean())
    rows = pd.concat(consensuses)
    called = (
        (rows["verdict"] == "driver").groupby([rows["suite"], rows["is_true"]]).mean().unstack()
    )
    show("Called a driver, %", 100 * called.set_axis(["of others", "of true drivers"], axis=1))
    rows = rows[~rows["family"].isin(CHANGING_FAMILIES)].reset_index()
    typical = rows.groupby(["family", "place"])["rank"].transform(median_of_the_others)
    rows["coverage, %"] = 100 * typical.between(rows["rank_low"], rows["rank_high"])
    rows["mean width, ranks"] = rows["rank_high"] - rows["rank_low"]
    rows["features"] = np.where(rows["is_true"], "true drivers", "others")
    both = pd.concat([rows.assign(features="all"), rows])
    show(
        "90% rank intervals", both.groupby("features")[["coverage, %", "mean width, ranks"]].mean()
    )


def median_of_the_others(ranks):
    return pd.Series([ranks.drop(draw).median() for draw in ranks.index], ranks.index)


def top_k_case(name, seed):
    yard = yardstick("top_k")
    train, test = yard.split(yard.load(name), seed)
    ranks, _ = all_ranks(train, peers.PEERS)
    orders = {method: by.sort_values(kind="stable").index for method, by in ranks.items()}
    return {"table": name} | {
        m: yard.top_k_skill(order, train, test) for m, order in orders.items()
    }


def top_k():
    cases = [(name, seed) for name in yardstick("top_k").TABLES for seed in TOP_K_SEEDS]
    skill = pd.DataFrame(each(top_k_case, cases)).groupby("table").mean().T
    show("Top-k R²", skill.assign(mean=skill.mean(axis=1)), digits=3)


def noise_case(kind, seed):
    rng = np.random.default_rng([seed, len(kind)])
    table, drivers = getattr(families, kind)(rng)
    result = rank(table, "y", group="pad" if "pad" in table else None, threads=1)
    called = set(result.consensus.index[result.consensus["verdict"] == "driver"])
    return {
        "tables": kind,
        "with a false driver, %": 100 * bool(called - set(drivers)),
        "said to have a signal, %": 100 * (result.verdict["verdict"] != "no_signal"),
        "true drivers found, %": 100 * np.mean([d in called for d in drivers] or [np.nan]),
    }


def noise():
    counts = {"pure_noise": NOISE_TABLES, "pad_effects": NOISE_TABLES, "pads_with_drivers": 40}
    cases = [(kind, seed) for kind, count in counts.items() for seed in range(5000, 5000 + count)]
    show("Noise", pd.DataFrame(each(noise_case, cases)).groupby("tables").mean())


if __name__ == "__main__":
    for part in (truth, top_k, noise):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
