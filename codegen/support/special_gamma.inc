/* scipy.special: the gamma, beta and zeta functions. Values at poles and infinities are SciPy's. */

//: lf_is_pole
LF_FN b8 lf_is_pole(f64 x) { return x <= 0 && x == lf_floor_f64(x); }

//: lf_gamma_f64
/* No library promises that factorials are whole. */
lf_outlined f64 lf_gamma_f64(f64 x) {
    if (x < 0 && lf_is_pole(x)) return lf_nan_f64;
    if (!(x >= 1 && x <= 23 && x == lf_floor_f64(x))) return lf_libm(tgamma)(x);
    f64 product = 1;
    while (--x > 1) product *= x;
    return product;
}

//: lf_gammaln_$T @cpu T=f32,f64
/* lgamma itself writes to a global. */
$T lgamma$F_r($T x, int *sign);
LF_FN $T lf_gammaln_$T($T x) {
    int sign;
    return lf_isinf_$T(x) ? x : lgamma$F_r(x, &sign);
}

//: lf_gammaln_$T @cuda T=f32,f64
lf_outlined $T lf_gammaln_$T($T x) { return lf_isinf_$T(x) ? x : lgamma$F(x); }

//: lf_loggamma_f64
LF_FN f64 lf_loggamma_f64(f64 x) { return x < 0 ? lf_nan_f64 : lf_gammaln_f64(x); }

//: lf_gammasgn_f64
LF_FN f64 lf_gammasgn_f64(f64 x) {
    const f64 half = lf_floor_f64(x) / 2;
    if (x >= 0) return lf_copysign_f64(1, x);
    return x != x || lf_is_pole(x) ? lf_nan_f64 : half == lf_floor_f64(half) ? 1 : -1;
}

//: lf_rgamma_f64
LF_FN f64 lf_rgamma_f64(f64 x) {
    if (lf_fabs_f64(x) < 0x1p-60) return x;
    return lf_is_pole(x) ? 0 : 1 / lf_gamma_f64(x);
}

//: lf_psi_f64
/* Reflection, then steps up to where the asymptotic series holds. */
lf_outlined f64 lf_psi_f64(f64 x) {
    if (lf_is_pole(x)) return x == 0 ? -1 / x : lf_nan_f64;
    f64 sum = 0;
    if (x < 0) {
        sum = -lf_pi * lf_turned_sine(x, 0.5, 1) / lf_turned_sine(x, 0.5, 0);
        x = 1 - x;
    }
    for (; x < 10; x++) sum -= 1 / x;
    const f64 z = 1 / (x * x), late = 1.0 / 240 - z * (1.0 / 132 - z * (691.0 / 32760 - z / 12));
    return sum + (lf_log_f64(x) - 0.5 / x - z * (1.0 / 12 - z * (1.0 / 120 - z * (1.0 / 252 - z * late))));
}

//: lf_stirling_error
/* log gamma(x) less (x - 1/2) log x - x + log(2 pi) / 2. */
lf_outlined f64 lf_stirling_error(f64 x) {
    if (x < 10) return lf_gammaln_f64(x) - (x - 0.5) * lf_log_f64(x) + x - 0.91893853320467274178;
    const f64 z = 1 / (x * x), late = 1.0 / 1680 - z * (1.0 / 1188 - z * (691.0 / 360360 - z / 156));
    return (1.0 / 12 - z * (1.0 / 360 - z * (1.0 / 1260 - z * late))) / x;
}

//: lf_log_rising
/* log |gamma(x + m) / gamma(x)|, which does not cancel when x is large. */
lf_outlined f64 lf_log_rising(f64 x, f64 m) {
    if (!(x >= 10 && x + m >= 10)) return lf_gammaln_f64(x + m) - lf_gammaln_f64(x);
    return ((x - 0.5) * lf_log1p_f64(m / x) - m) + m * lf_log_f64(x + m) +
           (lf_stirling_error(x + m) - lf_stirling_error(x));
}

//: lf_poch_f64
/* A short whole m is a product, which also passes over poles. */
lf_outlined f64 lf_poch_f64(f64 x, f64 m) {
    if (m == lf_floor_f64(m) && lf_fabs_f64(m) <= 200) {
        f64 product = 1;
        for (f64 k = 0; k < m; k++) product *= x + k;
        for (f64 k = -1; k >= m; k--) product /= x + k;
        return m > 0 && lf_is_pole(x) && x + m > 0 ? 0 : product;
    }
    if (lf_is_pole(x + m) != lf_is_pole(x)) return lf_is_pole(x) ? 0 : lf_inf_f64;
    if (lf_is_pole(x)) return lf_gammasgn_f64(0.5 - lf_fabs_f64(m)) * lf_exp_f64(-lf_log_rising(1 - x, -m));
    if (lf_fabs_f64(x) < 20 && lf_fabs_f64(x + m) < 170) return lf_gamma_f64(x + m) * lf_rgamma_f64(x);
    return lf_gammasgn_f64(x + m) * lf_gammasgn_f64(x) * lf_exp_f64(lf_log_rising(x, m));
}

//: lf_beta_f64 lf_betaln_f64
/* A pole in one argument is cancelled by one in the sum, and the function is then that of reflected arguments. */
lf_outlined f64 lf_signed_betaln(f64 a, f64 b, f64 *sign) {
    f64 small = lf_minimum_f64(a, b), large = lf_maximum_f64(a, b);
    *sign = 1;
    if (lf_is_pole(small) || lf_is_pole(large)) {
        if (!(large > 0 && lf_is_pole(-large) && small + large <= 0)) return lf_inf_f64;
        *sign = lf_gammasgn_f64(0.5 - large);
        small = 1 - small - large;
    } else if (lf_is_pole(a + b) || (large == lf_inf_f64 && small > 0)) {
        return -lf_inf_f64;
    } else {
        *sign = lf_gammasgn_f64(a) * lf_gammasgn_f64(b) * lf_gammasgn_f64(a + b);
    }
    return lf_gammaln_f64(small) - lf_log_rising(large, small);
}
LF_FN f64 lf_betaln_f64(f64 a, f64 b) {
    f64 sign;
    return lf_signed_betaln(a, b, &sign);
}
LF_FN f64 lf_beta_f64(f64 a, f64 b) {
    const f64 small = lf_minimum_f64(a, b), large = lf_maximum_f64(a, b);
    if (small > 0 && large > 0x1p-500 && large < 20)
        return lf_gamma_f64(large) / lf_gamma_f64(a + b) * lf_gamma_f64(small);
    f64 sign;
    const f64 size = lf_exp_f64(lf_signed_betaln(a, b, &sign));
    return sign * size;
}

//: lf_binom_f64
/* Every partial product of a whole n is a binomial coefficient, and so exact until it passes 2^53. */
lf_outlined f64 lf_binom_f64(f64 n, f64 k) {
    if (n < 0 && lf_is_pole(n)) return lf_nan_f64;
    const f64 fewer = n >= 0 && lf_is_pole(-n) && k > n / 2 ? n - k : k;
    if (fewer != lf_floor_f64(fewer) || fewer > 64) {
        const f64 beta = lf_beta_f64(1 + n - k, 1 + k);
        if (!(lf_fabs_f64(beta) < 0x1p-1000 && n > 0)) return 1 / ((n + 1) * beta);
        f64 sign; /* beta underflows well before the result overflows */
        const f64 size = lf_exp_f64(-lf_signed_betaln(1 + n - k, 1 + k, &sign) - lf_log1p_f64(n));
        return sign * size;
    }
    f64 product = n != n ? n : fewer < 0 ? 0 : 1;
    for (f64 i = 1; i <= fewer; i++)
        product = lf_fabs_f64(product) < 0x1p53 ? product * (n - (i - 1)) / i : product * ((n - (i - 1)) / i);
    return product;
}

//: lf_zeta_sum
/* Euler and Maclaurin's formula, after enough terms that it converges or that the rest is nothing. */
lf_outlined f64 lf_zeta_sum(f64 s, f64 q) {
    /* B(2k) / (2k)! */
    static const f64 weights[] = {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600, 1.0 / 47900160,
                                  -691.0 / 1307674368000, 1.0 / 74724249600, -3617.0 / 10670622842880000.0,
                                  43867.0 / 5109094217170944000.0, -174611.0 / 802857662698291200000.0};
    f64 sum = 0, power = lf_power_f64(q, -s);
    for (; q < 10 + s; power = lf_power_f64(++q, -s)) {
        sum += power;
        if (q > 0 && !(power > 0x1p-60 * lf_fabs_f64(sum))) return sum;
    }
    f64 term = power * s / q, corrections = power / 2;
    for (int k = 0; k < 10; k++) {
        corrections += weights[k] * term;
        term *= (s + 2 * k + 1) / q * ((s + 2 * k + 2) / q);
    }
    return sum + corrections + lf_power_f64(q, 1 - s) / (s - 1);
}

//: lf_hurwitz_zeta_f64
/* Terms are summed one by one up to a positive q, so one far below zero is refused. */
LF_FN f64 lf_hurwitz_zeta_f64(f64 s, f64 q) {
    if (s == 1 || (s > 1 && lf_is_pole(q))) return lf_inf_f64;
    if (!(s > 1 && q > -1e6) || (q < 0 && s != lf_floor_f64(s))) return lf_nan_f64;
    return lf_zeta_sum(s, q);
}

//: lf_riemann_zeta_f64
/* Below -1/100 by the functional equation, whose large factors are applied in two halves. */
lf_outlined f64 lf_riemann_zeta_f64(f64 s) {
    if (!(s < -0.01)) return s == 1 ? lf_inf_f64 : lf_zeta_sum(s, 1);
    const f64 sine = lf_turned_sine(s, 1, 0), t = 1 - s;
    if (sine == 0) return 0;
    const f64 half = lf_power_f64(t / 17.079468445347134131, t / 2); /* over 2 pi e */
    return 2 * sine * lf_zeta_sum(t, 1) * lf_sqrt_f64(2 * lf_pi / t) * lf_exp_f64(lf_stirling_error(t)) * half * half;
}

//: lf_zetac_f64
LF_FN f64 lf_zetac_f64(f64 s) { return s > 1 ? lf_zeta_sum(s, 2) : lf_riemann_zeta_f64(s) - 1; }
