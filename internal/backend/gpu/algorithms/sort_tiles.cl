// A group sorts or merges the keys of one piece in local memory, which tells it
// the origin of each element. It then fetches the values from those origins.

#define TILE (GROUP * RUN)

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

// Merges the runs of `tile` from start to middle and from there to end, and
// yields the RUN keys that belong at `at` and after, with where each lay.
// Those that would belong at or past the end are meaningless.
void merge_run(T keys[RUN], int places[RUN], __local const T *tile, int start, int middle, int end,
               int at) {
  int a = max(start, at - (end - middle)), high = min(at, middle);
  while (a < high) {
    int probe = (a + high) >> 1;
    if (tile[probe] <= tile[middle + at - probe - 1]) a = probe + 1;
    else high = probe;
  }
  int b = middle + at - a, last = max(end - 1, 0);
  T key_a = tile[min(a, last)], key_b = tile[min(b, last)];
  UNROLL for (int i = 0; i < RUN; i++) {
    bool second = b < end && (a >= middle || key_b < key_a);
    keys[i] = second ? key_b : key_a;
    places[i] = second ? b : a;
    T next = tile[min(places[i] + 1, last)];
    if (second) b++, key_b = next;
    else a++, key_a = next;
  }
}

// A group sorts one piece: a chunk of a row, or several rows.
TILED_KERNEL void sort_tiles(LAUNCH, SORT_PARAMETERS) {
  __local T tile[TILE];
  __local ushort tile_origins[TILE];
  Piece piece = PIECE(group());
  OPEN(out), OPEN(out_positions), OPEN(in);
  in += piece.first;
  int me = get_local_id(0);
  for (int i = me; i < piece.count; i += GROUP) tile[i] = key_of(in[i], descending);
  barrier(CLK_LOCAL_MEM_FENCE);

  int row_length = min(length, span), lanes = (row_length + RUN - 1) / RUN, lane = me % lanes;
  int row = min(me / lanes * row_length, piece.count), row_end = min(row + row_length, piece.count);
  int at = min(row + lane * RUN, row_end), owned = row_end - at;
  T keys[RUN];
  int origins[RUN];
  UNROLL for (int i = 0; i < RUN; i++) {
    keys[i] = i < owned ? tile[at + i] : LAST_KEY;
    origins[i] = at + i;
  }
  sort_run(keys, origins);

  for (int joined = 1; joined < lanes; joined *= 2) {
    UNROLL for (int i = 0; i < RUN; i++)
      if (i < owned) tile[at + i] = keys[i], tile_origins[at + i] = origins[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int start = min(row + (lane & -(2 * joined)) * RUN, row_end);
    int middle = min(start + joined * RUN, row_end), end = min(middle + joined * RUN, row_end);
    merge_run(keys, origins, tile, start, middle, end, at);
    UNROLL for (int i = 0; i < RUN; i++)
      if (i < owned) origins[i] = tile_origins[origins[i]];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLL for (int i = 0; i < RUN; i++)
    if (i < owned) tile_origins[at + i] = origins[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = me; i < piece.count; i += GROUP) {
    int origin = tile_origins[i];
    out[piece.first + i] = in[origin];
    if (tracked) out_positions[piece.first + i] = piece.chunk * span + origin % row_length;
  }
}

// A work-item finds the split at which one piece's merge begins.
__kernel void find_splits(LAUNCH, ARRAY(long, splits), ARRAY(const T, in), PARTITION, long width,
                          long descending) {
  Piece piece = PIECE(item());
  if (piece.count == 0) return;
  OPEN(splits), OPEN(in);
  splits[item()] = split_of(in, pair_of(piece, length, span, width), piece.first, descending);
}

// A group merges one piece.
TILED_KERNEL void merge_tiles(LAUNCH, MERGE_PARAMETERS, ARRAY(const long, splits)) {
  __local T tile[TILE];
  __local ushort tile_places[TILE];
  long number = group();
  Piece piece = PIECE(number);
  OPEN(out), OPEN(out_positions), OPEN(in), OPEN(in_positions), OPEN(splits);
  Pair pair = pair_of(piece, length, span, width);
  // The tile holds `middle` elements of the first run, then some of the second.
  // A place in it, plus a or b, is a place in the input.
  long a = splits[number];
  int middle = (piece.first + piece.count == pair.end ? pair.middle : splits[number + 1]) - a;
  long b = pair.middle + piece.first - a - middle;
  int me = get_local_id(0), last = piece.count - 1;

  T keys[RUN];
  UNROLL for (int i = 0; i < RUN; i++) {
    int place = min(i * GROUP + me, last);
    keys[i] = in[place + (place < middle ? a : b)];
  }
  UNROLL for (int i = 0; i < RUN; i++) tile[i * GROUP + me] = key_of(keys[i], descending);
  barrier(CLK_LOCAL_MEM_FENCE);

  int places[RUN];
  merge_run(keys, places, tile, 0, middle, piece.count, min(me * RUN, piece.count));
  UNROLL for (int i = 0; i < RUN; i++) tile_places[me * RUN + i] = places[i];
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int i = 0; i < RUN; i++) {
    places[i] = tile_places[min(i * GROUP + me, last)];
    keys[i] = in[places[i] + (places[i] < middle ? a : b)];
  }
  UNROLL for (int i = 0; i < RUN; i++)
    if (i * GROUP + me <= last) out[piece.first + i * GROUP + me] = keys[i];
  if (tracked) {
    UNROLL for (int i = 0; i < RUN; i++) {
      long position = in_positions[places[i] + (places[i] < middle ? a : b)];
      if (i * GROUP + me <= last) out_positions[piece.first + i * GROUP + me] = position;
    }
  }
}
