#include "frontend/record.h"

#include "frontend/flush.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

lf_shape_text lf_format_shape(int ndim, const int64_t *shape) {
    lf_shape_text shown = {"("};
    size_t length = 1;
    for (int axis = 0; axis < ndim && length < sizeof shown.text; axis++)
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%" PRId64, axis ? "," : "",
                                   shape[axis]);
    if (length < sizeof shown.text) snprintf(shown.text + length, sizeof shown.text - length, ndim == 1 ? ",)" : ")");
    return shown;
}

lf_status lf_check_axis(int *axis, int ndim) {
    if (*axis < -ndim || *axis >= ndim)
        return lf_fail(LF_ERR_AXIS, "axis %d is out of bounds for array of dimension %d", *axis, ndim);
    if (*axis < 0) *axis += ndim;
    return LF_OK;
}

lf_status lf_check_shape(int ndim, const int64_t *shape, lf_dtype dtype, int64_t *size) {
    *size = 1;
    if (dtype >= LF_DTYPE_COUNT) return lf_fail(LF_ERR_TYPE, "no dtype has the number %d", (int)dtype);
    if (ndim < 0 || ndim > LF_MAX_NDIM)
        return lf_fail(LF_ERR_VALUE, "maximum supported dimension for an ndarray is currently %d, found %d",
                       LF_MAX_NDIM, ndim);
    int64_t bytes = lf_itemsize(dtype);
    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] < 0) return lf_fail(LF_ERR_VALUE, "negative dimensions are not allowed");
        if (shape[axis] && __builtin_mul_overflow(bytes, shape[axis], &bytes))
            return lf_fail(LF_ERR_VALUE,
                           "array is too big; its size in bytes is larger than the maximum possible size");
        *size *= shape[axis];
    }
    return LF_OK;
}

lf_status lf_check_strides(int ndim, const int64_t *strides, lf_dtype dtype) {
    int64_t bytes;
    for (int axis = 0; axis < ndim; axis++)
        if (__builtin_mul_overflow(strides[axis], lf_itemsize(dtype), &bytes) || bytes == INT64_MIN)
            return lf_fail(LF_ERR_VALUE, "a stride is larger than the maximum possible size");
    return LF_OK;
}

void lf_space_of(lf_space *space, int ndim, const int64_t *shape) {
    space->ndim = ndim;
    space->size = 1;
    for (int axis = 0; axis < ndim; axis++) {
        space->size *= space->shape[axis] = shape[axis];
        space->order[axis] = axis;
    }
}

int64_t lf_stride_in(const lf_input *input, const lf_space *space, int axis) {
    int own = axis - (space->ndim - input->ndim);
    return own < 0 || input->shape[own] == 1 ? 0 : input->strides[own];
}

/* 1 if every operand that tells the two axes apart has `axis` as the faster, -1 if one has not, 0 if none tells. */
static int is_faster(const lf_space *space, int count, const lf_input *inputs, int axis, int other) {
    int verdict = 0;
    for (int k = 0; k < count; k++) {
        int64_t own = lf_magnitude(lf_stride_in(&inputs[k], space, axis)),
                theirs = lf_magnitude(lf_stride_in(&inputs[k], space, other));
        if (own && theirs && theirs <= own) return -1;
        if (own && theirs) verdict = 1;
    }
    return verdict;
}

void lf_follow_strides(lf_space *space, int count, const lf_input *inputs) {
    for (int axis = space->ndim - 2; axis >= 0; axis--) {
        int place = axis;
        for (int later = axis + 1; later < space->ndim; later++) {
            int verdict = is_faster(space, count, inputs, axis, space->order[later]);
            if (verdict < 0) break;
            if (verdict) place = later;
        }
        for (int k = axis; k < place; k++) space->order[k] = space->order[k + 1];
        space->order[place] = axis;
    }
}

void lf_order_like(lf_space *space, const lf_layout *array, lf_order order) {
    bool follows = order == LF_ORDER_K || order == LF_ORDER_A;
    if (order == LF_ORDER_F || (follows && array->f_contiguous && !array->c_contiguous)) {
        for (int axis = 0; axis < space->ndim; axis++) space->order[axis] = space->ndim - 1 - axis;
    } else if (order == LF_ORDER_K && !array->c_contiguous) {
        lf_order_by_stride(array->ndim, array->strides, space->order);
    }
}

bool lf_broadcasts_to(int ndim, const int64_t *shape, const lf_space *space) {
    for (int own = 0; own < ndim; own++) {
        int axis = own + space->ndim - ndim;
        if (shape[own] != 1 && (axis < 0 || shape[own] != space->shape[axis])) return false;
    }
    return true;
}

void lf_view_as_input(const lf_array *array, lf_input *input) {
    input->node = array->buffer->node;
    input->dtype = array->dtype;
    input->ndim = array->layout->ndim;
    input->shape = array->layout->shape;
    input->offset = array->offset;
    input->value = (lf_value){0};
    for (int axis = 0; axis < input->ndim; axis++) input->strides[axis] = array->layout->strides[axis];
}

static bool take_complex_part(lf_input *input) {
    for (int axis = 0; axis < input->ndim; axis++)
        if (input->shape[axis] > 1 && input->strides[axis] % 2) return false;
    lf_dtype part = input->dtype;
    lf_op op = input->offset % 2 ? LF_OP_IMAG : LF_OP_REAL;
    for (int axis = 0; axis < input->ndim; axis++) input->strides[axis] /= 2;
    input->offset /= 2;
    input->dtype = input->node->is.dtype;
    lf_convert(input, op, part);
    return true;
}

void lf_read_array(const lf_array *array, lf_input *input) {
    lf_view_as_input(array, input);
    if (!array->layout->size || input->node->is.dtype == array->dtype) return;
    lf_dtype stored = input->node->is.dtype;
    if (lf_real_dtype(stored) == array->dtype && take_complex_part(input)) return;
    /* A write is stored anyway, and may have left bytes that are no values of the node's own dtype. */
    bool is_memory = !lf_node_is_pending(input->node) || lf_is_write(input->node->is.kind);
    if (is_memory || lf_itemsize(stored) != lf_itemsize(array->dtype)) return;
    input->dtype = stored;
    lf_convert(input, stored == LF_BOOL || array->dtype == LF_BOOL ? LF_OP_COPY : LF_OP_BITCAST, array->dtype);
}

lf_status lf_scalar_as(const lf_operand *scalar, lf_dtype dtype, lf_value *value) {
    lf_dtype own = scalar->type.dtype;
    if (scalar->type.strength != LF_STRONG && lf_is_integer(dtype)) {
        if (scalar->type.strength == LF_WEAK_BIG_INT)
            return lf_fail(LF_ERR_OVERFLOW, "Python int too large to convert to C long");
        if (lf_is_integer(own) && !lf_value_fits(scalar->value, own, dtype)) {
            bool is_negative = own == LF_INT64 && scalar->value.i64 < 0;
            return lf_fail(LF_ERR_OVERFLOW, "Python integer %s%" PRIu64 " out of bounds for %s", is_negative ? "-" : "",
                           is_negative ? 0 - scalar->value.u64 : scalar->value.u64, lf_dtypes[dtype].name);
        }
    }
    if (scalar->type.strength == LF_WEAK_BIG_INT && isinf(scalar->value.f64))
        return lf_fail(LF_ERR_OVERFLOW, "int too large to convert to float");
    if (own == dtype)
        lf_copy_value(value, &scalar->value);
    else
        *value = lf_value_cast(scalar->value, own, dtype);
    return LF_OK;
}

lf_status lf_read_operand(const lf_operand *operand, lf_dtype dtype, lf_input *input) {
    if (operand->array) {
        lf_read_array(operand->array, input);
        if (input->dtype != dtype) lf_convert(input, LF_OP_COPY, dtype);
        return LF_OK;
    }
    input->node = NULL;
    input->dtype = dtype;
    input->ndim = 0;
    input->shape = NULL;
    input->offset = 0;
    return lf_scalar_as(operand, dtype, &input->value);
}

static void dense_strides(const lf_space *space, int64_t *strides) {
    int64_t stride = 1;
    for (int k = space->ndim - 1; k >= 0; k--) {
        strides[space->order[k]] = stride;
        stride *= lf_max(space->shape[space->order[k]], 1);
    }
}

void lf_convert(lf_input *input, lf_op op, lf_dtype dtype) {
    lf_space distinct;
    lf_space_of(&distinct, input->ndim, input->shape);
    if (!input->node || !distinct.size) {
        input->value = lf_value_cast(input->value, input->dtype, dtype);
        input->dtype = dtype;
        return;
    }
    for (int axis = 0; axis < input->ndim; axis++)
        if (!input->strides[axis]) distinct.shape[axis] = 1;
    lf_order_by_stride(input->ndim, input->strides, distinct.order);
    input->node = lf_map_over(op, dtype, &distinct, 1, input);
    input->dtype = dtype;
    input->offset = 0;
    dense_strides(&distinct, input->strides);
    for (int axis = 0; axis < input->ndim; axis++)
        if (distinct.shape[axis] == 1) input->strides[axis] = 0;
}

lf_edge lf_edge_over(const lf_input *input, const lf_space *space) {
    if (!input->node) return lf_scalar_edge(input->dtype, input->value);
    int64_t shape[LF_MAX_NDIM], strides[LF_MAX_NDIM];
    int ndim = 0;
    for (int k = 0; k < space->ndim; k++) {
        int axis = space->order[k];
        if (space->shape[axis] == 1) continue;
        shape[ndim] = space->shape[axis];
        strides[ndim++] = lf_stride_in(input, space, axis);
    }
    return (lf_edge){input->node, input->dtype, .layout = lf_layout_for(ndim, shape, strides), .offset = input->offset};
}

lf_layout *lf_block_of(const lf_space *space) {
    int64_t shape[LF_MAX_NDIM];
    int ndim = 0;
    for (int k = 0; k < space->ndim; k++)
        if (space->shape[space->order[k]] != 1) shape[ndim++] = space->shape[space->order[k]];
    return lf_layout_for(ndim, shape, NULL);
}

lf_node *lf_map(lf_op op, lf_dtype dtype, lf_layout *block, int count, const lf_edge *edges) {
    lf_node *node = lf_node_new(LF_NODE_MAP, dtype, op, block, count, edges);
    /* A scalar exponent was checked when it was given. */
    if (lf_op_fault(op, edges[0].dtype, NULL) && (op != LF_OP_POWER || edges[1].source)) lf_node_may_fault(node);
    return node;
}

lf_node *lf_map_over(lf_op op, lf_dtype dtype, const lf_space *space, int count, const lf_input *inputs) {
    lf_edge edges[LF_MAX_ARITY] = {0};
    for (int k = 0; k < count; k++) edges[k] = lf_edge_over(&inputs[k], space);
    return lf_map(op, dtype, lf_block_of(space), count, edges);
}

void lf_result_as_input(lf_node *node, const lf_space *space, lf_input *input) {
    input->node = node;
    input->dtype = node->is.dtype;
    input->ndim = space->ndim;
    input->shape = space->shape;
    input->offset = 0;
    dense_strides(space, input->strides);
}

static bool cannot_wait(const lf_node *node) {
    return (node->is_urgent || lf_engine.fusion == LF_FUSION_OFF) && lf_node_is_pending(node);
}

static lf_status flush_at_once(lf_node *node) {
    return lf_flush(1, &node, node->is_urgent ? LF_CAUSE_EXPORT : LF_CAUSE_UNFUSED);
}

lf_status lf_finish(lf_node *node, lf_dtype dtype, lf_layout *layout, lf_array **result) {
    if (lf_engine.out_of_memory) return lf_out_of_memory();
    lf_array *array = lf_array_new(NULL, dtype, layout, 0);
    lf_counters.ops_recorded++;
    if (node) lf_buffer_set_node(array->buffer, node);
    lf_status status = node && cannot_wait(node) ? flush_at_once(node) : LF_OK;
    if (status)
        lf_array_free(array);
    else
        *result = array;
    return status;
}

lf_status lf_finish_over(lf_node *node, lf_dtype dtype, const lf_space *space, lf_array **result) {
    int64_t strides[LF_MAX_NDIM];
    dense_strides(space, strides);
    return lf_finish(node, dtype, lf_layout_for(space->ndim, space->shape, strides), result);
}

static bool reads(const lf_node *reader, const lf_node *source) {
    for (int k = 0; k < reader->is.edge_count; k++)
        if (reader->edges[k].source == source) return true;
    return false;
}

/* A write that fails is taken back. A version that reads the older one keeps it whole until it has run, and may then
 * take its memory. Any other needs a reference to keep it. */
static lf_status write_at_once(lf_buffer *buffer, lf_node *version) {
    lf_node *older = buffer->node;
    bool is_held = !reads(version, older);
    older->references += is_held;
    lf_buffer_set_node(buffer, version);
    lf_status status = flush_at_once(version);
    if (lf_node_is_pending(version))
        lf_buffer_set_node(buffer, older);
    else
        status = LF_OK; /* other work that failed beside it is still pending, and is tried again when it is read */
    if (is_held) lf_node_release(older);
    return status;
}

lf_status lf_finish_write(lf_buffer *buffer, lf_node *version) {
    if (lf_engine.out_of_memory) return lf_out_of_memory();
    if (lf_engine.has_several_devices && version->device != buffer->node->device)
        return lf_mixed_devices(buffer->node->device, version->device);
    lf_counters.ops_recorded++;
    buffer->was_written = true;
    if (cannot_wait(version)) return write_at_once(buffer, version);
    lf_buffer_set_node(buffer, version);
    return LF_OK;
}
