"""A prediction as a base value plus one SHAP value for each feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.explain.choice import credit
from ranking_ops.graph import step
from ranking_ops.models.fitting import TableModel
from ranking_ops.models.forest import ForestModel
from ranking_ops.values import Fitted, Skipped, noted

COALITIONS = 254  # Every subset of up to eight features, so that small tables are exact.
WEAKER = 0.1


@dataclass(frozen=True)
class TreeShap:
    model: ForestModel

    def __call__(self, frame: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """SHAP values by row, model feature and output, and each output's base value."""
        values, base = self.model.contributions(frame)
        values = values[:, self.model.coding.columns]
        if len(base) < 3:
            return values, base
        # Each class has its own trees, and the model divides by their total. So must the parts.
        to_total = values.sum(axis=2, keepdims=True)
        total, base = base.sum() + to_total.sum(axis=1, keepdims=True), base / base.sum()
        return (values - base * to_total) / total, base


@dataclass(frozen=True)
class KernelShap:
    model: TableModel
    background: NDArray
    seed: int

    def __call__(self, frame: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """SHAP values by row, model feature and output, and each output's base value."""
        from shap import KernelExplainer

        # Given a bound method, shap would alter the model behind it.
        explainer = KernelExplainer(lambda x: self.model.outputs_of(x), self.background)
        coalitions = max(COALITIONS, 6 * self.background.shape[1])
        # shap draws from numpy's global generator. Reseeding gives a row one answer in any company.
        state, values = np.random.get_state(), []
        try:
            for row in self.model.coding.matrix(frame):
                np.random.seed(self.seed)
                values.append(explainer.shap_values(row, nsamples=coalitions, l1_reg=False))
        finally:
            np.random.set_state(state)
        return np.array(values), np.atleast_1d(explainer.expected_value)


@step
def shap_explainer(
    forest_model: Fitted,
    own_model: Fitted | Skipped,
    model_skill: Fitted,
    analysis_table: pd.DataFrame,
    *,
    seed: int,
    background_rows: PositiveInt = 25,
) -> Fitted:
    """What computes SHAP values: exact tree SHAP of the forest, or Kernel SHAP of your own model.

    The table lists the features that the model reads.
    """
    name, model = ("own", own_model) if isinstance(own_model, Fitted) else ("forest", forest_model)
    table = pd.DataFrame({"feature": model.final.coding.names})
    table.attrs = credit(name, model_skill.table)
    best = model_skill.table["skill"].max()
    if best - table.attrs["skill"] > WEAKER:
        noted(table, f"The best model reaches {best:.2f}, so read these values as rough.")
    if name == "forest":
        return Fitted(table, [], TreeShap(model.final))
    rows = analysis_table.sample(min(background_rows, len(analysis_table)), random_state=seed)
    noted(table, f"The base value is the mean prediction for {len(rows)} random rows.")
    return Fitted(table, [], KernelShap(model.final, model.final.coding.matrix(rows), seed))
