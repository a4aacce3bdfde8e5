// NumPy's side: an allocation handler (NEP 49) for each device, and the changes
// of an array's memory that Python code cannot make.
#include "shared.h"

#include "../wire/numpy.h"

// The parts of NumPy's ABI 2 that we use, so that the build needs no NumPy.
#define NUMPY_ABI 0x02000000
enum { API_ABI_VERSION = 0, API_ARRAY_TYPE = 2, API_SET_HANDLER = 304 };

typedef struct {
  char name[127];
  uint8_t version;
  intptr_t device;
  void* (*malloc)(intptr_t device, size_t bytes);
  void* (*calloc)(intptr_t device, size_t count, size_t itemsize);
  void* (*realloc)(intptr_t device, void* address, size_t bytes);
  void (*free)(intptr_t device, void* address, size_t bytes);
} Handler;

static PyTypeObject* array_type;
static PyObject* (*set_handler)(PyObject* handler);  // returns the previous one
static PyObject* handlers;                           // by device number

int numpy_import(void) {
  PyObject* numpy = PyImport_ImportModule("numpy._core._multiarray_umath");
  PyObject* capsule = numpy ? PyObject_GetAttrString(numpy, "_ARRAY_API") : NULL;
  void** api = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
  Py_XDECREF(capsule);
  Py_XDECREF(numpy);
  if (!api) return -1;
  if (((unsigned (*)(void))api[API_ABI_VERSION])() != NUMPY_ABI) {
    PyErr_SetString(PyExc_ImportError, "ndbridge.shared needs NumPy 2, whose ABI it was built for");
    return -1;
  }
  array_type = api[API_ARRAY_TYPE];
  set_handler = api[API_SET_HANDLER];
  handlers = PyDict_New();
  return handlers ? 0 : -1;
}

static void* handler_malloc(intptr_t device, size_t bytes) { return allocator_malloc(device, bytes); }

static void* handler_calloc(intptr_t device, size_t count, size_t itemsize) {
  size_t bytes;
  void* address = __builtin_mul_overflow(count, itemsize, &bytes) ? NULL : allocator_malloc(device, bytes);
  return address ? memset(address, 0, bytes) : NULL;
}

static void* handler_realloc(intptr_t device, void* address, size_t bytes) {
  return allocator_realloc(device, address, bytes);
}

static void handler_free(intptr_t device, void* address, size_t bytes) { allocator_free(address); }

// Returns a borrowed reference. A handler is never freed.
static PyObject* handler_for(PyObject* device) {
  PyObject* capsule = PyDict_GetItem(handlers, device);
  if (capsule) return capsule;
  long number = PyLong_AsLong(device);
  if (number == -1 && PyErr_Occurred()) return NULL;
  Handler* handler = malloc(sizeof *handler);
  if (!handler) return PyErr_NoMemory();
  *handler = (Handler){"ndbridge", 1, number, handler_malloc, handler_calloc, handler_realloc, handler_free};
  capsule = PyCapsule_New(handler, "mem_handler", NULL);
  bool kept = capsule && PyDict_SetItem(handlers, device, capsule) == 0;
  Py_XDECREF(capsule);
  if (!kept) free(handler);
  return kept ? capsule : NULL;
}

// In C, so that no KeyboardInterrupt can leave the handler in place.
PyObject* numpy_call(PyObject* module, PyObject* args) {
  PyObject *device, *function, *positional, *keywords = NULL;
  if (!PyArg_ParseTuple(args, "OOO!|O!", &device, &function, &PyTuple_Type, &positional, &PyDict_Type,
                        &keywords)) {
    return NULL;
  }
  PyObject* handler = handler_for(device);
  PyObject* previous = handler ? set_handler(handler) : NULL;
  if (!previous) return NULL;
  PyObject* result = PyObject_Call(function, positional, keywords);
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  Py_XDECREF(set_handler(previous));
  Py_DECREF(previous);
  PyErr_Restore(type, value, traceback);
  return result;
}

static bool is_array(PyObject* object) { return object && PyObject_TypeCheck(object, array_type); }

// The bytes that the elements fill, and the range around data that they reach.
typedef struct {
  Py_ssize_t bytes, low, high;
} Extent;

static Extent extent_of(const Array* array) {
  Extent extent = {array->dtype->itemsize, 0, array->dtype->itemsize};
  for (int axis = 0; axis < array->ndim; axis++) {
    Py_ssize_t reach = (size_t)(array->shape[axis] - 1) * array->strides[axis];
    *(reach < 0 ? &extent.low : &extent.high) += reach;
    extent.bytes *= array->shape[axis];
  }
  return extent.bytes ? extent : (Extent){0};
}

// The first element decides, since NumPy sets a transpose's strides only after
// __array_finalize__.
static bool find_block(PyObject* object, Block* block) {
  if (!is_array(object)) return false;
  Array* array = (Array*)object;
  if (extent_of(array).bytes) return blocks_find(array->data, block);
  // An empty view may point anywhere, and most often just past its block.
  return find_block(array->base, block) || blocks_find(array->data, block) ||
         blocks_find(array->data - 1, block);
}

PyObject* numpy_device_of(PyObject* module, PyObject* array) {
  Block block;
  return find_block(array, &block) ? PyLong_FromLong(block.memory.device) : Py_NewRef(Py_None);
}

PyObject* numpy_block_of(PyObject* module, PyObject* array) {
  Block block;
  if (!find_block(array, &block)) Py_RETURN_NONE;
  return Py_BuildValue("ikkNO", block.memory.device, (unsigned long)block.memory.start,
                       (unsigned long)block.memory.buffer, PyBool_FromLong(block.memory.pinned),
                       block.lease ? block.lease : Py_None);
}

#define SWAP(a, b)            \
  do {                        \
    __typeof__(a) held = (a); \
    (a) = (b);                \
    (b) = held;               \
  } while (0)

static void swap_ownership(Array* a, Array* b) {
  int differing = (a->flags ^ b->flags) & ARRAY_OWNS_DATA;
  a->flags ^= differing;
  b->flags ^= differing;
  SWAP(a->handler, b->handler);
}

PyObject* numpy_move(PyObject* module, PyObject* args) {
  Array *array, *home;
  if (!PyArg_ParseTuple(args, "O!O!", array_type, &array, array_type, &home)) return NULL;
  Extent extent = extent_of(array);
  bool borrows_objects = array->dtype->flags & DTYPE_HOLDS_OBJECTS && !(array->flags & ARRAY_OWNS_DATA);
  if (extent.low < 0 || extent.high > extent.bytes || extent_of(home).bytes != extent.bytes ||
      borrows_objects) {
    Py_RETURN_FALSE;
  }
  memcpy(home->data, array->data, extent.high);
  SWAP(array->data, home->data);
  SWAP(array->base, home->base);
  swap_ownership(array, home);
  Py_RETURN_TRUE;
}

PyObject* numpy_take_over(PyObject* module, PyObject* object) {
  Array* view = (Array*)object;
  if (!is_array(object) || !is_array(view->base) || Py_REFCNT(view->base) != 1) Py_RETURN_NONE;
  Array* base = (Array*)view->base;
  Block block;
  if (!blocks_find(base->data, &block)) Py_RETURN_NONE;
  if (base->flags & ARRAY_OWNS_DATA && !base->base && base->data == view->data &&
      base->dtype == view->dtype && extent_of(base).bytes == extent_of(view).bytes &&
      !(base->dtype->flags & DTYPE_HOLDS_OBJECTS)) {
    swap_ownership(view, base);
    Py_CLEAR(view->base);
  }
  Py_RETURN_NONE;
}
