// The tiled product moves elements four at a time: as one vector where they
// are adjacent and aligned, and else one by one.

// Local memory holds a quad as PARTS of 16 bytes, the widest load, and keeps like
// parts together so that neighbours use different banks.
#define PARTS (SIZE / 4)

typedef union {
  PART_VECTOR whole;
  T at[4 / PARTS];
} Part;

typedef union {
  QUAD_VECTOR whole;
  PART_VECTOR part[PARTS];
  T at[4];
} Quad;

bool is_aligned(__global const T *address) { return (size_t)address % sizeof(Quad) == 0; }

// Reads up to `count` elements, `step` apart, and pads with zeros.
Quad read_quad(__global const T *from, long step, int count, bool vector) {
  Quad quad;
  if (vector && count >= 4) {
    quad.whole = *(__global const QUAD_VECTOR *)from;
  } else {
    UNROLL for (int i = 0; i < 4; i++) quad.at[i] = i < count ? from[i * step] : (T)(0);
  }
  return quad;
}

// Writes up to `count` adjacent elements.
void write_quad(__global T *to, Quad quad, long count) {
  if (count >= 4 && is_aligned(to)) {
    *(__global QUAD_VECTOR *)to = quad.whole;
  } else {
    UNROLL for (int i = 0; i < 4; i++)
      if (i < count) to[i] = quad.at[i];
  }
}

// Half a group reads a patch of one factor, PATCH by DEPTH, a quad each.
#define PATCH 64
#define DEPTH 8

// A panel is the REACH patches of a factor that local memory holds. Its lines
// are padded, so that neighbours who write across them use different banks.
#define REACH (SIDE / PATCH)
#define LINE (PARTS * SIDE / 4 + 1)
#define PART(quad, number) ((number) * SIDE / 4 + (quad))

// Half of the group fetches a, and half b. Quads lie along whichever axis is
// the closer in memory, so a transposed factor costs nothing.
#define OPEN_FETCHER \
  int factor = me / (GROUP / 2), fetcher = me % (GROUP / 2); \
  long side_stride = factor ? b_side_stride : a_side_stride; \
  long depth_stride = factor ? b_depth_stride : a_depth_stride; \
  bool deep = abs(depth_stride) < abs(side_stride); \
  int side = deep ? fetcher / 2 : fetcher % 16 * 4, k = deep ? fetcher % 2 * 4 : fetcher / 16; \
  int sides_left = min(factor ? columns - block.column : rows - block.row, (long)SIDE) - side; \
  long step = deep ? depth_stride : side_stride; \
  __global const T *from = (factor ? b : a) + side * side_stride + k * depth_stride; \
  bool vector = step == 1 && (deep ? side_stride : depth_stride) % 4 == 0 && is_aligned(from)

// Reads a work-item's share of the next panel, where `left` terms remain.
#define FETCH(next, left) \
  UNROLL for (int r = 0; r < REACH; r++) { \
    int sides = sides_left - r * PATCH, terms = left - k; \
    int count = min(sides, terms) <= 0 ? 0 : deep ? terms : sides; \
    next[r] = read_quad(from + r * PATCH * side_stride, step, count, vector); \
  } \
  from += DEPTH * depth_stride
