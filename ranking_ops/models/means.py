"""From a prediction on a curved scale to the mean response in its own units.

Taking the prediction straight back gives the median, which for production is far below the mean.
"""

import numpy as np
from numpy.typing import NDArray

from ranking_ops.scales import FENCE, UNITS, Scale

ERRORS = (np.arange(100) + 0.5) / 100
PREDICTIONS = np.linspace(-2 * FENCE, 2 * FENCE, 641)
MANY_ZEROS = 0.05


def mean_scale(scale: Scale, predicted: NDArray, actual: NDArray) -> Scale:
    """A scale whose `back` gives the mean, learned from predicted scores and actual values.

    This is Duan's smearing: the errors are added to each prediction before it is taken back.
    Amounts are then calibrated, so that the predictions add up to the actual total.
    """
    if scale.name == UNITS:
        return scale
    errors = np.quantile(scale.fenced(actual) - predicted, ERRORS)
    smeared = scale.back(PREDICTIONS[:, None] + errors)
    if actual.min() < 0:
        means = smeared.mean(axis=1)
        means += actual.mean() - np.interp(predicted, PREDICTIONS, means).mean()
        return Scale(means, PREDICTIONS, scale.name)
    means = (smeared.clip(0).mean(axis=1) / actual.mean()).clip(1e-6)
    if np.mean(actual == 0) > MANY_ZEROS:
        from sklearn.linear_model import PoissonRegressor

        # Rows at zero cannot err downward, so smearing leaves the curve too flat.
        logs = np.log(np.interp(predicted, PREDICTIONS, means))
        fit = PoissonRegressor(alpha=1e-3).fit(logs[:, None], actual / actual.mean())
        means **= np.clip(fit.coef_[0], 0.5, 2)
    means *= actual.mean() / np.interp(predicted, PREDICTIONS, means).mean()
    return Scale(means, PREDICTIONS, scale.name)
