// The base of a guest's functions. It takes only arguments that need no thought.
// For any other call it turns to the method _adapt of its Python subclass, which
// converts them or says what is wrong.
#include "shim.h"

#define INLINE_VALUES 8

typedef struct {
  PyObject_HEAD Guest* guest;
  int64_t number;
  Py_ssize_t parameter_count, result_count;
  Slot* slots;  // of the parameters, then of the results
} Function;

static PyObject *default_device, *go_error, *adopt_tensor;

PyObject* guest_configure(PyObject* module, PyObject* args) {
  if (!PyArg_ParseTuple(args, "O!OOO", &PyType_Type, &settings.ndarray, &go_error, &default_device,
                        &adopt_tensor)) {
    return NULL;
  }
  Py_INCREF(args);  // which keeps them all
  Py_RETURN_NONE;
}

// Takes the error's message. failed is the exception for the plain failure.
static void raise_error(nd_error* error, PyObject* failed) {
  PyObject* type = error->status == ND_OUT_OF_RANGE ? PyExc_OverflowError : failed;
  if (error->status == ND_NO_MEMORY && failed != go_error) type = PyExc_MemoryError;
  if (error->status != ND_STOPPED || PyErr_CheckSignals() == 0) {
    PyObject* message = PyUnicode_DecodeUTF8(error->message, strlen(error->message), "replace");
    if (message) PyErr_SetObject(type, message);
    Py_XDECREF(message);
  }
  free(error->message);
}

static PyObject* decode_results(Function* self, nd_value* values) {
  const Slot* slots = self->slots + self->parameter_count;
  if (self->result_count == 0) Py_RETURN_NONE;
  if (self->result_count == 1) return value_decode(slots[0], values, adopt_tensor);
  PyObject* tuple = PyTuple_New(self->result_count);
  for (Py_ssize_t i = 0; tuple && i < self->result_count; i++) {
    PyObject* item = value_decode(slots[i], &values[i], adopt_tensor);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

// Has the core lend its arrays, which may wait for a device, and calls the guest.
static PyObject* run(Function* self, nd_value* values) {
  PyObject* number = PyObject_CallNoArgs(default_device);
  int64_t device = number ? PyLong_AsLongLong(number) : -1;
  Py_XDECREF(number);
  if (PyErr_Occurred() || guest_start(self->guest) < 0) return NULL;

  nd_error error = {0};
  GoCall gocall;
  gocall_begin(&gocall);
  gocall_release_gil();
  for (Py_ssize_t i = 0; i < self->parameter_count && !error.status; i++) {
    if (self->slots[i].form >= ND_SLICE_OF && values[i].integer && !values[i].tensor) {
      core.lend((uint64_t)values[i].integer, &values[i].tensor, &error);
    }
  }
  bool lent = !error.status;
  if (lent) {
    guest_set_default(&device);
    self->guest->call(self->number, values, &error);
    guest_set_default(NULL);
  }
  gocall_end(&gocall);
  if (!error.status) return decode_results(self, values + self->parameter_count);
  // Nothing has run yet, so as under PEP 475 the call starts again.
  if (!lent && error.status == ND_STOPPED) {
    free(error.message);
    return PyErr_CheckSignals() < 0 ? NULL : run(self, values);
  }
  raise_error(&error, lent ? go_error : PyExc_RuntimeError);
  return NULL;
}

// Returns NULL with no exception set if the arguments need adapting.
static PyObject* try_call(Function* self, PyObject* args) {
  if (!self->slots || PyTuple_Size(args) != self->parameter_count) return NULL;
  Py_ssize_t count = self->parameter_count + self->result_count, encoded = 0;
  nd_value inline_values[INLINE_VALUES] = {0};
  nd_value* values = count <= INLINE_VALUES ? inline_values : calloc(count, sizeof *values);
  if (!values) return PyErr_NoMemory();
  while (encoded < self->parameter_count &&
         value_encode(self->slots[encoded], PyTuple_GetItem(args, encoded), &values[encoded])) {
    encoded++;
  }
  PyObject* result = encoded == self->parameter_count ? run(self, values) : NULL;
  for (Py_ssize_t i = 0; i < count; i++) {
    if (values[i].tensor) values[i].tensor->managed.deleter(&values[i].tensor->managed);
    if (i >= self->parameter_count) free(values[i].text);
  }
  if (values != inline_values) free(values);
  owners_release();
  return result;
}

static PyObject* call(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject* result = keywords && PyDict_Size(keywords) ? NULL : try_call((Function*)self, args);
  if (result || PyErr_Occurred()) return result;
  return PyObject_CallMethod(self, "_adapt", "OO", args, keywords ? keywords : Py_None);
}

static PyObject* call_adapted(PyObject* self, PyObject* args) {
  PyObject* result = try_call((Function*)self, args);
  if (result || PyErr_Occurred()) return result;
  return PyErr_Format(PyExc_TypeError, "%R cannot take these arguments", self);
}

static int init(PyObject* object, PyObject* args, PyObject* keywords) {
  Function* self = (Function*)object;
  PyObject* guest;
  const char* slots;
  Py_ssize_t number, parameter_count, length;
  if (!PyArg_ParseTuple(args, "Onny#", &guest, &number, &parameter_count, &slots, &length)) return -1;
  if (!(self->guest = PyCapsule_GetPointer(guest, GUEST_CAPSULE))) return -1;
  // Never freed: like its library, a function lasts as long as the process.
  if (!(self->slots = malloc(length + 1))) {
    PyErr_NoMemory();
    return -1;
  }
  memcpy(self->slots, slots, length);
  self->number = number;
  self->parameter_count = parameter_count;
  self->result_count = length / sizeof(Slot) - parameter_count;
  return 0;
}

static PyMethodDef methods[] = {{"_call_adapted", call_adapted, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};

static PyType_Slot type_slots[] = {
    {Py_tp_call, call}, {Py_tp_init, init}, {Py_tp_methods, methods}, {0, NULL}};

static PyType_Spec spec = {
    .name = "ndbridge._shim.GuestFunction",
    .basicsize = sizeof(Function),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = type_slots,
};

int guest_add_type(PyObject* module) {
  PyObject* type = PyType_FromSpec(&spec);
  int status = type ? PyModule_AddType(module, (PyTypeObject*)type) : -1;
  Py_XDECREF(type);
  return status < 0 ? -1 : PyModule_AddIntConstant(module, "GUEST_ABI", ND_GUEST_ABI);
}
