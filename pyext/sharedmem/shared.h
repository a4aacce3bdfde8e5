// ndbridge.shared._memory: hands the devices' memory to NumPy and Numba, and
// knows by address which memory that is. Both libraries allocate from C, on any
// thread and in forked children, so this cannot be Python and cannot all be Go.
#ifndef NDBRIDGE_SHARED_H
#define NDBRIDGE_SHARED_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "../wire/allocator.h"

// blocks.c: every live block, by address. No function needs the GIL.
typedef struct {
  nd_shared_block memory;
  int64_t generation;  // of the process that listed it
  // For memory that an ndbridge.Array lends: the capsule that keeps it listed.
  PyObject* lease;
} Block;
// Counts the forks between the first process and this one.
extern int64_t generation;
// Fails if the block overlaps another, or memory is out.
bool blocks_add(Block block);
// These copy out the block that holds an address.
bool blocks_find(const void* address, Block* found);
bool blocks_remove(const void* address, Block* found);
void blocks_lock(void);
void blocks_unlock(void);
// In order of address. Hold the lock.
void blocks_each(void (*visit)(const Block*));

// allocator.c: the core's pools, as malloc and free.
typedef struct {
  PyObject* connect;         // returns the addresses of the core's two functions
  PyObject* default_device;  // returns its number
} Callbacks;
extern Callbacks callbacks;
void* allocator_malloc(int device, size_t bytes);
void* allocator_realloc(int device, void* address, size_t bytes);
void allocator_free(void* address);
void allocator_forget_core(void);

// fork.c
int fork_watch(void);
PyObject* fork_expect(PyObject* module, PyObject* unused);

// numpy.c
int numpy_import(void);
PyObject* numpy_call(PyObject* module, PyObject* args);
PyObject* numpy_device_of(PyObject* module, PyObject* array);
PyObject* numpy_block_of(PyObject* module, PyObject* array);
PyObject* numpy_move(PyObject* module, PyObject* args);
PyObject* numpy_take_over(PyObject* module, PyObject* view);

// numba.c
PyObject* numba_symbols(PyObject* module, PyObject* unused);

#endif
