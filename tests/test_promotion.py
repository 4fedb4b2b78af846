"""Result dtypes and type errors against NumPy. They are settled when an operation is recorded, so no kernel runs."""

import itertools

import numpy as np
import pytest

import lazyfuse as lf
from elementwise_cases import DTYPES, UFUNC_NAMES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SCALARS = [True, 1, 1.0, 1j, np.uint8(1), np.float64(1)]

# NumPy 2.0 alone rounds integers as floats.
KEEP_INTEGERS = {"floor", "ceil", "trunc"}


@pytest.fixture(scope="module")
def pairs():
    """Each kind of operand, as NumPy's and as ours."""
    return [(np.ones(2, dtype), lf.asarray(np.ones(2, dtype))) for dtype in DTYPES] + [(s, s) for s in SCALARS]


def outcome(function, *arguments, **options):
    try:
        result = function(*arguments, **options)
    except TypeError:
        return "TypeError"
    except OverflowError:
        return "OverflowError"
    return [str(array.dtype) for array in (result if isinstance(result, tuple) else [result])]


def compare(name, combinations, **options):
    for combination in combinations:
        theirs, ours = zip(*combination, strict=True)
        if any(isinstance(x, np.ndarray) for x in theirs):
            want = outcome(getattr(np, name), *theirs, **options)
            assert outcome(getattr(lf, name), *ours, **options) == want, (theirs, options)


def ufunc_names():
    return [name for name in UFUNC_NAMES if name not in KEEP_INTEGERS or np.floor(1).dtype.kind == "i"]


@pytest.mark.parametrize("name", ufunc_names())
def test_ufunc(name, pairs):
    compare(name, itertools.product(pairs, repeat=getattr(np, name).nin))


@pytest.mark.parametrize("name", ["add", "divide", "less", "absolute", "sqrt", "logical_and", "bitwise_count", "ldexp"])
def test_dtype_argument(name, pairs):
    for dtype in DTYPES:
        compare(name, itertools.product(pairs, repeat=getattr(np, name).nin), dtype=dtype)


def test_where(pairs):
    compare("where", itertools.product(pairs[:1], pairs, pairs))


def test_clip(pairs):
    compare("clip", itertools.product(pairs[: len(DTYPES)], pairs, pairs))


@pytest.mark.parametrize("name", ["add", "divide", "less", "maximum", "arctan2"])
def test_python_integers_out_of_range(name, pairs):
    numbers = [(n, n) for n in (-1, 128, 300, 2**31, 2**63, -(2**63) - 1, 10**400, -(10**400))]
    compare(name, itertools.product(pairs[1 : len(DTYPES)], numbers))


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_casting_rules(casting, pairs):
    for (theirs, ours), to in itertools.product(pairs[: len(DTYPES)], DTYPES):
        assert outcome(ours.astype, to, casting=casting) == outcome(theirs.astype, to, casting=casting), (theirs, to)
