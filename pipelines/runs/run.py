"""One tracked run: the graph, walked over the store with its inputs pinned."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pipelines.errors import Damaged, OperationError
from pipelines.past import stored
from pipelines.runs import freshness
from pipelines.runs.repeats import Part, parts_in
from pipelines.runs.studies import Study
from pipelines.store import addresses, home, records, snapshots, tables
from pipelines.store.records import Record
from pipelines.store.snapshots import Pin
from ranking_ops import graph
from ranking_ops.api import Progress
from ranking_ops.errors import InputError
from ranking_ops.parallel import cluster
from ranking_ops.ranking import Ranking
from ranking_ops.settings import Settings
from ranking_ops.sources.raw import RawTable
from ranking_ops.sources.snapshot import Snapshot
from ranking_ops.values import Skipped
from ranking_ops.versions import library_versions

DASK_TIMEOUT_SECONDS = 10


@dataclass
class Run:
    study: Study
    id: str
    offered: Pin | None = None
    """The snapshot that the launcher saw. Without one, the run takes its own."""
    force: bool = False
    accept_fewer_rows: bool = False
    progress: Progress | None = None
    values: dict[str, Any] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)
    """The steps that were not found in the store."""
    error: BaseException | None = None
    code: str = field(default_factory=addresses.code_digest)
    """Taken at the start: an upgrade during the run must not be credited with its tables."""

    @cached_property
    def steps(self) -> dict[str, graph.Step]:
        steps = graph.build()
        graph.check(steps, self.study.settings)
        return steps

    @cached_property
    def pinned(self) -> tuple[Pin, Snapshot]:
        if self.offered:
            with suppress(Damaged):
                return self.offered, self.offered.open()
        last = records.latest(self.study.base_name)
        return snapshots.pinned(self.study.settings, last.source if last else None)

    @property
    def has_read_source(self) -> bool:
        return "pinned" in vars(self)

    @property
    def pin(self) -> Pin:
        return self.pinned[0]

    @cached_property
    def buckets(self) -> str | None:
        return snapshots.keep_buckets(self.study.settings)

    @cached_property
    def settings(self) -> Settings:
        return snapshots.with_buckets(self.study.settings, self.buckets)

    @cached_property
    def fingerprint(self) -> str:
        return addresses.fingerprint(self.pin, self.settings, self.code)

    def earlier_runs(self) -> Iterator[Record]:
        runs = records.newest_first(self.study.name)
        return (r for r in runs if r.source.order <= self.pin.order and r.run != self.id)

    @cached_property
    def standing(self) -> Record | None:
        """The latest run, if it had this same input. This run then only shows that one again."""
        last = None if self.force else freshness.standing_run(self.study, self.fingerprint)
        return last if last and last.tables.keys() == self.steps.keys() else None

    @property
    def record_id(self) -> str:
        return self.standing.run if self.standing else self.id

    @cached_property
    def previous(self) -> Record | None:
        """The last successful run whose tables can still be compared with."""
        runs = (record.as_previous() for record in self.earlier_runs())
        return next((record for record in runs if tables.are_sound(record.tables)), None)

    @cached_property
    def addresses(self) -> dict[str, str]:
        if self.standing:
            return self.standing.tables
        given = {
            "source": addresses.data_digest(self.pin),
            "previous_run": self.previous.run if self.previous else "",
        }
        return addresses.of_steps(self.steps, self.settings, given, self.code)

    def read(self, name: str) -> Any:
        """A value from memory, from the store, or else computed and stored."""
        if name == "source":
            return self.pinned[1]
        if name not in self.values:
            is_given = name == "previous_run"
            self.values[name] = compared_with(self.previous) if is_given else self._fetch(name)
        return self.values[name]

    def _fetch(self, name: str) -> Any:
        with suppress(Damaged):
            return tables.load(name, self.addresses[name])
        with self._workers():
            value = self.steps[name].run(self.read, self.settings)
        tables.save(name, self.addresses[name], value)
        self.computed.add(name)
        if self.progress:
            self.progress(name)
        return value

    @contextmanager
    def _workers(self) -> Iterator[None]:
        if not self.settings.dask:
            yield
            return
        client = self._dask
        with client.as_current(), cluster(backend="dask", client=client):
            yield

    @cached_property
    def _dask(self) -> Any:
        try:
            from distributed import Client

            return Client(self.settings.dask, timeout=DASK_TIMEOUT_SECONDS)
        except ImportError:
            raise InputError("`dask` needs its extra: pip install '.[dask]'.") from None
        except Exception:
            # The address, and so Dask's own message, may hold a secret.
            raise OperationError(
                "No Dask scheduler answers at the address in `dask`. Start it, or remove `dask`."
            ) from None

    def close(self) -> None:
        if "_dask" in vars(self):
            self._dask.close()

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(list(self.steps), self.read, self.settings)

    @cached_property
    def parts(self) -> list[Part]:
        is_whole = self.study.is_repeated and self.study.part is None
        return list(parts_in(self.study, self.ranking["clean_table"])) if is_whole else []

    def record(self) -> Record:
        ranking, change = self.ranking, stored.change_of(self.ranking)
        folder = f"{self.study.path.parent}{os.sep}"
        as_written = self.settings.relocated(lambda source: source.removeprefix(folder))
        settings = as_written.model_dump(mode="json") | {"buckets": self.buckets}
        return Record(
            study=self.study.name,
            study_file=home.relative(self.study.path, home.root()),
            part=self.study.part,
            run=self.id,
            recorded=snapshots.now(),
            source=self.pin,
            buckets=self.buckets,
            settings=records.without_secrets(settings),
            settings_digest=addresses.settings_digest(self.settings),
            code=self.code,
            versions=library_versions(),
            fingerprint=self.fingerprint,
            tables=self.addresses,
            models=["forecast", *(name for name, step in self.steps.items() if step.is_model)],
            rows_read=len(ranking["raw_table"]),
            other_rows=ranking.typed("raw_table", RawTable).other_rows,
            rows_used=len(ranking["analysis_table"]),
            verdict=ranking.verdict["verdict"],
            change="" if change is None else change.headline,
            ranks=ranking.consensus["rank"].to_dict(),
            parts={part.name: part.reason for part in self.parts},
            repeats={part.name: part.repeat for part in self.parts},
            previous=self.previous,
        )


def compared_with(previous: Record | None) -> Ranking | Skipped:
    return stored.ranking_of(previous) if previous else Skipped("there is no earlier run")
