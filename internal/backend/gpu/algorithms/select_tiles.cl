// Finds the elements of some ranks in each row, a byte of their keys at a time from
// the highest. A group has a work-item for each of a byte's values. For each of a
// row's RANKS there is a `prefix`, the bytes found so far, and a table that counts the
// next byte of the keys that have it. Ranks with one prefix use the first one's table.

// Unlike a sort's key, this tells the zeros apart, so that it gives the value back.
T exact_key_of(T bits) { return key_of(bits, false) - (T)(FLOATING && bits >= SIGN_BIT && bits <= (SIGN_BIT | INFINITY_BITS)); }

T value_of(T key) { return FLOATING && key < SIGN_BIT ? (T)~key : (T)(key ^ (FLOATING || SIGNED ? SIGN_BIT : 0)); }

// A group starts a row. Its ranks come as parameters, which saves an upload.
TILED_KERNEL void start_tiles(LAUNCH, ARRAY(uint, tables), ARRAY(T, prefixes), ARRAY(uint, ranks), long r0,
                              long r1, long r2, long r3, long r4, long r5, long r6, long r7) {
  OPEN(tables), OPEN(prefixes), OPEN(ranks);
  uint given[RANKS] = {(uint)r0, (uint)r1, (uint)r2, (uint)r3, (uint)r4, (uint)r5, (uint)r6, (uint)r7};
  int me = get_local_id(0);
  UNROLL for (int r = 0; r < RANKS; r++) {
    tables[(group() * RANKS + r) * GROUP + me] = 0;
    if (me == 0) prefixes[group() * RANKS + r] = 0, ranks[group() * RANKS + r] = given[r];
  }
}

// A group counts one piece of a row.
TILED_KERNEL void sift_tiles(LAUNCH, __global uint *tables, ARRAY(const T, prefixes), ARRAY(const T, in),
                             PARTITION, long shift) {
  __local uint counts[RANKS * GROUP];
  OPEN(prefixes), OPEN(in);
  Piece piece = PIECE(group());
  long row = group() / chunks;
  int me = get_local_id(0);
  T wanted[RANKS], found = (T)(~0xffUL << shift);
  UNROLL for (int r = 0; r < RANKS; r++) wanted[r] = prefixes[row * RANKS + r], counts[r * GROUP + me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  in += piece.first;
  for (int at = me; at < piece.count; at += RUN * GROUP) {
    T values[RUN];
    UNROLL for (int i = 0; i < RUN; i++) values[i] = in[min(at + i * GROUP, piece.count - 1)];
    UNROLL for (int i = 0; i < RUN; i++) {
      T key = exact_key_of(values[i]);
      int table = -1;
      UNROLL for (int r = RANKS - 1; r >= 0; r--) table = (key & found) == wanted[r] ? r * GROUP : table;
      if (table >= 0 && at + i * GROUP < piece.count) atomic_add(counts + table + ((uint)(key >> (int)shift) & 255), 1u);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int r = 0; r < RANKS; r++)
    if (counts[r * GROUP + me] > 0) atomic_add(tables + (row * RANKS + r) * GROUP + me, counts[r * GROUP + me]);
}

// A group adds a byte to each of a row's first `count` prefixes, leaves each rank
// counted among the keys that have it, and clears the tables.
TILED_KERNEL void narrow_tiles(LAUNCH, ARRAY(T, out), ARRAY(uint, tables), ARRAY(T, prefixes), ARRAY(uint, ranks),
                               long count, long shift) {
  __local uint room[SCAN_ROOM], counts[RANKS][GROUP], places[RANKS];
  __local T wanted[RANKS];
  OPEN(out), OPEN(tables), OPEN(prefixes), OPEN(ranks);
  int me = get_local_id(0);
  tables += group() * RANKS * GROUP + me, prefixes += group() * RANKS, ranks += group() * RANKS;
  if (me < RANKS) wanted[me] = prefixes[me], places[me] = ranks[me];
  UNROLL for (int r = 0; r < RANKS; r++) counts[r][me] = tables[r * GROUP];
  UNROLL for (int r = 0; r < RANKS; r++) tables[r * GROUP] = 0;
  for (int r = 0; r < count; r++) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int table = 0;
    while (wanted[table] != wanted[r]) table++;
    uint mine = counts[table][me], total, place = places[r] - sum_before(mine, room, &total);
    if (place < mine) {
      T prefix = wanted[r] | (T)me << shift;
      prefixes[r] = prefix, ranks[r] = place;
      if (shift == 0) out[group() * count + r] = value_of(prefix);
    }
  }
}
