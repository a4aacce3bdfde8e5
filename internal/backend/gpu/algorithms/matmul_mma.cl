// The tiled product of doubles on the matrix units of NVIDIA's Hopper, through
// inline PTX; the host repeats this file for each SIDE. The group's eight warps
// stand 2 by 4, and each keeps DOWN by ACROSS squares of 16 by 16 sums.
#define DOWN (SIDE / 32)
#define ACROSS (SIDE / 64)

// A warp adds a product of 16 by 4 and 4 by 8. Lane 4g + t gives term t of two of
// the rows and of column g, and holds those rows' sums in columns 2t and 2t + 1.
#define MULTIPLY_FRAGMENTS(c0, c1, c2, c3, a0, a1, b) \
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
               : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3) : "d"(a0), "d"(a1), "d"(b))

TILED_KERNEL void MULTIPLY_TILES(LAUNCH, PRODUCT_PARAMETERS) {
  // The padding puts four lines' reads in different banks.
  __local Part panels[2][2][DEPTH][SIDE / 2 + 2];
  Block block = BLOCK(group(), SIDE, SIDE);
  OPEN_BLOCK(block, 0);
  int me = get_local_id(0);
  OPEN_FETCHER;

  // A lane takes rows 2g and 2g + 1 of a square, and gives columns 2g and 2g + 1 to
  // two products. It then loads pairs, and holds a quad of each row.
  int g = me % 32 / 4, t = me % 4, top = me / 128 * (SIDE / 2), edge = me / 32 % 4 * (SIDE / 4);
  Quad sums[DOWN][2][ACROSS], next[REACH];
  UNROLL for (int i = 0; i < 2 * DOWN; i++)
    UNROLL for (int j = 0; j < ACROSS; j++) sums[i / 2][i % 2][j].whole = 0;

  // Each turn fetches one pair of panels, and multiplies the other.
  for (int left = block.terms, turn = 0; left > -DEPTH; left -= DEPTH, turn ^= 1) {
    FETCH(next, left);
    if (left < block.terms) {
      UNROLL for (int term = 0; term < DEPTH; term += 4) {
        Part of_a[DOWN], of_b[ACROSS];
        UNROLL for (int i = 0; i < DOWN; i++) of_a[i].whole = panels[turn ^ 1][0][term + t][top / 2 + 8 * i + g].whole;
        UNROLL for (int j = 0; j < ACROSS; j++) of_b[j].whole = panels[turn ^ 1][1][term + t][edge / 2 + 8 * j + g].whole;
        UNROLL for (int i = 0; i < DOWN; i++)
          UNROLL for (int j = 0; j < ACROSS; j++)
            UNROLL for (int p = 0; p < 2; p++)
              MULTIPLY_FRAGMENTS(sums[i][0][j].at[p], sums[i][0][j].at[p + 2], sums[i][1][j].at[p], sums[i][1][j].at[p + 2],
                                 of_a[i].at[0], of_a[i].at[1], of_b[j].at[p]);
      }
    }
    UNROLL for (int r = 0; r < REACH; r++) {
      int pair = (r * PATCH + side) / 2;
      if (deep) {
        UNROLL for (int i = 0; i < 4; i++) panels[turn][factor][k + i][pair].at[side % 2] = next[r].at[i];
      } else {
        UNROLL for (int p = 0; p < 2; p++) panels[turn][factor][k][pair + p].whole = next[r].part[p];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLL for (int i = 0; i < 2 * DOWN; i++) {
    UNROLL for (int j = 0; j < ACROSS; j++) {
      int row = top + i / 2 * 16 + 2 * g + i % 2, column = edge + 16 * j + 4 * t;
      if (row < rows - block.row)
        write_quad(out + row * columns + column, sums[i / 2][i % 2][j], columns - block.column - column);
    }
  }
}

#undef DOWN
#undef ACROSS
