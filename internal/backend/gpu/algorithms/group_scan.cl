// A running total across a group, in two levels of SCAN_WIDTH.

#define SCAN_WIDTH 16
// Each line is padded, so that those who walk along them use different banks.
#define SCAN_ROOM (GROUP / SCAN_WIDTH * (SCAN_WIDTH + 1))

// Returns the sum of the values of earlier work-items, and yields that of all.
// A barrier must lie between two calls that use the same room.
uint sum_before(uint value, __local uint *room, uint *total) {
  int me = get_local_id(0), line = me / SCAN_WIDTH;
  room[me + line] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < GROUP / SCAN_WIDTH) {
    __local uint *mine = room + me * (SCAN_WIDTH + 1);
    uint values[SCAN_WIDTH], sum = 0;
    UNROLL for (int i = 0; i < SCAN_WIDTH; i++) values[i] = mine[i];
    UNROLL for (int i = 0; i < SCAN_WIDTH; i++) mine[i] = sum, sum += values[i];
    mine[SCAN_WIDTH] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint before = 0, sum = 0;
  UNROLL for (int i = 0; i < GROUP / SCAN_WIDTH; i++) {
    if (i == line) before = sum;
    sum += room[i * (SCAN_WIDTH + 1) + SCAN_WIDTH];
  }
  *total = sum;
  return before + room[me + line];
}
