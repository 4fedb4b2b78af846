"""Inspect and tidy the disk cache of compiled kernels.

None of this needs a GPU, and it is safe beside running programs. `directory` defaults to this process's cache. Only
lazyfuse's own files are ever deleted, and looking at an entry does not count as using it.
"""

import builtins
import dataclasses
import os
import time
from collections import Counter
from collections.abc import Iterator
from typing import Literal, TypeAlias

from lazyfuse import _core, _nvrtc

__all__ = ["Damage", "Entry", "Kernel", "Removed", "Stats", "clear", "list", "prune", "show", "stats", "verify"]

Directory: TypeAlias = str | os.PathLike[str] | None
SortKey: TypeAlias = Literal["used", "created", "size", "compile-time", "name"]

SORT_FIELDS = {"used": "used", "created": "created", "size": "bytes", "compile-time": "compile_seconds", "name": "name"}
_INT64_MAX = 2**63 - 1


@dataclasses.dataclass(frozen=True)
class Entry:
    """One cached kernel. `created` and `used` are seconds since 1970; `toolchain` has the compiler and its options."""

    hash: str
    name: str
    target: str
    toolchain: str
    bytes: int
    compile_seconds: float
    created: float
    used: float


@dataclasses.dataclass(frozen=True)
class Kernel(Entry):
    """An entry with its source. `registers` is known for a CUDA kernel where NVRTC is installed."""

    source: str
    registers: int | None = None
    ptx: str | None = None


@dataclasses.dataclass(frozen=True)
class Damage:
    hash: str
    bytes: int
    problem: str


@dataclasses.dataclass(frozen=True)
class Stats:
    """`bytes` includes damaged entries, which the other totals leave out."""

    directory: str
    capacity_bytes: int
    bytes: int
    entries: int
    damaged: int
    entries_by_target: dict[str, int]
    compile_seconds: float


@dataclasses.dataclass(frozen=True)
class Removed:
    entries: int
    bytes: int


def _resolve(directory: Directory) -> str:
    return _core.cache_settings()[0] if directory is None else os.fspath(directory)


def _read(directory: str, prefix: str = "") -> Iterator[Kernel | Damage]:
    for key, size, used in _core.cache_files(directory):
        content = _core.cache_read(directory, key) if key.startswith(prefix) else None
        if isinstance(content, str):
            yield Damage(key, size, content)
        elif content is not None:  # else another process has just removed it
            yield Kernel(hash=key, bytes=size, used=used, **content)


def list(
    directory: Directory = None, *, sort: SortKey = "used", target: str | None = None, match: str = ""
) -> builtins.list[Entry]:
    """The sound entries: newest, largest or slowest first, or by name.

    `target` keeps those for 'cpu' or 'cuda', and `match` those whose name contains it or whose hash starts with it.
    """
    if sort not in SORT_FIELDS:
        raise ValueError(f"sort must be one of {', '.join(SORT_FIELDS)}, not {sort!r}")
    if target not in (None, "cpu", "cuda"):
        raise ValueError(f"target must be 'cpu' or 'cuda', not {target!r}")
    entries = [
        Entry(*(getattr(item, field.name) for field in dataclasses.fields(Entry)))
        for item in _read(_resolve(directory))
        if isinstance(item, Kernel) and target in (None, item.target)
        if match in item.name or item.hash.startswith(match)
    ]
    return sorted(entries, key=lambda entry: getattr(entry, SORT_FIELDS[sort]), reverse=sort != "name")


def show(prefix: str, directory: Directory = None, *, ptx: bool = False) -> Kernel:
    """The one entry whose hash starts with `prefix`; LookupError if there is none or more than one.

    A CUDA kernel is compiled again, by the NVRTC that is installed now, for its register count and its PTX.
    """
    folder = _resolve(directory)
    found = [*_read(folder, prefix.lower())]
    if not found:
        raise LookupError(f"no kernel in {folder} has a hash that starts with {prefix!r}")
    if len(found) > 1:
        examples = ", ".join(item.hash for item in found[:2])
        raise LookupError(f"{len(found)} kernels have a hash that starts with {prefix!r}, such as {examples}")
    kernel = found[0]
    if isinstance(kernel, Damage):
        raise ValueError(f"the entry {kernel.hash} is damaged: {kernel.problem}")
    if kernel.target != "cuda":
        if ptx:
            raise ValueError(f"{kernel.hash} is a kernel for the CPU, and has no PTX")
        return kernel
    try:
        registers, text = _nvrtc.registers_and_ptx(kernel.source, kernel.toolchain)
    except (_core.MissingDependencyError, _core.CompileError):
        if ptx:
            raise
        return kernel
    return dataclasses.replace(kernel, registers=registers, ptx=text if ptx else None)


def stats(directory: Directory = None) -> Stats:
    """How much the cache holds, and how long that took to compile."""
    folder = _resolve(directory)
    targets: Counter[str] = Counter()
    size, damaged, seconds = 0, 0, 0.0
    for item in _read(folder):
        size += item.bytes
        if isinstance(item, Damage):
            damaged += 1
        else:
            targets[item.target] += 1
            seconds += item.compile_seconds
    return Stats(folder, _core.cache_settings()[1], size, targets.total(), damaged, dict(targets), seconds)


def verify(directory: Directory = None, *, delete: bool = False) -> builtins.list[Damage]:
    """The damaged entries. They do no harm, since a program compiles such a kernel again; `delete` removes them."""
    folder = _resolve(directory)
    damaged = [item for item in _read(folder) if isinstance(item, Damage)]
    if delete:
        for item in damaged:
            _core.cache_remove(folder, item.hash)
    return damaged


def prune(directory: Directory = None, *, max_bytes: int | None = None, max_age: float | None = None) -> Removed:
    """Remove the entries unused for `max_age` seconds, then the least recently used until `max_bytes` is met."""
    if max_bytes is None and max_age is None:
        raise ValueError("prune needs a size or an age")
    if not all(limit is None or limit >= 0 for limit in (max_bytes, max_age)):
        raise ValueError("a size or an age must be zero or more")
    keep_bytes = _INT64_MAX if max_bytes is None else int(min(max_bytes, _INT64_MAX))
    used_before = -_INT64_MAX if max_age is None else int(max((time.time() - max_age) * 1e9, -_INT64_MAX))
    return Removed(*_core.cache_prune(_resolve(directory), keep_bytes, used_before))


def clear(directory: Directory = None) -> Removed:
    """Remove every entry."""
    return prune(directory, max_bytes=0)
