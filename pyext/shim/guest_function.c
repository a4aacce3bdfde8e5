// A guest's functions and methods. They take only arguments that need no thought.
// Any other call goes to the function's binding, a Python object, which converts
// the arguments or says what is wrong.
#include "guest.h"

#include <pthread.h>
#include <stddef.h>
#include <structmember.h>

// Python 3.11 has vectorcall just as 3.12 does, whose limited API is the first to name it.
#ifndef Py_TPFLAGS_HAVE_VECTORCALL
#define Py_TPFLAGS_HAVE_VECTORCALL (1UL << 11)
#endif
#define ARGUMENT_COUNT(flagged) ((Py_ssize_t)((flagged) & (SIZE_MAX >> 1)))

// Never freed: like its library, a function lasts as long as the process.
typedef struct {
  PyObject_HEAD void* vectorcall;
  PyObject *dict, *binding;
  PyObject* names;  // of the parameters, interned, or None if every call goes to the binding
  Guest* guest;
  int64_t number;
  Py_ssize_t parameter_count, result_count;
  const Slot* slots;  // of the parameters, then of the results
} Function;

static PyTypeObject *function_type, *method_type;

// Takes the reply, which is NULL if it could not be decoded.
static void raise_failure(Guest* guest, int64_t status, PyObject* reply, PyObject* const* args,
                          Py_ssize_t count) {
  PyObject* given = reply && PyErr_CheckSignals() == 0 ? PyTuple_New(count) : NULL;
  for (Py_ssize_t i = 0; given && i < count; i++) PyTuple_SetItem(given, i, Py_NewRef(args[i]));
  PyObject* error =
      given ? PyObject_CallFunction(guest->make_error, "LOO", (long long)status, reply, given) : NULL;
  if (error) PyErr_SetObject((PyObject*)Py_TYPE(error), error);
  Py_XDECREF(error);
  Py_XDECREF(given);
  Py_XDECREF(reply);
}

// args are what the items point into.
static PyObject* run(Function* self, Items* items, PyObject* const* args, Py_ssize_t count) {
  Guest* guest = self->guest;
  int64_t device;
  if (guest_default_device(&device) < 0 || guest_start(guest) < 0) return NULL;
  nd_item room[INLINE_ITEMS];
  nd_frame frame = {self->number,
                    items->first,
                    items->count,
                    room,
                    INLINE_ITEMS,
                    .thread = (uintptr_t)pthread_self(),
                    .main_thread = gocall_on_main_thread()};
  nd_error error = {0};
  GoCall gocall;
  elements_report();
  gocall_begin(&gocall);
  gocall.released = PyEval_SaveThread();
  if (items->unsettled) items_settle(items, &error);
  if (!error.status) {
    const int64_t* outer = guest_set_default(&device);
    if (guest->invoke) {
      guest->invoke(&frame);
    } else {
      abi1_invoke(guest, &frame, self->slots + self->parameter_count, self->result_count);
    }
    guest_set_default(outer);
  }
  gocall_end(&gocall);

  if (error.status) {
    bool stopped = error.status == ND_STOPPED;
    if (!stopped)
      PyErr_Format(error.status == ND_NO_MEMORY ? PyExc_MemoryError : PyExc_RuntimeError, "%s",
                   error.message);
    free(error.message);
    // Nothing has run yet, so as under PEP 475 the call starts again.
    return stopped && PyErr_CheckSignals() == 0 ? run(self, items, args, count) : NULL;
  }
  PyObject* reply = items_decode(guest, frame.reply, frame.reply_count);
  if (frame.reply != room) free(frame.reply);
  if (frame.status == ND_OK) return reply;
  raise_failure(guest, frame.status, reply, args, count);
  return NULL;
}

// Returns NULL if the keywords lack the name, or spell it with another object.
static PyObject* find_keyword(PyObject* name, PyObject* keywords, PyObject* const* values, Py_ssize_t count) {
  for (Py_ssize_t i = 0; i < count; i++) {
    if (PyTuple_GetItem(keywords, i) == name) return values[i];
  }
  return NULL;
}

static PyObject* call_binding(PyObject* self, PyObject* args, PyObject* keywords) {
  return PyObject_Call(((Function*)self)->binding, args, keywords);
}

static PyObject* repack(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  PyObject *positional = PyTuple_New(count), *named = positional && keywords ? PyDict_New() : NULL;
  for (Py_ssize_t i = 0; positional && i < count; i++) PyTuple_SetItem(positional, i, Py_NewRef(args[i]));
  for (Py_ssize_t i = 0; named && i < PyTuple_Size(keywords); i++) {
    if (PyDict_SetItem(named, PyTuple_GetItem(keywords, i), args[count + i]) < 0) Py_CLEAR(named);
  }
  PyObject* result = PyErr_Occurred() ? NULL : call_binding(self, positional, named);
  Py_XDECREF(positional);
  Py_XDECREF(named);
  return result;
}

static PyObject* vectorcall(PyObject* object, PyObject* const* args, size_t flagged, PyObject* keywords) {
  Function* self = (Function*)object;
  Py_ssize_t count = ARGUMENT_COUNT(flagged), named = keywords ? PyTuple_Size(keywords) : 0;
  bool plain = self->names != Py_None && count + named == self->parameter_count;
  Items items;
  items_init(&items);
  for (Py_ssize_t i = 0; plain && i < self->parameter_count; i++) {
    PyObject* value =
        i < count ? args[i] : find_keyword(PyTuple_GetItem(self->names, i), keywords, args + count, named);
    plain = value && items_add_plain(&items, self->guest, &self->slots[i], value);
  }
  PyObject* result = plain ? run(self, &items, args, count + named) : NULL;
  items_clear(&items);
  owners_release();
  return plain || PyErr_Occurred() ? result : repack(object, args, count, keywords);
}

PyObject* function_call_converted(PyObject* module, PyObject* args) {
  Function* self;
  PyObject* values;
  if (!PyArg_ParseTuple(args, "OO!", &self, &PyList_Type, &values)) return NULL;
  if ((Py_TYPE((PyObject*)self) != function_type && Py_TYPE((PyObject*)self) != method_type) ||
      PyList_Size(values) != self->parameter_count) {
    return PyErr_Format(PyExc_TypeError, "%R cannot take these arguments", self);
  }
  Items items;
  items_init(&items);
  int status = 0;
  for (Py_ssize_t i = 0; status == 0 && i < self->parameter_count; i++) {
    status = items_add_converted(&items, self->guest, PyList_GetItem(values, i));
  }
  PyObject* result = status == 0 ? run(self, &items, &values, 1) : NULL;
  items_clear(&items);
  owners_release();
  return result;
}

static PyObject* create(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  PyObject *capsule, *binding, *names, *slots;
  Py_ssize_t number, parameter_count;
  if (!PyArg_ParseTuple(args, "OOnnOS", &capsule, &binding, &number, &parameter_count, &names, &slots))
    return NULL;
  Guest* guest = PyCapsule_GetPointer(capsule, GUEST_CAPSULE);
  Function* self = guest ? (Function*)PyType_GenericAlloc(type, 0) : NULL;
  if (!self) return NULL;
  Py_INCREF(args);  // which keeps them all
  self->vectorcall = vectorcall;
  self->binding = binding, self->names = names, self->guest = guest, self->number = number;
  self->slots = (const Slot*)PyBytes_AsString(slots);
  self->parameter_count = parameter_count;
  self->result_count = PyBytes_Size(slots) / sizeof(Slot) - parameter_count;
  return Py_NewRef((PyObject*)self);
}

static PyObject* binding_of(PyObject* self) { return ((Function*)self)->binding; }

static PyObject* repr(PyObject* self) { return PyObject_Repr(binding_of(self)); }

static PyObject* subscript(PyObject* self, PyObject* key) { return PyObject_GetItem(binding_of(self), key); }

static PyObject* reduce(PyObject* self, PyObject* unused) {
  return PyObject_CallMethod(binding_of(self), "locate", NULL);
}

static PyObject* get_signature(PyObject* self, void* unused) {
  return PyObject_GetAttrString(binding_of(self), "signature");
}

// Having this at all makes help() list a function among the functions.
static PyObject* get(PyObject* self, PyObject* instance, PyObject* owner) {
  if (Py_TYPE(self) == function_type || !instance || instance == Py_None) return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(guest_settings.bind_method, self, instance, NULL);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, vectorcall), READONLY, NULL},
    {"__dictoffset__", T_PYSSIZET, offsetof(Function, dict), READONLY, NULL},
    {"_binding", T_OBJECT, offsetof(Function, binding), READONLY, NULL},
    {NULL},
};

static PyGetSetDef attributes[] = {
    {"__signature__", get_signature, NULL, NULL, NULL},
    {"__dict__", PyObject_GenericGetDict, NULL, NULL, NULL},
    {NULL},
};

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, create},          {Py_tp_call, call_binding}, {Py_tp_repr, repr},
    {Py_mp_subscript, subscript}, {Py_tp_descr_get, get},     {Py_tp_members, members},
    {Py_tp_getset, attributes},   {Py_tp_methods, methods},   {0, NULL},
};

static PyTypeObject* add_type(PyObject* module, const char* name, unsigned long flags) {
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL;
  PyTypeObject* type =
      (PyTypeObject*)PyType_FromSpec(&(PyType_Spec){name, sizeof(Function), 0, flags, slots});
  return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

int function_add_types(PyObject* module) {
  function_type = add_type(module, "ndbridge._shim.GuestFunction", 0);
  method_type =
      function_type ? add_type(module, "ndbridge._shim.GuestMethod", Py_TPFLAGS_METHOD_DESCRIPTOR) : NULL;
  return method_type ? 0 : -1;
}
