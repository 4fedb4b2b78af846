"""Arrays to and from files, text, buffers and iterators. NumPy reads and writes, so its formats and errors hold."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from lazyfuse import _core, _fallback
from lazyfuse._attach import methods_of
from lazyfuse._core import ndarray
from lazyfuse._devices import require_here
from lazyfuse._fallback import to_host
from lazyfuse._hints import ArrayLike, DTypeLike

__all__ = [
    "frombuffer",
    "fromfile",
    "fromiter",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]


def _upload(name: str, host: Any) -> Any:
    """What a reader gave, on the device. An array that the device cannot hold stays, as a counted fallback."""
    if isinstance(host, list):
        return [_upload(name, each) for each in host]
    if not isinstance(host, np.ndarray):
        return host
    if type(host) is np.ndarray and _fallback.is_device_dtype(_fallback.in_native_order(host.dtype)):
        return _core.as_array(host)
    _fallback.record(f"numpy.{name}")
    return host


def _read(reader: Callable[..., Any], like: object, *args: Any, **kwargs: Any) -> Any:
    require_here(None, like)
    return _upload(reader.__name__, reader(*args, **to_host(kwargs)))


class NpzFile(Mapping[str, Any]):
    """The arrays of an .npz file, each read and uploaded when it is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive = archive
        self.files: list[str] = archive.files

    @property
    def f(self) -> "_ByAttribute":
        """The same arrays as attributes."""
        return _ByAttribute(self)

    def __getitem__(self, key: str) -> Any:
        return _upload("load", self._archive[key])

    def __contains__(self, key: object) -> bool:
        return key in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self._archive)

    def __len__(self) -> int:
        return len(self._archive)

    def __repr__(self) -> str:
        return repr(self._archive)

    def close(self) -> None:
        """Close the file."""
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _ByAttribute:
    def __init__(self, archive: NpzFile) -> None:
        self._archive = archive

    def __getattr__(self, name: str) -> Any:
        if name not in self._archive:
            raise AttributeError(name)
        return self._archive[name]


def load(file: Any, mmap_mode: Any = None, allow_pickle: bool = False, *args: Any, **options: Any) -> Any:
    """The array in an .npy file, or the mapping of an .npz file. A memory map stays on the host."""
    loaded = np.load(file, mmap_mode, allow_pickle, *args, **options)
    return NpzFile(loaded) if isinstance(loaded, np.lib.npyio.NpzFile) else _upload("load", loaded)


def loadtxt(fname: Any, *args: Any, like: object = None, **options: Any) -> Any:
    """The table in a text file. It takes the arguments of numpy.loadtxt."""
    return _read(np.loadtxt, like, fname, *args, **options)


def genfromtxt(fname: Any, *args: Any, like: object = None, **options: Any) -> Any:
    """The table in a text file that may have gaps. It takes the arguments of numpy.genfromtxt."""
    return _read(np.genfromtxt, like, fname, *args, **options)


def fromfile(
    file: Any, dtype: DTypeLike = float, count: int = -1, sep: str = "", offset: int = 0, *, like: object = None
) -> Any:
    """A vector of the raw elements in a file, or of the numbers between separators."""
    return _read(np.fromfile, like, file, dtype, count, sep, offset)


def fromstring(string: Any, dtype: DTypeLike = float, count: int = -1, *, sep: str = "", like: object = None) -> Any:
    """A vector of the numbers between separators in a text."""
    return _read(np.fromstring, like, string, dtype, count, sep=sep)


def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0, *, like: object = None) -> Any:
    """A vector with a copy of the raw elements in a buffer."""
    return _read(np.frombuffer, like, buffer.tobytes() if isinstance(buffer, ndarray) else buffer, dtype, count, offset)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: object = None) -> Any:
    """An array of what an iterator yields."""
    return _read(np.fromiter, like, to_host(iter), dtype, count)


def save(file: Any, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Write an array to an .npy file."""
    np.save(file, to_host(arr), allow_pickle)


def savez(file: Any, *args: ArrayLike, **kwds: Any) -> None:
    """Write arrays to an .npz file, under their keywords or as arr_0, arr_1 and so on."""
    np.savez(file, *to_host(args), **to_host(kwds))


def savez_compressed(file: Any, *args: ArrayLike, **kwds: Any) -> None:
    """As `savez`, with compression."""
    np.savez_compressed(file, *to_host(args), **to_host(kwds))


def savetxt(fname: Any, X: ArrayLike, *args: Any, **options: Any) -> None:
    """Write a vector or a matrix as text. It takes the arguments of numpy.savetxt."""
    np.savetxt(fname, to_host(X), *args, **options)


@methods_of(ndarray)
class _Writing:
    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "") -> None:
        """Write the elements in C order: raw, or as text between separators."""
        self.get().tofile(fid, sep, format)

    def dumps(self: Any) -> bytes:
        """The array's pickle."""
        return pickle.dumps(self)

    def dump(self: Any, file: Any) -> None:
        """Write the array's pickle to a file or a path."""
        pickled = self.dumps()
        if hasattr(file, "write"):
            file.write(pickled)
        else:
            with open(file, "wb") as stream:
                stream.write(pickled)
