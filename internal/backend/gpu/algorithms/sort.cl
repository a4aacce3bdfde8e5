// A stable merge sort of rows. Positions move with their values if `tracked`.

#define SORT_PARAMETERS \
  ARRAY(T, out), ARRAY(long, out_positions), ARRAY(const T, in), PARTITION, long descending, long tracked

// A merge joins each pair of sorted runs that are `width` long. No piece
// straddles two pairs.
#define MERGE_PARAMETERS \
  ARRAY(T, out), ARRAY(long, out_positions), ARRAY(const T, in), ARRAY(const long, in_positions), \
  PARTITION, long width, long descending, long tracked

// A work-item sorts one piece, of at most RUN elements of one row, by
// counting the elements that belong before each.
__kernel void sort_runs(LAUNCH, SORT_PARAMETERS) {
  Piece piece = PIECE(item());
  if (piece.count == 0) return;
  OPEN(out), OPEN(out_positions), OPEN(in);
  in += piece.first;
  T keys[RUN];
  for (int i = 0; i < piece.count; i++) keys[i] = key_of(in[i], descending);
  for (int i = 0; i < piece.count; i++) {
    long at = piece.first;
    for (int j = 0; j < piece.count; j++) at += j < i ? keys[j] <= keys[i] : keys[j] < keys[i];
    out[at] = in[i];
    if (tracked) out_positions[at] = piece.chunk * span + i;
  }
}

// Two runs: from start to middle, and from there to end.
typedef struct {
  long start, middle, end;
} Pair;

// The runs that a piece is merged from.
Pair pair_of(Piece piece, long length, long span, long width) {
  long within_row = piece.chunk * span, row_end = piece.first - within_row + length;
  Pair pair;
  pair.start = piece.first - within_row % (2 * width);
  pair.middle = min(pair.start + width, row_end);
  pair.end = min(pair.middle + width, row_end);
  return pair;
}

// How far a merge has come in its first run when it is about to store at `at`.
// In the second it has then come to pair.middle + at - split.
long split_of(__global const T *in, Pair pair, long at, bool descending) {
  long low = max(pair.start, at - (pair.end - pair.middle)), high = min(at, pair.middle);
  while (low < high) {
    long a = (low + high) >> 1, b = pair.middle + at - a - 1;
    if (key_of(in[a], descending) <= key_of(in[b], descending)) low = a + 1;
    else high = a;
  }
  return low;
}

// A work-item merges one piece.
__kernel void merge_runs(LAUNCH, MERGE_PARAMETERS) {
  Piece piece = PIECE(item());
  if (piece.count == 0) return;
  OPEN(out), OPEN(out_positions), OPEN(in), OPEN(in_positions);
  Pair pair = pair_of(piece, length, span, width);
  long at = piece.first, end = at + piece.count;
  long a = split_of(in, pair, at, descending), b = pair.middle + at - a;
  for (; at < end && a < pair.middle && b < pair.end; at++) {
    // Arithmetic, since a branch here cannot be predicted.
    long second = key_of(in[b], descending) < key_of(in[a], descending);
    long from = a + ((b - a) & -second);
    out[at] = in[from];
    if (tracked) out_positions[at] = in_positions[from];
    a += 1 - second;
    b += second;
  }
  for (long from = a < pair.middle ? a : b; at < end; at++, from++) {
    out[at] = in[from];
    if (tracked) out_positions[at] = in_positions[from];
  }
}
