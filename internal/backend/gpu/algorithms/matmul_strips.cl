// The product for a CPU. A work-item takes a strip of the output that is one
// vector wide. It packs a panel of b, whatever its strides, and runs a few rows
// of a at a time against it, with their sums in vector registers.

#define PANEL 128
#define BAND 8

typedef union {
  STRIP_VECTOR whole;
  T at[STRIP_COLUMNS];
} StripRow;

__kernel void multiply_strips(LAUNCH, PRODUCT_PARAMETERS) {
  Block block = BLOCK(item(), STRIP_ROWS, STRIP_COLUMNS);
  if (block.terms == 0) return;
  OPEN_BLOCK(block, 0);
  int height = min(rows - block.row, (long)STRIP_ROWS);
  int width = min(columns - block.column, (long)STRIP_COLUMNS);
  StripRow panel[PANEL], strip[STRIP_ROWS];
  for (int row = 0; row < (height + BAND - 1) / BAND * BAND; row++) strip[row].whole = 0;

  for (int done = 0; done < block.terms; done += PANEL) {
    int terms = min(block.terms - done, PANEL);
    for (int k = 0; k < terms; k++) {
      __global const T *from = b + (done + k) * b_depth_stride;
      if (width == STRIP_COLUMNS && b_side_stride == 1) {
        UNROLL for (int i = 0; i < STRIP_COLUMNS; i++) panel[k].at[i] = from[i];
      } else {
        panel[k].whole = 0;
        for (int i = 0; i < width; i++) panel[k].at[i] = from[i * b_side_stride];
      }
    }
    for (int top = 0; top < height; top += BAND) {
      STRIP_VECTOR sums[BAND];
      __global const T *band[BAND];
      UNROLL for (int i = 0; i < BAND; i++) {
        sums[i] = 0;
        band[i] = a + min(top + i, height - 1) * a_side_stride + done * a_depth_stride;
      }
      for (int k = 0; k < terms; k++) {
        STRIP_VECTOR row = panel[k].whole;
#if COMPLEX
        STRIP_VECTOR times_i = 0;
        times_i.even = -row.odd;
        times_i.odd = row.even;
        UNROLL for (int i = 0; i < BAND; i++) {
          T scale = band[i][k * a_depth_stride];
          sums[i] += scale.x * row;
          sums[i] += scale.y * times_i;
        }
#else
        UNROLL for (int i = 0; i < BAND; i++) sums[i] += band[i][k * a_depth_stride] * row;
#endif
      }
      UNROLL for (int i = 0; i < BAND; i++) strip[top + i].whole += sums[i];
    }
  }
  for (int row = 0; row < height; row++)
    for (int i = 0; i < width; i++) out[row * columns + i] = strip[row].at[i];
}
