"""Dagster's SQLite event log, kept open for the length of one run.

The stock class builds an engine, compiles its SQL and syncs the disk for every statement, which
takes longer than a small ranking. This one writes the same files.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

BUSY_SECONDS = 60
CHECKPOINT_SECONDS = 2


class OpenEventLog(SqliteEventLogStorage):
    def __init__(self, *arguments: Any, **options: Any):
        self.engines: dict[str | None, Engine] = {}
        self.checkpointed = time.monotonic()
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._engine(None, super().index_connection()).begin()

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[Connection]:
        with self._engine(run_id, super().run_connection(run_id)).begin() as connection:
            # The UI follows a run by watching its file, which only a checkpoint changes.
            if time.monotonic() - self.checkpointed > CHECKPOINT_SECONDS:
                connection.exec_driver_sql("PRAGMA wal_checkpoint").close()
                self.checkpointed = time.monotonic()
            yield connection

    def _engine(self, shard: str | None, stock: AbstractContextManager[Connection]) -> Engine:
        if shard not in self.engines:
            # Dagster's own connection creates the schema.
            with stock as connection:
                url = connection.engine.url
            self.engines[shard] = create_engine(url, connect_args={"timeout": BUSY_SECONDS})
            event.listen(self.engines[shard], "connect", _sync_at_checkpoints)
        return self.engines[shard]

    def dispose(self) -> None:
        for engine in self.engines.values():
            engine.dispose()
        super().dispose()


def _sync_at_checkpoints(connection: Any, _: Any) -> None:
    """With a write-ahead log, a power cut may then lose the last events but corrupts nothing."""
    connection.execute("PRAGMA synchronous = NORMAL")
