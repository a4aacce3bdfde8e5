// What the Go core offers ../sharedmem, the memory under ndbridge.shared.ndarray.
#ifndef NDBRIDGE_ALLOCATOR_H
#define NDBRIDGE_ALLOCATOR_H

#include <stdint.h>

// Memory of a device that the host may use.
typedef struct {
  char* start;
  int64_t bytes;
  uintptr_t buffer;  // its cl_mem, or zero on the cpu device
  int device;        // by number
  int pinned;        // it goes by DMA, and kernels may not use it
  int locked;        // a driver has pinned its pages, whether or not kernels may use it
} nd_shared_block;

// Both may be called on any thread, with or without the GIL. The first reads
// bytes and device, fills in the block, and leaves start NULL if it fails.
void nd_shared_allocate(nd_shared_block* block);
void nd_shared_free(nd_shared_block* block);

#endif
