"""The textbook feature ranking, on scikit-learn, shap and statsmodels, with every core.

`python benchmarks/baseline.py TABLE.csv RESPONSE` prints each feature's mean rank, and then a line
of JSON with the `total` seconds that the ranking took. Imports and reading are not counted.
"""

import json
import sys
from time import perf_counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from shap import TreeExplainer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, mutual_info_regression
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from statsmodels.stats.outliers_influence import variance_inflation_factor

SHAPES = {"max_features": (0.5, 0.75, 1.0), "max_leaf_nodes": (5, 10, 20, 40)}
TUNING_TREES, TREES = 100, 300
EXPLAINED_ROWS = 1000


def survival_in_elimination(model, x, y, step=1):
    return -RFE(model, n_features_to_select=1, step=step).fit(x, y).ranking_


def linear_scores(x, y):
    standard = x.sub(x.mean()).div(x.std())
    inverse = np.linalg.pinv(np.corrcoef(y, x, rowvar=False))
    inflation = [variance_inflation_factor(standard.values, at) for at in range(len(x.columns))]
    print("Largest variance inflation factor:", max(inflation))
    signed = {
        "Pearson": x.corrwith(y),
        "Spearman": x.corrwith(y, method="spearman"),
        "Partial correlation": -inverse[0, 1:] / np.sqrt(inverse[0, 0] * inverse.diagonal()[1:]),
        "Beta weight": LinearRegression().fit(standard, y).coef_,
    }
    sizes = {name: np.abs(score) for name, score in signed.items()}
    return sizes | {"Linear elimination": survival_in_elimination(LinearRegression(), standard, y)}


def information_scores(x, y):
    values, width = x.to_numpy(), len(x.columns)
    relevance = mutual_info_regression(values, y, n_jobs=-1, random_state=0)
    estimate = delayed(mutual_info_regression)
    with_later_columns = Parallel(n_jobs=-1)(
        estimate(values[:, at + 1 :], values[:, at], random_state=0) for at in range(width - 1)
    )
    upper = np.zeros((width, width))
    upper[np.triu_indices(width, 1)] = np.concatenate(with_later_columns)
    redundancy = (upper + upper.T).sum(axis=0) / (width - 1)
    return {"Mutual information": relevance, "MRMR": relevance - redundancy}


def forest_scores(x, y):
    forest = RandomForestRegressor(TUNING_TREES, random_state=0)
    shape = GridSearchCV(forest, SHAPES, refit=False, n_jobs=-1).fit(x, y).best_params_
    x_fit, x_held, y_fit, y_held = train_test_split(x, y, random_state=0)
    forest.set_params(n_estimators=TREES, n_jobs=-1, **shape).fit(x_fit, y_fit)
    shuffled = permutation_importance(forest, x_held, y_held, n_jobs=-1, random_state=0)
    contributions = TreeExplainer(forest).shap_values(x.head(EXPLAINED_ROWS))
    return {
        "Impurity": forest.feature_importances_,
        "Permutation": shuffled.importances_mean,
        "SHAP": np.abs(contributions).mean(axis=0),
        "Forest elimination": survival_in_elimination(forest, x, y, len(x.columns) // 20 or 1),
    }


if __name__ == "__main__":
    x = pd.read_csv(sys.argv[1]).dropna()
    y = x.pop(sys.argv[2])
    start = perf_counter()
    scores = linear_scores(x, y) | information_scores(x, y) | forest_scores(x, y)
    seconds = perf_counter() - start
    ranks = pd.DataFrame(scores, x.columns).rank(ascending=False)
    print(ranks.mean(axis=1).sort_values().to_string(), json.dumps({"total": seconds}), sep="\n")
