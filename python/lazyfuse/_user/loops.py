"""Code that has effects, or reads anywhere, as a kernel of its own that is submitted at the call.

A raw array is a pointer to its elements in C order. One that lies otherwise is copied, and if written copied back.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lazyfuse import _core
from lazyfuse._core import ndarray
from lazyfuse._devices import on_gpu
from lazyfuse._user import arguments, source
from lazyfuse._user.dialect import type_name
from lazyfuse._user.launching import LARGEST_GRID
from lazyfuse._user.parameters import Parameter, scalar_as, working_dtype
from lazyfuse._user.source import Origin

BLOCK_SIZE = 128
_TASK_COST = 300_000  # in additions: about ten microseconds, to repay waking a thread
_SCALAR, _CONTIGUOUS, _STRIDED = -3, -2, -1  # how an argument is passed; a raw array has its number of axes instead


class _Plan(NamedTuple):
    """All of a launch that the arguments' shapes and strides decide."""

    name: str
    text: str
    tasks: int
    integers: bytes
    writes: bytes


class Loop:
    """Runs `code` for each `i`. The origin may have the pieces loop_prep and after_loop.

    `around` is generated text for before and after the code, which is then an expression.
    """

    def __init__(
        self, origin: Origin, parameters: tuple[Parameter, ...], keyword: str, code: str, around: tuple[str, ...] = ()
    ) -> None:
        self.origin, self.parameters, self.keyword, self.code, self.around = origin, parameters, keyword, code, around
        self.written = tuple(each.is_output or (each.raw and _may_write(origin, each.name)) for each in parameters)
        self._targets = [k for k, writes in enumerate(self.written) if writes]

    def __call__(self, values: Sequence[Any], shape: tuple[int, ...], block_size: int = BLOCK_SIZE) -> None:
        passed, arrays, scalars = [], [], []
        for each, value, writes in zip(self.parameters, values, self.written, strict=True):
            if isinstance(value, ndarray):
                arrays.append(value := self._prepare(each, value, writes, shape, values))
            else:
                scalars.append(value := scalar_as(value, each.dtype))
            passed.append(value)
        plan = _plan(self, shape, tuple([(x.shape, x.strides) if isinstance(x, ndarray) else None for x in passed]))
        if not (size := math.prod(shape)):
            return
        grid = (min(-(-size // block_size), LARGEST_GRID[0]) if on_gpu() else plan.tasks, 1, 1)
        packed = plan.integers + arguments.pack_scalars(scalars) if scalars else plan.integers
        _core.launch_written(
            plan.name, plan.text, grid, (block_size, 1, 1), 0, False, tuple(arrays), plan.writes, packed
        )
        for k in self._targets:
            if passed[k] is not values[k] and isinstance(values[k], ndarray) and values[k]._writable:
                _core.assign(values[k], passed[k], None, "unsafe")

    def _prepare(
        self, parameter: Parameter, array: ndarray, writes: bool, shape: tuple[int, ...], values: Sequence[Any]
    ) -> ndarray:
        if array.dtype.char == "e" or (writes and not array._writable) or (parameter.raw and not array._c_contiguous):
            array = array[...].astype(working_dtype(array.dtype), order="C")
        elif not parameter.raw and not writes and self._may_overwrite(array, values):
            array = array.copy()
        return array if parameter.raw or array.shape == shape else _core.broadcast_to(array, shape)

    def _may_overwrite(self, array: ndarray, values: Sequence[Any]) -> bool:
        """Whether one thread might write an element of this input that another has yet to read."""
        buffer = _core.location(array)[0]
        for k in self._targets:
            is_in_step = values[k] is array and not self.parameters[k].raw
            if not is_in_step and isinstance(values[k], ndarray) and _core.location(values[k])[0] == buffer:
                return True
        return False


def _may_write(origin: Origin, name: str) -> bool:
    """A raw input is const, but code that takes its address may cast that away."""
    return origin.mentions(rf"(?<![&\w])&\s*\(?\s*{name}\b|\b{name}\s*\.\s*data\b|const_cast|\*\s*\)\s*{name}\b")


@functools.lru_cache(maxsize=4096)
def _plan(
    loop: Loop, shape: tuple[int, ...], layouts: tuple[tuple[tuple[int, ...], tuple[int, ...]] | None, ...]
) -> _Plan:
    forms, integers = [], list(shape)
    for each, layout in zip(loop.parameters, layouts, strict=True):
        if layout is None:
            forms.append(_SCALAR)
        elif each.raw:
            forms.append(len(layout[0]))
            integers += [math.prod(layout[0]), *layout[0], *layout[1]]
        else:
            steps = [stride // working_dtype(each.dtype).itemsize for stride in layout[1]]
            is_contiguous = all(shape[k] == 1 or step == math.prod(shape[k + 1 :]) for k, step in enumerate(steps))
            forms.append(_CONTIGUOUS if is_contiguous else _STRIDED)
            integers += [] if is_contiguous else steps
    writes = bytes(writes for writes, layout in zip(loop.written, layouts, strict=True) if layout)
    arguments.check_room(len(writes) + 2 + len(integers))
    name, text, cost = _compile(loop, tuple(forms), len(shape))
    size = math.prod(shape)
    tasks = min(max(size * cost // _TASK_COST, 1), size, LARGEST_GRID[0])
    return _Plan(name, text, tasks, arguments.pack_integers([size, tasks, *integers]), writes)


def _spell_out_members(code: str, raw: dict[str, int], index_arrays: set[str]) -> str:
    """Turns what CuPy's array and indexer classes offer into plain C."""
    code = re.sub(r"\b_ind\s*\.\s*size\(\)", "lf_args.lf_size", code)
    code = re.sub(r"\b_ind\s*\.\s*get\(\)", "lf_index", code)
    for name, ndim in raw.items():
        start = rf"(?<![\w.]){name}\s*"
        code = re.sub(rf"{start}\.\s*(size|shape|strides)\(\)", rf"lf_args.lf_\1_of_{name}", code)
        code = re.sub(rf"{start}\.\s*data\(\)", name, code)
        code = re.sub(rf"{start}\.\s*ndim\b", str(ndim), code)
        for index in index_arrays:
            flat = "0"
            for axis in range(ndim):
                flat = f"({flat} * lf_args.lf_shape_of_{name}[{axis}] + {index}[{axis}])"
            code = re.sub(rf"{start}\[ *{index} *\]", f"{name}[{flat}]", code)
    return code


def _declare(loop: Loop, forms: tuple[int, ...], ndim: int) -> str:
    addresses, scalars = [], []
    integers = ["lf_size", "lf_tasks", *([f"lf_shape[{ndim}]"] if ndim else [])]
    for each, form, writes in zip(loop.parameters, forms, loop.written, strict=True):
        if form == _SCALAR:
            scalars.append((working_dtype(each.dtype), f"{type_name(each.dtype)} {each.name}"))
            continue
        addresses.append(f"{'' if writes else 'const '}{type_name(each.dtype)} *{each.name}")
        integers += [f"lf_steps_of_{each.name}[{ndim}]"] if form == _STRIDED else []
        integers += [f"lf_size_of_{each.name}"] if form >= 0 else []
        integers += [f"lf_{what}_of_{each.name}[{form}]" for what in ("shape", "strides") if form > 0]
    return arguments.declare(addresses, integers, scalars)


def _one_element(loop: Loop, forms: tuple[int, ...], ndim: int, work: str) -> str:
    text, stores = f"i64 lf_index[{max(ndim, 1)}] = {{i}};\n", ""
    for axis in range(ndim - 1, 0, -1):
        text += f"lf_index[{axis}] = lf_index[0] % lf_args.lf_shape[{axis}], lf_index[0] /= lf_args.lf_shape[{axis}];\n"
    for each, form in zip(loop.parameters, forms, strict=True):
        if form in (_CONTIGUOUS, _STRIDED):
            steps = (f"lf_index[{axis}] * lf_args.lf_steps_of_{each.name}[{axis}]" for axis in range(ndim))
            element = f"lf_args.{each.name}[{' + '.join(steps) if form == _STRIDED else 'i'}]"
            text += f"{type_name(each.dtype)} {each.name} = {element};\n"
            stores += f"{element} = {each.name};\n" if each.is_output else ""
    return text + work + stores


@functools.lru_cache(maxsize=1024)
def _compile(loop: Loop, forms: tuple[int, ...], ndim: int) -> tuple[str, str, int]:
    origin, pieces = loop.origin, dict(loop.origin.pieces)
    raw = {each.name: form for each, form in zip(loop.parameters, forms, strict=True) if form >= 0}
    declared = r"\b(?:int|long|\w+_t)\s+(\w+)\s*\[|(\w+)\s*=\s*_ind\s*\.\s*get\(\)"
    index_arrays = {"lf_index", *(a or b for code in pieces.values() for a, b in re.findall(declared, code))}

    def around(keyword: str) -> str:
        code = _spell_out_members(pieces.get(keyword, ""), raw, index_arrays)
        return origin.quote(keyword, code) + ";\n" if code else ""

    name = f"user_{origin.label}"
    text = _declare(loop, forms, ndim) + source.entry_point(name) + origin.typedefs()
    for each, form, writes in zip(loop.parameters, forms, loop.written, strict=True):
        kind = type_name(each.dtype) if form == _SCALAR else f"{'' if writes else 'const '}{type_name(each.dtype)} *"
        text += f"{kind} {each.name} = lf_args.{each.name};\n" if form == _SCALAR or form >= 0 else ""
    text += around("loop_prep")
    if on_gpu():
        text += "for (i64 i = (i64)blockIdx.x * blockDim.x + threadIdx.x; i < lf_args.lf_size; "
        text += "i += (i64)gridDim.x * blockDim.x) {\n"
    else:
        text += "const i64 lf_stop = lf_share(lf_args.lf_size, lf_task + 1, lf_args.lf_tasks);\n"
        text += "for (i64 i = lf_share(lf_args.lf_size, lf_task, lf_args.lf_tasks); i < lf_stop; i++) {\n"
    code = _spell_out_members(loop.code, raw, index_arrays)
    work = origin.quote(loop.keyword, code) if loop.around else source.statement(origin, loop.keyword, code)
    text += (
        _one_element(loop, forms, ndim, work.join(loop.around) if loop.around else work)
        + "}\n"
        + around("after_loop")
        + "}\n"
    )
    text = origin.complete(text)
    source.try_compiling(origin, name, text)
    return name, text, source.cost_of(loop.code, origin.preamble) + 2 * len(forms)
