"""numba's compiler, with its results kept on disk wherever some folder can be written."""

import logging
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compile_on_first_call(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's home is writable.
            return njit(**options)(function)

    return compile_on_first_call


class _Announcer(event.Listener):
    """Logs the cause of a first run's wait. Code that is loaded from disk sends no event."""

    def on_start(self, compiling: event.Event) -> None:
        package, _, module = compiling.data["dispatcher"].py_func.__module__.partition(".")
        if package == __package__:
            logging.getLogger(__name__).info("compiling %s, on first use", module)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
