// Sums by position, with atomic additions of integers, whose order does not
// matter. T is an unsigned type that holds the bits of an element, or of a part of
// a complex one. The host counts in those, but for the positions.

#define TERMS ARRAY(const long, positions), ARRAY(const T, values), long count, long broadcast, long first, long bins
#define BIN(term) ((ulong)(positions[(term) / PARTS] * PARTS + (term) % PARTS - first))
#define VALUE(term) values[broadcast ? (term) % PARTS : (term)]

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define add_wide(total, more) atom_add(total, more)
#else
void add_wide(__global ulong *total, ulong more) {
  __global uint *halves = (__global uint *)total;
  uint low = more, high = more >> 32;
  high += atomic_add(halves, low) > ~low;
  if (high != 0) atomic_add(halves + 1, high);
}
#endif

#ifndef REAL
// A work-item adds one integer.
__kernel void add_integers(LAUNCH, __global T *out, TERMS) {
  if (item() >= count) return;
  OPEN(positions), OPEN(values);
  ulong bin = BIN(item());
  if (bin >= (ulong)bins) return;
#if SIZE == 8
  add_wide(out + first + bin, VALUE(item()));
#else
  atomic_add(out + first + bin, VALUE(item()));
#endif
}
#endif
