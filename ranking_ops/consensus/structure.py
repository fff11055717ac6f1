"""Where the variance lies, and how the skill holds up away from the wells and in later ones."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.consensus.shares import variance_shares
from ranking_ops.graph import step
from ranking_ops.models.boosted import ROUGH_ROUNDS, fit_boosted
from ranking_ops.models.designs import Design, Designs
from ranking_ops.models.regression import Regression
from ranking_ops.parallel import each
from ranking_ops.phrases import listed
from ranking_ops.prepare.folds import Folds
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.account import Accountant
from ranking_ops.regression.predictor import Predictor
from ranking_ops.response import Response
from ranking_ops.values import Fitted, Skipped, Table

ROWS = 2000
FEWEST_ROWS = 100
LATEST = 0.2
STRIPS = 3


@step
def structure(driver_tests: Fitted[Regression], row_sharing: Sharing) -> Table:
    """The shares of the variance: of the drivers, of what rows share, and of the rest.

    `source` names the columns behind each part. The shares are on the models' scale.
    """
    regression, projection = driver_tests.final, row_sharing.projection
    place = listed(projection.columns) if projection else ""
    sources = {
        "drivers": listed(regression.drivers, 20),
        "location": place,
        "pad": place,
        "group": row_sharing.label,
        "sequence": row_sharing.axis,
    }
    table = variance_shares(regression.account).rename_axis("part").to_frame("share")
    table["source"] = [sources.get(part) or "" for part in table.index]
    return Table(table.rename(index={"copy": "repeats"}), notes=row_sharing.notes)


@step
def skill_checks(
    driver_tests: Fitted[Regression],
    model_skill: pd.DataFrame,
    fold_designs: Designs,
    row_sharing: Sharing,
    row_folds: Folds,
    analysis_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    age: pd.DataFrame | Skipped,
    *,
    event: str | None,
) -> pd.DataFrame:
    """R² on units that the models have not seen, and where the table allows, on harder rows.

    `far` holds out a third of the field at a time, and gives boosted trees the drivers without
    location. `latest` refits the regression on the first four fifths by date. Both keep the drivers
    that all rows chose.
    """
    regression = driver_tests.final
    skills = {"unseen": (model_skill.at["blend", "skill"], f"for unseen {row_folds.held_out_by}s")}
    if row_sharing.projection and regression.drivers and len(regression.rows) >= FEWEST_ROWS:
        skills["far"] = _far(regression, fold_designs.final), "far from any well"
    is_date = column_roles["kind"][analysis_table.columns] == "date"
    dates = analysis_table.loc[regression.rows, is_date]
    dates = dates.loc[:, dates.notna().mean() > 1 - LATEST]
    # Where the response grows with time, the latest rows differ by being unfinished.
    is_finished = isinstance(age, Skipped) and not event
    if is_finished and dates.shape[1] and len(dates) >= FEWEST_ROWS:
        # Of several dates, the earliest is the one that is known beforehand.
        date = dates[dates.median().idxmin()]
        earlier, later = date <= date.quantile(1 - LATEST), date > date.quantile(1 - LATEST)
        if later.mean() > LATEST / 2:
            skill = _latest(regression, row_sharing, np.flatnonzero(earlier), np.flatnonzero(later))
            skills["latest"] = skill, "on the latest fifth, learnt from the earlier rows"
    table = pd.DataFrame.from_dict(skills, "index", columns=["skill", "meaning"])
    return table.rename_axis("check")


def _far(regression: Regression, design: Design) -> float:
    rows = regression.sample(ROWS)
    places = regression.account.shared[["east", "north"]].iloc[rows].fillna(0)
    strips = np.array_split(rows[places[places.std().idxmax()].argsort()], STRIPS)
    sample = design.train.only(np.flatnonzero(np.isin(design.coding.names, regression.drivers)))

    def predicted(strip: NDArray) -> NDArray:
        others = sample.take(np.setdiff1d(rows, strip))
        return fit_boosted(others, 0, rounds=ROUGH_ROUNDS).predict(sample.x[strip])

    return _skill(np.concatenate(each(predicted, strips)), sample.y[np.concatenate(strips)])


def _latest(regression: Regression, sharing: Sharing, earlier: NDArray, later: NDArray) -> float:
    account = regression.account
    fitted = Predictor.of(Accountant(sharing, regression.rows[earlier]).like(account, earlier))
    points = account.shared.iloc[later].reindex(columns=["east", "north"]).to_numpy()
    predicted = fitted.explained(account.data.rows.take(later)) + fitted.located(points)
    return _skill(predicted, account.data.y[later])


def _skill(predicted: NDArray, y: NDArray) -> float:
    spread = Response.loss(y.mean(axis=0), y).mean() + 1e-12
    return float(1 - Response.loss(predicted, y).mean() / spread)
