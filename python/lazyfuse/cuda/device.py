"""Devices. Where there is no GPU, the CPU is device 0."""

import functools
import operator
from typing import Any, Self

from lazyfuse import _core
from lazyfuse._devices import on_gpu
from lazyfuse.cuda import _driver, _state, runtime
from lazyfuse.cuda._attributes import ATTRIBUTES

__all__ = ["Device", "get_device_id"]


def get_device_id() -> int:
    """The number of this thread's device."""
    return _core.device_ordinal()


@functools.total_ordering
class Device:
    """A device, by default the current one. New arrays are made on it inside `with device:`, or after `use()`.

    It equals its name, such as 'cuda:0' or 'cpu'.
    """

    __module__ = "lazyfuse.cuda"
    id: int

    def __init__(self, device: Any = None) -> None:
        if isinstance(device, str):
            kind, _, number = device.partition(":")
            if kind != _core.device_info()["target"] or (number and not number.isdecimal()):
                raise ValueError(f"Device not understood: {device!r}")
            device = int(number) if number else None
        self.id = (
            get_device_id() if device is None else device.id if isinstance(device, Device) else operator.index(device)
        )

    @classmethod
    def from_pci_bus_id(cls, pci_bus_id: str) -> Self:
        return cls(runtime.deviceGetByPCIBusId(pci_bus_id))

    def __int__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return f"cuda:{self.id}" if on_gpu() else "cpu"

    def __repr__(self) -> str:
        return "<CPU Device>" if str(self) == "cpu" else f"<CUDA Device {self.id}>"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Device):
            return self.id == other.id
        return str(self) == other if isinstance(other, str) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return self.id < other.id if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __enter__(self) -> Self:
        _state.enter(self.id)
        return self

    def __exit__(self, *exception: object) -> None:
        _state.leave(restores_stream=False)

    def use(self) -> Self:
        """Make it this thread's device."""
        runtime.setDevice(self.id)
        return self

    def synchronize(self) -> None:
        """Submit all pending work, and wait for this device."""
        with self:
            runtime.deviceSynchronize()

    @property
    def compute_capability(self) -> str:
        """Such as '90'."""
        parts = ("ComputeCapabilityMajor", "ComputeCapabilityMinor")
        return "".join(str(runtime.deviceGetAttribute(ATTRIBUTES[part], self.id)) for part in parts)

    @property
    def mem_info(self) -> tuple[int, int]:
        """The free and the total bytes."""
        with self:
            return runtime.memGetInfo()

    @property
    def attributes(self) -> dict[str, int]:
        """Those that the driver knows, by the CUDA runtime's names."""
        return _driver.device_attributes(self.id)

    @property
    def pci_bus_id(self) -> str:
        return runtime.deviceGetPCIBusId(self.id)
