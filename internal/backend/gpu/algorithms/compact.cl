// The true elements of a mask are counted in spans, and then listed from the
// running totals of those counts. No more than `wanted` are listed.

#define COUNT_PARAMETERS ARRAY(long, counts), ARRAY(const uchar, mask), long length, long span
#define LIST_PARAMETERS \
  ARRAY(long, out), ARRAY(const long, totals), ARRAY(const uchar, mask), long length, long span, long wanted

// A work-item counts one span.
__kernel void count_true(LAUNCH, COUNT_PARAMETERS) {
  long first = item() * span, end = min(first + span, length);
  if (first >= length) return;
  OPEN(counts), OPEN(mask);
  int count = 0;
  for (long at = first; at < end; at++) count += mask[at] != 0;
  counts[item()] = count;
}

// A work-item lists one span. It stores every position, and keeps the true ones.
__kernel void list_true(LAUNCH, LIST_PARAMETERS) {
  long first = item() * span, end = min(first + span, length);
  if (first >= length) return;
  OPEN(out), OPEN(totals), OPEN(mask);
  long place = item() > 0 ? totals[item() - 1] : 0, full = min(totals[item()], wanted);
  for (long at = first; at < end && place < full; at++) {
    out[place] = at;
    place += mask[at] != 0;
  }
}
