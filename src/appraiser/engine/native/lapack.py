"""In-place Cholesky routines that release the GIL, which scipy's own wrappers hold.

Each takes a C-ordered float32 matrix, and reads and writes only its lower triangle.
"""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy as np
from numba.extending import get_cython_function_address

_lock, _limit, _fits = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A threaded BLAS rounds differently for each thread count, and trees would turn that into other predictions.

    The limit belongs to the process, so of several fits at once the first sets it and the last lifts it.
    """
    import scipy.linalg  # noqa: F401  # only a BLAS that is loaded can be limited
    from threadpoolctl import threadpool_limits

    global _fits
    with _lock:
        if not _fits:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _limit.close()


def _call(routine: str, matrix: np.ndarray, *flags: bytes) -> None:
    size, status = ctypes.c_int(len(matrix)), ctypes.c_int()
    # To Fortran, a C-ordered lower triangle is an upper one.
    arguments = b"U", *flags, ctypes.byref(size), matrix.ctypes.data, ctypes.byref(size), ctypes.byref(status)
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))
    signature(get_cython_function_address("scipy.linalg.cython_lapack", routine))(*arguments)
    if status.value:
        raise np.linalg.LinAlgError(f"{routine} failed with status {status.value}")


def invert_factor(matrix: np.ndarray) -> None:
    """Replace `matrix = L @ L.T` with the inverse of L."""
    _call("spotrf", matrix)
    _call("strtri", matrix, b"N")


def invert(matrix: np.ndarray) -> None:
    _call("spotrf", matrix)
    _call("spotri", matrix)
