// The steps of factorize.cl and factorize_panel.cl for groups, which keep what they
// share in local memory. A panel has at most WIDTH columns.

#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define MEET_GLOBALLY barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A work-item loads for RUN sums or steps at once.
#define RUN 4

// A group factors one matrix's panel, in Crout's order. A column is divided by its
// pivot in the pass that computes the next.
TILED_KERNEL void lu_panel_tiles(LAUNCH, MATRICES(T, m), MATRICES(long, pivots), long start, long rows,
                                 long width, long batch) {
  __local T upper[WIDTH][WIDTH], line[WIDTH];
  __local REAL sizes[GROUP + 16];
  __local int places[GROUP + 16];
  CHOOSE(m, group()), CHOOSE(pivots, group());
  int me = get_local_id(0), height = rows;
  T diagonal = FROM_REAL(0);
  for (int j = 0; j < width; j++) {
    REAL greatest = -1;
    int pivot = j;
    for (int first = j + me; first < height; first += RUN * GROUP) {
      T x[RUN], last[RUN];
      __global T *row[RUN];
      UNROLL for (int r = 0; r < RUN; r++) {
        row[r] = m + (first + r * GROUP < height ? first + r * GROUP : first);
        x[r] = row[r][j * m_column], last[r] = row[r][max(j - 1, 0) * m_column];
      }
#pragma unroll 8
      for (int k = 0; k < j - 1; k++) {
        UNROLL for (int r = 0; r < RUN; r++) x[r] = x[r] - times(row[r][k * m_column], upper[k][j]);
      }
      UNROLL for (int r = 0; r < RUN; r++) {
        if (first + r * GROUP >= height) continue;
        if (j > 0) {
          if (SIZE_OF(diagonal) != 0) row[r][(j - 1) * m_column] = last[r] = over(last[r], diagonal);
          row[r][j * m_column] = x[r] = x[r] - times(last[r], upper[j - 1][j]);
        }
        if (SIZE_OF(x[r]) > greatest) greatest = SIZE_OF(x[r]), pivot = first + r * GROUP;
      }
    }

    // Sixteen work-items each compare a sixteenth, and then all compare those.
#define COMPARE(at)                                                                                \
  {                                                                                                \
    REAL size = sizes[at];                                                                         \
    int place = places[at];                                                                        \
    if ((size > greatest) | ((size == greatest) & (place < pivot))) greatest = size, pivot = place; \
  }
    sizes[me] = greatest, places[me] = pivot;
    MEET_GLOBALLY;
    if (me < 16) {
      UNROLL for (int i = 1; i < GROUP / 16; i++) COMPARE(me + 16 * i);
      sizes[GROUP + me] = greatest, places[GROUP + me] = pivot;
    }
    MEET;
    if (me < width) {
      UNROLL for (int i = 0; i < 16; i++) COMPARE(GROUP + i);
      T mine = AT(m, j, me);
      line[me] = AT(m, pivot, me);
      AT(m, pivot, me) = mine;
      if (me == 0) pivots[j] = start + pivot;
    }
    MEET;
    if (me < width) {
      T x = line[me];
      if (me > j) {
#pragma unroll 4
        for (int k = 0; k < j; k++) x = x - times(line[k], upper[k][me]);
      }
      AT(m, j, me) = upper[j][me] = x;
    }
    diagonal = line[j];
    MEET_GLOBALLY;
  }
  if (SIZE_OF(diagonal) == 0) return;
  for (int i = width + me; i < height; i += GROUP) AT(m, i, width - 1) = over(AT(m, i, width - 1), diagonal);
}

// A group factors as many whole matrices, of at most SMALL rows, as it has
// work-items for. Each keeps a row in registers, and exchanges only its number.
TILED_KERNEL void lu_small_tiles(LAUNCH, MATRICES(T, m), MATRICES(long, pivots), long size, long batch) {
  __local T lines[GROUP];
  __local REAL sizes[GROUP];
  int me = get_local_id(0), n = size, place = me % n, corner = me - place;
  long matrix = group() * (GROUP / n) + me / n;
  bool busy = corner + n <= GROUP && matrix < batch;
  CHOOSE(m, busy ? matrix : 0), CHOOSE(pivots, busy ? matrix : 0);
  T row[SMALL];
  UNROLL for (int c = 0; c < SMALL; c++) row[c] = busy && c < n ? AT(m, place, c) : FROM_REAL(0);
  for (int j = 0; j < n; j++) {
    T x = row[0];
    UNROLL for (int c = 1; c < SMALL; c++) x = c == j ? row[c] : x;
    if (busy) sizes[corner + place] = SIZE_OF(x);
    MEET;
    if (busy) {
      REAL greatest = -1;
      int pivot = j;
      for (int i = j; i < n; i++)
        if (sizes[corner + i] > greatest) greatest = sizes[corner + i], pivot = i;
      place = place == pivot ? j : place == j ? pivot : place;
      if (place == j) {
        pivots[j] = pivot;
        UNROLL for (int c = 0; c < SMALL; c++)
          if (c < n) lines[corner + c] = row[c];
      }
    }
    MEET;
    if (busy && place > j) {
      if (SIZE_OF(lines[corner + j]) != 0) x = over(x, lines[corner + j]);
      UNROLL for (int c = 0; c < SMALL; c++)
        if (c >= j && c < n) row[c] = c == j ? x : row[c] - times(x, lines[corner + c]);
    }
  }
  MEET_GLOBALLY;
  UNROLL for (int c = 0; c < SMALL; c++)
    if (busy && c < n) AT(m, place, c) = row[c];
}

// A group solves for as many columns of b as it has work-items for, with one for
// each element.
TILED_KERNEL void substitute_tiles(LAUNCH, MATRICES(const T, lower), MATRICES(T, b), long size, long columns,
                                   long batch, long unit, long conjugate) {
  __local T solved[GROUP];
  int me = get_local_id(0), n = size, i = me % n, corner = me - i;
  long number = group() * (GROUP / n) + me / n;
  bool busy = corner + n <= GROUP && number < batch * columns;
  long matrix = busy ? number / columns : 0, column = number - matrix * columns;
  CHOOSE(lower, matrix), CHOOSE(b, matrix);
  T x = busy ? AT(b, i, column) : FROM_REAL(0);
  for (int first = 0; first < n; first += RUN) {
    T factors[RUN];
    UNROLL for (int r = 0; r < RUN; r++) factors[r] = conjugate_if(conjugate, AT(lower, i, min(first + r, i)));
    UNROLL for (int r = 0; r < RUN; r++) {
      if (busy && i == first + r) solved[me] = x = unit ? x : over(x, factors[r]);
      MEET;
      if (busy && i > first + r) x = x - times(factors[r], solved[corner + first + r]);
    }
  }
  if (busy) AT(b, i, column) = x;
}
