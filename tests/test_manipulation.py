"""Joining, splitting, editing, padding, diagonals and indexing functions, against NumPy."""

import numpy as np
import pytest

import lazyfuse as lf
from call_tables import check_line, lines
from support import assert_same, counting

VIEWS = """
    xp.atleast_1d(s); xp.atleast_1d(1, v); xp.atleast_2d(s, v, a); xp.atleast_3d(s, v, m, a); xp.atleast_1d(v[0])
    xp.broadcast_arrays(m, i, 1); xp.broadcast_arrays(); xp.broadcast_arrays(m, v)
    xp.fliplr(a); xp.flipud(v); xp.fliplr(v); xp.flipud(s); xp.rollaxis(a, 2); xp.rollaxis(a, 0, -1)
    xp.rollaxis(a, 0, 3); xp.rollaxis(a, 0, 4); xp.rot90(m); xp.rot90(m, 2); xp.rot90(a, -1, (2, 0)); xp.rot90(m, 4)
    xp.rot90(v); xp.rot90(m, 1, (0, -2)); xp.rot90(a, 1, (0, 1, 2))
    xp.split(m, 2, 1); xp.split(v, [1, 4, 9]); xp.split(v, i[:1]); xp.split(v, 2); xp.array_split(v, 3)
    xp.array_split(v, 7); xp.array_split(v, 0); xp.hsplit(m, [3]); xp.hsplit(v, 5); xp.vsplit(a, 2); xp.dsplit(a, 2)
    xp.hsplit(s, 1); xp.vsplit(v, 1); xp.dsplit(m, 1)
    xp.diagonal(m); m.diagonal(2); a.diagonal(-1, 2, 0); m.diagonal(9); none.diagonal(); xp.diag(m, -1)
    v.diagonal(); m.diagonal(0, 1, -1); m.diagonal(0, 0, 2); xp.diagonal(q).flags.writeable
    xp.lib.stride_tricks.sliding_window_view(v, 2); xp.lib.stride_tricks.sliding_window_view(a, (2, 2), (2, -1))
    xp.lib.stride_tricks.sliding_window_view(v, 6); xp.lib.stride_tricks.sliding_window_view(m, 2)
    xp.lib.stride_tricks.as_strided(v, (3, 2), v.strides * 2); xp.lib.stride_tricks.as_strided(m, writeable=False)
    xp.meshgrid(v, w, copy=False); [*xp.meshgrid(v, w, i, sparse=True, copy=False)]; xp.meshgrid(v, indexing="yx")
"""

COPIES = """
    xp.hstack([v, w, 1]); xp.hstack((m, m[:, :1])); xp.vstack([m, i]); xp.vstack(m); xp.dstack([m, m]); xp.dstack([v])
    xp.column_stack([w, m]); xp.vstack([v, v], dtype="i1"); xp.hstack([]); xp.vstack([v, w]); xp.hstack(x for x in m)
    xp.append(m, v); xp.append(m, m[:1], 0); xp.append(v, 1.5); xp.append(m, v, 0)
    xp.block([[m, w[:, None]], [i, 7]]); xp.block([v, 1, w]); xp.block(m); xp.block([[[w]], [[w]]])
    xp.block([v, [v]]); xp.block([]); xp.block((v, v)); xp.block([[m], [v]])
    xp.tile(v, 2); xp.tile(m, (2, 1, 3)); xp.tile(a, 2); xp.tile(s, 3); xp.tile(v, 1); xp.tile(v, 0); xp.tile(v, -1)
    xp.repeat(m, 2); m.repeat(3, 0); a.repeat([2], -1); s.repeat(2); v.repeat(0); v.repeat(1); v.repeat(-1)
    xp.repeat(w, [0, 2, 3]); m.repeat(i + 1, 1); w.repeat([0, 0, 0]); m.repeat(i, 1); v.repeat([1, 2]); m.repeat(2, 2)
    xp.resize(m, (5, 5)); xp.resize(m, 3); xp.resize(none, 2); xp.resize(v, (0, 2)); xp.resize(v, -1)
    xp.delete(v, 1); xp.delete(m, -1, 1); xp.delete(m, slice(1, 3), 1); xp.delete(a, slice(20, 2, -3)); xp.delete(v, 5)
    xp.delete(m, i, 1); xp.delete(v, [0, 0, 3]); xp.delete(v, []); xp.delete(v, v.real > 2); xp.delete(v, slice(3, 1))
    xp.delete(v, [0, 7]); xp.delete(v, [True]); xp.delete(v, [1.0, 2.0]); xp.delete(v, slice(None, None, 2))
    xp.insert(v, 2, 9); xp.insert(m, 1, w, 1); xp.insert(m, [1], w[:, None], 1); xp.insert(m, -3, 5, 0)
    xp.insert(v, 5, w); xp.insert(v, 6, 0); xp.insert(v, [[1]], 0); xp.insert(m, 1, v, 1); xp.insert(v, [0, 9], 1)
    xp.insert(v, [3, 1, 1, -1], [1, 2, 3, 4]); xp.insert(m, i, 0, 1)
    xp.insert(v, i + 4, 0); xp.insert(a, [2, 0], 7, 0); xp.concatenate([i.astype("f4"), 1.0], None)
    xp.insert(v, slice(0, 5, 2), w); xp.insert(v, [], 1)
    xp.trim_zeros(xp.pad(w, 2)); xp.trim_zeros(xp.pad(w, 2), "b"); xp.trim_zeros(v * 0); xp.trim_zeros([0, 1, 0], "F")
    xp.diag(v); xp.diag(w, -2); xp.diagflat(m[:2, :2], 1); xp.diag(a); xp.diag(v[:0], 1); xp.vander(w); xp.vander(m)
    xp.trace(m); a.trace(1, 1, 2); xp.trace(q, dtype=complex); xp.vander(w, 4, True); xp.vander(w, 0)
    xp.tril(m); xp.triu(a, 1); xp.tril(v, -1); xp.triu(s); xp.meshgrid(v, w); xp.meshgrid(w, m, indexing="ij")
"""

PADDING = """
    xp.pad(m, 1); xp.pad(m, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))); xp.pad(none, 1); xp.pad(m, 0)
    xp.pad(m > 2, 1, constant_values=((True, False), (True, True))); xp.pad(v * 0.5, 1, constant_values=None)
    xp.pad(v, (1, 2), constant_values=v[0]); xp.pad(s, 1); xp.pad(m, [[1], [2]], "empty").shape
    xp.pad(m, (2, 1), "edge"); xp.pad(m, 2, "wrap"); xp.pad(m, 2, "reflect"); xp.pad(m, 2, "symmetric")
    xp.pad(w, (7, 8), "wrap"); xp.pad(w, (7, 3), "reflect"); xp.pad(w, (3, 8), "symmetric"); xp.pad(w[:1], 2, "reflect")
    xp.pad(a, ((1, 0), (0, 0), (0, 2)), "wrap"); xp.pad(none, ((0, 0), (1, 1)), "edge"); xp.pad(none, 1, "edge")
    xp.pad(w, (7, 1), "reflect", reflect_type="odd"); xp.pad(m, 2, "symmetric", reflect_type="odd")
    xp.pad(m, 1, "maximum"); xp.pad(v, 2, "minimum", stat_length=(2, 9)); xp.pad(v, 1, "maximum", stat_length=0)
    xp.pad(q, (1, 2), "mean"); xp.pad(v, (4, 2), "linear_ramp", end_values=(1, 5)); xp.pad(m, 2, "linear_ramp")
    xp.pad(v.real, 1, "median", stat_length=4)
    xp.pad(m, -1); xp.pad(m, 1.5); xp.pad(m, 1, "nonsense"); xp.pad(m, 1, "edge", stat_length=1); xp.pad(m, (1, 2, 3))
"""

PICKING = """
    xp.take_along_axis(m, i[None], 1)
    xp.take_along_axis(m, i, None); xp.take_along_axis(a, np.ones((1, 1, 4), "u1"), 0)
    xp.take_along_axis(m, i, 0); xp.take_along_axis(v, i * 1.0, 0); xp.take_along_axis(v, i + 3, 0)
    xp.put_along_axis(m, i[None], 1, 0)
    xp.put_along_axis(v, i, q[0], 0); [(xp.put_along_axis(c, i, 7, None), c) for c in [m.copy()]]
    xp.put(m, [0, -1, 5], [7, 8]); m.put(i * 9, w, "wrap"); v.put(i * 9, 1, mode="clip"); v.put(5, 1); v.put([1], [])
    xp.put(none, 0, 1); xp.put([1], 0, 1); v.put(1, 1, "nonsense"); xp.broadcast_to(v, (2, 5)).put(0, 1)
    xp.putmask(m, m.real > 2, w); xp.putmask(m, [1, 0] * 6, 1); xp.putmask(m, [1], 1); xp.putmask(i, i, v * 1.0)
    xp.place(m, m.real > 2, w); xp.place(v, v.real > 2, 0); xp.place(v, v.real > 2, []); xp.place(v, [1], 0)
    xp.fill_diagonal(m, 9); xp.fill_diagonal(q, w); xp.fill_diagonal(a, 1); xp.fill_diagonal(v, 1)
    xp.fill_diagonal(tall, w, wrap=True); xp.fill_diagonal(a[:, :2, :2], [1, 2, 3]); xp.fill_diagonal(tall, 1)
    xp.choose(i % 3, m); xp.choose(i, [m, 1], mode="clip"); (i * 9).choose([m + k for k in range(17)], mode="wrap")
    (i % 2).choose(m[0], m[1]); (i % 1).choose(m[:1], mode="clip")
    xp.choose(1, [v, v * 2]); xp.choose(i, m); xp.choose([0], []); xp.choose([0, 0, 0], [w], out=v[:3])
    xp.select([m.real > 4, i > 0], [m, 1], -1); xp.select([i], [i]); xp.select([], []); xp.select([i > 0], [])
    xp.piecewise(v, [v.real < 1, v.real > 4], [lambda x: x * x, 3, xp.conj]); xp.piecewise(v, v.real > 9, [max])
    xp.piecewise(s, [True, False], [1, 2])
    xp.piecewise(w, [True, False, True], [5]); xp.piecewise(v, [v == 0], [1] * 3)
    xp.compress([0, 1], m, 0); m.compress(i > 0, 1); m.compress(i); w.compress([0, 1, 0, 0]); w.compress([0, 1, 0, 1])
    xp.extract(m.real > 2, m); xp.compress(m, m); xp.argwhere(a.real > 6); xp.argwhere(s); xp.argwhere(v)
"""

FLAT = """
    m.flat[5]; m.flat[-1]; m.flat[2:9:3]; m.flat[i]; m.flat[[[1], [0]]]; m.flat[m.ravel().real > 2]; m.flat[...]
    m.flat[12]; m.flat[0, 0]; m.flat[[12]]; len(a.flat); list(w.flat); m.flat.copy(); m.flat == 2; s.flat[0]; m.flat[[]]
    write(m.flat, 5, 1); write(m.flat, slice(1, None, 2), w[:2]); write(m.flat, i, [7, 8]); write(m.flat, 12, 1)
    write(m.flat, m.ravel().real > 2, w); setattr(a, "flat", v); setattr(m, "flat", 3); write(m.flat, ..., [])
    [(b.shape, b.size, b.nd, b.numiter, list(b), b.index) for b in [xp.broadcast(w[:2, None], [1, 2])]]
    xp.broadcast(v, w); xp.sum(m.flat); write(m.flat, ..., a.T.flat); xp.shape([[v[0], 1], (2, 3)]); xp.shape([v, w])
    [(f.behaved, f.carray, f["CA"], f == m.flags) for f in (m.flags, m.T.flags, q.diagonal().flags)]
    m.byteswap().tobytes(); m.byteswap().byteswap(); i.byteswap(True)
    m.getfield("u1", 1); m.getfield("c16", 1); i.setfield(7, "i2", 2); m.getfield(m.real.dtype)
    xp.apply_along_axis(lambda r: r[0] * r[-1], 1, a)
    xp.apply_along_axis(xp.diag, 0, m); xp.apply_along_axis(np.sum, 1, m)
    xp.apply_along_axis(xp.roll, -1, m, 1); xp.apply_along_axis(len, 1, none); xp.apply_along_axis(xp.cumsum, 0, m)
    xp.apply_over_axes(xp.sum, a, [0, -1]); xp.apply_over_axes(lambda x, k: x.ravel(), a, 0)
    xp.require(m, requirements="C"); xp.require(m, None, ["F", "W"])
    xp.require(v[1:], None, "O"); xp.require(m, None, "CF")
    xp.asarray_chkfinite(m); xp.asarray_chkfinite([1, np.inf]); xp.isfortran(m); xp.common_type(m, i); xp.iterable(s)
"""

POSITIONS = """
    xp.tri(3); xp.tri(2, 4, 1, bool); xp.tri(0); xp.diag_indices(3, 3); xp.diag_indices_from(q); xp.diag_indices_from(m)
    xp.tril_indices(3); xp.triu_indices(3, 1, 5); xp.tril_indices_from(m, -1); xp.triu_indices_from(m)
    xp.tril_indices(4, -9); xp.triu_indices(0); xp.triu_indices(4, -2, 2); xp.tril_indices(2, 5, 3); xp.tril_indices(-1)
    xp.triu_indices_from(v); xp.mask_indices(3, xp.triu, 1); xp.ix_([0, 1], i, [True, False, True], []); xp.ix_(m)
    xp.indices((2, 3)); xp.indices((2, 1, 2), "f4", sparse=True); xp.indices(()); xp.indices((-1,))
    xp.fromfunction(lambda y, x, k: y * k + x, (2, 3), dtype=int, k=10); xp.fromfunction(lambda x: x, (3,))
    xp.mgrid[:3, 1:6:2]; xp.mgrid[0:1:5j]; xp.mgrid[1:4]
    xp.mgrid[-1:1:3j, 0:1:0.3]; xp.ogrid[:2, 0:1:3j]; xp.ogrid[2:3:1j]
    xp.r_[1:4, 0, v]; xp.r_[0:1:3j, [1, 2]]; xp.r_["1", m, m]; xp.r_["0,2", w, w]; xp.r_["1,2,0", w, 1:4]
    xp.r_[i.astype("i1"), 1]; xp.r_["0,3,1", w, w]; xp.c_[w, m]; xp.c_[1, 2.5]; xp.r_[1, "0"]; xp.r_["x", 1]
    xp.ravel_multi_index((i % 3, [[1], [0]]), (3, 2)); xp.ravel_multi_index((i, i), (2, 2), ("clip", "wrap"), "F")
    xp.ravel_multi_index((1, 2), (3, 4)); xp.ravel_multi_index((i, i), (3, 3)); xp.ravel_multi_index((i,), (3, 3))
    xp.unravel_index(i + 9, (3, 4)); xp.unravel_index(m.argmax(), m.shape); xp.unravel_index([5, 7], (2, 2, 2), "F")
    xp.unravel_index(12, (3, 4)); xp.unravel_index(i, 9); xp.unravel_index([1.0], 3); xp.unravel_index(0, ())
    xp.packbits(a > 2); xp.packbits(i, bitorder="little")
    xp.packbits(a > 2, 1); xp.packbits(v); xp.packbits(none > 0, 0)
    xp.unpackbits(i.astype("u1")); xp.unpackbits(abs(m).astype("u1"), 0, -3, "little"); xp.unpackbits(i)
    xp.unpackbits(i.astype("u1"), count=35); xp.unpackbits(i.astype("u1"), count=-33); xp.packbits(i, None, "middle")
    xp.min_scalar_type(i[2]); xp.min_scalar_type(v); xp.mintypecode("fd"); xp.base_repr(i[0] * 9, 16)
    xp.binary_repr(i[2], 4); xp.format_float_positional(v[0] / 3, 3); xp.format_float_scientific(v[0], precision=2)
    xp.frombuffer(bytes(range(8)), "u2", 2, 2); xp.frombuffer(bytes(3))
    xp.frombuffer(i + 1, "i4"); xp.fromiter(w, "f4")
    xp.fromiter(range(3), int, 4); xp.fromstring("1, 2.5", sep=","); [(k, x.item()) for k, x in xp.ndenumerate(m)]
"""

INEXACT = """
    xp.logspace(0, 2, 5); xp.logspace(w, 3, 4, False, 2.0, axis=1); xp.logspace(1, 2, 3, base=[2, 3], axis=-1)
    xp.logspace(0, 2.1, 3, dtype=int); xp.geomspace(1, 1000, 4)
    xp.geomspace(-8, -1, 3, False, "f4"); xp.geomspace(0, 1)
    xp.geomspace(1j, 100j, 3); xp.geomspace(abs(w) + 1, 50, 3, axis=1); xp.geomspace(2, 3, 1); xp.geomspace(2, 3, 0)
    xp.emath.sqrt(i); xp.emath.sqrt(abs(v)); xp.emath.log(-2.0); xp.emath.log2([-4, 8]); xp.emath.log10(np.float32(-3))
    xp.emath.logn(2, [-4, 8]); xp.emath.power([2, 4], -1); xp.emath.power([-2.0, 4], 1.5); xp.emath.arccos(i)
    xp.emath.arcsin([0.5]); xp.emath.arctanh([0.5, 2])
"""


@pytest.mark.parametrize("line", lines(VIEWS + COPIES + PADDING + PICKING + FLAT) + lines(POSITIONS))
def test_calls_match_numpy(line):
    check_line(line)


@pytest.mark.parametrize(("dtype", "layout"), [("i2", "F"), ("c8", "strided")])
@pytest.mark.parametrize("line", lines(VIEWS + COPIES + PADDING + PICKING + FLAT))
def test_calls_match_numpy_for_other_dtypes_and_layouts(line, dtype, layout, unfused):
    check_line(line, dtype, layout)


@pytest.mark.parametrize("line", lines(INEXACT))
def test_inexact_calls_are_close_to_numpy(line):
    check_line(line, rtol=1e-6 if "f4" in line or "32" in line else 1e-14)


@pytest.fixture
def unfused():
    """Single operations share their kernels between tests."""
    previous = lf.set_fusion("off")
    yield
    lf.set_fusion(previous)


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
def test_padding_every_side_takes_two_kernels_at_most(mode):
    host = np.arange(40 * 50 * 60.0).reshape(40, 50, 60)
    cube = lf.asarray(host)
    with counting() as counts:
        lf.eval(padded := lf.pad(cube, 2, mode))
    assert counts.kernels_launched <= 2
    assert_same(padded, np.pad(host, 2, mode))


def test_grids_triangles_and_windows_fuse_into_their_reduction():
    x = lf.asarray(np.arange(100.0))
    windows = lf.lib.stride_tricks.sliding_window_view(x, 10)
    for make, expected in [
        (lambda: lf.hypot(*lf.meshgrid(x, x * 0)).sum(), 495000),
        (lambda: lf.tril(lf.tile(x, (100, 1))).sum(), 166650),
        (lambda: windows.max(1), np.arange(9.0, 100)),
    ]:
        with counting() as counts:
            lf.eval(result := make())
        assert counts.kernels_launched == 1
        assert (result.get() == expected).all()


def test_strides_cannot_leave_the_buffer_or_split_an_element():
    x = lf.arange(4.0)
    with pytest.raises(ValueError):
        lf.lib.stride_tricks.as_strided(x, (5,), (8,))
    with pytest.raises(NotImplementedError):
        lf.lib.stride_tricks.as_strided(x, (2,), (4,))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (3, 4), (0,)])
def test_resizing_in_place_keeps_the_start_of_memory(shape, order):
    host = np.array([[1, 2, 3], [4, 5, 6]], order=order)
    array = lf.asarray(host)
    doubled = array * 2
    array.resize(shape)
    host.resize(shape, refcheck=False)
    assert_same((array, doubled), (host, np.array([[2, 4, 6], [8, 10, 12]])))


def test_an_array_with_views_is_resized_only_when_told_to():
    array = lf.arange(4)
    view = array[1:]
    with pytest.raises(ValueError, match="referenced"):
        array.resize(8)
    with pytest.raises(ValueError, match="own"):
        view.resize(8)
    array.resize(2, 3, refcheck=False)
    assert (array.tolist(), view.tolist()) == ([[0, 1, 2], [3, 0, 0]], [1, 2, 3])


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        "xp.tile(['a', 'b'], 2)",
        "xp.hstack([['a'], ['bc']])",
        "xp.full(2, 'a')",
        "xp.full_like(xp.ones(2), 'a', 'U1')",
        "xp.where(xp.arange(2) > 0, 'yes', 'no')",
        "xp.flip(['a', 'b'])",
        "xp.take(['a', 'b'], xp.ones(3, int))",
        "xp.zeros(2, 'i4,f4')",
        "xp.fromiter('ab', 'U1')",
        "xp.arange('2020-01', '2020-03', dtype='M8[M]')",
        "xp.pad(xp.ones(2), 1, lambda vector, *rest: vector.fill(7))",
    ],
)
def test_what_the_device_cannot_do_is_a_counted_fallback(call):
    with counting() as counts:
        got = eval(call, {"xp": lf})
    assert counts.host_fallbacks == 1
    np.testing.assert_array_equal(lf.asnumpy(got), eval(call, {"xp": np}), strict=True)


def test_forms_that_numpy_gained_after_2_0():
    a = lf.asarray([[0, 0, 0], [0, 5, 7]])
    assert [column.tolist() for column in lf.unstack(a, axis=1)] == [[0, 0], [0, 5], [0, 7]]
    assert all(lf.shares_memory(row, a) for row in lf.unstack(a))
    assert (lf.trim_zeros(a).tolist(), lf.trim_zeros(a, axis=1).tolist()) == ([[5, 7]], [[0, 0], [5, 7]])
    assert lf.pad(a, {-1: (0, 1)}, "wrap").tolist() == [[0, 0, 0, 0], [0, 5, 7, 0]]
    assert lf.take_along_axis(a, lf.asarray([[1], [2]])).tolist() == [[0], [7]]
    assert lf.insert(a[1], lf.asarray([True, False, True]), 9).tolist() == [9, 0, 5, 9, 7]
    with pytest.raises(ValueError):
        lf.unstack(a[0, 0])


def test_numpys_own_functions_stay_on_the_device():
    x = lf.arange(4)
    with counting() as counts:
        sums = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), 3).sum(1)
    assert (counts.host_fallbacks, counts.bytes_to_host) == (0, 0)
    assert sums.tolist() == [1, 3, 6, 5]


def test_what_the_host_already_knows_is_not_asked_of_the_device():
    x = lf.arange(6.0)
    with counting() as counts:
        lf.triu_indices(5, 1), lf.tril_indices(5), lf.insert(x, [1, 3], 0), lf.insert(x, x.argsort(), 0)
        lf.average(x, weights=[1, 2, 3, 4, 5, 6]), lf.shape([(x[0], x[1])]), lf.negative(x.flat)
        x.compress([0, 1]), lf.extract(np.arange(6) > 2, x), lf.ix_([True, False]), x.take([x.argmin(), x.argmax()])
    assert counts.bytes_to_host == 0


def test_insert_refuses_a_position_before_the_front():
    for positions in ([-4, 1], lf.asarray([-4, 1])):
        with pytest.raises(IndexError):
            lf.insert(lf.arange(3), positions, 0).get()


def test_ndmax_limits_the_nesting():
    assert lf.array([[1, 2]], ndmax=2).shape == (1, 2)
    for options in ({"ndmax": 1}, {"ndmax": 2, "ndmin": 3}):
        with pytest.raises(ValueError):
            lf.array([[1, 2]], **options)


def test_an_object_may_wrap_an_array_on_the_device():
    class Field:
        values = lf.arange(3)

        def __array__(self, dtype=None, copy=None):
            return lf.asarray(self.values, dtype)

    with counting() as counts:
        copied, total = lf.array(Field(), float), lf.sum(Field())
        lf.array(Field())[0] = 9
    assert counts.bytes_to_host == 0
    assert_same((copied, total, Field.values), (np.arange(3.0), 3, np.arange(3)))
