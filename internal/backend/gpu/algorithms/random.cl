// PCG64, as in package pcg. A 128-bit number is a pair of variables.
#define WIDE(name) ulong name##_high, ulong name##_low

// x = x * m + c. Any of them may be the same.
#define MULTIPLY_ADD(x, m, c)                                                                      \
  do {                                                                                             \
    ulong product = x##_low * m##_low, sum = product + c##_low;                                    \
    x##_high = mul_hi(x##_low, m##_low) + x##_high * m##_low + x##_low * m##_high + c##_high +     \
               (ulong)(sum < product);                                                             \
    x##_low = sum;                                                                                 \
  } while (0)

// A work-item writes `run` words, `lanes` apart. `step` takes a state one word
// on, and `stride` takes it `lanes` words on.
__kernel void random_words(LAUNCH, ARRAY(ulong, out), long count, long lanes, long run, WIDE(state),
                           WIDE(step_times), WIDE(step_plus), WIDE(stride_times), WIDE(stride_plus)) {
  OPEN(out);
  long at = item() / lanes * lanes * run + item() % lanes;
  long end = min(count, at + lanes * run);
  if (at >= end) return;
  ulong zero_high = 0, zero_low = 0;
  for (long steps = at + 1; steps > 0; steps >>= 1) {
    if (steps & 1) MULTIPLY_ADD(state, step_times, step_plus);
    MULTIPLY_ADD(step_plus, step_times, step_plus);
    MULTIPLY_ADD(step_times, step_times, zero);
  }
  for (; at < end; at += lanes) {
    ulong folded = state_high ^ state_low, turn = state_high >> 58;
    out[at] = folded >> turn | folded << (-turn & 63);
    MULTIPLY_ADD(state, stride_times, stride_plus);
  }
}
