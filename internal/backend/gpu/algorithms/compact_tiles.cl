// A group takes one span of a mask, and each work-item 16 neighbours at a time.

#define TILE (GROUP * 16)

// Gathers a bit for each byte that is not zero.
uint flags_in(uint bytes) {
  return (((((bytes & 0x7f7f7f7fu) + 0x7f7f7f7fu) | bytes) >> 7 & 0x01010101u) * 0x01020408u) >> 24;
}

// Returns a bit for each of the first 16 of `left` elements.
uint flags_at(__global const uchar *from, long left) {
  if (left >= 16 && (size_t)from % 16 == 0) {
    uint4 words = *(__global const uint4 *)from;
    return flags_in(words.x) | flags_in(words.y) << 4 | flags_in(words.z) << 8 | flags_in(words.w) << 12;
  }
  uint flags = 0;
  UNROLL for (int i = 0; i < 16; i++)
    if (i < left && from[i]) flags |= 1u << i;
  return flags;
}

TILED_KERNEL void count_true_tiles(LAUNCH, COUNT_PARAMETERS) {
  __local uint room[SCAN_ROOM];
  OPEN(counts), OPEN(mask);
  int me = get_local_id(0);
  long end = min((group() + 1) * span, length);
  uint count = 0, total;
  for (long at = group() * span + 16 * me; at < end; at += TILE) count += popcount(flags_at(mask + at, end - at));
  sum_before(count, room, &total);
  if (me == 0) counts[group()] = total;
}

// A tile's positions are gathered in local memory, to be stored side by side.
TILED_KERNEL void list_true_tiles(LAUNCH, LIST_PARAMETERS) {
  __local uint room[SCAN_ROOM];
  __local ushort found[TILE];
  OPEN(out), OPEN(totals), OPEN(mask);
  int me = get_local_id(0);
  long end = min((group() + 1) * span, length), place = group() > 0 ? totals[group() - 1] : 0;
  for (long first = group() * span; first < end; first += TILE) {
    uint flags = flags_at(mask + first + 16 * me, end - first - 16 * me), total;
    uint rank = sum_before(popcount(flags), room, &total);
    UNROLL for (int i = 0; i < 16; i++)
      if (flags >> i & 1) found[rank++] = 16 * me + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int kept = clamp(wanted - place, 0L, (long)total);
    for (int i = me; i < kept; i += GROUP) out[place + i] = first + found[i];
    place += total;
  }
}
