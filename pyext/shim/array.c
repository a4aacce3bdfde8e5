// The base of ndbridge.Array: a handle into the core, and the facts about the
// array that Python reads without a call.
#include "shim.h"

#include <stddef.h>
#include <structmember.h>

PyTypeObject* handle_type;

// Makes a 0-d cpu array that has no contents yet.
Handle* array_new(PyTypeObject* class, int dtype) {
  Handle* array = (Handle*)PyType_GenericAlloc(class, 0);
  if (!array) return NULL;
  array->generation = generation;
  array->dtype = Py_NewRef(settings.dtypes[dtype]);
  array->dtype_number = (uint8_t)dtype;
  array->size = 1;
  return array;
}

int array_store(Handle* array) {
  if (!array->is_element && !array->base) return 0;
  int64_t words[OPERAND_WORDS] = {ND_ELEMENT, array->dtype_number, (int64_t)array->bits[0], (int64_t)array->bits[1]};
  int64_t* end = array->base ? request_put_view(words, array->base, &array->view.selection) : words + 4;
  Handle* stored = (Handle*)call_send(&(Call){ND_STORE, words, end, .only_views = array->base != NULL});
  if (!stored) return -1;
  if (array->is_element || array->base) {  // Another thread may have been first.
    if (array->is_element) element_drop(array);
    array->handle = stored->handle;
    array->generation = stored->generation;
    stored->handle = 0;
    if (array->base) view_drop(array);
  }
  Py_DECREF((PyObject*)stored);
  return 0;
}

static void handle_dealloc(PyObject* object) {
  Handle* self = (Handle*)object;
  if (self->is_element) element_drop(self);
  if (self->base) view_drop(self);
  if (self->handle) releases_add(self);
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
  Handle* to = array_store(from) < 0 || views_store(from) < 0 ? NULL : array_new(class, from->dtype_number);
  if (!to) return NULL;
  to->handle = from->handle;
  to->generation = from->generation;
  to->shape = Py_XNewRef(from->shape);
  memcpy(to->extents, from->extents, sizeof to->extents);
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
  if (array_store(scalar) < 0 || array_store(copy) < 0) return NULL;
  if (!scalar->hash) {
    scalar->stamp = copy->stamp = 0;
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

static PyObject* get_shape(PyObject* object, void* unused) {
  Handle* self = (Handle*)object;
  if (!self->shape) {
    PyObject* shape = tuple_of(self->extents, self->ndim);
    Py_XDECREF(self->shape);  // The collector may have run code that asked too.
    self->shape = shape;
  }
  return Py_XNewRef(self->shape);
}

static PyObject* get_element(PyObject* self, void* unused) { return element_number((Handle*)self); }

static PyGetSetDef properties[] = {
    {"shape", get_shape, array_set_shape, "The extent of each axis.", NULL},
    {"T", view_transpose, NULL, "A view with the axes reversed.", NULL},
    {"_element", get_element, NULL, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMethodDef methods[] = {
    {"__array_ufunc__", (PyCFunction)(void (*)(void))ufunc_dispatch, METH_FASTCALL | METH_KEYWORDS, NULL},
    {NULL, NULL, 0, NULL},
};

int array_add_type(PyObject* module) {
  // Python has fewer kinds of slot than this.
  PyType_Slot slots[128] = {
      {Py_tp_dealloc, handle_dealloc}, {Py_tp_members, members}, {Py_tp_getset, properties}, {Py_tp_methods, methods}};
  PyType_Slot* end = slots + 4;
  for (const PyType_Slot* slot = operator_slots; slot->slot; slot++) *end++ = *slot;
  for (const PyType_Slot* slot = indexing_slots; slot->slot; slot++) *end++ = *slot;
  handle_type = (PyTypeObject*)PyType_FromSpec(&(PyType_Spec){
      .name = "ndbridge._shim.Handle",
      .basicsize = sizeof(Handle),
      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      .slots = slots,
  });
  return handle_type ? PyModule_AddType(module, handle_type) : -1;
}
