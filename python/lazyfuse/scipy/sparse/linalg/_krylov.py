"""What the iterative methods share: their arguments, orthogonal bases, and running ahead of the host.

A method is a generator of steps that never reads a value. `read_ahead` submits several steps, fetches the figures of
all of them in one wait, and hands them out in order. So the method stops at exactly the step at which SciPy's would,
and the few steps beyond it are thrown away.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

import lazyfuse as lf
from lazyfuse import _core
from lazyfuse._core import ndarray, where
from lazyfuse._devices import on_gpu
from lazyfuse._hints import HostArray
from lazyfuse._statistics import squared_magnitude
from lazyfuse.scipy.sparse._arguments import read_dense
from lazyfuse.scipy.sparse.linalg._operators import LinearOperator, Map, as_square_operator, working_dtype

# A wait idles a GPU for about as long as a step takes, so beyond this many steps to a wait little is gained.
_MOST_STEPS_AHEAD = 16
# Each step ahead holds a vector. Steps on vectors that this limit restricts are long beside a wait.
_MOST_BYTES_AHEAD = 256 << 20
# One more step is run ahead for each so many done, which bounds the share that is thrown away.
_STEPS_TO_EARN_ONE = 8
# The fuser unrolls a short sum, so each length up to 16 would be a kernel of its own.
_BASIS_ROWS_AT_A_TIME = 8


class Step(NamedTuple):
    figures: tuple[ndarray, ...]  # scalars and vectors that the host wants
    result: Any = None  # handed out with them
    state: tuple[ndarray, ...] = ()  # what the next step starts from, which is submitted with the figures


def steps_ahead(vector: ndarray, callback: Any = None) -> int:
    """A wait costs the CPU nothing, and a callback must see no work beyond its own step."""
    if callback is not None or not on_gpu():
        return 1
    return max(1, min(_MOST_STEPS_AHEAD, _MOST_BYTES_AHEAD // max(vector.nbytes, 1)))


def read_ahead(
    steps: Iterable[Step], most: int, width: int, dtype: Any = np.float64, done: int = 0
) -> Iterator[tuple[HostArray, Any]]:
    """Each step's figures, end to end in a host vector of `width` elements, and its result."""
    steps, log = iter(steps), lf.zeros((_MOST_STEPS_AHEAD, width), dtype)
    while True:
        results: list[Any] = []
        for step in itertools.islice(steps, min(most, 1 + done // _STEPS_TO_EARN_ONE)):
            start = 0
            for figure in step.figures:
                log[len(results), start : start + figure.size] = figure
                start += figure.size
            _core.eval(log, *step.state)
            results.append(step.result)
        if not results:
            return
        done += len(results)
        yield from zip(log[: len(results)].get(), results, strict=True)


def inner(a: ndarray, b: ndarray) -> ndarray:
    return ((a.conj() if a.dtype.kind == "c" else a) * b).sum()


def squared_length(vector: ndarray) -> ndarray:
    return squared_magnitude(vector).sum()


def length(vector: ndarray) -> ndarray:
    size: ndarray = lf.sqrt(squared_length(vector))
    return size


def reciprocal(scalar: ndarray) -> ndarray:
    """Zero for zero, so that the steps after a breakdown stay finite."""
    return (scalar != 0) / where(scalar == 0, 1, scalar)


class Basis:
    """Vectors as the rows of a matrix. The rows not yet set are zero."""

    def __init__(self, capacity: int, size: int, dtype: np.dtype[Any]) -> None:
        self.rows = lf.zeros((self.room_for(capacity), size), dtype)

    @staticmethod
    def room_for(count: int) -> int:
        return count + -count % _BASIS_ROWS_AT_A_TIME

    def project_out(self, count: int, vector: ndarray, weighted: ndarray) -> tuple[ndarray, ndarray]:
        """The vector less its parts along the first rows, and those parts. `weighted` is its image in the metric."""
        rows = self.rows[: self.room_for(count)]
        parts = (rows.conj() if rows.dtype.kind == "c" else rows) @ weighted
        return vector - parts @ rows, parts

    def combine(self, weights: HostArray) -> ndarray:
        """The sum of the first rows with these weights, or one sum for each row of weights."""
        padded = np.zeros((*weights.shape[:-1], len(self.rows)), self.rows.dtype)
        padded[..., : weights.shape[-1]] = weights
        return lf.asarray(padded) @ self.rows


def read_limit(given: Any, default: int) -> int:
    """A number of iterations, which programs also write as 1e4 or as infinity."""
    return default if given is None else math.ceil(min(float(given), 2**53))


def read_vector(name: str, given: Any, size: int) -> ndarray:
    vector = read_dense(given)
    if (vector.shape or (1,)) not in ((size,), (size, 1)):
        raise ValueError(f"{name} has shape {vector.shape}, but the matrix needs a vector of length {size}")
    return vector.reshape(size)


class System:
    """`A x = b` with a preconditioner and a first guess, all in one dtype."""

    def __init__(self, A: Any, b: Any, x0: Any, M: Any) -> None:
        self.A = as_square_operator(A)
        self.M: LinearOperator | None = None if M is None else as_square_operator(M)
        if self.M is not None and self.M.shape != self.A.shape:
            raise ValueError("matrix and preconditioner have different shapes")
        given = read_vector("b", b, self.A.shape[0])
        self.dtype = working_dtype(self.A, given)
        self.eps = float(np.finfo(self.dtype).eps)
        self.b = given.astype(self.dtype)
        self.multiply = self.A._repeated(self.dtype)
        self.precondition: Map = (lambda vector: vector) if self.M is None else self.M._repeated(self.dtype)
        if x0 is None:
            self.x, self.residual = lf.zeros_like(self.b), self.b
            return
        if isinstance(x0, str) and x0 != "Mb":
            raise ValueError("x0 must be a vector or 'Mb'")
        guess = self.precondition(self.b) if isinstance(x0, str) else read_vector("x0", x0, self.b.size)
        self.x = guess.astype(self.dtype)
        self.residual = self.b - self.multiply(self.x)

    def measure(self, name: str, rtol: float, atol: Any) -> tuple[float, float, float]:
        """The lengths of `b` and of the first residual, and the length of residual that is small enough."""
        if atol is None or isinstance(atol, str) or atol < 0:
            raise ValueError(f"{name} was called with atol={atol}; it must be a real, non-negative number")
        b_size, residual_size = lf.stack([length(self.b), length(self.residual)]).tolist()
        return b_size, residual_size, max(float(atol), float(rtol) * b_size)
