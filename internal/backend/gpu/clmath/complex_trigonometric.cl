// Complex trigonometric and hyperbolic functions. Package scalar has their twins in Go.

// These two turn a number by a quarter, keeping infinities and signed zeros.
T2 times_i_T(T2 z) {
    return (T2)(-z.y, z.x);
}

T2 over_i_T(T2 z) {
    return (T2)(z.y, -z.x);
}

T2 csin_T(T2 z) {
    return over_i_T(csinh_T(times_i_T(z)));
}

T2 ccos_T(T2 z) {
    return ccosh_T(times_i_T(z));
}

T2 ctan_T(T2 z) {
    return over_i_T(ctanh_T(times_i_T(z)));
}

T2 catan_T(T2 z) {
    return over_i_T(catanh_T(times_i_T(z)));
}

T2 casinh_T(T2 z) {
    return over_i_T(casin_T(times_i_T(z)));
}

// sinh(x) * p and cosh(x) * q, without early overflow.
T2 hyperbolic_T(T x, T p, T q) {
    if (fabs(x) > T_EXP_LIMIT) {
        T root = exp(fabs(x) * 0.5f);
        return root * (T2)(sign(x) * p, q) * (root * 0.5f);
    }
    return (T2)(sinh(x) * p, cosh(x) * q);
}

T2 csinh_T(T2 z) {
    if (z.y == 0)
        return (T2)(sinh(z.x), z.y);
    if (!isfinite(z.y) && (z.x == 0 || isinf(z.x)))
        return (T2)(z.x, T_NAN);
    return hyperbolic_T(z.x, cos(z.y), sin(z.y));
}

T2 ccosh_T(T2 z) {
    if (z.y == 0)
        return (T2)(cosh(z.x), z.y * copysign((T)1, z.x));
    if (!isfinite(z.y) && z.x == 0)
        return (T2)(T_NAN, 0);
    if (!isfinite(z.y) && isinf(z.x))
        return (T2)(T_INF, T_NAN);
    return hyperbolic_T(z.x, sin(z.y), cos(z.y)).yx;
}

T2 ctanh_T(T2 z) {
    if (z.y == 0)
        return (T2)(tanh(z.x), z.y);
    if (isinf(z.x))
        return (T2)(sign(z.x), copysign((T)0, z.y));
    if (!isfinite(z.y))
        return (T2)(z.x == 0 ? z.x : T_NAN, T_NAN);
    T sin_y = sin(z.y), cos_y = cos(z.y);
    if (fabs(z.x) > 20)
        return (T2)(sign(z.x), 4 * sin_y * cos_y * exp(-2 * fabs(z.x)));
    T sinh_x = sinh(z.x), divisor = sinh_x * sinh_x + cos_y * cos_y;
    return (T2)(sinh_x * cosh(z.x) / divisor, sin_y * cos_y / divisor);
}

// Whether 1 is negligible beside z.
int is_asymptotic_T(T2 z) {
    return fabs(z.x) > 1 / T_EPSILON || fabs(z.y) > 1 / T_EPSILON;
}

// From the square roots of 1 - z and 1 + z, as in Kahan's "Branch Cuts for Complex
// Elementary Functions".
T2 casin_T(T2 z) {
    if (is_asymptotic_T(z))
        return (T2)(atan2(z.x, fabs(z.y)), copysign(log_modulus_T(z) + T_LN2, z.y));
    if (z.x == 0)
        return (T2)(z.x, asinh(z.y));
    T2 p = csqrt_T((T2)(1 - z.x, -z.y)), q = csqrt_T((T2)(1 + z.x, z.y));
    return (T2)(atan2(z.x, p.x * q.x - p.y * q.y), asinh(p.x * q.y - p.y * q.x));
}

T2 cacos_T(T2 z) {
    if (is_asymptotic_T(z))
        return (T2)(atan2(fabs(z.y), z.x), copysign(log_modulus_T(z) + T_LN2, -z.y));
    if (z.x == 0)
        return (T2)(T_PI_2, -asinh(z.y));
    T2 p = csqrt_T((T2)(1 - z.x, -z.y)), q = csqrt_T((T2)(1 + z.x, z.y));
    return (T2)(2 * atan2(p.x, q.x), asinh(q.x * p.y - q.y * p.x));
}

T2 cacosh_T(T2 z) {
    T2 w = cacos_T(z);
    return (T2)(fabs(w.y), copysign(w.x, z.y));
}

T2 catanh_T(T2 z) {
    T x = fabs(z.x), y = z.y, re = 0, im;
    if (is_asymptotic_T(z)) {
        im = isnan(y) ? y : copysign(T_PI_2, y);
        T half_modulus = hypot(x * 0.5f, y * 0.5f);
        if (!isinf(half_modulus)) {
            re = x * 0.25f / half_modulus / half_modulus;
            im = isnan(x) ? x : im;
        }
    } else if (x == 0) {
        im = atan(y);
    } else if (x == 1 && fabs(y) < T_EPSILON) {
        re = (T_LN2 - log(fabs(y))) * 0.5f;
        im = atan2(y, (T)0) * 0.5f;
    } else {
        re = log1p(4 * x / ((1 - x) * (1 - x) + y * y)) * 0.25f;
        im = atan2(2 * y, (1 - x) * (1 + x) - y * y) * 0.5f;
    }
    return (T2)(copysign(re, z.x), im);
}
