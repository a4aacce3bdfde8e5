// Numba's side: its external allocator, which is told a size and nothing else.
// So compiled code names the device beforehand, by the two follow functions.
#include "shared.h"

#include <stdatomic.h>

// Numba puts a record of 48 bytes before the elements. This lead aligns them to
// a cache line.
#define LEAD 16
#define NO_DEVICE (-1)

static _Thread_local int this_thread = NO_DEVICE;
// For the workers of a parallel loop, which are not told.
static atomic_int any_thread = NO_DEVICE;

static void follow(int device) {
  this_thread = device;
  if (any_thread != device) any_thread = device;
}

static void follow_array(const void* data) {
  Block block;
  if (blocks_find(data, &block)) follow(block.memory.device);
}

// On failure, the exception is left set if may_raise, and else is printed.
static int ask_default_device(bool may_raise) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* number = PyObject_CallNoArgs(callbacks.default_device);
  int device = number ? PyLong_AsLong(number) : NO_DEVICE;
  Py_XDECREF(number);
  if (device == NO_DEVICE && !may_raise) PyErr_WriteUnraisable(callbacks.default_device);
  PyGILState_Release(gil);
  return device;
}

// Returns nonzero if it raised. A worker has no default device of its own.
static int follow_default(void) {
  if (!PyGILState_GetThisThreadState()) return 0;
  int device = ask_default_device(true);
  if (device != NO_DEVICE) follow(device);
  return device == NO_DEVICE;
}

static void* numba_malloc(size_t bytes, void* unused) {
  int device = this_thread != NO_DEVICE ? this_thread : any_thread;
  if (device == NO_DEVICE) device = any_thread = ask_default_device(false);
  char* start = device == NO_DEVICE || bytes > INT64_MAX ? NULL : allocator_malloc(device, LEAD + bytes);
  return start ? start + LEAD : NULL;
}

static void numba_free(void* address, void* unused) { allocator_free(address); }

// NRT_ExternalAllocator. Numba never resizes through one.
static struct {
  void* (*malloc)(size_t bytes, void* context);
  void* realloc;
  void (*free)(void* address, void* context);
  void* context;
} allocator = {.malloc = numba_malloc, .free = numba_free};

static void* get_allocator(void) { return &allocator; }

PyObject* numba_symbols(PyObject* module, PyObject* unused) {
  return Py_BuildValue("{sksksk}", "ndbridge_allocator", (unsigned long)get_allocator,
                       "ndbridge_follow_array", (unsigned long)follow_array, "ndbridge_follow_default",
                       (unsigned long)follow_default);
}
