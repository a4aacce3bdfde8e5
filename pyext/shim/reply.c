// Turns the words of a result into Python objects.
#include "shim.h"

typedef struct {
  const int64_t* next;
  PyObject* parent;
} Reply;

static double next_double(Reply* reply) {
  double number;
  memcpy(&number, reply->next++, sizeof number);
  return number;
}

static int finalize(PyObject* array, PyObject* parent) {
  if (!PyObject_HasAttrString((PyObject*)Py_TYPE(array), "__array_finalize__")) return 0;
  PyObject* result = PyObject_CallMethod(array, "__array_finalize__", "(O)", parent);
  Py_XDECREF(result);
  return result ? 0 : -1;
}

PyObject* tuple_of(const int64_t* dims, int rank) {
  PyObject* tuple = PyTuple_New(rank);
  for (int axis = 0; tuple && axis < rank; axis++) {
    PyObject* item = PyLong_FromLongLong(dims[axis]);
    if (!item || PyTuple_SetItem(tuple, axis, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static int describe(Handle* array, const int64_t* extents) {
  for (int axis = 0; axis < array->ndim; axis++) {
    array->size *= extents[axis];
    if (axis < INLINE_RANK) array->extents[axis] = extents[axis];
  }
  if (array->ndim <= INLINE_RANK) return 0;
  return (array->shape = tuple_of(extents, array->ndim)) ? 0 : -1;
}

static PyObject* decode_array(Reply* reply, bool wanted) {
  const int64_t* words = reply->next;
  reply->next += 4 + words[3];
  PyTypeObject* class = reply->parent ? Py_TYPE(reply->parent) : settings.array_class;
  Handle* array = wanted ? array_new(class, (int)words[2]) : NULL;
  if (!array) {
    core.release((uint64_t)words[0]);
    return NULL;
  }
  array->handle = (uint64_t)words[0];
  array->device = (int)words[1];
  array->ndim = (int)words[3];
  if (describe(array, words + 4) < 0 || (reply->parent && finalize((PyObject*)array, reply->parent) < 0)) {
    Py_CLEAR(array);
  }
  return (PyObject*)array;
}

// After a failure the rest of a reply is not wanted, but is still read, to
// release the arrays in it.
static PyObject* decode(Reply* reply, bool wanted) {
  int64_t tag = *reply->next++;
  switch (tag) {
    case ND_ARRAY:
      return decode_array(reply, wanted);
    case ND_ELEMENT:
      reply->next += 3;
      return element_new(&(Element){(int)reply->next[-3], {reply->next[-2], reply->next[-1]}});
    case ND_LOAN:
      return dlpack_loan((uint64_t)*reply->next++);
    case ND_BOOL:
      return PyBool_FromLong((long)*reply->next++);
    case ND_INT:
      return PyLong_FromLongLong(*reply->next++);
    case ND_FLOAT:
      return PyFloat_FromDouble(next_double(reply));
    case ND_COMPLEX: {
      double real = next_double(reply);
      return PyComplex_FromDoubles(real, next_double(reply));
    }
    case ND_DTYPE:
      return Py_NewRef(settings.dtypes[*reply->next++]);
    case ND_TEXT:
    case ND_BYTES: {
      int64_t length = *reply->next++;
      const char* start = (const char*)reply->next;
      reply->next += (length + 7) / 8;
      if (!wanted) return NULL;
      return tag == ND_TEXT ? PyUnicode_DecodeUTF8(start, length, "replace")
                            : PyBytes_FromStringAndSize(start, length);
    }
    case ND_TUPLE:
    case ND_ERROR: {
      int64_t count = tag == ND_ERROR ? 2 : *reply->next++;
      PyObject* tuple = wanted ? PyTuple_New(count) : NULL;
      for (int64_t i = 0; i < count; i++) {
        PyObject* item = decode(reply, tuple != NULL);
        if (tuple && item) {
          PyTuple_SetItem(tuple, i, item);
        } else {
          Py_XDECREF(item);
          Py_CLEAR(tuple);
        }
      }
      return tuple;
    }
    default:
      Py_RETURN_NONE;
  }
}

PyObject* reply_decode(const int64_t* words, PyObject* parent) {
  PyObject* value = decode(&(Reply){words, parent}, true);
  if (!value || words[0] != ND_ERROR) return value;
  PyObject* error = PyObject_CallObject(settings.make_error, value);
  Py_DECREF(value);
  if (error) PyErr_SetObject((PyObject*)Py_TYPE(error), error);
  Py_XDECREF(error);
  return NULL;
}
