"""How the engine's loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from appraiser.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math licence except those that assume NaN away: NaN is how a missing number is written.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}

#: Casts inside compiled code, where the results are plain numbers whatever a type checker thinks of NumPy's.
f32: Any = np.float32
i64: Any = np.int64


class _QuickCache(FunctionCache):
    """numba sets up its whole compiler, SciPy included, to read its cache. Machine code needs only the runtime."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL, so plain threads run it on every core."""
    loop: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache folder can be written
        loop._cache = _QuickCache(function)
    return cast(Function, loop)


def step(function: Function) -> Function:
    """Compile a step of a compiled loop, always inlined.

    A step that is called has two copies that may round differently, and a process that compiled its loops would use
    another copy than one that found them in the cache.
    """
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


@cache
def _say_compiling() -> None:
    log.info("Compiling the engine for this machine. This happens once.")


class _Announcer(event.Listener):
    def on_start(self, event: event.Event) -> None:
        _say_compiling()

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
