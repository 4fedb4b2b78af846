"""The decorator, and launching."""

import functools
import operator
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lazyfuse import _core
from lazyfuse._conversion import asarray
from lazyfuse._core import DeviceError, ndarray
from lazyfuse._devices import on_gpu
from lazyfuse._operands import element_strides
from lazyfuse._user import arguments
from lazyfuse._user.launching import grid_and_block, on_stream
from lazyfuse._user.parameters import SOURCE_NAMES
from lazyfuse.jit._program import Program
from lazyfuse.jit._statements import call_function
from lazyfuse.jit._values import NUMBERS, Array, Scalar, Value, scalar_of

_MOST_SHARED_BYTES = 2**31 - 1
_LABEL_LENGTH = 48


class _Layout(NamedTuple):
    """What a kernel is specialised on, for an array."""

    dtype: Any
    ndim: int
    has_unit_stride: bool  # along its last axis
    is_number: bool  # a scalar on the device, such as a sum


class _Compiled(NamedTuple):
    name: str
    text: str
    writes: bytes  # for each array
    is_cooperative: bool


def _read_argument(value: Any) -> Any:
    if isinstance(value, (ndarray, *NUMBERS)):
        return value
    if not hasattr(value, "__cuda_array_interface__"):
        raise TypeError(f"a kernel takes numbers and arrays on the GPU, not {type(value).__name__}")
    return asarray(value)


def _form(value: Any) -> _Layout | Scalar:
    if not isinstance(value, ndarray):
        return scalar_of(value)
    return _Layout(value.dtype, value.ndim, value.ndim > 0 and value.strides[-1] == value.itemsize, value._is_scalar)


def _as_value(k: int, form: _Layout | Scalar) -> Value:
    if isinstance(form, Scalar):
        return Value(f"lf_args.scalar{k}", form)
    if form.is_number:
        return Value(f"lf_args.data{k}[0]", Scalar(form.dtype))
    shape, strides = ([f"lf_args.{what}{k}[{axis}]" for axis in range(form.ndim)] for what in ("shape", "strides"))
    if form.has_unit_stride:
        strides[-1] = "1"
    members = f"lf_args.data{k}, {{{', '.join(shape)}}}, {{{', '.join(strides)}}}"
    kind = Array(form.dtype, form.ndim, frozenset({k}))
    return Value(f"(lf_view<{SOURCE_NAMES[form.dtype]}, {form.ndim}>{{{members}}})", kind)


def _translate(function: Callable[..., Any], mode: str, forms: Sequence[_Layout | Scalar]) -> _Compiled:
    program = Program(mode)
    call = call_function(program, function, tuple(_as_value(k, form) for k, form in enumerate(forms)), {})
    if call.type is not None:
        raise TypeError(f"the kernel {function.__name__} returns a value, which only a device function can")
    arrays = {k: form for k, form in enumerate(forms) if isinstance(form, _Layout)}
    struct = arguments.declare(
        [*(f"{SOURCE_NAMES[form.dtype]} *data{k}" for k, form in arrays.items()), "u64 *arrivals"],
        [f"{what}{k}[{form.ndim}]" for k, form in arrays.items() if form.ndim for what in ("shape", "strides")],
        [(form.dtype, f"{SOURCE_NAMES[form.dtype]} scalar{k}") for k, form in enumerate(forms) if k not in arrays],
    )
    name = "jit_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in function.__name__[:_LABEL_LENGTH])
    entry = f'extern "C" __global__ void {name}(const lf_arguments lf_args) {{\n'
    entry += f"    u64 *lf_arrivals = lf_args.arrivals;\n    {call.code};\n}}\n"
    text = "\n".join([*(definition for _, definition in program.definitions.values()), struct, entry])
    return _Compiled(name, text, bytes(k in program.written for k in arrays), program.is_cooperative)


class Kernel:
    """What `rawkernel` makes of a function. It is translated and compiled for each set of argument types."""

    def __init__(self, function: Callable[..., Any], mode: str, is_device_function: bool) -> None:
        if not isinstance(function, types.FunctionType):
            raise TypeError(f"rawkernel decorates a Python function, not {type(function).__name__}")
        functools.update_wrapper(self, function)
        self.py_func, self._mode, self._is_device_function = function, mode, is_device_function
        self._compiled: dict[tuple[_Layout | Scalar, ...], _Compiled] = {}

    def __call__(self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None) -> None:
        """Launches it, after all pending work on its arrays. `shared_mem` is in bytes."""
        if self._is_device_function:
            raise TypeError(f"{self.py_func.__name__} is a device function, which only a kernel can call")
        grid, block = (each if isinstance(each, tuple | list) else (each,) for each in (grid, block))
        grid, block = grid_and_block(grid, block)
        if not 0 <= operator.index(shared_mem) <= _MOST_SHARED_BYTES:
            raise ValueError(f"shared_mem cannot be {shared_mem}")
        if not isinstance(args, tuple | list):
            raise TypeError(f"the arguments must be a tuple, not {type(args).__name__}")
        with on_stream(stream):
            self._launch(grid, block, [_read_argument(each) for each in args], shared_mem)

    def _launch(self, grid: tuple[int, ...], block: tuple[int, ...], values: list[Any], shared_mem: int) -> None:
        forms = tuple([_form(value) for value in values])
        compiled = self._compiled.get(forms)
        if compiled is None:
            compiled = self._compiled[forms] = _translate(self.py_func, self._mode, forms)
        if not on_gpu():
            raise DeviceError(f"the kernel {self.py_func.__name__} needs a GPU, and lazyfuse is running on the CPU")
        arrays = [value for value in values if isinstance(value, ndarray)]
        integers = [n for array in arrays for n in (*array.shape, *element_strides(array))]
        scalars = [
            form.dtype.type(value) for form, value in zip(forms, values, strict=True) if isinstance(form, Scalar)
        ]
        arrays.append(_core.full(int(compiled.is_cooperative), "uint64", "C", 0))
        packed, writes = arguments.pack_integers(integers) + arguments.pack_scalars(scalars), compiled.writes + b"\1"
        _core.launch_written(
            compiled.name,
            compiled.text,
            grid,
            block,
            shared_mem,
            compiled.is_cooperative,
            tuple(arrays),
            writes,
            packed,
        )

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        """`kernel[grid, block](*args)` launches it too."""
        if not isinstance(configuration, tuple) or len(configuration) != 2:
            raise TypeError("a kernel's subscript is [grid, block]")
        grid, block = configuration
        return lambda *args, **options: self(grid, block, args, **options)

    @property
    def cached_codes(self) -> dict[Any, str]:
        """The CUDA source for each set of argument types so far, without the engine's own definitions."""
        return {forms: compiled.text for forms, compiled in self._compiled.items()}

    @property
    def cached_code(self) -> str:
        """The first of `cached_codes`."""
        if not self._compiled:
            raise RuntimeError("there is no source until the kernel has been launched")
        if len(self._compiled) > 1:
            warnings.warn("the kernel has several versions, and this is the first", stacklevel=2)
        return next(iter(self._compiled.values())).text


def rawkernel(function: Callable[..., Any] | None = None, /, *, mode: str = "cuda", device: bool = False) -> Any:
    """Makes a Python function a CUDA kernel, or with `device` a function that kernels call.

    Launch it as `kernel(grid, block, args)` or `kernel[grid, block](*args)`. Types follow NumPy's rules, except that in
    mode 'cuda' an integer never widens a float, as in C.
    """
    if mode not in ("cuda", "numpy"):
        raise ValueError(f"the mode must be 'cuda' or 'numpy', not {mode!r}")
    decorate = functools.partial(Kernel, mode=mode, is_device_function=bool(device))
    return decorate if function is None else decorate(function)
