"""In-place Cholesky routines that release the GIL, which scipy's own wrappers hold.

Each takes a C-ordered float32 matrix, and reads and writes only its lower triangle.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address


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
