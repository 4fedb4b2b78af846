"""scipy.special against SciPy, tails included. docs/accuracy.md states the bounds tested here.

Run as a script, it prints the largest difference of each function on the device in use.
"""

import functools
import itertools
import math
import pickle
from typing import NamedTuple

import numpy as np
import pytest
import scipy.special

import lazyfuse as lf
from lazyfuse.scipy import special
from support import assert_same, counting

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")

COUNT = 3000


def linear(low, high):
    return lambda rng: rng.uniform(low, high, COUNT)


def decades(low, high, sign=1):
    return lambda rng: sign * 10 ** rng.uniform(low, high, COUNT)


def whole(low, high):
    return lambda rng: rng.integers(low, high, COUNT).astype(float)


def mixed(*ranges):
    return lambda rng: np.choose(rng.integers(len(ranges), size=COUNT), [each(rng) for each in ranges])


def both_signs(low, high):
    return mixed(decades(low, high), decades(low, high, -1))


def near(values):
    """Within a few standard deviations of a gamma variate's mean, or far in its tails."""
    return lambda rng: abs(values + rng.normal(size=COUNT) * np.sqrt(values) * rng.choice([1, 10], COUNT))


LINE = mixed(linear(-6, 6), linear(-40, 40), both_signs(-300, 300))
POSITIVE = mixed(linear(0, 6), decades(-3, 3), decades(-300, 300))
UNIT = mixed(linear(0, 1), decades(-300, 0), lambda rng: 1 - decades(-16, 0)(rng))
CHANCE = mixed(linear(0, 1), decades(-30, 0), lambda rng: 1 - decades(-12, 0)(rng))
SHAPE = mixed(linear(0, 30), decades(-2, 3))
AWAY = mixed(linear(-170, 171), linear(-6, 6), both_signs(-300, 0))
WAVE = mixed(linear(0, 30), decades(-300, 0), decades(0, 3))
GROWING = mixed(linear(0, 45), linear(0, 700), decades(-300, 0))
PARAMETER = mixed(linear(0, 1), lambda rng: 1 - decades(-16, 10)(rng))
LARGE = 10 ** np.linspace(3, 5, COUNT)


class Family(NamedTuple):
    names: str
    ranges: tuple
    bound: float  # on the difference, over the larger of the result's size and `floor`
    floor: float = 0


FAMILIES = [
    Family("erf expit log_expit", (LINE,), 2e-15),
    Family("cosm1", (mixed(linear(-5, 5), both_signs(-300, 0)),), 2e-15),
    Family("erfc erfcx ndtr log_ndtr", (LINE,), 5e-13),
    Family("erfinv erfcinv ndtri logit entr", (UNIT,), 4e-15),
    Family("xlogy xlog1py rel_entr huber", (POSITIVE, POSITIVE), 2e-15),
    Family("kl_div pseudo_huber", (SHAPE, SHAPE), 2e-13, 1),
    Family("exp10 exprel", (mixed(linear(-300, 300), both_signs(-300, 0)),), 2e-15),
    Family("sindg cosdg", (mixed(linear(-720, 720), both_signs(-300, 12)),), 2e-15),
    Family("tandg cotdg", (linear(-720, 720),), 2e-12),
    Family("boxcox boxcox1p inv_boxcox inv_boxcox1p", (SHAPE, mixed(linear(-3, 3), both_signs(-30, 0))), 3e-13),
    Family("gamma rgamma gammasgn", (AWAY,), 6e-15),
    Family("gammaln loggamma psi", (mixed(AWAY, POSITIVE),), 1e-13, 1),
    Family("beta poch binom", (mixed(SHAPE, linear(-20, 0)), mixed(linear(-20, 40), whole(1, 70))), 1e-11),
    Family("betaln", (SHAPE, SHAPE), 1e-11, 1),
    Family("zeta zetac", (mixed(linear(-100, 100), linear(-2, 4)),), 5e-12),
    Family("zeta", (linear(1, 40), decades(-3, 7)), 2e-14),
    Family("gammainc gammaincc chdtr chdtrc pdtr pdtrc", (mixed(SHAPE, decades(-20, 0)), POSITIVE), 5e-12),
    Family("gammainc gammaincc", (lambda rng: LARGE, near(LARGE)), 1e-10),
    Family("gdtr gdtrc fdtr fdtrc", (SHAPE, SHAPE, SHAPE), 5e-12),
    Family("betainc betaincc", (SHAPE, SHAPE, CHANCE), 5e-12),
    Family("betainc betaincc", (lambda rng: LARGE, near(LARGE), linear(0.48, 0.52)), 5e-12),
    Family("bdtr bdtrc nbdtr nbdtrc", (whole(0, 60), whole(1, 200), CHANCE), 5e-12),
    Family("stdtr", (SHAPE, both_signs(-3, 6)), 5e-12),
    Family("gammaincinv gammainccinv chdtri pdtri", (SHAPE, CHANCE), 5e-12),
    Family("betaincinv betainccinv fdtri", (linear(0.2, 300), linear(0.2, 30), CHANCE), 5e-12),
    Family("bdtri nbdtri", (whole(0, 60), whole(1, 200), linear(0, 1)), 5e-12),
    Family("stdtrit", (linear(1, 300), CHANCE), 5e-12),
    Family("j0 j1 y0 y1", (WAVE,), 5e-12, 1),
    Family("yn spherical_yn", (whole(0, 40), WAVE), 5e-11, 1),
    Family("i0 i1 k0 k1", (GROWING,), 4e-15),
    Family("i0e i1e k0e k1e", (POSITIVE,), 4e-15),
    Family("exp1", (GROWING,), 1e-14),
    Family("expn", (whole(0, 50), GROWING), 2e-14),
    Family("expi shichi", (mixed(GROWING, linear(-45, 0)),), 1e-13, 1),
    Family("sici", (mixed(WAVE, linear(-9, 9)),), 4e-15, 1),
    Family("ellipk ellipe", (PARAMETER,), 2e-14),
    Family("ellipkm1", (POSITIVE,), 2e-15),
    Family("ellipkinc ellipeinc", (linear(-9, 9), mixed(linear(0, 1), linear(-50, 0))), 2e-14),
]
CASES = [(number, name) for number, family in enumerate(FAMILIES) for name in family.names.split()]

# These have float32 arithmetic of their own. The others round their float64 result.
SINGLE = """erf erfc erfcx erfinv erfcinv ndtr ndtri log_ndtr expit logit log_expit entr xlogy xlog1py huber cosm1
gammaln"""
SINGLE_BOUND = 2e-6


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


@functools.cache
def results_for(number, dtype):
    rng = np.random.default_rng(number)
    with np.errstate(over="ignore"):
        inputs = [each(rng).astype(dtype) for each in FAMILIES[number].ranges]
    arrays = [lf.asarray(x) for x in inputs]
    results = {name: as_tuple(getattr(special, name)(*arrays)) for name in FAMILIES[number].names.split()}
    lf.eval(*itertools.chain(*results.values()))
    return inputs, results


def differences(got, want, floor):
    """SciPy gives 0 for many results below 1e-300, so two of those count as the same, as do two subnormals."""
    scale, tiny = np.maximum(abs(want), floor), max(float(np.finfo(got.dtype).tiny), 1e-300)
    same = (got == want.astype(got.dtype)) | (np.isnan(got) & np.isnan(want)) | (np.maximum(abs(got), abs(want)) < tiny)
    return np.where(same, 0, np.nan_to_num(abs(got - want) / scale, nan=np.inf))


def reference(name, *inputs):
    want = getattr(scipy.special, name)(*inputs)
    if name != "betainc":
        return want
    # SciPy's loses digits where x**a is subnormal. The hypergeometric series (DLMF 8.17.8), in logarithms, does not.
    a, b, x = (each.astype(np.longdouble) for each in inputs)
    front = np.exp(a * np.log(x) + b * np.log1p(-x) - scipy.special.betaln(*inputs[:2])) / a
    k = np.arange(200)[:, None]
    series = front * (1 + np.cumprod((a + b + k) / (a + 1 + k) * x, axis=0).sum(0))
    return np.where((x**a < 1e-300) & (want < 1e-200) & (a < 1e3), series.astype(float), want)


def largest_difference(number, name, dtype):
    inputs, results = results_for(number, dtype)
    wanted = as_tuple(reference(name, *(x.astype(float) for x in inputs)))
    assert all(result.dtype == dtype for result in results[name])
    found = np.max(
        [
            differences(*pair, FAMILIES[number].floor)
            for pair in zip(map(lf.asnumpy, results[name]), wanted, strict=True)
        ],
        0,
    )
    at = found.argmax()
    return found[at], f"{name}{tuple(float(x[at]) for x in inputs)} gave {results[name][0][at]}, not {wanted[0][at]}"


@pytest.mark.parametrize(("number", "name"), CASES)
def test_float64(number, name):
    difference, worst = largest_difference(number, name, np.float64)
    assert difference <= FAMILIES[number].bound, worst


@pytest.mark.parametrize(("number", "name"), [case for case in CASES if case[1] in [*SINGLE.split(), "gamma", "i0"]])
def test_float32(number, name):
    difference, worst = largest_difference(number, name, np.float32)
    assert difference <= SINGLE_BOUND, worst


EDGES = [-3, -2.5, -1, -0.0, 0, 0.5, 1, 2, 7]
ENDLESS = [-np.inf, np.inf, np.nan]
# docs/accuracy.md lists where these differ from SciPy.
OWN_POLES = "beta poch gammaincinv gammainccinv chdtri nbdtri stdtrit spherical_yn".split()
OWN_LIMITS = "sindg cosdg tandg cotdg".split()


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.names.split()[0])
def test_poles_and_ends_of_domains(family):
    arity = len(family.ranges)
    values = EDGES + ENDLESS if arity == 1 else EDGES
    inputs = [np.resize(column, COUNT) for column in np.array([*itertools.product(values, repeat=arity)]).T]
    arrays = [lf.asarray(x) for x in inputs]
    results = {name: as_tuple(getattr(special, name)(*arrays)) for name in family.names.split()}
    lf.eval(*itertools.chain(*results.values()))
    for name, parts in results.items():
        for got, want in zip(parts, as_tuple(getattr(scipy.special, name)(*inputs)), strict=True):
            compared = np.isfinite(inputs[0]) | (name not in OWN_LIMITS)
            if name in OWN_POLES:
                compared = np.min(inputs, 0) >= (1 if name == "nbdtri" else 0.5)
            np.testing.assert_allclose(got.get()[compared], want[compared], rtol=1e-11, atol=1e-14, err_msg=name)


def test_whole_results_are_exact():
    k = np.arange(1.0, 21)
    results = special.gamma(k), special.binom(40, k), special.poch(1, k), special.cosdg(90 * k), special.exp10(k)
    wanted = np.cumprod(k) / k, [math.comb(40, int(i)) for i in k], np.cumprod(k), np.rint(np.cos(k * np.pi / 2))
    assert_same(results, (*(np.array(each, float) for each in wanted), np.cumprod(np.full(20, 10.0))))


def test_binom_is_finite_until_its_result_overflows():
    n = np.array([1.4384498882876777e111, 1e300, 1029, 1.8e154, 2000])
    k = np.array([2.000000000000002, 1.000000000000001, 514, 2, 1000])
    wanted = [*scipy.special.binom(n[:2], k[:2]), float(math.comb(1029, 514)), 0.9e154 * 1.8e154, np.inf]
    np.testing.assert_allclose(special.binom(n, k).get(), wanted, rtol=1e-11)


ROWS = np.array([[1000, 999, -np.inf, 3], [0, -40, -50, -800], [-np.inf] * 4, [np.inf, 1, 2, 3], [np.nan, 0, 1, 2]])
CALLS = [
    "softmax(rows[:2], axis=1)",
    "softmax(xp.arange(6).reshape(2, 3))",
    "log_softmax(rows[:2].astype('f'), axis=0)",
    "logsumexp(rows, axis=1)",
    "logsumexp(rows[:2], keepdims=True)",
    "logsumexp(rows[:, :0], axis=1)",
    "logsumexp(xp.arange(5))",
    "logsumexp(2.5)",
    "logsumexp(rows[:2].astype('f'), axis=(0, 1), b=2)",
    "logsumexp(rows[:3], axis=-1, b=xp.array([-1, 2, 5, 0]))",
    "logsumexp(rows[:3], axis=-1, b=xp.array([-1, 2, 5, 0]), return_sign=True)",
    "logsumexp(xp.array([1.0, 1.0, -3.0]), b=xp.array([1, -1, 1]))",
    "polygamma(xp.arange(4)[:, None], xp.array([0.3, 2, 50]))",
    "multigammaln(xp.array([2.5, 40]), 4)",
    "spherical_yn(xp.arange(4), 1.7, derivative=True)",
    "radian(xp.arange(3), 30, 15.5)",
    "softplus(rows[1])",
    "round(xp.array([0.5, 1.5], 'e'))",
    "cbrt(xp.arange(3))",
    "erf(rows[1] / 50, out=xp.zeros(4), where=rows[1] < -45)",
    "sici(rows[1] + 1, out=(xp.zeros(4), xp.zeros(4)))",
    "beta.reduce(xp.arange(1.0, 4))",
    "beta.accumulate(xp.arange(1.0, 4))",
    "beta.reduceat(xp.arange(1.0, 4), [0, 2])",
    "xlogy.accumulate(xp.arange(1.0, 4))",
]


@pytest.mark.parametrize("call", CALLS)
def test_composites_and_keywords(call):
    want = eval(f"special.{call}", {"special": scipy.special, "xp": np, "rows": ROWS})
    with counting() as counts:
        got = eval(f"special.{call}", {"special": special, "xp": lf, "rows": lf.asarray(ROWS)})
        lf.eval(*as_tuple(got))
    assert counts.host_fallbacks == 0 and counts.bytes_to_host <= 1
    assert_same(got, want, rtol=50 * np.finfo(as_tuple(want)[0].dtype).eps)


def test_narrow_inputs_take_the_float32_loop():
    """As in SciPy 1.18. Earlier versions widen these to float64, so the reference is given float32 throughout."""
    got = special.expit(lf.arange(3, dtype="i1")), special.xlogy(2, lf.ones(3, "f") * 3)
    want = scipy.special.expit(np.arange(3, dtype="f")), scipy.special.xlogy(np.float32(2), np.full(3, 3, "f"))
    assert_same(got, want, rtol=50 * np.finfo("f").eps)
    angles = scipy.special.radian(np.arange(3, dtype="f"), np.float32(30), np.float32(15))
    assert_same(special.radian(lf.arange(3, dtype="f"), 30, 15), angles, rtol=50 * np.finfo("f").eps)


def test_scipy_s_own_ufuncs_fuse_too():
    host = np.linspace(0.1, 3, 50)
    x = lf.asarray(host)
    with counting() as counts:
        result = scipy.special.erf(x) + scipy.special.gammaln(x) * special.expit(x)
        lf.eval(result)
    assert (counts.kernels_launched, counts.host_fallbacks) == (1, 0)
    assert_same(result, scipy.special.erf(host) + scipy.special.gammaln(host) * scipy.special.expit(host), rtol=1e-14)
    assert "erf" not in dir(lf)


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
def test_a_ufunc_that_also_takes_complex_numbers_reduces():
    host = np.arange(1.0, 7).reshape(2, 3)
    assert_same(special.xlogy.reduce(lf.asarray(host), 1), scipy.special.xlogy.reduce(host, 1))


def test_ufuncs_can_be_pickled():
    functions = [special.erf, special.expit, special.log1p, lf.log1p]
    assert pickle.loads(pickle.dumps(functions)) == functions


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
def test_complex_arguments_and_other_functions_go_to_the_host():
    host = np.array([1 + 2j, 0.5j])
    z = lf.asarray(host)
    with counting() as counts:
        assert_same(special.gamma(z), scipy.special.gamma(host))
        assert_same(special.sici(z), scipy.special.sici(host))
        assert_same(special.wofz(z), scipy.special.wofz(host))
    assert counts.host_fallbacks == 3
    with pytest.raises(TypeError):
        special.expit(z)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        for case in CASES:
            double = largest_difference(*case, np.float64)
            single = f"{largest_difference(*case, np.float32)[0]:.0e}" if case[1] in SINGLE.split() else ""
            print(f"{double[0]:8.0e}{single:>8}  {double[1]}")
