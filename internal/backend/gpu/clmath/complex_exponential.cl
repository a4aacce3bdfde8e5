// Complex roots, exponentials, logarithms and powers. Package scalar has their twins in Go.

T2 csign_T(T2 z) {
    if (z.x == 0 && z.y == 0)
        return (T2)(0, 0);
    if (isnan(z.x) || isnan(z.y) || (isinf(z.x) && isinf(z.y)))
        return (T2)(T_NAN, T_NAN);
    if (isinf(z.x))
        return (T2)(sign(z.x), 0);
    if (isinf(z.y))
        return (T2)(0, sign(z.y));
    z *= safe_scale_T(z);
    T modulus = hypot(z.x, z.y);
    return (T2)(z.x / modulus, z.y / modulus);
}

T2 csqrt_T(T2 z) {
    if (isinf(z.y))
        return (T2)(T_INF, z.y);
    if (z.x == 0 && z.y == 0)
        return (T2)(0, z.y);
    T scale = safe_scale_T(z);
    T2 safe = z * scale;
    T larger = sqrt((fabs(safe.x) + hypot(safe.x, safe.y)) * 0.5f) / sqrt(scale);
    T smaller = fabs(z.y) / (2 * larger);
    return z.x < 0 ? (T2)(smaller, copysign(larger, z.y)) : (T2)(larger, copysign(smaller, z.y));
}

T2 cexp_T(T2 z) {
    if (z.y == 0)
        return (T2)(exp(z.x), z.y);
    if (isinf(z.x) && !isfinite(z.y))
        return z.x < 0 ? (T2)(0, copysign((T)0, z.y)) : (T2)(z.x, T_NAN);
    T2 direction = (T2)(cos(z.y), sin(z.y));
    if (z.x > T_EXP_LIMIT) {
        T root = exp(z.x * 0.5f);
        return root * direction * root;
    }
    return exp(z.x) * direction;
}

T2 cexpm1_T(T2 z) {
    if (z.y == 0)
        return (T2)(z.x == 0 ? 0 : expm1(z.x), z.y);
    if (fabs(z.x) > 1)
        return cexp_T(z) - (T2)(1, 0);
    T half_sin = sin(z.y * 0.5f);
    return (T2)(expm1(z.x) * cos(z.y) - 2 * half_sin * half_sin, exp(z.x) * sin(z.y));
}

// log |z|, accurate near 1.
T log_modulus_T(T2 z) {
    T x = fabs(z.x), y = fabs(z.y), high = x > y ? x : y, low = x > y ? y : x;
    if (high > 0.625f && high < 2 && !isnan(low))
        return log1p((high - 1) * (high + 1) + low * low) * 0.5f;
    T scale = safe_scale_T(z);
    return log(hypot(x * scale, y * scale)) - log(scale);
}

T2 clog_T(T2 z) {
    return (T2)(log_modulus_T(z), atan2(z.y, z.x));
}

T2 clog2_T(T2 z) {
    return clog_T(z) * T_LOG2E;
}

T2 clog10_T(T2 z) {
    return clog_T(z) * T_LOG10E;
}

T2 clog1p_T(T2 z) {
    if (fabs(z.x) < 0.375f && fabs(z.y) < 0.375f)
        return (T2)(log1p(z.x * (2 + z.x) + z.y * z.y) * 0.5f, atan2(z.y, 1 + z.x));
    return clog_T((T2)(1 + z.x, z.y));
}

// base to the power of a positive n.
T2 multiply_out_T(T2 base, int n) {
    for (; (n & 1) == 0; n >>= 1)
        base = cmultiply_T(base, base);
    T2 power = base;
    for (n >>= 1; n > 0; n >>= 1) {
        base = cmultiply_T(base, base);
        if (n & 1)
            power = cmultiply_T(power, base);
    }
    return power;
}

// Like NumPy's, it multiplies out small integer powers, which keeps those of Gaussian
// integers exact.
T2 cpow_T(T2 a, T2 b) {
    if (b.x == 0 && b.y == 0)
        return (T2)(1, 0);
    if (a.x == 0 && a.y == 0)
        return b.x > 0 ? (T2)(0, 0) : (T2)(T_NAN, T_NAN);
    if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) < 100) {
        T2 power = multiply_out_T(a, (int)fabs(b.x));
        if (b.x > 0)
            return power;
        T size = fabs(power.x) + fabs(power.y);
        if (size >= T_MIN && isfinite(size))
            return cdivide_T((T2)(1, 0), power);
    }
    return cexp_T(cmultiply_T(b, clog_T(a)));
}
