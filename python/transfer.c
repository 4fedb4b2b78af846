/* python/transfer.c: Python and NumPy values become operands and arrays, and arrays become NumPy values. */
#include "python/core.h"

#include <math.h>
#include <numpy/arrayscalars.h>
#include <string.h>

PyArray_Descr *lfpy_descriptors[LF_DTYPE_COUNT];

bool lfpy_load_descriptors(void) {
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        PyObject *name = PyUnicode_FromString(lf_dtypes[dtype].name);
        bool ok = name && PyArray_DescrConverter(name, &lfpy_descriptors[dtype]);
        Py_XDECREF(name);
        if (!ok) return false;
    }
    return true;
}

lf_dtype lfpy_dtype_of_descriptor(const PyArray_Descr *descriptor) {
    if (!PyTypeNum_ISNUMBER(descriptor->type_num)) return LF_NO_DTYPE;
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++)
        if (lf_dtypes[dtype].kind == descriptor->kind && lf_dtypes[dtype].bytes == PyDataType_ELSIZE(descriptor))
            return (lf_dtype)dtype;
    return LF_NO_DTYPE;
}

static PyArray_Descr *new_descriptor(lf_dtype dtype) {
    return dtype == LF_NO_DTYPE ? NULL : (PyArray_Descr *)Py_NewRef(lfpy_descriptors[dtype]);
}

static bool is_list_or_tuple(PyObject *object) { return PyList_Check(object) || PyTuple_Check(object); }

/* ---- To the device ---- */

typedef enum { FOUND_NOTHING, FOUND_ARRAY, FOUND_TOO_DEEP } finding;

static finding search(PyObject *sequence, int depth) {
    if (depth == LF_MAX_NDIM) return FOUND_TOO_DEEP;
    for (Py_ssize_t k = 0; k < PySequence_Fast_GET_SIZE(sequence); k++) {
        PyObject *item = PySequence_Fast_GET_ITEM(sequence, k);
        if (PyFloat_CheckExact(item) || PyLong_CheckExact(item)) continue;
        if (lfpy_is_array(item)) return FOUND_ARRAY;
        finding found = is_list_or_tuple(item) ? search(item, depth + 1) : FOUND_NOTHING;
        if (found != FOUND_NOTHING) return found;
    }
    return FOUND_NOTHING;
}

bool lfpy_holds_arrays(PyObject *sequence) { return is_list_or_tuple(sequence) && search(sequence, 0) == FOUND_ARRAY; }

/* `host` has no gaps and no negative strides, but its axes may lie in any order. */
static lf_status copy_dense(PyArrayObject *host, lf_dtype dtype, lf_array **result) {
    int ndim = PyArray_NDIM(host), back[LF_MAX_NDIM];
    if (ndim == 0) { /* as a constant it reaches kernels as an argument */
        lf_operand value = {.type = {dtype, LF_STRONG}};
        memcpy(value.value.bytes, PyArray_DATA(host), lf_itemsize(dtype));
        return lf_full(value, dtype, 0, NULL, LF_ORDER_C, result);
    }
    if (PyArray_IS_C_CONTIGUOUS(host)) return lf_from_host(PyArray_DATA(host), dtype, ndim, PyArray_DIMS(host), result);

    npy_stride_sort_item sorted[LF_MAX_NDIM];
    int64_t shape[LF_MAX_NDIM];
    PyArray_CreateSortedStridePerm(ndim, PyArray_STRIDES(host), sorted);
    for (int k = 0; k < ndim; k++) {
        shape[k] = PyArray_DIM(host, (int)sorted[k].perm);
        back[sorted[k].perm] = k;
    }
    lf_array *stored;
    lf_status status = lf_from_host(PyArray_DATA(host), dtype, ndim, shape, &stored);
    if (status != LF_OK) return status;
    status = lf_transpose(stored, ndim, back, result);
    lf_release(stored);
    return status;
}

static PyObject *upload_numpy_array(PyArrayObject *host, lf_order order) {
    lf_dtype dtype = lfpy_dtype_of_descriptor(PyArray_DESCR(host));
    if (dtype == LF_NO_DTYPE)
        return PyErr_Format(lfpy_unsupported_dtype_error, "the device has no %R", PyArray_DESCR(host));
    bool laid_out = (order != LF_ORDER_F && PyArray_IS_C_CONTIGUOUS(host)) ||
                    (order != LF_ORDER_C && PyArray_IS_F_CONTIGUOUS(host));
    NPY_ORDER layout = order == LF_ORDER_C ? NPY_CORDER : order == LF_ORDER_F ? NPY_FORTRANORDER : NPY_KEEPORDER;
    bool usable = laid_out && PyArray_ISNOTSWAPPED(host);
    PyArrayObject *dense =
        (PyArrayObject *)(usable ? Py_NewRef(host) : PyArray_NewLikeArray(host, layout, new_descriptor(dtype), 0));
    if (!dense) return NULL;
    PyObject *array = NULL;
    lf_array *result;
    if (usable || PyArray_CopyInto(dense, host) == 0) array = lfpy_wrap(copy_dense(dense, dtype, &result), &result);
    Py_DECREF(dense);
    return array;
}

/* The function of _conversion for an object whose elements may be on the device already, or NULL. */
static const char *converter_of(PyObject *object) {
    if (is_list_or_tuple(object)) return lfpy_holds_arrays(object) ? "stack_nested" : NULL;
    if (PyArray_Check(object) || PyArray_IsAnyScalar(object) || lfpy_is_array(object)) return NULL;
    if (PyObject_HasAttrString(object, "__cuda_array_interface__")) return "convert";
    return PyObject_HasAttrString((PyObject *)Py_TYPE(object), "__array__") ? "unwrap_object" : NULL;
}

PyObject *lfpy_upload(PyObject *object, lf_dtype dtype, lf_order order) {
    const char *function = converter_of(object);
    if (function) {
        PyObject *letter = PyUnicode_FromString(order == LF_ORDER_C ? "C" : order == LF_ORDER_F ? "F" : "K");
        PyObject *args[] = {object, dtype == LF_NO_DTYPE ? Py_None : (PyObject *)lfpy_descriptors[dtype], letter};
        PyObject *array = letter ? lfpy_delegate("lazyfuse._conversion", function, args, 3, NULL) : NULL;
        Py_XDECREF(letter);
        return array;
    }
    PyObject *host = PyArray_FromAny(object, new_descriptor(dtype), 0, 0, NPY_ARRAY_FORCECAST, NULL);
    if (!host) return NULL;
    PyObject *array = upload_numpy_array((PyArrayObject *)host, order);
    Py_DECREF(host);
    return array;
}

static bool require_plain(PyObject *object) {
    if (!lfpy_has_own_semantics(object)) return true;
    PyErr_Format(lfpy_unsupported_dtype_error, "the device has no %s; lazyfuse.asarray gives its bare elements",
                 Py_TYPE(object)->tp_name);
    return false;
}

PyObject *lfpy_as_array(PyObject *object) {
    if (lfpy_is_array(object)) return Py_NewRef(object);
    return require_plain(object) ? lfpy_upload(object, LF_NO_DTYPE, LF_ORDER_K) : NULL;
}

/* ---- Operands ---- */

static bool read_python_int(PyObject *number, lf_operand *operand) {
    int overflow;
    operand->type = (lf_type){LF_INT64, LF_WEAK};
    operand->value.i64 = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (!overflow) return true;
    operand->type.dtype = LF_UINT64;
    operand->value.u64 = PyLong_AsUnsignedLongLong(number);
    if (!PyErr_Occurred()) return true;
    PyErr_Clear();
    operand->type = (lf_type){LF_FLOAT64, LF_WEAK_BIG_INT};
    operand->value.f64 = PyLong_AsDouble(number);
    /* It can still be compared with integers. Any other use is refused when its dtype is known. */
    if (PyErr_Occurred()) operand->value.f64 = overflow < 0 ? -INFINITY : INFINITY;
    PyErr_Clear();
    return true;
}

lf_dtype lfpy_dtype_of_numpy_scalar(PyObject *object) {
    if (PyArray_IsZeroDim(object)) return lfpy_dtype_of_descriptor(PyArray_DESCR((PyArrayObject *)object));
    if (!PyArray_IsScalar(object, Number) && !PyArray_IsScalar(object, Bool)) return LF_NO_DTYPE;
    PyArray_Descr *descriptor = PyArray_DescrFromScalar(object);
    lf_dtype dtype = descriptor ? lfpy_dtype_of_descriptor(descriptor) : LF_NO_DTYPE;
    Py_XDECREF(descriptor);
    return dtype;
}

static bool pack(PyObject *object, lf_dtype dtype, lf_operand *operand) {
    operand->type = (lf_type){dtype, LF_STRONG};
    return PyArray_Pack(lfpy_descriptors[dtype], operand->value.bytes, object) == 0;
}

static bool upload_operand(PyObject *object, lf_dtype dtype, lf_operand *operand, PyObject **holder) {
    *holder = lfpy_upload(object, dtype, LF_ORDER_K);
    if (*holder) operand->array = lfpy_handle(*holder);
    return *holder != NULL;
}

bool lfpy_read_operand(PyObject *object, lf_operand *operand, PyObject **holder) {
    memset(operand, 0, sizeof *operand);
    if (PyFloat_CheckExact(object)) {
        operand->type = (lf_type){LF_FLOAT64, LF_WEAK};
        operand->value.f64 = PyFloat_AS_DOUBLE(object);
    } else if (PyLong_CheckExact(object)) {
        return read_python_int(object, operand);
    } else if (lfpy_is_array(object)) {
        operand->array = lfpy_handle(object);
    } else if (PyBool_Check(object)) {
        operand->type = (lf_type){LF_BOOL, LF_STRONG};
        operand->value.b8 = object == Py_True;
    } else if (PyComplex_CheckExact(object)) {
        operand->type = (lf_type){LF_COMPLEX128, LF_WEAK};
        operand->value.c128[0] = PyComplex_RealAsDouble(object);
        operand->value.c128[1] = PyComplex_ImagAsDouble(object);
    } else {
        if (!require_plain(object)) return false;
        lf_dtype dtype = lfpy_dtype_of_numpy_scalar(object);
        return dtype == LF_NO_DTYPE ? upload_operand(object, dtype, operand, holder) : pack(object, dtype, operand);
    }
    return true;
}

bool lfpy_read_stored_value(PyObject *object, lf_dtype dtype, lf_operand *operand, PyObject **holder) {
    memset(operand, 0, sizeof *operand);
    if (lfpy_is_array(object)) {
        operand->array = lfpy_handle(object);
        return lfpy_warn_if_imaginary_is_lost(lf_dtype_of(operand->array), dtype);
    }
    if (PyArray_CheckAnyScalar(object)) return pack(object, dtype, operand);
    return upload_operand(object, dtype, operand, holder);
}

/* ---- To the host ---- */

PyObject *lfpy_download(lf_array *array, lf_order order) {
    if (!lfpy_resolve(array)) return NULL;
    bool fortran = order == LF_ORDER_F ||
                   (order != LF_ORDER_C && lf_is_contiguous(array, LF_ORDER_F) && !lf_is_contiguous(array, LF_ORDER_C));
    lf_array *reversed = NULL;
    PyObject *host = PyArray_Empty(lf_ndim(array), lf_shape(array), new_descriptor(lf_dtype_of(array)), fortran);
    if (!host) return NULL;
    lf_status status = fortran ? lf_transpose(array, 0, NULL, &reversed) : LF_OK;
    if (status == LF_OK) status = lf_to_host(fortran ? reversed : array, PyArray_DATA((PyArrayObject *)host));
    if (!lfpy_ok(status)) Py_CLEAR(host);
    lf_release(reversed);
    return host;
}

PyObject *lfpy_host_value(PyObject *array) {
    lf_array *handle = lfpy_handle(array);
    if (!lfpy_is_scalar(array)) return lfpy_download(handle, LF_ORDER_K);
    lf_value value;
    if (!lfpy_ok(lf_to_host(handle, &value))) return NULL;
    return PyArray_Scalar(&value, lfpy_descriptors[lf_dtype_of(handle)], NULL);
}
