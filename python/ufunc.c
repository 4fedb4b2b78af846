/* python/ufunc.c: the ufunc type, with one object for each row of the op table.
 *
 * A ufunc may instead be composite: a Python function of its inputs and a tuple of outputs, written over other ufuncs.
 */
#include "python/core.h"

#include <structmember.h>

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    lf_op op; /* LF_OP_COUNT in a composite */
    int input_count, output_count;
    bool reorders;
    PyObject *name, *composite;
} ufunc;

int lfpy_raising_errstates;

static PyTypeObject *ufunc_type;
static PyObject *ufuncs[LF_OP_COUNT];
static PyObject *from_numpy; /* a dict from NumPy's ufuncs to these */

PyObject *lfpy_ufunc_of(lf_op op) { return ufuncs[op]; }

/* ---- Applying an operation ---- */

bool lfpy_check_floating_point(const char *check, PyObject *const *args, Py_ssize_t count) {
    PyObject *outcome = lfpy_delegate("lazyfuse._errstate", check, args, count, NULL);
    Py_XDECREF(outcome);
    return outcome != NULL;
}

static bool passes_errstate(lf_op op, PyObject *const *inputs, const lfpy_ufunc_options *options) {
    PyObject *args[3 + LF_MAX_ARITY] = {ufuncs[op], Py_None, options->where ? options->where : Py_True};
    if (options->dtype != LF_NO_DTYPE) args[1] = (PyObject *)lfpy_descriptors[options->dtype];
    for (int k = 0; k < lf_ops[op].arity; k++) args[3 + k] = inputs[k];
    return lfpy_check_floating_point("check_ufunc", args, 3 + lf_ops[op].arity);
}

static PyObject *record(lf_op op, const lf_operand *operands, const lfpy_ufunc_options *options, PyObject *subclassed) {
    const lf_options engine_options = {
        options->out ? lfpy_handle(options->out) : NULL,
        options->where ? lfpy_handle(options->where) : NULL,
        options->dtype,
        options->casting,
        options->order,
    };
    lf_array *result;
    lf_status status = lf_apply(op, operands, &engine_options, &result);
    if (options->out) return lfpy_ok(status) ? Py_NewRef(options->out) : NULL;
    if (subclassed && !options->never_subclass) return lfpy_wrap_as(Py_TYPE(subclassed), subclassed, status, &result);
    return options->never_scalar ? lfpy_wrap(status, &result) : lfpy_wrap_value(status, &result);
}

PyObject *lfpy_apply(lf_op op, PyObject *const *inputs, const lfpy_ufunc_options *options) {
    static const lfpy_ufunc_options defaults = {.dtype = LF_NO_DTYPE};
    lf_operand operands[LF_MAX_ARITY];
    PyObject *holders[LF_MAX_ARITY] = {NULL}, *subclassed = NULL, *outcome = NULL;
    bool ok = !lfpy_raising_errstates || passes_errstate(op, inputs, options ? options : &defaults);
    for (int k = 0, arity = lf_ops[op].arity; ok && k < arity; k++) {
        if (Py_IS_TYPE(inputs[k], lfpy_array_type)) {
            operands[k].array = lfpy_handle(inputs[k]);
            continue;
        }
        ok = lfpy_read_operand(inputs[k], &operands[k], &holders[k]);
        if (operands[k].array && !holders[k] && !subclassed) subclassed = inputs[k];
    }
    if (ok && (options || subclassed)) {
        outcome = record(op, operands, options ? options : &defaults, subclassed);
    } else if (ok) {
        lf_array *result;
        outcome = lfpy_wrap_value(lf_apply(op, operands, NULL, &result), &result);
    }
    for (int k = 0; k < LF_MAX_ARITY; k++) Py_XDECREF(holders[k]);
    return outcome;
}

/* ---- Calling a ufunc ---- */

static bool check_count(const ufunc *self, Py_ssize_t count) {
    if (count >= self->input_count && count <= self->input_count + self->output_count) return true;
    PyErr_Format(PyExc_TypeError, "%U() takes from %d to %d positional arguments but %zd were given", self->name,
                 self->input_count, self->input_count + self->output_count, count);
    return false;
}

static PyObject *call_in_python(const char *function, PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *keywords) {
    PyObject *module = PyImport_ImportModule("lazyfuse._ufunc_calls");
    PyObject *unbound = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *bound = unbound ? PyMethod_New(unbound, self) : NULL;
    PyObject *outcome = bound ? PyObject_Vectorcall(bound, args, count, keywords) : NULL;
    Py_XDECREF(bound);
    Py_XDECREF(unbound);
    Py_XDECREF(module);
    return outcome;
}

static bool read_out(PyObject *argument, lfpy_ufunc_options *options) {
    if (argument == Py_Ellipsis) {
        options->never_scalar = true;
        return true;
    }
    if (argument && PyTuple_Check(argument)) {
        if (PyTuple_GET_SIZE(argument) != 1) {
            PyErr_SetString(PyExc_ValueError, "The 'out' tuple must have exactly one entry per ufunc output");
            return false;
        }
        argument = PyTuple_GET_ITEM(argument, 0);
    }
    if (!lfpy_given(argument)) return true;
    options->out = argument;
    if (PyArray_Check(argument) || (lfpy_is_array(argument) && !lfpy_is_scalar(argument))) return true;
    PyErr_SetString(PyExc_TypeError, "return arrays must be of ArrayType");
    return false;
}

/* A list is cast to bool; an array must be bool already. */
static PyObject *read_where(PyObject *argument) {
    if (lfpy_is_array(argument) || PyArray_Check(argument)) return lfpy_as_array(argument);
    return lfpy_upload(argument, LF_BOOL, LF_ORDER_K);
}

static PyObject *call_with_options(ufunc *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    enum { OUT, WHERE, DTYPE, CASTING, ORDER, SUBOK, SIGNATURE };
    const lfpy_signature signature = {
        lf_ops[self->op].name, 0, 1, {"out", "where", "dtype", "casting", "order", "subok", "signature"}};
    PyObject *values[SIGNATURE + 1] = {NULL};
    lfpy_ufunc_options options = {.dtype = LF_NO_DTYPE};
    bool subok = true;
    if (!check_count(self, count) ||
        !lfpy_parse(&signature, args + self->input_count, count - self->input_count, keywords, values) ||
        !read_out(values[OUT], &options) || !lfpy_read_dtype(values[DTYPE], &options.dtype) ||
        !lfpy_read_casting(values[CASTING], &options.casting) || !lfpy_read_order(values[ORDER], &options.order) ||
        !lfpy_read_bool(values[SUBOK], &subok))
        return NULL;
    if (lfpy_given(values[SIGNATURE]))
        return call_in_python("call_with_signature", (PyObject *)self, args, count, keywords);
    if (options.out && PyArray_Check(options.out))
        return call_in_python("call_with_host_out", (PyObject *)self, args, count, keywords);
    options.never_subclass = !subok;
    if (values[WHERE] && values[WHERE] != Py_True && !(options.where = read_where(values[WHERE]))) return NULL;
    PyObject *outcome = lfpy_apply(self->op, args, &options);
    Py_XDECREF(options.where);
    return outcome;
}

static PyObject *call_on_device(ufunc *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    bool is_plain = count == self->input_count && !keywords;
    if (!self->composite)
        return is_plain ? lfpy_apply(self->op, args, NULL) : call_with_options(self, args, count, keywords);
    if (is_plain) return PyObject_Vectorcall(self->composite, args, count, NULL);
    return check_count(self, count) ? call_in_python("call_composite", (PyObject *)self, args, count, keywords) : NULL;
}

/* After a failure: if the device lacks a dtype, the outcome of a function of _ufunc_calls, unless that declines. */
static PyObject *retry_on_host(const char *function, PyObject *self, PyObject *const *args, Py_ssize_t count,
                               PyObject *keywords) {
    if (!PyErr_ExceptionMatches(lfpy_unsupported_dtype_error)) return NULL;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *outcome = call_in_python(function, self, args, count, keywords);
    if (outcome == Py_NotImplemented) {
        Py_CLEAR(outcome);
        PyErr_Restore(Py_XNewRef(type), Py_XNewRef(value), Py_XNewRef(traceback));
    }
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return outcome;
}

/* With no array to lend them a dtype, NumPy works on such integers as Python's own objects. */
static bool are_long_integers(PyObject *const *inputs, int count) {
    int overflow = 0;
    for (int k = 0; k < count; k++) {
        if (!PyLong_CheckExact(inputs[k])) return false;
        if (!overflow) PyLong_AsLongLongAndOverflow(inputs[k], &overflow);
    }
    return overflow;
}

static PyObject *call(PyObject *self, PyObject *const *args, size_t flagged_count, PyObject *keywords) {
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    int input_count = ((ufunc *)self)->input_count;
    if (count >= input_count && are_long_integers(args, input_count)) {
        PyObject *outcome = call_in_python("call_on_long_integers", self, args, count, keywords);
        if (outcome != Py_NotImplemented) return outcome;
        Py_DECREF(outcome);
    }
    bool are_operands = true;
    for (Py_ssize_t k = 0; are_operands && k < count; k++) are_operands = lfpy_is_operand(args[k]);
    if (!are_operands) {
        PyObject *outcome = call_in_python("call_other_library", self, args, count, keywords);
        if (outcome != Py_NotImplemented) return outcome;
        Py_DECREF(outcome);
    }
    PyObject *outcome = call_on_device((ufunc *)self, args, count, keywords);
    return outcome ? outcome : retry_on_host("call_on_host", self, args, count, keywords);
}

/* ---- NumPy's ufuncs on lazyfuse arrays ---- */

static bool is_plain_operand(PyObject *object) {
    if (PyArray_CheckExact(object))
        return lfpy_dtype_of_descriptor(PyArray_DESCR((PyArrayObject *)object)) != LF_NO_DTYPE;
    return Py_IS_TYPE(object, lfpy_array_type) || PyFloat_CheckExact(object) || PyLong_CheckExact(object) ||
           lfpy_dtype_of_numpy_scalar(object) != LF_NO_DTYPE;
}

/* `numpy.float64(2) * a` arrives here, so the plain call is answered without Python. */
PyObject *lfpy_array_ufunc(PyObject *Py_UNUSED(self), PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    const ufunc *ours = count > 2 && !keywords ? (ufunc *)PyDict_GetItem(from_numpy, args[0]) : NULL;
    bool is_plain = ours && count - 2 == ours->input_count && PyUnicode_Check(args[1]) &&
                    PyUnicode_CompareWithASCIIString(args[1], "__call__") == 0;
    for (Py_ssize_t k = 2; is_plain && k < count; k++) is_plain = is_plain_operand(args[k]);
    if (is_plain) return lfpy_apply(ours->op, args + 2, NULL);
    return lfpy_delegate("lazyfuse._protocols", "array_ufunc", args, count, keywords);
}

/* ---- Methods ---- */

static bool require_binary(const ufunc *self, const char *method) {
    if (self->input_count == 2 && !self->composite) return true;
    PyErr_Format(PyExc_ValueError, "%s only supported for binary functions returning a single value", method);
    return false;
}

static PyObject *reduce(PyObject *object, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    static const lfpy_signature signature = {
        "reduce", 1, 7, {"array", "axis", "dtype", "out", "keepdims", "initial", "where"}};
    PyObject *v[7] = {NULL};
    const ufunc *self = (ufunc *)object;
    if (self->composite && self->input_count == 2 && self->output_count == 1)
        return call_in_python("reduce_on_host", object, args, count, keywords);
    if (!require_binary(self, "reduce") || !lfpy_parse(&signature, args, count, keywords, v)) return NULL;
    PyObject *array = lfpy_as_array(v[0]), *first_axis = array ? PyLong_FromLong(0) : NULL, *outcome = NULL;
    const lfpy_reduction arguments = {v[1] ? v[1] : first_axis, v[2], v[3], v[4], v[5], v[6]};
    if (first_axis) outcome = lfpy_reduce(self->op, array, &arguments);
    Py_XDECREF(first_axis);
    Py_XDECREF(array);
    return outcome ? outcome : retry_on_host("reduce_on_host", object, args, count, keywords);
}

static bool require_reordering(const ufunc *self, PyObject *array) {
    if (self->reorders && lfpy_is_array(array)) return true;
    PyErr_Format(PyExc_TypeError, "expected an associative ufunc and a lazyfuse array");
    return false;
}

static PyObject *scan(PyObject *object, PyObject *const *args, Py_ssize_t count) {
    int axis;
    lf_dtype dtype = LF_NO_DTYPE;
    lf_array *result;
    if (!lfpy_expect("_scan", count, 3) || !require_reordering((ufunc *)object, args[0]) ||
        !lfpy_read_axis(args[1], lf_ndim(lfpy_handle(args[0])), &axis) || !lfpy_read_dtype(args[2], &dtype))
        return NULL;
    lf_status status = lf_scan(((ufunc *)object)->op, lfpy_handle(args[0]), axis, dtype, &result);
    return lfpy_wrap_derived(args[0], status, &result);
}

static PyObject *update(PyObject *object, PyObject *const *args, Py_ssize_t count) {
    if (!lfpy_expect("_update", count, 3) || !require_reordering((ufunc *)object, args[0])) return NULL;
    return lfpy_index_update(((ufunc *)object)->op, args[0], args[1], args[2]);
}

static PyObject *deposit(PyObject *object, PyObject *const *args, Py_ssize_t count) {
    if (!lfpy_expect("_deposit", count, 3) || !require_reordering((ufunc *)object, args[0])) return NULL;
    if (!lfpy_expect_arrays("_deposit", args + 1, 2)) return NULL;
    return lfpy_none(
        lf_deposit(((ufunc *)object)->op, lfpy_handle(args[0]), lfpy_handle(args[1]), lfpy_handle(args[2])));
}

static PyObject *neutral(PyObject *object, PyObject *argument) {
    lf_dtype dtype = LF_FLOAT64;
    lf_value value = {{0}};
    if (!lfpy_read_dtype(argument, &dtype)) return NULL;
    if (!((ufunc *)object)->reorders) Py_RETURN_NONE;
    lf_op_identity(((ufunc *)object)->op, dtype, &value);
    return PyArray_Scalar(&value, lfpy_descriptors[dtype], NULL);
}

/* ---- The type ---- */

static ufunc *new_ufunc(const char *name, int input_count, int output_count) {
    ufunc *self = (ufunc *)ufunc_type->tp_alloc(ufunc_type, 0);
    if (!self) return NULL;
    self->call = call;
    self->input_count = input_count;
    self->output_count = output_count;
    self->name = PyUnicode_InternFromString(name);
    if (!self->name) Py_CLEAR(self);
    return self;
}

static PyObject *compose(PyObject *Py_UNUSED(class), PyObject *args) {
    const char *name;
    int input_count, output_count;
    PyObject *function;
    if (!PyArg_ParseTuple(args, "siiO:_compose", &name, &input_count, &output_count, &function)) return NULL;
    ufunc *self = new_ufunc(name, input_count, output_count);
    if (!self) return NULL;
    self->op = LF_OP_COUNT;
    self->composite = Py_NewRef(function);
    return (PyObject *)self;
}

static void deallocate(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    Py_XDECREF(((ufunc *)object)->name);
    Py_XDECREF(((ufunc *)object)->composite);
    type->tp_free(object);
    Py_DECREF(type);
}

static PyObject *represent(PyObject *object) { return PyUnicode_FromFormat("<ufunc %R>", ((ufunc *)object)->name); }

static PyMethodDef methods[] = {
    LFPY_KEYWORDS(
        "reduce", reduce,
        "reduce($self, /, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, where=True)\n--\n\n"
        "Combine the elements along the given axes."),
    LFPY_POSITIONAL("_scan", scan, "_scan($self, array, axis, dtype, /)\n--\n\nThe primitive under accumulate."),
    LFPY_POSITIONAL(
        "_deposit", deposit,
        "_deposit($self, table, positions, values, /)\n--\n\nAs at, but skips positions outside the table."),
    LFPY_POSITIONAL("_update", update, "_update($self, array, index, value, /)\n--\n\nThe primitive under at."),
    {"_neutral", neutral, METH_O, "The value of a dtype that leaves any other unchanged, or None."},
    {"_compose", compose, METH_VARARGS | METH_STATIC,
     "_compose(name, nin, nout, function, /)\n--\n\nA composite ufunc."},
    {NULL},
};

static PyMemberDef members[] = {
    {"__name__", T_OBJECT, offsetof(ufunc, name), READONLY, NULL},
    {"nin", T_INT, offsetof(ufunc, input_count), READONLY, "The number of inputs."},
    {"nout", T_INT, offsetof(ufunc, output_count), READONLY, "The number of outputs."},
    {"_reorders", T_BOOL, offsetof(ufunc, reorders), READONLY, NULL},
    {"_composite", T_OBJECT, offsetof(ufunc, composite), READONLY, NULL},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(ufunc, call), READONLY, NULL},
    {NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "An elementwise function with NumPy's broadcasting, promotion and keywords."},
    {Py_tp_call, PyVectorcall_Call},
    {Py_tp_dealloc, deallocate},
    {Py_tp_repr, represent},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0, NULL},
};

static bool add_operation(lf_op op, PyObject *table) {
    ufunc *self = new_ufunc(lf_ops[op].name, lf_ops[op].arity, 1);
    if (!self) return false;
    self->op = op;
    self->reorders = (lf_ops[op].flags & LF_OP_REORDERS) != 0;
    ufuncs[op] = (PyObject *)self;
    return PyDict_SetItem(table, self->name, ufuncs[op]) == 0;
}

static bool pair_with_numpy(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    from_numpy = numpy ? PyDict_New() : NULL;
    bool ok = from_numpy != NULL;
    for (int op = 0; ok && op < LF_OP_COUNT; op++) {
        PyObject *theirs = PyDict_GetItemString(PyModule_GetDict(numpy), lf_ops[op].name);
        if (theirs && (lf_ops[op].flags & LF_OP_IS_UFUNC)) ok = PyDict_SetItem(from_numpy, theirs, ufuncs[op]) == 0;
    }
    Py_XDECREF(numpy);
    return ok;
}

bool lfpy_add_ufuncs(PyObject *module) {
    const unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION;
    ufunc_type = (PyTypeObject *)PyType_FromSpec(&(PyType_Spec){"lazyfuse.ufunc", sizeof(ufunc), 0, flags, slots});
    if (!ufunc_type || PyModule_AddType(module, ufunc_type) < 0) return false;
    PyObject *public = PyDict_New(), *internal = public ? PyDict_New() : NULL;
    bool ok = internal && PyModule_AddObjectRef(module, "ufuncs", public) == 0 &&
              PyModule_AddObjectRef(module, "internal_ufuncs", internal) == 0;
    for (int op = 0; ok && op < LF_OP_COUNT; op++)
        ok = add_operation((lf_op)op, lf_ops[op].flags & LF_OP_IS_UFUNC ? public : internal);
    Py_XDECREF(public);
    Py_XDECREF(internal);
    return ok && pair_with_numpy();
}
