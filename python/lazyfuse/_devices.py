"""Which device is in use, and the `device` and `like` arguments of functions that make arrays."""

import functools

from lazyfuse import _core


class Opened:
    several = False  # until then, every array is on the current device


def is_elsewhere(array: _core.ndarray) -> bool:
    return Opened.several and _core.whereabouts(array)[0] != _core.device_ordinal()


@functools.cache
def on_gpu() -> bool:
    """The first call opens the device."""
    return bool(_core.device_info()["target"] == "cuda")


def current_device() -> str:
    """'cpu', or 'cuda:0' and so on. The first call opens the device."""
    info = _core.device_info()
    return "cpu" if info["target"] == "cpu" else f"cuda:{info['ordinal']}"


def require_here(device: object, like: object = None) -> None:
    """Raise unless the arguments ask for a lazyfuse array on the current device, or for nothing."""
    if device is not None and device != (current := current_device()) and device != current.partition(":")[0]:
        raise ValueError(f"Device not understood. Only {current!r} is allowed, but received: {device!r}")
    if like is not None and not isinstance(like, _core.ndarray):
        raise TypeError(f"`like` must be a lazyfuse array, not {type(like).__name__}")
