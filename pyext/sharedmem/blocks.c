// The list of live blocks. It is here, not in Go, so that a forked child
// inherits it. Nothing that may wait is ever done under its lock.
#include "shared.h"

#include <pthread.h>
#include <search.h>

int64_t generation;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void* tree;

void blocks_lock(void) { pthread_mutex_lock(&mutex); }
void blocks_unlock(void) { pthread_mutex_unlock(&mutex); }

// Blocks that overlap are equal.
static int compare(const void* first, const void* second) {
  const nd_shared_block *a = first, *b = second;
  if ((uintptr_t)a->start + a->bytes <= (uintptr_t)b->start) return -1;
  return (uintptr_t)b->start + b->bytes <= (uintptr_t)a->start;
}

bool blocks_add(Block block) {
  Block* entry = malloc(sizeof *entry);
  if (!entry) return false;
  *entry = block;
  entry->generation = generation;
  blocks_lock();
  Block** node = tsearch(entry, &tree, compare);
  bool added = node && *node == entry;
  blocks_unlock();
  if (!added) free(entry);
  return added;
}

static bool look_up(const void* address, Block* found, bool remove) {
  nd_shared_block key = {.start = (char*)address, .bytes = 1};
  blocks_lock();
  Block** node = tfind(&key, &tree, compare);
  Block* entry = node ? *node : NULL;
  if (entry) *found = *entry;
  if (entry && remove) {
    tdelete(entry, &tree, compare);
    free(entry);
  }
  blocks_unlock();
  return node != NULL;
}

bool blocks_find(const void* address, Block* found) { return look_up(address, found, false); }
bool blocks_remove(const void* address, Block* found) { return look_up(address, found, true); }

static void (*visitor)(const Block*);

static void visit_node(const void* node, VISIT when, int depth) {
  if (when == postorder || when == leaf) visitor(*(Block* const*)node);
}

void blocks_each(void (*visit)(const Block*)) {
  visitor = visit;
  twalk(tree, visit_node);
}
