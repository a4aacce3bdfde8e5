// Functions of integers and real numbers. Package scalar has their twins in Go.

// Dividing the least integer by -1 would trap, so that divisor is set apart.
T floor_quotient_T(T a, T b) {
    if (b == 0)
        return 0;
    if (b < 0 && b == (T)-1)
        return (T)(-(U)a);
    T quotient = a / b;
    return quotient - ((a < 0) != (b < 0) && quotient * b != a);
}

T floor_residue_T(T a, T b) {
    if (b == 0 || (b < 0 && b == (T)-1))
        return 0;
    T residue = a % b;
    return residue != 0 && (residue < 0) != (b < 0) ? residue + b : residue;
}

T integer_pow_T(T a, T exponent) {
    U power = 1;
    for (U base = (U)a; exponent > 0; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return (T)power;
}

T floor_divide_T(T a, T b) {
    if (b == 0 || !isfinite(a) || !isfinite(b))
        return a / b;
    T residue = fmod(a, b);
    T quotient = (a - residue) / b;
    if (residue != 0 && (residue < 0) != (b < 0))
        quotient -= 1;
    if (quotient == 0)
        return copysign((T)0, a / b);
    // The quotient is an integer but for rounding.
    T below = floor(quotient);
    return quotient - below > 0.5f ? below + 1 : below;
}

T remainder_T(T a, T b) {
    T residue = fmod(a, b);
    if (residue == 0)
        return copysign((T)0, b);
    return (residue < 0) != (b < 0) ? residue + b : residue;
}

T nextafter_T(T a, T b) {
    return a == b ? b : nextafter(a, b);
}

ushort next_half_T(ushort a, ushort b) {
    float x = from_half_T(a), y = from_half_T(b);
    if (isnan(x))
        return a;
    if (isnan(y) || x == y)
        return b;
    if (x == 0)
        return (b & 0x8000) | 1;
    return (x < y) == (x > 0) ? a + 1 : a - 1;
}

T logaddexp_T(T a, T b) {
    if (a == b)
        return a + T_LN2;
    T high = a > b ? a : b, low = a > b ? b : a;
    T gap = low - high, ratio = exp(gap);
    // The exponential magnifies what the subtraction lost, so put that back.
    T part = gap - low, lost = (low - (gap - part)) - (high + part);
    return high + log1p(ratio == 0 ? ratio : ratio + ratio * lost);
}

T expit_T(T a) {
    T small = exp(-fabs(a));
    return (a < 0 ? small : 1) / (1 + small);
}

T logit_T(T a) {
    return 4 * a < 1 ? log(a / (1 - a)) : log1p((2 * a - 1) / (1 - a));
}

// PoCL's double exp overflows a little early.
T exp_T(T a) {
    bool high = sizeof(T) == 8 && a > 709;
    T power = exp(high ? a - 1 : a);
    return high ? power * exp((T)1) : power;
}
