"""Dask's creation functions and `to_backend`, for `array.backend = "lazyfuse"`."""

from typing import Any

import dask.array as da
import numpy as np
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.tokenize import tokenize
from dask.utils import Dispatch

import lazyfuse as lf
from lazyfuse._fallback import in_native_order, is_device_dtype

to_lazyfuse = Dispatch("to_lazyfuse")
to_lazyfuse.register(object, lf.asarray)


def _create(name: str, /, *args: Any, meta: Any = None, **kwargs: Any) -> da.Array:
    """Dask's own function makes chunks of the type of `meta`."""
    function = getattr(array_creation_dispatch.dispatch("numpy"), name)
    made: da.Array = function(*args, meta=lf.empty(0) if meta is None else meta, **kwargs)
    return made


class Backend(ArrayBackendEntrypoint):
    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return to_lazyfuse

    @staticmethod
    def to_backend(data: da.Array, **kwargs: Any) -> da.Array:
        if isinstance(data._meta, lf.ndarray):
            return data
        if isinstance(data._meta, np.ma.MaskedArray):
            raise lf.UnsupportedDTypeError("lazyfuse has no masked arrays: fill the chunks first")
        dtype = in_native_order(data.dtype)
        if not is_device_dtype(dtype):
            raise lf.UnsupportedDTypeError(f"lazyfuse has no arrays of {data.dtype}")
        return data.map_blocks(to_lazyfuse, meta=lf.empty((0,) * data.ndim, dtype), **kwargs)

    @property
    def RandomState(self) -> type:
        return lf.random.RandomState

    @property
    def default_bit_generator(self) -> type:
        return lf.random.Philox4x32

    @staticmethod
    def ones(*args: Any, **kwargs: Any) -> da.Array:
        return _create("ones", *args, **kwargs)

    @staticmethod
    def zeros(*args: Any, **kwargs: Any) -> da.Array:
        return _create("zeros", *args, **kwargs)

    @staticmethod
    def empty(*args: Any, **kwargs: Any) -> da.Array:
        return _create("empty", *args, **kwargs)

    @staticmethod
    def full(*args: Any, **kwargs: Any) -> da.Array:
        return _create("full", *args, **kwargs)

    @staticmethod
    def arange(*args: Any, like: Any = None, **kwargs: Any) -> da.Array:
        made: da.Array = array_creation_dispatch.dispatch("numpy").arange(
            *args, like=lf.empty(0) if like is None else like, **kwargs
        )
        if len(made.dask.layers) > 1:  # a shift of an arange that came from here
            return made
        # Dask leaves `like` out of the keys, so a cluster would take these chunks and NumPy's for each other.
        name = f"arange-{tokenize(made.name, made._meta)}"
        tasks = {(name, k): task.substitute({}, key=(name, k)) for (_, k), task in made.dask.items()}
        return da.Array(tasks, name, made.chunks, meta=made._meta)


def register() -> None:
    array_creation_dispatch.register_backend("lazyfuse", Backend())
