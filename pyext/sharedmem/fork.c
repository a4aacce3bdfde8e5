// Gives a forked child its own copy of every pinned block.
//
// A driver may map pinned memory so that a child lacks it, and crashes on a
// touch, or shares it, and writes into its parent's arrays. Only a copy taken
// before the fork is right in both cases.
#include "shared.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Adjoining pages that hold pinned blocks.
typedef struct Run {
  struct Run* next;
  uintptr_t from, to;
  void* copy;
  size_t inherited;  // bytes that the child has in the ordinary way
} Run;

static Run* runs;  // guarded by the blocks' lock, which is held across the fork
// Other code forks too, only to run a program. Python announces its forks.
static _Thread_local bool python_forks;

PyObject* fork_expect(PyObject* module, PyObject* unused) {
  python_forks = true;
  Py_RETURN_NONE;
}

static void note_pages(const Block* block) {
  if (!block->memory.locked || block->generation != generation) return;
  uintptr_t page = getpagesize(), start = (uintptr_t)block->memory.start;
  uintptr_t from = start & -page, to = (start + block->memory.bytes + page - 1) & -page;
  if (runs && from < runs->to) {
    runs->to = to;
    return;
  }
  Run* run = malloc(sizeof *run);
  if (!run) return;
  *run = (Run){runs, from, to};
  runs = run;
}

static void before_fork(void) {
  blocks_lock();
  if (python_forks) blocks_each(note_pages);
  python_forks = false;
  for (Run* run = runs; run; run = run->next) {
    size_t bytes = run->to - run->from;
    run->copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (run->copy == MAP_FAILED) continue;
    madvise(run->copy, bytes, MADV_HUGEPAGE);
    memcpy(run->copy, (void*)run->from, bytes);
  }
}

static void after_fork(void) {
  while (runs) {
    Run* run = runs;
    runs = run->next;
    if (run->copy != MAP_FAILED) munmap(run->copy, run->to - run->from);
    free(run);
  }
  blocks_unlock();
}

// Private pages must stay as they are: they may hold others' data too.
static void find_inherited_pages(void) {
  FILE* maps = fopen("/proc/self/maps", "re");
  if (!maps) return;
  unsigned long from, to;
  char access[5];
  while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &from, &to, access) == 3) {
    for (Run* run = runs; run && access[3] == 'p'; run = run->next) {
      if (from < run->to && run->from < to) run->inherited += Py_MIN(to, run->to) - Py_MAX(from, run->from);
    }
  }
  fclose(maps);
}

static void in_child(void) {
  generation++;
  allocator_forget_core();
  if (runs) find_inherited_pages();
  for (Run* run = runs; run; run = run->next) {
    size_t bytes = run->to - run->from;
    if (run->copy != MAP_FAILED && run->inherited < bytes &&
        mremap(run->copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (void*)run->from) != MAP_FAILED) {
      run->copy = MAP_FAILED;
    }
  }
  after_fork();
}

int fork_watch(void) {
  if (pthread_atfork(before_fork, after_fork, in_child) == 0) return 0;
  PyErr_NoMemory();
  return -1;
}
