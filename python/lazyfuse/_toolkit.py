"""Asks NVIDIA's libraries about themselves. None of it needs a GPU."""

import ctypes
import os
import re
from typing import Any

from lazyfuse import _core

LIBRARIES = {
    "nvrtc": "NVRTC",
    "cublas": "cuBLAS",
    "cufft": "cuFFT",
    "curand": "cuRAND",
    "cusolver": "cuSOLVER",
    "cusparse": "cuSPARSE",
    "nccl": "NCCL",
}

_MAJOR, _MINOR, _PATCH = range(3)  # of libraryPropertyType


def loaded_path(stem: str) -> str | None:
    """The file of a library that this process has loaded."""
    pattern = re.compile(rb" (/.*/lib%b\.so[.\d]*)$" % stem.encode())
    with open("/proc/self/maps", "rb") as maps:
        return next((os.fsdecode(found[1]) for line in maps if (found := pattern.search(line))), None)


def find(stem: str) -> str:
    """The path of the copy that the engine uses. Raises MissingDependencyError, with the cure."""
    _core.open_cuda_library(stem)
    path = _core.nvrtc_path() if stem == "nvrtc" else loaded_path(stem)
    if path is None:
        raise _core.MissingDependencyError(f"{LIBRARIES[stem]} is loaded, but its file has since been removed")
    return path


def _integers(function: Any, *arguments: int, count: int = 1) -> list[int]:
    results = [ctypes.c_int() for _ in range(count)]
    function(*arguments, *map(ctypes.byref, results))
    return [result.value for result in results]


def version(stem: str) -> str:
    library = ctypes.CDLL(find(stem))
    if stem == "nvrtc":
        parts = _integers(library.nvrtcVersion, count=2)
    elif stem == "nccl":
        (code,) = _integers(library.ncclGetVersion)
        parts = [code // 10000, code // 100 % 100, code % 100]
    else:
        parts = [_integers(library[f"{stem}GetProperty"], part)[0] for part in (_MAJOR, _MINOR, _PATCH)]
    return ".".join(map(str, parts))


def driver() -> tuple[str, str]:
    """The driver's path, and the newest CUDA that it supports. The driver is not started."""
    try:
        library = ctypes.CDLL(loaded_path("cuda") or "libcuda.so.1")
    except OSError:
        raise _core.MissingDependencyError(
            "libcuda.so.1 was not found: to use a GPU, install NVIDIA's driver, version 525 or later"
        ) from None
    (number,) = _integers(library.cuDriverGetVersion)
    path = loaded_path("cuda") or "libcuda.so.1"
    if number == 0:
        raise _core.MissingDependencyError(f"{path} is not a working driver: check `nvidia-smi` and LD_LIBRARY_PATH")
    return path, f"{number // 1000}.{number % 1000 // 10}"
