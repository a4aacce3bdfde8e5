// A work-item bisects for one value.
__kernel void search(LAUNCH, ARRAY(long, out), ARRAY(const T, sorted), ARRAY(const T, values),
                     long length, long count, long right) {
  if (item() >= count) return;
  OPEN(out), OPEN(sorted), OPEN(values);
  T sought = key_of(values[item()], false);
  long low = 0, high = length;
  while (low < high) {
    long middle = (low + high) >> 1;
    T key = key_of(sorted[middle], false);
    bool after = right ? key <= sought : key < sought;
    low = after ? middle + 1 : low;
    high = after ? high : middle;
  }
  out[item()] = low;
}
