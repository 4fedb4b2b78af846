"""A ufunc's methods, and the reductions with `out`, `initial` or `where`, which the extension passes here."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lazyfuse import _core, _fallback, _in_order
from lazyfuse import _ufuncs as uf
from lazyfuse._attach import methods_of
from lazyfuse._core import as_array, ndarray, ufunc
from lazyfuse._fallback import host_ufunc, ufunc_on_host
from lazyfuse._hints import ArrayLike, Axes, DTypeLike
from lazyfuse._operands import check_ndim, read_mask, require_vector, unwrapped, widened
from lazyfuse._output import Output, deliver, only_output
from lazyfuse._segments import must_fix_order, reduce_slices
from lazyfuse._shapes import moveaxis


def _accumulator(op: ufunc, array: ndarray, dtype: DTypeLike, out: Output) -> np.dtype[Any]:
    """The dtype in which NumPy reduces. Asking it also gives its errors."""
    if dtype is None and out is not None and not op.__name__.startswith("logical_"):
        dtype = np.promote_types(array.dtype, out.dtype)
    chosen: np.dtype[Any] = host_ufunc(op).reduce(np.zeros(1, array.dtype), dtype=dtype).dtype
    return chosen


def reduce(
    op: ufunc, array: ndarray, axis: Axes, dtype: DTypeLike, out: Any, keepdims: bool, initial: Any, where: ArrayLike
) -> ndarray:
    if out is ...:
        return reduce(op, array, axis, dtype, None, keepdims, initial, where)[...]
    out = only_output(out)
    if not op._reorders:
        return _reduce_in_order(op, array, axis, dtype, out, keepdims, initial, where)

    dtype = _accumulator(op, array, dtype, out)
    neutral = op._neutral(dtype)
    if where is not True:
        if initial is None and op.identity is None:
            raise ValueError(
                f"reduction operation '{op.__name__}' does not have an identity, "
                "so to use a where mask one has to specify 'initial'"
            )
        array = _core.where(read_mask(where, array.shape), array.astype(dtype), neutral)
    if initial is None:
        return deliver(op.reduce(array, axis, dtype, keepdims=keepdims), out)

    if array.size == 0:  # with a start, even an operation that has no identity can reduce nothing
        array = _core.full(np.maximum(array.shape, _is_reduced(array, axis)), dtype, "C", neutral)
    first = _core.empty((), dtype, "C")
    first[...] = initial
    return deliver(op(first, op.reduce(array, axis, dtype, keepdims=keepdims)), out)


def _reduce_in_order(
    op: ufunc, array: ndarray, axis: Axes, dtype: DTypeLike, out: Output, keepdims: bool, initial: Any, where: ArrayLike
) -> ndarray:
    """`reduce` for an operation whose terms cannot be regrouped."""
    start = {} if initial is None else {"initial": initial}
    mask = None if where is True else read_mask(where, array.shape)
    if op.signature is None:  # NumPy checks the call on a stand-in
        stand_in = np.ones([min(extent, 1) for extent in array.shape], array.dtype)
        host_ufunc(op).reduce(stand_in, axis, dtype, where=mask is None or [True], **_fallback.to_host(start))
    axes = () if array.ndim == 0 else normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)
    if op.signature is None and len(axes) <= 1:
        terms = _first(array, axes).astype(_accumulator(op, array, dtype, out), copy=False)
        if (folded := _in_order.reduce(op, terms, initial, None if mask is None else _first(mask, axes))) is not None:
            shape = [1 if k in axes else extent for k, extent in enumerate(array.shape)]
            return deliver(unwrapped(folded.reshape(shape) if keepdims else folded), out)
    result: ndarray = ufunc_on_host(op, "reduce")(array, axis, dtype, out, keepdims, where=where, **start)
    return result


def _first(array: ndarray, axes: tuple[int, ...]) -> ndarray:
    """The array with that one axis moved to the front, or with a new one there."""
    return moveaxis(array, axes, 0) if axes else array[None]


def _only_axis(method: str, array: ndarray, axis: Axes) -> int:
    if array.ndim == 0:
        raise TypeError(f"cannot {method} on a scalar")
    axes = normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes")
    return int(axes[0])


def _read_starts(op: ufunc, indices: Any, length: int) -> tuple[ndarray, int]:
    """`reduceat`'s indices, checked, and the length of the longest slice. It waits for those on the device."""
    starts: Any = indices if isinstance(indices, ndarray | np.ndarray) else np.asarray(_fallback.to_host(indices), int)
    starts = starts.astype(np.intp, casting="safe", copy=False)
    require_vector(starts)
    if starts.size == 0:
        return as_array(starts), 0
    facts = [starts.min(), starts.max(), (starts[1:] - starts[:-1]).max(initial=0), starts[-1]]
    least, greatest, longest, last = map(int, as_array(facts).get() if isinstance(starts, ndarray) else facts)
    if least < 0 or greatest >= length:
        raise IndexError(
            f"index {least if least < 0 else greatest} out-of-bounds in {op.__name__}.reduceat [0, {length})"
        )
    return as_array(starts), max(longest, length - last)


def _update_unordered(op: ufunc, a: ndarray, indices: Any, b: Any) -> bool:
    """`at` as one scatter, if the order of the updates cannot matter beyond rounding."""
    if op is uf.subtract and a.dtype.kind != "b":
        b = as_array(b)
        op, b = uf.add, uf.negative(b, dtype=np.promote_types(a.dtype, b.dtype))
    if not op._reorders:
        return False
    if op not in (uf.minimum, uf.maximum, uf.fmin, uf.fmax) and must_fix_order(a.dtype):
        return _in_order.update_by_sorting(op, a, indices, b)
    try:
        op._update(a, indices, b)
    except NotImplementedError:  # as when each step would be cast to another kind
        return False
    return True


def _is_reduced(array: ndarray, axis: Axes) -> list[bool]:
    return [axis is None or k in normalize_axis_tuple(axis, array.ndim) for k in range(array.ndim)]


def mean(
    op: ufunc, array: ndarray, axis: Axes, dtype: DTypeLike, out: Any, keepdims: bool, initial: None, where: ArrayLike
) -> ndarray:
    if where is True:
        return deliver(array.mean(axis, dtype, keepdims=keepdims), out)
    result_dtype = accumulator = dtype
    if dtype is None:
        result_dtype = array.dtype if array.dtype.kind in "fc" else np.dtype(np.float64)
        accumulator = np.promote_types(result_dtype, np.float32)
    mask = read_mask(where, array.shape)
    total = op.reduce(array, axis, accumulator, keepdims=keepdims, where=mask)
    return deliver((total / mask.sum(axis, keepdims=keepdims)).astype(result_dtype), out)


def _host_for_other_dtypes(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(op: ufunc, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(op, *args, **kwargs)
        except _core.UnsupportedDTypeError:
            if host_ufunc(op) is None:
                raise
        return ufunc_on_host(op, method.__name__)(*args, **kwargs)

    return call


@methods_of(ufunc)
class _UfuncMethods:
    @property
    def identity(self: Any) -> Any:
        """The result of reducing no elements, or None."""
        return getattr(host_ufunc(self), "identity", None)

    @property
    def signature(self: Any) -> Any:
        """The core dimensions of a function that is not elementwise, or None."""
        return getattr(host_ufunc(self), "signature", None)

    @property
    def __signature__(self: Any) -> Any:
        return getattr(host_ufunc(self), "__signature__", None)

    @property
    def nargs(self: Any) -> int:
        """The number of inputs and outputs."""
        return int(self.nin + self.nout)

    @property
    def types(self: Any) -> list[str]:
        """NumPy's loops, such as 'dd->d'. Those for dtypes that the device lacks run on the host."""
        return list(host_ufunc(self).types)

    @property
    def ntypes(self: Any) -> int:
        """The number of NumPy's loops."""
        return len(self.types)

    def resolve_dtypes(self: Any, dtypes: tuple[Any, ...], **options: Any) -> Any:
        """The dtypes of the loop that operands of these dtypes get. None stands for an output."""
        return host_ufunc(self).resolve_dtypes(dtypes, **options)

    def __reduce__(self: Any) -> Any:
        is_numpys = vars(importlib.import_module("lazyfuse")).get(self.__name__) is self
        return _ufunc_named, (self.__name__, "lazyfuse" if is_numpys else "lazyfuse.scipy.special")

    @_host_for_other_dtypes
    def accumulate(self: Any, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None) -> Any:
        """The running results of the operation along an axis."""
        array, out = as_array(array), only_output(out)
        axis = _only_axis("accumulate", array, axis)
        if out is not None or not self._reorders:
            dtype = _accumulator(self, array, dtype, out)
        if self._reorders:
            return deliver(self._scan(array, axis, dtype), out)
        running = _in_order.accumulate(self, moveaxis(array, axis, 0).astype(dtype, copy=False))
        if running is None:
            return ufunc_on_host(self, "accumulate")(array, axis, dtype, out)
        return deliver(moveaxis(running, 0, axis), out)

    @_host_for_other_dtypes
    def reduceat(
        self: Any, array: ArrayLike, indices: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Any:
        """Reduce each slice from one index to the next, or take one element where the next is no greater."""
        array, out = as_array(array), only_output(out)
        axis, dtype = _only_axis("reduceat", array, axis), _accumulator(self, array, dtype, out)
        rows = moveaxis(array, axis, 0).astype(dtype, copy=False)
        starts, longest = _read_starts(self, indices, len(rows))
        reduced = (reduce_slices if self._reorders else _in_order.reduce_slices)(self, rows, starts, longest)
        if reduced is None:
            return ufunc_on_host(self, "reduceat")(array, indices, axis, dtype, out)
        return deliver(moveaxis(reduced, 0, axis), out)

    @_host_for_other_dtypes
    def outer(self: Any, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        """Apply the operation to every pair of an element of `a` and one of `b`."""
        if self.signature is not None:
            raise TypeError("method outer is not allowed in ufunc with non-trivial signature")
        if self.nin != 2:
            raise ValueError("outer product only supported for binary functions")
        a, b = as_array(a), as_array(b)
        check_ndim(a.ndim + b.ndim)
        return self(widened(a, b.ndim), b, **options)

    @_host_for_other_dtypes
    def at(self: Any, a: Any, indices: Any, b: Any = None, /) -> None:
        """Apply the operation in place at the indices, once for each time that an index appears."""
        if self.nin == 2 and b is None:
            raise ValueError("second operand needed for ufunc")
        if self.nin == 1 and b is not None:
            raise ValueError("second operand provided when ufunc is unary")
        if isinstance(a, ndarray) and self.nout == 1 and self.signature is None:
            if _update_unordered(self, a, indices, b) or _in_order.update(self, a, indices, b):
                return
        ufunc_on_host(self, "at")(a, indices, *([] if b is None else [b]))


def _ufunc_named(name: str, module: str = "lazyfuse") -> Any:
    return getattr(importlib.import_module(module), name)
