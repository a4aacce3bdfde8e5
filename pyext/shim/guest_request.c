// Turns Python's values into items for a guest.
#include "guest.h"

#include "../wire/numpy.h"

#define MAX_RANK 64
// In the type of an item whose word is still a handle of the core's.
#define UNSETTLED (1 << 9)

// Reads a buffer's format as a DLPack type code, or -1 if it is not a number in
// native order.
static int type_code_of(const char* format) {
  if (format[0] == 'Z') return (format[1] == 'f' || format[1] == 'd') && !format[2] ? ND_DL_COMPLEX : -1;
  if (!format[0] || format[1]) return -1;
  if (strchr("efd", format[0])) return ND_DL_FLOAT;
  if (strchr("bhilq", format[0])) return ND_DL_INT;
  if (strchr("BHILQ", format[0])) return ND_DL_UINT;
  return format[0] == '?' ? ND_DL_BOOL : -1;
}

static void delete_ndarray(dl_versioned* managed) {
  nd_tensor* tensor = managed->manager;
  owners_queue_release(tensor->owner);
  free(tensor);
}

static bool can_lend(const Py_buffer* view, int code) {
  if (code < 0 || view->ndim > MAX_RANK) return false;
  if ((uintptr_t)view->buf % (code == ND_DL_COMPLEX ? view->itemsize / 2 : view->itemsize)) return false;
  for (int axis = 0; axis < view->ndim; axis++) {
    bool steps = view->len > 0 && view->shape[axis] > 1;
    if (steps && (view->strides[axis] % view->itemsize || !view->strides[axis])) return false;
  }
  return true;
}

static void describe(nd_tensor* made, const Py_buffer* view, int code) {
  dl_tensor* tensor = &made->managed.tensor;
  int64_t low = 0, high = view->itemsize;
  for (int axis = 0; axis < view->ndim; axis++) {
    tensor->shape[axis] = view->shape[axis];
    tensor->strides[axis] = view->strides[axis] / view->itemsize;
    *(view->strides[axis] < 0 ? &low : &high) += (view->shape[axis] - 1) * view->strides[axis];
  }
  tensor->device_type = ND_DL_CPU;
  tensor->type_code = code;
  tensor->type_bits = 8 * view->itemsize;
  if (view->len == 0) return;
  tensor->data = made->block.host = (char*)view->buf + low;
  tensor->byte_offset = -low;
  made->block.bytes = high - low;
}

static bool lend_ndarray(PyObject* array, nd_item* item) {
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS) < 0) {
    PyErr_Clear();
    return false;
  }
  int code = type_code_of(view.format);
  if (can_lend(&view, code)) {
    nd_tensor* tensor = nd_tensor_create(view.ndim, delete_ndarray);
    if (tensor && (tensor->owner = owners_hold(array))) {
      describe(tensor, &view, code);
      *item = (nd_item){ND_ITEM_ARRAY, .tensor = tensor};
    } else {
      free(tensor);
      PyErr_NoMemory();
    }
  }
  PyBuffer_Release(&view);
  return item->tensor != NULL;
}

// The buffer protocol would take longer than the rest of the call.
static bool slice_ndarray(const Array* array, int type, nd_item* item) {
  const DType *given = array->dtype, *wanted = (DType*)settings.dtypes[type & ~ND_READ_ONLY];
  int needs = ARRAY_C_CONTIGUOUS | ARRAY_ALIGNED | (type & ND_READ_ONLY ? 0 : ARRAY_WRITEABLE);
  char native = PY_LITTLE_ENDIAN ? '<' : '>';
  if ((array->flags & needs) != needs || given->number > DTYPE_LAST_BUILT_IN || given->kind != wanted->kind ||
      given->itemsize != wanted->itemsize ||
      (given->byte_order != wanted->byte_order && given->byte_order != native)) {
    return false;
  }
  *item = (nd_item){ND_ITEM_SLICE, type, 1, (intptr_t)array->data};
  for (int axis = 0; axis < array->ndim; axis++) item->word *= array->shape[axis];
  return true;
}

// The core makes the tensor later, when the GIL has been released.
static bool defer_array(Items* items, Handle* array, int needs, nd_item deferred, nd_item* item) {
  if (array_store(array) < 0 || array->generation < oldest_generation) return false;
  if (!core.call && core_open() < 0) return false;
  if (!core.can_lend(array->handle, needs)) return false;
  *item = deferred;
  item->type |= UNSETTLED;
  item->word = (int64_t)array->handle;
  return items->unsettled = true;
}

static bool encode_slice(Items* items, PyObject* object, int type, nd_item* item) {
  if (Py_TYPE(object) == guest_settings.ndarray) return slice_ndarray((Array*)object, type, item);
  int needs = ND_LEND_AS_SLICE | (type & ND_READ_ONLY ? 0 : ND_LEND_WRITABLE);
  return PyObject_TypeCheck(object, settings.array_class) &&
         ((Handle*)object)->dtype == settings.dtypes[type & ~ND_READ_ONLY] &&
         defer_array(items, (Handle*)object, needs, (nd_item){ND_ITEM_SLICE, type}, item);
}

static bool encode_array(Items* items, PyObject* object, int needs, nd_item* item) {
  if (Py_TYPE(object) == guest_settings.ndarray) return lend_ndarray(object, item);
  return PyObject_TypeCheck(object, settings.array_class) &&
         defer_array(items, (Handle*)object, needs, (nd_item){ND_ITEM_ARRAY}, item);
}

// Returns false, with no exception set, for a number that does not fit.
static inline bool encode_number(int tag, PyObject* object, nd_item* item) {
  double real = 0, imaginary = 0;
  *item = (nd_item){tag};
  if (tag == ND_ITEM_INT) {
    item->word = PyLong_AsLongLong(object);
  } else if (tag == ND_ITEM_UINT) {
    item->word = (int64_t)PyLong_AsUnsignedLongLong(object);
  } else {
    bool is_complex = tag == ND_ITEM_COMPLEX && PyComplex_Check(object);
    real = is_complex ? PyComplex_RealAsDouble(object) : PyFloat_AsDouble(object);
    if (is_complex) imaginary = PyComplex_ImagAsDouble(object);
    memcpy(&item->word, &real, sizeof real);
    memcpy(&item->extra, &imaginary, sizeof imaginary);
  }
  if ((item->word != -1 && real != -1) || !PyErr_Occurred()) return true;
  PyErr_Clear();
  return false;
}

static bool encode_text(PyObject* text, nd_item* item) {
  Py_ssize_t length = 0;
  const char* start = PyUnicode_AsUTF8AndSize(text, &length);
  *item = (nd_item){ND_ITEM_TEXT, 0, length, (intptr_t)start};
  return start != NULL;
}

static bool encode_object(Guest* guest, PyObject* object, nd_item* item) {
  GuestObject* held = (GuestObject*)object;
  if (held->guest != guest || held->generation != generation) return false;
  *item = (nd_item){ND_ITEM_OBJECT, 0, held->handle};
  return true;
}

void items_init(Items* items) {
  items->first = items->room;
  items->count = 0;
  items->capacity = INLINE_ITEMS;
  items->unsettled = false;
}

static bool grow(Items* items) {
  nd_item* old = items->first == items->room ? NULL : items->first;
  nd_item* grown = realloc(old, 2 * items->capacity * sizeof *grown);
  if (!grown) return PyErr_NoMemory();
  if (!old) memcpy(grown, items->room, sizeof items->room);
  items->first = grown;
  items->capacity *= 2;
  return true;
}

// Adds a nil item, which stays where it is only until the next is added.
static inline nd_item* add(Items* items) {
  if (items->count == items->capacity && !grow(items)) return NULL;
  items->first[items->count] = (nd_item){ND_ITEM_NIL};
  return &items->first[items->count++];
}

bool items_add_plain(Items* items, Guest* guest, const Slot* slot, PyObject* object) {
  nd_item* item = add(items);
  if (!item) return false;
  if (object == Py_None) return slot->nilable;
  bool integer = PyLong_CheckExact(object);
  switch (slot->tag) {
    case ND_ITEM_BOOL:
      *item = (nd_item){ND_ITEM_BOOL, 0, object == Py_True};
      return PyBool_Check(object);
    case ND_ITEM_INT:
    case ND_ITEM_UINT:
      return (integer || PyLong_Check(object)) && encode_number(slot->tag, object, item);
    case ND_ITEM_FLOAT:
    case ND_ITEM_COMPLEX:
      return (integer || PyFloat_Check(object) ||
              (slot->tag == ND_ITEM_COMPLEX && PyComplex_Check(object))) &&
             encode_number(slot->tag, object, item);
    case ND_ITEM_TEXT:
      return PyUnicode_Check(object) && encode_text(object, item);
    case ND_ITEM_SLICE:
      if (slot->takes_bytes && PyBytes_Check(object)) {
        int64_t length = PyBytes_Size(object), start = (intptr_t)PyBytes_AsString(object);
        *item = (nd_item){slot->read_only ? ND_ITEM_SLICE : ND_ITEM_BYTES, slot->dtype | ND_READ_ONLY, length,
                          start};
        return true;
      }
      return encode_slice(items, object, slot->dtype | (slot->read_only ? ND_READ_ONLY : 0), item);
    case ND_ITEM_ARRAY:
      return encode_array(items, object, ND_LEND_WRITABLE, item);
    case ND_ITEM_OBJECT:
      return PyObject_TypeCheck(object, guest_object_type) && encode_object(guest, object, item);
    default:
      return false;
  }
}

static int refuse(PyObject* object) {
  if (PyErr_Occurred()) return -1;
  if (!PyObject_TypeCheck(object, guest_object_type)) {
    PyErr_Format(PyExc_TypeError, "this %R cannot cross to Go", Py_TYPE(object));
  } else if (((GuestObject*)object)->generation == generation) {
    PyErr_Format(PyExc_TypeError,
                 "this %R belongs to another library: load both packages in one call, "
                 "as nd.go.load([first, second])",
                 Py_TYPE(object));
  } else {
    PyErr_Format(PyExc_RuntimeError,
                 "this %R was inherited through a fork, which Go's objects do not survive: "
                 "pass it to the child as an argument, so that it is pickled, or make it there",
                 Py_TYPE(object));
  }
  return -1;
}

static int add_value(Items* items, Guest* guest, PyObject* value, int depth);

// A pair is the number of a type and a value, or else an array and the type of a slice item.
static int add_pair(Items* items, Guest* guest, PyObject* pair, nd_item* item, int depth) {
  PyObject *first = PyTuple_GetItem(pair, 0), *second = PyTuple_GetItem(pair, 1);
  long number = PyLong_AsLong(PyLong_Check(first) ? first : second), dtype = number & ~ND_READ_ONLY;
  if (number == -1 && PyErr_Occurred()) return -1;
  if (!PyLong_Check(first)) {
    return dtype > 0 && dtype < DTYPE_COUNT && encode_slice(items, first, (int)number, item) ? 0
                                                                                             : refuse(first);
  }
  *item = (nd_item){ND_ITEM_TYPED, (int32_t)number};
  return add_value(items, guest, second, depth + 1);
}

static int add_callback(Guest* guest, PyObject* callable, nd_item* item) {
  PyObject* both = PyTuple_Pack(2, guest->capsule, callable);
  uintptr_t owner = both ? owners_hold(both) : 0;
  Py_XDECREF(both);
  *item = (nd_item){ND_ITEM_PYTHON, 0, (int64_t)owner};
  return owner ? 0 : (PyErr_NoMemory(), -1);
}

static int add_value(Items* items, Guest* guest, PyObject* value, int depth) {
  // Python has checked the limits, on values that were not yet wrapped in pairs and lists.
  if (depth > 4 * ND_MOST_LEVELS || items->count > 4 * ND_MOST_ITEMS) {
    PyErr_Format(PyExc_ValueError, "a value is beyond the limit of %d levels or %d values", ND_MOST_LEVELS,
                 ND_MOST_ITEMS);
    return -1;
  }
  nd_item* item = add(items);
  if (!item) return -1;
  bool encoded = true;
  if (value == Py_None) return 0;
  if (PyBool_Check(value)) {
    *item = (nd_item){ND_ITEM_BOOL, 0, value == Py_True};
  } else if (PyLong_Check(value)) {
    encoded = encode_number(ND_ITEM_INT, value, item) || encode_number(ND_ITEM_UINT, value, item);
  } else if (PyFloat_Check(value) || PyComplex_Check(value)) {
    encoded = encode_number(PyFloat_Check(value) ? ND_ITEM_FLOAT : ND_ITEM_COMPLEX, value, item);
  } else if (PyUnicode_Check(value)) {
    encoded = encode_text(value, item);
  } else if (PyBytes_Check(value)) {
    *item = (nd_item){ND_ITEM_BYTES, 0, PyBytes_Size(value), (intptr_t)PyBytes_AsString(value)};
  } else if (PyList_Check(value)) {
    Py_ssize_t count = PyList_Size(value);
    *item = (nd_item){ND_ITEM_LIST, 0, count};
    for (Py_ssize_t i = 0; i < count; i++) {
      PyObject* element = PyList_GetItem(value, i);
      if (!element || add_value(items, guest, element, depth + 1) < 0) return -1;
    }
  } else if (PyTuple_Check(value) && PyTuple_Size(value) == 2) {
    return add_pair(items, guest, value, item, depth);
  } else if (PyObject_TypeCheck(value, guest_object_type)) {
    encoded = encode_object(guest, value, item);
  } else if (PyCallable_Check(value)) {
    return add_callback(guest, value, item);
  } else {
    encoded = encode_array(items, value, 0, item);
  }
  return encoded ? 0 : refuse(value);
}

int items_add_converted(Items* items, Guest* guest, PyObject* value) {
  return add_value(items, guest, value, 0);
}

void items_settle(Items* items, nd_error* error) {
  for (int64_t i = 0; items->unsettled && i < items->count; i++) {
    nd_item* item = &items->first[i];
    if ((item->tag != ND_ITEM_SLICE && item->tag != ND_ITEM_ARRAY) || !(item->type & UNSETTLED)) continue;
    core.lend((uint64_t)item->word, &item->tensor, error);
    if (error->status) return;
    const dl_tensor* tensor = &item->tensor->managed.tensor;
    item->type &= ~UNSETTLED;
    item->extra = (intptr_t)tensor->data + tensor->byte_offset;
    item->word = 1;
    for (int axis = 0; axis < tensor->rank; axis++) item->word *= tensor->shape[axis];
  }
}

void items_clear(Items* items) {
  for (nd_item* item = items->first; item < items->first + items->count; item++) {
    if (item->tensor) item->tensor->managed.deleter(&item->tensor->managed);
    if (item->tag == ND_ITEM_PYTHON && item->word) owners_queue_release(item->word);
  }
  if (items->first != items->room) free(items->first);
}
