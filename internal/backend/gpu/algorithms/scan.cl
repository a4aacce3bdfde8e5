// Running totals down the columns of a matrix that is `inner` wide, starting
// afresh every `length` steps. The partition counts steps.
//
// With `totals_only`, a kernel stores just the last step of each piece.
// Otherwise it stores every step, and a chunk continues from `carries`, the
// scanned totals. No identity is ever combined in, as that would spoil a
// negative zero or a complex infinity.

#define SCAN_PARAMETERS \
  ARRAY(T, out), ARRAY(const T, in), ARRAY(const Total, carries), PARTITION, long inner, long nested, \
      long totals_only

// A product of floats comes with a Total of its own. The totals of pieces are
// stored in that form, and a `nested` scan is one of them.
#ifdef OPERATOR
typedef T Total;
Total total_of(T value) { return value; }
Total combine(Total a, Total b) { return a OPERATOR b; }
#define LOAD(at) in[at]
#define STORE(at, total) out[at] = (total)
#else
Total load(__global const T *in, long at, bool whole) {
  if (whole) return ((__global const Total *)in)[at];
  return total_of(in[at]);
}
void store(__global T *out, long at, bool whole, Total total) {
  if (whole)
    ((__global Total *)out)[at] = total;
  else
    out[at] = value_of(total);
}
#define LOAD(at) load(in, at, nested)
#define STORE(at, total) store(out, at, nested || totals_only, total)
#endif

#define UNUSED total_of((T)(0))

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

  Total running[COLUMNS];
  for (int column = 0; column < columns; column++) running[column] = UNUSED;
  for (int step = 0, phase = 0; step < piece.count; step += BURST) {
    int steps = min(piece.count - step, BURST), phase_before = phase;
    for (int column = 0; column < columns; column++) {
      long at = (piece.first + step) * inner + left + column;
      Total carry = continues ? carries[(number - 1) * inner + left + column] : UNUSED;
      Total sum = running[column];
      phase = phase_before;
      for (int i = 0; i < steps; i++, at += inner) {
        Total value = LOAD(at);
        sum = phase == 0 ? value : combine(sum, value);
        phase = phase + 1 == period ? 0 : phase + 1;
        if (!totals_only) STORE(at, continues ? combine(carry, sum) : sum);
      }
      running[column] = sum;
    }
  }
  if (totals_only)
    for (int column = 0; column < columns; column++)
      STORE(number * inner + left + column, running[column]);
}
