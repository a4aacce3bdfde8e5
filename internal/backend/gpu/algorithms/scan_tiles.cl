// A group walks down one piece of a narrow matrix, a tile at a time. Each
// work-item scans a run of RUN steps in one column; then the group scans the
// runs' totals. A step's phase is how many steps of its row lie before it in
// the piece, and so how far back its total reaches.
TILED_KERNEL void scan_tiles(LAUNCH, SCAN_PARAMETERS) {
  __local Total tile[GROUP * RUN], sums[2][GROUP];
  long number = group();
  Piece piece = PIECE(number);
  OPEN(out), OPEN(in), OPEN(carries);
  int me = get_local_id(0), width = inner, period = min(length, span);
  int runs = GROUP / width, run = me / width, column = me % width;
  __local Total *mine = tile + run * RUN * width + column;
  bool continues = piece.chunk > 0 && !totals_only;
  Total carry = continues ? carries[(number - 1) * width + column] : UNUSED;
  Total earlier_tiles = UNUSED;

  for (int step = 0; step < piece.count; step += runs * RUN) {
    long at = (piece.first + step) * width;
    int filled = min(piece.count - step, runs * RUN) * width;
    Total values[RUN];
    UNROLL for (int i = 0; i < RUN; i++) values[i] = LOAD(at + min(i * GROUP + me, filled - 1));
    UNROLL for (int i = 0; i < RUN; i++) tile[i * GROUP + me] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    int first_phase = (step + run * RUN) % period, phase = first_phase;
    if (run < runs) {
      values[0] = mine[0];
      UNROLL for (int i = 1; i < RUN; i++) {
        phase = phase + 1 == period ? 0 : phase + 1;
        values[i] = phase == 0 ? mine[i * width] : combine(values[i - 1], mine[i * width]);
      }
    }

    Total sum = values[RUN - 1];
    int side = 0;
    for (int back = 1; back < runs; back *= 2, side ^= 1) {
      sums[side][me] = sum;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (run >= back && phase >= back * RUN) sum = combine(sums[side][me - back * width], sum);
    }
    sums[side][me] = phase >= (run + 1) * RUN ? combine(earlier_tiles, sum) : sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    Total before = run > 0 ? sums[side][me - width] : earlier_tiles;
    earlier_tiles = sums[side][(runs - 1) * width + column];
    if (run < runs) {
      int unfinished = first_phase > 0 ? period - first_phase : 0;
      UNROLL for (int i = 0; i < RUN; i++) {
        Total value = i < unfinished ? combine(before, values[i]) : values[i];
        mine[i * width] = continues ? combine(carry, value) : value;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!totals_only) {
      UNROLL for (int i = 0; i < RUN; i++)
        if (i * GROUP + me < filled) STORE(at + i * GROUP + me, tile[i * GROUP + me]);
    } else if (step + runs * RUN >= piece.count && me < width) {
      STORE(number * width + me, tile[filled - width + me]);
    }
  }
}
