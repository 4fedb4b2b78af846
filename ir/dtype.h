/* ir/dtype.h: the element types, single values of them, and NumPy's rules for casting and promotion. */
#ifndef LF_DTYPE_H
#define LF_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

/* id, NumPy's name, the type's name in generated source, NumPy's kind, bytes. In NumPy's order of promotion. */
#define LF_DTYPES(X)                         \
    X(BOOL, "bool", "b8", 'b', 1)            \
    X(INT8, "int8", "i8", 'i', 1)            \
    X(UINT8, "uint8", "u8", 'u', 1)          \
    X(INT16, "int16", "i16", 'i', 2)         \
    X(UINT16, "uint16", "u16", 'u', 2)       \
    X(INT32, "int32", "i32", 'i', 4)         \
    X(UINT32, "uint32", "u32", 'u', 4)       \
    X(INT64, "int64", "i64", 'i', 8)         \
    X(UINT64, "uint64", "u64", 'u', 8)       \
    X(FLOAT16, "float16", "f16", 'f', 2)     \
    X(FLOAT32, "float32", "f32", 'f', 4)     \
    X(FLOAT64, "float64", "f64", 'f', 8)     \
    X(COMPLEX64, "complex64", "c64", 'c', 8) \
    X(COMPLEX128, "complex128", "c128", 'c', 16)

#define LF_DTYPE_AS_ENUM(id, ...) LF_##id,
typedef enum { LF_DTYPES(LF_DTYPE_AS_ENUM) LF_DTYPE_COUNT, LF_NO_DTYPE = LF_DTYPE_COUNT } lf_dtype;

typedef struct {
    const char *name, *source_name;
    char kind;
    int bytes;
} lf_dtype_info;

extern const lf_dtype_info lf_dtypes[LF_DTYPE_COUNT];

/* One element, in the member of its dtype. A float16 is its bits, in u16. */
typedef union {
    unsigned char bytes[16];
    bool b8;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32, c64[2];
    double f64, c128[2];
    uint64_t words[2];
} lf_value;

/* For the path of every operation: one wide load of what narrower stores have just written stalls the processor. */
static inline void lf_copy_value(lf_value *to, const lf_value *from) {
    for (int k = 0; k < 2; k++) to->words[k] = ((const volatile lf_value *)from)->words[k];
}

typedef enum { LF_CAST_SAME_KIND, LF_CAST_NO, LF_CAST_EQUIV, LF_CAST_SAFE, LF_CAST_UNSAFE } lf_casting;

/* Python's int, float and complex are weak (NEP 50): they give way to the dtype of an array of their kind. */
typedef enum {
    LF_STRONG,
    LF_WEAK,         /* held as int64 (uint64 above its range), float64 or complex128 */
    LF_WEAK_BIG_INT, /* an integer beyond 64 bits, held as the nearest float64, which may be infinite */
} lf_strength;

typedef struct {
    lf_dtype dtype;
    lf_strength strength;
} lf_type;

static inline int lf_itemsize(lf_dtype dtype) { return lf_dtypes[dtype].bytes; }
static inline bool lf_is_integer(lf_dtype dtype) { return dtype >= LF_INT8 && dtype <= LF_UINT64; }
static inline bool lf_is_float(lf_dtype dtype) { return lf_dtypes[dtype].kind == 'f'; }
static inline bool lf_is_complex(lf_dtype dtype) { return lf_dtypes[dtype].kind == 'c'; }

/* The dtype of a complex number's parts; any other dtype is its own. */
static inline lf_dtype lf_real_dtype(lf_dtype dtype) {
    return dtype == LF_COMPLEX64 ? LF_FLOAT32 : dtype == LF_COMPLEX128 ? LF_FLOAT64 : dtype;
}

/* A set of dtypes, one bit for each. */
typedef unsigned lf_dtype_set;

#define LF_SET(dtype) (1u << (dtype))
#define LF_SIGNED_SET (LF_SET(LF_INT8) | LF_SET(LF_INT16) | LF_SET(LF_INT32) | LF_SET(LF_INT64))
#define LF_UNSIGNED_SET (LF_SET(LF_UINT8) | LF_SET(LF_UINT16) | LF_SET(LF_UINT32) | LF_SET(LF_UINT64))
#define LF_FLOAT_SET (LF_SET(LF_FLOAT16) | LF_SET(LF_FLOAT32) | LF_SET(LF_FLOAT64))
#define LF_COMPLEX_SET (LF_SET(LF_COMPLEX64) | LF_SET(LF_COMPLEX128))
#define LF_EVERY_DTYPE (LF_SET(LF_DTYPE_COUNT) - 1)

/* The first in the order of promotion; LF_NO_DTYPE for the empty set. */
static inline lf_dtype lf_first_dtype(lf_dtype_set set) { return (lf_dtype)__builtin_ctz(set | LF_SET(LF_NO_DTYPE)); }

/* For each dtype, those that NumPy casts it to safely. */
extern const lf_dtype_set lf_safe_casts[LF_DTYPE_COUNT];

bool lf_can_cast(lf_dtype from, lf_dtype to, lf_casting casting);
const char *lf_casting_name(lf_casting casting);
lf_dtype lf_promote(lf_dtype a, lf_dtype b);

/* numpy.result_type of one or more types. */
lf_dtype lf_result_dtype(int count, const lf_type *types);

/* What `astype` does to one element. Bytes past the result's size are zero. */
lf_value lf_value_cast(lf_value value, lf_dtype from, lf_dtype to);

/* Whether an int64 or uint64 value lies in the range of the integer dtype `to`. */
bool lf_value_fits(lf_value value, lf_dtype from, lf_dtype to);

#endif
