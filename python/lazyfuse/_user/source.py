"""Puts users' code into source text, and leads the compiler's complaints back to it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lazyfuse import _core
from lazyfuse._core import CompileError
from lazyfuse._devices import on_gpu
from lazyfuse._user import dialect
from lazyfuse._user.parameters import Types

_LABEL_LENGTH = 32
# Rough costs in additions, on the scale of the engine's own operations.
_CALL_COST, _DIVISION_COST, _LOOP_COST = 16, 8, 400


class Origin(NamedTuple):
    """What all the code of one kernel shares, for one choice of types."""

    name: str
    preamble: str
    macros: str  # from the options
    types: Types
    pieces: tuple[tuple[str, str], ...]  # the rest of the user's code, by its keyword

    @property
    def label(self) -> str:
        return self.name[:_LABEL_LENGTH]

    @property
    def has_own_names(self) -> bool:
        return bool(self.preamble.strip() or self.macros) or self.mentions(r"#\s*define\b")

    def quote(self, keyword: str, code: str | None = None) -> str:
        """A piece, or a rewritten form of it, on lines that the compiler reports under its keyword."""
        code = dict(self.pieces)[keyword] if code is None else code
        return f'\n#line 1 "<{keyword}>"\n{dialect.rewrite(code, self.types)}\n\n#line 1 "<generated>"\n'

    def typedefs(self) -> str:
        return "".join(f"typedef {dialect.type_name(dtype)} {name};\n" for name, dtype in self.types)

    def complete(self, functions: str) -> str:
        preamble = dialect.mark_device_functions(self.preamble)
        start = self.macros + self.typedefs() + self.quote("preamble", preamble) if self.has_own_names else ""
        return dialect.surround(start + functions, self.types)

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, code) for _, code in self.pieces)

    def explain(self, error: CompileError) -> CompileError:
        lines = {keyword: code.split("\n") for keyword, code in (*self.pieces, ("preamble", self.preamble))}
        shown: dict[str, None] = {}
        for keyword, number in re.findall(r"(?m)^<(\w+)>[:(](\d+)\S* (?:fatal |catastrophic )?error", str(error)):
            if int(number) <= len(lines.get(keyword, ())):
                shown[f"  {keyword}, line {number}: {lines[keyword][int(number) - 1].strip()}\n"] = None
        hint = "" if on_gpu() else "On the CPU a kernel must be plain C; CUDA C++ needs a GPU.\n"
        return CompileError(f"the kernel {self.name!r} does not compile:\n{''.join(shown)}{hint}{error}")


def statement(origin: Origin, keyword: str, code: str) -> str:
    """The code as one element's work, which `continue` and `return` end."""
    quoted = origin.quote(keyword, re.sub(r"\breturn *;", "goto lf_done;", code))
    return f"do {{{quoted};\n}} while (0);\n" + ("lf_done:;\n" if "lf_done" in quoted else "")


def check_no_output_is_hidden(code: str, outputs: Iterable[str]) -> None:
    """The code runs in a block of its own, where C would let a declaration hide an output and leave it unset."""
    outermost, count = re.sub(r"(?s)/\*.*?\*/|//[^\n]*|#[^\n]*", "", code), 1
    while count:
        outermost, count = re.subn(r"\{[^{}]*\}|\([^()]*\)", ";", outermost)
    for name in outputs:
        if re.search(rf"\b(?!else\b|do\b|return\b)\w+\s+{name}\s*[=;,]", outermost):
            raise CompileError(f"the output {name!r} is declared again: assign to it, without a type")


def has_effects(code: str) -> bool:
    """Whether it would show if the code ran twice, or never, or in another thread."""
    words = r"threadIdx|blockIdx|blockDim|gridDim|printf|assert|clock|clock64|asm|__shared__|__trap|__syncthreads"
    variable = r"__device__[^(){};]*;|\bstatic\b(?![^;=(]*(?:\(|\bconst))"
    return re.search(rf"\b(?:{words}|atomic[A-Z]\w*|__\w+_sync)\b|{variable}", code) is not None


def cost_of(code: str, preamble: str) -> int:
    calls = [name for name in re.findall(r"(\w\w+)\s*\(", code) if name not in ("if", "min", "max", "abs")]
    if any(re.search(rf"\b{name}\b", preamble) for name in calls):
        code += preamble
    loops = len(re.findall(r"\b(?:for|while|goto)\b", code))
    arithmetic = len(re.findall(r"[-+*<>&|^?]", code)) + _DIVISION_COST * len(re.findall("[/%]", code))
    return 1 + arithmetic + _CALL_COST * len(calls) + _LOOP_COST * loops


def entry_point(name: str) -> str:
    """Opens a kernel, in which `lf_args` is its argument and, on the CPU, `lf_task` its task."""
    if on_gpu():
        return f'extern "C" __global__ void {name}(const lf_arguments lf_args) {{\n'
    return f"void {name}(const lf_arguments *lf_given, i64 lf_task) {{\nconst lf_arguments lf_args = *lf_given;\n"


def try_compiling(origin: Origin, name: str, text: str) -> None:
    try:
        _core.launch_written(name, text, (0, 0, 0), (0, 0, 0), 0, False, (), b"", b"")
    except CompileError as error:
        raise origin.explain(error) from None
