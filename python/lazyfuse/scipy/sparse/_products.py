"""Products and triangular solves of compressed rows: by a library where there is one, else as fused kernels."""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse.linalg
from scipy.sparse import _sparsetools  # the public products cannot write into a given array

import lazyfuse as lf
from lazyfuse import _core
from lazyfuse._core import iota, look_up, ndarray, where
from lazyfuse._devices import on_gpu
from lazyfuse._hints import HostArray
from lazyfuse.scipy.sparse._structure import (
    Compressed,
    arrange_within_rows,
    combine,
    ranges,
    running_offsets,
    stack_rows,
)

# A product of sparse matrices that is too much for one library call takes its terms in batches of about this many.
# Sorting them takes some 60 bytes each.
TERMS_IN_A_BATCH = 1 << 26
# Padded rows: the fuser unrolls a sum of this many terms, and padding beyond this ratio costs more than fusion saves.
_LONGEST_PADDED_ROW = 16
_MOST_PADDING = 1.5


def _multiply_on_cpu(inputs: tuple[HostArray, ...], output: HostArray, _: tuple[int, ...]) -> None:
    offsets, columns, values, dense = inputs
    output[...] = 0
    routine = _sparsetools.csr_matvec if dense.ndim == 1 else _sparsetools.csr_matvecs
    routine(len(output), *dense.shape, offsets, columns, values, dense.reshape(-1), output.reshape(-1))


def _multiply_sparse_on_cpu(inputs: tuple[HostArray, ...], output: HostArray, parameters: tuple[int, ...]) -> None:
    (width, *starts), height = parameters, len(inputs[0]) - 1
    parts = zip(np.split(output, starts), inputs[:3], strict=True)
    product = [part.view(like.dtype) for part, like in parts]
    _sparsetools.csr_matmat(height, width, *inputs, *product)
    _sparsetools.csr_sort_indices(height, *product)


def _solve_on_cpu(inputs: tuple[HostArray, ...], output: HostArray, parameters: tuple[int, ...]) -> None:
    offsets, columns, values, rows = inputs
    matrix = scipy.sparse.csr_matrix((values, columns, offsets), (rows.shape[1],) * 2, copy=True)
    with np.errstate(all="ignore"):
        output.T[...] = scipy.sparse.linalg.spsolve_triangular(matrix, rows.T, bool(parameters[0]), overwrite_A=True)


@functools.cache
def _prepare_routines() -> None:
    """Called before a routine is recorded, since an import must not open the device."""
    if not on_gpu():
        _core.set_host_routine("spmm", _multiply_on_cpu)
        _core.set_host_routine("spgemm", _multiply_sparse_on_cpu)
        _core.set_host_routine("spsv", _solve_on_cpu)


def times_dense(matrix: Compressed, dense: ndarray) -> ndarray:
    """The product with a vector or a matrix of the same dtype."""
    _prepare_routines()
    product = _core.csr_multiply(matrix.offsets, matrix.columns, matrix.values, dense)
    if product is not None:
        return product
    terms = look_up(dense, matrix.columns) * (matrix.values if dense.ndim == 1 else matrix.values[:, None])
    if matrix.height == 1:
        return terms.sum(0, dense.dtype, keepdims=True)
    return combine(lf.add, matrix.height, matrix.rows(), terms)


def repeated_product(matrix: Compressed) -> Callable[[ndarray], ndarray]:
    """A function that multiplies a vector by the matrix, for a loop that can afford some preparation.

    Short rows of similar length are padded to one length. The product is then an ordinary sum over a short axis, which
    fuses with the work around it, as a library call cannot.
    """
    longest = int(matrix.lengths().max()) if matrix.values.size else 0
    if not 0 < longest <= _LONGEST_PADDED_ROW or longest * matrix.height > _MOST_PADDING * matrix.values.size:
        return functools.partial(times_dense, matrix)
    entries = matrix.offsets[:-1] + iota(longest)[:, None]
    columns = where(entries < matrix.offsets[1:], look_up(matrix.columns, entries), -1).copy("C")
    values = look_up(matrix.values, entries).copy("C")
    del entries
    _core.eval(columns, values)
    zero = values.dtype.type(0)
    return lambda vector: where(columns >= 0, values * look_up(vector, columns), zero).sum(0)


def _expand_and_sum(a: Compressed, b: Compressed) -> Compressed:
    """The product without a library: every term is listed, and those of one element are summed."""
    offsets, in_a, in_b = ranges(look_up(b.offsets, a.columns), look_up(b.lengths(), a.columns))
    pattern = arrange_within_rows(
        look_up(offsets, a.offsets), look_up(a.rows(), in_a), look_up(b.columns, in_b), b.width
    )
    return pattern.fill(look_up(a.values, in_a) * look_up(b.values, in_b))


def _terms_of_entries(a: Compressed, b: Compressed) -> ndarray:
    return (look_up(b.offsets[1:], a.columns) - look_up(b.offsets, a.columns)).astype(np.int64)


def _most_terms(a: Compressed, b: Compressed) -> int:
    """Where b's rows have similar lengths, the longest gives a close bound, without a pass over a's entries."""
    if not a.values.size or not b.values.size:
        return 0
    longest = int(b.lengths().max())
    is_close = longest * b.height <= _MOST_PADDING * b.values.size
    return longest * a.values.size if is_close else int(_terms_of_entries(a, b).sum())


def _batches(a: Compressed, b: Compressed) -> Iterator[Compressed]:
    terms_before_row = look_up(running_offsets(_terms_of_entries(a, b)), a.offsets)
    marks = lf.arange(TERMS_IN_A_BATCH, int(terms_before_row[-1]), TERMS_IN_A_BATCH)
    cuts = lf.searchsorted(terms_before_row, marks).tolist()
    return itertools.starmap(a.slice_rows, itertools.pairwise(sorted({0, *cuts, a.height})))


def times_sparse(a: Compressed, b: Compressed, is_batch: bool = False) -> Compressed:
    """The product of two matrices of one dtype. As in SciPy, it stores no zeros."""
    _prepare_routines()
    terms = _most_terms(a, b)
    arrays = _core.csr_multiply_sparse(a.offsets, a.columns, a.values, b.offsets, b.columns, b.values, b.width, terms)
    if arrays is not None:
        return Compressed(*arrays, b.width).without_zeros()
    if is_batch or terms <= TERMS_IN_A_BATCH:
        return _expand_and_sum(a, b).without_zeros()
    return stack_rows([times_sparse(batch, b, True) for batch in _batches(a, b)])


def _solve_by_sweeps(triangle: Compressed, given: ndarray) -> ndarray:
    """Each sweep settles the rows that depend only on settled ones, so as many are needed as the longest such chain."""
    is_diagonal = triangle.rows() == triangle.columns
    diagonal, rest = triangle.keep(is_diagonal).values[:, None], triangle.keep(~is_diagonal)
    found = given / diagonal
    for _ in range(triangle.height - 1):
        previous, found = found, (given - times_dense(rest, found)) / diagonal
        if (found == previous).all():
            break
    return found


def solve_triangle(triangle: Compressed, given: ndarray, lower: bool) -> ndarray:
    """Solves for a vector, or each column of a matrix. The triangle has that dtype, and no zero on its diagonal."""
    _prepare_routines()
    columns = given[:, None] if given.ndim == 1 else given
    rows = _core.csr_solve(triangle.offsets, triangle.columns, triangle.values, columns.T, lower)
    return (_solve_by_sweeps(triangle, columns) if rows is None else rows.T).reshape(given.shape)
