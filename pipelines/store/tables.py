"""Each step's value as a Parquet file that plain pandas reads, with its checksum beside it.

A skip is an empty table with the reason in its metadata. A fitted step's objects are pickled
beside its table, so that the table opens without them. Those of the folds are most of a run's
size and only spare a refit, so they have a file of their own, which the next run removes.
"""

import json
import pickle
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import Damaged
from pipelines.store import FORMAT, files, home
from ranking_ops.values import Fitted, Skipped, Table, Value, table_of

HEADER = b"ranking_ops"
FACTS = b"PANDAS_ATTRS"
DIGEST_BYTES = 32
ORIGINAL = ".format-1"
"""Of a pickle as it was before it was converted."""
SUFFIXES = (".parquet", ".sha256", ".pickle", ".folds", ORIGINAL)


def path_of(step: str, address: str, suffix: str = ".parquet") -> Path:
    return home.store() / "tables" / step / f"{address}{suffix}"


def facts_of(value: Value) -> dict[str, Any]:
    """A value's notes and typed facts, as JSON holds them."""
    frame = table_of(value)
    return {} if frame is None else frame.attrs


def save(step: str, address: str, value: Value) -> None:
    if isinstance(value, Fitted):
        for suffix, objects in ((".pickle", value.final), (".folds", value.folds)):
            save_objects(path_of(step, address, suffix), objects)
    frame, kind = table_of(value), type(value)
    table = pa.Table.from_pandas(pd.DataFrame() if frame is None else frame)
    header = {
        "format": FORMAT,
        "fitted": isinstance(value, Fitted),
        "skipped": value.reason if isinstance(value, Skipped) else None,
        "class": f"{kind.__module__}:{kind.__qualname__}" if isinstance(value, Table) else None,
    }
    metadata = {FACTS: json.dumps(facts_of(value)), HEADER: json.dumps(header)}
    with files.draft_of(path_of(step, address)) as draft:
        table = table.replace_schema_metadata(table.schema.metadata | metadata)
        pq.write_table(table, draft, compression="zstd")
        # Parquet's own checksums cover the values, but not the names, types and row counts.
        files.write(path_of(step, address, ".sha256"), files.checksum(draft).encode())


def save_objects(path: Path, objects: Any) -> None:
    content = pa.compress(cloudpickle.dumps(objects), "zstd", asbytes=True)
    files.write(path, sha256(content).digest() + content)


def load(step: str, address: str) -> Value:
    """The value as its step returned it, for later steps to compute from."""
    header, value = _open(step, address)
    if isinstance(value, Fitted):
        return Fitted(value.table, value.folds, value.final, value.notes)
    return resolve_name(header["class"]).of(value) if header.get("class") else value


def open_table(step: str, address: str) -> Value:
    """The value as users get it. Fitted objects are unpickled only if they are asked for."""
    return _open(step, address)[1]


def _open(step: str, address: str) -> tuple[dict[str, Any], Value]:
    header, facts = _verified_metadata(step, address)
    if header["skipped"] is not None:
        return header, Skipped(header["skipped"])
    with pq.ParquetFile(path_of(step, address)) as file:
        frame = file.read(use_threads=False).to_pandas(self_destruct=True)
    frame.attrs = facts
    pa.default_memory_pool().release_unused()
    return header, _Stored(frame, path_of(step, address)) if header["fitted"] else frame


def first_rows(step: str, address: str, count: int) -> pd.DataFrame:
    """The top of a table that may be too large to load for it."""
    _verified_metadata(step, address)
    with pq.ParquetFile(path_of(step, address)) as file:
        return next(file.iter_batches(count)).to_pandas()


def drop_folds(addresses: Mapping[str, str], keep: Mapping[str, str]) -> None:
    for step, address in addresses.items() - keep.items():
        path_of(step, address, ".folds").unlink(missing_ok=True)


def stored_facts(step: str, address: str) -> dict[str, Any]:
    return _verified_metadata(step, address)[1]


def are_sound(addresses: Mapping[str, str]) -> bool:
    """Whether each of these steps' files is as it was written."""
    try:
        for step, address in addresses.items():
            if _verified_metadata(step, address)[0]["fitted"]:
                payload(path_of(step, address, ".pickle"))
    except Damaged:
        return False
    return True


def _verified_metadata(step: str, address: str) -> tuple[dict[str, Any], dict[str, Any]]:
    path, checksum = path_of(step, address), path_of(step, address, ".sha256")
    try:
        if checksum.exists() and checksum.read_text() != files.checksum(path):
            raise Damaged(path)
        metadata = pq.read_metadata(path).metadata or {}
        header, facts = json.loads(metadata[HEADER]), json.loads(metadata[FACTS])
    except (OSError, ValueError, KeyError) as error:
        raise Damaged(path) from error
    # Format 1 has no checksum files.
    if header["format"] > 1 and not checksum.exists():
        raise Damaged(checksum)
    return header, facts


def payload(path: Path) -> bytes:
    content = path.read_bytes() if path.is_file() else b""
    if sha256(content[DIGEST_BYTES:]).digest() != content[:DIGEST_BYTES]:
        raise Damaged(path)
    return content[DIGEST_BYTES:]


class _Stored(Fitted[Any]):
    def __init__(self, frame: pd.DataFrame, path: Path):
        table = Table.of(frame)
        vars(self).update(table=table.frame, notes=table.notes, path=path)

    def __getattr__(self, name: str) -> Any:
        if name not in ("folds", "final"):
            raise AttributeError(name)
        file = self.path.with_suffix(".folds" if name == "folds" else ".pickle")
        try:
            vars(self)[name] = pickle.loads(
                pa.input_stream(pa.py_buffer(payload(file)), "zstd").read()
            )
        # A release that stored or named things in another way wrote it.
        except (OSError, ImportError, AttributeError) as error:
            raise Damaged(file) from error
        return vars(self)[name]
