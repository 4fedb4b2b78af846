"""ReductionKernel: a map, a reduction and a second map, each a node that fuses."""

import functools
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lazyfuse import _core
from lazyfuse._core import ndarray
from lazyfuse._devices import on_gpu
from lazyfuse._hints import Axes
from lazyfuse._user import dialect, fused, loops, parameters, source
from lazyfuse._user.kernel import UserKernel
from lazyfuse._user.launching import on_stream
from lazyfuse._user.parameters import INDEX, DType, Parameter
from lazyfuse._user.source import Origin

_CONTAINER = np.dtype(np.complex128)  # carries the bytes of any other reduce_type
_CONTAINER_COUNTS = (1, 2, 4, 8)
_TOO_LARGE = "the reduce_type needs more room"
_SIZES = ("lf_in_size", "lf_out_size")
_POSITIONS = ("_j", "_J", "_i")


class _Total(NamedTuple):
    """How a reduce_type is kept in arrays: as a dtype, or else as its bytes in one or more containers."""

    dtype: DType | None
    part_count: int
    declaration: str

    def parts(self, name: str, is_output: bool = False) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(f"lf_{name}{k}", self.dtype or _CONTAINER, is_output=is_output) for k in range(self.part_count)
        )

    def opening(self, *names: str) -> str:
        text = self.declaration
        for name in names:
            text += f"const lf_parts lf_{name} = {{{{{', '.join(each.name for each in self.parts(name))}}}}};\n"
            text += f"_type_reduce {name} = lf_recast(_type_reduce, lf_{name});\n"
        return text

    def around(self, is_empty: bool = False) -> tuple[str, str]:
        """What stands before and after an expression, to make it the parts of 'total'."""
        conversion = "_type_reduce(" if on_gpu() else "((_type_reduce){0}" if is_empty else "(_type_reduce)("
        stores = "".join(f"{each.name} = lf_total.parts[{k}];\n" for k, each in enumerate(self.parts("total")))
        return (
            f"const _type_reduce lf_value = {conversion}",
            f");\nconst lf_parts lf_total = lf_recast(lf_parts, lf_value);\n{stores}",
        )


class _Version(NamedTuple):
    first: fused.Function | loops.Loop
    total: _Total
    functions: dict[str, fused.Function]  # without 'reduce' for a plain sum


def _used(names: Iterable[str], code: str) -> tuple[Parameter, ...]:
    return tuple(Parameter(name, INDEX) for name in names if re.search(rf"\b{name}\b", code))


def _total(origin: Origin, first_output: Parameter, count: int) -> _Total:
    given = dict(origin.pieces)["reduce_type"].strip()
    named = {"": first_output.dtype, **{each.name: each for each in parameters.SOURCE_NAMES}, **dict(origin.types)}
    known = parameters.dtype_of_c_type(given) or named.get(given)
    dtype = None if known is None else parameters.working_dtype(known)
    text = f"typedef {dialect.type_name(dtype) if dtype else origin.quote('reduce_type')} _type_reduce;\n"
    text += f"typedef struct {{ {dialect.type_name(dtype or _CONTAINER)} parts[{count}]; }} lf_parts;\n"
    check = "static_assert" if on_gpu() else "_Static_assert"
    return _Total(dtype, count, f'{text}{check}(sizeof(_type_reduce) <= sizeof(lf_parts), "{_TOO_LARGE}");\n')


def _build(origin: Origin, typed: tuple[Parameter, ...], scalars: set[str], count: int) -> _Version:
    code = {key: re.sub(r"\b_(in|out)_ind\s*\.\s*size\(\)", r"lf_\1_size", text) for key, text in origin.pieces}
    inputs, outputs = (tuple(each for each in typed if each.is_output == side) for side in (False, True))
    total = _total(origin, outputs[0], count)
    results = total.parts("total", is_output=True)

    def expression(role: str, keyword: str, operands: tuple[Parameter, ...], *opened: str) -> fused.Body:
        before, after = total.around(is_empty=not code[keyword].strip())
        text = total.opening(*opened) + before + origin.quote(keyword, code[keyword]) + after
        return fused.Body(role, operands, text, source.cost_of(code[keyword], origin.preamble), results)

    bodies = []
    is_sum = "".join(code["reduce_expr"].split()) in ("a+b", "b+a") and re.fullmatch(r"0?(\.0*f?)?", code["identity"])
    if not (is_sum and total.dtype):
        bodies += [expression("identity", "identity", ())]
        bodies += [
            expression("reduce" if count == 1 else "pair", "reduce_expr", total.parts("a") + total.parts("b"), "a", "b")
        ]

    last = code["post_map_expr"]
    source.check_no_output_is_hidden(last, (each.name for each in outputs))
    numbers = [each for each in inputs if each.name in scalars - {"a"}]
    operands = (*total.parts("a"), *numbers, *outputs, *_used((*_SIZES, "_i"), last))
    text = "{\n" + total.opening("a") + source.statement(origin, "post_map_expr", last) + "}\n"
    bodies.append(fused.Body("post", operands, text, source.cost_of(last, origin.preamble)))

    operands = (*inputs, *_used(_SIZES + _POSITIONS, code["map_expr"]))
    has_raw = any(each.raw and each.name not in scalars for each in inputs)
    if has_raw or len(operands) > fused.MOST_OPERANDS or source.has_effects(code["map_expr"]):
        before, after = total.around()
        loop = loops.Loop(origin, operands + results, "map_expr", code["map_expr"], (total.opening() + before, after))
        return _Version(loop, total, fused.define(origin, bodies))
    functions = fused.define(origin, [*bodies, expression("map", "map_expr", operands)])
    return _Version(functions["map"], total, functions)


@functools.lru_cache(maxsize=1024)
def _specialise(origin: Origin, declared: tuple[Parameter, ...], kinds: tuple[Any, ...]) -> _Version:
    """Only the compiler knows the size of a struct, so it is offered more room until it is content."""
    typed, types = parameters.resolve(declared, kinds)
    scalars = {each.name for each, kind in zip(typed, kinds, strict=False) if isinstance(kind, type)}
    for count in _CONTAINER_COUNTS:
        try:
            return _build(origin._replace(types=types), typed, scalars, count)
        except _core.CompileError as error:
            if not re.search(f"static.assert(ion)? failed.*{_TOO_LARGE}", str(error)):
                raise
    raise NotImplementedError(f"a reduce_type can have at most {_CONTAINER_COUNTS[-1] * _CONTAINER.itemsize} bytes")


def _number_in_c(number: float) -> str:
    return str(number).lower().replace("inf", "INFINITY").replace("nan", "NAN")


def _positions(shape: tuple[int, ...], axes: Iterable[int]) -> ndarray:
    """Counts in C order over these axes, and is broadcast along the others."""
    extents = [extent if axis in axes else 1 for axis, extent in enumerate(shape)]
    return _core.iota(math.prod(extents)).reshape(extents)


class ReductionKernel(UserKernel):
    """A reduction written in C, as with CuPy's class of this name. It is lazy, and fuses with the work around it.

    `map_expr` turns each element of the broadcast inputs into a `reduce_type`, by default the first output's type.
    `reduce_expr` combines two of those, `a` and `b`, in any order and starting from `identity`. `post_map_expr` sets
    the outputs from the total, `a`.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | float | None,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Iterable[str] = (),
    ) -> None:
        pieces = {
            "map_expr": map_expr,
            "reduce_expr": reduce_expr,
            "post_map_expr": post_map_expr,
            "identity": _number_in_c(identity) if isinstance(identity, int | float) else identity or "",
            "reduce_type": reduce_type or "",
        }
        super().__init__(in_params, out_params, name, preamble, options, pieces)
        if not self.out_params or any(each.raw or each.name == "a" for each in self.out_params):
            raise ValueError("a reduction needs outputs, which cannot be raw or be named 'a'")
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr, reduce_expr, post_map_expr
        self.identity, self.reduce_type, self.reduce_dims, self.options = identity, reduce_type, reduce_dims, options

    def __call__(
        self, *args: Any, out: ndarray | None = None, axis: Axes = None, keepdims: bool = False, stream: Any = None
    ) -> Any:
        """Takes the inputs, then all of the outputs or none. Gives the output, or a tuple of several."""
        if stream is not None:
            with on_stream(stream):
                return self(*args, out=out, axis=axis, keepdims=keepdims)
        if out is not None and (self.nout != 1 or len(args) != self.nin):
            raise ValueError("out= is for a kernel with one output, which is then not passed by position")
        values = parameters.read_arguments(self.name, args if out is None else (*args, out), self.nin, self.nout)
        shape = parameters.broadcast_shape(self.in_params, values)
        if shape is None:
            raise ValueError("Loop size is undecided: pass an array that is not raw")
        axes = normalize_axis_tuple(range(len(shape)) if axis is None else axis, len(shape))
        result_shape = tuple(1 if k in axes else n for k, n in enumerate(shape) if keepdims or k not in axes)
        if self.identity is None and not all(shape[k] for k in axes):
            raise ValueError(f"zero-size array to reduction operation {self.name} which has no identity")
        given = values[self.nin :]
        for each, array in zip(self.out_params, given, strict=False):
            parameters.check_output(each, array, result_shape)

        version = self._version_for(values, _specialise)
        known = {each.name: 0 for each in self.out_params} | dict(
            zip((p.name for p in self.params), values, strict=False)
        )
        known |= {"lf_in_size": math.prod(shape), "lf_out_size": math.prod(result_shape)}
        totals = _reduce(version, _map(version, known, shape, axes), axes)
        known |= {each.name: x.reshape(result_shape) for each, x in zip(version.total.parts("a"), totals, strict=True)}
        last = version.functions["post"]
        if any(each.name == "_i" for each in last.body.parameters):
            known["_i"] = _positions(result_shape, range(len(result_shape)))
        results = last([known[each.name] for each in last.body.parameters], result_shape)
        for target, result in zip(given, results, strict=False):
            _core.assign(target, result, None, "no")
        return (given or results)[0] if self.nout == 1 else tuple(given or results)


def _map(version: _Version, known: dict[str, Any], shape: tuple[int, ...], axes: tuple[int, ...]) -> list[ndarray]:
    first = version.first
    taken = first.parameters if isinstance(first, loops.Loop) else first.body.parameters
    names = [each.name for each in taken if not each.is_output]
    if any(name in _POSITIONS for name in names):
        along, across = _positions(shape, axes), _positions(shape, [k for k in range(len(shape)) if k not in axes])
        known = known | {"_J": along, "_i": across, "_j": along * known["lf_out_size"] + across}
    operands = [known[name] for name in names]
    if isinstance(first, fused.Function):
        return first(operands, shape)
    mapped = [_core.empty(shape, each.dtype, "C") for each in version.total.parts("total")]
    first(operands + mapped, shape)
    return mapped


def _reduce(version: _Version, parts: list[ndarray], axes: tuple[int, ...]) -> list[ndarray]:
    functions = version.functions
    if "pair" in functions:
        return _reduce_by_halves(functions["pair"], functions["identity"], parts, axes)
    if "reduce" in functions:
        return [_core.reduce_opaque(functions["reduce"].numbers[0], parts[0], sum(1 << k for k in axes), False)]
    return [parts[0].sum(axes, parts[0].dtype)]


def _reduce_by_halves(
    pair: fused.Function, identity: fused.Function, parts: list[ndarray], axes: tuple[int, ...]
) -> list[ndarray]:
    """For a total that is too large for the engine's reductions. Odd elements are set aside until the end."""
    shape = parts[0].shape
    kept = [k for k in range(len(shape)) if k not in axes]
    rows, length = math.prod(shape[k] for k in kept), math.prod(shape[k] for k in axes)
    parts = [part.transpose((*kept, *axes)).reshape(rows, length) for part in parts]
    totals = identity([], (rows,))
    while length:
        if length % 2:
            totals = pair(totals + [part[:, -1] for part in parts], (rows,))
        length //= 2
        parts = pair([part[:, k * length : (k + 1) * length] for k in (0, 1) for part in parts], (rows, length))
    return totals
