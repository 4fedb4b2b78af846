"""Ufuncs that are not one row of the op table: those with two outputs, and matmul."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray, ufunc
from lazyfuse._hints import ArrayLike, Casting, DTypeLike, Order
from lazyfuse._output import Output, deliver
from lazyfuse._shapes import moveaxis, ndim

__all__ = ["divmod", "frexp", "matmul", "modf"]

Pair = tuple[Output, Output]


def composite(inputs: int, outputs: int) -> Callable[[Callable[..., Any]], ufunc]:
    """Make a ufunc of a function whose `out` is a tuple with an array or None for each output."""
    return lambda function: ufunc._compose(function.__name__, inputs, outputs, function)


def _snapshot(operand: ArrayLike) -> ArrayLike:
    """The operand as it is now, since the first output may overwrite it. Python's numbers stay weak."""
    return operand if isinstance(operand, int | float | complex) else as_array(operand).copy("K")


def _both(first: Callable[..., ndarray], second: Callable[..., ndarray], out: Pair) -> tuple[ndarray, ndarray]:
    """The two results. They have one shape, which an output that is given may make larger than the operands'."""
    shapes = [given.shape for given in out if isinstance(given, ndarray | np.ndarray)]
    if len(set(shapes)) > 1:
        raise ValueError(f"the outputs must have one shape, not {shapes[0]} and {shapes[1]}")

    def spread(result: ndarray) -> ndarray:
        return _core.broadcast_to(result, shapes[0]).copy() if shapes and result.shape != shapes[0] else result

    return spread(first(out=out[0])), spread(second(out=out[1]))


@composite(2, 2)
def divmod(x1: ArrayLike, x2: ArrayLike, out: Pair = (None, None), **options: Any) -> tuple[ndarray, ndarray]:
    x1, x2 = _snapshot(x1), _snapshot(x2)
    return _both(partial(uf.floor_divide, x1, x2, **options), partial(uf.remainder, x1, x2, **options), out)


@composite(1, 2)
def modf(x: ArrayLike, out: Pair = (None, None), **options: Any) -> tuple[ndarray, ndarray]:
    x = as_array(x).copy("K")
    fraction = partial(_core.internal_ufuncs["modf_fraction"], x, **options)
    if options.get("dtype") is None:  # trunc would leave integers as they are
        options["dtype"] = np.promote_types(x.dtype, np.float16)
    return _both(fraction, partial(uf.trunc, x, **options), out)


@composite(1, 2)
def frexp(x: ArrayLike, out: Pair = (None, None), **options: Any) -> tuple[ndarray, ndarray]:
    if options.get("dtype") is not None:
        raise TypeError("No loop matching the specified signature and casting was found for ufunc frexp")
    x = _snapshot(x)
    mantissa = partial(_core.internal_ufuncs["frexp_mantissa"], x, **options)
    return _both(mantissa, partial(_core.internal_ufuncs["frexp_exponent"], x, **options), out)


@composite(2, 1)
def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    out: tuple[Output] = (None,),
    *,
    casting: Casting = "same_kind",
    order: Order = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
    axes: Sequence[Any] | None = None,
) -> ndarray:
    if axes is not None:
        if len(axes) != 3:
            raise ValueError("axes should be a list with an entry for all inputs and outputs")
        x1, x2 = (moveaxis(x, own, range(-min(ndim(x), 2), 0)) for x, own in ((x1, axes[0]), (x2, axes[1])))
    if dtype is not None or casting != "same_kind":
        x1, x2 = as_array(x1), as_array(x2)
        common = np.promote_types(x1.dtype, x2.dtype) if dtype is None else dtype
        x1, x2 = x1.astype(common, casting=casting, copy=False), x2.astype(common, casting=casting, copy=False)
    product = _core.matmul(x1, x2)
    if axes is not None:
        product = moveaxis(product, range(-(ndim(x1) > 1) - (ndim(x2) > 1), 0), axes[2])
    return deliver(product if order == "K" else product.copy(order), out[0], casting)


def matmul_in_place(target: ndarray, other: ArrayLike) -> ndarray:
    other = as_array(other)
    if other.ndim < 2:
        raise ValueError(
            "inplace matrix multiplication requires the first operand to have at least one "
            "and the second at least two dimensions."
        )
    return deliver(_core.matmul(target, other), target, "same_kind")
