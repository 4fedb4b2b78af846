"""Runs on the host what has no device form: counted, warned of once for each function, refused in strict mode."""

import contextlib
import functools
import importlib
import operator
import os
import sys
import types
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from lazyfuse import _core
from lazyfuse._core import ndarray
from lazyfuse._hints import HostArray

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Wrapper = Callable[[Callable[..., Any], str], Callable[..., Any]]

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
_warned_of: set[str] = set()

# NumPy's functions of these names call their first argument's own method. That of a Series passes over NaN.
_CALL_A_METHOD = frozenset(
    "all any argmax argmin argsort around clip cumprod cumsum max mean min prod repeat reshape round squeeze std sum "
    "swapaxes take transpose var".split()
)


class HostFallbackWarning(UserWarning):
    """A function ran in NumPy on the host, which waits for the device and copies the arrays both ways."""


class HostFallbackError(RuntimeError):
    """A function would have run on the host, and LAZYFUSE_STRICT forbids that."""


def is_in_package(frame: types.FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_PACKAGE_FOLDER)


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside the package."""
    frame, depth = sys._getframe(), 1
    while frame.f_back is not None and is_in_package(frame):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)


def record(name: str) -> None:
    """Account for one call on the host, before it is made."""
    if os.environ.get("LAZYFUSE_STRICT", "0") not in ("", "0"):
        raise HostFallbackError(f"{name} has no device form for these arguments, and LAZYFUSE_STRICT is set")
    if name not in _warned_of:
        library = "SciPy" if name.startswith("scipy.") else "NumPy"
        message = f"{name} has no device form for these arguments, so {library} runs it on the host"
        warn(message, HostFallbackWarning)
        _warned_of.add(name)
    _core.count_host_fallback(name)


def is_device_dtype(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype.char not in "gG" and dtype.isnative


def in_native_order(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.isnative else dtype.newbyteorder("=")  # StringDType has no byte order, and refuses one


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply the function to all that lists, tuples and dicts hold, however deeply.

    A container in which nothing changes is returned itself, since a callback may write to it.
    """
    is_named_tuple = isinstance(value, tuple) and hasattr(value, "_make")
    if type(value) not in (list, tuple, dict) and not is_named_tuple:
        return function(value)
    items = value.values() if type(value) is dict else value
    mapped = [_map(function, item) for item in items]
    if all(map(operator.is_, mapped, items)):
        return value
    if type(value) is dict:
        return dict(zip(value, mapped, strict=True))
    return value._make(mapped) if is_named_tuple else type(value)(mapped)


def to_host(value: Any) -> Any:
    """The value with each lazyfuse array in it replaced by a NumPy copy."""
    return _map(lambda item: item._host() if isinstance(item, ndarray) else item, value)


def host_ufunc(op: _core.ufunc) -> Any:
    """NumPy's or SciPy's form of a ufunc. None if it is one of the engine's own, or if SciPy is not installed."""
    for ours, theirs in (("lazyfuse", "numpy"), ("lazyfuse.scipy.special", "scipy.special")):
        if ours in sys.modules and vars(sys.modules[ours]).get(op.__name__) is op:
            with contextlib.suppress(ImportError):
                return getattr(importlib.import_module(theirs), op.__name__, None)
    return None


def answers_for_itself(value: Any) -> bool:
    """Whether it is a container, such as a Series, a DataArray or a Dask array, that NumPy's functions hand work to."""
    cls = type(value)
    is_array = issubclass(cls, np.generic) or hasattr(cls, "__dlpack__") or hasattr(cls, "__cuda_array_interface__")
    return not is_array and getattr(cls, "__array_ufunc__", None) is not None


class _Mirror:
    """An array's twin on the host. It has the same strides, so that NumPy's views of it can be made on the device."""

    def __init__(self, array: ndarray) -> None:
        reaches = [(n - 1) * stride // array.itemsize for n, stride in zip(array.shape, array.strides, strict=True)]
        low, high = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
        self.array = array
        self.span = _core.strided_view(array, (high - low + 1,), (1,), low)
        self.memory = self.span.get()
        self.host: HostArray = np.ndarray(array.shape, array.dtype, self.memory, -low * array.itemsize, array.strides)
        self.host.flags.writeable = array._writable
        self.bytes_before = self.host.tobytes() if array._writable else None

    def write_back(self) -> None:
        if self.bytes_before is not None and self.bytes_before != self.host.tobytes():
            self.array[...] = self.host

    def device_view(self, view: HostArray) -> ndarray | None:
        """The device's form of a view of the twin, or None if this is not one."""
        size = self.array.itemsize
        offset = view.ctypes.data - self.memory.ctypes.data
        if view.dtype != self.array.dtype or not np.may_share_memory(view, self.memory):
            return None
        if offset % size or any(stride % size for stride in view.strides):
            return None
        result = _core.strided_view(self.span, view.shape, [stride // size for stride in view.strides], offset // size)
        if not view.flags.writeable:
            result._writable = False
        return result


def within_copy_of_base(array: ndarray) -> HostArray:
    """A read-only twin with the array's strides, and with the same elements around it."""
    base = array.base if isinstance(array.base, ndarray) else array
    mirror = _Mirror(base)
    start = mirror.host.ctypes.data - mirror.memory.ctypes.data
    start += _core.location(array)[1] * array.itemsize - _core.location(base)[1] * base.itemsize
    mirror.memory.flags.writeable = False
    return np.ndarray(array.shape, array.dtype, mirror.memory, start, array.strides)


class HostCall:
    """Carries one call's arrays to the host, and its writes, views and results back."""

    def __init__(self) -> None:
        self.mirrors: dict[int, _Mirror] = {}
        self.host_arguments: set[int] = set()

    def lower(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.host_arguments.add(id(value))
        if isinstance(value, _core.ufunc):
            return host_ufunc(value) or value
        if not isinstance(value, ndarray):
            return value._host_form() if hasattr(type(value), "_host_form") else value
        if value._is_scalar or value.size == 0:
            return value._host()
        if id(value) not in self.mirrors:
            self.mirrors[id(value)] = _Mirror(value)
        return self.mirrors[id(value)].host

    def lift(self, value: Any) -> Any:
        if type(value) is not np.ndarray or id(value) in self.host_arguments or not is_device_dtype(value.dtype):
            return value
        view = self.device_view(value)
        return _core.as_array(value) if view is None else view

    def device_view(self, value: HostArray) -> ndarray | None:
        """The argument, or the view of one, that a host array stands for. None if it has memory of its own."""
        for mirror in self.mirrors.values():
            view = mirror.array if value is mirror.host else mirror.device_view(value)
            if view is not None:
                return view
        return None


def call_on_host(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What `on_host` does for one call, without accounting for it."""
    trip = HostCall()
    result = function(*_map(trip.lower, args), **_map(trip.lower, kwargs))
    for mirror in trip.mirrors.values():
        mirror.write_back()
    return _map(trip.lift, result)


def on_host(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """A NumPy function made to take and give lazyfuse arrays. Its writes to them and its views of them carry over."""

    def call(*args: Any, **kwargs: Any) -> Any:
        record(name)
        return call_on_host(function, args, kwargs)

    call.__name__ = call.__qualname__ = name.rpartition(".")[2]
    call.__doc__ = f"Runs {name} on the host."
    return call


def ufunc_on_host(op: _core.ufunc, method: str | None = None) -> Callable[..., Any]:
    """`on_host` for a ufunc that has a form there, or for one of its methods."""
    theirs = host_ufunc(op)
    name = f"{'numpy' if theirs is getattr(np, op.__name__, None) else 'scipy.special'}.{op.__name__}"
    return on_host(theirs, name) if method is None else on_host(getattr(theirs, method), f"{name}.{method}")


def _is_nested(frame: types.FrameType) -> bool:
    """Whether the frame's function was reached from another call of itself, through this package alone."""
    caller = frame.f_back
    while caller is not None and is_in_package(caller):
        if caller.f_code is frame.f_code:
            return True
        caller = caller.f_back
    return False


def host_for_other_dtypes(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Have NumPy's function of the same name take over when it meets strings, objects, dates, records or masks."""
    name, place = function.__name__, function.__module__.partition("._")[0].split(".")[1:]
    calls_a_method = not place and name in _CALL_A_METHOD

    @functools.wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        result: Result
        if calls_a_method and args and type(args[0]) is not ndarray and answers_for_itself(args[0]):
            result = getattr(np, name)(*args, **kwargs)
            return result
        try:
            return function(*args, **kwargs)
        except _core.UnsupportedDTypeError:
            if _is_nested(sys._getframe()):  # the outer call has the arguments as the program gave them
                raise
        theirs: Any = functools.reduce(getattr, [*place, name], np)
        result = on_host(theirs, ".".join(["numpy", *place, name]))(*args, **kwargs)
        return result

    return call


def module_getattr(source: types.ModuleType, wrap: Wrapper = on_host) -> Callable[[str], Any]:
    """A module's `__getattr__`, which serves the names that it lacks from a module of NumPy or SciPy."""

    @functools.cache
    def find(name: str) -> Any:
        own_name = f"lazyfuse.{source.__name__}".replace(".numpy", "", 1)
        if name.startswith("_"):
            raise AttributeError(f"module {own_name!r} has no attribute {name!r}")
        try:
            value = getattr(source, name)
        except AttributeError as error:  # which may say what replaces a name that has been removed
            raise AttributeError(str(error).replace(repr(source.__name__), repr(own_name), 1)) from None
        if isinstance(value, types.ModuleType) and name not in ("dtypes", "typing"):
            stand_in = types.ModuleType(f"{own_name}.{name}", value.__doc__)
            public = getattr(value, "__all__", [each for each in vars(value) if not each.startswith("_")])
            vars(stand_in).update(__getattr__=module_getattr(value, wrap), __all__=public, __path__=[])
            return stand_in
        if callable(value) and not isinstance(value, type):
            return wrap(value, f"{source.__name__}.{name}")
        return value

    return find


def scipy_getattr(module_name: str, wrap: Wrapper = on_host) -> Callable[[str], Any]:
    """The same for the module of SciPy with this name, which is imported only when a name is missed."""

    @functools.cache
    def find(name: str) -> Any:
        missing = f"module 'lazyfuse.{module_name}' has no attribute {name!r}"
        if name.startswith("_"):
            raise AttributeError(missing)
        try:
            source = importlib.import_module(module_name)
        except ImportError:
            raise AttributeError(f"{missing}; SciPy may have it: run `pip install 'lazyfuse[scipy]'`") from None
        return module_getattr(source, wrap)(name)

    return find


class StandInImporter:
    """Lets `import lazyfuse.ma` and `from lazyfuse.polynomial.legendre import x` find what `__getattr__` serves."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("lazyfuse.") or "._" in name:
            return None
        parent, _, child = name.rpartition(".")
        inner = name.removeprefix("lazyfuse.")
        with contextlib.suppress(ImportError):  # some become attributes of their package only by this
            importlib.import_module(inner if inner.startswith("scipy.") else f"numpy.{inner}")
        served = getattr(sys.modules[parent], child, None)
        return ModuleSpec(name, cast(Any, self), loader_state=served) if isinstance(served, types.ModuleType) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        sys.modules[module.__name__] = module.__spec__.loader_state
