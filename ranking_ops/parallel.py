"""The only source of parallelism: independent tasks, each on one thread.

Libraries inside a task stay single-threaded, so pools never nest and no result depends on the
number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_native_pools = cache(ThreadpoolController)
_all_cores = cache(cpu_count)


@contextmanager
def cores(threads: int | None) -> Iterator[None]:
    """Cap the tasks at this many workers, and the native pools at one thread."""
    token = _workers.set(threads)
    try:
        with _native_pools().limit(limits=1):
            yield
    finally:
        _workers.reset(token)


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
    """The same through joblib, for tasks worth sending to a cluster if one is configured."""
    alone = delayed(partial(_on_one_thread, task))
    return Parallel(_workers.get() or -1, prefer="threads")(map(alone, items))


def _on_one_thread[Item, Result](task: Callable[[Item], Result], item: Item) -> Result:
    token = _workers.set(1)
    try:
        return task(item)
    finally:
        _workers.reset(token)
