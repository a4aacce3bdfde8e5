// A stable merge sort of rows. Positions move with their values if `tracked`.

#define SORT_PARAMETERS \
  ARRAY(T, out), ARRAY(long, out_positions), ARRAY(const T, in), PARTITION, long descending, long tracked

// A merge joins each pair of sorted runs that are `width` long. No piece
// straddles two pairs.
#define MERGE_PARAMETERS \
  ARRAY(T, out), ARRAY(long, out_positions), ARRAY(const T, in), ARRAY(const long, in_positions), \
  PARTITION, long width, long descending, long tracked

// The key that pads a short run. The sort is stable, so padding stays last.
#define LAST_KEY ((T) ~(T)0)

// Sorts keys, and their origins with them, by exchanging neighbours: that is
// stable, and indexes by constants alone, so all stays in registers.
void sort_run(T keys[RUN], int origins[RUN]) {
  UNROLL for (int pass = 0; pass < RUN; pass++) {
    UNROLL for (int i = 0; i + 1 < RUN; i++) {
      if (i % 2 != pass % 2) continue;
      T a = keys[i], b = keys[i + 1];
      int from_a = origins[i], from_b = origins[i + 1];
      keys[i] = b < a ? b : a;
      keys[i + 1] = b < a ? a : b;
      origins[i] = b < a ? from_b : from_a;
      origins[i + 1] = b < a ? from_a : from_b;
    }
  }
}

// A work-item sorts one piece, of at most RUN elements of one row.
__kernel void sort_runs(SORT_PARAMETERS) {
  Piece piece = PIECE(item());
  if (piece.count == 0) return;
  OPEN(out), OPEN(out_positions), OPEN(in);
  T keys[RUN];
  int origins[RUN];
  UNROLL for (int i = 0; i < RUN; i++) {
    keys[i] = i < piece.count ? key_of(in[piece.first + i], descending) : LAST_KEY;
    origins[i] = i;
  }
  sort_run(keys, origins);
  for (int i = 0; i < piece.count; i++) {
    out[piece.first + i] = in[piece.first + origins[i]];
    if (tracked) out_positions[piece.first + i] = piece.chunk * span + origins[i];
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
__kernel void merge_runs(MERGE_PARAMETERS) {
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
