"""Which features drive a response, how sure that is, and what changed since the last run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ranking_ops.api import rank
    from ranking_ops.errors import InputError
    from ranking_ops.metrics.information import mutual_information_matrix
    from ranking_ops.ranking import Ranking
    from ranking_ops.selector import ConsensusSelector
    from ranking_ops.settings import Settings

__all__ = [
    "ConsensusSelector",
    "InputError",
    "Ranking",
    "Settings",
    "mutual_information_matrix",
    "rank",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_MODULES = {
    "ConsensusSelector": "selector",
    "InputError": "errors",
    "Ranking": "ranking",
    "Settings": "settings",
    "mutual_information_matrix": "metrics.information",
    "rank": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
