"""Sparse arrays and matrices against SciPy: results, their classes, and errors."""

import copy
import pickle
import warnings

import numpy as np
import pytest
import scipy.sparse

import lazyfuse as lf
from lazyfuse.scipy import sparse
from sparse_support import assert_alike, assert_like_scipy, draw, scipy_sparse
from support import assert_same, counting

pytestmark = pytest.mark.skipif(
    not hasattr(scipy_sparse, "permute_dims"), reason="result formats differ in older SciPy"
)

CLASSES = [f"{format}_{kind}" for kind in ("array", "matrix") for format in ("csr", "csc", "coo", "dia")]
INDEXABLE = ["csr_array", "csc_array", "coo_array", "csr_matrix", "csc_matrix"]

# Longer than any axis that is unrolled, so that the tests share their kernels.
D, E = draw((19, 23), density=0.3), draw((19, 23), density=0.3, seed=1)
D[3], D[:, 5], D[7] = 0, 0, -np.arange(1.0, 24)


def operands(name):
    def make(sp, xp):
        cls = getattr(sp, name)
        dense = {"D": D, "E": E + 9, "row": D[7], "column": E[:, :1]}
        return {"cls": cls, "A": cls(D), "B": cls(E)} | {key: xp.array(value) for key, value in dense.items()}

    return make


def cases(text):
    return pytest.mark.parametrize(
        "source", [case.strip() for case in text.replace("\n", " | ").split(" | ") if case.strip()]
    )


@pytest.mark.parametrize("name", CLASSES)
@cases("""
    A.tocsr(), A.tocsc(), A.tocoo(), A.todia(), A.toarray(), A.todense(), A.nnz, A.size, A.ndim, A.format, repr(A)
    A.T, A.transpose(copy=True), A.copy(), A.astype("f4"), A.real, A.imag, A.conj(), (A * 1j).conjugate()
    cls((3, 4)), cls((3, 4)).toarray(), cls((0, 4), dtype="f4").T, cls(A), cls(A.tocoo(), dtype="f4") | cls((3, -1))
    cls(D, shape=(2, 2)) | cls(D, dtype="f2") | A.asformat("elbow") | len(A) | bool(A) | A.transpose((0, 1))
    A.reshape(23, 19), A.reshape((-1, 19), order="F"), A.reshape(19, 23) | A.reshape(-1) | A.reshape(5, 5)
    A.resize(10, 30); A | A.setdiag(7.0); A.setdiag([1, 2], -3); A | A.setdiag(1, 23)
    A = A.astype("i4"); A.setdiag([1.5, 2.5]); A | A = cls(xp.eye(3, dtype=int)); A.setdiag([1.5, 2.5]); A
    A + B, A - B, A + B.tocsc(), A + E, E - A, A + 0, 0 - A, sum([A, B]) | A + 1 | A + B.T
    A * 2, 2 * A, A / 4, -A, abs(A), A / E, A / B, np.float64(3) * A, A * xp.asarray(2.0) | A * B | A * E | A * row
    A.multiply(B), A.multiply(E), A.multiply(row), A.multiply(column), A.multiply([2.0]) | A.multiply(E.T)
    A.multiply(cls(column)).toarray(), cls(column).multiply(cls(row[None])).toarray(), cls(column).multiply(E).toarray()
    A *= 3; A /= 2; A += B; A | A.power(2), A.sin(), A.sign(), round(A / 3) | A.power(0) | (A @ A.T) ** 2 | A**2
    A > 0, A != B, A == B, A <= B, A < B, A == 1, A >= 0, A == E, A == A.T | A < A.T
    A.maximum(B), A.minimum(B), A.maximum(0), A.maximum(1), A.minimum(E)
    A @ B.T, A.T @ B.tocsc(), A @ row, E.T @ A, A.dot(row), A.dot(2), A @ row[:, None] | A @ B | A @ 2 | A @ column
    A.sum(), A.sum(0), A.sum(axis=-1), A.sum((0, 1)), A.mean(), A.mean(0), A.mean(1) | A.sum(2)
    A.diagonal(), A.diagonal(-3), A.diagonal(40), A.trace(2), A.count_nonzero(), A.tocsr().nonzero()
    sp.tril(A, 2), sp.triu(A, -1, "csr"), sp.find(A), sp.kron(A, B, "csr"), sp.kronsum(A @ A.T, B.T @ B)
    sp.vstack([A, B]), sp.hstack([A, B]), sp.hstack([A, E], "csc", "f4"), sp.block_diag([A, B.T]) | sp.vstack([A, B.T])
    sp.bmat([[A, None], [B, A]]), sp.bmat([[A, B], [B, A]]), sp.block_array([[A], [B]]) | sp.bmat([A, B])
    sp.issparse(A), sp.isspmatrix(A), sp.isspmatrix_csr(A), sp.isspmatrix_dia(A), isinstance(A, sp.sparray)
    sp.permute_dims(A, copy=True).toarray(), sp.swapaxes(A, 0, -1).toarray()
""")
def test_every_class(name, source):
    assert_like_scipy(source, operands(name))


def test_matrix_transpose():
    """Against `.T`, since SciPy has the function only from 1.18."""
    matrix = sparse.csr_array(np.arange(6.0).reshape(2, 3))
    assert_same(sparse.matrix_transpose(matrix).toarray(), np.arange(6.0).reshape(2, 3).T)


@pytest.mark.parametrize("name", [name for name in CLASSES if "dia" not in name])
@cases("""
    A.max(), A.min(), A.max(0), A.max(1), A.min(axis=1), A.max(0, explicit=True), A.count_nonzero(axis=0)
    A.argmax(), A.argmin(), A.argmax(0), A.argmax(1), A.argmin(1), A.count_nonzero(axis=1) | cls((0, 3)).max()
    A.data[0] = np.nan; A.max(), A.nanmax(), A.nanmin(1), A.max(1) | cls((2, 3)).max(), cls((2, 3)).argmax(0)
    A.data[::2] = 0; A.eliminate_zeros(); A, A.nnz | list(A.tocsr())[7].toarray()
""")
def test_extremes_and_stored_zeros(name, source):
    assert_like_scipy(source, operands(name))


@pytest.mark.parametrize("name", INDEXABLE)
@cases("""
    A[7, 3], A[3, 3], A[-1, -2], A[7], A[:, -1], A[7, 2:9], A[..., 4] | A[19] | A[0, -24] | A[0, 0, 0] | A[1.5]
    A[2:9], A[:, 3:20:4], A[::-2, ::-3], A[5:5], A[:, 9:2], A[:, :] | A[None, 7]
    A[[7, 1, 7]], A[:, xp.asarray([-1, 2, 2])], A[2:8, [0, 4]], A[7, [1, 2]], A[[1, 7], 4], A[[]] | A[[19]]
    A[[7, 1, -1], [2, 3, 4]], A[[[7], [1]], [2, 3, 4]], A[[[7, 1], [2, 7]], [[2, 3], [4, 5]]] | A[[1, 2], [1, 2, 3]]
    A[A > 0], A[D < 0], A[column[:, 0] > 0], A[:, row < -9] | A[row < 0]
    A[7, 3] = 50; A[3, 3] = 60; A[-1] = row; A[:, 2] = 1; A
    A[[1, 3, 1], [2, 5, 0]] = [7, 8, 9]; A[2:4, 1:3] = xp.asarray([[1, 2], [3, 4]]); A
    A[A > 2] = 0; A[1:3] = B[4:6]; A | A[0, :3] = [1, 2]; A | A[19, 0] = 1; A
""")
def test_indexing(name, source):
    assert_like_scipy(source, operands(name))


@cases("""
    sp.csr_array(([1.0, 2, 3], [2, 0, 2], [0, 3, 3])), sp.csc_matrix(([1.0, 2, 3], ([2, 0, 2], [1, 1, 1])))
    sp.coo_array(([1.0, 2, 3], ([2, 0, 2], [1, 1, 1])), shape=(4, 4)).tocsr(), sp.csr_matrix([1.0, 0, 2])
    M = sp.csr_array(([1.0, 2, 3], [2, 0, 2], [0, 3, 3])); M.has_sorted_indices, M.sorted_indices().data, M.sqrt()
    M = sp.coo_matrix(([1.0, -1, 3], ([1, 1, 0], [0, 0, 2]))); M.sum_duplicates(); M.row, M.col, M.data
    sp.csr_matrix(([1.0, 2, 9], [0, 1, 1], [0, 1, 2]), (2, 2)).data | sp.csr_array(([1.0], [0], [1, 1]), (1, 1))
    sp.csr_array(([1.0], [0], [0, 1]), (2, 2)) | sp.csr_array(([1.0], [0, 1], [0, 1]))
    sp.csr_array(([1.0], [0], [0, 2]))
    sp.coo_array(([1.0], ([2], [0])), (2, 2)) | sp.coo_array(([1.0], ([0], [-1])), (2, 2))
    sp.coo_array(([], ([], [])))
    sp.dia_array(([[1.0, 2, 3], [4, 5, 6]], [1, -7]), (3, 4)).tocsr(), sp.dia_matrix(([1.0, 2, 3], 1), (2, 3)).T
    sp.dia_array(([[1.0], [2]], [1, 1]), (3, 3)) | sp.dia_array(([[1.0]], [0]))
    sp.dia_array(([[1.0]], [0, 1]), (2, 2))
    sp.eye(3), sp.eye(3, 5, 1, format="csr"), sp.eye_array(4, 3, k=-2), sp.identity(3, "f4", "coo") | sp.eye(2, k=5)
    sp.diags([1.0, -2, 1], [-1, 0, 1], (4, 5)), sp.diags(row, 2, format="csc"), sp.diags([1, 2])
    sp.diags([row], [0, 1])
    sp.diags_array([row, row[1:]], offsets=[0, -1]), sp.spdiags(D[6:8], [0, 2], 9, 9) | sp.diags([1.0, 2], 0, (3, 3))
    sp.random(9, 8, 0.3, "csr", random_state=5), sp.random_array((9, 8), density=0.3, rng=5) | sp.rand(2, 2, 1.5)
    v = sp.coo_array(row); v, v.tocsr(), v.toarray(), v.sum(), v @ row, A @ v, v @ A.T, v @ v, v + v
    sp.csr_array(row)[2:5].toarray()
    v = sp.csr_array(row); v[3], v.max(), v.argmin(), v.T, v.reshape(1, -1), v * row | sp.csr_array(row).tocsc()
    M = sp.csr_matrix(D); M.getrow(7), M.getcol(2), M.getH(), M.getnnz(), M.getnnz(0).tolist(), M.asfptype()
    M = sp.csr_matrix(D); M.sum(1).A1, (1 + M.mean(0)).A, M.todense().A, (M + E).A1 | A.transpose(0)
    M = sp.csr_matrix(D); M[[0, 7], [1, 2]].A1, (M @ M.sum(0).T).A1, (M.sum(1).T * M).getA1(), M.todense().getA()
    M = sp.csr_matrix([[2, 1j], [0, 4]]); M.todense().H, M.todense().I, M[0].todense().I
    M = sp.csr_matrix(D); M.getnnz(0), M.getnnz(1), M.tocsc().getnnz(0), M.tocsc().getnnz(1), M.tocoo().getnnz(0)
    sp.csr_matrix(D[:, :19]) ** 1j
    M = sp.csr_matrix(D); M.set_shape((23, 19)); M.toarray() | sp.csr_array(2.0)
    M = A.astype("i4"); M.sum(0), M.mean(1), M / 2, M * 0.5, M + M, M @ M.T, M.max(1), M.sqrt()
    M = A.astype("f4"); M / 2, M * 0.5, M.mean(), M + A | M = A != 0; M + M, M.sum(), M.sum(1), M.toarray() | -(A != 0)
    sp.get_index_dtype(row.astype("i8"), check_contents=True), sp.get_index_dtype(maxval=2**31)
    sp.safely_cast_index_arrays(A, "i8") | sp.safely_cast_index_arrays(sp.csr_array(xp.ones((20, 20))), "i1")
    M = sp.coo_array(([1.0, 2, 3], ([2**40, 5, 2**40], [2**41, 0, 2**41]))); M.shape, M.row, M.T.col, M.sum()
""")
def test_construction_and_other_dtypes(source):
    assert_like_scipy(source, operands("csr_array"))


@pytest.mark.parametrize("name", ["lil_array", "lil_matrix", "dok_array", "dok_matrix"])
@cases("""
    L = cls((19, 23)); L[0, 1] = 2; L[0, 1] += row[3]; L[4] = row; L.setdiag(row[:5]); L, L.tocsr(), L @ row, L[0, 1]
    L = cls(D); before = L @ row; L[xp.asarray([7, 1])] = 0; L *= 2; before, L @ row, L.sum(0), L.toarray(), L.nnz
    L = cls(A); L.T, L[2:9], 2 * L, -L, L.copy(), L.astype("f4"), L.shape, (L + B).toarray(), (B - L).toarray()
    L = cls(A); E.T @ L, sp.vstack([L, L]), sp.csr_array(L), sp.issparse(L), sp.isspmatrix(L), sp.isspmatrix_lil(L)
    round(cls(D) / 3, 1) | round(cls(D)).toarray()
    cls(D)[19, 0] | len(cls(D)) | isinstance(cls(D), sp.sparray), isinstance(cls(D), sp.spmatrix)
""")
def test_formats_for_assembly_lead_to_the_device(name, source):
    assert_like_scipy(source, lambda sp, xp: operands("csr_array")(sp, xp) | {"cls": getattr(sp, name)})


@pytest.mark.parametrize("name", ["lil_array", "dok_matrix", "bsr_array"])
@cases("""
    L = cls(D); M = cls(L); L @ row, M @ row; M *= 3; L @ row, M @ row
    L = cls(D); M = copy.copy(L); L @ row, M @ row; L *= 3; L @ row, M @ row
    L = cls(D); M = L.real; L @ row, M @ row; M *= 3; L @ row, M @ row
    L = cls(D); M = L.copy(); L @ row, M @ row; M *= 3; L @ row, M @ row
""")
def test_a_format_on_the_host_sees_writes_through_another(name, source):
    assert_like_scipy(source, lambda sp, xp: operands("csr_array")(sp, xp) | {"cls": getattr(sp, name), "copy": copy})


def test_a_format_on_the_host_sees_writes_to_its_storage():
    matrix, vector = sparse.bsr_array(np.eye(4), blocksize=(2, 2)), lf.ones(4)
    blocks = matrix.data
    assert_same(matrix @ vector, np.ones(4))
    blocks *= 3
    assert_same((matrix @ vector, pickle.loads(pickle.dumps(matrix)).tocsr() @ vector), (np.full(4, 3.0),) * 2)


@pytest.mark.parametrize("name", [*CLASSES, "lil_matrix", "dok_array", "bsr_matrix"])
def test_scipys_own_objects_are_recognised(name):
    """Other libraries give them to a program that has only our names to test them with."""

    def answers(sp, matrix):
        classes = sp.sparray, sp.spmatrix, sp.csr_matrix, sp.csr_array, getattr(sp, name)
        tests = sp.issparse, sp.isspmatrix, sp.isspmatrix_csr, sp.isspmatrix_lil
        return [isinstance(matrix, cls) for cls in classes] + [test(matrix) for test in tests]

    host = getattr(scipy_sparse, name)(D)
    assert answers(sparse, host) == answers(scipy_sparse, host)


def test_random_follows_the_global_seed_of_numpys_streams():
    before = lf.random.set_streams("seeded")
    try:
        lf.random.seed(3)
        got = sparse.random(9, 8, 0.3), lf.random.rand(2)
    finally:
        lf.random.set_streams(before)
    np.random.seed(3)
    assert_alike(got, (scipy_sparse.random(9, 8, 0.3), np.random.rand(2)))


def test_warnings_and_errors_are_scipys_classes():
    """So that one `except` or filter serves the device's functions and the host's."""
    assert sparse.SparseEfficiencyWarning is scipy_sparse.SparseEfficiencyWarning
    assert issubclass(sparse.linalg.ArpackNoConvergence, sparse.linalg.ArpackError)


@pytest.mark.parametrize("indices, indptr", [([0, 3], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 3, 2])])
def test_indices_that_scipy_lets_through_are_refused(indices, indptr):
    with pytest.raises(ValueError, match="indices must be|non-decreasing"):
        sparse.csr_array(([1.0, 2], indices, indptr), (2, 3))


def test_a_wide_index_does_not_wrap_into_range():
    with pytest.raises(ValueError, match="exceeds"):
        sparse.coo_matrix(([1.0], ([2**32], [0])), (2, 2))


@pytest.mark.parametrize("name", CLASSES)
def test_to_and_from_scipy_pickle_and_text(name):
    host = getattr(scipy_sparse, name)(D)
    matrix = getattr(sparse, name)(host)
    for each in matrix, pickle.loads(pickle.dumps(matrix)), copy.deepcopy(matrix), getattr(sparse, name)(host.tolil()):
        assert_alike(each, host)
    assert_same((matrix + host).toarray(), 2 * D)
    assert name == "dia_array" or name == "dia_matrix" or str(matrix) == str(host)


def test_copies_are_independent_and_transposes_share():
    matrix = sparse.csr_array(D)
    copies, view = (matrix.copy(), matrix.tocsc(), matrix[:], matrix + 0, sparse.vstack([matrix])), matrix.T
    matrix.data *= 2
    for each in copies:
        assert_same(each.toarray(), D)
    assert_same(view.toarray(), 2 * D.T)


def test_an_insertion_warns_and_the_last_value_wins():
    matrix = sparse.csr_array(D)
    with pytest.warns(sparse.SparseEfficiencyWarning, match="sparsity structure"):
        matrix[[3, 3, 3], [3, 4, 3]] = [1, 2, 5]
    assert_same(matrix[[3, 3], [3, 4]], np.array([5.0, 2]))


@pytest.mark.parametrize("density", [0.05, 0.6])
def test_random_on_the_device(density):
    with counting() as counts:
        matrix = sparse.random(200, 100, density, "csr", rng=lf.random.default_rng(3))
    assert counts.host_fallbacks == 0
    host = matrix.get()
    assert host.nnz == round(20_000 * density)
    assert abs(host.data.mean() - 0.5) < 0.05 and abs(host[:100].nnz / host.nnz - 0.5) < 0.08


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
def test_what_is_missing_runs_on_the_host_and_is_counted():
    square = scipy_sparse.csr_array(abs(D[:, :19]))
    with counting() as counts:
        laplacian = sparse.csgraph.laplacian(sparse.csr_array(square))
        lists = sparse.csr_array(square).tolil()
    assert counts.host_fallbacks == 2
    assert_alike(laplacian, scipy_sparse.csgraph.laplacian(square))
    assert isinstance(lists, sparse.lil_array) and isinstance(lists.get(), scipy_sparse.lil_array)
    assert not hasattr(sparse, "no_such_function")


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
@pytest.mark.parametrize("connection", ["weak", "strong"])
def test_connected_components(connection):
    order = np.random.default_rng(0).permutation(300)
    chain = scipy_sparse.coo_array((np.ones(299), (order[1:], order[:-1])), (300, 300))
    for graph in chain, scipy_sparse.csr_array(draw((200, 200), density=0.004)), scipy_sparse.csr_array((3, 3)):
        want = scipy_sparse.csgraph.connected_components(graph, connection=connection)
        for given in sparse.csr_array(graph), lf.asarray(graph.toarray()):
            with counting() as counts:
                assert_alike(sparse.csgraph.connected_components(given, connection=connection), want)
            assert counts.host_fallbacks == (connection == "strong")


@pytest.mark.parametrize("source", ["M * a", "a * M", "a[0] * M", "M * M", "M ** 2", "M *= a", "M **= 2"])
def test_an_operator_that_numpys_matrix_reads_as_a_product_warns(source):
    host = np.array([[1.0, 2], [0, 3]])
    ours, arrays = {"M": sparse.csr_matrix(host).todense(), "a": lf.asarray(host)}, {"M": host.copy(), "a": host}
    statement = source if "=" in source else f"M = {source}"
    with pytest.warns(RuntimeWarning, match="is elementwise here"):
        exec(statement, ours)
    exec(statement, arrays)
    assert_same(ours["M"], arrays["M"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", ["M * 2", "A.sum(1) * A.sum(0)", "M * A", "xp.multiply(M, M)", "xp.var(M)"])
def test_an_operator_that_means_the_same_for_numpys_matrix_is_silent(source):
    def evaluate(xp, module):
        matrix = module.csr_matrix([[1.0, 2], [0, 3]])
        return eval(source, {"xp": xp, "A": matrix, "M": matrix.todense()})

    with warnings.catch_warnings(action="ignore", category=PendingDeprecationWarning):
        assert_same(evaluate(lf, sparse), evaluate(np, scipy.sparse))


def test_size_counts_stored_entries():
    assert lf.size(sparse.eye_array(4, format="csr")) == np.size(scipy.sparse.eye_array(4, format="csr"))
