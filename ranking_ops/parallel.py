"""The only source of parallelism: independent tasks, each on one thread.

Libraries inside a task stay single-threaded, so pools never nest and no result depends on the
number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_workers: ContextVar[int] = ContextVar("workers", default=-1)


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def cores(threads: int | None) -> Iterator[None]:
    """Cap `each` at this many workers, and the native pools at one thread."""
    token = _workers.set(threads or -1)
    try:
        with _native_pools().limit(limits=1):
            yield
    finally:
        _workers.reset(token)


def each(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Run `task` on every item, in order: on threads, or on the active joblib backend."""
    return Parallel(n_jobs=_workers.get(), prefer="threads")(delayed(task)(item) for item in items)
