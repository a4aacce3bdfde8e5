// The boundary of a guest: a Go library that nd.go.load opens, and a second Go
// runtime beside the core. Guests are shipped prebuilt, so any change here, or
// in what a guest exports or says of itself, needs a new ND_GUEST_ABI, and the
// shim must go on serving the older ones. nd_table may only grow at its end.
#ifndef NDBRIDGE_CROSSING_H
#define NDBRIDGE_CROSSING_H

#include <stdint.h>
#include <stdlib.h>

#include "../wire/dlpack.h"

#define ND_GUEST_ABI 2

enum nd_status { ND_OK, ND_FAILED, ND_NO_MEMORY, ND_OUT_OF_RANGE, ND_STOPPED, ND_WRONG_TYPE, ND_WRONG_VALUE };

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
enum { ND_DL_CPU = 1, ND_DL_CUDA = 2, ND_DL_OPENCL = 4, ND_DL_READ_ONLY = 1 };
enum { ND_DL_INT, ND_DL_UINT, ND_DL_FLOAT, ND_DL_COMPLEX = 5, ND_DL_BOOL };

// Values cross as a stream of items, each container before its contents. The
// comments say what word and extra hold.
enum nd_item_tag {
  ND_ITEM_NIL,
  ND_ITEM_BOOL,     // 0 or 1
  ND_ITEM_INT,      // the value
  ND_ITEM_UINT,     // its bits
  ND_ITEM_FLOAT,    // its bits
  ND_ITEM_COMPLEX,  // the bits of each part
  // Length and address. From a guest, the memory is from malloc, for the host to free.
  ND_ITEM_TEXT,
  ND_ITEM_BYTES,
  // Only to a guest: count and address of host memory. type is a dtype, and may have ND_READ_ONLY.
  ND_ITEM_SLICE,
  ND_ITEM_ARRAY,   // in tensor, which the receiver takes by clearing it
  ND_ITEM_OBJECT,  // a handle. From a guest: one more reference, and type is the class
  ND_ITEM_PYTHON,  // an owner of a Python object, which the receiver takes by clearing it
  ND_ITEM_LIST,    // the number of values that follow
  ND_ITEM_TUPLE,   // likewise, only from a guest
  ND_ITEM_DICT,    // the number of pairs that follow, only from a guest
  ND_ITEM_TYPED,   // one value follows, and type is its Go type
};
enum { ND_READ_ONLY = 1 << 8 };
// Of the containers in one call.
enum { ND_MOST_LEVELS = 100, ND_MOST_ITEMS = 1 << 24 };

typedef struct {
  int32_t tag, type;
  int64_t word, extra;
  nd_tensor* tensor;
} nd_item;

// One call, in either direction.
typedef struct {
  int64_t target;  // the number of a guest's function, or the owner of a callback
  nd_item* request;
  int64_t request_count;
  // A guest writes here, or if the count is too small, to a block from malloc
  // that it puts here. After a failure the reply describes that.
  nd_item* reply;
  int64_t reply_count;
  int64_t status;
  uintptr_t thread;     // pthread_self() of the caller
  int64_t main_thread;  // whether Ctrl-C concerns this call
  int64_t unattended;   // nobody could take a callback's exception, so the host prints it
  void* state;          // the host's, between call_back and end_call_back
} nd_frame;

// What the core's can_lend is asked for.
enum { ND_LEND_AS_SLICE = 1, ND_LEND_WRITABLE = 2 };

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

  // From ABI 2.
  // Whether Ctrl-C has been pressed during the main thread's call. It clears nothing.
  int (*interrupt_pending)(void);
  // Calls Python, and so waits for the GIL. The reply is valid until end_call_back.
  void (*call_back)(nd_frame* frame);
  void (*end_call_back)(nd_frame* frame);
  void (*give_back)(uintptr_t owner);
  // Starts the CUDA driver, and returns a list of paths, from malloc, of NVIDIA's libraries.
  char* (*start_cuda)(nd_error* error);
} nd_table;

#endif
