"""scipy.linalg against SciPy. Stacks are compared matrix by matrix, since older SciPy takes only one."""

import numpy as np
import pytest
import scipy.linalg

import lazyfuse as lf
from lazyfuse.scipy import linalg
from support import assert_like_numpy, assert_same, has_libraries
from test_linalg import LAYOUTS, adjoint, assert_close, every_dtype, positive_definite, random, well_conditioned

needs_libraries = pytest.mark.skipif(not has_libraries(), reason="the simulator has no cuSOLVER")

SYSTEMS = [(5, 5), (1, 1), (70, 70), (7, 5, 5), (2, 70, 70)]


def names(xp):
    arrays = {
        "a": random((5, 5)),
        "z": random((5, 5), "c16"),
        "p": positive_definite((5, 5), "c16"),
        "t": random((7, 4)),
        "v": random((5,)),
        "i": np.array([3, 1, 4, 1, 5, 9]),
    }
    return {"la": linalg if xp is lf else scipy.linalg} | {name: xp.asarray(value) for name, value in arrays.items()}


def cases(text):
    return pytest.mark.parametrize("source", [line.strip() for line in text.strip().splitlines()])


@cases("""
    la.toeplitz(z[0]), la.toeplitz(v, i), la.toeplitz([]), la.hankel(i), la.hankel(v, i), la.circulant(i)
    tuple(la.convolution_matrix(i, n, mode) for n in (1, 4, 9) for mode in ("full", "same", "valid"))
    la.convolution_matrix(i, 3, "wrap")
    la.block_diag(t, i, 2, xp.zeros((0, 2)), a), la.block_diag(), la.khatri_rao(t, a[:, :4])
    la.companion(i), la.companion(v[:2]), la.leslie(i, v), la.fiedler(i), la.fiedler([2])
    la.fiedler_companion(i), la.fiedler_companion(v), la.fiedler_companion(v[:2]), la.fiedler_companion(v[:3])
    la.companion([0, 1])
    la.leslie(v, v)
    la.hadamard(8), la.hadamard(1, float), la.helmert(4), la.helmert(4, True), la.hilbert(3), la.dft(6, "sqrtn")
    la.hadamard(6)
    la.dft(4, "ortho")
    tuple(map(int, la.bandwidth(xp.triu(t, -2)) + la.bandwidth(0 * a)))
""")
def test_special_matrices(source):
    assert_like_numpy(source, names, rtol=1e-13, atol=1e-14)


@needs_libraries
@cases("""
    la.lu(a), la.lu(t), la.lu(t.T), la.lu(t, permute_l=True), la.lu(t, p_indices=True), la.lu_factor(a)
    la.lu(v)
    la.lu_solve(la.lu_factor(a), v), la.lu_solve(la.lu_factor(a), z), la.lu_solve(la.lu_factor(z), v, 2)
    la.lu_solve(la.lu_factor(a), i)
    la.lu_solve((a[:0, :0], v[:0]), v[:0])
    la.lu_factor(a * np.inf)
    la.solve_triangular(xp.triu(a, 1), v)
    la.solve_triangular(t, v)
    la.cholesky(p), la.cholesky(p, lower=True), la.cho_solve(la.cho_factor(p), v), la.cho_solve(la.cho_factor(p, 1), a)
    la.cho_factor(-p)
    la.solve(a, v), la.solve(a, a, transposed=True), la.solve(p, v, assume_a="pos"), la.solve(2, 3), la.inv(z)
    la.solve(z, v, assume_a="sym"), la.solve(z, v, True, assume_a="sym"), la.solve(xp.triu(p), v, assume_a="her")
    la.solve(2, v), la.solve([[2]], t), la.solve(xp.eye(6, dtype="i1") * 3, i.astype("i2"))
    la.solve(a, v, assume_a="round")
    la.solve(0 * a, v)
    tuple(map(xp.asarray, (la.det(a), la.norm(v * 1e200), la.norm(a, 1), la.svdvals(t), abs(la.svd(t, False)[0]))))
    la.qr(t, mode="economic")[0].shape, abs(la.qr(t)[1]), abs(la.qr(t, mode="r")[0]), abs(la.qr(t, mode="raw")[1])
    la.eigvalsh(a), la.eigvalsh(a, lower=False, subset_by_index=[1, 2]), la.eigvalsh(a, subset_by_value=[0, 9])
    tuple(abs(x) for kind in (1, 2, 3) for x in la.eigh(z, p, type=kind, lower=kind == 2))
    la.eigh(a, -p)
    la.eigh(a, subset_by_index=[2, 5])
    la.expm(a), la.expm(z * 9), la.expm(0 * a), la.expm([[1, 2], [3, 4]]), la.expm(xp.stack([a / 9, a * 9]))
    la.expm([[1, 1e8], [0, -1]]), la.expm(-50 * p) * 1e20, la.expm(a[:0, :0]), la.expm(a.astype("f4")).dtype
    la.expm(2.0)
    la.expm(t)
""")
def test_like_scipy(source):
    assert_like_numpy(source, names, rtol=1e-9, atol=1e-12)


@needs_libraries
@every_dtype
@pytest.mark.parametrize("shape", SYSTEMS, ids=str)
def test_solutions_from_factors(shape, dtype):
    a, b = well_conditioned(shape, dtype), random((*shape[:-1], 3), dtype)
    factors, triangles = linalg.lu_factor(a), a / 4 + np.eye(shape[-1], dtype=dtype)
    for trans, form in enumerate((np.asarray, np.matrix_transpose, adjoint)[: 3 if dtype == "c16" else 2]):
        assert_close(form(a) @ linalg.lu_solve(factors, b, trans).get(), b)
        assert_close(form(np.triu(triangles)) @ linalg.solve_triangular(triangles, b, trans).get(), b)
        x = linalg.solve_triangular(triangles, b, trans, lower=True, unit_diagonal=True).get()
        assert_close(form(np.tril(triangles, -1)) @ x + x, b)


@needs_libraries
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_and_broadcasting(layout):
    a, b = positive_definite((3, 6, 6)), random((2, 1, 6, 2))
    ours = LAYOUTS[layout](a)
    assert_close(np.triu(a) @ linalg.solve_triangular(ours, b).get(), np.broadcast_to(b, (2, 3, 6, 2)))
    for chosen in (np.s_[:], np.s_[:1], 1):
        want = np.linalg.solve(a[chosen], b)
        assert_close(linalg.lu_solve(linalg.lu_factor(ours[chosen]), b).get(), want)
        assert_close(linalg.cho_solve(linalg.cho_factor(ours[chosen]), b).get(), want)
    assert_same(ours, a)


@needs_libraries
@pytest.mark.parametrize("shape", [(70, 33), (33, 70), (40, 5, 5), (40, 3, 5), (40, 5, 3), (0, 3, 3)], ids=str)
def test_lu_by_reconstruction(shape):
    a = random(shape)
    p, lower, upper = (factor.get() for factor in linalg.lu(a))
    assert_close(p @ lower @ upper, a)
    assert (abs(lower) <= 1).all() and not np.triu(lower, 1).any() and not np.tril(upper, -1).any()


@needs_libraries
def test_a_singular_factorisation_warns_and_a_bad_pivot_is_refused():
    with pytest.warns(scipy.linalg.LinAlgWarning, match="number 2"):
        linalg.lu_factor([[1, 2], [2, 4]])
    with pytest.raises(IndexError):
        linalg.lu_solve((np.eye(2), [0, 7]), [1, 2]).get()


@needs_libraries
def test_an_unchecked_nan_shows():
    a = np.array([[4, np.nan, 1], [np.nan, 4, 1], [1, 1, 4]])
    assert np.isnan(linalg.lu_factor(a, check_finite=False)[0].get()[-1, -1])
    assert np.isnan(linalg.expm(a).get()).all()


@needs_libraries
def test_the_exponential_of_a_large_nilpotent_matrix():
    a = 2.0**20 * np.array([[1, 1], [-1, -1]])
    assert_same(linalg.expm(a), np.eye(2) + a, rtol=1e-3)


@needs_libraries
def test_expm_keeps_a_triangular_matrixs_diagonal_exact():
    a = np.array([[-1.1, 1e5, -5e9], [0, -1.2, 1e5], [0, 0, -1.15]])
    for given in a, a.T:
        assert_same(linalg.expm(given).diagonal(), np.exp(np.diag(a)), rtol=1e-15)
