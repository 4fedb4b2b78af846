"""scipy.stats, scipy.spatial.distance and scipy.interpolate against SciPy."""

import ast
import warnings

import numpy as np
import pytest

import lazyfuse as lf
from numeric_cases import names
from support import assert_same, counting, has_libraries

scipy = pytest.importorskip("scipy", "1.16")


def evaluate(source, xp, sp):
    scope = names(xp) | {"xp": xp, "stats": sp.stats, "spatial": sp.spatial}
    for module in (sp.spatial.distance, sp.interpolate):
        scope |= {name: getattr(module, name) for name in vars(module) if not name.startswith("_")}
    scope["p"], scope["x"] = abs(scope["m"]), scope["t"][::3]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        return eval(f"({source},)", scope)


STATS = """
    stats.zscore(m), stats.zscore(n, 1, 1, "omit"), stats.zscore(k, None), stats.zscore(0 * v + 3), stats.zscore(n)
    stats.zmap(m[:2], m), stats.zmap(k, n, None, nan_policy="omit")
    stats.entropy(p), stats.entropy(k, base=2), stats.entropy(p, w[:7], axis=1, keepdims=True)
    stats.entropy(k, k[::-1])
    stats.entropy(abs(n), axis=None, nan_policy="omit"), stats.entropy([1, -0.5]), stats.entropy(abs(n))
    stats.trim_mean(v, 0.1), stats.trim_mean(n, 0.3, 1), stats.trim_mean(g, 0.25, None, keepdims=True)
    stats.trim_mean(n, 0.2, 1, nan_policy="omit"), stats.trim_mean(m, 0.5)
    stats.boxcox_llf(0.5, w), stats.boxcox_llf(0, p), stats.boxcox_llf(-200, w), stats.boxcox_llf(1, v)
    stats.boxcox_llf(2, abs(n), axis=1, keepdims=True, nan_policy="omit")
    stats.zscore(n, nan_policy="raise")
    stats.zscore(m, nan_policy="other")
    stats.entropy(w, base=-1)
    stats.trim_mean(v, 0.6)
"""

WEIGHTED = "braycurtis canberra chebyshev cityblock correlation cosine euclidean minkowski sqeuclidean".split()
BOOLEAN = "dice hamming jaccard rogerstanimoto russellrao sokalsneath yule".split()
DISTANCES = "".join(
    f'cdist({rows}, {rows}[1:3], "{name}"), pdist({rows}, "{name}", w=w[:7]), {name}({rows}[0], {rows}[1])\n'
    for group, rows in ((WEIGHTED, "m"), (BOOLEAN, "(m > 0)"))
    for name in group
)
DISTANCES += """
    cdist(g, g[:2], "SE"), pdist(m, "seuclidean", V=w[:7]), seuclidean(v, t, w), pdist(g, "hamming"), pdist(m[:1])
    pdist(m, "mah", VI=m.T @ m), mahalanobis(m[0], m[1], m.T @ m)
    cdist(p, p[::-1] ** 2, "js"), jensenshannon(w, k, 2), jensenshannon(p, p * p, axis=1, keepdims=True)
    cdist(m, m, "minkowski", p=3), minkowski(v, w, inf), pdist(m, cityblock, out=xp.zeros(6)), cdist(m[:0], m)
    spatial.distance_matrix(m, m[:2], 1), squareform(w[:10]), squareform(cdist(g, g)), squareform(e)
    *(f(w, w[::-1]) for f in (dice, rogerstanimoto, russellrao, sokalsneath, yule)), pdist(g, "yule"), pdist(g, "dice")
    *(f(g[0].astype("f4"), g[1].astype("f4")) for f in (braycurtis, canberra, dice, russellrao, sokalsneath, yule))
    cdist(m, m.T)
    cdist(v, v)
    pdist(m, "other")
    pdist(m, "euclidean", p=3)
    pdist(m, "mahalanobis")
    pdist(m, w=v[:7])
    pdist(m, out=xp.zeros(6, "f4"))
    squareform(w[:4])
    squareform(m[:, :4])
"""

INTERPOLATION = """
    PPoly(m, x)(3 * n), PPoly(m, x[::-1], False)(v, 1), PPoly(m, x, "periodic")(3 * m), PPoly(m, x)(0.5, 4)
    PPoly(c, x[:5], axis=1)(m), PPoly(m, x).derivative(2).c, PPoly(m, x).antiderivative(2).c
    PPoly(m, x).integrate(3, -1), PPoly(m, x).integrate(-7, 9, "periodic"), PPoly(m, x).integrate(-7, 0, False)
    CubicSpline(t, v).c, CubicSpline(x[:7], m, 1, "natural")(v), CubicSpline(x[:7], z, bc_type="clamped")(v)
    CubicSpline(t, v, bc_type=((1, 2.0), (2, -1.0))).c, CubicSpline(t, v, bc_type=((2, 3.0), "not-a-knot")).c
    *(CubicSpline(t[:size], v[:size]).c[2] for size in (2, 3, 4))
    CubicSpline(x[:3], v[:3], 0, ("natural", "not-a-knot")).c[2]
    *(CubicSpline(x[:size], xp.append(v[: size - 1], v[0]), bc_type="periodic")(3 * v) for size in (2, 3, 8))
    CubicHermiteSpline(t, v, w)(m), PchipInterpolator(t, k).c, pchip(x[:4], m)(v), pchip(x[:2], v[:2])(v)
    pchip_interpolate(t, v, m, 1), *pchip_interpolate(t, v, w, [0, 2])
    Akima1DInterpolator(t, k)(v), Akima1DInterpolator(x[:7], m, 1, method="makima", extrapolate=True)(v)
    BSpline(t, v, 3)(2 * m), BSpline(t[:10], m, 2, False, 1)(v, 1), BSpline(t, v, 0, "periodic")(5 * v)
    BSpline(t, v, 3).derivative()(v), BSpline(t, v, 2).antiderivative()(w), *splder((t, v, 3), 2)[:2]
    *splantider((t, v, 1))[:2], *(BSpline(t, v, 2).integrate(-3, 4, mode) for mode in (True, False, "periodic"))
    *make_interp_spline(t, v).tck[:2], make_interp_spline(x[:7], m, bc_type="natural", axis=1).c
    make_interp_spline(t, v, bc_type=([(1, 2.0)], "natural")).c, make_interp_spline(t, v, 1)(m)
    RegularGridInterpolator((x[:4], x[6::-1]), m, bounds_error=False)((s[:, None], v)), interpn([t], v, w[:5] - 0.5)
    interpn((x[:5], x[:3]), c, m[:, :2], "nearest", False, None), interpn((x[:1], x[:7]), m[:1], (x[0], x[3]))
    interpn((x[:5], x[:3], x[:4]), c, g / 2, "linear", False, None)
    interpn((x[:4], x[:7]), m, [9, 9], "slinear", False, 7)
    interp1d(v, w)(v[:9] / 2), interp1d(x[:4], m, axis=0, fill_value="extrapolate")(m), interp1d(t, v)(0.5)
    *(interp1d(k[:3], v[:3], kind, fill_value="extrapolate")(k / 2) for kind in ("nearest", "nearest-up", "next"))
    *(interp1d(t, v, kind, bounds_error=False, fill_value=(1, 2))(2 * v) for kind in ("previous", "zero", "cubic"))
    interp1d([1.5], [6], bounds_error=False, fill_value=(2, 9))([1, 1.5, 2]), interp1d([0, 1, 1, 2], w[:4])([1, 1.5])
    interp1d(x[:4], m, axis=0, bounds_error=False, fill_value=(w[:7], 3))(v), interp1d(x[:7], n, "cubic")(x[2])
    interp1d(t, v, fill_value=[1, 2])
    interp1d(t, v, bounds_error=True, fill_value="extrapolate")
    PPoly(m, t)
    PPoly(m, v[:8])
    CubicSpline(v, t)
    CubicSpline(t[:10], s)
    CubicSpline(t, v, bc_type="periodic")
    CubicSpline(t, v, bc_type=((3, 0), (1, 0)))
    pchip(x[:7], z)
    BSpline(v, v, 2)
    interpn((x[:4], x[:7]), m, [9, 9])
    interpn((x[:4], v[:7]), m, [0, 0])
    interpn((x[:4], x[:7]), m, g)
    interp1d(t, v)(9)
"""


@pytest.mark.parametrize("calls", [line.strip() for line in (STATS + DISTANCES + INTERPOLATION).splitlines() if line])
def test_like_scipy(calls):
    try:
        want = evaluate(calls, np, scipy)
    except (TypeError, ValueError) as error:
        assert len(ast.parse(f"({calls},)", mode="eval").body.elts) == 1, "one error hides the other results"
        with pytest.raises(TypeError if isinstance(error, TypeError) else ValueError):
            evaluate(calls, lf, lf.scipy)
        return
    with counting() as counts:
        got = evaluate(calls, lf, lf.scipy)
    assert counts.host_fallbacks == 0
    assert_same(got, want, rtol=1e-9, atol=1e-11)


@pytest.mark.skipif(not has_libraries(), reason="needs a library's inverse")
def test_mahalanobis_estimates_the_covariance():
    call = 'cdist(m.T, m.T[:2] + 1, "mahalanobis")'
    assert_same(evaluate(call, lf, lf.scipy), evaluate(call, np, scipy), rtol=1e-9)


def test_distances_between_narrow_integers_do_not_wrap():
    distance, (u, v) = lf.scipy.spatial.distance, lf.array([[0, 200], [200, 0]], "u1")
    got = (distance.cityblock(u, v), distance.chebyshev(u, v), distance.euclidean(u, 0 * v))
    assert_same(got, (400.0, 200.0, 200.0))


def test_distances_that_only_cupy_has():
    distance = lf.scipy.spatial.distance
    assert_same(distance.hellinger([1, 0], [0.25, 0.75]), np.sqrt(0.5), rtol=1e-15)
    assert_same(distance.kl_divergence([1, 0], [0.25, 0.75]), np.log(4), rtol=1e-15)
    assert_same(distance.distance_matrix([[0, 0]], [[3, 4]]), [[5.0]])
    assert_same(distance.distance_matrix([[3j, 0]], [[0, 4], [3j, 1]]), [[5.0, 1.0]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_all_pairs_store_no_terms(metric):
    points = np.random.default_rng(0).normal(size=(70, 40))
    rows, distance = lf.asarray(points), lf.scipy.spatial.distance
    for name, arguments in (("cdist", 2), ("pdist", 1)):
        with counting() as counts:
            result = getattr(distance, name)(*[rows] * arguments, metric)
            plan = lf.explain(result)
            lf.eval(result)
        assert counts.bytes_to_host == 0
        assert counts.kernels_launched <= 3, plan
        assert max(np.prod(value.shape) for step in plan.steps for value in step.outputs) <= 70 * 70, plan
        assert_same(result, getattr(scipy.spatial.distance, name)(*[points] * arguments, metric), atol=1e-13)


@pytest.mark.parametrize(("count", "metric"), [(33, "cityblock"), (34, "hamming"), (35, "mahalanobis")])
def test_all_pairs_of_many_rows(count, metric):
    points = np.random.default_rng(count).integers(0, 4, (count, 3))
    options = {"VI": np.diag([1.0, 2, 3])} if metric == "mahalanobis" else {}
    got, want = (
        (each.pdist(points, metric, **options), each.cdist(points[1:], points, metric, **options))
        for each in (lf.scipy.spatial.distance, scipy.spatial.distance)
    )
    assert_same(got, want, atol=1e-12)


def test_a_long_spline_with_wild_spacing():
    rng = np.random.default_rng(0)
    x, y = np.cumsum(10 ** rng.uniform(-2, 2, 3000)), rng.normal(size=3000)
    with counting() as counts:
        slopes = lf.scipy.interpolate.CubicSpline(lf.asarray(x), lf.asarray(y)).c[2]
    assert counts.bytes_to_host < 16
    assert_same(slopes, scipy.interpolate.CubicSpline(x, y).c[2], rtol=1e-9)


def test_a_cubic_grid_is_a_spline_along_each_axis():
    rng = np.random.default_rng(0)
    x, y, values = np.cumsum(rng.random(5)), np.cumsum(rng.random(6)), rng.normal(size=(5, 6))
    at = np.linspace(0, 3, 7)
    want = scipy.interpolate.CubicSpline(y, scipy.interpolate.CubicSpline(x, values)(at), 1)(at)
    got = lf.scipy.interpolate.interpn((x, y), values, (at[:, None], at), "cubic", False, None)
    assert_same(got, want, rtol=1e-10)
