"""The package's functions over the primitives, and the keywords and methods of ufuncs."""

import numpy as np
import pytest

import lazyfuse as lf
from support import assert_like_numpy, assert_same


def names(xp):
    rng = np.random.default_rng(0)
    return {
        "a": xp.asarray(rng.integers(-9, 9, (2, 3, 4)).astype(float)),
        "m": xp.asarray(rng.integers(-9, 9, (3, 4)).astype(float)),
        "i": xp.asarray(np.array([3, -1, 2, 0], np.int8)),
        "z": xp.asarray([1 + 2j, -3j, 4]),
        "inf": np.inf,
    }


SHAPES = """
    xp.reshape(a, (4, 6)), xp.ravel([[1, 2]]), xp.transpose(m), xp.swapaxes(a, 0, 2), xp.moveaxis(a, (0, 1), (-1, 0))
    xp.squeeze(m[None, :1]), m[None, :1].squeeze(0), xp.expand_dims(m, (0, -1)), xp.expand_dims(i[0], 0)
    xp.flip(m), xp.flip(a, (0, 2)), xp.broadcast_to(i, (2, 4)), xp.broadcast_to(1.5, 2), xp.matrix_transpose(m)
    xp.shape(a), xp.shape([m, m]), xp.shape(1), xp.ndim([[1]]), xp.ndim(a), xp.size(a), xp.size(a, -1), xp.size([])
    xp.swapaxes(m, 0, 2)
    xp.moveaxis(a, (0, 1), 0)
    xp.squeeze(m, 0)
    xp.expand_dims(m, 3)
    xp.flip(m, 2)
    xp.broadcast_to(m, (4,))
    xp.concatenate([i, [1.5]]), xp.concatenate((m, i), None), xp.concatenate(m), xp.concatenate([m, m], -1, dtype="f4")
    xp.stack([i, i + 1], 1), xp.stack([i[0], i[1]]), xp.concatenate([i, i], out=xp.zeros(8))
    xp.concatenate([])
    xp.concatenate([i, m])
    xp.concatenate([i[0], i[1]])
    xp.concatenate([i, i], 1)
    xp.concatenate([m, m], dtype=int)
    xp.stack([i, m])
    xp.roll(m, 1, 0), xp.roll(m, -5), xp.roll(m, (1, 2), (0, 1))
    xp.roll(m, (1, 1), 1), xp.roll(i, i[2]), xp.roll(m[:0], 1)
    xp.roll(m, 1, 2)
    xp.shares_memory(i[::2], i[1::2]), xp.may_share_memory(i[::2], i[1::2]), xp.shares_memory(m, m.T[::-1])
    xp.may_share_memory(m, m.copy()), xp.may_share_memory(m[0], m[1]), xp.may_share_memory(m, np.ones(2))
    xp.result_type(i, 1.0), xp.result_type(i, "u1"), xp.can_cast(i, "f2"), xp.iscomplexobj(z), xp.isrealobj([1])
    xp.can_cast("i4", None)
"""

PICKING = """
    xp.where(m > 0, m, 0), xp.where(i, 1, 2.5), xp.where([True, False, True, False], i, np.float32(1)), *xp.where(m > 3)
    xp.where(i, 1)
    xp.clip(m, -2, 3), m.clip(0), xp.clip(i, None, 1), m.clip(max=i), xp.clip(m, 0, 1, out=m)
    xp.sort(m), xp.sort(m, 0), xp.sort(m, None), xp.argsort(m, kind="stable"), i.argsort(), xp.sort([2, 1], stable=True)
    xp.sort(m, 2)
    xp.sort(m, kind="nonsense")
    *xp.nonzero(a > 4), *i.nonzero(), xp.flatnonzero(m > 4), xp.count_nonzero(m > 0, axis=0)
    xp.take(m, [0, 5]), xp.take(m, i, 1), m.take(2)
    m.take(1, 0), xp.take(i, [-9, 9], mode="clip"), i.take(i * 3, mode="wrap")
    xp.take(m, [12])
    xp.take(m, m)
    xp.dot(m, i), xp.dot(i, i), xp.dot(2, i), m.dot(m.T), xp.dot(a, a.mT), xp.dot(m[:, 0], a), xp.real(z), xp.imag(z)
    xp.dot(m, m)
"""

REDUCING = """
    xp.sum(a), a.sum((0, -1)), a.sum(1, keepdims=True), i.sum()
    i.sum(dtype="i1"), xp.prod(i[:3]), xp.sum([]), a.sum(())
    xp.min(m, 0), m.max(), xp.any(m > 7, 1), xp.all(m), xp.argmin(m), m.argmax(1, keepdims=True), xp.amax([1, 2])
    m.sum(0, out=xp.zeros(4, "f4")), i.sum(initial=2.5), m.sum(1, where=m > 0)
    m.max(1, initial=3), m[:0].min(0, initial=1)
    m.max(where=m < 0, initial=-inf), m.all(0, where=m != 0)
    m.argmax(0, xp.zeros(4, int)), (m / 4).sum(out=xp.zeros((), int))
    m.sum(2)
    m.sum((0, 0))
    m.sum([0])
    m.sum(0.0)
    m.sum(0, out=xp.zeros(3))
    m.sum(where=m)
    m.max(where=m > 0)
    m[:0].max()
    m[:0].argmax()
    m.argmax((0,))
    m.mean(), i.mean(), m.mean(0, "f4"), z.mean()
    (m > 0).mean(1), m.mean(1, where=m != 1), m.mean(dtype=int), m.mean(0, out=m[0])
    xp.full(5000, 1.1, "f2").sum(), xp.full(5000, 100, "f2").mean()
    xp.ones(3000).sum(dtype="f2"), m[m > 0].astype("f4").mean()
    xp.cumsum(m), i.cumsum(), m.cumsum(0, int), xp.cumprod(m, -1), xp.cumsum(i[0]), xp.cumsum(i, out=xp.zeros(4))
    xp.cumsum(m, 2)
    m.var(), xp.var(i), m.std(0, ddof=1), z.var()
    a.var((0, 2), keepdims=True), m.var(1, where=m != 1), xp.std(m, correction=1)
    xp.median(m), xp.median(a, (0, 2), keepdims=True), xp.median(i), xp.median(m, 0), xp.median([1, np.nan, 2])
    tuple(xp.linalg.norm(i, order) for order in (None, 0, 1, 2, 3, inf, -inf)), xp.linalg.norm(z), xp.linalg.norm(a)
    tuple(xp.linalg.norm(m, order) for order in ("fro", 1, -1, inf, -inf)), xp.linalg.norm(a, 1, (2, 0), True)
    xp.linalg.norm(a, 2)
    xp.linalg.norm(i, "fro")
    xp.linalg.norm(m, 3)
"""

UFUNCS = """
    xp.add.nin, xp.add.nout, xp.add.nargs, xp.add.identity
    xp.maximum.identity, xp.abs.__name__, repr(xp.modf), xp.mod is xp.remainder
    xp.add(i, 1, dtype="f4"), xp.add(i, 1, m)
    xp.add(i, 1.5, out=(i + 0,), casting="unsafe"), xp.add(m, 1, order="F").strides
    xp.negative(i, out=xp.ones(4), where=[1, 0, 1, 0]), xp.add([1], 2), xp.add(1, 2), xp.add(i, 1, out=None, where=True)
    xp.add(i)
    xp.add(i, i, i, i)
    xp.add(i, i, i, out=i)
    xp.add(i, i, out=[0] * 4)
    xp.add(i, i, out=(i, i))
    xp.add(i, 1.5, out=i)
    xp.add(m, m, out=m[0])
    xp.add(i, i, where=i, out=i)
    xp.add(i, i, casting="nonsense")
    xp.add(i, i, axis=0)
    xp.add(i, "text")
    xp.add.reduce(m), xp.maximum.reduce(m, None), xp.bitwise_or.reduce([1, 4])
    xp.logical_and.reduce(m, 1), xp.add.accumulate(m)
    xp.multiply.outer(i, m), xp.subtract.outer(2, [1, 2]), xp.maximum.accumulate(m, 1)
    xp.sqrt.reduce(m)
    xp.sqrt.outer(i, i)
    (xp.add.at(m, ([0, 0, 1], 2), 1), xp.subtract.at(i, [0, 0], [1, 2]), xp.maximum.at(m, [1, 1], i), m, i)
    *xp.divmod(m, 4), *xp.modf(m / 4), *xp.modf(i), *xp.frexp(m), *xp.divmod(i, 2, out=(i, i + 0)), *xp.modf(m / 4, m)
    xp.divmod(m, 4, out=m)
    *xp.frexp(3.0, xp.zeros(2), None), *xp.modf(3.5, None, xp.zeros(2)), *xp.divmod(i, 2, None, xp.zeros((2, len(i))))
    xp.divmod(7, 2, xp.zeros(3), xp.zeros(2))
    xp.divmod(7, 2, xp.zeros(1), xp.zeros(2))
    xp.matmul(m, i), xp.matmul(m, i, out=xp.zeros(3, "f4")), xp.matmul(i, i, dtype="f4")
"""


@pytest.mark.parametrize("source", [line.strip() for line in (SHAPES + PICKING + UFUNCS).splitlines() if line.strip()])
def test_exact(source):
    assert_like_numpy(source, names)


@pytest.mark.parametrize("source", [line.strip() for line in REDUCING.splitlines() if line.strip()])
def test_reduction(source):
    assert_like_numpy(source, names, rtol=1e-14)


def test_a_float32_mean_divides_by_the_exact_count():
    count = 2**24 + 1
    one_hot = (lf.arange(count) == 0).astype(np.float32)
    assert_same(one_hot.mean(), np.float32(1 / count))


def test_unsupported_arguments_raise():
    with pytest.raises(NotImplementedError):
        lf.ndarray(1, buffer=bytearray(8))


def test_clip_takes_ends_beyond_the_dtype():
    assert_same(lf.clip(lf.asarray([3, -1], np.int8), -500, 2), np.array([2, -1], np.int8))
