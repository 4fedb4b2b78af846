"""The two interfaces: arrays, whose `*` is elementwise, and the older matrices, whose `*` is the matrix product."""

import abc
from typing import Any

import numpy as np

import lazyfuse as lf
from lazyfuse._core import iota, ndarray
from lazyfuse.scipy.sparse._arguments import is_scalar, read_dense
from lazyfuse.scipy.sparse._arithmetic import Arithmetic
from lazyfuse.scipy.sparse._indexing import store
from lazyfuse.scipy.sparse._matmul import binary
from lazyfuse.scipy.sparse._reductions import Reductions

_SHARE_INSERTED_SINGLY = 0.001  # SciPy's figure


class Sparse(Arithmetic, Reductions):
    """All that does not depend on the format or the interface."""

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Sets a diagonal to a scalar, or as much of it as there are values."""
        row, column, length = self._diagonal_span(k)
        if length == 0 and k != 0:
            raise ValueError("k exceeds array dimensions")
        values = read_dense(values)
        values = values[:length] if values.ndim else lf.broadcast_to(values.astype(self.dtype), length)
        if not values.size:
            return
        rows, columns = iota(len(values)) + row, iota(len(values)) + column
        common = np.promote_types(self.dtype, values.dtype)
        if common != self.dtype and self._is_rebuilt_for(rows, columns):
            self._data = self._data.astype(common)
        store(self, rows, columns, values.astype(self.dtype), warn=False)

    def _is_rebuilt_for(self, rows: ndarray, columns: ndarray) -> bool:
        """Whether SciPy would set these elements by joining COO entries, which widens the dtype to hold them."""
        if self.format not in ("csr", "csc"):
            return self.format == "coo"
        places = self._compressed(self._major).locate(*((columns, rows) if self._major else (rows, columns)))
        return int((places < 0).sum()) >= max(_SHARE_INSERTED_SINGLY * self.nnz, 1)


class sparray(Sparse, abc.ABC):
    """The base class of sparse arrays."""

    _is_array = True

    __mul__ = __rmul__ = binary(Arithmetic.multiply)

    def __pow__(self, n: Any) -> Any:
        return self.power(n)


class spmatrix(Sparse, abc.ABC):
    """The base class of sparse matrices. Where SciPy's give a numpy.matrix, these give an array with two axes."""

    _is_array = False

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__matmul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, power: Any) -> Any:
        return self._matrix_power(power)

    def asfptype(self) -> Any:
        return self.astype(np.promote_types(self.dtype, np.float32), copy=False)

    def get_shape(self) -> tuple[int, ...]:
        return self._shape

    def set_shape(self, shape: Any) -> None:
        self._become(self.reshape(shape).asformat(self.format))

    shape = property(get_shape, set_shape)

    def getformat(self) -> str:
        return self.format

    def getmaxprint(self) -> int:
        return self.maxprint

    def getH(self) -> Any:
        return self.conjugate().transpose()

    def getnnz(self, axis: int | None = None) -> Any:
        axis = self._read_axis(axis)
        if axis is None:
            return self.nnz
        is_compressed_axis = self.format in ("csr", "csc") and axis != self._major
        return self._stored_along(axis).astype(self._index[0].dtype if is_compressed_axis else np.intp, copy=False)

    def getrow(self, i: int) -> Any:
        return self.tocsr()[i]

    def getcol(self, j: int) -> Any:
        return (self if self._major else self.tocsr())[:, j]  # type: ignore[index]
