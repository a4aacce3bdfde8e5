// A map over operands whose elements lie one after another.

typedef struct {
  long firstGroup, count, span, aligned;
  long offset[OPERANDS];
  ulong constants[CONSTANTS];
} Params;

#define AT(j, k) (p.offset[j] + first + k * gap)

KERNEL void run(BUFFERS global Result *out, PARAMS) {
#if GROUP > 1
  int gap = get_local_size(0);
  long first = GROUP_NUMBER * gap * LANES;
  bool packed = p.aligned && first + gap * LANES <= p.count;
  first += get_local_id(0) * (packed ? LANES : 1);
  long left = p.count - first;

  DECLARE_LANES
  if (packed) {
    FETCH_PACKS
  } else {
    EACH_LANE(k) if (k * gap < left) { FETCH(k, k) }
  }
  union {
    Result lane[LANES];
    ResultPack pack;
  } result;
  EACH_LANE(k) result.lane[k] = EVALUATE(k);
  if (packed) {
    *(global ResultPack *)(out + AT(OUT, 0)) = result.pack;
  } else {
    EACH_LANE(k) if (k * gap < left) out[AT(OUT, k)] = result.lane[k];
  }
#else
  long first = GROUP_NUMBER * p.span, count = min(p.span, p.count - first), gap = 1;
  VECTORIZED for (long k = 0; k < count; k++) {
    DECLARE_LANES
    FETCH(0, k)
    out[AT(OUT, k)] = EVALUATE(0);
  }
#endif
}
