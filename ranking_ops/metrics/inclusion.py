"""The spline model's own opinion of each feature."""

import pandas as pd

from ranking_ops.graph import metric
from ranking_ops.metrics.shuffling import NOT_SHORTLISTED
from ranking_ops.values import Fitted


@metric(best="highest", sees="splines")
def inclusion_probability(spline_model: Fitted) -> pd.DataFrame:
    """The posterior probability that the spline model needs the feature, averaged over its fits.

    Says how sure an effect is, not how large: all clear drivers score 1. Near copies share it.
    """
    fits = [spline_model.final, *spline_model.folds]
    by_fit = pd.DataFrame([pd.Series(fit.learner.inclusion, fit.coding.names) for fit in fits])
    score = (by_fit.sum() / len(fits)).reindex(spline_model.final.feature_names_in_)
    return pd.DataFrame({"score": score, "reason": NOT_SHORTLISTED})
