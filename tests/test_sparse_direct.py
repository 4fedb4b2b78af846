"""The direct solvers of lazyfuse.scipy.sparse.linalg, and what each leaves to the host."""

import numpy as np
import pytest

import lazyfuse as lf
from lazyfuse.scipy import sparse
from lazyfuse.scipy.sparse import linalg
from lazyfuse.scipy.sparse.linalg import _direct
from sparse_support import FLOATS, assert_alike, draw, poisson, scipy_sparse
from support import assert_same, counting, has_libraries, on_cuda

scipy_linalg = pytest.importorskip("scipy.sparse.linalg")
pytestmark = pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
needs_library = pytest.mark.skipif(not has_libraries(), reason="needs cuSOLVER or SciPy")
slow_to_compile = pytest.mark.gpu

N = 144
B = np.random.default_rng(0).standard_normal(N)
DEFINITE = (poisson(scipy_sparse, 12) + scipy_sparse.diags(np.linspace(0.2, 2, N))).tocsc()


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(_direct, "on_gpu", lambda: True)


def banded(size, width, dtype="float64"):
    """Not symmetric, and with a dominant diagonal."""
    values = draw((2 * width + 1, size), dtype)
    values[width] = 12 * width + 1
    return scipy_sparse.dia_array((values, range(-width, width + 1)), (size, size)).tocsr()


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("unit", [True, False])
def test_spsolve_triangular(lower, unit):
    dense = DEFINITE.toarray() / 4
    triangle = (np.tril if lower else np.triu)(dense)
    if unit:
        np.fill_diagonal(triangle, 1)
    for given in B, draw((N, 3)):
        with counting() as counts:
            got = linalg.spsolve_triangular(sparse.csc_array(dense), given, lower, unit_diagonal=unit)
            lf.eval(got)
        assert counts.host_fallbacks == 0 and (counts.library_calls == 1 or not has_libraries())
        assert_same(got, np.linalg.solve(triangle, given), atol=1e-12)
    with pytest.raises(np.linalg.LinAlgError):
        linalg.spsolve_triangular(sparse.csr_array([[1.0, 0], [1, 0]]), np.ones(2))


@pytest.mark.parametrize("dtype", ["complex128", *(pytest.param(dtype, marks=slow_to_compile) for dtype in FLOATS[:3])])
def test_factors_are_found_on_the_host_and_used_on_the_device(dtype, as_on_a_gpu):
    dense, given = banded(N, 3, dtype).toarray()[np.random.default_rng(2).permutation(N)], draw((N, 2), dtype)
    with counting() as counts:
        factors = linalg.splu(sparse.csc_array(dense))
        for trans, matrix in ("N", dense), ("T", dense.T), ("H", dense.conj().T):
            assert_same(factors.solve(given, trans), np.linalg.solve(matrix, given), atol=1e-5)
    assert counts.host_fallbacks == 1


@needs_library
def test_an_incomplete_preconditioner_is_applied_without_a_wait(as_on_a_gpu):
    matrix, given, steps = sparse.csc_array(DEFINITE), lf.asarray(B), []
    factors = linalg.spilu(matrix, drop_tol=1e-3)
    preconditioner = linalg.LinearOperator(matrix.shape, factors.solve)
    got, code = linalg.bicgstab(matrix, given, rtol=1e-10, M=preconditioner, callback=steps.append)
    assert code == 0 and len(steps) < 5
    assert_same(got, scipy_linalg.spsolve(DEFINITE, B), atol=1e-9)
    with counting() as counts:
        lf.eval(factors.solve(given))
    assert (counts.library_calls, counts.bytes_to_host, counts.host_fallbacks) == (2, 0, 0)


@needs_library
def test_a_small_system_is_no_fallback_on_either_device():
    matrix, want = sparse.csc_array(DEFINITE), scipy_linalg.spsolve(DEFINITE, B)
    with counting() as counts:
        got = linalg.spsolve(matrix, B), linalg.spsolve(DEFINITE, B[:, None]), linalg.factorized(matrix)(list(B))
    assert_same(got, (want,) * 3, atol=1e-14)
    assert counts.host_fallbacks == 0


BANDS = [(5001, 1, "float32"), (20_000, 2, "complex128"), (9000, 40, "complex64"), (20_000, 600, "float64")]


@needs_library
@pytest.mark.parametrize(
    "size, width, dtype", [(5001, 1, "float64"), *(pytest.param(*band, marks=slow_to_compile) for band in BANDS)]
)
def test_a_band_is_solved_on_the_device(size, width, dtype, as_on_a_gpu):
    host, want = banded(size, width, dtype), draw((size, 2), dtype, seed=1)
    matrix, tolerance = sparse.csr_array(host), 20 * np.finfo(dtype).eps
    with counting() as counts:
        solve = linalg.factorized(matrix)
        got = linalg.spsolve(matrix, host @ want)
        matrix.data *= 2
        assert_same((got, solve(host @ want[:, 0])), (want, want[:, 0]), atol=tolerance)
        assert_same((solve(host.T @ want, "T"), solve(host.T.conj() @ want, "H")), (want, want), atol=tolerance)
    assert counts.host_fallbacks == 0


@needs_library
def test_an_ill_conditioned_band_is_as_accurate_as_in_scipy(as_on_a_gpu):
    size = 5001
    host, x = scipy_sparse.diags([-1.0, 2, -1], [-1, 0, 1], (size, size), "csr"), np.arange(1.0, size + 1)
    want = x * (size + 1 - x) / 2
    with counting() as counts:
        got = linalg.spsolve(host, np.ones(size)).get()
    assert counts.host_fallbacks == 0
    assert abs(got - want).max() <= 2 * abs(scipy_linalg.spsolve(host, np.ones(size)) - want).max()


@needs_library
def test_what_needs_pivoting_or_has_a_wide_band_goes_to_the_host(as_on_a_gpu):
    size = 9000
    hollow = scipy_sparse.diags([1.0, 1], [-1, 1], (size, size), "csc")
    periodic = (banded(size, 1) + scipy_sparse.eye(size, k=size - 1)).tocsc()
    for host in hollow, periodic:
        want = draw(size)
        with counting() as counts:
            assert_same(
                (linalg.spsolve(host, host @ want), linalg.factorized(host)(host @ want)), (want,) * 2, atol=1e-9
            )
        assert counts.host_fallbacks == 2


@needs_library
def test_a_singular_matrix_fails_as_in_scipy(as_on_a_gpu):
    free_ends = scipy_sparse.diags([-1.0, 2, -1], [-1, 0, 1], (N, N), "lil")
    free_ends[0, 0] = free_ends[-1, -1] = 1
    for host in free_ends.tocsc(), scipy_sparse.csc_array((N, N)):
        with pytest.warns(scipy_linalg.MatrixRankWarning):
            assert_same(linalg.spsolve(host, B), np.full(N, np.nan))
        with pytest.raises(RuntimeError, match="singular"):
            linalg.factorized(host)


def test_spsolve_takes_scipys_arguments():
    given = scipy_sparse.csc_array(draw((N, 2), density=0.1))
    assert_alike(linalg.spsolve(sparse.csc_matrix(DEFINITE), given), scipy_linalg.spsolve(DEFINITE, given))
    with counting() as counts:
        assert_same(linalg.spsolve(DEFINITE, B, "NATURAL"), scipy_linalg.spsolve(DEFINITE, B, "NATURAL"))
    assert counts.host_fallbacks == on_cuda()
    for arguments in (DEFINITE, B[1:]), (DEFINITE[:, 1:], B):
        with pytest.raises(ValueError):
            linalg.spsolve(*arguments)
