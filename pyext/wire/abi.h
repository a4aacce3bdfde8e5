// The boundary between the C shim and the Go core.
//
// A call passes its arguments as one stream of 64-bit words, and gets its
// result back as another. Each value is a tag followed by the words shown.
#ifndef NDBRIDGE_ABI_H
#define NDBRIDGE_ABI_H

#include <stdint.h>

enum nd_tag {
  ND_NONE,
  ND_BOOL,     // 0 or 1
  ND_INT,      // value
  ND_FLOAT,    // bits
  ND_COMPLEX,  // bits, bits
  ND_DTYPE,    // number
  ND_TUPLE,    // count, then that many values
  // In a request: address, length, and for ND_BYTES whether it is writable.
  // In a reply: length, then the bytes, padded to whole words.
  ND_TEXT,
  ND_BYTES,
  // In a request: handle. In a reply: handle, device, dtype, rank, extents.
  ND_ARRAY,
  // A 0-d cpu array that is carried by value: dtype, bits, bits.
  ND_ELEMENT,
  // In a request only.
  ND_TYPED,    // one of NumPy's scalars: dtype, bits, bits
  ND_BIG_INT,  // address and length of its hexadecimal digits
  ND_SLICE,    // three values, each ND_INT or ND_NONE
  ND_ELLIPSIS,
  // A view that has no handle: its base's, whether its axes are reversed, a count,
  // and that many cuts of three words, as in internal/layout.
  ND_VIEW,
  // In a reply only.
  ND_ERROR,  // two ND_TEXT: the kind, the message
  ND_INTERRUPTED,
  ND_LOAN,  // the handle that ends a loan of memory
};

// The functions that loops call. They have fixed numbers, below those that
// nd_find gives, and their requests start with no count.
enum nd_direct {
  ND_NO_FUNCTION = -1,
  ND_APPLY = -2,       // operation, then the operands
  ND_APPLY_INTO = -3,  // operation, then the array to write and the operands
  ND_INDEX = -4,       // the array, then the items
  ND_SET_INDEX = -5,   // the array, then the value and the items
  ND_STORE = -6,       // an ND_ELEMENT or an ND_VIEW; gives it as an ND_ARRAY
  // handle, and whether to write; gives the bare address of the first element, or
  // zero, and then the strides in bytes
  ND_WINDOW = -7,
  ND_RELEASE = -8,  // nothing but the frame's releases
  ND_ASSIGN = -9,   // the array, then the value
  ND_COPY = -10,    // the array
  ND_MATMUL = -11,  // two arrays
};

typedef struct {
  int64_t function;
  const int64_t* request;
  int64_t request_words;
  // The core writes here, or if that is too small, to a block from malloc that
  // it puts here for the caller to free.
  int64_t* reply;
  int64_t reply_words;
  // Handles to release before the function runs.
  const int64_t* released;
  int64_t released_count;
  int64_t takes_element;  // the result may be an ND_ELEMENT
  int64_t kept_windows;   // set by the core, if the call ended no window
} nd_call_frame;

// What a parent's core leaves for that of a forked child: a stream of words, in
// a block from malloc.
typedef struct {
  int64_t* words;
  int64_t count;
} nd_fork_snapshot;

#define ND_COUNTER_ROOM 16
// The counters that the shim adds to.
enum nd_counter {
  ND_DOWNLOADS = 1,
  ND_BYTES_DOWNLOADED = 3,
  ND_KERNELS_LAUNCHED = 4,
  ND_LIVE_BUFFERS = 6,
  ND_LIVE_BYTES = 7,
};

// What the shim offers the core. Each function may be called on any thread.
typedef struct {
  void (*yield)(void);
  int (*interrupted)(void);
  void (*release_owner)(uintptr_t owner);
  int64_t counters[ND_COUNTER_ROOM];  // here, so that guests can add to them
  nd_fork_snapshot inherited;
  int opencl_lost;     // an ancestor started OpenCL
  int opencl_started;  // set by the core
  const char* (*line)(void);  // that made the current call, while a profile records; else NULL
} nd_host;

#endif
