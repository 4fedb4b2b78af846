"""Results with no axes act as NumPy's scalars while they stay lazy; 0-d arrays act as NumPy's 0-d arrays."""

import copy
import dataclasses
import itertools
import json
import math
import numbers
import operator
import pickle
from array import array
from collections import UserList, deque
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import lazyfuse as lf
from support import DTYPES, assert_like_numpy, assert_same, counting


def names(xp):
    reals, integers = xp.asarray([1.5, 2.25, -3.0]), xp.asarray([3, 1, 2])
    values = {"s": reals[1], "n": integers[0], "b": (reals > 0)[0], "c": (reals * 1j)[0], "d": xp.asarray(2.25)}
    values |= {cls.__name__: cls for cls in (array, deque, UserList, timedelta, Decimal, Fraction)}
    return values | {"v": reals, "math": math, "json": json, "operator": operator, "copy": copy, "pickle": pickle}


@pytest.mark.parametrize(
    "source",
    """
    s, n, b, c, d, v.sum(), v.argmax(), v.mean(), v[..., 0], v @ v, xp.negative(2.0), xp.where(True, 1, 2)
    s + 1, d + 1, -d, d[()], d[...], s[()], s[...], s[None], s.T, d.T, s.copy(), d.copy(), s.astype(int), d.astype(int)
    c.real, c.imag, s.imag, s.reshape(1), d.reshape(()), xp.asarray(s), xp.array([s, n]), s.sum(), d.sum(0), d.max(-1)
    float(s), int(s), complex(s), bool(s), float(n), operator.index(n)
    complex(c), int(b), float(d), s.item(), s.tolist()
    round(s), round(s, 1), round(n), math.floor(s), math.trunc(s), math.sqrt(s), s.is_integer(), list(range(n))
    hash(s), hash(n), hash(c), {3: "found"}[n], [0] * n, n * (1, 2), "ab" * n, [5, 6, 7, 8][n]
    repr(s), repr(n), repr(b), repr(c), repr(d), str(s), str(d), f"{s:.1f} {n:03d} {d:6.3f} {b} {c}", "%d %g" % (n, s)
    np.array([s, s]).tolist(), np.zeros(n).shape, np.arange(5)[n], np.float32(s), xp.zeros(n), xp.zeros((n, 2))
    copy.copy(s), copy.deepcopy(d), pickle.loads(pickle.dumps(s)), pickle.loads(pickle.dumps(d))
    xp.isscalar(s), xp.isscalar(d), s.shape, s.ndim, s.size, s.flags.writeable, d.flags.writeable, s.base
    n.bit_count(), bytes(n), bytes(v), xp.fft.fftfreq(n + 1), xp.fft.rfftfreq(n + 1, 2), xp.fft.fftshift(v, n - 3)
    n == Fraction(3), Fraction(3) != n, s < Decimal(3), s * Fraction(1, 3), n * timedelta(1), timedelta(1) / s
    v + deque([1, 2, 3]), deque([1, 2, 3]) - v, v == deque([1.5, 0, 0]), v * array("i", [1, 2, 3]), n * deque([1])
    v + UserList([1, 2, 3]), v == UserList([1.5, 0, 0]), v - bytearray(b"abc"), s + UserList([1, 2]), n * b"a"
    operator.iadd(v[1:], deque([1, 2])), v
    v @ deque([1, 2, 3]), UserList([1, 2, 3]) @ v, divmod(v, deque([1, 2, 4])), divmod(array("i", [1, 2, 3]), v)
    operator.imatmul(v[None, 1:], deque([[0, 1], [2, 0]])), v
    divmod(v, {1})
    divmod("abc", v)
    s.as_integer_ratio(), s.hex(), n.numerator, n.denominator, Fraction(n), Fraction(7, 2) > n, hasattr(s, "numerator")
    hasattr(v, "is_integer"), hasattr(d, "hex"), np.isscalar(s), np.isscalar(d), json.dumps(s, default=float, indent=1)
    xp.random.SeedSequence([n, 1]).spawn(1)[0].pool.tolist(), xp.random.PCG64(n).state, xp.random.SeedSequence(n).state
    json.dumps({"s": s, "v": list(v)}), json.dumps([s], indent=1)
    json.dumps(n)
    json.dumps(d)
    v + {1}
    v + None
    v + "a"
    xp.fft.fftfreq(s)
    operator.index(s)
    operator.index(d)
    hash(d)
    round(d)
    len(s)
    iter(s)
    s[0]
    d.sum(1)
    d.mean(0)
    operator.setitem(s, (), 1)
    xp.add(s, 1, out=s)
    """.strip().splitlines(),
    ids=str.strip,
)
def test_expression(source):
    assert_like_numpy(source.strip(), names)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_scalar_is_an_instance_of_its_kind(dtype):
    kinds = (np.generic, np.bool, np.integer, np.unsignedinteger, np.floating, np.complexfloating, np.float32)
    kinds += (numbers.Number, numbers.Real, numbers.Integral)
    scalar, array = lf.zeros(1, dtype)[0], lf.zeros((), dtype)
    assert [isinstance(scalar, kind) for kind in kinds] == [isinstance(dtype.type(0), kind) for kind in kinds]
    assert not isinstance(array, kinds)
    assert not isinstance(scalar, int | float | complex)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_scalar_can_be_a_fields_default(dtype):
    settings = dataclasses.make_dataclass("Settings", [("scale", float, lf.ones(1, dtype)[0])])
    assert dataclasses.astuple(settings()) == (1,)


@pytest.mark.parametrize(
    "name", "equal not_equal less less_equal greater greater_equal add divide abs sign floor square log2 frexp".split()
)
def test_integers_beyond_int64_alone_give_numpys_answers(name):
    def outcome(function, operands):
        try:
            return repr(np.asarray(function(*operands)))
        except (OverflowError, TypeError) as error:
            return type(error)

    integers = [3, 2**63, 2**63 + 1, 2**70, 2**70 + 1, -(2**70), 10**400]
    with counting() as counts:
        for operands in itertools.product(integers, repeat=getattr(np, name).nin):
            if set(operands) != {3}:
                assert outcome(getattr(lf, name), operands) == outcome(getattr(np, name), operands), operands
    assert counts.host_fallbacks == 0


def test_in_place_operators_rebind_a_scalar_and_write_a_0d_array():
    a = lf.asarray([1, 2])
    scalar = same_scalar = a[0]
    view = same_view = a[..., 1]
    scalar += 0.5
    view *= 10
    assert view is same_view
    assert_same((scalar, same_scalar, a), (1.5, 1, np.array([1, 20])))


def test_no_write_reaches_a_scalar():
    a = lf.asarray([1.0, 2.0])
    scalar = a[0]
    a[0] = 5
    for derived in (scalar[...], scalar[None], scalar.reshape(1), scalar.ravel(), lf.asarray(scalar)):
        derived[...] = 7
    with pytest.raises(ValueError):
        lf._core.broadcast_to(scalar, 1).flags.writeable = True
    assert float(scalar) == 1


def test_scalars_stay_lazy():
    a = lf.asarray(np.arange(8.0))
    with counting() as counts:
        total = a.sum()
        total += a[a.argmax()] * a[a > 2].mean() + a[a > 5].sum()
        a[0] = total / 2
        lf.full(2, total), lf.linspace(0, total), lf.logspace(0, 1, base=total), a.flat[a.argmin()]
    assert counts.bytes_to_host == 0
    assert_same(total, 28 + 7 * 5.0 + 13)


def test_a_nan_scalar_is_found_again_in_a_set():
    nan = lf.asarray([np.nan])[0]
    assert nan in {nan}


def test_writing_a_scalar_changes_nothing_else():
    a = lf.asarray([-1.0, 2.0])
    first, second = a[0], a[1]
    earlier, view = first * 2, first[None]
    for scalar in first, second:
        scalar[scalar < 0] = 7
    assert (first, second, earlier, view.tolist(), a.tolist()) == (7, 2, -2, [-1], [-1, 2])
    first[...] -= 1
    assert lf.isscalar(first) and first == 6
