"""Compiles CUDA C++ with NVRTC from Python: users' raw kernels, and cached kernels for a look at their PTX."""

import ctypes
import functools
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TextIO

from lazyfuse import _toolkit
from lazyfuse._core import CompileError

# What kernels written for CuPy include for their complex numbers.
HEADERS = {
    "cupy/complex.cuh": "#pragma once\n#include <cuda/std/complex>\nusing cuda::std::complex;\n"
    "namespace thrust { using cuda::std::complex; }\n"
}
_MISSING_HEADERS = (
    "\nIf that header is CUDA's, set CUDA_HOME to a toolkit, or run `pip install 'lazyfuse[cuda13]'` (or cuda12)"
)


class Compiled(NamedTuple):
    log: str
    cubin: bytes  # empty for a virtual architecture
    ptx: bytes
    lowered_names: dict[str, str]


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(_toolkit.find("nvrtc"))


def architectures() -> list[int]:
    count = ctypes.c_int()
    _library().nvrtcGetNumSupportedArchs(ctypes.byref(count))
    known = (ctypes.c_int * count.value)()
    _library().nvrtcGetSupportedArchs(known)
    return list(known)


def _strings(texts: Collection[str]) -> Any:
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


def _product(program: ctypes.c_void_p, kind: str) -> bytes:
    size = ctypes.c_size_t()
    _library()[f"nvrtcGet{kind}Size"](program, ctypes.byref(size))
    content = ctypes.create_string_buffer(size.value)
    if size.value:
        _library()[f"nvrtcGet{kind}"](program, content)
    return content.raw


def _text(product: bytes) -> str:
    return product.rstrip(b"\0").decode(errors="replace")


def _lowered_name(program: ctypes.c_void_p, expression: str) -> str:
    name = ctypes.c_char_p()
    if _library().nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(name)) or not name.value:
        raise CompileError(f"NVRTC gave no name for {expression!r}")
    return name.value.decode()


def run(
    source: str, options: Sequence[str], expressions: Sequence[str] = (), log_stream: TextIO | None = None
) -> Compiled:
    nvrtc, program = _library(), ctypes.c_void_p()
    headers = len(HEADERS), _strings(HEADERS.values()), _strings(HEADERS)
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", *headers):
        raise CompileError("NVRTC could not create a program")
    try:
        for expression in expressions:
            nvrtc.nvrtcAddNameExpression(program, expression.encode())
        failed = nvrtc.nvrtcCompileProgram(program, len(options), _strings(options))
        log = _text(_product(program, "ProgramLog"))
        if log_stream is not None:
            log_stream.write(log)
        if failed:
            cure = _MISSING_HEADERS if "cannot open source file" in log or "could not open source file" in log else ""
            raise CompileError(f"NVRTC could not compile the kernel:\n{log.strip()}{cure}")
        names = {expression: _lowered_name(program, expression) for expression in expressions}
        return Compiled(log, _product(program, "CUBIN"), _product(program, "PTX"), names)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


def registers_and_ptx(source: str, toolchain: str) -> tuple[int | None, str]:
    """Of a cached kernel, under the options that its toolchain's identity lists."""
    compiled = run(source, [*(word for word in toolchain.split() if word.startswith("--")), "--ptxas-options=-v"])
    registers = re.search(r"Used (\d+) registers", compiled.log)
    return int(registers[1]) if registers else None, _text(compiled.ptx)
