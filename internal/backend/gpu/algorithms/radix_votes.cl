// Ranks a tile by a whole byte at once, with the votes of NVIDIA's warps, through
// inline PTX. A warp takes 32 * RUN neighbours, 32 at a time.
#define WARP_VOTES
#define WARPS (GROUP / 32)

// Returns a bit for each lane that has the same digit.
uint peers_of(uint digit) {
  uint peers = ~0u;
  UNROLL for (int bit = 0; bit < 8; bit++) {
    uint alike;
    asm volatile("{ .reg .pred set; .reg .b32 masked; and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;"
                 " vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                 : "=r"(alike) : "r"(digit), "r"(1u << bit));
    peers &= alike;
  }
  return peers;
}

// Replaces each digit with the place in the tile where its element belongs.
void rank_by_votes(uint digits[RUN], __local uint *counters, __local uint *room) {
  int me = get_local_id(0);
  __local uint *mine = counters + me / 32 * GROUP;
  UNROLL for (int w = 0; w < WARPS; w++) counters[w * GROUP + me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int i = 0; i < RUN; i++) {
    uint peers = peers_of(digits[i]), earlier = 0, lower = popcount(peers & ((1u << me % 32) - 1));
    int leader = 31 - clz(peers);
    if (me % 32 == leader) earlier = atomic_add(mine + digits[i], lower + 1);
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(earlier) : "r"(leader));
    digits[i] |= (earlier + lower) << 8;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint before[WARPS], count = 0, total;
  UNROLL for (int w = 0; w < WARPS; w++) before[w] = count, count += counters[w * GROUP + me];
  uint start = sum_before(count, room, &total);
  UNROLL for (int w = 0; w < WARPS; w++) counters[w * GROUP + me] = start + before[w];
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int i = 0; i < RUN; i++) digits[i] = mine[digits[i] & 255] + (digits[i] >> 8);
}
