// The boundary of a guest: a Go library that nd.go.load opens, and a second Go
// runtime beside the core. Guests are shipped prebuilt, so any change here, or
// in what a guest exports or says of itself, needs a new ND_GUEST_ABI.
#ifndef NDBRIDGE_CROSSING_H
#define NDBRIDGE_CROSSING_H

#include <stdint.h>
#include <stdlib.h>

#include "../wire/dlpack.h"

#define ND_GUEST_ABI 1

enum nd_status { ND_OK, ND_FAILED, ND_NO_MEMORY, ND_OUT_OF_RANGE, ND_STOPPED };

typedef struct {
  int64_t status;
  char* message;  // from malloc, for the receiver to free
} nd_error;

// A block of a device's memory, as in internal/backend.
typedef struct {
  uintptr_t handle;
  void* host;
  int64_t bytes, kind;
} nd_block;

// A DLPack tensor, followed by what DLPack cannot say.
typedef struct {
  dl_versioned managed;
  int64_t device;     // its Number: see device.go
  nd_block block;     // that the elements lie in, from byte_offset on
  int64_t exclusive;  // the producer can no longer reach the block
  uintptr_t owner;    // the deleter's own business
  int64_t dims[];     // the shape, then the strides
} nd_tensor;

// Returns NULL if there is no memory.
static inline nd_tensor* nd_tensor_create(int rank, void (*deleter)(dl_versioned*)) {
  nd_tensor* made = malloc(sizeof *made + 2 * rank * sizeof(int64_t));
  if (!made) return NULL;
  dl_tensor tensor = {.rank = rank, .lanes = 1, .shape = made->dims, .strides = made->dims + rank};
  *made = (nd_tensor){.managed = {DL_MAJOR_VERSION, 0, made, deleter, 0, tensor}};
  return made;
}

// The values of DLPack's that a tensor uses here.
enum { ND_DL_CPU = 1, ND_DL_OPENCL = 4, ND_DL_READ_ONLY = 1 };
enum { ND_DL_INT, ND_DL_UINT, ND_DL_FLOAT, ND_DL_COMPLEX = 5, ND_DL_BOOL };

enum nd_form { ND_NUMBER, ND_STRING, ND_SLICE_OF, ND_ANY_ARRAY };

// An argument or a result, read as the function's description says. The
// receiver deletes a tensor. The text of a result comes from malloc.
typedef struct {
  int64_t integer;  // also a bool, the bits of a uint64, or the length of text
  double real, imaginary;
  char* text;
  nd_tensor* tensor;
} nd_value;

// What the host offers a guest, so that the process has one set of devices,
// pools and counters. Each function may be called on any thread, and none waits
// for the core's own work. A position is a device's place among all devices.
typedef struct {
  int64_t* counters;
  // Returns a number, or -1 if Python has not chosen yet.
  int64_t (*default_device)(void);
  int (*interrupted)(void);
  // Returns JSON from malloc, and may also report why devices are missing.
  char* (*list_opencl)(nd_error* error);
  void (*open_opencl)(int64_t position, uintptr_t* context, uintptr_t* queue, nd_error* error);
  // Fills in a block whose bytes and kind are set.
  void (*allocate)(int64_t position, nd_block* block, nd_error* error);
  void (*free)(int64_t position, nd_block* block);
} nd_table;

#endif
