"""The source's content at one moment, with its hash."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ranking_ops.errors import InputError
from ranking_ops.settings import Settings


@dataclass(frozen=True)
class Snapshot:
    name: str
    content: Any = field(repr=False)
    digest: str
    date: str | None


def redacted(source: str) -> str:
    return source


def take_snapshot(settings: Settings, frame: Any = None) -> Snapshot:
    if frame is not None:
        import pandas as pd

        hashed = pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes()
        return Snapshot("DataFrame", frame, hashlib.sha256(hashed).hexdigest(), None)
    path = Path(settings.source or "")
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Check `source`.")
    content = path.read_bytes()
    date = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds")
    return Snapshot(path.name, content, hashlib.sha256(content).hexdigest(), date)
