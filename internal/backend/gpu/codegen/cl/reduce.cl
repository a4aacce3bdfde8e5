// One pass of a reduction. Each row, a point of the axes that are kept, yields
// one result. Its values lie in runs along one reduced axis, and each run is
// cut into chunks of LANES values. A group takes a span of the chunks of some
// rows. If a row has several spans, their totals are the next pass's chunks.
//
// The order of the additions depends on the launch alone, so a sum is the same
// from run to run. Each program defines Total, identity, combine, TERM and STORE.
// If it sets IN_ORDER, only neighbouring runs of values combine, the earlier first.

typedef struct {
  long firstGroup, rows, chunks, span, tileRows, merging, last;
  long widthShift, xShift, yShift, gapShift, runLength, packed, count;
  Divisor tiles, runChunks;
  long offset[OPERANDS];
  ulong constants[CONSTANTS];
  long stride[OPERANDS];
  Axes rowAxes, runAxes;
} Params;

#if GROUP > 1
#define ADD(term) total = combine(total, term)
#if IN_ORDER
#define EACH_CHUNK(c) \
  for (int steps = p.span >> p.widthShift, c = x * steps; c < min(chunks, (x + 1) * steps); c++)
#define EACH_REACH(reach) for (int reach = 1; reach < width; reach *= 2)
#define TAKES_PARTNER(reach) (x & (2 * reach - 1)) == 0
#else
#define EACH_CHUNK(c) for (int c = x; c < chunks; c += width)
#define EACH_REACH(reach) for (int reach = width / 2; reach > 0; reach /= 2)
#define TAKES_PARTNER(reach) x < reach
#endif
#else
// A lone work-item keeps its chains of additions short by setting totals aside.
#define ADD(term) \
  total = combine(total, term); \
  if (c % MAX_STEPS == MAX_STEPS - 1) aside = combine(aside, total), total = identity()
#define EACH_CHUNK(c) ROLLED for (int c = 0; c < chunks; c++)
#endif

KERNEL void run(BUFFERS global Result *out, global const Total *earlier, global Total *partial,
                PARAMS) {
  long tile = GROUP_NUMBER, part = QUOTIENT(tile, p.tiles);
  long row = (tile - part * p.tiles.value) * p.tileRows;
  long first = part * p.span;
  int chunks = min(p.span, p.chunks - first);
#if GROUP > 1
  SHARE(Total, totals);
  int id = get_local_id(0), width = 1 << p.widthShift, gap = 1 << p.gapShift;
  int x = id >> p.xShift & (width - 1);
  row += id >> p.yShift & (p.tileRows - 1);
  {
#else
  int gap = 1, x = 0;
  for (long end = min(row + p.tileRows, p.rows); row < end; row++) {
#endif
    long origin[OPERANDS], index = row;
    EACH_OPERAND(j) origin[j] = p.offset[j];
    ADVANCE(origin, index, p.rowAxes)
    if (row >= p.rows) chunks = 0;

    Total total = identity(), aside = total;
    if (p.merging) {
      EACH_CHUNK(c) {
        ADD(earlier[(first + c) * p.rows + row]);
      }
    } else {
      EACH_CHUNK(c) {
        long at[OPERANDS], chunk = first + c;
        EACH_OPERAND(j) at[j] = origin[j];
        if (p.runAxes.rank) {
          long run = QUOTIENT(chunk, p.runChunks);
          chunk -= run * p.runChunks.value;
          ADVANCE(at, run, p.runAxes)
        }
        long column = (chunk & -gap) * LANES + (chunk & (gap - 1));
        int left = min(p.runLength - column, (long)INT_MAX);
        EACH_OPERAND(j) at[j] += column * p.stride[j];

        DECLARE_LANES
#if GROUP > 1
        if (p.packed && left >= LANES) {
          FETCH_PACKS
        } else {
          EACH_LANE(k) if (k * gap < left) { FETCH(k, k) }
        }
#if IN_ORDER
        // No tree: Mesa 22 loses a padded struct that is copied into an array.
        EACH_LANE(k) if (k < left) ADD(TERM(k, k));
#else
        Total terms[2 * LANES]; // a binary tree, with its root at 1
        // Not ?:, which Mesa 22 gets wrong between a char and a constant.
        EACH_LANE(k) {
          terms[LANES + k] = identity();
          if (k * gap < left) terms[LANES + k] = TERM(k, k);
        }
        UNROLL for (int k = LANES - 1; k > 0; k--)
          terms[k] = combine(terms[2 * k], terms[2 * k + 1]);
        ADD(terms[1]);
#endif
#else
        Total terms = identity();
        ROLLED for (long k = 0; k < min(left, LANES); k++) {
          FETCH(0, k)
          terms = combine(terms, TERM(0, k));
        }
        ADD(terms);
#endif
      }
    }
#if GROUP > 1
    totals[id] = total;
    EACH_REACH(reach) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (TAKES_PARTNER(reach)) totals[id] = total = combine(total, totals[id + (reach << p.xShift)]);
    }
#else
    total = combine(aside, total);
#endif
    if (x == 0 && row < p.rows) {
      if (p.last)
        STORE(total);
      else
        partial[part * p.rows + row] = total;
    }
  }
}
