"""Other tools on the tables of `quality`. Needs the `peers` dependency group.

In fields they are told each well's pad and place, and get the logarithms that make the true effects
nearly straight.
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import statsmodels.api as sm
from lightgbm import LGBMRegressor
from scipy.special import ndtr
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold
from statsmodels.stats.multitest import multipletests

from benchmarks import families as made_families
from benchmarks import fields as made_fields
from benchmarks import scoring
from benchmarks.fields import DRIVERS, INERT, LEVERS
from benchmarks.quality import FAMILY_SEEDS, SEEDS_BESIDE_PEERS
from benchmarks.running import command_line, each, run, seeds, show

Z_90, Z_80 = 1.645, 1.282
NUMBERS = sorted((DRIVERS | INERT) - {"Operator", "Block"})
FOLDS = KFold(5, shuffle=True, random_state=0)
LOGGED = [*LEVERS, "Stages", "Fluid"]


def numbers(table):
    x = table[NUMBERS].assign(Completed=(table["Completed"] - pd.Timestamp("2021")).dt.days / 365)
    return x.assign(**{name: np.log(x[name]) for name in LOGGED})


def with_place(field):
    x = numbers(field.table).assign(Operator=pd.factorize(field.table["Operator"])[0])
    place = field.km if field.km is not None else pd.factorize(field.table["Block"])[0][:, None]
    return x.join(pd.DataFrame(place).add_prefix("place"))


def boosted(**options):
    return LGBMRegressor(verbosity=-1, n_jobs=1, random_state=0, **options)


def of_slope(table, lever, slope, se):
    """The change from P10 to P90 and its 90% interval, where log oil is straight in log lever."""
    ends = table[lever].quantile([0.1, 0.9])

    def change(slope):
        low, high = ((table["Oil"] * (end / table[lever]) ** slope).mean() for end in ends)
        return high - low

    return [change(slope + sign * Z_90 * se) for sign in (0, -1, 1)]


def of_regression(field, slopes, errors):
    passed = multipletests(2 * ndtr(-np.abs(slopes / errors)[NUMBERS]), method="holm")[0]
    effects = [of_slope(field.table, name, slopes[name], errors[name]) for name in LEVERS]
    return {"drivers": set(np.array(NUMBERS)[passed]), "effects": effects}


def least_squares(field):
    x = numbers(field.table).join(pd.get_dummies(field.table["Block"], dtype=float))
    fit = sm.OLS(np.log(field.table["Oil"]), x).fit(
        cov_type="cluster", cov_kwds={"groups": field.pad}
    )
    return of_regression(field, fit.params, fit.bse)


def gpboost(field):
    from gpboost import GPModel

    x, y = sm.add_constant(numbers(field.table)), np.log(field.table["Oil"]).to_numpy()
    earlier = field.is_earlier
    groups = (
        np.c_[field.pad] if field.km is not None else np.c_[field.pad, with_place(field)["place0"]]
    )

    def fitted(rows):
        place = (
            {} if field.km is None else {"gp_coords": field.km[rows], "cov_function": "exponential"}
        )
        model = GPModel(group_data=groups[rows], num_parallel_threads=1, **place)
        return model.fit(y[rows], x[rows])

    slopes, errors = (row for _, row in fitted(earlier | True).get_coef(std_err=True).iterrows())
    place = {} if field.km is None else {"gp_coords_pred": field.km[~earlier]}
    new = fitted(earlier).predict(
        group_data_pred=groups[~earlier], X_pred=x[~earlier], predict_var=True, **place
    )
    middle, spread = new["mu"], np.sqrt(new["var"])
    forecast = np.exp([middle + spread**2 / 2, middle - Z_80 * spread, middle + Z_80 * spread])
    return of_regression(field, slopes, errors) | {"forecast": forecast}


def doubleml(field):
    from doubleml import DoubleMLData, DoubleMLPLR

    data, effects = with_place(field).assign(y=np.log(field.table["Oil"])), []
    for lever in LEVERS:
        np.random.seed(0)
        fit = DoubleMLPLR(DoubleMLData(data, "y", lever), boosted(), boosted(), n_folds=3).fit()
        effects.append(of_slope(field.table, lever, fit.coef[0], fit.se[0]))
    return {"effects": effects}


def lightgbm(field):
    x, y, effects = with_place(field), field.table["Oil"], []
    earlier = field.is_earlier
    model = boosted().fit(x, y)
    for lever in LEVERS:
        low, high = (
            model.predict(x.assign(**{lever: v})).mean() for v in x[lever].quantile([0.1, 0.9])
        )
        effects.append([high - low, np.nan, np.nan])
    models = [boosted(), *(boosted(objective="quantile", alpha=share) for share in (0.1, 0.9))]
    return {
        "effects": effects,
        "forecast": [m.fit(x[earlier], y[earlier]).predict(x[~earlier]) for m in models],
    }


def lightgbm_shap(x, y):
    return np.abs(boosted().fit(x, y).predict(x, pred_contrib=True)[:, :-1]).mean(axis=0)


def sklearn_permutation(x, y):
    def one_fold(train, test):
        model = boosted().fit(x[train], y[train])
        return permutation_importance(model, x[test], y[test], random_state=0).importances_mean

    return sum(one_fold(*fold) for fold in FOLDS.split(x))


def hidimstat_cfi(x, y):
    from hidimstat import CFI

    def one_fold(train, test):
        model = boosted().fit(x[train], y[train])
        cfi = CFI(model, n_permutations=10, feature_types="continuous", random_state=0)
        return cfi.fit(x[train], y[train]).importance(x[test], y[test])

    return sum(one_fold(*fold) for fold in FOLDS.split(x))


IN_FIELDS = {
    "Least squares, errors by pad": least_squares,
    "GPBoost": gpboost,
    "DoubleML": doubleml,
    "LightGBM": lightgbm,
}
RANKERS = {
    "LightGBM with SHAP": lightgbm_shap,
    "scikit-learn's permutation importance": sklearn_permutation,
    "hidimstat's CFI": hidimstat_cfi,
}


def ranks(ranker, table):
    """Rank the columns of `table` against its column `y`. Gaps get the column's median."""
    x = table.drop(columns="y")
    with warnings.catch_warnings(action="ignore"):
        scores = ranker(x.fillna(x.median()).to_numpy(float), table["y"].to_numpy(float))
    return pd.Series(scores, x.columns).rank(ascending=False)


def in_field(peer, kind, seed):
    field, scores = made_fields.field(kind, seed), {}
    with warnings.catch_warnings(action="ignore"):
        answer = peer(field)
    if "drivers" in answer:
        scores |= scoring.score_drivers(answer["drivers"], DRIVERS, field.inert)
    scores |= scoring.score_effects(field, answer["effects"])
    if "forecast" in answer:
        scores |= scoring.score_forecast(field.table["Oil"][~field.is_earlier], *answer["forecast"])
    return scores


def in_family(ranker, family, seed):
    table, true = made_families.table(family, seed)
    return {scoring.MISORDERED: scoring.misordered(ranks(ranker, table), true)}


def fields(options):
    cases = made_fields.KINDS, seeds(SEEDS_BESIDE_PEERS)
    rows = {
        name: each(in_field, product([peer], *cases)).mean() for name, peer in IN_FIELDS.items()
    }
    show("Fields", rows)


def families(options):
    cases = made_families.FAMILIES, seeds(FAMILY_SEEDS)
    rows = {name: each(in_family, product([peer], *cases)).mean() for name, peer in RANKERS.items()}
    show("Messy tables", rows)


if __name__ == "__main__":
    sections = [fields, families]
    run(sections, command_line(__doc__, sections).parse_args())
