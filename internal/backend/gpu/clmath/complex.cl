// Complex arithmetic. Package scalar has its twin in Go.

int cless_equal_T(T2 a, T2 b) {
    return a.x <= b.x && (a.y <= b.y || (a.x < b.x && a.y > b.y));
}

int cless_T(T2 a, T2 b) {
    return a.x <= b.x && (a.y < b.y || (a.x < b.x && a.y >= b.y));
}

T2 cmultiply_T(T2 a, T2 b) {
    return (T2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// A power of four that takes z clear of overflow and of the subnormals.
T safe_scale_T(T2 z) {
    T size = fabs(z.x) + fabs(z.y);
    return size > T_MAX / 4 ? (T)0.25f : size < T_MIN / T_EPSILON ? 1 / (T_EPSILON * T_EPSILON) : 1;
}

// Smith's method.
T2 cdivide_T(T2 a, T2 b) {
    if (b.x == 0 && b.y == 0)
        return (T2)(a.x / fabs(b.x), a.y / fabs(b.y));
    T a_scale = safe_scale_T(a), b_scale = safe_scale_T(b);
    a *= a_scale;
    b *= b_scale;
    if (fabs(b.x) < fabs(b.y)) {
        a = (T2)(a.y, -a.x);
        b = (T2)(b.y, -b.x);
    }
    T ratio = b.y / b.x, divisor = b.x + b.y * ratio;
    return (T2)((a.x + a.y * ratio) / divisor, (a.y - a.x * ratio) / divisor) * (b_scale / a_scale);
}
