// Turns a call's arguments into words.
#include "shim.h"

#define MAX_DEPTH 4

static int push(Request* request, int64_t word) {
  if (request->count == request->capacity) {
    int64_t* grown = malloc(2 * request->capacity * sizeof *grown);
    if (!grown) {
      PyErr_NoMemory();
      return -1;
    }
    memcpy(grown, request->words, request->count * sizeof *grown);
    if (request->words != request->inline_words) free(request->words);
    request->words = grown;
    request->capacity *= 2;
  }
  request->words[request->count++] = word;
  return 0;
}

static int push_pair(Request* request, int64_t first, int64_t second) {
  return push(request, first) < 0 ? -1 : push(request, second);
}

static int64_t bits_of(double number) {
  int64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

// Takes over a new reference until the call ends, and passes NULL on.
static PyObject* keep(Request* request, PyObject* object) {
  if (!object) return NULL;
  if (!request->kept) request->kept = PyList_New(0);
  int status = request->kept ? PyList_Append(request->kept, object) : -1;
  Py_DECREF(object);
  return status < 0 ? NULL : object;
}

static int encode_text(Request* request, enum nd_tag tag, PyObject* text) {
  Py_ssize_t length;
  const char* start = text ? PyUnicode_AsUTF8AndSize(text, &length) : NULL;
  return !start || push(request, tag) < 0 ? -1 : push_pair(request, (intptr_t)start, length);
}

static int encode_int(Request* request, PyObject* integer) {
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow) return encode_text(request, ND_BIG_INT, keep(request, PyNumber_ToBase(integer, 16)));
  return push_pair(request, ND_INT, value);
}

static int encode_array(Request* request, Handle* array) {
  if (array->base && request->lends_views && has_live_handle(array->base)) {
    // A later argument's __index__ could give the view its handle, and so drop the base.
    if (!keep(request, Py_NewRef((PyObject*)array->base))) return -1;
    int64_t words[OPERAND_WORDS], *end = request_put_view(words, array->base, &array->view.selection);
    for (int64_t* word = words; word < end; word++) {
      if (push(request, *word) < 0) return -1;
    }
    return 0;
  }
  if (array_store(array) < 0) return -1;
  if (array->generation < oldest_generation) {
    PyErr_SetString(PyExc_RuntimeError,
                    "the array was lost in a fork that Python did not make: use the 'spawn' start method");
    return -1;
  }
  return push_pair(request, ND_ARRAY, (int64_t)array->handle);
}

static int encode_slice(Request* request, PyObject* slice) {
  static const char* const parts[] = {"start", "stop", "step"};
  static PyObject* names[3];
  if (push(request, ND_SLICE) < 0) return -1;
  for (int i = 0; i < 3; i++) {
    if (!names[i] && !(names[i] = PyUnicode_InternFromString(parts[i]))) return -1;
    PyObject* part = PyObject_GetAttr(slice, names[i]);
    if (!part) return -1;
    bool none = part == Py_None;
    Py_ssize_t clipped = none ? 0 : PyNumber_AsSsize_t(part, NULL);
    Py_DECREF(part);
    if (clipped == -1 && PyErr_Occurred()) return -1;
    if ((none ? push(request, ND_NONE) : push_pair(request, ND_INT, clipped)) < 0) return -1;
  }
  return 0;
}

static int encode_buffer(Request* request, PyObject* object) {
  // A view of our own holds the memory, even if another thread releases the caller's.
  PyObject* view = PyBytes_Check(object) ? object : keep(request, PyMemoryView_FromObject(object));
  Py_buffer buffer;
  if (!view || PyObject_GetBuffer(view, &buffer, PyBUF_SIMPLE) < 0) return -1;
  int status = push_pair(request, ND_BYTES, (intptr_t)buffer.buf);
  if (status == 0) status = push_pair(request, buffer.len, !buffer.readonly);
  PyBuffer_Release(&buffer);
  return status;
}

static int encode(Request* request, PyObject* value, int depth);

static int encode_tuple(Request* request, PyObject* tuple, int depth) {
  if (!tuple) return -1;
  if (depth == MAX_DEPTH) {
    PyErr_Format(PyExc_TypeError, "an argument is nested too deeply: the limit is %d levels", MAX_DEPTH);
    return -1;
  }
  Py_ssize_t count = PyTuple_Size(tuple);
  int status = push_pair(request, ND_TUPLE, count);
  for (Py_ssize_t i = 0; status == 0 && i < count; i++)
    status = encode(request, PyTuple_GetItem(tuple, i), depth + 1);
  return status;
}

static int encode(Request* request, PyObject* value, int depth) {
  if (PyLong_CheckExact(value)) return encode_int(request, value);
  if (PyObject_TypeCheck(value, settings.array_class)) return encode_array(request, (Handle*)value);
  if (value == Py_None) return push(request, ND_NONE);
  if (value == Py_Ellipsis) return push(request, ND_ELLIPSIS);
  if (PyBool_Check(value)) return push_pair(request, ND_BOOL, value == Py_True);
  if (PyFloat_Check(value)) return push_pair(request, ND_FLOAT, bits_of(PyFloat_AsDouble(value)));
  if (PyTuple_Check(value)) return encode_tuple(request, value, depth);
  if (PySlice_Check(value)) return encode_slice(request, value);
  for (int number = 1; number < DTYPE_COUNT; number++) {
    if (value == settings.dtypes[number]) return push_pair(request, ND_DTYPE, number);
  }
  if (PyMemoryView_Check(value) || PyBytes_Check(value)) return encode_buffer(request, value);
  // A copy, because __index__ or another thread could change the list.
  if (PyList_Check(value)) return encode_tuple(request, keep(request, PyList_AsTuple(value)), depth);
  if (PyUnicode_Check(value)) return encode_text(request, ND_TEXT, value);
  if (PyComplex_Check(value)) {
    if (push(request, ND_COMPLEX) < 0) return -1;
    return push_pair(request, bits_of(PyComplex_RealAsDouble(value)), bits_of(PyComplex_ImagAsDouble(value)));
  }
  PyObject* integer = keep(request, PyNumber_Index(value));
  return integer ? encode_int(request, integer) : -1;
}

int request_encode(Request* request, PyObject* const* args, Py_ssize_t count, bool lends_views) {
  request->lends_views = lends_views;
  request->words = request->inline_words;
  request->count = 0;
  request->capacity = INLINE_WORDS;
  request->kept = NULL;
  int status = push(request, count);
  for (Py_ssize_t i = 0; status == 0 && i < count; i++) status = encode(request, args[i], 0);
  return status;
}

static int64_t* put_pair(int64_t* words, int64_t first, int64_t second) {
  words[0] = first, words[1] = second;
  return words + 2;
}

int64_t* request_put_view(int64_t* words, const Handle* base, const Selection* selection) {
  words = put_pair(put_pair(words, ND_VIEW, (int64_t)base->handle), selection->reversed, selection->count);
  for (const struct Cut* cut = selection->cuts; cut < selection->cuts + selection->count; cut++) {
    *words++ = cut->start, *words++ = cut->count, *words++ = cut->step;
  }
  return words;
}

int64_t* request_put_operand(int64_t* words, PyObject* operand) {
  if (is_plain_array(operand)) {
    Handle* array = (Handle*)operand;
    if (has_live_handle(array)) return put_pair(words, ND_ARRAY, (int64_t)array->handle);
    if (array->base) return has_live_handle(array->base) ? request_put_view(words, array->base, &array->view.selection) : NULL;
  }
  if (PyFloat_CheckExact(operand)) return put_pair(words, ND_FLOAT, bits_of(PyFloat_AsDouble(operand)));
  if (PyLong_CheckExact(operand)) {
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(operand, &overflow);
    return overflow ? NULL : put_pair(words, ND_INT, value);
  }
  if (PyBool_Check(operand)) return put_pair(words, ND_BOOL, operand == Py_True);
  if (PyComplex_CheckExact(operand)) {
    *words = ND_COMPLEX;
    return put_pair(words + 1, bits_of(PyComplex_RealAsDouble(operand)), bits_of(PyComplex_ImagAsDouble(operand)));
  }
  Element element = element_of(operand);
  if (!element.dtype) return NULL;
  words = put_pair(words, is_plain_array(operand) ? ND_ELEMENT : ND_TYPED, element.dtype);
  return put_pair(words, (int64_t)element.bits[0], (int64_t)element.bits[1]);
}

void request_clear(Request* request) {
  if (request->words != request->inline_words) free(request->words);
  Py_XDECREF(request->kept);
}
