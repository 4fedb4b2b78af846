"""Making arrays of other things, and NumPy arrays of arrays. What comes from the host is copied at once."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lazyfuse import _core, _fallback
from lazyfuse import _ufuncs as uf
from lazyfuse._core import ndarray
from lazyfuse._devices import Opened, is_elsewhere, require_here
from lazyfuse._exchange import from_cuda_array_interface
from lazyfuse._fallback import host_for_other_dtypes
from lazyfuse._hints import ArrayLike, Casting, DTypeLike, HostArray, Order
from lazyfuse._operands import joined, with_ndim

__all__ = [
    "array",
    "asanyarray",
    "asarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "asnumpy",
    "astype",
    "copy",
    "require",
]


def convert(
    source: Any, dtype: DTypeLike = None, order: Order = None, copy: bool | None = None, subok: bool = False
) -> ndarray:
    """`array` and its relatives, for the dtypes that the device has."""
    if isinstance(copy, str):
        raise ValueError("strings are not allowed for 'copy' keyword. Use True/False/None instead.")
    if not isinstance(source, ndarray) and hasattr(source, "__cuda_array_interface__"):
        source = from_cuda_array_interface(source)
    if not isinstance(source, ndarray):
        if subok and isinstance(source, np.ndarray) and source.__array_priority__ > 0:
            raise _core.UnsupportedDTypeError(f"the device has no {type(source).__name__}")
        result = _core.upload(source, dtype, order)
    else:
        if not subok and type(source) is not ndarray:
            source = source.view(ndarray)
        whole = source[...] if source._is_scalar else source
        if is_elsewhere(whole):
            whole = whole.to_device(_core.device_ordinal())
        result = whole.astype(whole.dtype if dtype is None else dtype, order, copy=bool(copy))
    if copy is not None and not copy and result is not source:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return result


@host_for_other_dtypes
def array(
    object: Any,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int | None = None,
    like: object = None,
) -> ndarray:
    """A new array with the object's elements."""
    require_here(None, like)
    result = convert(object, dtype, order, copy, subok)
    if ndmax is not None:
        if not 0 <= ndmin <= ndmax:
            raise ValueError(f"ndmin must be <= ndmax ({ndmax}), and neither can be negative")
        if result.ndim > ndmax and isinstance(object, Sequence):
            raise ValueError(f"setting an array element with a sequence. The array would exceed {ndmax} dimensions.")
    return with_ndim(result, ndmin)


def asarray(
    a: Any,
    dtype: DTypeLike = None,
    order: Order = None,
    *,
    device: object = None,
    copy: bool | None = None,
    like: object = None,
) -> ndarray:
    """The input as an array, copied only if it is on the host or must change."""
    if type(a) is ndarray and dtype is order is device is copy is like is None and not (a._is_scalar or Opened.several):
        return a
    require_here(device, like)
    try:
        return convert(a, dtype, order, copy, False)
    except _core.UnsupportedDTypeError:
        pass
    on_host: ndarray = _fallback.on_host(np.asarray, "numpy.asarray")(a, dtype, order, copy=copy)
    return on_host


@host_for_other_dtypes
def asanyarray(
    a: Any,
    dtype: DTypeLike = None,
    order: Order = None,
    *,
    device: object = None,
    copy: bool | None = None,
    like: object = None,
) -> ndarray:
    """As `asarray`, but an instance of a subclass of lazyfuse.ndarray stays one."""
    require_here(device, like)
    return convert(a, dtype, order, copy, True)


@host_for_other_dtypes
def ascontiguousarray(a: Any, dtype: DTypeLike = None, *, like: object = None) -> ndarray:
    """The input as an array in C order, with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


@host_for_other_dtypes
def asfortranarray(a: Any, dtype: DTypeLike = None, *, like: object = None) -> ndarray:
    """The input as an array in Fortran order, with at least one axis."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


@host_for_other_dtypes
def asarray_chkfinite(a: Any, dtype: DTypeLike = None, order: Order = None) -> ndarray:
    """As `asarray`, but it waits to check that there is no NaN or infinity."""
    result = convert(a, dtype, order)
    if result.dtype.kind in "fc" and not uf.isfinite(result).all():
        raise ValueError("array must not contain infs or NaNs")
    return result


_REQUIREMENTS = "ALIGNED C_CONTIGUOUS ENSUREARRAY F_CONTIGUOUS OWNDATA WRITEABLE".split()
_LETTER_OF = {key: name[0] for name in _REQUIREMENTS for key in (name, name[0])} | {"CONTIGUOUS": "C", "FORTRAN": "F"}


@host_for_other_dtypes
def require(
    a: Any, dtype: DTypeLike = None, requirements: Iterable[str] | None = None, *, like: object = None
) -> ndarray:
    """The input as an array, copied if that is needed for it to have the given flags."""
    require_here(None, like)
    wanted = {_LETTER_OF[each.upper()] for each in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order: Order = "F" if "F" in wanted else "C" if "C" in wanted else "A"
    result = convert(a, dtype, order if wanted & {"C", "F"} else None, None, "E" not in wanted)
    return result if all(result.flags[key] for key in wanted - {"E"}) else result.copy(order)


def copy(a: ArrayLike, order: Order = "K", subok: bool = False) -> ndarray:
    """A copy, which is free until either array is written."""
    return array(a, order=order, subok=subok)


@host_for_other_dtypes
def astype(x: ndarray, dtype: DTypeLike, /, *, copy: bool = True, device: object = None) -> ndarray:
    """The elements cast to another dtype."""
    require_here(device)
    return _core.as_array(x).astype(dtype, copy=copy)


def asnumpy(a: Any, *, order: Order = "C") -> HostArray:
    """Evaluate, wait, and return a NumPy copy. Anything that is not a lazyfuse array goes through numpy.asarray."""
    return a.get(order=order) if isinstance(a, ndarray) else np.asarray(a, order=order)


def stack_nested(items: Sequence[Any], dtype: DTypeLike, order: Order) -> ndarray:
    """An array of a list or tuple that holds lazyfuse arrays, built without reading them."""
    pieces = [convert(item, dtype) for item in items]
    if len({piece.shape for piece in pieces}) > 1:
        raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape.")
    stacked = joined([with_ndim(piece, piece.ndim + 1) for piece in pieces])
    return stacked.astype(stacked.dtype, "F" if order == "F" else "C", copy=False)


def astype_on_host(source: ndarray, dtype: DTypeLike, order: Order, casting: Casting | None) -> Any:
    cast = _fallback.on_host(
        lambda host: host.astype(dtype, order or "K", casting or "unsafe"), f"ndarray.astype({np.dtype(dtype).name})"
    )
    return cast(source)


def unwrap_object(source: Any, dtype: DTypeLike, order: Order) -> ndarray:
    """An object with `__array__`, which may hold a lazyfuse array. NumPy refuses that with a ValueError."""
    try:
        inner = source._device_array() if hasattr(source, "_device_array") else np.asarray(source, dtype)
    except ValueError:
        if not isinstance(inner := source.__array__(), ndarray):
            raise
        inner = inner.copy("K")  # as an upload would be
    return convert(inner, dtype, order)


where_on_host = _fallback.on_host(np.where, "numpy.where")
