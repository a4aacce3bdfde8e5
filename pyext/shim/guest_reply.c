// Turns a guest's items into Python's values.
#include "guest.h"

typedef struct {
  Guest* guest;
  nd_item* next;
} Reader;

static double double_of(int64_t bits) {
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static PyObject* decode(Reader* reader);

static PyObject* decode_sequence(Reader* reader, int64_t count, bool as_tuple) {
  PyObject* sequence = as_tuple ? PyTuple_New(count) : PyList_New(count);
  for (int64_t i = 0; sequence && i < count; i++) {
    PyObject* value = decode(reader);
    if (!value || (as_tuple ? PyTuple_SetItem : PyList_SetItem)(sequence, i, value) < 0) Py_CLEAR(sequence);
  }
  return sequence;
}

static PyObject* decode_dict(Reader* reader, int64_t count) {
  PyObject* dict = PyDict_New();
  for (int64_t i = 0; dict && i < count; i++) {
    PyObject* key = decode(reader);
    PyObject* value = key ? decode(reader) : NULL;
    if (!value || PyDict_SetItem(dict, key, value) < 0) Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(value);
  }
  if (dict && PyDict_Size(dict) < count) {
    PyErr_SetString(PyExc_ValueError,
                    "a Go map has distinct keys that are equal in Python, so a dict would lose some");
    Py_CLEAR(dict);
  }
  return dict;
}

static PyObject* decode_typed(Reader* reader, int32_t type) {
  PyObject* number = PyLong_FromLong(type);
  PyObject* maker = number ? PyObject_GetItem(reader->guest->makers, number) : NULL;
  PyObject* data = maker ? decode(reader) : NULL;
  PyObject* value = data ? PyObject_CallFunctionObjArgs(maker, data, NULL) : NULL;
  Py_XDECREF(number);
  Py_XDECREF(maker);
  Py_XDECREF(data);
  return value;
}

static PyObject* decode_array(nd_item* item) {
  PyObject* address = PyLong_FromVoidPtr(item->tensor);
  if (!address) return NULL;
  item->tensor = NULL;
  return PyObject_CallFunction(guest_settings.adopt_tensor, "N", address);
}

static PyObject* decode(Reader* reader) {
  nd_item* item = reader->next++;
  switch (item->tag) {
    case ND_ITEM_BOOL:
      return PyBool_FromLong((long)item->word);
    case ND_ITEM_INT:
      return PyLong_FromLongLong(item->word);
    case ND_ITEM_UINT:
      return PyLong_FromUnsignedLongLong((uint64_t)item->word);
    case ND_ITEM_FLOAT:
      return PyFloat_FromDouble(double_of(item->word));
    case ND_ITEM_COMPLEX:
      return PyComplex_FromDoubles(double_of(item->word), double_of(item->extra));
    case ND_ITEM_TEXT:
      return PyUnicode_DecodeUTF8((char*)item->extra, item->word, "replace");
    case ND_ITEM_BYTES:
      return PyBytes_FromStringAndSize((char*)item->extra, item->word);
    case ND_ITEM_ARRAY:
      return decode_array(item);
    case ND_ITEM_OBJECT: {
      PyObject* object = object_for(reader->guest, item->word, item->type);
      if (object) item->word = 0;
      return object;
    }
    case ND_ITEM_PYTHON:
      return Py_NewRef(owners_object(item->word));
    case ND_ITEM_LIST:
    case ND_ITEM_TUPLE:
      return decode_sequence(reader, item->word, item->tag == ND_ITEM_TUPLE);
    case ND_ITEM_DICT:
      return decode_dict(reader, item->word);
    case ND_ITEM_TYPED:
      return decode_typed(reader, item->type);
    default:
      Py_RETURN_NONE;
  }
}

PyObject* items_decode(Guest* guest, nd_item* items, int64_t count) {
  PyObject* value = count ? decode(&(Reader){guest, items}) : Py_NewRef(Py_None);
  for (nd_item* item = items; item < items + count; item++) {
    if (item->tag == ND_ITEM_TEXT || item->tag == ND_ITEM_BYTES) free((void*)item->extra);
    if (item->tag == ND_ITEM_OBJECT && item->word) guest->release(item->word, 1);
    if (item->tag == ND_ITEM_PYTHON) owners_queue_release(item->word);
    if (item->tensor) item->tensor->managed.deleter(&item->tensor->managed);
  }
  return value;
}
