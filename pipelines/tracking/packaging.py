"""The code and the libraries that a logged model needs, so that it serves where we are absent."""

import pickle
import re
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import cloudpickle

from pipelines.store.addresses import PACKAGE

NOT_FOR_PREDICTING = {
    "dagster", "dagster-webserver", "filelock", "fsspec", "jinja2", "mlflow", "pillow", "rich",
    "shap", "sqlalchemy", "starlette", "typer", "uvicorn", "vl-convert-python", "xlsxwriter",
}  # fmt: skip
# Every model has a copy, which as loose files would be most of what a run stores.
FROM_ARCHIVE = '\n__path__ = [f"{__path__[0]}/modules.zip/ranking_ops"]\n'


class Compressed:
    """Stands for a model while MLflow pickles it, and unpickles as the model itself."""

    def __init__(self, model: Any):
        self.predict, self.content = model.predict, zlib.compress(cloudpickle.dumps(model))

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (_Inflated(self.content),)


@dataclass
class _Inflated:
    content: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return zlib.decompress, (self.content,)


@cache
def requirements() -> list[str]:
    """Never ranking-ops itself: on a public index, that name is a stranger's to take."""
    always = (line for line in requires("ranking-ops") or [] if "extra ==" not in line)
    names = {re.split(r"[^\w-]", line)[0] for line in always} - NOT_FOR_PREDICTING
    return [f"{name}=={version(name)}" for name in sorted(names)]


def write_code(folder: Path) -> Path:
    """A copy of the package, without the report, that imports its modules from one archive."""
    copy = folder / PACKAGE.name
    copy.mkdir()
    start = (PACKAGE / "__init__.py").read_bytes() + FROM_ARCHIVE.encode()
    (copy / "__init__.py").write_bytes(start)
    with ZipFile(copy / "modules.zip", "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(PACKAGE.rglob("*.py")):
            if not path.is_relative_to(PACKAGE / "report"):
                archive.write(path, path.relative_to(PACKAGE.parent))
    return copy
