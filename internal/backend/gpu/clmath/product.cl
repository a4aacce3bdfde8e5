// The product of a run of consecutive factors, in a form that no grouping can
// overflow. product.go defines what depends on the type.
//
// A running product that underflows to zero stays there, whatever follows. So
// a Total also knows how low it has been, and combine is not commutative.
typedef struct {
    Factor mantissa;
    float lowest; // the least log2 of a product of the first factors, from none to all but one
    long exponent;
} Total;

// Some drivers' ldexp flushes subnormals that their multiplication keeps.
static Factor scaled(Factor x, int exponent) {
    return x * POWER_OF_TWO(exponent / 2) * POWER_OF_TWO(exponent - exponent / 2);
}

static Total normalized(Factor x, float lowest, long exponent) {
    int shift;
#ifdef FACTOR_IS_COMPLEX
    frexp(fmax(fabs(x.x), fabs(x.y)), &shift);
    x = scaled(x, -shift);
#else
    x = frexp(x, &shift);
#endif
    Total total = {x, lowest, exponent + shift};
    return total;
}

static Total total_of(Factor x) { return normalized(x, 0, 0); }

static Total combine(Total a, Total b) {
    Factor x = a.mantissa, y = b.mantissa;
#ifdef FACTOR_IS_COMPLEX
    Factor product = (Factor)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
    float height = a.exponent + native_log2((float)(x.x * x.x + x.y * x.y)) / 2;
#else
    Factor product = x * y;
    float height = a.exponent + native_log2((float)fabs(x));
#endif
    return normalized(product, fmin(a.lowest, height + b.lowest), a.exponent + b.exponent);
}

static Factor value_of(Total total) {
    // Multiplying by zero keeps the sign, and makes NaN of an infinity that met it.
    Part kept = total.lowest > ROUNDS_TO_ZERO;
    long reach = 2 - ROUNDS_TO_ZERO;
    return scaled(total.mantissa * kept, clamp(total.exponent, -reach, reach));
}
