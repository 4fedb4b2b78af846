"""Gives a body written for CuPy the names that it expects, without headers: as CUDA C++ on a GPU, and as C on the CPU.

Only the names that a text uses are defined, and none that it defines itself. Rewriting keeps every line in its place.
"""

import re
from collections.abc import Iterator

from lazyfuse._devices import on_gpu
from lazyfuse._user.parameters import SOURCE_NAMES, DType, Types, working_dtype

_CONSTANTS = {
    **{f"{sign}int{bits}_t": f"{sign or 'i'}{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "ptrdiff_t": "i64",
    "ssize_t": "i64",
    "float16": "f32",
    "INFINITY": "lf_inf_f32",
    "NAN": "lf_nan_f32",
    "HUGE_VAL": "lf_inf_f64",
    "CUDART_INF_F": "lf_inf_f32",
    "CUDART_INF": "lf_inf_f64",
    "CUDART_NAN_F": "lf_nan_f32",
    "CUDART_NAN": "lf_nan_f64",
    "M_PI": "3.141592653589793",
    "CUDART_PI": "3.141592653589793",
    "CUDART_PI_F": "3.141592654f",
    "M_PI_2": "1.5707963267948966",
    "M_PI_4": "0.7853981633974483",
    "M_E": "2.718281828459045",
    "M_LN2": "0.6931471805599453",
    "M_LN10": "2.302585092994046",
    "M_SQRT2": "1.4142135623730951",
    "M_SQRT1_2": "0.7071067811865476",
    "FLT_MAX": "0x1.fffffep127f",
    "FLT_MIN": "0x1p-126f",
    "FLT_EPSILON": "0x1p-23f",
    "DBL_MAX": "0x1.fffffffffffffp1023",
    "DBL_MIN": "0x1p-1022",
    "DBL_EPSILON": "0x1p-52",
    "INT_MAX": "0x7fffffff",
    "INT_MIN": "(-0x7fffffff - 1)",
    "UINT_MAX": "0xffffffffu",
    "LLONG_MAX": "0x7fffffffffffffffLL",
    "LLONG_MIN": "(-0x7fffffffffffffffLL - 1)",
}
# A fused kernel has these at file scope, where a preamble's names are too.
_RENAMED = {"idx": "lf_users_idx", "Args": "lf_users_Args"}
_C_WORDS = {
    **dict.fromkeys(("__device__", "__host__", "__forceinline__", "__noinline__", "__constant__"), ""),
    "bool": "b8",
    "and": "&&",
    "or": "||",
    "not": "!",
    "true": "1",
    "false": "0",
    "size_t": "u64",
    "auto": "__auto_type",
    "constexpr": "const",
    **{name: f"__builtin_{name}" for name in "printf memcpy isnan isinf isfinite signbit".split()},
    **{
        name + f: f"__builtin_{name}{f}"
        for name in "fma ldexp frexp modf lround llround sincos".split()
        for f in ("", "f")
    },
    "__popc": "__builtin_popcount",
    "__popcll": "__builtin_popcountll",
    "__ffs": "__builtin_ffs",
    **{f"__{name}f": f"lf_{name}_f32" for name in ("exp", "log", "sin", "cos")},
}
_ATOMICS = {
    "Add": "lf_old + lf_value",
    "Sub": "lf_old - lf_value",
    "Exch": "lf_value",
    "And": "lf_old & lf_value",
    "Or": "lf_old | lf_value",
    "Xor": "lf_old ^ lf_value",
    "Max": "lf_old > lf_value ? lf_old : lf_value",
    "Min": "lf_old < lf_value ? lf_old : lf_value",
}
_C_MACROS = {
    **{f"atomic{name}": f"(at, value) lf_c_atomic(at, value, {then})" for name, then in _ATOMICS.items()},
    "atomicCAS": "(at, expected, value) lf_c_atomic(at, value, lf_old == (expected) ? lf_value : lf_old)",
    "max": "(x, y) lf_c_extreme(x, >, y)",
    "min": "(x, y) lf_c_extreme(x, <, y)",
    "abs": "(x) lf_c_abs(x)",
    "__clz": "(x) ((u32)(x) ? __builtin_clz(x) : 32)",
    "__clzll": "(x) ((x) ? __builtin_clzll(x) : 64)",
    "__fdividef": "(x, y) ((f32)(x) / (f32)(y))",
    "__float_as_int": "(x) ((i32)lf_bits_f32(x))",
    "__float_as_uint": "(x) lf_bits_f32(x)",
    "__int_as_float": "(x) lf_from_bits_f32(x)",
    "__uint_as_float": "(x) lf_from_bits_f32(x)",
    "__ldg": "(at) (*(at))",
    "real": "(z) (__real__ (z))",
    "imag": "(z) (__imag__ (z))",
    "conj": "(z) (~(z))",
    "norm": "(z) (__real__ (z) * __real__ (z) + __imag__ (z) * __imag__ (z))",
    "arg": "(z) _Generic(__real__ (z), f32: lf_arctan2_f32, default: lf_arctan2_f64)(__imag__ (z), __real__ (z))",
}
# The functions of codegen/support/ that stand for C's, and so vectorise as the ufuncs do.
_UNARY = {
    **{name: f"lf_{name}" for name in "exp exp2 expm1 log log2 log10 log1p sqrt cbrt fabs floor ceil trunc".split()},
    **{name: f"lf_{name}" for name in "rint sin cos tan sinh cosh tanh".split()},
    **{f"a{name}": f"lf_arc{name}" for name in "sin cos tan sinh cosh tanh".split()},
    **{name: f"lf_c_{name}" for name in "erf erfc tgamma lgamma round nearbyint logb exp10 j0 j1 y0 y1 rsqrt".split()},
}
_BINARY = {
    "pow": "lf_power",
    "atan2": "lf_arctan2",
    "hypot": "lf_hypot",
    "fmod": "lf_fmod",
    "copysign": "lf_copysign",
    **{name: f"lf_c_{name}" for name in "fmin fmax fdim remainder nextafter".split()},
}
_OF_COMPLEX = frozenset("exp log sqrt sin cos tan sinh cosh tanh pow".split())
_IMITATED_HEADERS = r"cupy/[\w/.]+|c?(?:math|float|limits|stdint|stddef|stdio|stdbool)(?:\.h)?|math_constants\.h"


def type_name(dtype: DType | None) -> str:
    """The type that a body sees."""
    name = SOURCE_NAMES[working_dtype(dtype)]
    return f"lf_user_{name}" if name[0] == "c" else name


def rewrite(code: str, types: Types) -> str:
    code = re.sub(rf"(?m)^[ \t]*#[ \t]*include[ \t]*[<\"](?:{_IMITATED_HEADERS})[>\"]", "", code)
    code = re.sub(r"\b(?:std|thrust)::", "", code)
    if on_gpu():
        return re.sub(r"\bcomplex(?=\s*<)", "lf_user_complex", code)
    parts = {"float": "f32", "double": "f64"} | {name: type_name(dtype) for name, dtype in types}
    whole = {"f32": "lf_user_c64", "f64": "lf_user_c128"}
    code = re.sub(r"\bcomplex *< *(\w+) *>", lambda found: whole.get(parts.get(found[1], ""), found[0]), code)
    code = re.sub(r"\b(?:static|reinterpret|const)_cast *<([^<>]+)> *\(", r"(\1)(", code)
    code = re.sub(r"(?<![\w.>])(\w+(?:\[[^\[\]]*\])?)\.(real|imag)\(\)", r"(__\2__ \1)", code)
    return re.sub(r"\binline\b", "", code)  # C's would leave the function undefined


def mark_device_functions(preamble: str) -> str:
    """Adds the __device__ that NVRTC insists on, to each function definition that lacks it."""

    def mark(found: re.Match[str]) -> str:
        is_statement = re.match(r"(?:if|for|while|switch|constexpr)\b", found[2])
        return (
            found[0]
            if is_statement or re.search("__device__|__global__", found[1])
            else f"{found[1]}__device__ {found[2]}"
        )

    definition = r"([^;{}]*?[\w>][\s*&]+)(\w+\s*\([^;{}()]*\)\s*(?:const\s*)?\{)"
    return re.sub(rf"(?:^|(?<=[;{{}}])){definition}", mark, preamble) if on_gpu() else preamble


def _defines(text: str, name: str) -> bool:
    declared = rf"\b(?!return\b|else\b)\w+[ \t]+{name}\s*(?:\([^;{{}}()]*\)\s*\{{|[;=])"
    return re.search(rf"#\s*define\s+{name}\b|{declared}", text) is not None


def _c_function(name: str, has_complex: bool) -> str | None:
    for stems, operands, decisive in ((_UNARY, "(x)", "(x)"), (_BINARY, "(x, y)", "(x) + (y)")):
        if name.endswith("f") and name[:-1] in stems:
            return f" {stems[name[:-1]]}_f32"
        if name in stems:
            kinds = ("c64", "c128") if has_complex and name in _OF_COMPLEX else ()
            others = "".join(f"lf_user_{kind}: lf_user_{name}_{kind}, " for kind in kinds)
            choice = f"_Generic({decisive}, {others}f32: {stems[name]}_f32, default: {stems[name]}_f64)"
            return f"{operands} {choice}{operands}"
    return _C_MACROS.get(name)


def _c_casts(types: Types) -> Iterator[tuple[str, str]]:
    """C++ writes a conversion as a call."""
    names = {name: name for name in "float double char short int long unsigned lf_user_c64 lf_user_c128".split()}
    names |= {name: name for name in SOURCE_NAMES.values() if name[0] != "c"}  # what `bool` and `int32_t` become
    for name, actual in (names | {name: type_name(dtype) for name, dtype in types}).items():
        is_complex = actual.startswith("lf_user")
        yield name, f"(...) lf_c_construct({name}, __VA_ARGS__, 0, 0)" if is_complex else f"(x) (({name})(x))"


def surround(text: str, types: Types) -> str:
    """The rewritten text, between the definitions that it needs and their removal."""
    words, calls = set(re.findall(r"\w+", text)), set(re.findall(r"(\w+)\s*\(", text))
    has_complex = any(word.startswith("lf_user_c") for word in words)
    known = _CONSTANTS if on_gpu() else _CONSTANTS | _C_WORDS
    macros = {word: f" {known[word]}" for word in words & known.keys()}
    overloads = []
    if on_gpu():
        overloads = [f"lf_user_{f}_{kind}" for f in calls & _OF_COMPLEX for kind in ("c64", "c128") if has_complex]
        overloads += ["lf_user_atomic_add"] if "atomicAdd" in calls else []
    else:
        macros |= {name: macro for name in calls if (macro := _c_function(name, has_complex))}
    macros = {name: macro for name, macro in sorted(macros.items()) if name in _C_WORDS or not _defines(text, name)}
    macros |= {name: f" {other}" for name, other in _RENAMED.items() if name in words}
    if not on_gpu():
        casts = calls | {known[name] for name in calls & known.keys()}
        macros |= {name: macro for name, macro in _c_casts(types) if name in casts}
    before = [f"/* Overloads: {' '.join(sorted(overloads))} */\n"] if overloads else []
    before += [f"#undef {name}\n#define {name}{macro}\n" for name, macro in macros.items()]
    return "".join([*before, text, *(f"#undef {name}\n" for name in macros)])
