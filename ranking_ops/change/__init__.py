"""What changed between two runs, and whether it matters."""

from ranking_ops.change.comparison import compare

__all__ = ["compare"]
