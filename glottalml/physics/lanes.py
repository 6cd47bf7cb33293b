"""A Numba value that holds one float32 for each of several independent problems.

A recurrence in time cannot be vectorised, but many of them can run side by side. Arithmetic on
these values compiles to SIMD instructions, so a kernel reads like the scalar equations and does not
depend on the auto-vectoriser. Lanes never mix.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
Lanes = Any  # exists in compiled code only

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_intrinsic: Any = intrinsic  # Numba's stubs count the typing context as an argument
_Typed = tuple[Any, Callable[..., Any]]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _broadcast(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _elementwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic of two operands, each of which is lanes or a number."""

    @_intrinsic
    def operation(_: Any, left: Any, right: Any) -> _Typed:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(values, signature.args, strict=True)
            return emit(builder, *(_broadcast(context, builder, *pair) for pair in operands))

        return _lanes(left, right), generate

    return operation


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    operation = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba matches the two signatures
        return (lambda left, right: operation(left, right)) if _lanes in (left, right) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

# exceeds(a, b) is 1 where a > b, and 0 elsewhere.
exceeds = _elementwise(lambda b, x, y: b.uitofp(b.fcmp_ordered(">", x, y), _VECTOR))
larger = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
smaller = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    return builder.call(
        get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), values
    )


with_sign_of = _elementwise(lambda b, x, y: _call(b, "copysign", x, y))
root_of_sum = _elementwise(lambda b, x, y: _call(b, "sqrt", b.fadd(x, y, flags=("contract",))))


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(_: Any, rows: Any, row: Any) -> _Typed:
    """Read one row of a C-contiguous float32 array of shape (n, LANES)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, values), align=4)

    return _lanes(rows, row), generate


@_intrinsic
def store(_: Any, rows: Any, row: Any, value: Any) -> _Typed:
    """Write lanes, or one number in every lane, to a row of such an array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _broadcast(context, builder, values[2], signature.args[2])
        builder.store(vector, _row_pointer(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(rows, row, value), generate
