"""Ranks and verdicts that moved, and whether noise explains the move."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ranking_ops.change.items import Item
from ranking_ops.change.rows import Match
from ranking_ops.change.run_tables import RunTables

STANDARD_ERRORS = 3.5
LEAST_IMPORTANCE = 0.03
"""A share of the variance. In a long table, far smaller moves are significant."""
REFIT_SHARE = 0.5
"""Of the sampling variance: what new folds and refitted models add, even on the same rows."""
FEW_ROWS = 0.05
"""A smaller share of the rows used cannot change what drives the rest. It can only tip a close
choice among related features, which moves their importances far."""
SKILL_NOISE = 2.0
"""Over √n: about three standard errors of a held-out R²."""
LEAST_SKILL = 0.05


def verdict_changes(old: RunTables, new: RunTables) -> Iterator[Item]:
    """A verdict that flips because the skill sits at a boundary is not material."""
    was, now = old.verdict, new.verdict
    gain = now["skill"] - was["skill"]
    noise = max(SKILL_NOISE / np.sqrt(min(was["rows_used"], now["rows_used"])), LEAST_SKILL)
    skill = f"held-out R² went from {was['skill']:.2f} to {now['skill']:.2f}"
    if was["verdict"] != now["verdict"]:
        signal_flipped = "no_signal" in (was["verdict"], now["verdict"])
        material = abs(gain) > (noise / 2 if signal_flipped else noise)
        words = [run["verdict"].replace("_", " ") for run in (was, now)]
        message = f"The study's verdict went from {words[0]} to {words[1]}, and {skill}."
        yield Item(
            "study_verdict", "study", material, message, was["verdict"], now["verdict"], gain
        )
    elif abs(gain) > noise and now["verdict"] != "no_signal":
        before, after = (f"{run['skill']:.2f}" for run in (was, now))
        yield Item("skill", "study", True, f"The {skill}.", before, after, gain)


def rank_changes(
    old: RunTables, new: RunTables, match: Match, is_same_study: bool
) -> Iterator[Item]:
    """Every verdict that changed, and every rank that left its interval."""
    revised = [match.revised[name] for name in new.analysed if name in match.revised]
    unchanged = len(match.after) - len(np.unique(np.concatenate([[], *revised])))
    rows = max(len(old.table), len(new.table))
    changed, used = rows - unchanged, min(run.verdict["rows_used"] for run in (old, new))
    # Shared rows pull both estimates the same way, so their difference has less noise.
    noise_share = min(changed / rows + REFIT_SHARE, 1)
    circle = _circles(old, new)
    before, after = (_importance(run.consensus, circle) for run in (old, new))
    gain = after["importance"] - before["importance"]
    noise = np.sqrt((before["variance"] + after["variance"]) * noise_share)
    has_moved = gain.abs() > np.maximum(STANDARD_ERRORS * noise, LEAST_IMPORTANCE)
    if is_same_study and 0 < changed < FEW_ROWS * used:
        has_moved[:] = False
    earlier = old.consensus.to_dict("index")
    for name, now in new.consensus.to_dict("index").items():
        was, own = earlier.get(name), circle[name]
        moved = bool(has_moved[own])
        shares = f"{before.at[own, 'importance']:.0%} to {after.at[own, 'importance']:.0%}"
        evidence = f" Its family's importance went from {shares}."
        if was is None:
            if now["verdict"] == "driver":
                message = f"{name} is new, and a driver at rank {now['rank']}.{evidence}"
                yield Item("verdict", name, moved, message, "", "driver", gain[own])
            continue
        place = f"rank {was['rank']} to {now['rank']}"
        if was["verdict"] != now["verdict"]:
            words = [row["verdict"].replace("_", " ") for row in (was, now)]
            rose, fell = now["verdict"] == "driver", was["verdict"] == "driver"
            material = moved and (rose if gain[own] > 0 else fell)
            why = evidence if material else " Noise, or a twin, can explain that."
            message = f"{name} went from {words[0]} to {words[1]}, and from {place}.{why}"
            yield Item(
                "verdict", name, material, message, was["verdict"], now["verdict"], gain[own]
            )
        elif now["verdict"] == "driver":
            if {was["direction"], now["direction"]} == {"increases", "decreases"}:
                message = f"The effect of {name} reversed: it now {now['direction']} the response."
                yield Item("direction", name, True, message, was["direction"], now["direction"])
            if now["rank_high"] < was["rank_low"] or now["rank_low"] > was["rank_high"]:
                material = moved and (gain[own] > 0) == (now["rank"] < was["rank"])
                message = f"{name} went from {place}.{evidence}"
                yield Item(
                    "rank", name, material, message, str(was["rank"]), str(now["rank"]), gain[own]
                )


def _circles(old: RunTables, new: RunTables) -> pd.Series:
    """Features that may replace each other: one family in either run, or each other's stand-in."""
    swaps = new.follows & {(b, a) for a, b in old.follows}
    swapped = pd.Series([b for _, b in swaps], [a for a, _ in swaps], dtype="str")
    family = pd.concat([old.consensus["family"], new.consensus["family"], swapped])
    names = family.index.unique()
    ends = names.get_indexer(family.index), names.get_indexer(family)
    links = coo_array((np.ones(len(family)), ends), shape=(len(names), len(names)))
    return pd.Series(connected_components(links, directed=False)[1], names)


def _importance(consensus: pd.DataFrame, circle: pd.Series) -> pd.DataFrame:
    """Each circle's largest importance. One that was too far down the vote to test has none."""
    tested = consensus.dropna(subset="importance").sort_values("importance")
    table = pd.DataFrame(
        {"importance": tested["importance"].clip(lower=0), "variance": tested["importance_se"] ** 2}
    )
    return table.groupby(circle).last().reindex(circle.unique(), fill_value=0.0)
