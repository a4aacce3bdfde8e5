// Running totals down the columns of a matrix that is `inner` wide, starting
// afresh every `length` steps. The partition counts steps.
//
// With `totals_only`, a kernel stores just the last step of each piece.
// Otherwise it stores every step, and a chunk continues from `carries`, the
// scanned totals. No identity is ever combined in, as that would spoil a
// negative zero or a complex infinity.

#pragma OPENCL FP_CONTRACT OFF

#define SCAN_PARAMETERS \
  ARRAY(T, out), ARRAY(const T, in), ARRAY(const T, carries), PARTITION, long inner, long totals_only

T combine(T a, T b) {
#if !PRODUCT
  return a + b;
#elif COMPLEX
  return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
#else
  return a * b;
#endif
}

// Steps taken in one column before the next: few enough that their cache lines
// are still there for it.
#define BURST (COLUMNS > 1 && inner > 1 ? 8 : 1024)

// A work-item walks down COLUMNS neighbouring columns of one piece.
__kernel void scan_columns(LAUNCH, SCAN_PARAMETERS) {
  long bands = (inner + COLUMNS - 1) / COLUMNS;
  long number = item() / bands, left = item() % bands * COLUMNS;
  Piece piece = PIECE(number);
  if (piece.count == 0) return;
  OPEN(out), OPEN(in), OPEN(carries);
  int columns = COLUMNS == 1 ? 1 : min(inner - left, (long)COLUMNS);
  int period = min(length, span);
  bool continues = piece.chunk > 0 && !totals_only;

  T running[COLUMNS];
  for (int column = 0; column < columns; column++) running[column] = (T)(0);
  for (int step = 0, phase = 0; step < piece.count; step += BURST) {
    int steps = min(piece.count - step, BURST), phase_before = phase;
    for (int column = 0; column < columns; column++) {
      long at = (piece.first + step) * inner + left + column;
      T carry = continues ? carries[(number - 1) * inner + left + column] : (T)(0);
      T sum = running[column];
      phase = phase_before;
      for (int i = 0; i < steps; i++, at += inner) {
        T value = in[at];
        sum = phase == 0 ? value : combine(sum, value);
        phase = phase + 1 == period ? 0 : phase + 1;
        if (!totals_only) out[at] = continues ? combine(carry, sum) : sum;
      }
      running[column] = sum;
    }
  }
  if (totals_only)
    for (int column = 0; column < columns; column++)
      out[number * inner + left + column] = running[column];
}
