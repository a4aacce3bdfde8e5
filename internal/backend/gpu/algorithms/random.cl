// PCG64, as in package pcg.
typedef struct {
  ulong high, low;
} Wide;

#define WIDE(name) ulong name##_high, ulong name##_low
#define JUMP(name) WIDE(name##_times), WIDE(name##_plus)
#define OPEN_WIDE(name) Wide name = {name##_high, name##_low}
#define OPEN_JUMP(name) OPEN_WIDE(name##_times); OPEN_WIDE(name##_plus)
#define TAKE(jump, state) multiply_add(state, jump##_times, jump##_plus)

Wide multiply_add(Wide x, Wide m, Wide c) {
  Wide sum;
  sum.low = x.low * m.low + c.low;
  sum.high = mul_hi(x.low, m.low) + x.high * m.low + x.low * m.high + c.high + (ulong)(sum.low < c.low);
  return sum;
}

Wide skip(Wide state, long steps, Wide step_times, Wide step_plus) {
  Wide zero = {0, 0};
  for (; steps > 0; steps >>= 1) {
    if (steps & 1) state = TAKE(step, state);
    step_plus = TAKE(step, step_plus);
    step_times = multiply_add(step_times, step_times, zero);
  }
  return state;
}

ulong word_of(Wide state) {
  ulong folded = state.high ^ state.low;
  uint turn = state.high >> 58;
  return folded >> turn | folded << (-turn & 63);
}

// A work-item visits `run` of `count` words, `lanes` apart. `step` takes a state
// one word on, and `stride` takes it `lanes` words on.
#define STREAM long count, long lanes, long run, WIDE(state), JUMP(step), JUMP(stride)
#define FOR_EACH_WORD(at)                                                                          \
  OPEN_WIDE(state); OPEN_JUMP(step); OPEN_JUMP(stride);                                            \
  long at = item() / lanes * lanes * run + item() % lanes, end = min(count, at + lanes * run);     \
  if (at >= end) return;                                                                           \
  for (state = skip(state, at + 1, step_times, step_plus); at < end; at += lanes, state = TAKE(stride, state))

#ifndef PRECISION
__kernel void random_words(LAUNCH, ARRAY(ulong, out), STREAM) {
  OPEN(out);
  FOR_EACH_WORD(at) out[at] = word_of(state);
}
#else
// Like sincos, for an angle of at most a turn, which needs none of its special cases.
T sincos_in_turn(T angle, T *cosine) {
#if PRECISION == 53
  // Adding `rounder` leaves the nearest count of quarter turns in the low bits.
  const T rounder = 0x1.8p52, quarter_high = PI / 2, quarter_low = 0x1.1a62633145c07p-54;
  T rounded = fma(angle, 2 / PI, rounder), quarters = rounded - rounder;
  T x = fma(-quarters, quarter_low, fma(-quarters, quarter_high, angle)), square = x * x;
  // Taylor's series, from the sixteenth power down.
  T even = 1 / 20922789888000.0, factorial = 1307674368000.0, odd = 1 / factorial;
  UNROLL for (int power = 14; power > 2; power -= 2) {
    factorial /= power + 1, even = fma(even, -square, 1 / factorial);
    factorial /= power, odd = fma(odd, -square, 1 / factorial);
  }
  T s = fma(odd * -square, x, x), c = fma(fma(even, -square, 0.5), -square, 1.0);
  uint quadrant = as_ulong(rounded);
  *cosine = as_double(as_ulong(quadrant & 1 ? s : c) ^ (ulong)((quadrant + 1) & 2) << 62);
  return as_double(as_ulong(quadrant & 1 ? c : s) ^ (ulong)(quadrant & 2) << 62);
#else
  return sincos(angle, cosine);
#endif
}

// The steps of package random's normal, in registers. `partner` takes a state from
// the word of a radius to that of its angle. T has PRECISION bits.
__kernel void random_normals(LAUNCH, ARRAY(T, out), STREAM, JUMP(partner), long total) {
  OPEN(out);
  OPEN_JUMP(partner);
  const T unit = 1 / (T)(1L << PRECISION);
  FOR_EACH_WORD(at) {
    T open = (T)(long)(word_of(state) >> 1 | 1) * 0x1p-63f;
    T radius = sqrt(-2 * log(open < 1 ? open : 1 - unit));
    T angle = (T)(long)(word_of(TAKE(partner, state)) >> (64 - PRECISION)) * (unit * 2 * PI);
    T cosine, sine = sincos_in_turn(angle, &cosine);
    out[at] = radius * cosine;
    if (count + at < total) out[count + at] = radius * sine;
  }
}
#endif
