"""Sources of random bits on the device. All that changes in one is its RandomSource, which is changed in place."""

import copy
import math
import operator
from typing import Any, ClassVar, Self

import numpy as np

from lazyfuse import _core
from lazyfuse._core import ndarray
from lazyfuse._devices import on_gpu
from lazyfuse.random._arguments import Extents, Size, extents
from lazyfuse.random._seeded import SeedSequence

STATE_VERSION = 1
_JUMP = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples stay as far apart as any can

# These rows add the element's position to the first counter themselves.
_TAKE_POSITIONS = frozenset(
    f"random_{name}" for name in ("uniform", "uniform32", "exponential", "exponential32", "normal32")
)


def _numbers(row: str, key: ndarray, first: Any, positions: ndarray | None, parameter: tuple[Any, ...]) -> ndarray:
    if row in _TAKE_POSITIONS:
        parameter = (0 if positions is None else positions,)
    elif positions is not None:
        first = positions.astype(np.uint64) + first
    values: ndarray = _core.internal_ufuncs[row](key, first, *parameter)
    return values


class BitGenerator:
    """A stream with a 64-bit key, made from the seed by NumPy's SeedSequence. Each number takes one counter."""

    def __init__(self, seed: Any = None) -> None:
        if type(self) is BitGenerator:
            raise NotImplementedError("BitGenerator is a base class and cannot be instantiated")
        self._source = _core.RandomSource()
        self._seed(seed)

    def _seed(self, seed: Any) -> None:
        sequence = seed if isinstance(seed, np.random.SeedSequence) else SeedSequence(seed)
        self.seed_seq = sequence
        self._move(int(sequence.generate_state(1, np.uint64)[0]), 0)

    @property
    def _seed_seq(self) -> np.random.SeedSequence:
        """NumPy's older name, by which Dask seeds each chunk."""
        return self.seed_seq

    def _move(self, key: int, counter: int) -> None:
        _core.spoil_trace()  # a replay only ever counts on
        self._source.key, self._source.next = key, counter

    def _draw(self, row: str, shape: Extents, *parameter: Any) -> ndarray:
        """An array from a row of the op table, for the next counters in C order."""
        raise NotImplementedError

    def random_raw(self, size: Size = None, output: bool = True) -> ndarray | None:
        """64 random bits for each element."""
        bits = self._draw("random_bits", extents(size), 0)
        return bits if output else None

    def spawn(self, n_children: int) -> list[Self]:
        """New generators whose streams are independent of this one's and of each other's."""
        return [type(self)(child) for child in self.seed_seq.spawn(n_children)]

    def advance(self, delta: int) -> Self:
        """Skip as many counters as a uniform draw of `delta` numbers takes."""
        self._move(self._source.key, (self._source.next + int(delta)) % 2**64)
        return self

    @property
    def state(self) -> dict[str, Any]:
        _core.spoil_trace()
        place = {"key": self._source.key, "counter": self._source.next}
        return {"bit_generator": type(self).__name__, "version": STATE_VERSION, "state": place}

    @state.setter
    def state(self, value: dict[str, Any]) -> None:
        if not isinstance(value, dict):
            raise TypeError("state must be a dict")
        if value.get("bit_generator") != type(self).__name__:
            raise ValueError(f"state must be for a {type(self).__name__} generator")
        if value.get("version") != STATE_VERSION:
            raise ValueError(f"this state has format {value.get('version')!r}, and lazyfuse reads {STATE_VERSION}")
        place = value.get("state")
        words = [place.get(name) if isinstance(place, dict) else None for name in ("key", "counter")]
        key, counter = (int(word) if isinstance(word, int | np.integer) else -1 for word in words)
        if not (0 <= key < 2**64 and 0 <= counter < 2**64):
            raise ValueError("state must hold a key and a counter from 0 to 2**64 - 1")
        self._move(key, counter)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.seed_seq,), self.state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class Philox4x32(BitGenerator):
    """The default: Philox4x32-10, computed inside whichever kernel uses the numbers, on either device."""

    def _draw(self, row: str, shape: Extents, *parameter: Any) -> ndarray:
        count = math.prod(shape)
        positions = _core.iota(count).reshape(shape) if shape else None
        return _numbers(row, *self._source.draw(count), positions, parameter)

    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is far along the same stream."""
        return copy.copy(self).advance(operator.index(jumps) * _JUMP)


class _VendorGenerator(BitGenerator):
    """Raw bits and uniforms are cuRAND's own. Any other number is drawn by Philox from a key that cuRAND gives it."""

    _number: ClassVar[int]  # in lf_vendor_generator

    def __init__(self, seed: Any = None) -> None:
        if not on_gpu():
            raise _core.DeviceError(
                f"{type(self).__name__} is cuRAND's and needs a GPU; Philox4x32 runs on the CPU too"
            )
        super().__init__(seed)

    def _draw(self, row: str, shape: Extents, *parameter: Any) -> ndarray:
        bits = self._source.draw_from_vendor(self._number, math.prod(shape)).reshape(shape)
        if row == "random_bits":
            return bits if shape else bits[()]
        if row == "random_uniform":
            return (bits >> 11).astype(np.float64) * 2.0**-53
        if row == "random_uniform32":
            return (bits >> 40).astype(np.float32) * 2.0**-24
        return _numbers(row, bits, 0, None, parameter)


class XORWOW(_VendorGenerator):
    """cuRAND's XORWOW."""

    _number = 0


class MRG32k3a(_VendorGenerator):
    """cuRAND's MRG32k3a."""

    _number = 1


class Philox4x3210(_VendorGenerator):
    """cuRAND's Philox4x32-10. It stores its numbers, and orders them otherwise than Philox4x32 does."""

    _number = 2
