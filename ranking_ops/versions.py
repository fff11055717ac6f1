"""The versions of the libraries that a result depends on."""

import platform
from functools import cache
from importlib.metadata import version

LIBRARIES = (
    "ranking-ops", "lasio", "lightgbm", "numba", "numpy", "pandas", "pyarrow", "python-calamine",
    "scikit-learn", "scipy", "shap", "statsmodels",
)  # fmt: skip


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
