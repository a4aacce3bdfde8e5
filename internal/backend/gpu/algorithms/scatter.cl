// A work-item stores one value. Any others for that element are the same.
__kernel void scatter(LAUNCH, ARRAY(T, out), ARRAY(const long, positions),
                      ARRAY(const T, values), long count, long broadcast) {
  if (item() >= count) return;
  OPEN(out), OPEN(positions), OPEN(values);
  long position = positions[item()];
  if (position >= 0) out[position] = values[broadcast ? 0 : item()];
}

// A slot of the table of claims is vacant, or holds the number of the last
// value so far that names some element. Which slot an element gets may vary
// from run to run; which value wins it does not.
#define VACANT (-1)

__kernel void clear_claims(LAUNCH, ARRAY(int, claims), long slots) {
  OPEN(claims);
  if (item() < slots) claims[item()] = VACANT;
}

// A work-item claims its value's element. Each element has a slot of its own,
// or else the table is `hashed`, and never more than half full.
__kernel void claim(LAUNCH, __global int *claims, long claims_offset, ARRAY(const long, positions),
                    long count, long slots, long hashed) {
  if (item() >= count) return;
  OPEN(claims), OPEN(positions);
  int me = item();
  long position = positions[me];
  if (position < 0) return;
  uint slot = position;
  if (hashed) {
    ulong hash = position * 0x9e3779b97f4a7c15UL;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15UL;
    slot = (hash >> 32) * slots >> 32;
    for (;; slot = slot + 1 == slots ? 0 : slot + 1) {
      int holder = atomic_cmpxchg(claims + slot, VACANT, me);
      if (holder == VACANT) return;
      if (positions[holder] == position) break;
    }
  }
  atomic_max(claims + slot, me);
}

// A work-item stores the winner of one slot, and vacates it for the next batch.
__kernel void scatter_claims(LAUNCH, ARRAY(T, out), ARRAY(int, claims), ARRAY(const long, positions),
                             ARRAY(const T, values), long slots) {
  if (item() >= slots) return;
  OPEN(out), OPEN(claims), OPEN(positions), OPEN(values);
  int winner = claims[item()];
  if (winner == VACANT) return;
  out[positions[winner]] = values[winner];
  claims[item()] = VACANT;
}
