// A float is an integer times a power of two, so floats can be summed exactly. A
// bin's total is kept in `limbs` integers, whose units lie `width` bits apart from
// the exponent `base` on. A significand is cut into PIECES of PIECE_BITS, and each
// is added to one limb, which has room for all the carries. A table with few bins
// has several `copies`, so that fewer additions meet.

#define TABLE long base, long width, long limbs, long copies
#define SIGN_BIT ((T)1 << (8 * sizeof(T) - 1))
#define HIDDEN_BIT ((T)1 << FRACTION_BITS)

// Exponents are biased, and that of a subnormal is 1.
int exponent_of(T bits) { return max((int)((bits & ~SIGN_BIT) >> FRACTION_BITS), 1); }

// A group finds the least and the greatest exponent in a span of the values, but
// for zeros. An exact total has no signed zero, so -0 in a bin counts as not finite.
TILED_KERNEL void survey_tiles(LAUNCH, ARRAY(int, ranges), ARRAY(const T, values), long count, long span,
                               ARRAY(const T, out), long bins, long bin_span) {
  __local int range[2];
  OPEN(ranges), OPEN(values), OPEN(out);
  int me = get_local_id(0), least = NOT_FINITE, greatest = 0;
  if (me == 0) range[0] = least, range[1] = greatest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (long at = group() * span + me, end = min((group() + 1) * span, count); at < end; at += RUN * GROUP) {
    T run[RUN];
    UNROLL for (int i = 0; i < RUN; i++) run[i] = values[min(at + i * GROUP, end - 1)];
    UNROLL for (int i = 0; i < RUN; i++)
      if (run[i] & ~SIGN_BIT) least = min(least, exponent_of(run[i])), greatest = max(greatest, exponent_of(run[i]));
  }
  for (long at = group() * bin_span + me; at < min((group() + 1) * bin_span, bins); at += GROUP)
    if (out[at] == SIGN_BIT) greatest = NOT_FINITE;
  atomic_min(range, least);
  atomic_max(range + 1, greatest);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 2) ranges[2 * group() + me] = range[me];
}

__kernel void clear_limbs(LAUNCH, ARRAY(ulong, table), long slots) {
  OPEN(table);
  if (item() < slots) table[item()] = 0;
}

// A work-item adds one value.
__kernel void add_pieces(LAUNCH, __global ulong *table, TERMS, TABLE) {
  if (item() >= count) return;
  OPEN(positions), OPEN(values);
  ulong bin = BIN(item());
  T bits = VALUE(item()), magnitude = bits & ~SIGN_BIT;
  if (bin >= (ulong)bins) return;
  T significand = magnitude < HIDDEN_BIT ? magnitude : (magnitude & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
  table += (item() & (copies - 1)) * limbs * bins + bin;
  UNROLL for (int i = 0; i < PIECES; i++) {
    uint place = exponent_of(bits) + i * PIECE_BITS - (int)base, limb = place / (uint)width;
    ulong piece = (ulong)(significand >> i * PIECE_BITS & ((1 << PIECE_BITS) - 1)) << (place - limb * (uint)width);
    // Shared memory may have changed since the survey.
    if (piece != 0 && limb < limbs) add_wide(table + limb * bins, bits & SIGN_BIT ? -piece : piece);
  }
}

long limb_of(__global const long *table, int limb, long bins, long limbs, long copies) {
  long sum = 0;
  for (int copy = 0; copy < copies; copy++) sum += table[(copy * limbs + limb) * bins];
  return sum;
}

// A work-item rounds one bin's total. It goes through the digits of the magnitude,
// from the lowest, so nothing cancels, and a total that a float can hold is exact.
__kernel void add_totals(LAUNCH, ARRAY(REAL, out), ARRAY(const long, table), long bins, TABLE) {
  if (item() >= bins) return;
  OPEN(out), OPEN(table);
  table += item();
  long carry = 0;
  for (int limb = 0; limb < limbs; limb++) carry = (carry + limb_of(table, limb, bins, limbs, copies)) >> width;
  int direction = carry < 0 ? -1 : 1, exponent = base - NOT_FINITE / 2 - FRACTION_BITS;
  REAL total = 0;
  carry = 0;
  for (int limb = 0; limb < limbs; limb++, exponent += width) {
    carry += direction * limb_of(table, limb, bins, limbs, copies);
    total += ldexp((REAL)(limb == limbs - 1 ? carry : carry & ((1L << width) - 1)), exponent);
    carry >>= width;
  }
  if (total != 0) out[item()] += direction * total;
}
