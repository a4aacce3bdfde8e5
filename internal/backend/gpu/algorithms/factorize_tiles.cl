// The steps of factorize.cl and factorize_panel.cl for groups, which keep what they
// share in local memory. A panel has at most WIDTH columns.

#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define MEET_GLOBALLY barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A work-item loads for RUN sums or steps at once, and TERMS of each sum, since a
// group that is alone on the device spends its time waiting for memory.
#define RUN 4
#define TERMS (SIZE == 16 ? 4 : 8)

// Finds the greatest of 16 sizes, `step` apart, and of equal ones the least place.
// In a tree, few comparisons wait for each other.
int best_place(__local const REAL *sizes, __local const int *places, int step, REAL *greatest) {
  REAL size[16];
  int place[16];
  UNROLL for (int i = 0; i < 16; i++) size[i] = sizes[i * step], place[i] = places[i * step];
  UNROLL for (int i = 15; i > 0; i--) {
    int rival = i - (i >= 8 ? 8 : i >= 4 ? 4 : i >= 2 ? 2 : 1);
    bool wins = (size[i] > size[rival]) | ((size[i] == size[rival]) & (place[i] < place[rival]));
    size[rival] = wins ? size[i] : size[rival], place[rival] = wins ? place[i] : place[rival];
  }
  *greatest = size[0];
  return place[0];
}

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
      for (int k = 0; k < j - 1; k += TERMS) {
        T left[TERMS][RUN];
        UNROLL for (int i = 0; i < TERMS; i++)
          UNROLL for (int r = 0; r < RUN; r++) left[i][r] = k + i < j - 1 ? row[r][(k + i) * m_column] : FROM_REAL(0);
        UNROLL for (int i = 0; i < TERMS; i++) {
          T right = k + i < j - 1 ? upper[k + i][j] : FROM_REAL(0);
          UNROLL for (int r = 0; r < RUN; r++) x[r] = x[r] - times(left[i][r], right);
        }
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
    sizes[me] = greatest, places[me] = pivot;
    MEET_GLOBALLY;
    if (me < 16) {
      places[GROUP + me] = best_place(sizes + me, places + me, 16, &greatest);
      sizes[GROUP + me] = greatest;
    }
    MEET;
    if (me < width) {
      pivot = best_place(sizes + GROUP, places + GROUP, 1, &greatest);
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
