"""Other ways to rank features, each with its defaults. Each returns ranks by feature, 1 best."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from lightgbm import LGBMRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold

# Peers are slow, and their answers do not change with our code.
memory = Memory(Path(__file__).parents[1] / ".benchmark_cache", verbose=0)
FOLDS = KFold(5, shuffle=True, random_state=0)


def boosted():
    return LGBMRegressor(verbosity=-1, n_jobs=1, random_state=0)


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


def featureranker_vote(x, y):
    from featureranker import feature_ranking, voting

    frame = pd.DataFrame(x).add_prefix("c")
    result = feature_ranking(frame, pd.Series(y), task="regression", n_jobs=1, probe=False)
    return voting(result).set_index("feature")["score"][frame.columns].to_numpy()


PEERS = {
    "LightGBM with SHAP": lightgbm_shap,
    "scikit-learn permutation, on LightGBM": sklearn_permutation,
    "hidimstat CFI, on LightGBM": hidimstat_cfi,
    "featureranker": featureranker_vote,
}


@memory.cache
def _scores(peer, x, y):
    with warnings.catch_warnings(action="ignore"):
        return PEERS[peer](x, y)


def ranks(peer, table):
    """Rank the columns of `table` against its column `y`. Gaps get the column's median."""
    x = table.drop(columns="y")
    scores = _scores(peer, x.fillna(x.median()).to_numpy(float), table["y"].to_numpy(float))
    return pd.Series(scores, x.columns).rank(ascending=False)
