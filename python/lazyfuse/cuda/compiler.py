"""Compiles a user's CUDA C++ with NVRTC, through the disk cache."""

import functools
import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from lazyfuse import _core, _nvrtc, _toolkit
from lazyfuse.cuda.device import Device

__all__ = ["CompileException"]

CompileException = _core.CompileError

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\b[ \t]*(?:[<"]([^>"\n]+)[>"])?', re.MULTILINE)


class Binary(NamedTuple):
    image: bytes  # a cubin, or PTX
    lowered_names: dict[str, str]


def _find_header(folders: list[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _is_complete(folders: list[Path]) -> bool:
    """Whether it is of NVRTC's major version, with the parts that come in wheels of their own."""
    api = _find_header(folders, "cuda_runtime_api.h")
    version = api and re.search(rb"#define CUDART_VERSION +(\d+)\d{3}", api.read_bytes())
    if not version or version[1].decode() != _toolkit.version("nvrtc").partition(".")[0]:
        return False
    return all(_find_header(folders, name) for name in ("nv/target", "crt/host_defines.h"))


@functools.cache
def _toolkit_includes() -> list[str]:
    """The headers beside NVRTC or of an installed toolkit: the first complete set, or else the first of any."""
    home = Path(_toolkit.find("nvrtc")).parent.parent
    wheels = [home, home.parent / "cuda_runtime", home.parent / "cuda_cccl", home.parent / "cuda_nvcc"]
    named = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(name)]
    toolkits = [wheels, *([root] for root in [*home.glob("targets/*"), *named, Path("/usr/local/cuda")])]
    choices = [[root / below for root in roots for below in ("include", "include/cccl")] for roots in toolkits]
    choices = [folders for folders in choices if _find_header(folders, "cuda_fp16.h")]
    chosen = next(filter(_is_complete, choices), choices[0] if choices else [])
    return [str(folder) for folder in chosen if folder.is_dir()]


@functools.cache
def _target(device: int) -> str:
    """A GPU that NVRTC does not know gets PTX for the nearest older one, which the driver finishes."""
    wanted = int(Device(device).compute_capability)
    best = max((each for each in _nvrtc.architectures() if each <= wanted), default=wanted)
    return f"--gpu-architecture={'sm' if best == wanted else 'compute'}_{best}"


def _values_of(options: Sequence[str], *flags: str) -> Iterator[str]:
    for option, following in zip(options, [*options[1:], ""], strict=False):
        for flag in flags:
            if option.startswith(flag):
                yield option[len(flag) :].lstrip("= ") or following


def _own_headers(source: str, options: Sequence[str]) -> dict[str, str] | None:
    """The digests of the user's headers that the source may reach, or None where a macro hides a header's name."""
    folders = [Path(), *map(Path, _values_of(options, "-I", "--include-path"))]
    source += "".join(f'\n#include "{name}"' for name in _values_of(options, "-include", "--pre-include"))
    digests: dict[str, str] = {}
    unread = [(Path(), source)]
    while unread:
        beside, text = unread.pop()
        for name in _INCLUDE.findall(text):
            if not name:
                return None
            for path in {(folder / name).resolve() for folder in (beside, *folders)}:
                if str(path) not in digests and path.is_file():
                    content = path.read_bytes()
                    digests[str(path)] = hashlib.sha256(content).hexdigest()
                    unread.append((path.parent, content.decode(errors="replace")))
    return digests


def compile_source(
    source: str, name: str, options: Sequence[str], expressions: Sequence[str], log_stream: TextIO | None = None
) -> Binary:
    """For the current device. Asking for the log compiles even what the cache holds."""
    if "\0" in source:
        raise ValueError("the source holds a null character")
    flags = [*options, "--device-as-default-execution-space", *(f"--include-path={at}" for at in _toolkit_includes())]
    if not any(_values_of(options, "-arch", "--gpu-architecture")):
        flags.append(_target(_core.device_ordinal()))
    toolchain = " ".join([f"NVRTC {_toolkit.version('nvrtc')}", *flags])
    headers = _own_headers(source, options)
    recipe = json.dumps([toolchain, flags, source, sorted(expressions), headers, _nvrtc.HEADERS], sort_keys=True)
    if log_stream is None and headers is not None and (kept := _core.find_binary(recipe)):
        names, _, image = kept.partition(b"\0")
        return Binary(image, json.loads(names))
    began = time.perf_counter()
    compiled = _nvrtc.run(source, flags, expressions, log_stream)
    binary = Binary(compiled.cubin or compiled.ptx, compiled.lowered_names)
    kept = json.dumps(binary.lowered_names).encode() + b"\0" + binary.image
    _core.keep_binary(recipe, name, toolchain, source, kept, time.perf_counter() - began)
    return binary
