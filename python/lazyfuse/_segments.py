"""Reductions over runs of rows and sums by key. Those over runs combine their terms in a fixed order."""

import os

import numpy as np

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import look_up, ndarray, ufunc, where
from lazyfuse._devices import on_gpu
from lazyfuse._operands import compose_complex, joined, lined_up, widened

# Runs are reduced in one step if padding each to the longest multiplies the work by no more than this.
_PADDING_ALLOWED = 4
# Rows in a block of the pyramid. A run reads up to two blocks' worth at each level, so short runs take small blocks.
_SMALL_BLOCK, _LARGE_BLOCK = 4, 32


def _reduce_short_runs(op: ufunc, rows: ndarray, starts: ndarray, stops: ndarray, longest: int) -> ndarray:
    positions = starts[:, None] + _core.iota(longest)
    inside = widened(positions < stops[:, None], rows.ndim - 1)
    return op.reduce(where(inside, look_up(rows, positions), op._neutral(rows.dtype)), 1, rows.dtype)


def reduce_runs(op: ufunc, rows: ndarray, starts: ndarray, stops: ndarray, longest: int) -> ndarray:
    """`op.reduce(rows[start:stop])` for each pair, none of which is longer than `longest`. Runs may overlap.

    Runs of very different lengths climb a pyramid: at each level a run takes the rows at its two ends one by one, and
    leaves the whole blocks between them to the next level, whose rows are the blocks' totals.
    """
    budget = _PADDING_ALLOWED * len(rows)
    block = _LARGE_BLOCK if len(starts) * _LARGE_BLOCK <= len(rows) else _SMALL_BLOCK
    parts = []
    while longest > 2 * block and longest * len(starts) > budget:
        first_block = (starts + (block - 1)) // block
        end_block = uf.maximum(stops // block, first_block)
        parts.append(_reduce_short_runs(op, rows, starts, uf.minimum(first_block * block, stops), block))
        parts.append(_reduce_short_runs(op, rows, end_block * block, stops, block))
        blocks = len(rows) // block
        rows = op.reduce(rows[: blocks * block].reshape(blocks, block, *rows.shape[1:]), 1, rows.dtype)
        starts, stops, longest = first_block, end_block, longest // block
    total = _reduce_short_runs(op, rows, starts, stops, longest)
    for part in parts:
        total = op(total, part)
    return total


def reduce_slices(op: ufunc, rows: ndarray, starts: ndarray, longest: int) -> ndarray:
    """`op.reduceat` along the first axis, for valid starts."""
    stops = ends_of(starts, len(rows))
    is_single = lined_up(stops <= starts + 1, 0, rows.ndim)
    return where(is_single, look_up(rows, starts), reduce_runs(op, rows, starts, stops, max(longest, 1)))


def ends_of(starts: ndarray, length: int) -> ndarray:
    """Where each run stops, if that is at the start of the next."""
    return joined([starts[1:], _core.full(min(len(starts), 1), np.intp, "C", length)])


def group_equal(keys: ndarray) -> tuple[ndarray, ndarray, ndarray, int]:
    """The stable order of some integers, where its runs of equal keys start and stop, and the longest. It waits."""
    order = _core.argsort(keys, 0)
    ordered = look_up(keys, order)
    starts = _core.flatnonzero((ordered != _core.roll(ordered, 1, 0)) | (_core.iota(len(keys)) == 0))
    stops = ends_of(starts, len(keys))
    return order, starts, stops, int((stops - starts).max(initial=0))


def must_fix_order(dtype: np.dtype[np.generic]) -> bool:
    """Whether atomics, which round differently from run to run, are forbidden for this dtype."""
    is_asked = os.environ.get("LAZYFUSE_DETERMINISTIC", "0") not in ("", "0")
    return is_asked and dtype.kind in "fc" and on_gpu()


def reduce_by_key(op: ufunc, keys: ndarray, values: ndarray) -> tuple[ndarray, ndarray]:
    """The distinct keys of a vector that is not empty, and the reduction of each one's values."""
    order, starts, stops, longest = group_equal(keys)
    return look_up(keys, look_up(order, starts)), reduce_runs(op, look_up(values, order), starts, stops, longest)


def sum_by_key(keys: ndarray, weights: ndarray | None, bins: int) -> ndarray:
    """For each key below `bins`, its count, or the sum of its weights in double precision. Other keys are skipped."""
    if weights is not None and weights.dtype.kind == "c":
        return compose_complex(sum_by_key(keys, weights.real, bins), sum_by_key(keys, weights.imag, bins))
    if weights is None or keys.size == 0 or not must_fix_order(weights.dtype):
        return _core.bincount(keys, weights, bins)
    return _core.bincount(*reduce_by_key(uf.add, keys, weights.astype(np.float64, copy=False)), bins)
