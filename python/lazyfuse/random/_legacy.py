"""RandomState, the older interface."""

import abc
import warnings
from typing import Any

import numpy as np

from lazyfuse._core import ndarray
from lazyfuse._fallback import to_host
from lazyfuse._hints import ArrayLike, DTypeLike
from lazyfuse._operands import left_in_place
from lazyfuse.random._arguments import Size, count, refuse
from lazyfuse.random._bit_generators import BitGenerator, Philox4x32
from lazyfuse.random._continuous import Continuous
from lazyfuse.random._host import HostRandomState, draws_on_host
from lazyfuse.random._multivariate import Multivariate
from lazyfuse.random._sampling import Sampling


class RandomState(Continuous, Multivariate, Sampling, metaclass=abc.ABCMeta):
    """NumPy's RandomState, with lazy results. A seed gives the same stream as it does to default_rng."""

    def __new__(cls, seed: Any = None) -> Any:
        # One made without a seed may be given one later, and so counts as seeded.
        if isinstance(seed, np.random.BitGenerator) or (
            not isinstance(seed, BitGenerator) and draws_on_host(seeded=True)
        ):
            return HostRandomState(to_host(seed))
        return super().__new__(cls)

    def __init__(self, seed: Any = None) -> None:
        self._bit_generator = seed if isinstance(seed, BitGenerator) else Philox4x32(seed)

    def _scipy_form(self) -> np.random.RandomState:
        return np.random.RandomState(np.random.PCG64(self.generate_state(4)))

    def seed(self, seed: Any = None) -> None:
        self._bit_generator._seed(seed)

    def get_state(self, legacy: bool = True) -> dict[str, Any]:
        """Always a dict, since NumPy's tuple is only for MT19937."""
        return self._bit_generator.state

    def set_state(self, state: dict[str, Any]) -> None:
        if isinstance(state, tuple | list):
            raise ValueError("this is a state of NumPy's; see lazyfuse.random.set_streams")
        self._bit_generator.state = state

    def random_sample(self, size: Size = None, dtype: DTypeLike = None) -> ndarray:
        """Uniform on [0, 1)."""
        return self.random(size, dtype)

    def rand(self, *shape: int, dtype: DTypeLike = None) -> ndarray:
        """Uniform on [0, 1), with an argument for each extent."""
        return self.random(shape or None, dtype)

    def randn(self, *shape: int, dtype: DTypeLike = None) -> ndarray:
        """Standard normal, with an argument for each extent."""
        return self.standard_normal(shape or None, dtype)

    def randint(
        self, low: ArrayLike, high: ArrayLike | None = None, size: Size = None, dtype: DTypeLike = int
    ) -> ndarray:
        """Uniform from `low` up to but not including `high`, or from 0 up to `low`."""
        return self._integers(low, high, size, dtype, False)

    def random_integers(self, low: int, high: int | None = None, size: Size = None) -> ndarray:
        """Uniform from `low` to `high` inclusive, or from 1 to `low`. NumPy deprecates it."""
        low, high = (1, low) if high is None else (low, high)
        message = f"This function is deprecated. Please call randint({low}, {high} + 1) instead"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        return self._integers(low, high, size, int, True)

    def tomaxint(self, size: Size = None) -> ndarray:
        """Uniform over the int64 values that are not negative."""
        return self._integers(2**63, None, size, np.int64, False)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> ndarray:
        """The good items among `nsample` drawn without replacement."""
        refuse(count(nsample, "nsample") < 1, "nsample < 1 or nsample is NaN")
        return super().hypergeometric(ngood, nbad, nsample, size, dtype)

    def choice(self, a: ArrayLike, size: Size = None, replace: bool = True, p: ArrayLike | None = None) -> Any:
        """Elements of `a`, or of `arange(a)`, with equal chances or the chances `p`."""
        items = left_in_place(a)
        refuse(items.ndim > 1, "a must be 1-dimensional")
        return self._choice(items, size, replace, p, 0)

    def permutation(self, x: ArrayLike) -> Any:
        """A copy of an array, or `arange(x)`, in a random order."""
        return self._permutation(x, 0)

    def shuffle(self, x: Any) -> None:
        """Put an array or a list in a random order, in place."""
        self._shuffle(x, 0)


RandomState.register(HostRandomState)
