#include "shared.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define HUGE_PAGE ((uintptr_t)2 << 20)

Callbacks callbacks;

typedef void (*CoreFunction)(nd_shared_block*);
// NULL until this process's own core is open.
static _Atomic(CoreFunction) core_allocate, core_free;

void allocator_forget_core(void) { core_allocate = core_free = NULL; }

// A C allocator has no way to raise, so its caller will report MemoryError.
static bool connect_core(void) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* addresses = PyObject_CallNoArgs(callbacks.connect);
  unsigned long allocate, free;
  if (addresses && PyArg_ParseTuple(addresses, "kk", &allocate, &free)) {
    core_free = (CoreFunction)free;
    core_allocate = (CoreFunction)allocate;
  } else {
    PyErr_WriteUnraisable(callbacks.connect);
  }
  Py_XDECREF(addresses);
  PyGILState_Release(gil);
  return core_allocate != NULL;
}

// NumPy's own allocator does this too: fresh memory fills several times faster.
static void advise_huge_pages(const nd_shared_block* memory) {
  uintptr_t from = ((uintptr_t)memory->start + HUGE_PAGE - 1) & -HUGE_PAGE;
  uintptr_t to = ((uintptr_t)memory->start + memory->bytes) & -HUGE_PAGE;
  if (from < to && !memory->locked) madvise((void*)from, to - from, MADV_HUGEPAGE);
}

void* allocator_malloc(int device, size_t bytes) {
  if (bytes > INT64_MAX || (!core_allocate && !connect_core())) return NULL;
  Block block = {.memory = {.bytes = bytes ? bytes : 1, .device = device}};
  core_allocate(&block.memory);
  if (!block.memory.start) return NULL;
  if (!blocks_add(block)) {
    core_free(&block.memory);
    return NULL;
  }
  advise_huge_pages(&block.memory);
  return block.memory.start;
}

void allocator_free(void* address) {
  Block block;
  // An inherited block's pool is in a Go runtime that no longer runs.
  if (blocks_remove(address, &block) && block.generation == generation) core_free(&block.memory);
}

void* allocator_realloc(int device, void* address, size_t bytes) {
  void* moved = allocator_malloc(device, bytes);
  Block old;
  if (moved && blocks_find(address, &old)) {
    memcpy(moved, address, Py_MIN(bytes, (size_t)old.memory.bytes));
    allocator_free(address);
  }
  return moved;
}
