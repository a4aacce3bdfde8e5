// The structures of DLPack 1.0, as its specification lays them out.
#ifndef NDBRIDGE_DLPACK_H
#define NDBRIDGE_DLPACK_H

#include <stdint.h>

#define DL_MAJOR_VERSION 1
#define DL_OPENCL 4

typedef struct {
  void* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t type_code, type_bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // in elements; NULL for C order
  uint64_t byte_offset;
} dl_tensor;

typedef struct dl_legacy {
  dl_tensor tensor;
  void* manager;
  void (*deleter)(struct dl_legacy*);
} dl_legacy;

typedef struct dl_versioned {
  uint32_t major, minor;
  void* manager;
  void (*deleter)(struct dl_versioned*);
  uint64_t flags;
  dl_tensor tensor;
} dl_versioned;

#endif
