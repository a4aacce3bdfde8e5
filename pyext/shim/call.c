// Python functions that call the core's by name.
#include "shim.h"

// A result up to this size may wait to be released.
#define SMALL_BYTES (64 << 10)

typedef struct {
  PyMethodDef method;
  int64_t number;  // in the core, or -1 before the first call
  bool keeps_class;
  bool gives_scalars;      // whenever its result has no axes
  PyObject* after_scalar;  // amends the result if the first argument is a scalar, or NULL
  char name[];
} Binding;

// The argument whose subclass the result takes: the first of the most derived.
static PyObject* find_parent(PyObject* const* args, Py_ssize_t count) {
  PyObject* parent = NULL;
  PyTypeObject* class = settings.array_class;
  for (Py_ssize_t i = 0; i < count; i++) {
    if (Py_TYPE(args[i]) != class && !PyLong_CheckExact(args[i]) &&
        PyType_IsSubtype(Py_TYPE(args[i]), class)) {
      parent = args[i];
      class = Py_TYPE(parent);
    }
  }
  return parent;
}

// While a profile records, this gives the user's line as bytes.
static PyObject* locator;

PyObject* call_locate(PyObject* module, PyObject* function) {
  PyObject* former = locator;
  locator = function == Py_None ? NULL : Py_NewRef(function);
  Py_XDECREF(former);
  Py_RETURN_NONE;
}

static nd_call_frame cross(const Call* call, int64_t* reply, const char* line) {
  int64_t released[RELEASE_BATCH];
  nd_call_frame frame = {
      .function = call->function,
      .request = call->words,
      .request_words = call->end - call->words,
      .reply = reply,
      .reply_words = INLINE_WORDS,
      .released = released,
      .released_count = releases_take(released),
      .takes_element = call->takes_element,
  };
  GoCall gocall;
  gocall_begin_view(&gocall);
  gocall.line = line;
  core.call(&frame);
  gocall_end(&gocall);
  gocall_epoch += !call->only_views && !frame.kept_windows;
  return frame;
}

void call_raw(const Call* call, int64_t* reply) { cross(call, reply, NULL); }

PyObject* call_send(const Call* call) {
  int64_t inline_reply[INLINE_WORDS];
  nd_call_frame frame;
  do {
    if (!core.call && core_open() < 0) return NULL;
    PyObject* line = NULL;
    if (locator && !call->only_views && !(line = PyObject_CallNoArgs(locator))) return NULL;
    frame = cross(call, inline_reply, line ? PyBytes_AsString(line) : NULL);
    Py_XDECREF(line);
    if (!frame.reply) return PyErr_NoMemory();
    // As under PEP 475, the call starts again if the signal's handler returns.
    if (frame.reply[0] == ND_INTERRUPTED && PyErr_CheckSignals() < 0) return NULL;
  } while (frame.reply[0] == ND_INTERRUPTED);
  PyObject* result = reply_decode(frame.reply, call->parent);
  if (frame.reply != inline_reply) free(frame.reply);
  owners_release();
  return result;
}

PyObject* call_compute(enum nd_direct function, const int64_t* words, const int64_t* end) {
  Handle* result = (Handle*)call_send(&(Call){function, words, end, .takes_element = true});
  if (result) {
    result->is_scalar = result->ndim == 0;
    if (result->size * dtype_sizes[result->dtype_number] <= SMALL_BYTES) releases_allow_delay(result);
  }
  return (PyObject*)result;
}

static PyObject* send(Binding* binding, Request* request, PyObject* parent) {
  if (!core.call && core_open() < 0) return NULL;
  if (binding->number < 0) binding->number = core.find(binding->name);
  elements_report();
  return call_send(&(Call){binding->number, request->words, request->words + request->count, parent,
                           .takes_element = binding->gives_scalars && !parent});
}

static bool is_array(PyObject* object) { return PyObject_TypeCheck(object, handle_type); }

// Takes over the result.
static PyObject* apply_scalar_rules(Binding* binding, PyObject* first, PyObject* result) {
  if (binding->gives_scalars && is_array(result)) {
    ((Handle*)result)->is_scalar = ((Handle*)result)->ndim == 0;
  } else if (binding->after_scalar && is_array(first) && ((Handle*)first)->is_scalar) {
    PyObject* amended = PyObject_CallFunctionObjArgs(binding->after_scalar, result, NULL);
    Py_DECREF(result);
    return amended;
  }
  return result;
}

static PyObject* call(PyObject* address, PyObject* const* args, Py_ssize_t count) {
  Binding* binding = PyLong_AsVoidPtr(address);
  Request request;
  PyObject* result = NULL;
  if (request_encode(&request, args, count, binding->keeps_class) == 0) {
    result = send(binding, &request, binding->keeps_class ? find_parent(args, count) : NULL);
  }
  request_clear(&request);
  return result && count ? apply_scalar_rules(binding, args[0], result) : result;
}

// A binding is never freed: the package makes one for each function.
PyObject* call_bind(PyObject* module, PyObject* args) {
  const char* name;
  int keeps_class = false, gives_scalars = false;
  PyObject* after_scalar = NULL;
  if (!PyArg_ParseTuple(args, "s|ppO", &name, &keeps_class, &gives_scalars, &after_scalar)) return NULL;
  Binding* binding = malloc(sizeof *binding + strlen(name) + 1);
  if (!binding) return PyErr_NoMemory();
  binding->method =
      (PyMethodDef){strcpy(binding->name, name), (PyCFunction)(void (*)(void))call, METH_FASTCALL, NULL};
  binding->number = -1;
  binding->keeps_class = keeps_class;
  binding->gives_scalars = gives_scalars;
  binding->after_scalar = Py_XNewRef(after_scalar);
  PyObject* address = PyLong_FromVoidPtr(binding);
  PyObject* function = address ? PyCFunction_New(&binding->method, address) : NULL;
  Py_XDECREF(address);
  return function;
}
