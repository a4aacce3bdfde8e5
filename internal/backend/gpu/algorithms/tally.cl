// Counts are int64, but atomics have 32 bits: the low half carries into the high.

#define TALLY_PARAMETERS __global uint *out, long out_offset, ARRAY(const T, in), long count, long bins

void add_count(__global uint *bin, uint more, bool may_carry) {
  if (!may_carry)
    atomic_add(bin, more);
  else if (atomic_add(bin, more) > ~more)
    atomic_add(bin + 1, 1u);
}

__kernel void clear_bins(LAUNCH, ARRAY(long, out), long bins) {
  OPEN(out);
  if (item() < bins) out[item()] = 0;
}

// A work-item counts one value.
__kernel void tally(LAUNCH, TALLY_PARAMETERS) {
  if (item() >= count) return;
  OPEN(in);
  ulong bin = in[item()];
  if (bin < (ulong)bins) add_count(out + 2 * (out_offset + bin), 1, count >> 32 != 0);
}
