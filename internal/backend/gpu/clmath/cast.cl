// Conversions that C leaves undefined, or that need cl_khr_fp16.

// These three truncate as op.Truncates describes.
int to_int32_T(T x) {
    return x >= -0x1p31f && x < 0x1p31f ? (int)x : INT_MIN;
}

long to_int64_T(T x) {
    return x >= -0x1p63f && x < 0x1p63f ? (long)x : LONG_MIN;
}

ulong to_uint64_T(T x) {
    return x >= 0x1p63f ? (ulong)(to_int64_T(x - 0x1p63f) ^ LONG_MIN) : (ulong)to_int64_T(x);
}

float from_half_T(ushort bits) {
    uint sign = (uint)(bits & 0x8000) << 16, size = bits & 0x7fff;
    uint normal = (size << 13) + (size >= 0x7c00 ? 255u - 31 : 127u - 15) * 0x800000;
    return as_float(sign | (size < 0x400 ? as_uint((float)size * 0x1p-24f) : normal));
}

// Rounds to nearest, ties to even. Adding a half leaves a subnormal's digits at the
// low end of the sum, rounded by the hardware.
ushort to_half_T(float x) {
    uint sign = as_uint(x) >> 16 & 0x8000, size = as_uint(x) & 0x7fffffff;
    uint normal = (size + 0xfff + (size >> 13 & 1) - (127u - 15) * 0x800000) >> 13;
    uint subnormal = as_uint(as_float(size) + 0.5f) - as_uint(0.5f);
    uint finite = size < as_uint(0x1p-14f) ? subnormal : min(normal, 0x7c00u);
    return (ushort)(sign | (size > 0x7f800000 ? 0x7e00 : finite));
}

// Narrows x, and records in the last bit whether digits were lost, so that rounding
// the result to float16 is as good as rounding x itself.
float round_to_odd_T(T x) {
    float nearest = (float)x;
    uint truncated = as_uint(nearest) - (fabs((T)nearest) > fabs(x));
    return as_float(truncated | ((T)nearest != x));
}
