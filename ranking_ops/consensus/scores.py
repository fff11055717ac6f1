"""Every metric side by side, as scores and as ranks."""

import pandas as pd

from ranking_ops import graph
from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.values import Skipped, noted


@step
def metric_scores(**metrics: pd.DataFrame | Skipped) -> pd.DataFrame:
    """Each feature's signed score on each metric that applies."""
    tables = {name: table for name, table in metrics.items() if not isinstance(table, Skipped)}
    skipped = {name: value.reason for name, value in metrics.items() if isinstance(value, Skipped)}
    if all(graph.metrics()[name].abstains for name in tables):
        raise InputError("No metric that votes applies to this table. Add one to `metrics`.")
    scores = pd.DataFrame({name: table["score"] for name, table in tables.items()}).sort_index()
    scores.attrs = {"skipped": skipped}
    return noted(scores, *(n for table in tables.values() for n in table.attrs.get("notes", [])))


@step
def metric_ranks(metric_scores: pd.DataFrame) -> pd.DataFrame:
    """Each feature's rank on each metric. Ties share their average, and 1 is best."""
    kinds = graph.metrics()
    return pd.DataFrame({name: kinds[name].ranks(score) for name, score in metric_scores.items()})
