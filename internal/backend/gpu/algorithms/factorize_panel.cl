// The factorization of a narrow panel, in Crout's order: an element is written
// once, after a sum whose loads do not wait for each other. This text is compiled
// for one work-item a matrix, and again, with TILED, for one group a matrix.
#if TILED
#define PANEL_KERNEL(name) TILED_KERNEL void name##_tiles
#define LANES GROUP
#define LANE ((int)get_local_id(0))
#define MATRIX group()
#define MEET barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define PANEL_KERNEL(name) __kernel void name
#define LANES 1
#define LANE 0
#define MATRIX item()
#define MEET
#endif

#if !TILED // factorize_tiles.cl has the form for a group
PANEL_KERNEL(lu_panel)(LAUNCH, MATRICES(T, m), MATRICES(long, pivots), long start, long rows,
                       long width, long batch) {
  if (MATRIX >= batch) return;
  CHOOSE(m, MATRIX), CHOOSE(pivots, MATRIX);
  for (int j = 0; j < width; j++) {
    REAL greatest = -1;
    int pivot = j;
    for (int i = j; i < rows; i++) {
      T x = AT(m, i, j);
      for (int k = 0; k < j; k++) x = x - times(AT(m, i, k), AT(m, k, j));
      AT(m, i, j) = x;
      if (SIZE_OF(x) > greatest) greatest = SIZE_OF(x), pivot = i;
    }
    pivots[j] = start + pivot;
    for (int c = 0; c < width; c++) {
      T mine = AT(m, j, c), other = AT(m, pivot, c);
      AT(m, pivot, c) = mine, AT(m, j, c) = other;
    }
    for (int c = j + 1; c < width; c++) {
      T x = AT(m, j, c);
      for (int k = 0; k < j; k++) x = x - times(AT(m, j, k), AT(m, k, c));
      AT(m, j, c) = x;
    }
    T diagonal = AT(m, j, j);
    if (SIZE_OF(diagonal) != 0) {
      for (int i = j + 1; i < rows; i++) AT(m, i, j) = over(AT(m, i, j), diagonal);
    }
  }
}
#endif

PANEL_KERNEL(cholesky_panel)(LAUNCH, MATRICES(T, m), long rows, long width, long batch) {
#if !TILED
  if (MATRIX >= batch) return;
#endif
  CHOOSE(m, MATRIX);
  for (int j = 0; j < width; j++) {
    REAL square = REAL_PART(AT(m, j, j));
    for (int k = 0; k < j; k++) square -= REAL_PART(times(AT(m, j, k), conjugate_if(1, AT(m, j, k))));
    T root = FROM_REAL(square <= 0 ? 0 : sqrt(square));
    for (int i = j + 1 + LANE; i < rows; i += LANES) {
      T x = AT(m, i, j);
      for (int k = 0; k < j; k++) x = x - times(AT(m, i, k), conjugate_if(1, AT(m, j, k)));
      AT(m, i, j) = over(x, root);
    }
    MEET;
    if (LANE == 0) AT(m, j, j) = root;
  }
}

#undef TILED
#undef PANEL_KERNEL
#undef LANES
#undef LANE
#undef MATRIX
#undef MEET
