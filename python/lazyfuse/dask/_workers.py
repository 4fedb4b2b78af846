"""What the workers of `distributed` need: a pool that respects their memory limit, and frames for GPU transports.

Other transports, and spilling, use pickle. Its protocol 5 already sends an array's elements as a frame of their own,
and it asks nothing of the process that receives them.
"""

from typing import Any

from distributed import get_worker
from distributed.protocol.cuda import cuda_deserialize, cuda_serialize

import lazyfuse as lf
from lazyfuse import _core
from lazyfuse._devices import on_gpu
from lazyfuse.dask import _tasks

# A worker spills at 70% of its limit and stops at 80%, by the size of its process. Memory that the pool keeps counts
# towards that, and spilling cannot free it, so it must fit in the gap.
_SPARE_SHARE = 0.1


def _bound_the_pool() -> None:
    try:
        limit = get_worker().memory_manager.memory_limit
    except ValueError:  # this thread is no worker's
        return
    if limit and not on_gpu():
        _core.limit_spare_memory(int(_SPARE_SHARE * limit))


def _to_frames(array: lf.ndarray) -> tuple[dict[str, Any], list[lf.ndarray]]:
    """The frame is a copy, since the transport exports it for good."""
    if not on_gpu() or type(array) is not lf.ndarray:
        raise NotImplementedError("only plain arrays on a GPU")  # the next serialiser takes it
    header = {"shape": array.shape, "dtype": array.dtype.str, "is_scalar": array._is_scalar}
    return header, [array[...].flatten().view("u1")]


def _from_frames(header: dict[str, Any], frames: list[Any]) -> lf.ndarray:
    """A copy too: work on another library's memory would not fuse."""
    (frame,) = frames
    array = lf.asarray(frame).view(header["dtype"]).reshape(header["shape"]).copy()
    return array[()] if header["is_scalar"] else array


def register() -> None:
    _tasks.before_evaluation.append(_bound_the_pool)
    cuda_serialize.register(lf.ndarray, _to_frames)
    cuda_deserialize.register(lf.ndarray, _from_frames)
