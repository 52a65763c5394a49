"""A vector of 64 floats that compiled code keeps in registers, and a hint to fetch memory early.

A network's layer is one such vector, so a step of training is a few SIMD instructions and not a loop over memory.
LLVM cuts the vector to the width that the processor has. These functions exist only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 64
#: Callers leave out an intrinsic's first parameter, which numba's annotations do not know.
intrinsic: Callable[[Any], Any] = extending.intrinsic
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_FLOATS, [0.0] * WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector64")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _row_pointer(context: Any, builder: Any, kinds: Any, arguments: Any, width: int = WIDTH) -> Any:
    """The address of `matrix[row]` as a vector, given the matrix and the row as the first two arguments."""
    matrix = context.make_array(kinds[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], kinds[1], types.intp)
    vector = ir.VectorType(context.get_data_type(kinds[0].dtype), width)
    return builder.gep(builder.bitcast(matrix.data, vector.as_pointer()), [row])


def _numbers(places: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(places)), list(places))


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, _numbers(places))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _VECTOR:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    return _pick(builder, builder.insert_element(_ZEROS, scalar, ir.IntType(32)(0)), [0] * WIDTH)


@intrinsic
def load(typing: Any, matrix: Any, row: Any) -> Any:
    """`matrix[row]`, from a C-ordered float32 matrix that is 64 wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature.args, arguments), align=1)

    return _VECTOR(matrix, row), generate


@intrinsic
def unpack(typing: Any, matrix: Any, row: Any) -> Any:
    """`np.concatenate([matrix[row] & 15, matrix[row] >> 4]) - 8`, from a C-ordered uint8 matrix that is 32 wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        packed = builder.load(_row_pointer(context, builder, signature.args, arguments, WIDTH // 2), align=1)
        low = builder.and_(packed, packed.type([15] * (WIDTH // 2)))
        high = builder.lshr(packed, packed.type([4] * (WIDTH // 2)))
        both = builder.shuffle_vector(low, high, _numbers(range(WIDTH)))
        return builder.sitofp(builder.sub(both, both.type([8] * WIDTH)), _FLOATS)

    return _VECTOR(matrix, row), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """`matrix[row] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature.args, arguments), align=1)

    return types.void(matrix, row, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start to bring `array[place]` from memory. It never fails, even past the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = _row_pointer(context, builder, signature.args, arguments, 1), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), number(0), number(3), number(1)])

    return types.void(array, place), generate


@intrinsic
def where_positive(typing: Any, gate: Any, vector: Any) -> Any:
    """`np.where(gate > 0, vector, 0)`: a rectifier, or its gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _ZEROS), arguments[1], _ZEROS)

    return _VECTOR(gate, vector), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """`vector.sum()`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            vector = builder.fadd(_pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half)))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(vector), generate


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = [_as_vector(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
            return getattr(builder, instruction)(*vectors, flags=["contract"])

        return _VECTOR(left, right), generate

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the two signatures to be equal
        return (lambda left, right: apply(left, right)) if _VECTOR in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
