/* python/methods.c: the array's attributes, and the methods that are called often enough to be worth C. */
#include "python/core.h"

/* ---- Views and copies ---- */

static PyObject *reshaped(PyObject *self, const lfpy_shape *shape, lf_order order, lf_copying copying) {
    lf_array *result;
    lf_status status = lf_reshape(lfpy_handle(self), shape->ndim, shape->extents, order, copying, &result);
    return lfpy_wrap_derived(self, status, &result);
}

/* Reads `f(2, 3)` and `f((2, 3))` alike. */
static bool read_spread_integers(PyObject *const *args, Py_ssize_t count, lfpy_shape *result) {
    if (count == 1) return lfpy_read_shape(args[0], result);
    if (count > LF_MAX_NDIM) {
        PyErr_Format(PyExc_ValueError, "an array has at most %d dimensions, not %zd", LF_MAX_NDIM, count);
        return false;
    }
    result->ndim = (int)count;
    for (int k = 0; k < count; k++)
        if (!lfpy_read_extent(args[k], &result->extents[k])) return false;
    return true;
}

static PyObject *reshape(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {"reshape", 0, 0, {"order", "copy"}};
    PyObject *values[2] = {NULL};
    lfpy_shape shape;
    lf_order order = LF_ORDER_C;
    bool copy = false;
    if (count == 0) return PyErr_Format(PyExc_TypeError, "reshape() takes exactly 1 argument (0 given)");
    if (!lfpy_parse(&signature, args + count, 0, keywords, values) || !read_spread_integers(args, count, &shape) ||
        !lfpy_read_order(values[0], &order) || !lfpy_read_bool(values[1], &copy))
        return NULL;
    if (order == LF_ORDER_K) return PyErr_Format(PyExc_ValueError, "order 'K' is not permitted for reshaping");
    if (values[1] && PyUnicode_Check(values[1]))
        return PyErr_Format(PyExc_ValueError,
                            "strings are not allowed for 'copy' keyword. Use True/False/None instead.");
    return reshaped(self, &shape, order,
                    !lfpy_given(values[1]) ? LF_COPY_IF_NEEDED
                    : copy                 ? LF_COPY_ALWAYS
                                           : LF_COPY_NEVER);
}

static bool parse_order(const char *function, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                        lf_order *order) {
    PyObject *value = NULL;
    *order = LF_ORDER_C;
    if (count == 0 && !keywords) return true;
    return lfpy_parse(&(lfpy_signature){function, 0, 1, {"order"}}, args, count, keywords, &value) &&
           lfpy_read_order(value, order);
}

static const lfpy_shape one_axis = {1, {-1}};

/* Unlike reshape(-1), it always gives contiguous elements. */
static PyObject *ravel(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    lf_order order;
    if (!parse_order("ravel", args, count, keywords, &order)) return NULL;
    PyObject *flat = reshaped(self, &one_axis, order, LF_COPY_IF_NEEDED);
    if (!flat || !lf_is_resolved(lfpy_handle(flat)) || lf_is_contiguous(lfpy_handle(flat), LF_ORDER_C)) return flat;
    Py_DECREF(flat);
    return reshaped(self, &one_axis, order, LF_COPY_ALWAYS);
}

static PyObject *flatten(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    lf_order order;
    if (!parse_order("flatten", args, count, keywords, &order)) return NULL;
    return reshaped(self, &one_axis, order, LF_COPY_ALWAYS);
}

static PyObject *copy(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    lf_order order;
    lf_array *array = lfpy_handle(self), *result;
    if (!parse_order("copy", args, count, keywords, &order)) return NULL;
    return lfpy_wrap_derived(self, lf_astype(array, lf_dtype_of(array), order, &result), &result);
}

static PyObject *permuted(PyObject *self, int count, const int *axes) {
    lf_array *result;
    return lfpy_wrap_derived(self, lf_transpose(lfpy_handle(self), count, axes, &result), &result);
}

static PyObject *transpose(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count == 0 || (count == 1 && args[0] == Py_None)) return permuted(self, 0, NULL);
    lfpy_shape given;
    int axes[LF_MAX_NDIM];
    if (!read_spread_integers(args, count, &given)) return NULL;
    for (int k = 0; k < given.ndim; k++) axes[k] = (int)Py_MAX(INT_MIN, Py_MIN(given.extents[k], INT_MAX));
    return permuted(self, given.ndim, axes);
}

static bool is_array_class(PyObject *object) {
    return PyType_Check(object) && PyType_IsSubtype((PyTypeObject *)object, lfpy_array_type);
}

static PyObject *view(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {"view", 0, 2, {"dtype", "type"}};
    PyObject *values[2] = {NULL};
    if (!lfpy_parse(&signature, args, count, keywords, values)) return NULL;
    bool class_first = values[0] && !values[1] && is_array_class(values[0]);
    PyObject *class = class_first ? values[0] : values[1];
    lf_dtype dtype = lf_dtype_of(lfpy_handle(self));
    if (!class_first && !lfpy_read_dtype(values[0], &dtype)) return NULL;
    if (lfpy_given(class) && !is_array_class(class))
        return PyErr_Format(PyExc_ValueError, "Type must be a sub-type of lazyfuse.ndarray");
    lf_array *result;
    lf_status status = lf_reinterpret(lfpy_handle(self), dtype, &result);
    if (!lfpy_given(class) || lfpy_is_scalar(self)) return lfpy_wrap_derived(self, status, &result);
    return lfpy_wrap_as((PyTypeObject *)class, self, status, &result);
}

static bool has_order(const lf_array *array, lf_order order) {
    if (order == LF_ORDER_K || !lf_is_resolved(array)) return true;
    if (order != LF_ORDER_A) return lf_is_contiguous(array, order);
    return lf_is_contiguous(array, LF_ORDER_C) || lf_is_contiguous(array, LF_ORDER_F);
}

static PyObject *astype_on_host(PyObject *self, PyObject *const *values) {
    PyObject *args[] = {self, values[0], values[1] ? values[1] : Py_None, values[2] ? values[2] : Py_None};
    return lfpy_delegate("lazyfuse._conversion", "astype_on_host", args, 4, NULL);
}

static PyObject *astype(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {"astype", 1, 5, {"dtype", "order", "casting", "subok", "copy"}};
    PyObject *values[5] = {NULL};
    lf_dtype from = lf_dtype_of(lfpy_handle(self)), to = LF_FLOAT64;
    lf_order order = LF_ORDER_K;
    lf_casting casting = LF_CAST_UNSAFE;
    bool subok = true, always_copy = true;
    if (!lfpy_parse(&signature, args, count, keywords, values)) return NULL;
    if (values[2] && PyUnicode_Check(values[2]) && PyUnicode_CompareWithASCIIString(values[2], "same_value") == 0)
        return astype_on_host(self, values);
    if (!lfpy_read_order(values[1], &order) || !lfpy_read_casting(values[2], &casting) ||
        !lfpy_read_bool(values[3], &subok) || !lfpy_read_bool(values[4], &always_copy))
        return NULL;
    if (!lfpy_read_dtype(values[0], &to)) return lfpy_catch_unsupported_dtype() ? astype_on_host(self, values) : NULL;
    bool keeps_class = subok || Py_IS_TYPE(self, lfpy_array_type);
    if (!always_copy && from == to && keeps_class && has_order(lfpy_handle(self), order)) return Py_NewRef(self);
    if (!lf_can_cast(from, to, casting))
        return PyErr_Format(PyExc_TypeError, "Cannot cast array data from %R to %R according to the rule '%s'",
                            lfpy_descriptors[from], lfpy_descriptors[to], lf_casting_name(casting));
    if (!lfpy_warn_if_imaginary_is_lost(from, to)) return NULL;
    if (lfpy_raising_errstates &&
        !lfpy_check_floating_point("check_cast", (PyObject *[]){self, (PyObject *)lfpy_descriptors[to]}, 2))
        return NULL;
    lf_array *result;
    lf_status status = lf_astype(lfpy_handle(self), to, order, &result);
    return keeps_class ? lfpy_wrap_derived(self, status, &result) : lfpy_wrap(status, &result);
}

/* ---- Reading ---- */

static PyObject *get_with_options(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {"get", 0, 4, {"stream", "order", "out", "blocking"}};
    PyObject *values[5] = {self};
    if (!lfpy_parse(&signature, args, count, keywords, values + 1)) return NULL;
    for (size_t k = 0; k < Py_ARRAY_LENGTH(values); k++)
        if (!values[k]) values[k] = Py_None;
    return lfpy_delegate("lazyfuse.cuda._copies", "download", values, Py_ARRAY_LENGTH(values), NULL);
}

static PyObject *get(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {"get", 0, 0, {"order"}};
    if (count || (keywords && (PyTuple_GET_SIZE(keywords) > 1 ||
                               PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "order"))))
        return get_with_options(self, args, count, keywords);
    PyObject *value = NULL;
    lf_order order = LF_ORDER_C;
    if (!lfpy_parse(&signature, args, count, keywords, &value) || !lfpy_read_order(value, &order)) return NULL;
    return lfpy_download(lfpy_handle(self), order);
}

static PyObject *host_value(PyObject *self, PyObject *Py_UNUSED(ignored)) { return lfpy_host_value(self); }

static PyObject *tolist(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    PyObject *host = lfpy_download(lfpy_handle(self), LF_ORDER_K);
    PyObject *list = host ? PyArray_ToList((PyArrayObject *)host) : NULL;
    Py_XDECREF(host);
    return list;
}

static PyObject *item(PyObject *self, PyObject *position) {
    lf_array *array = lfpy_handle(self);
    if (PyTuple_GET_SIZE(position))
        return lfpy_delegate("lazyfuse._methods", "item_at", (PyObject *[]){self, position}, 2, NULL);
    if (!lfpy_resolve(array)) return NULL;
    if (lf_size(array) != 1)
        return PyErr_Format(PyExc_ValueError, "can only convert an array of size 1 to a Python scalar");
    PyArrayObject *host = (PyArrayObject *)lfpy_download(array, LF_ORDER_C);
    PyObject *number = host ? PyArray_GETITEM(host, PyArray_BYTES(host)) : NULL;
    Py_XDECREF(host);
    return number;
}

static PyObject *swap(PyObject *self, PyObject *other) {
    if (!lfpy_is_array(other) || lfpy_is_scalar(self) || lfpy_is_scalar(other))
        return PyErr_Format(PyExc_TypeError, "only arrays can swap their contents");
    lf_array *own = lfpy_handle(self);
    ((lfpy_array *)self)->array = lfpy_handle(other);
    ((lfpy_array *)other)->array = own;
    Py_RETURN_NONE;
}

PyMethodDef lfpy_array_methods[] = {
    LFPY_KEYWORDS("reshape", reshape,
                  "reshape($self, /, *shape, order='C', copy=None)\n--\n\n"
                  "The same elements in another shape: a view wherever NumPy gives one."),
    LFPY_KEYWORDS("ravel", ravel, "ravel($self, /, order='C')\n--\n\nThe elements along one contiguous axis."),
    LFPY_KEYWORDS("flatten", flatten, "flatten($self, /, order='C')\n--\n\nA copy with one axis."),
    LFPY_KEYWORDS("copy", copy, "copy($self, /, order='C')\n--\n\nA copy, which is free until either is written."),
    LFPY_POSITIONAL("transpose", transpose, "transpose($self, /, *axes)\n--\n\nA view with the axes permuted."),
    LFPY_KEYWORDS("view", view,
                  "view($self, /, dtype=None, type=None)\n--\n\nThe same bytes as another dtype or class."),
    LFPY_KEYWORDS("astype", astype,
                  "astype($self, /, dtype, order='K', casting='unsafe', subok=True, copy=True)\n--\n\n"
                  "The elements cast to another dtype."),
    LFPY_KEYWORDS("get", get, "get($self, /, *, order='C')\n--\n\nEvaluate, wait, and return a NumPy copy."),
    LFPY_KEYWORDS("__array_ufunc__", lfpy_array_ufunc, "Serves NumPy's ufuncs on the device."),
    {"_host", host_value, METH_NOARGS, "The NumPy scalar or array that this one stands for."},
    {"_swap", swap, METH_O, "Exchange shape and memory with another array."},
    {"tolist", tolist, METH_NOARGS, "The elements as nested lists of Python numbers."},
    {"item", item, METH_VARARGS, "item($self, /, *position)\n--\n\nOne element as a Python number."},
    LFPY_KEYWORDS("sum", lfpy_sum,
                  "sum($self, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True)\n--\n\n"
                  "The sum over the given axes."),
    LFPY_KEYWORDS("prod", lfpy_prod,
                  "prod($self, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True)\n--\n\n"
                  "The product over the given axes."),
    LFPY_KEYWORDS("min", lfpy_min,
                  "min($self, /, axis=None, out=None, keepdims=False, initial=None, where=True)\n--\n\n"
                  "The least element over the given axes."),
    LFPY_KEYWORDS("max", lfpy_max,
                  "max($self, /, axis=None, out=None, keepdims=False, initial=None, where=True)\n--\n\n"
                  "The greatest element over the given axes."),
    LFPY_KEYWORDS("any", lfpy_any,
                  "any($self, /, axis=None, out=None, keepdims=False, *, where=True)\n--\n\n"
                  "Whether any element over the given axes is true."),
    LFPY_KEYWORDS("all", lfpy_all,
                  "all($self, /, axis=None, out=None, keepdims=False, *, where=True)\n--\n\n"
                  "Whether every element over the given axes is true."),
    LFPY_KEYWORDS("argmin", lfpy_argmin,
                  "argmin($self, /, axis=None, out=None, *, keepdims=False)\n--\n\nThe position of the first minimum."),
    LFPY_KEYWORDS("argmax", lfpy_argmax,
                  "argmax($self, /, axis=None, out=None, *, keepdims=False)\n--\n\nThe position of the first maximum."),
    LFPY_KEYWORDS("mean", lfpy_mean,
                  "mean($self, /, axis=None, dtype=None, out=None, keepdims=False, *, where=True)\n--\n\n"
                  "The average over the given axes."),
    {NULL},
};

/* ---- Attributes ---- */

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(lfpy_descriptors[lf_dtype_of(lfpy_handle(self))]);
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(lf_ndim(lfpy_handle(self)));
}

static PyObject *get_itemsize(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(lf_itemsize(lf_dtype_of(lfpy_handle(self))));
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *array = lfpy_handle(self);
    return lfpy_resolve(array) ? PyLong_FromLongLong(lf_size(array)) : NULL;
}

static PyObject *get_nbytes(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *array = lfpy_handle(self);
    return lfpy_resolve(array) ? PyLong_FromLongLong(lf_size(array) * lf_itemsize(lf_dtype_of(array))) : NULL;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *array = lfpy_handle(self);
    return lfpy_resolve(array) ? lfpy_tuple_of_integers(lf_ndim(array), lf_shape(array), 1) : NULL;
}

static PyObject *get_strides(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *array = lfpy_handle(self);
    if (!lfpy_resolve(array)) return NULL;
    return lfpy_tuple_of_integers(lf_ndim(array), lf_strides(array), lf_itemsize(lf_dtype_of(array)));
}

static bool may_set(PyObject *self, PyObject *value, const char *attribute) {
    if (value && !lfpy_is_scalar(self)) return true;
    PyErr_Format(PyExc_AttributeError, value ? "cannot set the %s of a scalar" : "cannot delete array %s", attribute);
    return false;
}

static int set_shape(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
    lfpy_shape shape;
    lf_array *result;
    if (!may_set(self, value, "shape") || !lfpy_read_shape(value, &shape)) return -1;
    lf_status status = lf_reshape(lfpy_handle(self), shape.ndim, shape.extents, LF_ORDER_C, LF_COPY_IF_NEEDED, &result);
    lfpy_array *other = (lfpy_array *)lfpy_wrap_as(lfpy_array_type, self, status, &result);
    if (!other) return -1;
    bool is_view = other->base != NULL;
    if (is_view) {
        other->array = lfpy_handle(self);
        ((lfpy_array *)self)->array = result;
    } else {
        PyErr_SetString(PyExc_AttributeError, "Incompatible shape for in-place modification. "
                                              "Use `.reshape()` to make a copy with the desired shape.");
    }
    Py_DECREF(other);
    return is_view ? 0 : -1;
}

static PyObject *get_transposed(PyObject *self, void *Py_UNUSED(closure)) { return permuted(self, 0, NULL); }

static PyObject *get_matrix_transposed(PyObject *self, void *Py_UNUSED(closure)) {
    int ndim = lf_ndim(lfpy_handle(self)), axes[LF_MAX_NDIM];
    if (ndim < 2) return PyErr_Format(PyExc_ValueError, "matrix transpose with ndim < 2 is undefined");
    for (int k = 0; k < ndim - 2; k++) axes[k] = k;
    axes[ndim - 2] = ndim - 1;
    axes[ndim - 1] = ndim - 2;
    return permuted(self, ndim, axes);
}

static bool is_complex(PyObject *self) { return lf_is_complex(lf_dtype_of(lfpy_handle(self))); }

static PyObject *get_real(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *result;
    if (!is_complex(self)) return Py_NewRef(self);
    return lfpy_wrap_derived(self, lf_complex_part(lfpy_handle(self), false, &result), &result);
}

static PyObject *get_imag(PyObject *self, void *Py_UNUSED(closure)) {
    lf_array *array = lfpy_handle(self), *result;
    if (is_complex(self)) return lfpy_wrap_derived(self, lf_complex_part(array, true, &result), &result);
    if (!lfpy_resolve(array)) return NULL;
    lf_status status =
        lf_full(lf_truth(false), lf_dtype_of(array), lf_ndim(array), lf_shape(array), LF_ORDER_C, &result);
    if (status == LF_OK) lf_set_writable(result, false);
    return lfpy_wrap_derived(self, status, &result);
}

static int assign_to_part(PyObject *part, PyObject *value) {
    bool ok = part && lfpy_assign_all(part, value);
    Py_XDECREF(part);
    return ok ? 0 : -1;
}

static int set_real(PyObject *self, PyObject *value, void *closure) {
    return may_set(self, value, "real part") ? assign_to_part(get_real(self, closure), value) : -1;
}

static int set_imag(PyObject *self, PyObject *value, void *closure) {
    if (!may_set(self, value, "imaginary part")) return -1;
    if (is_complex(self)) return assign_to_part(get_imag(self, closure), value);
    PyErr_SetString(PyExc_TypeError, "array does not have imaginary part to set");
    return -1;
}

static PyObject *get_writable(PyObject *self, void *Py_UNUSED(closure)) {
    if (!lfpy_resolve(lfpy_handle(self))) return NULL;
    return PyBool_FromLong(!lfpy_is_scalar(self) && lf_is_writable(lfpy_handle(self)));
}

static int set_writable(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
    bool writable = false;
    if (!may_set(self, value, "flags") || !lfpy_read_bool(value, &writable) || !lfpy_resolve(lfpy_handle(self)))
        return -1;
    PyObject *base = ((lfpy_array *)self)->base;
    if (writable && base && (lfpy_is_scalar(base) || !lf_is_writable(lfpy_handle(base)))) {
        PyErr_SetString(PyExc_ValueError, "cannot set WRITEABLE flag to True of this array");
        return -1;
    }
    lf_set_writable(lfpy_handle(self), writable);
    return 0;
}

static PyObject *contiguity(PyObject *self, lf_order order) {
    return PyBool_FromLong(has_order(lfpy_handle(self), order));
}

static PyObject *get_c_contiguous(PyObject *self, void *Py_UNUSED(closure)) { return contiguity(self, LF_ORDER_C); }
static PyObject *get_f_contiguous(PyObject *self, void *Py_UNUSED(closure)) { return contiguity(self, LF_ORDER_F); }

static PyObject *float64_class, *complex128_class;

/* NumPy's abstract classes have no hash, so dataclasses would refuse their instances as mutable defaults. */
static PyObject *hashable_subclass(PyTypeObject *base, const char *name) {
    PyType_Slot slots[] = {{Py_tp_hash, PyBaseObject_Type.tp_hash}, {0, NULL}};
    PyType_Spec spec = {name, 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return PyType_FromSpecWithBases(&spec, (PyObject *)base);
}

bool lfpy_make_scalar_classes(void) {
    float64_class = hashable_subclass(&PyFloatingArrType_Type, "lazyfuse.lazy_float64");
    if (float64_class) complex128_class = hashable_subclass(&PyComplexFloatingArrType_Type, "lazyfuse.lazy_complex128");
    return complex128_class != NULL;
}

/* isinstance consults this too, so a lazy scalar passes for a number of its kind. It must not pass for a Python float
 * or complex, as NumPy's widest scalars do, since the json module would then read it as one. */
static PyObject *get_class(PyObject *self, void *Py_UNUSED(closure)) {
    if (!lfpy_is_scalar(self)) return Py_NewRef(Py_TYPE(self));
    lf_dtype dtype = lf_dtype_of(lfpy_handle(self));
    if (dtype == LF_FLOAT64) return Py_NewRef(float64_class);
    return Py_NewRef(dtype == LF_COMPLEX128 ? complex128_class : (PyObject *)lfpy_descriptors[dtype]->typeobj);
}

PyGetSetDef lfpy_array_attributes[] = {
    {"__class__", get_class, NULL, NULL},
    {"dtype", get_dtype, NULL, "The type of the elements, as a numpy.dtype."},
    {"ndim", get_ndim, NULL, "The number of axes."},
    {"itemsize", get_itemsize, NULL, "The bytes in one element."},
    {"size", get_size, NULL, "The number of elements."},
    {"nbytes", get_nbytes, NULL, "The bytes in all the elements."},
    {"shape", get_shape, set_shape, "The length of each axis. For a mask selection, this waits for the device."},
    {"strides", get_strides, NULL, "The bytes from one element to the next along each axis."},
    {"T", get_transposed, NULL, "A view with the axes reversed."},
    {"mT", get_matrix_transposed, NULL, "A view with the last two axes swapped."},
    {"real", get_real, set_real, "The real part, as a view."},
    {"imag", get_imag, set_imag, "The imaginary part: a view, or read-only zeros for a real array."},
    {"_writable", get_writable, set_writable, NULL},
    {"_c_contiguous", get_c_contiguous, NULL, NULL},
    {"_f_contiguous", get_f_contiguous, NULL, NULL},
    {NULL},
};
