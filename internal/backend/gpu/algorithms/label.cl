// A parent always comes before its child, so a set's root is its first element. A
// work-item may read a parent that is out of date, which is an ancestor all the same.
#define FOREST volatile __global int *parents, long parents_offset

// An element starts as the child of the first in its run, within a block of this many.
#define BLOCK 16

// Halves the path as it climbs.
int root_of(volatile __global int *parents, int i) {
  for (int parent = parents[i]; parent != i; parent = parents[i]) {
    int grandparent = parents[parent];
    if (grandparent != parent) parents[i] = grandparent;
    i = grandparent;
  }
  return i;
}

void unite(volatile __global int *parents, int a, int b) {
  a = root_of(parents, a), b = root_of(parents, b);
  while (a != b) {
    int later = max(a, b);
    b = min(a, b);
    a = atomic_cmpxchg(parents + later, later, b);
    a = a == later ? b : root_of(parents, a);
  }
}

__kernel void label_start(LAUNCH, ARRAY(int, parents), ARRAY(const uchar, mask), long length, long in_runs) {
  if (item() >= length) return;
  OPEN(parents), OPEN(mask);
  int first = item();
  if (in_runs && mask[first])
    while (first % BLOCK != 0 && mask[first - 1]) first--;
  parents[item()] = first;
}

__kernel void label_join(LAUNCH, FOREST, ARRAY(const uchar, mask), ARRAY(const long, gaps), long length,
                         long count, long in_runs) {
  if (item() >= length) return;
  OPEN(parents), OPEN(mask), OPEN(gaps);
  int me = item();
  if (!mask[me]) return;
  bool continues = in_runs && me > 0 && mask[me - 1];
  if (continues && me % BLOCK == 0) unite(parents, me, me - 1);
  for (int k = in_runs; k < count && gaps[k] <= me; k++) {
    int other = me - gaps[k];
    // Two runs that lie side by side are joined where they first meet.
    if (mask[other] && !(continues && other > 0 && mask[other - 1])) unite(parents, me, other);
  }
}

__kernel void label_roots(LAUNCH, ARRAY(int, roots), ARRAY(long, is_root), FOREST, ARRAY(const uchar, mask),
                          long length) {
  if (item() >= length) return;
  OPEN(roots), OPEN(is_root), OPEN(parents), OPEN(mask);
  int root = mask[item()] ? root_of(parents, item()) : -1;
  roots[item()] = root;
  is_root[item()] = root == item();
}

__kernel void label_number(LAUNCH, ARRAY(int, out), ARRAY(const long, numbers), long length) {
  if (item() >= length) return;
  OPEN(out), OPEN(numbers);
  int root = out[item()];
  out[item()] = root < 0 ? 0 : numbers[root];
}
