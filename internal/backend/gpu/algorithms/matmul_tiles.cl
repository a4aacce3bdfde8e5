// A group computes a SIDE by SIDE tile of the output; the host repeats this
// file for each SIDE. A work-item keeps REACH by REACH squares of 4 by 4 sums in
// registers. Its share of the next panels waits in registers too while it works
// on these, which is faster than a second pair of panels in local memory.
TILED_KERNEL void MULTIPLY_TILES(LAUNCH, PRODUCT_PARAMETERS) {
  __local Part panels[2][DEPTH][LINE];
  Block block = BLOCK(group(), SIDE, SIDE);
  OPEN_BLOCK(block, 0);
  int me = get_local_id(0);

  OPEN_FETCHER;

  // Any 32 neighbours take 4 by 8 squares, and so read few distinct quads. Pairs
  // of them share their reads of each panel, which the hardware then merges.
  int y = me / 64 * 4 + me / 16 % 2 * 2 + me % 2, x = me / 32 % 2 * 8 + me / 2 % 8;
  Quad sums[4 * REACH][REACH], next[REACH];
  UNROLL for (int i = 0; i < 4 * REACH; i++)
    UNROLL for (int j = 0; j < REACH; j++) sums[i][j].whole = 0;

  // Each turn fetches one pair of panels, and multiplies the pair before.
  for (int left = block.terms; left > -DEPTH; left -= DEPTH) {
    FETCH(next, left);

    if (left < block.terms) {
      // Unrolled further, it loads so far ahead that it needs too many registers.
#pragma unroll 2
      for (int term = 0; term < DEPTH; term++) {
        Quad of_a[REACH], of_b[REACH];
        UNROLL for (int r = 0; r < REACH; r++) {
          UNROLL for (int p = 0; p < PARTS; p++) {
            of_a[r].part[p] = panels[0][term][PART(r * PATCH / 4 + y, p)].whole;
            of_b[r].part[p] = panels[1][term][PART(r * PATCH / 4 + x, p)].whole;
          }
        }
        // To and fro, so that each product shares an operand with the one before.
        UNROLL for (int i = 0; i < 4 * REACH; i++) {
          UNROLL for (int turn = 0; turn < 4 * REACH; turn++) {
            int j = i % 2 ? 4 * REACH - 1 - turn : turn;
            sums[i][j / 4].at[j % 4] = multiply_add(of_a[i / 4].at[i % 4], of_b[j / 4].at[j % 4],
                                                    sums[i][j / 4].at[j % 4]);
          }
        }
      }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int r = 0; r < REACH; r++) {
      int quad = (r * PATCH + side) / 4;
      if (deep) {
        UNROLL for (int i = 0; i < 4; i++)
          panels[factor][k + i][PART(quad, side % 4 * PARTS / 4)].at[side % (4 / PARTS)] = next[r].at[i];
      } else {
        UNROLL for (int p = 0; p < PARTS; p++) panels[factor][k][PART(quad, p)].whole = next[r].part[p];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLL for (int i = 0; i < 4 * REACH; i++) {
    UNROLL for (int j = 0; j < REACH; j++) {
      int row = i / 4 * PATCH + 4 * y + i % 4, column = j * PATCH + 4 * x;
      if (row < rows - block.row)
        write_quad(out + row * columns + column, sums[i][j], columns - block.column - column);
    }
  }
}
