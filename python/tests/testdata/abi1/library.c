// Stands in for a library that ndbridge 0.1.0 built, which is too large to keep.
// Everything here is as such a library has it compiled in, and so may never change.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t status;
  char* message;
} error;

typedef struct {
  uintptr_t handle;
  void* host;
  int64_t bytes, kind;
} block;

typedef struct tensor {
  uint32_t major, minor;
  void* manager;
  void (*deleter)(struct tensor*);
  uint64_t flags;
  char* data;
  int32_t device_type, device_id, rank;
  uint8_t type_code, type_bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  int64_t device;
  block memory;
  int64_t exclusive;
  uintptr_t owner;
  int64_t dims[2];
} tensor;

typedef struct {
  int64_t integer;
  double real, imaginary;
  char* text;
  tensor* array;
} value;

typedef struct {
  int64_t* counters;
  int64_t (*default_device)(void);
  int (*interrupted)(void);
  char* (*list_opencl)(error*);
  void (*open_opencl)(int64_t, uintptr_t*, uintptr_t*, error*);
  void (*allocate)(int64_t, block*, error*);
  void (*free)(int64_t, block*);
} table;

static table host;

const char nd_guest_stamp[] = "ndbridge guest ABI 1;";
void* nd_guest_preempt;

void nd_guest_attach(const table* offered, const char* cache_folder) { host = *offered; }
void nd_guest_collect(error* failure) {}
void nd_guest_halt(void) {}

#define JSON(...) #__VA_ARGS__

char* nd_guest_describe(void) {
  return strdup(JSON({"name": "old", "doc": "Package old is old.\n", "functions": [
    {"name": "Scale", "doc": "Scale scales.\n", "signature": "func Scale(x []float64, k float64) []float64",
     "names": ["x", "k"], "refusal": "",
     "parameters": [{"form": 2, "dtype": 12, "type": "[]float64"}, {"form": 0, "dtype": 12, "type": "float64"}],
     "results": [{"form": 2, "dtype": 12, "type": "[]float64"}]},
    {"name": "Echo", "doc": "", "signature": "func Echo(...)", "names": ["b", "u", "c", "s", "x"], "refusal": "",
     "parameters": [{"form": 0, "dtype": 1, "type": "bool"}, {"form": 0, "dtype": 9, "type": "uint64"},
                    {"form": 0, "dtype": 14, "type": "complex128"}, {"form": 1, "dtype": 0, "type": "string"},
                    {"form": 3, "dtype": 0, "type": "*bridge.Array"}],
     "results": [{"form": 0, "dtype": 1, "type": "bool"}, {"form": 0, "dtype": 9, "type": "uint64"},
                 {"form": 0, "dtype": 14, "type": "complex128"}, {"form": 1, "dtype": 0, "type": "string"},
                 {"form": 3, "dtype": 0, "type": "*bridge.Array"}]},
    {"name": "Devices", "doc": "", "signature": "func Devices() (int, string)", "names": [], "refusal": "",
     "parameters": null, "results": [{"form": 0, "dtype": 5, "type": "int"}, {"form": 1, "dtype": 0, "type": "string"}]},
    {"name": "Fail", "doc": "", "signature": "func Fail(status int) error", "names": ["status"], "refusal": "",
     "parameters": [{"form": 0, "dtype": 5, "type": "int"}], "results": null},
    {"name": "Generic", "doc": "", "signature": "func Generic[T any](x T)", "names": null,
     "parameters": null, "results": null, "refusal": "it is generic"}
  ]}));
}

static void delete_result(tensor* result) {
  host.free(0, &result->memory);
  free(result);
}

// Scales x in place, and returns a copy in the host's memory.
static void scale(value* values, error* failure) {
  const tensor* x = values[0].array;
  int64_t count = 1;
  for (int axis = 0; axis < x->rank; axis++) count *= x->shape[axis];
  if (count == 0) return;
  tensor* result = values[2].array = malloc(sizeof *result);
  *result = (tensor){1, 0, result, delete_result, .device_type = 1, .rank = 1, .type_code = 2, .type_bits = 64,
                     .lanes = 1, .shape = result->dims, .strides = result->dims + 1,
                     .memory.bytes = 8 * count, .exclusive = 1, .dims = {count, 1}};
  host.allocate(0, &result->memory, failure);
  double* elements = (double*)(x->data + x->byte_offset);
  for (int64_t i = 0; i < count; i++) elements[i] *= values[1].real;
  result->data = memcpy(result->memory.host, elements, 8 * count);
}

void nd_guest_call(int64_t function, value* values, error* failure) {
  if (function == 0) {
    scale(values, failure);
  } else if (function == 1) {
    values[5].integer = values[0].integer;
    values[6].integer = values[1].integer;
    values[7].real = values[2].real, values[7].imaginary = values[2].imaginary;
    values[8].integer = values[3].integer, values[8].text = strndup(values[3].text, values[3].integer);
    values[9].array = values[4].array, values[4].array = NULL;
  } else if (function == 2) {
    error ignored = {0};
    values[0].integer = host.default_device() + host.interrupted();
    values[1].text = host.list_opencl(&ignored);
    values[1].integer = strlen(values[1].text);
    free(ignored.message);
  } else {
    *failure = (error){values[0].integer, strdup("it failed")};
  }
}
