"""Functions that make arrays."""

import numpy as np
import pytest

import lazyfuse as lf
from support import assert_like_numpy, assert_same, counting


def names(xp):
    return {
        "a": xp.asarray(np.arange(6, dtype=np.int32).reshape(2, 3)),
        "p": xp.asarray(np.zeros((2, 3, 4), np.float32)).transpose(1, 2, 0),
        "bits": lambda x: x.view(f"u{x.itemsize}"),
    }


@pytest.mark.parametrize(
    "source",
    """
    xp.array(1), xp.array(1.5), xp.array(True), xp.array([1, 2.5]), xp.array([[1j]]), xp.array([]), xp.array(range(3))
    xp.array(2**63), xp.array([1.9], int), xp.array(np.float16(2)), xp.array([1], ndmin=3), xp.array(a, "f4", ndmin=1)
    xp.array([a, a + 1]), xp.array((a[0], [1.5, 2, 3])), xp.array([[a[0, 0], 2], [3, a.sum()]], "i1")
    xp.array([a, a[0]])
    xp.array([[1], [2, 3]])
    xp.array([300], "u1")
    xp.asarray(a) is a, xp.array(a) is a, xp.asarray(a, "i4", copy=False) is a, xp.ascontiguousarray(a) is a
    xp.asarray(a, float, copy=False)
    xp.asarray([1], copy=False)
    xp.array([1], copy="always")
    xp.asarray(a, copy="never")
    a.reshape(-1, copy="never")
    xp.asarray(a, device="no such device")
    xp.ascontiguousarray(a.T).strides, xp.asfortranarray(a).strides, xp.ascontiguousarray(3).shape, xp.copy(a.T).strides
    xp.array([[1, 2], [3, 4]], order="F").strides, xp.array([a, a], order="F").strides, xp.array([a.T, a.T]).strides
    xp.zeros(3), xp.zeros((2, 0), int), xp.ones((), bool), xp.ones([2, 2], complex), xp.ones((2, 3), order="F").strides
    xp.empty((2, 3), "i2").strides, xp.ndarray((2, 3), order="F").strides, xp.empty(4).dtype
    xp.zeros(-1)
    xp.zeros(2.0)
    xp.zeros(2, order="K")
    xp.zeros((1,) * 65)
    xp.zeros((2**40, 2**40))
    xp.full(2, 7), xp.full(2, 7.5, int), xp.full((2, 2), [1, 2.0]), xp.full(2, np.int8(1)), xp.full(2, a[1, 1])
    xp.full(2, [1, 2, 3])
    xp.zeros_like(a), xp.ones_like(a, float), xp.full_like(a, 2.5), xp.ones_like([1.0]), xp.zeros_like(a, shape=4)
    xp.zeros_like(p).strides, xp.empty_like(a.T).strides, xp.ones_like(a.T, order="C").strides, xp.ones_like(a.sum())
    xp.zeros_like(a.T, order="A").strides, xp.full_like(p, 1, shape=(5, 6, 7)).strides, xp.zeros_like(np.ones(2, "u1"))
    xp.arange(5), xp.arange(-2), xp.arange(2, 20, 3), xp.arange(9, 0, -2), xp.arange(stop=3), xp.arange(a.max())
    xp.arange(5.0), xp.arange(1), xp.arange(2.0), xp.arange(np.int8(4)), xp.arange(np.float32(4)), xp.arange(4, step=2)
    xp.arange(0.1, 9.7, 0.3), xp.arange(1, 2, 0.01, "f4"), xp.arange(0.3, 40, 0.7, "f2"), xp.arange(1e16, 1e16 + 40, 3)
    xp.arange(-3, 3, 0.5, int), xp.arange(300, dtype="u1"), xp.arange(9, 0, -2, "u2"), bits(xp.arange(-0.0, 4))
    xp.arange(0, 1, float("inf")), xp.arange(0, -1, float("inf")), xp.arange(2**63, 2**63 + 4, dtype="u8")
    xp.arange(0, 1, 0)
    xp.arange(float("nan"))
    xp.arange(float("inf"))
    xp.arange()
    xp.linspace(0, 1), xp.linspace(-2.3, 7.1, 13), xp.linspace(0, 1, 7, False)
    xp.linspace(1, 2, 1), xp.linspace(1, 2, 0)
    xp.linspace(0, -10, 7, dtype=int), xp.linspace(np.float32(0.1), 3, 9)
    xp.linspace(0, 1j, 4), xp.linspace(0, 5e-324, 5)
    xp.linspace(0, 1, 5, retstep=True), xp.linspace([0, 1], 5, 4)
    xp.linspace(a, 9, 3, axis=-1), xp.linspace(0, a.max(), 4)
    xp.linspace(0, 1, -1)
    xp.linspace(0, 1, 2.0)
    xp.eye(3), xp.eye(2, 4, 1, int), xp.eye(3, k=-5), xp.eye(0), xp.identity(2), xp.eye(2, order="F").strides
    xp.eye(-1)
    """.strip().splitlines(),
    ids=str.strip,
)
def test_expression(source):
    assert_like_numpy(source.strip(), names)


def test_generators_store_nothing():
    with counting() as counts:
        made = [lf.arange(10**6), lf.arange(0.5, 10**6), lf.linspace(0, 1, 10**6), lf.eye(1000), lf.ones(10**6)]
    assert (counts.kernels_launched, counts.bytes_in_use) == (0, 0)
    assert {array.size for array in made} == {10**6}


def test_nested_arrays_are_stacked_unread():
    a = lf.arange(3) * 2
    with counting() as counts:
        stacked = lf.array([[a, a + 1], [a * a, [7, 8, 9]]])
    assert counts.bytes_to_host == 0
    assert_same(stacked, [[[0, 2, 4], [1, 3, 5]], [[0, 4, 16], [7, 8, 9]]])


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError):
        lf.array(endless)


def test_host_input_is_a_snapshot():
    host = np.arange(4)
    array, doubled = lf.asarray(host), lf.ones(4, int) * host
    host[:] = -1
    assert_same((array, doubled), (np.arange(4), np.arange(4)))
