"""The table of rock quality, apart from its step, so that reading one loads no model."""

from dataclasses import dataclass

from ranking_ops.values import Table


@dataclass(frozen=True, eq=False)
class RockQuality(Table):
    designs: list[str]
    """The numeric drivers that are controllable, or that are neither mapped nor named as rock."""
    mapped: list[str]
    """Those in which neighbours hardly differ."""
