"""The values of every ufunc for every dtype, against NumPy. docs/accuracy.md states the bounds tested here."""

import functools
import itertools
import operator

import numpy as np
import pytest

import lazyfuse as lf
from elementwise_cases import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    UFUNC_NAMES,
    identical,
    make_complex,
    operands,
    parts,
    require,
    require_identical,
    within,
)
from support import on_cuda

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CIRCULAR = [prefix + name + suffix for prefix in ("", "arc") for name in ("sin", "cos", "tan") for suffix in ("", "h")]
EXPONENTIAL = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "power", "float_power"]

# Units in the last place. What is not listed is exact.
REAL_ULPS = dict.fromkeys([*CIRCULAR, *EXPONENTIAL, "arctan2", "hypot", "logaddexp", "logaddexp2"], 4) | {"cbrt": 1}
COMPLEX_ULPS = dict.fromkeys([*CIRCULAR, *EXPONENTIAL], 16) | {"sqrt": 4, "absolute": 4, "sign": 8}
SCALAR_POWER_ULPS = {2: 0, 0.5: 0, -1: 0, 3: 2, 4: 3, -2: 3, 1.5: 2, -0.5: 2, -1.5: 8}

# NumPy's choice between 0 and -0 depends on the dtype and the CPU.
EITHER_ZERO = {"maximum", "minimum", "fmax", "fmin", "nextafter"}


def input_dtypes(name, dtype):
    return (dtype, np.dtype(np.int32)) if name == "ldexp" else (dtype,) * getattr(np, name).nin


def has_loop(name, dtype):
    wanted = input_dtypes(name, dtype)
    return any(tuple(map(np.dtype, loop.split("->")[0])) == wanted for loop in getattr(np, name).types)


LOOPS = [(name, dtype) for dtype in DTYPES for name in UFUNC_NAMES if has_loop(name, dtype)]


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def apply(xp, name, inputs):
    if name == "power" and inputs[1].dtype.kind == "i":
        inputs = [inputs[0], inputs[1] & np.iinfo(inputs[1].dtype).max]
    return as_tuple(getattr(xp, name)(*inputs))


def fetch(*arrays):
    """One evaluation for all, so that they share kernels."""
    lf.eval(*arrays)
    return [lf.asnumpy(array) for array in arrays]


@functools.cache
def results_for(dtypes):
    inputs = operands(*dtypes)
    arrays = [lf.asarray(x) for x in inputs]
    names = [name for name, dtype in LOOPS if input_dtypes(name, dtype) == dtypes]
    results = {name: apply(lf, name, arrays) for name in names}
    lf.eval(*(array for outputs in results.values() for array in outputs))
    return inputs, results


def rounded_reference(function, inputs):
    """NumPy's result in a wider dtype, since its own float32 and float64 loops may be several units off."""
    wide = np.longdouble if inputs[0].dtype == np.float64 else np.float64
    return function(*(x.astype(wide) for x in inputs)).astype(inputs[0].dtype)


def check_real(name, got, want, inputs):
    if name in EITHER_ZERO:
        got, want = got + 0, want + 0
    if name not in REAL_ULPS:
        return require_identical(got, want, inputs)
    want = rounded_reference(getattr(np, name), inputs)
    cancelled = 1 if name.startswith("logaddexp") else 0  # a term of up to 1 is added to an input of either sign
    require(within(got, want, 1 if want.dtype == np.float16 else REAL_ULPS[name], cancelled), got, want, inputs)


def plain_product(a, b):
    """NumPy's own fuses a multiplication and an addition on some CPUs."""
    return make_complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def check_complex_power(got, want, inputs):
    base, exponent = (z.astype(np.complex128) for z in inputs)
    condition = 1 + abs(exponent) * (1 + abs(np.log(base)))
    info = np.finfo(want.dtype)
    regular = np.isfinite(base) & np.isfinite(exponent) & (base != 0)
    extreme = np.isin(np.abs([*parts(base), *parts(exponent)]), [info.max, info.tiny, info.smallest_subnormal])
    # There is no right answer once rounding loses the phase, or an infinity or NaN meets an overflow or underflow.
    meaningless = np.where(regular, ~(condition * info.eps < 1e-3), extreme.any(axis=0))
    ulps = COMPLEX_ULPS["power"] * np.where(np.isfinite(condition), condition, 1)
    right = within(got + 0, want + 0, ulps) | ~np.isfinite(want) & ~np.isfinite(got)
    right |= within(got, np.power(base, exponent).astype(want.dtype), ulps)  # complex64's errors can tip it to infinity
    require(right | meaningless, got, want, inputs)


def check_complex(name, got, want, inputs):
    if name in ("multiply", "square"):
        want = plain_product(inputs[0], inputs[-1])
    if name == "log1p":  # NumPy's own overflows where the length does
        want = np.log(make_complex(inputs[0].real + 1, inputs[0].imag))
    if name in ("exp", "exp2"):  # Annex G leaves this zero's sign open; NumPy takes the NaN's, and ours is positive
        want = np.where(np.isneginf(inputs[0].real) & np.isnan(inputs[0].imag), 0, want)
    if name not in COMPLEX_ULPS:
        return require_identical(got, want, inputs)
    if name.endswith("power"):
        return check_complex_power(got, want, inputs)
    if got.dtype.kind == "c":
        # Annex G leaves open the sign of a part whose partner is NaN.
        got, want = (np.where(np.isnan(want), make_complex(*map(abs, parts(z))), z) for z in (got, want))
    if name == "log1p":  # the reference rounds 1 + z
        return require(within(got + 0, want + 0, COMPLEX_ULPS[name], at_least=1), got, want, inputs)
    require(within(got, want, COMPLEX_ULPS[name]), got, want, inputs)


@pytest.mark.parametrize(("name", "dtype"), LOOPS, ids=str)
def test_values(name, dtype):
    inputs, results = results_for(input_dtypes(name, dtype))
    for result, want in zip(results[name], apply(np, name, inputs), strict=True):
        got = lf.asnumpy(result)
        if dtype.kind == "c":
            check_complex(name, got, want, inputs)
        elif want.dtype.kind == "f":
            check_real(name, got, want, inputs)
        else:
            require_identical(got, want, inputs)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_where_and_clip(dtype):
    inputs = operands(dtype, dtype, dtype)
    arrays = [lf.asarray(x) for x in inputs]
    chosen, clipped = fetch(lf.where(*arrays), lf.clip(*arrays))
    require_identical(chosen, np.where(*inputs), inputs)
    require_identical(clipped + 0, np.clip(*inputs) + 0, inputs)


def test_int64_and_uint64_compare_exactly():
    signed, unsigned = inputs = operands(np.dtype(np.int64), np.dtype(np.uint64))
    names = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
    a, b = lf.asarray(signed), lf.asarray(unsigned)
    results = fetch(*(getattr(lf, name)(*pair) for name in names for pair in [(a, b), (b, a)]))
    wanted = [getattr(np, name)(*pair) for name in names for pair in [inputs, inputs[::-1]]]
    for got, want in zip(results, wanted, strict=True):
        require_identical(got, want, inputs)


def test_ldexp_takes_any_int64():
    inputs = operands(np.dtype(np.float64), np.dtype(np.int64))
    require_identical(lf.asnumpy(lf.ldexp(*map(lf.asarray, inputs))), np.ldexp(*inputs), inputs)


def test_negative_integer_power_raises():
    with pytest.raises(ValueError, match="negative integer powers"):
        lf.asnumpy(lf.asarray([2, 3]) ** lf.asarray([1, -1]))


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_scalar_exponents(dtype):
    (x,) = operands(dtype)
    array = lf.asarray(x)
    results = fetch(*(array**exponent for exponent in SCALAR_POWER_ULPS))
    for got, (exponent, ulps) in zip(results, SCALAR_POWER_ULPS.items(), strict=True):
        want = rounded_reference(np.power, [x, np.full_like(x, exponent)]) if ulps else x**exponent
        require(within(got, want, ulps), got, want, [x])


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_whole_results_are_exact(dtype):
    k = np.arange(11)
    cases = [
        (lf.power, [np.full(11, 10), k], 10**k),
        (lf.power, [np.full(11, 2), 12 * k - 60], 2.0 ** (12 * k - 60)),
        (lf.power, [-k, np.full(11, 5)], -(k**5)),
        (lf.power, [np.full(11, 16), k / 4 - 1], 2.0 ** (k - 4)),
        (lf.power, [np.full(11, -1.5), k], (-3) ** k / 2**k),
        (lf.exp2, [12 * k - 60], 2.0 ** (12 * k - 60)),
        (lf.log2, [2.0 ** (3 * k - 9)], 3 * k - 9),
        (lf.log10, [10**k], k),
        (lf.cbrt, [(3 * k) ** 3], 3 * k),
        (lf.hypot, [3 * k, 4 * k], 5 * k),
        (lf.exp, [0 * k], k**0),
        (lf.cos, [0 * k], k**0),
        (lf.log, [k**0], 0 * k),
    ]
    results = fetch(*(function(*(lf.asarray(x.astype(dtype)) for x in inputs)) for function, inputs, _ in cases))
    for got, (function, _, want) in zip(results, cases, strict=True):
        np.testing.assert_array_equal(got, want.astype(dtype), err_msg=function.__name__)


def test_whole_powers_are_within_an_ulp():
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e-160, -1e-5, 6e4, -1e155, 1.0, -1.0]
    x = np.concatenate([edges, np.random.default_rng(0).uniform(-9, 9, 40)])[:, None]
    x, y = np.broadcast_arrays(x, np.arange(-66.0, 67))
    with np.errstate(all="ignore"):
        want = rounded_reference(np.power, [x, y])
    got = lf.power(lf.asarray(x), lf.asarray(y)).get()
    assert within(got, want, 1 if on_cuda() else 4).all()
    assert (np.signbit(got) == np.signbit(want))[want == 0].all()


def test_log10_of_powers_of_ten():
    k = np.arange(-22, 23)
    np.testing.assert_array_equal(lf.asnumpy(lf.log10(lf.asarray([float(f"1e{n}") for n in k]))), k)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_remainders_beside_whole_multiples(dtype):
    rng = np.random.default_rng(0)
    y = np.tile(rng.standard_normal(3000).astype(dtype), 3)
    multiples = (y[:3000] * np.rint(2 ** rng.uniform(0, np.finfo(dtype).nmant + 3, 3000))).astype(dtype)
    x = np.concatenate([np.nextafter(multiples, -np.inf), multiples, np.nextafter(multiples, np.inf)])
    a, b = lf.asarray(x), lf.asarray(y)
    for got, want in zip(fetch(lf.fmod(a, b), a % b, a // b), [np.fmod(x, y), x % y, x // y], strict=True):
        require_identical(got, want, [x, y])


def test_small_parts_of_complex_results_are_accurate():
    tiny, near_one = lf.asarray([1e-20 + 1e-30j]), lf.asarray([1 + 1e-9j])
    results = fetch(lf.log1p(tiny), lf.expm1(tiny), lf.arcsin(tiny), lf.arctanh(tiny), lf.log(near_one))
    for got, want in zip(results, [1e-20 + 1e-30j] * 4 + [5e-19 + 1e-9j], strict=True):
        np.testing.assert_allclose(parts(got), [[want.real], [want.imag]], rtol=1e-14)


def test_logaddexp_keeps_a_small_term():
    np.testing.assert_allclose(
        lf.asnumpy(lf.logaddexp(lf.asarray([0.0]), lf.asarray([-50.0]))), np.exp(-50), rtol=2e-15
    )


def defined_casts(x, to):
    """NumPy leaves it to the CPU what a float becomes when even the next wider signed integer cannot hold it."""
    if x.dtype.kind not in "fc" or to not in INTEGERS:
        return np.ones(x.shape, bool)
    bits = 8 * to.itemsize
    low, high = (-(2.0**31), 2.0**31) if bits < 32 else (-(2.0 ** (bits - 1)), 2.0 ** (bits - (to.kind == "i")))
    return (x.real.astype(np.float64) >= low) & (x.real.astype(np.float64) < high)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_casts(dtype):
    (x,) = operands(dtype)
    array = lf.asarray(x)
    for got, to in zip(fetch(*(array.astype(to) for to in DTYPES)), DTYPES, strict=True):
        want = x.astype(to)
        require(identical(got, want) | ~defined_casts(x, to), got, want, [x])


def test_floats_out_of_range_cast_as_on_x86():
    array = lf.asarray([np.nan, np.inf, -np.inf, 1e30])
    results = fetch(*(array.astype(to) for to in (np.int8, np.int32, np.int64)))
    assert [set(got.tolist()) for got in results] == [{0}, {-(2**31)}, {-(2**63)}]


def test_every_float16_and_every_tie_between_two():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    require_identical(lf.asnumpy(lf.asarray(halves).astype(np.float32)), halves.astype(np.float32), [halves])
    ties = (halves[:-1].astype(np.float64) + halves[1:]) / 2
    for dtype in FLOATS[1:]:
        exact = np.append(ties, 65520).astype(dtype)
        x = np.concatenate([np.nextafter(exact, -np.inf), exact, np.nextafter(exact, np.inf)])
        require_identical(lf.asnumpy(lf.asarray(x).astype(np.float16)), x.astype(np.float16), [x])


def test_float16_rounds_after_every_operation():
    x, y = inputs = operands(FLOATS[0], FLOATS[0])
    a, b = map(lf.asarray, inputs)
    require_identical(lf.asnumpy((a * b + a) / b - a), (x * y + x) / y - x, inputs)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_products_are_rounded_before_they_are_added(dtype):
    x, y, z = inputs = operands(dtype, dtype, dtype)
    a, b, c = map(lf.asarray, inputs)
    got = lf.asnumpy((a * b - c) + (a * c + b) * 1j)
    require_identical(got, (x * y - z) + plain_product(x * z + y, np.array(1j, got.dtype)), inputs)


@pytest.mark.parametrize("dtype", [*FLOATS[1:], *COMPLEXES], ids=str)
def test_bits_do_not_depend_on_the_loop(dtype):
    names = ["exp", "multiply", "divide", "absolute"] if dtype.kind == "c" else ["exp", "log", "sin", "tanh", "power"]

    def evaluate(*arrays):
        return np.array(fetch(*(getattr(lf, name)(*arrays[: getattr(np, name).nin]) for name in names)))

    inputs = [x[-256:] for x in operands(dtype, dtype)]
    whole = evaluate(*map(lf.asarray, inputs))
    for count in (3, 7, 15, 31, 47):
        assert identical(evaluate(*(lf.asarray(x[:count]) for x in inputs)), whole[:, :count]).all()
    assert identical(evaluate(*(lf.asarray(x)[::-3] for x in inputs)), whole[:, ::-3]).all()
    for i in range(32):
        assert identical(evaluate(*(lf.asarray(x[i]) for x in inputs)), whole[:, i]).all()


@pytest.mark.parametrize(
    "write",
    [
        lambda xp, a, b: operator.iadd(a, b),
        lambda xp, a, b: xp.negative(b, out=a),
        lambda xp, a, b: xp.add(a, 1, out=a, where=b > 0),
        lambda xp, a, b: xp.divmod(b, 2, out=(a, a.copy()))[0],
        lambda xp, a, b: xp.clip(b, 0, 1, out=a),
        lambda xp, a, b: xp.add.outer(b, xp.ones(1), out=a),
    ],
)
def test_an_output_must_have_the_broadcast_shape_even_if_empty(write):
    def outcome(xp, shapes):
        try:
            return write(xp, *map(xp.ones, shapes)).shape
        except ValueError:
            return ValueError

    shapes = [shape for ndim in range(4) for shape in itertools.product((0, 1, 3), repeat=ndim)]
    for pair in itertools.product(shapes, repeat=2):
        assert outcome(lf, pair) == outcome(np, pair), pair
