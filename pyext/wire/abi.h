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
  // In a request only.
  ND_BIG_INT,  // address and length of its hexadecimal digits
  ND_SLICE,    // three values, each ND_INT or ND_NONE
  ND_ELLIPSIS,
  // In a reply only.
  ND_ERROR,  // two ND_TEXT: the kind, the message
  ND_INTERRUPTED,
};

typedef struct {
  int64_t function;
  const int64_t* request;
  int64_t request_words;
  // The core writes here, or if that is too small, to a block from malloc that
  // it puts here for the caller to free.
  int64_t* reply;
  int64_t reply_words;
} nd_call_frame;

// What a parent's core leaves for that of a forked child: a stream of words, in
// a block from malloc.
typedef struct {
  int64_t* words;
  int64_t count;
} nd_fork_snapshot;

#define ND_COUNTER_ROOM 16

// What the shim offers the core. Each function may be called on any thread.
typedef struct {
  void (*yield)(void);
  int (*interrupted)(void);
  void (*release_owner)(uintptr_t owner);
  int64_t counters[ND_COUNTER_ROOM];  // here, so that guests can add to them
  nd_fork_snapshot inherited;
  int opencl_lost;     // an ancestor started OpenCL
  int opencl_started;  // set by the core
} nd_host;

#endif
