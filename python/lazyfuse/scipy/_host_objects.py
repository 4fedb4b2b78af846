"""The host fallback for SciPy, which deals in objects and callbacks, and not only in arrays.

An object that stands for one of SciPy's, such as a distribution, a spline or a sparse array, has a method `_host_form`.
It gives SciPy's own object, which is what SciPy's functions are handed. A random generator has `_scipy_form` instead,
since NumPy's fallbacks also call `_host_form`, and must pass a generator on as it is.
"""

import dataclasses
import functools
import importlib
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from lazyfuse import _fallback
from lazyfuse._core import ndarray
from lazyfuse._fallback import _map

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class _Callback:
    """A function whose results SciPy reads. This is a class so that it can be sent to SciPy's `workers`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return to_scipy(self.__wrapped__(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__":  # asked for while a copy is being made
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)


@dataclasses.dataclass
class _PassedOn:
    """Hides from conversion what SciPy only hands to a callback."""

    value: Any


def _is_callback(value: Any) -> bool:
    """Whether it is Python code that SciPy will only call. It looks into operators, and what is its own or NumPy's."""
    if isinstance(value, types.FunctionType | types.MethodType | functools.partial):
        sources: tuple[Any, ...] = (value,)
    elif callable(value) and not isinstance(value, type) and not hasattr(value, "shape"):
        sources = type(value).__mro__ if isinstance(type(value).__call__, types.FunctionType) else ()
    else:
        return False
    packages = {(each.__module__ or "").partition(".")[0] for each in sources}
    return bool(packages) and packages.isdisjoint(("numpy", "scipy"))


def _host_form(value: Any) -> Any:
    if type(value) is _PassedOn:
        return value.value
    convert = getattr(type(value), "_host_form", None) or getattr(type(value), "_scipy_form", None)
    return convert(value) if convert else _Callback(value) if _is_callback(value) else value


def to_scipy(value: Any) -> Any:
    """The value with all that is lazyfuse's in it replaced by a copy that SciPy can read."""
    return _map(_host_form, _fallback.to_host(value))


def _device_form(value: Any) -> Any:
    if type(value) is getattr(sys.modules.get("scipy.interpolate"), "BSpline", None):
        from lazyfuse.scipy.interpolate import BSpline

        return BSpline._from_host(value)
    if "scipy.sparse" not in sys.modules or not sys.modules["scipy.sparse"].issparse(value):
        return value
    from lazyfuse.scipy.sparse._base import from_scipy

    return from_scipy(value)


@functools.cache
def _place_of_extra_arguments(function: Callable[..., Any]) -> int | None:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # compiled code may have no signature
        return None
    takes_them = "args" in parameters and parameters["args"].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD
    return list(parameters).index("args") if takes_them else None


def _hide_extra_arguments(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
    """A callback's `args` must be the program's own objects: it may append to a list, or count in a dict."""

    def hidden(extra: Any) -> Any:
        if type(extra) is tuple:
            return tuple(map(hidden, extra))
        return extra if isinstance(extra, ndarray) else _PassedOn(extra)

    if "args" in kwargs:
        return args, kwargs | {"args": hidden(kwargs["args"])}
    place = _place_of_extra_arguments(function) if isinstance(function, types.FunctionType) else None
    return tuple(hidden(each) if index == place else each for index, each in enumerate(args)), kwargs


def call_uncounted(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function of SciPy's, and carries arrays, sparse arrays, splines and other objects there and back."""

    def carrying(*args: Any, **kwargs: Any) -> Any:
        return _map(_device_form, function(*_map(_host_form, args), **_map(_host_form, kwargs)))

    return _fallback.call_on_host(carrying, *_hide_extra_arguments(function, args, kwargs))


def on_host(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """As `_fallback.on_host`, for a function of SciPy's."""

    def call(*args: Any, **kwargs: Any) -> Any:
        _fallback.record(name)
        return call_uncounted(function, *args, **kwargs)

    call.__name__ = call.__qualname__ = name.rpartition(".")[2]
    call.__doc__ = f"Runs {name} on the host."
    return call


def call_scipy(module_name: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """One counted call of a function of SciPy's, or of a method, whose name then has its class before it."""
    function: Any = functools.reduce(getattr, name.split("."), importlib.import_module(module_name))
    return on_host(function, f"{module_name}.{name}")(*args, **kwargs)


class HostObject:
    """Stands for an object such as a distribution. Its methods, and those of the objects it makes, run on the host."""

    _target: Any
    _name: str

    def __init__(self, target: Any, name: str) -> None:
        vars(self).update(_target=target, _name=name)

    def _host_form(self) -> Any:
        return self._target

    def __repr__(self) -> str:
        return repr(self._target)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = on_host(self._target, self._name)(*args, **kwargs)
        return HostObject(result, self._name) if hasattr(result, "rvs") else result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._target, name)
        return HostObject(value, f"{self._name}.{name}") if callable(value) else value

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._target, name, to_scipy(value))


def _wrap(value: Callable[..., Any], name: str) -> Callable[..., Any]:
    return HostObject(value, name) if hasattr(value, "rvs") else on_host(value, name)


def _counted_class(original: type, name: str) -> type:
    """A subclass that makes and recognises instances of the original, since `lti` and others act on their own class."""
    metaclass: Any = type(original)

    class Counting(metaclass):  # type: ignore[misc]
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            _fallback.record(name)
            positional, named = to_scipy((args, kwargs))
            return original(*positional, **named) if cls is counted else super().__call__(*positional, **named)

        def __instancecheck__(cls, value: Any) -> bool:
            value = value._target if type(value) is HostObject else value
            return isinstance(value, original) if cls is counted else bool(super().__instancecheck__(value))

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, original) if cls is counted else bool(super().__subclasscheck__(other))

    counted: Any = Counting(original.__name__, (original,), {"__module__": f"lazyfuse.{name.rpartition('.')[0]}"})
    return counted  # type: ignore[no-any-return]


def object_getattr(module_name: str, with_classes: tuple[str, ...] = ()) -> Callable[[str], Any]:
    """As `_fallback.scipy_getattr`. Making an instance of a class counts too; the instance is SciPy's, on the host.

    The classes of a submodule are SciPy's own, unless `with_classes` names it.
    """
    find = _fallback.scipy_getattr(module_name, _wrap)

    @functools.cache
    def find_counted(name: str) -> Any:
        value = find(name)
        if name in with_classes:
            vars(value)["__getattr__"] = object_getattr(f"{module_name}.{name}")
        is_class = isinstance(value, type) and not issubclass(value, BaseException)
        return _counted_class(value, f"{module_name}.{name}") if is_class else value

    return find_counted
