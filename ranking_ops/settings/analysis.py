"""Settings for the metrics, the models and the consensus."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from ranking_ops.settings.base import Names, Strict


class AnalysisSettings(Strict):
    transform: Literal["normal_score", "standardize"] = "normal_score"
    """The transform behind the `*_transformed` metrics and `rfe_linear`."""
    metrics: Names | None = None
    """Score only these metrics. By default, all."""
    consensus: Literal["evidence", "mean_rank"] = "evidence"
    """What orders the features: the vote weighted by evidence, or the plain mean of ranks."""
    weights: dict[str, NonNegativeFloat] = {}
    """A metric's weight in the vote, in place of the earned one. Those sum to at most 6.5."""
    keep: Names = []
    """Features that are always in the recommended subset."""
    prefer: Names = []
    """Features that stand for their family."""
    controllable: Names = []
    """Features that you can change, marked as such in every output."""
    interactions: list[tuple[str, str]] = []
    """Pairs of features whose joint effect is shown, beside the strongest ones found."""
    model: Any = Field(default=None, exclude=True)
    """Your own scikit-learn estimator, added to the models and explained. Python only."""
    seed: NonNegativeInt = 0
    """The same seed repeats a result exactly."""
    options: dict[str, dict[str, Any]] = {}
    """Options by step name, such as `{conditional_separation: {threshold: 2000}}`."""
