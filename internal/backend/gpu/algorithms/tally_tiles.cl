// A group counts one span into at most LOCAL_BINS bins of its own, and adds those.
TILED_KERNEL void tally_tiles(LAUNCH, TALLY_PARAMETERS, long span) {
  __local uint counts[LOCAL_BINS];
  OPEN(in);
  int me = get_local_id(0), length = min(count - group() * span, span);
  in += group() * span;
  for (int bin = me; bin < bins; bin += GROUP) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int at = me; at < length; at += RUN * GROUP) {
    T values[RUN];
    UNROLL for (int i = 0; i < RUN; i++) values[i] = in[min(at + i * GROUP, length - 1)];
    UNROLL for (int i = 0; i < RUN; i++)
      if (at + i * GROUP < length && values[i] < (ulong)bins) atomic_add(counts + values[i], 1u);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = me; bin < bins; bin += GROUP)
    if (counts[bin] > 0) add_count(out + 2 * (out_offset + bin), counts[bin], count >> 32 != 0);
}
