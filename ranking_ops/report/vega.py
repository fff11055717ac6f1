"""Vega-Lite's own code: run here for still pictures, and bundled for the browser."""

import json
import logging
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import numpy as np

from ranking_ops.report.charts import Spec
from ranking_ops.report.theme import CONFIG

PICTURE_WIDTH = 680
# Characters that XML forbids, as JSON writes them. On one, vl-convert aborts the whole process.
_NOT_XML = re.compile(r"(\\\\)|\\(?:[bf]|u00[01].)|[\ufffe\uffff]")
# Vega can shorten a name in the middle of an emoji, and vl-convert cannot draw the half.
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
# Vega looks text up in JavaScript objects, which already have members of these names.
_INHERITED = re.compile(
    r'"(constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(?:Locale)?String|valueOf'
    r'|__\w+__)"'
)


def to_json(spec: Spec) -> str:
    """A specification as text. An invisible space tells a column from an inherited member."""
    text = json.dumps(
        spec, separators=(",", ":"), ensure_ascii=False, allow_nan=False, default=np.generic.item
    )
    text = _NOT_XML.sub(lambda escape: escape[1] or " ", text)
    return _INHERITED.sub('"\\1\u200b"', text)


def with_tables(spec: Spec, replace: Callable[[Spec], Spec]) -> Spec:
    """A specification with each of its tables, as `charts.data` gives them, replaced."""
    spec = spec | ({"data": replace(spec["data"]["columns"])} if "data" in spec else {})
    nested = spec.keys() & {"layer", "hconcat", "vconcat"}
    return spec | {key: [with_tables(part, replace) for part in spec[key]] for key in nested}


def _rows(columns: Spec) -> Spec:
    rows = zip(*columns.values(), strict=True)
    return {"values": [dict(zip(columns, row, strict=True)) for row in rows]}


class Tables:
    """A page's tables. One that several charts share is kept once."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def taken_from(self, spec: Spec) -> Spec:
        return with_tables(spec, self._kept)

    def _kept(self, columns: Spec) -> Spec:
        return {"table": self.places.setdefault(to_json(columns), len(self.places))}

    def as_json(self) -> str:
        # With no "<" left, no text can end the script element that holds this.
        return f"[{','.join(self.places)}]".replace("<", "\\u003c")


def can_draw() -> bool:
    """vl-convert reserves so much address space that under `ulimit -v` it kills the process."""
    if sys.platform == "win32":
        return True
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY


def standalone(spec: Spec, width: int) -> str:
    """A specification that needs nothing from the page."""
    room = [{"name": "room", "value": width}, *spec["params"][1:]]
    sized = with_tables(spec, _rows) | {"width": width, "params": room, "config": CONFIG}
    return _TWO_UNITS.sub("□", to_json(sized))


def to_pngs(specs: dict[str, Spec]) -> dict[str, bytes]:
    if not specs:
        return {}
    texts = {name: standalone(spec, PICTURE_WIDTH) for name, spec in specs.items()}
    command = [sys.executable, "-P", str(Path(__file__).with_name("painter.py"))]
    done = subprocess.run(command, input=pickle.dumps(texts), capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
        raise RuntimeError(f"vl-convert could not draw the pictures: {cause}")
    return pickle.loads(done.stdout)


@cache
def script() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling takes seconds, so it is kept beside the bytecode."""
    kept = Path(__file__).with_name("__pycache__") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    if not can_draw():
        return ""
    import vl_convert

    logging.getLogger(__name__).info("compiling the report's chart library, on first use")
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        draft = kept.with_suffix(f".{uuid4().hex}")
        draft.write_text(bundle, encoding="utf-8")
        draft.replace(kept)
    return bundle
