// The base of ndbridge.Array: a handle into the core, and the facts about the
// array that Python reads without a call.
#include "shim.h"

#include <stddef.h>
#include <structmember.h>

PyTypeObject* handle_type;

static void handle_dealloc(PyObject* object) {
  Handle* self = (Handle*)object;
  // With no core open, the handle is an ancestor's, and not worth starting one.
  if (self->handle && core.release && self->generation >= oldest_generation) core.release(self->handle);
  Py_XDECREF(self->shape);
  Py_XDECREF(self->dtype);
  Py_XDECREF(self->hash);
  Py_XDECREF(self->former);
  PyTypeObject* type = Py_TYPE(object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
  owners_release();
}

// Moves the handle of a new array into an instance of another class.
PyObject* array_retype(PyObject* module, PyObject* args) {
  Handle* from;
  PyTypeObject* class;
  if (!PyArg_ParseTuple(args, "O!O!", handle_type, &from, &PyType_Type, &class)) return NULL;
  if (!PyType_IsSubtype(class, settings.array_class)) {
    return PyErr_Format(PyExc_TypeError, "%R is not a subclass of ndbridge.Array", class);
  }
  Handle* to = (Handle*)PyType_GenericAlloc(class, 0);
  if (!to) return NULL;
  to->handle = from->handle;
  to->generation = from->generation;
  to->shape = Py_XNewRef(from->shape);
  to->dtype = Py_XNewRef(from->dtype);
  to->size = from->size;
  to->ndim = from->ndim;
  to->device = from->device;
  to->is_scalar = from->is_scalar;
  from->handle = 0;
  return (PyObject*)to;
}

// Gives a scalar its hash, and the handle of a copy that nobody else holds. Of
// two threads, the first wins.
PyObject* array_freeze(PyObject* module, PyObject* args) {
  Handle *scalar, *copy;
  PyObject* hash;
  if (!PyArg_ParseTuple(args, "O!O!O!", handle_type, &scalar, handle_type, &copy, &PyLong_Type, &hash)) {
    return NULL;
  }
  if (!scalar->hash) {
    uint64_t former = scalar->handle;
    scalar->handle = copy->handle;
    copy->handle = former;
    scalar->former = Py_NewRef((PyObject*)copy);
    scalar->hash = Py_NewRef(hash);
  }
  Py_RETURN_NONE;
}

static PyMemberDef members[] = {
    {"dtype", T_OBJECT_EX, offsetof(Handle, dtype), READONLY, "The numpy.dtype of the elements."},
    {"size", T_PYSSIZET, offsetof(Handle, size), READONLY, "The number of elements."},
    {"ndim", T_INT, offsetof(Handle, ndim), READONLY, "The number of axes."},
    {"_device_number", T_INT, offsetof(Handle, device), READONLY, NULL},
    {"_is_scalar", T_BOOL, offsetof(Handle, is_scalar), 0, NULL},
    {"_hash", T_OBJECT, offsetof(Handle, hash), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyObject* get_shape(PyObject* object, void* unused) { return Py_XNewRef(((Handle*)object)->shape); }

static PyGetSetDef properties[] = {
    {"shape", get_shape, array_set_shape, "The extent of each axis.", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, handle_dealloc}, {Py_tp_members, members}, {Py_tp_getset, properties}, {0, NULL}};

static PyType_Spec spec = {
    .name = "ndbridge._shim.Handle",
    .basicsize = sizeof(Handle),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int array_add_type(PyObject* module) {
  handle_type = (PyTypeObject*)PyType_FromSpec(&spec);
  return handle_type ? PyModule_AddType(module, handle_type) : -1;
}
