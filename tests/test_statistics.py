"""Averages, quantiles and the reductions that pass over NaN."""

import numpy as np

import lazyfuse as lf
from numeric_cases import table_test
from support import counting

METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull linear
    median_unbiased normal_unbiased lower higher midpoint nearest""".split()

test_averages = table_test(
    """
    xp.ptp(v), xp.ptp(c, (0, 2), keepdims=True), xp.ptp(u), xp.ptp(s), xp.ptp(m, 0, xp.zeros(7))
    xp.ptp(e)
    xp.average(m), xp.average(k, returned=True), xp.average(k, weights=b), xp.average(m, 1, w[:7], True, keepdims=True)
    xp.average(c, (2, 0), w[:20].reshape(4, 5)), xp.average(z, weights=w[:7], returned=True)
    xp.average(v, weights=0 * w)
    xp.average(m, weights=w[:7])
    xp.average(m, 0, w[:7])
    xp.cov(m), xp.cov(m, rowvar=False, bias=True), xp.cov(v, w), xp.cov(k), xp.cov(z, z * z, ddof=2), xp.cov(v[:1])
    xp.cov(m, fweights=k[:7]), xp.cov(m, m[0], aweights=w[:7]), xp.cov(v, fweights=k, aweights=w), xp.cov(m[:0])
    xp.corrcoef(m), xp.corrcoef(v, -v), xp.corrcoef(v), xp.corrcoef(z, z * z), xp.corrcoef(m, m[:, 0], rowvar=False)
    xp.cov(c)
    xp.cov(m, ddof=0.5)
    xp.cov(v, fweights=w)
    xp.cov(v, aweights=v)
    """
)

test_without_nan = table_test(
    """
    xp.nanmin(n), xp.nanmax(n, 1), xp.nanmin(n[1:2], 0), xp.nanmax(k, initial=20)
    xp.nanmin(n, 0, where=m > 0, initial=1)
    xp.nanargmin(n), xp.nanargmax(n, 1, keepdims=True), xp.nanargmin(s), xp.nanargmax(k)
    xp.nansum(n), xp.nanprod(n, 0), xp.nansum(q), xp.nansum(u), xp.nansum(n, 1, where=m > 0, initial=2), xp.nansum(nan)
    xp.nancumsum(n), xp.nancumprod(n, 1), xp.nancumsum(b)
    xp.nanmean(n), xp.nanmean(n[1:2], 0), xp.nanmean(q), xp.nanmean(k), xp.nanmean(n, 1, where=m > 0), xp.nanmean(e)
    xp.nanvar(n), xp.nanstd(n, 1, ddof=4), xp.nanvar(q), xp.nanstd(k), xp.nanvar(n, 0, mean=m[:1], correction=1)
    xp.nanmin(e)
    xp.nanargmin(n[1:2], 0)
    xp.nanmean(n, dtype=int)
    xp.nanvar(n, ddof=1, correction=1)
    xp.nanmedian(n), xp.nanmedian(n, 1, keepdims=True), xp.nanmedian(n[1:2], 0), xp.nanmedian(k), xp.nanmedian(e)
    xp.median(n, 0), xp.median(c, (0, 2)), xp.median(u), xp.median(e), xp.median(m, 1, xp.zeros(4))
    xp.median(m, 1, xp.zeros(4, int)), xp.nanmedian(m, 1, xp.zeros(4, int)), xp.nanquantile(m, 0.3, 1, xp.zeros(4, int))
    """
)

test_methods = table_test(
    "\n".join(
        f'xp.quantile(v[:20], xp.arange(41) / 40, method="{name}"), '
        f'xp.nanpercentile(n, [0, 10, 25, 50, 100], 1, method="{name}")'
        for name in METHODS
    ),
    since="2.1.0",
)

test_quantiles = table_test(
    """
    xp.quantile(v, 0.3), xp.quantile(n, [0.1, 0.9], 0), xp.quantile(c, [[0.2], [0.7]], (0, 2), keepdims=True)
    xp.percentile(k, 50), xp.quantile(k, 1), xp.quantile(u, [0, 1]), xp.percentile(u, 40, method="lower")
    xp.quantile(m, 0.5, 1, xp.zeros(4)), xp.quantile(3.0, 0.5), xp.percentile(m, w[0] * 100), xp.quantile(m[:0], 0.5, 1)
    xp.nanquantile(n, 0.3), xp.nanquantile(n[1:2], [0.5], 0), xp.nanquantile(k, 0.5), xp.nanquantile(e, 0.5)
    xp.quantile(v, xp.arange(11) / 10, method="inverted_cdf", weights=k)
    xp.percentile(n, [0, 50], 1, method="inverted_cdf", weights=k[:7])
    xp.nanquantile(n, 0.4, 0, method="inverted_cdf", weights=abs(m))
    tuple(xp.quantile(x, q, method="averaged_inverted_cdf") for x in (k, v) for q in (0, 1, [0, 1], np.int64(1)))
    tuple(xp.quantile(m, 0.3, 1, xp.zeros(4, int), method=how) for how in ("lower", "higher", "nearest"))
    tuple(xp.quantile(m, 0.3, 1, xp.zeros(4, int), method=how) for how in ("inverted_cdf", "closest_observation"))
    xp.quantile(m, 0.3, 1, xp.zeros(4, int), method="averaged_inverted_cdf")
    xp.quantile(v, 1.5)
    xp.percentile(v, [nan])
    xp.quantile(v, v)
    xp.quantile(z, 0.5)
    xp.quantile(b, 0.5)
    xp.quantile(e, 0.5)
    xp.quantile(v, 0.5, method="other")
    xp.quantile(v, 0.5, weights=w)
    xp.quantile(v, 0.5, method="inverted_cdf", weights=v)
    """
)

test_single_precision = table_test(
    """
    xp.quantile(f, 0.3), xp.percentile(f, [30]), xp.nanquantile(f, np.float32(0.3)), xp.nanmedian(h[:8]), xp.median(f)
    xp.nanmean(f), xp.nanstd(f), xp.average(f, weights=f * f), xp.cov(f, f * f), xp.corrcoef(f, w, dtype="f4")
    xp.gradient(f, t), xp.trapezoid(f), xp.unwrap(f * 4), xp.sinc(f), xp.i0(f), xp.angle(f), xp.convolve(f, f[:3])
    """,
    rtol=1e-5,
    atol=1e-6,
    since="2.5.0",
)

test_cumulative = table_test(
    """
    xp.cumulative_sum(u), xp.cumulative_sum(m, axis=1, include_initial=True)
    xp.cumulative_prod(3, include_initial=True)
    xp.cumulative_prod(w, out=xp.zeros(23)), xp.cumulative_sum(e, include_initial=True)
    xp.cumulative_sum(m)
    """,
    since="2.1.0",
)


def test_statistics_do_not_wait():
    a = lf.asarray(np.random.default_rng(0).normal(size=(4, 7)))
    with counting() as counts:
        lf.eval(lf.nanstd(a), lf.nanmax(a), lf.nanpercentile(a, [25, 75], 1), lf.median(a), lf.cov(a))
    assert counts.bytes_to_host == 0
