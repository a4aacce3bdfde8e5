// A map over any strides. The columns are one axis, and the rows are all the
// others. Each group computes one tile.

typedef struct {
  long firstGroup, rows, columns, tileRows, tileColumns, widthShift;
  Divisor tilesAcross;
  long offset[OPERANDS];
  ulong constants[CONSTANTS];
  long stride[OPERANDS];
  Axes rowAxes;
} Params;

KERNEL void run(BUFFERS global Result *out, PARAMS) {
  long tile = GROUP_NUMBER, band = QUOTIENT(tile, p.tilesAcross);
  long top = band * p.tileRows, left = (tile - band * p.tilesAcross.value) * p.tileColumns;
  int rows = min(p.tileRows, p.rows - top), columns = min(p.tileColumns, p.columns - left);
#if GROUP > 1
  int id = get_local_id(0), gap = 1 << p.widthShift;
  int x = id & (gap - 1), y = id >> p.widthShift;
  if (y < rows) {
#else
  int gap = 1, x = 0;
  ROLLED for (int y = 0; y < rows; y++) {
#endif
    long at[OPERANDS], row = top + y;
    EACH_OPERAND(j) at[j] = p.offset[j] + (left + x) * p.stride[j];
    ADVANCE(at, row, p.rowAxes)
#if GROUP > 1
    // Every load is under way before the first value is needed.
    DECLARE_LANES
    EACH_LANE(k) if (x + k * gap < columns) { FETCH(k, k) }
    EACH_LANE(k) if (x + k * gap < columns) out[AT(OUT, k)] = EVALUATE(k);
#else
    ROLLED for (long k = 0; k < columns; k++) {
      DECLARE_LANES
      FETCH(0, k)
      out[AT(OUT, k)] = EVALUATE(0);
    }
#endif
  }
}
