// `offsets` holds those of the taps, then the extents of the outer axes, then their strides.
// `choice` is the operation, or the rank.
#define STENCIL                                                                       \
  LAUNCH, PATCHES, ARRAY(T, out), ARRAY(const T, in), ARRAY(const long, offsets),     \
      ARRAY(const T, weights), long taps, long outer, long choice, long weighted

// Points `in` and `out` at the work-item's first element.
#define ENTER(lanes)                                                 \
  FIND_PLACE(lanes);                                                 \
  OPEN(out), OPEN(in), OPEN(offsets), OPEN(weights);                 \
  out += row * width + column;                                       \
  in += row_start(row, offsets + taps, outer) + column

// A lane past the row's end repeats the first, and stores nothing.
#define EACH_LANE UNROLL for (int k = 0; k < LANES; k++)
#define FIND_LANES \
  int lane[LANES]; \
  EACH_LANE lane[k] = column + (k << shift) < width ? k << shift : 0
#define STORE_LANES(values) EACH_LANE if (k == 0 || lane[k] != 0) out[lane[k]] = values[k]

long row_start(long row, __global const long *extents, int outer) {
  long start = 0;
  for (int axis = outer - 1; axis > 0; axis--) {
    long rest = row / extents[axis];
    start += (row - rest * extents[axis]) * extents[outer + axis];
    row = rest;
  }
  return outer > 0 ? start + row * extents[outer] : 0;
}

#ifdef NETWORK

#if !GPU // whose compiler may take minutes over hundreds of calls
#define LESSER(a, b) (a < b ? a : b)
#define GREATER(a, b) (a < b ? b : a)
#elif FLOATS
#define LESSER fmin
#define GREATER fmax
#else
#define LESSER min
#define GREATER max
#endif
#define ORDER(i, j) { T low = LESSER(v[i], v[j]); v[j] = GREATER(v[i], v[j]); v[i] = low; }

__kernel void stencil_network(STENCIL) {
  ENTER(1);
  T v[TAPS], nan = 0;
  UNROLL for (int i = 0; i < TAPS; i++) {
    v[i] = in[offsets[i]];
    if (v[i] != v[i]) nan = v[i];
  }
  NETWORK
  *out = nan != nan ? nan : v[RANK];
}

#else

#if FLOATS
__kernel void stencil_sum(STENCIL) {
  ENTER(LANES);
  FIND_LANES;
  T sums[LANES];
  EACH_LANE sums[k] = in[offsets[0] + lane[k]] * weights[0];
  if (choice == SUM) {
    for (int i = 1; i < (int)taps; i++) {
      __global const T *tap = in + offsets[i];
      EACH_LANE sums[k] += tap[lane[k]] * weights[i];
    }
  } else {
    T sign = choice == ODD_SUM ? -1 : 1;
    for (int i = 1; i < (int)taps; i += 2) {
      __global const T *first = in + offsets[i];
      __global const T *second = in + offsets[i + 1];
      EACH_LANE sums[k] += (first[lane[k]] + sign * second[lane[k]]) * weights[i];
    }
  }
  STORE_LANES(sums);
}
#endif

// Integers wrap, which C promises only of the unsigned ones.
#if FLOATS
#define RAISED(x, height) ((x) + (height))
#else
#define RAISED(x, height) ((T)((ulong)(x) + (ulong)(height)))
#endif

__kernel void stencil_extreme(STENCIL) {
  ENTER(LANES);
  FIND_LANES;
  T best[LANES];
  EACH_LANE best[k] = 0;
  for (int i = 0; i < (int)taps; i++) {
    __global const T *tap = in + offsets[i];
    EACH_LANE {
      T x = tap[lane[k]];
      if (weighted) x = RAISED(x, weights[i]);
      if (i == 0 || x != x || (choice == GREATEST ? x > best[k] : x < best[k])) best[k] = x;
    }
  }
  STORE_LANES(best);
}

#if !FLOATS
#define FINITE(x) (x)
#elif SIZE == 4
#define FINITE(x) fmin(x, FLT_MAX)
#else
#define FINITE(x) fmin(x, DBL_MAX)
#endif

// Halves the range that holds the rank, and moves its ends in to values of the window.
// That needs no memory, however large the window is.
__kernel void stencil_bisect(STENCIL) {
  ENTER(1);
  T low = in[offsets[0]], high = low;
  for (int i = 1; i < (int)taps; i++) {
    T x = in[offsets[i]];
    if (x < low || x != x) low = x;
    if (x > high) high = x;
  }
  while (low < high) {
    T middle = low / 2 + FINITE(high) / 2, below = low, above = high;
    if (!(middle >= low && middle < high)) middle = low;
    int count = 0;
    for (int i = 0; i < (int)taps; i++) {
      T x = in[offsets[i]];
      count += x <= middle;
      if (x <= middle && x > below) below = x;
      if (x > middle && x < above) above = x;
    }
    if (count > choice)
      high = below;
    else
      low = above;
  }
  *out = low;
}

#endif
