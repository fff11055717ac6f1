"""The answer: a row for each feature, and a verdict on the study."""

import numpy as np
import pandas as pd

from ranking_ops.consensus.drivers import has_signal
from ranking_ops.consensus.subset import SubsetCurve
from ranking_ops.graph import step
from ranking_ops.prepare.age import Age, age_features
from ranking_ops.prepare.folds import Folds
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.response import Response
from ranking_ops.values import Skipped

LOCATION = "location"
WEAK_SKILL = 0.25
NOTABLE_IMPORTANCE = 0.03
FEW_ROWS = 60
FEW_GROUPS = 15
HEADLINE_DRIVERS = 5


@step
def consensus_rank(
    feature_order: pd.DataFrame,
    rank_intervals: pd.DataFrame,
    driver_tests: pd.DataFrame,
    associations: pd.DataFrame,
    directions: pd.DataFrame,
    subset_curve: SubsetCurve,
    row_sharing: Sharing,
    named_features: NamedFeatures,
    age: pd.DataFrame | Skipped,
) -> pd.DataFrame:
    """The features best first, with direction, 90% rank interval, verdict and family.

    A `driver` matters beyond what rows share and the other drivers. A `redundant` feature goes with
    the response, but adds nothing to those in `redundant_with`. The rest have `no_evidence`.
    Where the response is a cumulative to date, what measures time on production is `age`.
    """
    names = feature_order.index
    tests = driver_tests.loc[names]
    family, is_driver = feature_order["family"], tests["is_driver"]
    # A large gain that only just misses the test is not "nothing".
    may_add = (tests["p_value"] < 0.05) & (tests["importance"] > NOTABLE_IMPORTANCE)
    follows = associations["follows"][names].where(associations["is_related"] & ~may_add, "")
    follows = family.where(family.map(is_driver), follows)
    if is_driver[row_sharing.located_by].any():
        has_no_twin = ~family.map(is_driver) | names.isin(row_sharing.coordinates)
        follows = follows.mask(tests["is_mapped"] & has_no_twin, LOCATION)
    is_age = names.isin(age_features(age))
    follows = follows.mask(is_driver | is_age, "")
    verdict = np.select(
        [is_age, is_driver, follows != ""], ["age", "driver", "redundant"], "no_evidence"
    )
    direction = directions["direction"][names].mask(is_age | (verdict == "no_evidence"), "none")
    reasons = subset_curve.reasons | dict.fromkeys(names[is_age & is_driver], "it measures age")
    columns = {
        "rank": np.arange(1, len(names) + 1),
        "score": feature_order["score"],
        "direction": direction,
        "mean_rank": feature_order["mean_rank"],
        **rank_intervals,
        "verdict": verdict,
        "family": family,
        "redundant_with": follows,
        **tests[["importance", "importance_se", "p_value"]],
        "selected": names.isin(subset_curve.selected),
        "selected_because": [reasons.get(name, "") for name in names],
        "controllable": names.isin(named_features.controllable),
    }
    return pd.DataFrame(columns, names.rename("feature"))


@step
def study_verdict(
    consensus_rank: pd.DataFrame,
    model_skill: pd.DataFrame,
    skill_checks: pd.DataFrame,
    response: Response,
    row_folds: Folds,
    row_sharing: Sharing,
    doubts: pd.DataFrame,
    age: Age | Skipped,
    *,
    per: str | None,
) -> pd.DataFrame:
    """Whether the ranking is usable, calls for caution or has no signal, and why."""
    subject = response.name + (f" per {per}" if per else "")
    blend = model_skill.loc["blend"]
    drivers = consensus_rank.index[consensus_rank["verdict"] == "driver"]
    drivers = drivers.where(~drivers.isin(row_sharing.located_by), LOCATION).unique()
    measured = f"held-out R² is {blend['skill']:.2f} ± {blend['skill_se']:.2f} on {blend['scale']}"
    # When one row fails is mostly chance, however strong the drivers of its hazard.
    is_weak = blend["skill"] < WEAK_SKILL and not response.is_life_score
    cautions = [*doubts["reason"], *_doubts(is_weak, consensus_rank, row_folds)]
    if not has_signal(model_skill):
        verdict = "no_signal"
        headline = f"No signal: these features do not predict {subject}, so none is recommended."
        reason = f"The models do not beat the average by more than luck: {measured}."
    else:
        verdict = "caution" if cautions else "usable"
        headline = _headline(subject, list(drivers))
        unseen, *harder = skill_checks.itertuples()
        if row_folds.held_out_by != "row":
            measured += f" {unseen.meaning}"
        if harder:
            measured += f" ({'; '.join(f'{check.skill:.2f} {check.meaning}' for check in harder)})"
        but = f", but {' and '.join(cautions)}" if cautions else ""
        reason = f"The models' {measured}{but}."
    if isinstance(age, Age):
        headline = f"{age.sentence} {headline}"
    row = {"verdict": verdict, "reason": reason, "headline": headline, "skill": blend["skill"]}
    row |= {f"skill_{check}": skill for check, skill in skill_checks["skill"].iloc[1:].items()}
    return pd.DataFrame(
        [row | {"scale": blend["scale"], "model": "blend", "rows_used": len(row_folds.frame)}]
    )


def _doubts(is_weak: bool, consensus: pd.DataFrame, row_folds: Folds) -> list[str]:
    units, held_out_by = row_folds.frame["unit"].nunique(), row_folds.held_out_by
    lowest = consensus["rank_high"][consensus["verdict"] == "driver"]
    middle_of_the_rest = (len(lowest) + 1 + len(consensus)) / 2
    doubts = {
        "most of the variation is unexplained": is_weak,
        "no single feature stands out from luck": lowest.empty,
        "even the drivers could rank almost anywhere": lowest.min() >= middle_of_the_rest,
        f"there are only {units} {held_out_by}s": units
        < (FEW_ROWS if held_out_by == "row" else FEW_GROUPS),
    }
    return [doubt for doubt, holds in doubts.items() if holds]


def _headline(response: str, drivers: list[str]) -> str:
    if not drivers:
        return f"Together the features predict {response}, but no single driver is certain."
    if len(drivers) == 1:
        subject = "Location" if drivers == [LOCATION] else drivers[0]
        return f"{subject} is the one clear driver of {response}."
    if len(drivers) > HEADLINE_DRIVERS + 1:
        drivers = [*drivers[:HEADLINE_DRIVERS], f"{len(drivers) - HEADLINE_DRIVERS} more"]
    return f"The drivers of {response} are {', '.join(drivers[:-1])} and {drivers[-1]}."
