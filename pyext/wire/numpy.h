// The start of the objects of NumPy's ABI 2, so that the build needs no NumPy.
#ifndef NDBRIDGE_NUMPY_H
#define NDBRIDGE_NUMPY_H

enum { DTYPE_HOLDS_OBJECTS = 1, DTYPE_LAST_BUILT_IN = 23 };
enum { ARRAY_C_CONTIGUOUS = 1, ARRAY_OWNS_DATA = 4, ARRAY_ALIGNED = 0x100, ARRAY_WRITEABLE = 0x400 };

typedef struct {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind, code, byte_order, unused;
  int number;
  uint64_t flags;
  Py_ssize_t itemsize;
} DType;

typedef struct {
  PyObject head;
  char* data;
  int ndim;
  Py_ssize_t *shape, *strides;
  PyObject* base;
  DType* dtype;
  int flags;
  void *weak_references, *buffer_info;
  PyObject* handler;
} Array;

#endif
