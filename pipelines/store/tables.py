"""Each step's value as a Parquet file that plain pandas reads.

A skip is an empty table with the reason in its metadata. A fitted step's objects are pickled
beside its table, so that the table opens without them.
"""

import json
import pickle
from hashlib import sha256
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any
from zlib import crc32

import cloudpickle
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines import home
from pipelines.errors import Damaged
from pipelines.store import FORMAT
from pipelines.store.files import draft_of
from ranking_ops.values import Fitted, Skipped, Value, table_of

HEADER = b"ranking_ops"
SEAL = b"ranking-ops crc32 "
CHECKSUM_BYTES = 8
DIGEST_BYTES = 32


def path_of(step: str, address: str) -> Path:
    return home.store() / "tables" / step / f"{address}.parquet"


def objects_path(step: str, address: str) -> Path:
    return path_of(step, address).with_suffix(".pickle")


def save(step: str, address: str, value: Value) -> None:
    if isinstance(value, Fitted):
        payload = cloudpickle.dumps((value.folds, value.final))
        with draft_of(objects_path(step, address)) as draft:
            draft.write_bytes(sha256(payload).digest() + payload)
    frame = table_of(value)
    table = pa.Table.from_pandas(pd.DataFrame() if frame is None else frame)
    header = {
        "format": FORMAT,
        "fitted": isinstance(value, Fitted),
        "skipped": value.reason if isinstance(value, Skipped) else None,
    }
    attrs = json.dumps({} if frame is None else frame.attrs).encode()
    metadata = table.schema.metadata | {b"PANDAS_ATTRS": attrs, HEADER: json.dumps(header).encode()}
    table = table.replace_schema_metadata(metadata)
    with draft_of(path_of(step, address)) as draft:
        with pq.ParquetWriter(draft, table.schema) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({b"checksum": SEAL + b"0" * CHECKSUM_BYTES})
        at, _, checksum = _seal_of(draft)
        with draft.open("r+b") as file:
            file.seek(at)
            file.write(checksum)


def load(step: str, address: str) -> Value:
    """The stored value with its fitted objects, for later steps to compute from."""
    value = open_table(step, address)
    if isinstance(value, Fitted):
        return Fitted(value.table, value.folds, value.final)
    return value


def open_table(step: str, address: str) -> Value:
    """The stored value. Fitted objects are unpickled only if they are asked for."""
    header = _verified_header(path_of(step, address))
    if header["skipped"] is not None:
        return Skipped(header["skipped"])
    with pq.ParquetFile(path_of(step, address)) as file:
        frame = file.read(use_threads=False).to_pandas(self_destruct=True)
        frame.attrs = json.loads(file.metadata.metadata[b"PANDAS_ATTRS"])
    pa.default_memory_pool().release_unused()
    return _Stored(frame, objects_path(step, address)) if header["fitted"] else frame


def attrs_of(step: str, address: str) -> dict[str, Any]:
    _verified_header(path_of(step, address))
    return json.loads(pq.read_metadata(path_of(step, address)).metadata[b"PANDAS_ATTRS"])


def is_sound(step: str, address: str) -> bool:
    try:
        if _verified_header(path_of(step, address))["fitted"]:
            _payload(objects_path(step, address))
    except Damaged:
        return False
    return True


def _verified_header(path: Path) -> dict[str, Any]:
    try:
        _, written, actual = _seal_of(path)
    except (OSError, ValueError) as error:
        raise Damaged(path) from error
    if written != actual:
        raise Damaged(path)
    return json.loads(pq.read_metadata(path).metadata[HEADER])


def _seal_of(path: Path) -> tuple[int, bytes, bytes]:
    """Where the file's checksum stands, what it says, and the checksum of every other byte.

    Parquet's own checksums cover the values, but not the names, types and row counts.
    """
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        start = content.rfind(SEAL) + len(SEAL)
        end = start + CHECKSUM_BYTES
        with memoryview(content) as view:
            return start, content[start:end], b"%08x" % crc32(view[end:], crc32(view[:start]))


def _payload(path: Path) -> bytes:
    content = path.read_bytes() if path.is_file() else b""
    if sha256(content[DIGEST_BYTES:]).digest() != content[:DIGEST_BYTES]:
        raise Damaged(path)
    return content[DIGEST_BYTES:]


class _Stored(Fitted):
    def __init__(self, table: pd.DataFrame, path: Path):
        vars(self).update(table=table, path=path)

    def __getattr__(self, name: str) -> Any:
        if name not in ("folds", "final"):
            raise AttributeError(name)
        try:
            folds, final = pickle.loads(_payload(self.path))
        except (ImportError, AttributeError) as error:
            raise Damaged(self.path) from error
        vars(self).update(folds=folds, final=final)
        return vars(self)[name]
