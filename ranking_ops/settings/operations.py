"""Settings for tracked and unattended runs. None of them changes a ranking."""

from pydantic import PositiveInt

from ranking_ops.settings.base import Strict


class OperationSettings(Strict):
    threads: PositiveInt | None = None
    """The most cores to use. By default, all."""
