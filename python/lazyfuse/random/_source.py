"""What Generator and RandomState are built on."""

from typing import Any

import numpy as np

from lazyfuse import _ufuncs as uf
from lazyfuse._core import internal_ufuncs, ndarray
from lazyfuse._hints import DTypeLike, HostArray
from lazyfuse.random._arguments import FLOAT32, FLOAT64, Extents, Parameter, extents
from lazyfuse.random._bit_generators import BitGenerator

select = internal_ufuncs["where"]  # unlike numpy.where, it gives a scalar for scalars


class Source:
    """A bit generator, and the draws from it that the distributions are made of."""

    _bit_generator: BitGenerator

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,)

    def __str__(self) -> str:
        return f"{type(self).__name__}({type(self._bit_generator).__name__})"

    def __repr__(self) -> str:
        return f"{self} at 0x{id(self):X}"

    def generate_state(self, n_words: int, dtype: DTypeLike = np.uint32) -> HostArray:
        """The next draws, on the host. With this method it can seed NumPy's generators, as a SeedSequence does."""
        if np.dtype(dtype) not in (np.uint32, np.uint64):
            raise ValueError("only support uint32 or uint64")
        return self._with("bits", extents(n_words), 0).get().astype(dtype)

    def _standard(self, name: str, shape: Extents, dtype: np.dtype[Any] = FLOAT64) -> ndarray:
        return self._bit_generator._draw(f"random_{name}32" if dtype == FLOAT32 else f"random_{name}", shape)

    def _with(self, name: str, shape: Extents, parameter: Parameter) -> ndarray:
        return self._bit_generator._draw(f"random_{name}", shape, parameter)

    def _log_gamma_parts(self, shape: Extents, a: Parameter) -> tuple[ndarray, ndarray]:
        """x and y such that x - y / a is the logarithm of a gamma variate, which itself underflows for a small a."""
        return uf.log(self._with("gamma", shape, a + 1)), self._standard("exponential", shape)
