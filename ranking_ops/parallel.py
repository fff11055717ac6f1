"""The only source of parallelism: independent tasks, each on one thread.

Libraries inside a task stay single-threaded, so pools never nest and no result depends on the
number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_has_cluster = ContextVar("has_cluster", default=False)
_native_pools = cache(ThreadpoolController)
_all_cores = cache(cpu_count)


@contextmanager
def cores(threads: int | None) -> Iterator[None]:
    """Cap the tasks at this many workers, and the native pools at one thread."""
    with _workers.set(threads), _native_pools().limit(limits=1):
        yield


@contextmanager
def cluster(**backend: Any) -> Iterator[None]:
    """Send the tasks of `each_anywhere` to a joblib backend."""
    with _has_cluster.set(True), parallel_config(**backend):
        yield


def each[Item, Result](task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Run `task` on every item, in order, on this machine's threads."""
    items = list(items)
    workers = min(_workers.get() or _all_cores(), len(items))
    if workers <= 1:
        return list(map(task, items))
    with ThreadPoolExecutor(workers, initializer=_workers.set, initargs=(1,)) as pool:
        return list(pool.map(task, items))


def each_anywhere[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The same, for tasks worth sending to a cluster if there is one."""
    if not _has_cluster.get():
        # joblib's own threads would do, but it polls for their results.
        return each(task, items)
    alone = delayed(partial(_on_one_thread, task))
    return Parallel(_workers.get() or -1)(map(alone, items))


def _on_one_thread[Item, Result](task: Callable[[Item], Result], item: Item) -> Result:
    with _workers.set(1):
        return task(item)
