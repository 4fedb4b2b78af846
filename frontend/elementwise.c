/* Ufuncs and casts. */
#include "frontend/record.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* An operation once its loop is chosen and its scalars are in the loop's dtypes. */
typedef struct {
    lf_op op;
    int count;
    lf_loop loop;
    lf_array *arrays[LF_MAX_ARITY];
    lf_value scalars[LF_MAX_ARITY];
} chosen;

static lf_op special_power(double exponent, lf_dtype dtype) {
    static const struct {
        double exponent;
        lf_op op;
        bool numpy_has_it;
    } specials[] = {
        {2, LF_OP_SQUARE, true},       {0.5, LF_OP_SQRT, true}, {-1, LF_OP_RECIPROCAL, true},
        {1, LF_OP_POSITIVE, true},     {3, LF_OP_POWER_3},      {4, LF_OP_POWER_4},
        {-2, LF_OP_POWER_MINUS_2},     {1.5, LF_OP_POWER_1_5},  {-0.5, LF_OP_POWER_MINUS_0_5},
        {-1.5, LF_OP_POWER_MINUS_1_5},
    };
    for (size_t k = 0; k < sizeof specials / sizeof *specials; k++)
        if (specials[k].exponent == exponent &&
            (specials[k].numpy_has_it || dtype == LF_FLOAT32 || dtype == LF_FLOAT64))
            return specials[k].op;
    return LF_OP_POWER;
}

static lf_status simplify_power(chosen *call) {
    lf_dtype dtype = call->loop.inputs[1];
    lf_value exponent = lf_value_cast(call->scalars[1], dtype, LF_COMPLEX128);
    const char *message;
    if (exponent.c128[0] < 0 && lf_op_fault(LF_OP_POWER, dtype, &message)) return lf_fail(LF_ERR_VALUE, "%s", message);
    if (exponent.c128[1] == 0) call->op = special_power(exponent.c128[0], dtype);
    call->count = lf_ops[call->op].arity;
    return LF_OK;
}

/* Dividing by a power of two is exactly multiplying by its reciprocal. */
static void simplify_division(chosen *call) {
    lf_dtype dtype = call->loop.inputs[1];
    if (dtype != LF_FLOAT32 && dtype != LF_FLOAT64) return;
    double divisor = dtype == LF_FLOAT32 ? call->scalars[1].f32 : call->scalars[1].f64;
    int exponent;
    if (fabs(frexp(divisor, &exponent)) != 0.5 || exponent < -100 || exponent > 100) return;
    call->op = LF_OP_MULTIPLY;
    call->scalars[1] = lf_value_cast((lf_value){.f64 = 1 / divisor}, LF_FLOAT64, dtype);
}

/* A weak integer outside the dtype's range compares as an infinity does. */
static void compare_out_of_range(chosen *call, const lf_operand *inputs, int outlier) {
    bool is_negative = lf_value_cast(inputs[outlier].value, inputs[outlier].type.dtype, LF_FLOAT64).f64 < 0;
    call->loop.inputs[0] = call->loop.inputs[1] = LF_FLOAT64;
    call->scalars[outlier].f64 = is_negative ? -INFINITY : INFINITY;
    const lf_operand *other = &inputs[1 - outlier];
    if (!other->array) call->scalars[1 - outlier] = lf_value_cast(other->value, other->type.dtype, LF_FLOAT64);
}

static lf_status check_input_cast(lf_op op, int k, lf_type type, lf_dtype wanted, lf_casting casting) {
    if (op == LF_OP_WHERE || (lf_ops[op].flags & LF_OP_TAKES_TRUTH)) return LF_OK;
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): every input below the arity has a type
    lf_dtype own = type.dtype;
    if (type.strength != LF_STRONG) {
        own = lf_result_dtype(2, (const lf_type[]){{wanted, LF_STRONG}, type});
        if (own == wanted) return LF_OK;
    }
    if (lf_can_cast(own, wanted, casting)) return LF_OK;
    return lf_fail(LF_ERR_TYPE,
                   "Cannot cast ufunc '%s' input %d from dtype('%s') to dtype('%s') with casting rule '%s'",
                   lf_ops[op].name, k, lf_dtypes[own].name, lf_dtypes[wanted].name, lf_casting_name(casting));
}

static lf_status check_casts(lf_op op, const lf_type *types, const lf_loop *loop, const lf_options *options) {
    lf_status status = LF_OK;
    bool may_refuse = options->dtype != LF_NO_DTYPE || options->casting != LF_CAST_SAME_KIND;
    for (int k = 0; k < lf_ops[op].arity && may_refuse && !status; k++)
        status = check_input_cast(op, k, types[k], loop->inputs[k], options->casting);
    if (status || !options->out || lf_can_cast(loop->output, options->out->dtype, options->casting)) return status;
    return lf_fail(LF_ERR_TYPE, "Cannot cast ufunc '%s' output from dtype('%s') to dtype('%s') with casting rule '%s'",
                   lf_ops[op].name, lf_dtypes[loop->output].name, lf_dtypes[options->out->dtype].name,
                   lf_casting_name(options->casting));
}

/* A program uses few combinations of types, so the last loop for each of their hashes is kept. */
static lf_status resolve(lf_op op, const lf_type *types, lf_dtype dtype, lf_loop *loop) {
    static struct {
        uint64_t key;
        lf_loop loop;
    } known[256];
    uint64_t key = ((uint64_t)op + 1) << 8 | dtype;
    for (int k = 0; k < lf_ops[op].arity; k++) key = key << 8 | types[k].dtype << 2 | types[k].strength;
    key = key << 2 | (uint64_t)lf_ops[op].arity;
    size_t slot = key * 0x9E3779B97F4A7C15U >> 56;
    if (known[slot].key != key) {
        lf_status status = lf_op_resolve(op, types, dtype, loop);
        if (status) return status;
        known[slot].key = key;
        known[slot].loop = *loop;
    }
    *loop = known[slot].loop;
    return LF_OK;
}

static lf_status choose(lf_op op, const lf_operand *inputs, const lf_options *options, chosen *call) {
    lf_type types[LF_MAX_ARITY];
    call->op = op;
    call->count = lf_ops[op].arity;
    for (int k = 0; k < call->count; k++) {
        call->arrays[k] = inputs[k].array;
        types[k] = inputs[k].array ? (lf_type){inputs[k].array->dtype, LF_STRONG} : inputs[k].type;
    }
    lf_status status = resolve(op, types, options ? options->dtype : LF_NO_DTYPE, &call->loop);
    if (status) return status;
    for (int k = 0; k < call->count; k++) {
        if (inputs[k].array || !(status = lf_scalar_as(&inputs[k], call->loop.inputs[k], &call->scalars[k]))) continue;
        if (!(lf_ops[op].flags & LF_OP_COMPARES) || !lf_is_integer(call->loop.inputs[k])) return status;
        compare_out_of_range(call, inputs, k);
        break;
    }
    status = options ? check_casts(op, types, &call->loop, options) : LF_OK;
    if (status || call->count != 2 || inputs[1].array) return status;
    if (op == LF_OP_DIVIDE) simplify_division(call);
    return op == LF_OP_POWER ? simplify_power(call) : LF_OK;
}

/* The layout that all array operands share, 0-d ones aside, if it is dense. Such operations need no index maps. */
static lf_layout *common_layout(const chosen *call) {
    lf_layout *common = NULL;
    for (int k = 0; k < call->count; k++) {
        const lf_array *array = call->arrays[k];
        if (!array) continue;
        if (!array->layout->size || array->buffer->node->is.dtype != array->dtype) return NULL;
        if (!common || !common->ndim)
            common = array->layout;
        else if (array->layout != common && array->layout->ndim)
            return NULL;
    }
    return common && common->dense ? common : NULL;
}

static lf_node *map_flat(const chosen *call, const lf_layout *common) {
    static const int64_t zeros[LF_MAX_NDIM];
    lf_layout *block = common->dense;
    lf_edge edges[LF_MAX_ARITY];
    for (int k = 0; k < call->count; k++) {
        const lf_array *array = call->arrays[k];
        lf_dtype dtype = call->loop.inputs[k];
        if (!array) {
            edges[k].source = NULL;
            edges[k].dtype = dtype;
            lf_copy_value(&edges[k].value, &call->scalars[k]);
            continue;
        }
        lf_layout *own = array->layout->dense;
        edges[k] = (lf_edge){array->buffer->node, array->dtype, .layout = own, .offset = array->offset};
        if (array->dtype != dtype)
            edges[k] = (lf_edge){lf_map(LF_OP_COPY, dtype, own, 1, &edges[k]), dtype, .layout = own};
        if (own != block) edges[k].layout = lf_layout_for(block->ndim, block->shape, zeros);
    }
    return lf_map(call->op, call->loop.output, block, call->count, edges);
}

static bool replaces_buffer(const chosen *call, const lf_array *out, const lf_layout *common) {
    const lf_node *older = out->buffer->node;
    return out->layout == common && out->dtype == call->loop.output && !older->is_urgent &&
           common->size * lf_itemsize(out->dtype) == lf_node_bytes(older);
}

static lf_status fail_to_broadcast(int count, lf_array *const *arrays) {
    char shapes[4 * sizeof(lf_shape_text)] = "";
    size_t length = 0;
    for (int k = 0; k < count && length < sizeof shapes; k++)
        if (arrays[k])
            length += (size_t)snprintf(shapes + length, sizeof shapes - length, "%s ",
                                       lf_format_shape(arrays[k]->layout->ndim, arrays[k]->layout->shape).text);
    return lf_fail(LF_ERR_VALUE, "operands could not be broadcast together with shapes %s", shapes);
}

static lf_status broadcast(int count, lf_array *const *arrays, lf_dtype dtype, lf_space *space) {
    int ndim = 0;
    int64_t shape[LF_MAX_NDIM], size;
    for (int k = 0; k < count; k++)
        if (arrays[k] && arrays[k]->layout->ndim > ndim) ndim = arrays[k]->layout->ndim;
    for (int axis = 0; axis < ndim; axis++) {
        shape[axis] = 1;
        for (int k = 0; k < count; k++) {
            int own = arrays[k] ? axis - ndim + arrays[k]->layout->ndim : -1;
            if (own < 0 || arrays[k]->layout->shape[own] == 1) continue;
            if (shape[axis] != 1 && shape[axis] != arrays[k]->layout->shape[own])
                return fail_to_broadcast(count, arrays);
            shape[axis] = arrays[k]->layout->shape[own];
        }
    }
    lf_status status = lf_check_shape(ndim, shape, dtype, &size);
    if (!status) lf_space_of(space, ndim, shape);
    return status;
}

static lf_status find_space(const chosen *call, const lf_options *options, lf_space *space) {
    lf_array *all[LF_MAX_ARITY + 2] = {options->where};
    for (int k = 0; k < call->count; k++) all[1 + k] = call->arrays[k];
    all[1 + call->count] = options->out;
    lf_status status = broadcast(call->count + 2, all, call->loop.output, space);
    if (status) return status;
    if (options->out) {
        const lf_layout *out = options->out->layout;
        if (out->ndim != space->ndim || memcmp(out->shape, space->shape, (size_t)out->ndim * sizeof *out->shape) != 0)
            return lf_fail(
                LF_ERR_VALUE, "non-broadcastable output operand with shape %s doesn't match the broadcast shape %s",
                lf_format_shape(out->ndim, out->shape).text, lf_format_shape(space->ndim, space->shape).text);
        lf_order_by_stride(out->ndim, out->strides, space->order);
        return LF_OK;
    }
    lf_input views[LF_MAX_ARITY];
    int count = 0;
    bool all_fortran = true;
    for (int k = 0; k < call->count; k++) {
        if (!call->arrays[k]) continue;
        lf_view_as_input(call->arrays[k], &views[count++]);
        all_fortran &= call->arrays[k]->layout->f_contiguous;
    }
    if (options->order == LF_ORDER_K) lf_follow_strides(space, count, views);
    if (options->order == LF_ORDER_F || (options->order == LF_ORDER_A && all_fortran))
        for (int axis = 0; axis < space->ndim; axis++) space->order[axis] = space->ndim - 1 - axis;
    return LF_OK;
}

static bool reads_only_what_it_writes(const chosen *call, const lf_array *out) {
    for (int k = 0; k < call->count; k++)
        if (call->arrays[k] && call->arrays[k]->buffer == out->buffer && !lf_is_same_view(call->arrays[k], out))
            return false;
    return true;
}

static void read_inputs(const chosen *call, const lf_array *out, lf_input *inputs) {
    bool updates = out && reads_only_what_it_writes(call, out);
    for (int k = 0; k < call->count; k++) {
        lf_dtype dtype = call->loop.inputs[k];
        if (!call->arrays[k]) {
            lf_read_operand(&(lf_operand){.type = {dtype, LF_STRONG}, .value = call->scalars[k]}, dtype, &inputs[k]);
            continue;
        }
        (updates && call->arrays[k]->buffer == out->buffer ? lf_read_before_write : lf_read_array)(call->arrays[k],
                                                                                                   &inputs[k]);
        if (inputs[k].dtype != dtype) lf_convert(&inputs[k], LF_OP_COPY, dtype);
    }
}

static lf_status apply_in_general(const chosen *call, const lf_options *options, lf_array **result) {
    lf_space space;
    lf_status status = find_space(call, options, &space);
    if (status) return status;
    const lf_array *out = options->out;
    lf_dtype dtype = out ? out->dtype : call->loop.output;
    if (!space.size) return out ? LF_OK : lf_finish_over(NULL, dtype, &space, result);

    lf_input inputs[LF_MAX_ARITY];
    read_inputs(call, out, inputs);
    if (options->where && call->op == LF_OP_POWER && inputs[1].node &&
        lf_op_fault(LF_OP_POWER, inputs[1].dtype, NULL)) {
        lf_input choices[3] = {[1] = inputs[1], [2] = {.dtype = inputs[1].dtype}}; /* what is masked must not fault */
        lf_read_array(options->where, &choices[0]);
        lf_result_as_input(lf_map_over(LF_OP_WHERE, inputs[1].dtype, &space, 3, choices), &space, &inputs[1]);
    }
    lf_node *node = lf_map_over(call->op, call->loop.output, &space, call->count, inputs);
    if (!out && !options->where) return lf_finish_over(node, dtype, &space, result);

    lf_input *value = &inputs[1];
    lf_result_as_input(node, &space, value);
    if (value->dtype != dtype) lf_convert(value, LF_OP_COPY, dtype);
    if (options->where) {
        lf_read_array(options->where, &inputs[0]);
        if (out)
            lf_read_before_write(out, &inputs[2]);
        else
            lf_read_operand(&(lf_operand){.type = {dtype, LF_STRONG}}, dtype, &inputs[2]);
        lf_result_as_input(lf_map_over(LF_OP_WHERE, dtype, &space, 3, inputs), &space, value);
    }
    return out ? lf_write(out, value) : lf_finish_over(value->node, dtype, &space, result);
}

static lf_status check_options(const lf_options *options) {
    if (options->where && options->where->dtype != LF_BOOL)
        return lf_fail(LF_ERR_TYPE,
                       "Cannot cast array data from dtype('%s') to dtype('bool') according to the rule 'safe'",
                       lf_dtypes[options->where->dtype].name);
    return options->out ? lf_check_writable(options->out, "output array is read-only") : LF_OK;
}

static lf_status apply(lf_op op, const lf_operand *inputs, const lf_options *options, lf_array **result) {
    bool has_selection = options && ((options->out && options->out->mask) || (options->where && options->where->mask));
    for (int k = 0; k < lf_ops[op].arity; k++) has_selection |= inputs[k].array && inputs[k].array->mask;
    lf_status status = options ? check_options(options) : LF_OK;
    bool done = false;
    if (!status && has_selection) status = lf_apply_to_selections(op, inputs, options, result, &done);
    if (status || done) return status;

    chosen call;
    status = choose(op, inputs, options, &call);
    if (status) return status;
    lf_layout *common = options && (options->where || options->order != LF_ORDER_K) ? NULL : common_layout(&call);
    if (common && !(options && options->out))
        return lf_finish(map_flat(&call, common), call.loop.output, common, result);
    if (common && replaces_buffer(&call, options->out, common))
        return lf_finish_write(options->out->buffer, map_flat(&call, common));
    return apply_in_general(&call, options ? options : &LF_DEFAULT_OPTIONS, result);
}

lf_status lf_apply(lf_op op, const lf_operand *inputs, const lf_options *options, lf_array **result) {
    if (result) *result = NULL;
    if (op >= LF_OP_COUNT) return lf_fail(LF_ERR_VALUE, "no operation has the number %d", (int)op);
    lf_status status = lf_enter_to_record();
    return status ? status : lf_leave(apply(op, inputs, options, result));
}

static bool is_whole_block(const lf_input *input, const lf_space *space) {
    lf_edge edge = lf_edge_over(input, space);
    return edge.layout->c_contiguous && space->size * lf_itemsize(input->dtype) == lf_node_bytes(input->node);
}

static lf_status cast(const lf_array *array, lf_dtype dtype, lf_order order, lf_array **result) {
    int64_t size;
    lf_status status = lf_check_shape(array->layout->ndim, array->layout->shape, dtype, &size);
    if (status) return status;
    lf_space space;
    lf_space_of(&space, array->layout->ndim, array->layout->shape);
    lf_order_like(&space, array->layout, order);
    if (!size) return lf_finish_over(NULL, dtype, &space, result);
    lf_input input;
    lf_read_array(array, &input);
    bool can_share = dtype == input.dtype && !input.node->is_urgent && is_whole_block(&input, &space);
    return lf_finish_over(can_share ? input.node : lf_map_over(LF_OP_COPY, dtype, &space, 1, &input), dtype, &space,
                          result);
}

lf_status lf_astype(lf_array *array, lf_dtype dtype, lf_order order, lf_array **result) {
    *result = NULL;
    lf_status status = lf_resolve(array);
    if (!status) status = lf_enter_to_record();
    return status ? status : lf_leave(cast(array, dtype, order, result));
}
