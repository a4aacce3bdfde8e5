// A row program, in which values depend on reductions of their own row. Some
// work-items share a row, and go along it once for each depth of reductions and
// once more for the result. The later passes find the row in the cache.
//
// Each program defines PASSES from the macros below. The order of the additions
// depends on the launch alone.

typedef struct {
  long firstGroup, rows, columns, tileRows, widthShift;
  long offset[OPERANDS];
  ulong constants[CONSTANTS];
  long stride[OPERANDS];
  Axes rowAxes;
} Params;

// ELEMENT is the position of operand j in the current column.
#define ELEMENT(j) (at[j] + column * p.stride[j])
#define LEADS (x == 0 && row < p.rows)

// EACH_STRETCH cuts a work-item's columns into stretches, each with totals of its
// own, which keeps the chains of additions short.
#if GROUP > 1
#define STRETCH (MAX_STEPS * width)
#define EACH_COLUMN \
  _Pragma("unroll 4") for (int column = start; column < min(columns, start + STRETCH); column += width)
// ACROSS_ROW gives every work-item of a row the combination of all their totals.
#define ACROSS_ROW(total, shared, combine)                                         \
  shared[id] = total;                                                              \
  for (int reach = width / 2; reach > 0; reach /= 2) {                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
    if (x < reach) shared[id] = total = combine(total, shared[id + reach]);        \
  }                                                                                \
  barrier(CLK_LOCAL_MEM_FENCE);                                                    \
  total = shared[id - x]
#else
#define STRETCH (4 * MAX_STEPS)
#define EACH_COLUMN ROLLED for (int column = start; column < min(columns, start + STRETCH); column++)
#define ACROSS_ROW(total, shared, combine)
#endif
#define EACH_STRETCH ROLLED for (int start = x; start < columns; start += STRETCH)

kernel void run(BUFFERS global Result *out, PARAMS) {
  long row = GROUP_NUMBER * p.tileRows;
#if GROUP > 1
  DECLARE_SHARED
  int id = get_local_id(0), width = 1 << p.widthShift, x = id & (width - 1);
  row += id >> p.widthShift;
  {
#else
  int x = 0;
  ROLLED for (long end = min(row + p.tileRows, p.rows); row < end; row++) {
#endif
    int columns = row < p.rows ? p.columns : 0;
    long at[OPERANDS], index = row;
    EACH_OPERAND(j) at[j] = p.offset[j];
    ADVANCE(at, index, p.rowAxes)
    PASSES
  }
}
