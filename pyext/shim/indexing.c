// Indexing as type slots. Integers, slices and markers on a plain array go
// straight to the core, and anything else to _array/indexing.py.
//
// One element of a cpu array is reached without entering Go, through a window:
// the address and strides that the core gave. Only a call into Go can move the
// memory or make a pending value read it, so a window holds until the next one
// begins, on any thread, and none is opened while one runs.
#include "shim.h"

#define MAX_ITEMS 8
#define ITEM_WORDS 7

typedef struct {
  PyObject* items[MAX_ITEMS];  // borrowed
  int count;
} Key;

static bool split(PyObject* self, PyObject* index, Key* key) {
  if (!is_plain_array(self) || ((Handle*)self)->ndim == 0 || !has_live_handle((Handle*)self)) return false;
  bool is_tuple = PyTuple_CheckExact(index);
  Py_ssize_t count = is_tuple ? PyTuple_Size(index) : 1;
  if (count > MAX_ITEMS) return false;
  key->count = (int)count;
  for (int i = 0; i < count; i++) key->items[i] = is_tuple ? PyTuple_GetItem(index, i) : index;
  return true;
}

// Reads an int, or an integer of NumPy's or an element, if it fits.
static bool integer_of(PyObject* item, int64_t* value) {
  if (PyLong_CheckExact(item)) {
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(item, &overflow);
    return !overflow;
  }
  if (PySlice_Check(item)) return false;
  Element element = element_of(item);
  *value = element_integer(&element);
  return dtype_kinds[element.dtype] == 'i' || (dtype_kinds[element.dtype] == 'u' && *value >= 0);
}

static bool open_window(Handle* array, bool writing) {
  if (array->window.epoch == gocall_epoch && (array->window.writable || !writing)) return true;
  if (gocalls_running || !core.call) return false;
  int64_t words[] = {(int64_t)array->handle, writing}, reply[INLINE_WORDS];
  call_raw(&(Call){ND_WINDOW, words, words + 2, .only_views = true}, reply);
  if (!reply[0]) return false;
  array->window.epoch = gocall_epoch;
  array->window.first = (char*)(intptr_t)reply[0];
  array->window.writable = writing;
  for (int axis = 0; axis < array->ndim; axis++) array->window.strides[axis] = reply[1 + axis];
  return true;
}

// Returns NULL unless the key names one element, in range, that a window shows.
static char* locate(Handle* array, const Key* key, bool writing) {
  if (key->count != array->ndim || array->ndim > INLINE_RANK || array->device != 0) return NULL;
  int64_t position[INLINE_RANK];
  for (int axis = 0; axis < array->ndim; axis++) {
    if (!integer_of(key->items[axis], &position[axis])) return NULL;
    if (position[axis] < 0) position[axis] += array->extents[axis];
    if (position[axis] < 0 || position[axis] >= array->extents[axis]) return NULL;
  }
  if (!open_window(array, writing)) return NULL;
  char* address = array->window.first;
  for (int axis = 0; axis < array->ndim; axis++) address += position[axis] * array->window.strides[axis];
  return address;
}

// A copy of a constant size is one instruction.
static void copy_element(void* to, const void* from, int dtype) {
  if (dtype_sizes[dtype] == 8) {
    memcpy(to, from, 8);
  } else {
    memcpy(to, from, dtype_sizes[dtype]);
  }
}

// Returns the end of the words, or NULL for the general path or with an exception.
static int64_t* put_items(int64_t* words, const Key* key) {
  for (int i = 0; i < key->count; i++) {
    PyObject* item = key->items[i];
    if (PySlice_Check(item)) {
      Py_ssize_t parts[3];
      if (PySlice_Unpack(item, &parts[0], &parts[1], &parts[2]) < 0) {
        // The general path words these errors.
        if (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError)) PyErr_Clear();
        return NULL;
      }
      *words++ = ND_SLICE;
      for (int part = 0; part < 3; part++) *words++ = ND_INT, *words++ = parts[part];
    } else if (item == Py_None || item == Py_Ellipsis) {
      *words++ = item == Py_None ? ND_NONE : ND_ELLIPSIS;
    } else if (!is_plain_array(item) && integer_of(item, &words[1])) {  // An array selects a copy.
      words[0] = ND_INT;
      words += 2;
    } else {
      return NULL;
    }
  }
  return words;
}

static PyObject* subscript(PyObject* self, PyObject* index) {
  Handle* array = (Handle*)self;
  Key key;
  if (!split(self, index, &key)) return PyObject_CallFunctionObjArgs(general.get_item, self, index, NULL);
  char* address = locate(array, &key, false);
  if (address) {
    Element element = {array->dtype_number};
    copy_element(element.bits, address, element.dtype);
    return element_new(&element);
  }
  int64_t words[1 + MAX_ITEMS * ITEM_WORDS], *end = put_items(words + 1, &key);
  if (!end) return PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(general.get_item, self, index, NULL);
  words[0] = (int64_t)array->handle;
  bool is_view = key.count < array->ndim;
  for (int i = 0; i < key.count; i++) {
    is_view |= PySlice_Check(key.items[i]) || key.items[i] == Py_None || key.items[i] == Py_Ellipsis;
  }
  Handle* found = (Handle*)call_send(&(Call){ND_INDEX, words, end, .takes_element = !is_view, .only_views = is_view});
  if (found) {
    found->is_scalar = !is_view;
    releases_allow_delay(found);
  }
  return (PyObject*)found;
}

// The general path warns when imaginary parts are dropped.
static bool drops_imaginary(Handle* array, PyObject* value) {
  if (PyFloat_CheckExact(value)) return false;
  int dtype = is_plain_array(value) ? ((Handle*)value)->dtype_number : element_of(value).dtype;
  return dtype_kinds[dtype] == 'c' && dtype_kinds[array->dtype_number] != 'c';
}

static int status_of(PyObject* result) {
  Py_XDECREF(result);
  return result ? 0 : -1;
}

static int assign_subscript(PyObject* self, PyObject* index, PyObject* value) {
  if (!value) {
    PyErr_SetString(PyExc_AttributeError, "__delitem__");
    return -1;
  }
  Handle* array = (Handle*)self;
  Key key;
  if (split(self, index, &key)) {
    Element element;
    char* address = element_as(value, array->dtype_number, &element) ? locate(array, &key, true) : NULL;
    if (address) {
      copy_element(address, element.bits, element.dtype);
      return 0;
    }
    int64_t words[1 + OPERAND_WORDS + MAX_ITEMS * ITEM_WORDS];
    words[0] = (int64_t)array->handle;
    int64_t* end = drops_imaginary(array, value) ? NULL : request_put_operand(words + 1, value);
    if (end && (end = put_items(end, &key))) return status_of(call_send(&(Call){ND_SET_INDEX, words, end}));
    if (PyErr_Occurred()) return -1;
  }
  return status_of(PyObject_CallFunctionObjArgs(general.set_item, self, index, value, NULL));
}

static Py_ssize_t length(PyObject* self) {
  if (((Handle*)self)->ndim > 0) return ((Handle*)self)->extents[0];
  PyErr_SetString(PyExc_TypeError, "len() of a 0-d array");
  return -1;
}

const PyType_Slot indexing_slots[] = {
    {Py_mp_subscript, subscript}, {Py_mp_ass_subscript, assign_subscript},
    {Py_mp_length, length},       {Py_sq_length, length},
    {0, NULL},
};
