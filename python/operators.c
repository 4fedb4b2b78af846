/* python/operators.c: the array's arithmetic and comparison operators, and its conversions to Python's numbers. */
#include "python/core.h"

/* Serves other sequences, numbers and times, and declines the rest, which get their turn with the reflected operator.
 */
static PyObject *foreign(lf_op op, PyObject *a, PyObject *b, PyObject *out) {
    return lfpy_delegate("lazyfuse._foreign", "operate", (PyObject *[]){lfpy_ufunc_of(op), a, b, out}, 4, NULL);
}

/* The outcome of an operator, or NumPy's if the device lacks the dtype of a list or a NumPy array in it. */
static PyObject *or_on_host(PyObject *outcome, lf_op op, PyObject *a, PyObject *b, PyObject *out) {
    if (outcome || !lfpy_catch_unsupported_dtype()) return outcome;
    return lfpy_delegate("lazyfuse._foreign", "operate_on_host", (PyObject *[]){lfpy_ufunc_of(op), a, b, out}, 4, NULL);
}

static inline PyObject *binary(lf_op op, PyObject *a, PyObject *b) {
    if (!lfpy_is_operand(a) || !lfpy_is_operand(b)) return foreign(op, a, b, Py_None);
    return or_on_host(lfpy_apply(op, (PyObject *[]){a, b}, NULL), op, a, b, Py_None);
}

/* Declining makes Python use the plain operator, which rebinds a scalar. */
static inline PyObject *in_place(lf_op op, PyObject *self, PyObject *other) {
    if (lfpy_is_scalar(self)) Py_RETURN_NOTIMPLEMENTED;
    if (!lfpy_is_operand(other)) return foreign(op, self, other, self);
    const lfpy_ufunc_options options = {.out = self, .dtype = LF_NO_DTYPE};
    return or_on_host(lfpy_apply(op, (PyObject *[]){self, other}, &options), op, self, other, self);
}

/* Python's name for the slot, the operation */
#define PLAIN_OPERATORS(X)        \
    X(add, ADD)                   \
    X(subtract, SUBTRACT)         \
    X(true_divide, DIVIDE)        \
    X(floor_divide, FLOOR_DIVIDE) \
    X(remainder, REMAINDER)       \
    X(lshift, LEFT_SHIFT)         \
    X(rshift, RIGHT_SHIFT)        \
    X(and, BITWISE_AND)           \
    X(or, BITWISE_OR)             \
    X(xor, BITWISE_XOR)

#define AS_FUNCTIONS(slot, op)                                                                      \
    static PyObject *operator_##slot(PyObject *a, PyObject *b) { return binary(LF_OP_##op, a, b); } \
    static PyObject *in_place_##slot(PyObject *a, PyObject *b) { return in_place(LF_OP_##op, a, b); }
PLAIN_OPERATORS(AS_FUNCTIONS)

static PyObject *negative(PyObject *self) { return lfpy_apply(LF_OP_NEGATIVE, &self, NULL); }
static PyObject *positive(PyObject *self) { return lfpy_apply(LF_OP_POSITIVE, &self, NULL); }
static PyObject *absolute(PyObject *self) { return lfpy_apply(LF_OP_ABSOLUTE, &self, NULL); }
static PyObject *invert(PyObject *self) { return lfpy_apply(LF_OP_INVERT, &self, NULL); }

static inline bool repeats(PyObject *sequence, PyObject *count) {
    return (PyList_Check(sequence) || PyTuple_Check(sequence)) && lfpy_is_scalar(count);
}

/* `[0] * n` repeats the list when n is a scalar. */
static PyObject *multiply(PyObject *a, PyObject *b) {
    if (repeats(a, b) || repeats(b, a)) Py_RETURN_NOTIMPLEMENTED;
    return binary(LF_OP_MULTIPLY, a, b);
}

static PyObject *in_place_multiply(PyObject *a, PyObject *b) { return in_place(LF_OP_MULTIPLY, a, b); }

/* NumPy's operator, unlike its ufunc, calls another ufunc for three exponents. */
static lf_op power_operation(PyObject *base, PyObject *exponent) {
    if (!lfpy_is_array(base) || lfpy_is_scalar(base)) return LF_OP_POWER;
    lf_dtype dtype = lf_dtype_of(lfpy_handle(base));
    bool inexact = lf_is_float(dtype) || lf_is_complex(dtype);
    if (PyFloat_CheckExact(exponent)) return inexact && PyFloat_AS_DOUBLE(exponent) == 0.5 ? LF_OP_SQRT : LF_OP_POWER;
    if (!PyLong_CheckExact(exponent)) return LF_OP_POWER;
    int overflow;
    long value = PyLong_AsLongAndOverflow(exponent, &overflow);
    return value == 2 ? LF_OP_SQUARE : value == -1 && !overflow && inexact ? LF_OP_RECIPROCAL : LF_OP_POWER;
}

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
    return binary(power_operation(a, b), a, b);
}

static PyObject *in_place_power(PyObject *a, PyObject *b, PyObject *modulus) {
    if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
    return in_place(power_operation(a, b), a, b);
}

/* An operator that is no row of the op table. Both modules have a function of its name. */
static PyObject *composite(const char *name, PyObject *a, PyObject *b) {
    const char *module = lfpy_is_operand(a) && lfpy_is_operand(b) ? "lazyfuse._composite_ufuncs" : "lazyfuse._foreign";
    return lfpy_delegate(module, name, (PyObject *[]){a, b}, 2, NULL);
}

static PyObject *divmod(PyObject *a, PyObject *b) { return composite("divmod", a, b); }

PyObject *lfpy_matmul(PyObject *a, PyObject *b) {
    PyObject *left = lfpy_as_array(a), *right = left ? lfpy_as_array(b) : NULL, *product = NULL;
    lf_array *result;
    if (right) product = lfpy_wrap_value(lf_matmul(lfpy_handle(left), lfpy_handle(right), &result), &result);
    Py_XDECREF(left);
    Py_XDECREF(right);
    return product;
}

static PyObject *matrix_multiply(PyObject *a, PyObject *b) {
    if (!lfpy_is_operand(a) || !lfpy_is_operand(b)) return composite("matmul", a, b);
    PyObject *product = lfpy_matmul(a, b);
    return product || !lfpy_catch_unsupported_dtype() ? product : composite("matmul", a, b);
}

static PyObject *in_place_matrix_multiply(PyObject *self, PyObject *other) {
    return composite("matmul_in_place", self, other);
}

static PyObject *compare(PyObject *self, PyObject *other, int relation) {
    static const lf_op operations[] = {
        [Py_LT] = LF_OP_LESS,      [Py_LE] = LF_OP_LESS_EQUAL, [Py_EQ] = LF_OP_EQUAL,
        [Py_NE] = LF_OP_NOT_EQUAL, [Py_GT] = LF_OP_GREATER,    [Py_GE] = LF_OP_GREATER_EQUAL,
    };
    if ((other == Py_None || PyUnicode_Check(other)) && (relation == Py_EQ || relation == Py_NE)) {
        lf_array *array = lfpy_handle(self), *result; /* no number equals these */
        if (!lfpy_resolve(array)) return NULL;
        lf_operand answer = lf_truth(relation == Py_NE);
        return lfpy_wrap_value(lf_full(answer, LF_BOOL, lf_ndim(array), lf_shape(array), LF_ORDER_C, &result), &result);
    }
    return binary(operations[relation], self, other);
}

/* ---- Conversions: NumPy converts the one element, so that its rules and errors hold ---- */

static PyObject *convert(PyObject *self, PyObject *(*conversion)(PyObject *)) {
    if (!lfpy_resolve(lfpy_handle(self))) return NULL;
    if (lf_size(lfpy_handle(self)) != 1)
        return PyErr_Format(PyExc_TypeError, "only 0-dimensional arrays can be converted to Python scalars");
    PyObject *host = lfpy_host_value(self);
    PyObject *number = host ? conversion(host) : NULL;
    Py_XDECREF(host);
    return number;
}

static PyObject *to_int(PyObject *self) { return convert(self, PyNumber_Long); }
static PyObject *to_float(PyObject *self) { return convert(self, PyNumber_Float); }

static PyObject *to_index(PyObject *self) {
    if (lf_ndim(lfpy_handle(self)) != 0 || !lf_is_integer(lf_dtype_of(lfpy_handle(self))))
        return PyErr_Format(PyExc_TypeError, "only integer scalar arrays can be converted to a scalar index");
    return convert(self, PyNumber_Index);
}

static int to_bool(PyObject *self) {
    lf_array *array = lfpy_handle(self);
    if (!lfpy_resolve(array)) return -1;
    if (lf_size(array) != 1) {
        PyErr_SetString(PyExc_ValueError, lf_size(array)
                                              ? "The truth value of an array with more than one element is ambiguous. "
                                                "Use a.any() or a.all()"
                                              : "The truth value of an empty array is ambiguous. "
                                                "Use `array.size > 0` to check that an array is not empty.");
        return -1;
    }
    lf_value value = {{0}};
    if (!lfpy_ok(lf_to_host(array, &value))) return -1;
    return lf_value_cast(value, lf_dtype_of(array), LF_BOOL).b8;
}

#define AS_SLOTS(slot, op) {Py_nb_##slot, operator_##slot}, {Py_nb_inplace_##slot, in_place_##slot},

const PyType_Slot lfpy_operator_slots[] = {
    {Py_nb_multiply, multiply},
    {Py_nb_inplace_multiply, in_place_multiply},
    {Py_nb_power, power},
    {Py_nb_inplace_power, in_place_power},
    {Py_nb_matrix_multiply, matrix_multiply},
    {Py_nb_inplace_matrix_multiply, in_place_matrix_multiply},
    {Py_nb_divmod, divmod},
    {Py_nb_negative, negative},
    {Py_nb_positive, positive},
    {Py_nb_absolute, absolute},
    {Py_nb_invert, invert},
    {Py_nb_int, to_int},
    {Py_nb_float, to_float},
    {Py_nb_index, to_index},
    {Py_nb_bool, to_bool},
    {Py_tp_richcompare, compare},
    PLAIN_OPERATORS(AS_SLOTS){0, NULL},
};
