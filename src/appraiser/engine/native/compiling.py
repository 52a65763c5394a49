"""How the engine's loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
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


def _fingerprint() -> str:
    """Of every source file of the engine, and of numba's version.

    numba itself watches only the file of a cached loop, and would keep one whose inlined steps have changed.
    """
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return sha256(b"".join(map(Path.read_bytes, sources)) + numba.__version__.encode()).hexdigest()[:12]


_FINGERPRINT = _fingerprint()


class _Cache(FunctionCache):
    """numba's cache class is private, so tests/engine/test_compiling.py checks all that is relied on here."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would set up its whole compiler, SciPy included. Machine code needs only the runtime."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)
        for file in Path(self.cache_path).glob("*.nb[ci]"):
            if _FINGERPRINT not in file.name:
                file.unlink(missing_ok=True)


def compiled(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL, so plain threads run it on every core."""
    function.__qualname__ += f"_{_FINGERPRINT}"  # which names the cache's files
    loop: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache folder can be written
        loop._cache = _Cache(function)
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
