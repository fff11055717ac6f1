"""Settings for scorecard screening."""

from ranking_ops.settings.base import Strict


class ScreeningSettings(Strict):
    buckets: str | None = None
    """A `buckets.yml` file that fixes the buckets."""
