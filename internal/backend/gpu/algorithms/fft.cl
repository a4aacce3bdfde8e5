// One pass of Stockham's transform. The host defines RADIX; REAL, the type of a
// part of T; and the COSINES and SINES of the RADIX roots of unity.

// (re, im) = (x, y) * (c, s). The first two may be the second two.
#define ROTATE(re, im, x, y, c, s)                                                                 \
  do {                                                                                             \
    REAL real_part = (x) * (c) - (y) * (s);                                                        \
    im = (x) * (s) + (y) * (c);                                                                    \
    re = real_part;                                                                                \
  } while (0)

// Where the stages below leave frequency k: at k with its bits reversed.
#define REVERSED(k) ((((k) & 1) << 3 | ((k) & 2) << 1 | ((k) & 4) >> 1 | (k) >> 3) / (16 / RADIX))

// A work-item joins RADIX transforms of length `done` at one frequency. Its
// inputs lie `part` apart along the axis. An inverse conjugates both ends.
__kernel void fft_pass(LAUNCH, ARRAY(T, out), ARRAY(const T, in), long items, long part, long inner,
                       long done, long inverse, long scale_bits) {
  if (item() >= items) return;
  OPEN(out), OPEN(in);
  const REAL cosines[RADIX] = {COSINES}, sines[RADIX] = {SINES};
  long row = item() / inner, place = row % part, frequency = place % done;
  long first = (row - place) * RADIX * inner + (item() - row * inner);
  REAL flip = inverse ? -1 : 1, scale = FROM_BITS(scale_bits);

  REAL re[RADIX], im[RADIX];
  UNROLL for (int k = 0; k < RADIX; k++) {
    T z = in[first + (place + k * part) * inner];
    re[k] = z.x, im[k] = z.y * flip;
  }
  if (frequency > 0) {
    long whole = done * RADIX;
    UNROLL for (int k = 1; k < RADIX; k++) {
      // Each angle comes from its own whole numbers, and is at most half a turn.
      long turns = k * frequency;
      REAL half_turns = (REAL)(2 * turns > whole ? 2 * (whole - turns) : -2 * turns) / (REAL)whole;
      REAL c = cospi(half_turns), s = sinpi(half_turns);
      ROTATE(re[k], im[k], re[k], im[k], c, s);
    }
  }

#if RADIX % 2 == 0
  UNROLL for (int stage = 0; stage < 4; stage++) {
    const int span = RADIX / 2 >> stage;
    UNROLL for (int k = 0; k < RADIX; k++) {
      if (span == 0 || k & span) continue;
      const int root = (k & (span - 1)) << stage;
      REAL x = re[k] - re[k + span], y = im[k] - im[k + span];
      re[k] += re[k + span], im[k] += im[k + span];
      re[k + span] = x, im[k + span] = y;
      if (root) ROTATE(re[k + span], im[k + span], x, y, cosines[root], sines[root]);
    }
  }
#endif

  first += ((place - frequency) * RADIX + frequency) * inner;
  UNROLL for (int k = 0; k < RADIX; k++) {
#if RADIX % 2 == 0
    REAL x = re[REVERSED(k)], y = im[REVERSED(k)];
#else
    REAL x = re[0], y = im[0];
    UNROLL for (int j = 1; j < RADIX; j++) {
      REAL u, v;
      ROTATE(u, v, re[j], im[j], cosines[j * k % RADIX], sines[j * k % RADIX]);
      x += u, y += v;
    }
#endif
    T z;
    z.x = x * scale, z.y = y * scale * flip;
    out[first + k * done * inner] = z;
  }
}
