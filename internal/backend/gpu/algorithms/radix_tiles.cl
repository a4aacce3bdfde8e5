// One pass of a radix sort, by the byte of each key at `shift`. A group has a
// work-item for each of a byte's values. Rows are cut into `tiles` tiles, and a
// span is `span` of those. Places in a row fit in 32 bits. If NOTED, a pass also
// stores each key's next byte in `notes`, so that the next count reads only those.

#define TILE (GROUP * RUN)
#define RADIX_PARAMETERS long length, long tiles, long span, long spans, long shift, long descending, ulong least

// If RANGED, keys are measured from the least, so that their high bytes may need no pass.
#define DIGIT(value, at, mask) ((uint)((key_of(value, descending) - (T)(RANGED ? least : 0)) >> (int)(at)) & (mask))

#if RANGED
// A group finds the least and the greatest key in a span of all the rows.
TILED_KERNEL void survey_tiles(LAUNCH, ARRAY(ulong, ranges), ARRAY(const T, in), long count, long span, long descending) {
  __local T lows[GROUP], highs[GROUP];
  OPEN(ranges), OPEN(in);
  int me = get_local_id(0);
  T low = ~(T)0, high = 0;
  for (long at = group() * span + me, end = min((group() + 1) * span, count); at < end; at += SURVEY_RUN * GROUP) {
    T keys[SURVEY_RUN];
    UNROLL for (int i = 0; i < SURVEY_RUN; i++) keys[i] = key_of(in[min(at + i * GROUP, end - 1)], descending);
    UNROLL for (int i = 0; i < SURVEY_RUN; i++) low = min(low, keys[i]), high = max(high, keys[i]);
  }
  for (int gap = GROUP / 2; gap > 0; gap /= 2) {
    if (me >= gap && me < 2 * gap) lows[me] = low, highs[me] = high;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < gap) low = min(low, lows[me + gap]), high = max(high, highs[me + gap]);
  }
  if (me == 0) ranges[2 * group()] = low, ranges[2 * group() + 1] = high;
}
#endif

// A group counts the digits in one span, into `counts`, by row, digit and span.
// For each tile and digit it notes how far the sorted tile's elements must move
// to follow those of the span's earlier tiles.
TILED_KERNEL void count_tiles(LAUNCH, ARRAY(uint, counts), ARRAY(uint, moves), ARRAY(const T, in),
                              ARRAY(const uchar, notes), RADIX_PARAMETERS) {
  __local uint bins[GROUP], room[SCAN_ROOM];
  OPEN(counts), OPEN(moves), OPEN(in), OPEN(notes);
  int me = get_local_id(0);
  long row = group() / spans, which = group() % spans;
  uint earlier = 0, total;
  bins[me] = 0;
  for (long tile = which * span; tile < min((which + 1) * span, tiles); tile++) {
    long first = row * length + tile * TILE + me;
    int left = min(length - tile * TILE, (long)TILE) - me;
    uint digits[RUN];
    if (NOTED && shift > 0) {
      UNROLL for (int i = 0; i < RUN; i++) digits[i] = i * GROUP < left ? notes[first + i * GROUP] : 0;
    } else {
      T values[RUN];
      UNROLL for (int i = 0; i < RUN; i++) values[i] = i * GROUP < left ? in[first + i * GROUP] : 0;
      UNROLL for (int i = 0; i < RUN; i++) digits[i] = DIGIT(values[i], shift, 255);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < RUN; i++)
      if (i * GROUP < left) atomic_add(bins + digits[i], 1u);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint count = bins[me];
    bins[me] = 0;
    moves[(row * tiles + tile) * GROUP + me] = earlier - sum_before(count, room, &total);
    earlier += count;
  }
  counts[(row * GROUP + me) * spans + which] = earlier;
}

// A group replaces each of a line of counts with the sum of those before it.
TILED_KERNEL void offset_tiles(LAUNCH, ARRAY(uint, counts), ARRAY(uint, totals), long length) {
  __local uint room[SCAN_ROOM];
  OPEN(counts), OPEN(totals);
  counts += group() * length;
  int me = get_local_id(0), share = (length + GROUP - 1) / GROUP;
  int first = me * share, end = min(first + share, (int)length);
  uint sum = 0, total;
  for (int i = first; i < end; i++) sum += counts[i];
  sum = sum_before(sum, room, &total);
  for (int i = first; i < end; i++) {
    uint count = counts[i];
    counts[i] = sum, sum += count;
  }
  if (me == 0) totals[group()] = total;
}

// A tile is sorted by four bits at a time. Each work-item counts the digits of
// its run in COUNTERS words, with digits 8 to 15 in their high halves.
#define COUNTERS 8
#define RUN_BYTES (RUN * (SIZE + 4 * TRACKED))

// Finds where in the tile each value of a run belongs. Padding stays last.
void rank_run(uint ranks[RUN], const T values[RUN], int owned, int shift, bool descending, ulong least,
              __local uint *counters, __local uint *room) {
  int me = get_local_id(0);
  __local uint *mine = counters + me;
  UNROLL for (int i = 0; i < COUNTERS; i++) mine[i * GROUP] = 0;
  UNROLL for (int i = 0; i < RUN; i++) {
    uint digit = i < owned ? DIGIT(values[i], shift, 15) : 15;
    uint word = digit % COUNTERS * GROUP, half_shift = digit / COUNTERS * 16, count = mine[word];
    mine[word] = count + (1u << half_shift);
    ranks[i] = (count >> half_shift) << 16 | word | half_shift;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  __local uint4 *rake = (__local uint4 *)counters + 2 * me;
  uint4 a = rake[0], b = rake[1], c, d;
  uint total, before = sum_before(a.x + a.y + a.z + a.w + b.x + b.y + b.z + b.w, room, &total);
  c.x = before + (total << 16), c.y = c.x + a.x, c.z = c.y + a.y, c.w = c.z + a.z;
  d.x = c.w + a.w, d.y = d.x + b.x, d.z = d.y + b.y, d.w = d.z + b.z;
  rake[0] = c, rake[1] = d;
  barrier(CLK_LOCAL_MEM_FENCE);

  UNROLL for (int i = 0; i < RUN; i++)
    ranks[i] = (ranks[i] >> 16) + (mine[ranks[i] & (COUNTERS - 1) * GROUP] >> (ranks[i] & 16) & 0xffff);
}

// A group sorts one tile, and stores each digit's elements side by side. With
// TRACKED their positions follow: made by the first pass, and widened by the last.
TILED_KERNEL void spread_tiles(LAUNCH, ARRAY(T, out), ARRAY(uint, out_positions), ARRAY(const T, in),
                               ARRAY(const uint, in_positions), ARRAY(const uint, digit_starts),
                               ARRAY(const uint, span_starts), ARRAY(const uint, moves), ARRAY(uchar, notes),
                               RADIX_PARAMETERS, long last) {
  // The counters borrow the tile's room while its elements are in registers.
  __local uint4 memory[(RUN_BYTES > 4 * COUNTERS ? RUN_BYTES : 4 * COUNTERS) * GROUP / 16];
  __local uint room[SCAN_ROOM], offsets[GROUP];
  __local T *tile = (__local T *)memory;
  __local uint *tile_positions = (__local uint *)(memory + TILE * SIZE / 16);
  OPEN(out), OPEN(in), OPEN(in_positions), OPEN(digit_starts), OPEN(span_starts), OPEN(moves);
  int me = get_local_id(0);
  long row = group() / tiles;
  uint number = group() - row * tiles, first = number * TILE;
#ifdef WARP_VOTES
  const int start = me / 32 * 32 * RUN + me % 32, step = 32, rounds = 1;
#else
  const int start = me, step = GROUP, rounds = 3;
#endif
  int count = min(length - first, (long)TILE), left = count - start;
  in += row * length + first + start, in_positions += row * length + first + start;

  T values[RUN];
  uint positions[RUN], ranks[RUN];
  UNROLL for (int i = 0; i < RUN; i++) {
    values[i] = i * step < left ? in[i * step] : 0;
    if (TRACKED) positions[i] = shift > 0 && i * step < left ? in_positions[i * step] : first + i * step + start;
    ranks[i] = i * step + start;
  }
  offsets[me] = digit_starts[row * GROUP + me] + span_starts[(row * GROUP + me) * spans + number / (uint)span] +
                moves[group() * GROUP + me];

#ifdef WARP_VOTES
  UNROLL for (int i = 0; i < RUN; i++) ranks[i] = i * step < left ? DIGIT(values[i], shift, 255) : 255;
  rank_by_votes(ranks, (__local uint *)memory, room);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  UNROLL for (int round = 0; round < rounds; round++) {
    UNROLL for (int i = 0; i < RUN; i++) {
      tile[ranks[i]] = values[i];
      if (TRACKED) tile_positions[ranks[i]] = positions[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (round == rounds - 1) break;
    UNROLL for (int i = 0; i < RUN; i++) {
      values[i] = tile[me * RUN + i];
      if (TRACKED) positions[i] = tile_positions[me * RUN + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    rank_run(ranks, values, count - me * RUN, shift + 4 * round, descending, least, (__local uint *)memory, room);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  out += row * length, notes += notes_offset + row * length;
  __global long *out_wide = (__global long *)out_positions + out_positions_offset + row * length;
  out_positions += out_positions_offset + row * length;
  bool widens = TRACKED && last;
  UNROLL for (int i = 0; i < RUN; i++) {
    T value = tile[i * GROUP + me];
    uint place = offsets[DIGIT(value, shift, 255)] + i * GROUP + me;
    if (i * GROUP + me < count) {
      if (widens) {
        out_wide[place] = tile_positions[i * GROUP + me];
      } else {
        out[place] = value;
        if (NOTED && !last) notes[place] = DIGIT(value, shift + 8, 255);
        if (TRACKED) out_positions[place] = tile_positions[i * GROUP + me];
      }
    }
  }
}
