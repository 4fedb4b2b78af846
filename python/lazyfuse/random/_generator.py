"""Generator and default_rng."""

import abc
from typing import Any, Self

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from lazyfuse._core import ndarray
from lazyfuse._hints import ArrayLike, DTypeLike
from lazyfuse._output import Output
from lazyfuse.random._arguments import Parameter, Size, refuse
from lazyfuse.random._bit_generators import BitGenerator, Philox4x32
from lazyfuse.random._continuous import Continuous
from lazyfuse.random._host import HostGenerator, draws_on_host
from lazyfuse.random._legacy import RandomState
from lazyfuse.random._multivariate import Multivariate
from lazyfuse.random._sampling import Sampling
from lazyfuse.random._seeded import PCG64


class Generator(Continuous, Multivariate, Sampling, metaclass=abc.ABCMeta):
    """NumPy's Generator, with lazy results. Over one of NumPy's bit generators it draws on the host."""

    def __new__(cls, bit_generator: Any) -> Any:
        if isinstance(bit_generator, np.random.BitGenerator):
            return HostGenerator(bit_generator)
        return super().__new__(cls)

    def __init__(self, bit_generator: BitGenerator | np.random.BitGenerator) -> None:
        if not isinstance(bit_generator, BitGenerator):
            raise TypeError(f"expected a bit generator, not {type(bit_generator).__name__}; default_rng takes a seed")
        self._bit_generator = bit_generator

    @property
    def bit_generator(self) -> BitGenerator:
        return self._bit_generator

    def _scipy_form(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self.generate_state(4)))

    def spawn(self, n_children: int) -> list[Self]:
        """New generators whose streams are independent of this one's and of each other's."""
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]

    def _width(self, low: Parameter, high: Parameter) -> Parameter:
        width = super()._width(low, high)
        refuse(width < 0, "high - low < 0")
        return width

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> ndarray:
        """Uniform from `low` up to `high`, or from 0 up to `low`. The top is included only with `endpoint`."""
        return self._integers(low, high, size, dtype, endpoint)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """`shuffle=False` permits any order, and the order is random even then."""
        return self._choice(a, size, replace, p, axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy of an array, or `arange(x)`, in a random order."""
        return self._permutation(x, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put an array or a list in a random order, in place."""
        self._shuffle(x, axis)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Output = None) -> Any:
        """Each slice along the axis in an order of its own."""
        return self._permuted(x, axis, out)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> ndarray:
        """Both methods give the same numbers."""
        refuse(method not in ("marginals", "count"), 'method must be "count" or "marginals".')
        return self._multivariate_hypergeometric(colors, nsample, size)


Generator.register(HostGenerator)
ISpawnableSeedSequence.register(Generator)  # so that `numpy.random.default_rng`, and with it SciPy's `rng`, takes one


def default_rng(seed: Any = None) -> Generator:
    """A Generator from a seed, a SeedSequence or a bit generator. A Generator is returned as it is."""
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, np.random.Generator):
        return Generator(seed.bit_generator)
    if isinstance(seed, RandomState | np.random.RandomState):
        return Generator(seed._bit_generator)
    if isinstance(seed, BitGenerator | np.random.BitGenerator):
        return Generator(seed)
    return Generator(PCG64(seed) if draws_on_host(seeded=seed is not None) else Philox4x32(seed))
