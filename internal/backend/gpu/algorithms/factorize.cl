// The steps of blocked factorizations. The host defines REAL, the type of a part
// of T; COMPLEX; and SIDE, that of the square which a work-item updates.

// Blocks of one matrix come as several parameters, so these are not `restrict`.
#define MATRICES(type, m) __global type *m, long m##_offset, long m##_batch, long m##_row, long m##_column
#define CHOOSE(m, number) m += m##_offset + (number) * m##_batch
#define AT(m, row, column) m[(row) * m##_row + (column) * m##_column]

#if COMPLEX
T number_of(REAL x, REAL y) {
  T z;
  z.x = x, z.y = y;
  return z;
}
T times(T a, T b) { return number_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
// Scaled, so that the square of b's size cannot overflow.
T over(T a, T b) {
  REAL size = fabs(b.x) + fabs(b.y), x = b.x / size, y = b.y / size;
  REAL divisor = b.x * x + b.y * y;
  return number_of((a.x * x + a.y * y) / divisor, (a.y * x - a.x * y) / divisor);
}
T conjugate_if(long wanted, T z) { return number_of(z.x, wanted ? -z.y : z.y); }
#define FROM_REAL(x) number_of(x, 0)
#define REAL_PART(z) (z).x
#define SIZE_OF(z) (fabs((z).x) + fabs((z).y))
#else
#define times(a, b) ((a) * (b))
#define over(a, b) ((a) / (b))
#define conjugate_if(wanted, z) (z)
#define FROM_REAL(x) (x)
#define REAL_PART(z) (z)
#define SIZE_OF(z) fabs(z)
#endif

// A work-item makes the exchanges in one column. The `skipped` columns from `start`
// on have had theirs, and are not counted.
__kernel void exchange_rows(LAUNCH, MATRICES(T, m), MATRICES(const long, pivots), long start,
                            long count, long columns, long skipped, long batch) {
  if (item() >= batch * columns) return;
  long matrix = item() / columns, column = item() - matrix * columns;
  if (column >= start) column += skipped;
  CHOOSE(m, matrix), CHOOSE(pivots, matrix);
  for (long k = 0; k < count; k++) {
    long row = pivots[k];
    T mine = AT(m, start + k, column), other = AT(m, row, column);
    AT(m, row, column) = mine, AT(m, start + k, column) = other;
  }
}

// A work-item solves for one column of b.
__kernel void substitute(LAUNCH, MATRICES(const T, lower), MATRICES(T, b), long size, long columns,
                         long batch, long unit, long conjugate) {
  if (item() >= batch * columns) return;
  long matrix = item() / columns, column = item() - matrix * columns;
  CHOOSE(lower, matrix), CHOOSE(b, matrix);
  for (int i = 0; i < size; i++) {
    T x = AT(b, i, column);
    for (int k = 0; k < i; k++) x = x - times(conjugate_if(conjugate, AT(lower, i, k)), AT(b, k, column));
    AT(b, i, column) = unit ? x : over(x, conjugate_if(conjugate, AT(lower, i, i)));
  }
}

// A work-item updates SIDE neighbouring columns in SIDE rows that lie far apart,
// so that neighbouring work-items touch neighbouring rows.
__kernel void subtract_product(LAUNCH, MATRICES(T, c), MATRICES(const T, a), MATRICES(const T, b),
                               long rows, long columns, long depth, long batch, long hermitian) {
  long down = (rows + SIDE - 1) / SIDE, across = (columns + SIDE - 1) / SIDE;
  if (item() >= batch * down * across) return;
  long strip = item() / down, row = item() - strip * down;
  long matrix = strip / across, column = (strip - matrix * across) * SIDE;
  CHOOSE(c, matrix), CHOOSE(a, matrix), CHOOSE(b, matrix);
  T sums[SIDE][SIDE], left[SIDE];
  UNROLL for (int i = 0; i < SIDE * SIDE; i++) sums[i / SIDE][i % SIDE] = FROM_REAL(0);
  for (int k = 0; k < depth; k++) {
    UNROLL for (int i = 0; i < SIDE; i++) left[i] = AT(a, min(row + i * down, rows - 1), k);
    UNROLL for (int j = 0; j < SIDE; j++) {
      T right = conjugate_if(hermitian, AT(b, k, min(column + j, columns - 1)));
      UNROLL for (int i = 0; i < SIDE; i++) sums[j][i] = sums[j][i] + times(left[i], right);
    }
  }
  // All the loads come before the stores, which might alias them.
#define FOR_EACH_ELEMENT(statement)                                                                \
  UNROLL for (int e = 0; e < SIDE * SIDE; e++) {                                                   \
    long i = row + e % SIDE * down, j = column + e / SIDE;                                         \
    if (i < rows && j < columns && (i >= j || !hermitian)) statement;                              \
  }
#define SUM sums[e / SIDE][e % SIDE]
  FOR_EACH_ELEMENT(SUM = AT(c, i, j) - SUM)
  FOR_EACH_ELEMENT(AT(c, i, j) = SUM)
}
