"""What the signal functions share: continuing a signal past its ends, and sliding windows along it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse._core import ndarray, where
from lazyfuse._joining import concatenate
from lazyfuse._operands import element_strides
from lazyfuse._padding import pad

EXTENSIONS = ("constant", "wrap", "edge", "smooth", "symmetric", "reflect", "antisymmetric", "antireflect", "line")

# The names that the forward-backward filters and the short-time transform use for some of them.
PADDINGS = {"even": "reflect", "odd": "antireflect", "constant": "edge"}


def extended(x: ndarray, before: int, after: int, mode: str = "constant", value: Any = 0) -> ndarray:
    """The last axis, continued by one of the EXTENSIONS."""
    if not (before or after):
        return x
    length, widths = x.shape[-1], [(0, 0)] * (x.ndim - 1) + [(before, after)]
    if mode == "constant":
        ends = [_core.full((*x.shape[:-1], count), x.dtype, "C", value) for count in (before, after)]
        return concatenate([ends[0], x, ends[1]], -1)
    if mode in ("smooth", "line"):
        reach = min(1, length - 1) if mode == "smooth" else length - 1
        first, last, run = x[..., :1], x[..., -1:], max(reach, 1)
        head = first + (_core.iota(before) - before).astype(x.dtype) * ((x[..., reach, None] - first) / run)
        tail = last + (_core.iota(after) + 1).astype(x.dtype) * ((last - x[..., -1 - reach, None]) / run)
        return concatenate([head, x, tail], -1)
    if mode == "antireflect":
        return pad(x.astype(np.int8) if x.dtype == bool else x, widths, "reflect", reflect_type="odd")
    if mode == "antisymmetric":
        mirrored = pad(x, widths, "symmetric")
        return where((_core.iota(before + length + after) - before) // length % 2 == 1, -mirrored, mirrored)
    return pad(x, widths, mode)


def sliding(x: ndarray, extents: Sequence[int], step: int = 1) -> ndarray:
    """A view of the windows over the last axes, `step` apart. A window's own axes come after those of its place."""
    outer = x.ndim - len(extents)
    strides = element_strides(x)
    places = [(length - extent) // step + 1 for length, extent in zip(x.shape[outer:], extents, strict=True)]
    steps = [*strides[:outer], *(step * stride for stride in strides[outer:]), *strides[outer:]]
    return _core.strided_view(x, (*x.shape[:outer], *places, *extents), steps, 0)


def window_sums(x: ndarray, weights: ndarray, step: int = 1) -> ndarray:
    """The weighted sum of each window over the last axes. The products are not stored."""
    sums: ndarray = (sliding(x, weights.shape, step) * weights).sum(tuple(range(-weights.ndim, 0)), x.dtype)
    return sums


def overlap_added(blocks: ndarray, step: int) -> ndarray:
    """Joins the last two axes, with each block starting `step` after the one before and added where they overlap."""
    *outer, count, length = blocks.shape
    layers = -(-length // step)
    parts = extended(blocks, 0, layers * step - length).reshape(*outer, count, layers * step)
    border = _core.full((*outer, layers - 1, layers * step), blocks.dtype, "C", 0)
    rows = concatenate([border, parts, border], -2).reshape(*outer, (count + 2 * layers - 2) * layers * step)

    # Part k of the output is the sum over j of part j of block k - j.
    strides = [*element_strides(rows)[:-1], layers * step, 1, (layers - 1) * step]
    terms = _core.strided_view(rows, (*outer, count + layers - 1, step, layers), strides, (layers - 1) * step)
    return terms.sum(-1).reshape(*outer, (count + layers - 1) * step)[..., : (count - 1) * step + length]
