"""The model check: predictions for rows that the model never saw, against what happened."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ranking_ops.explain.choice import credited
from ranking_ops.graph import step
from ranking_ops.prepare.encoding import is_category
from ranking_ops.values import Fitted, Skipped

NOT_CLASSES = Skipped("the response is a number, not a class")
CALIBRATION_BINS = 10


@step
def held_out_predictions(
    explained: Fitted, analysis_table: pd.DataFrame, row_labels: pd.DataFrame, folds: pd.DataFrame
) -> pd.DataFrame:
    """Each row's actual response, and the prediction of a model that was fitted without it.

    `residual` is actual less predicted or, for classes, 1 less the actual class's probability.
    """
    table, actual = explained.table.copy(), analysis_table.iloc[:, -1].loc[explained.table.index]
    table.insert(0, "id", row_labels["id"].loc[table.index])
    table.insert(1, "actual", actual.astype("str") if is_category(actual) else actual)
    if is_category(actual):
        table["residual"] = 1 - (_probabilities(table) * _indicators(table)).sum(axis=1)
    else:
        table["residual"] = table["actual"] - table["predicted"]
    return credited(table, explained.table, *folds.attrs.get("notes", []))


def _probabilities(predictions: pd.DataFrame) -> pd.DataFrame:
    """A column for each class, and none for a numeric response."""
    return predictions.filter(regex=r"^p\(").rename(columns=lambda name: name[2:-1])


def _indicators(predictions: pd.DataFrame) -> pd.DataFrame:
    classes = _probabilities(predictions).columns
    return pd.DataFrame({name: predictions["actual"] == name for name in classes}).astype(float)


@step
def model_check(held_out_predictions: pd.DataFrame) -> pd.DataFrame:
    """One row of held-out measures, with the model's name and skill.

    For a number: R² in its own units and the residuals' mean, sd, P10 and P90. For classes:
    accuracy beside always guessing the commonest, AUC (each class against the rest, averaged),
    log loss and the Brier score.
    """
    rows = held_out_predictions
    about = {name: rows.attrs[name] for name in ("model", "skill", "scale")} | {"rows": len(rows)}
    measures = _of_numbers(rows) if _probabilities(rows).empty else _of_classes(rows)
    return credited(pd.DataFrame([about | measures]), rows)


def _of_numbers(rows: pd.DataFrame) -> dict[str, float]:
    residual = rows["residual"]
    return {
        "r2": 1 - (residual**2).mean() / rows["actual"].var(ddof=0),
        "mean_absolute_error": residual.abs().mean(),
        "residual_mean": residual.mean(),
        "residual_sd": residual.std(),
        "residual_p10": residual.quantile(0.1),
        "residual_p90": residual.quantile(0.9),
    }


def _of_classes(rows: pd.DataFrame) -> dict[str, float]:
    from sklearn.metrics import roc_auc_score

    probabilities, indicators = _probabilities(rows), _indicators(rows)
    squares = ((probabilities - indicators) ** 2).sum(axis=1).mean()
    areas = [roc_auc_score(is_class, probabilities[name]) for name, is_class in indicators.items()]
    return {
        "accuracy": (rows["actual"] == rows["predicted"]).mean(),
        "majority_accuracy": indicators.mean().max(),
        "auc": float(np.mean(areas)),
        "log_loss": -np.log((probabilities * indicators).sum(axis=1)).mean(),
        # By convention, two classes count one probability and more count them all.
        "brier": squares / 2 if probabilities.shape[1] == 2 else squares,
    }


@step
def largest_residuals(
    held_out_predictions: pd.DataFrame, *, rows: PositiveInt = 10
) -> pd.DataFrame:
    """The rows that the model misses by most: errors in the data, or causes that it lacks."""
    worst = held_out_predictions["residual"].abs().nlargest(rows).index
    return held_out_predictions.loc[worst, ["id", "actual", "predicted", "residual"]]


@step
def confusion(held_out_predictions: pd.DataFrame) -> pd.DataFrame | Skipped:
    """How many held-out rows of each actual class got each predicted class."""
    classes = sorted(_probabilities(held_out_predictions).columns)
    if not classes:
        return NOT_CLASSES
    cells = pd.MultiIndex.from_product([classes, classes], names=["actual", "predicted"])
    counts = held_out_predictions.value_counts(["actual", "predicted"]).reindex(cells, fill_value=0)
    return credited(counts.rename("rows").reset_index(), held_out_predictions)


@step
def calibration(held_out_predictions: pd.DataFrame) -> pd.DataFrame | Skipped:
    """In each tenth of the probability scale: the mean prediction, and how often it came true.

    Two classes are judged by the second. With more, every class's probabilities are pooled.
    """
    probabilities = _probabilities(held_out_predictions)
    if probabilities.empty:
        return NOT_CLASSES
    judged = probabilities.columns[int(probabilities.shape[1] == 2) :]
    predicted = probabilities[judged].to_numpy().ravel()
    observed = _indicators(held_out_predictions)[judged].to_numpy().ravel()
    tenth = np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], predicted)
    groups = pd.DataFrame({"predicted": predicted, "observed": observed}).groupby(tenth)
    table = groups.mean().assign(rows=groups.size()).reset_index(drop=True)
    return credited(table, held_out_predictions)
