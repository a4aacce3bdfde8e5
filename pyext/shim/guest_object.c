// A Go value that Python holds, by a handle. One handle has one object at a time.
// Go counts the times that it has sent the handle, and the object those that it
// has taken, so one that is on its way survives the end of an earlier object.
#include "guest.h"

PyTypeObject* guest_object_type;

// An object whose weak references are being cleared is still listed, but is past saving.
static GuestObject* find(Guest* guest, int64_t handle) {
  GuestObject* object = handle < guest->object_capacity ? guest->objects[handle] : NULL;
  return object && Py_REFCNT((PyObject*)object) > 0 ? object : NULL;
}

static bool make_room(Guest* guest, int64_t handle) {
  if (handle < guest->object_capacity) return true;
  int64_t capacity = 2 * handle + 64;
  GuestObject** grown = realloc(guest->objects, capacity * sizeof *grown);
  if (!grown) return PyErr_NoMemory();
  memset(grown + guest->object_capacity, 0, (capacity - guest->object_capacity) * sizeof *grown);
  guest->objects = grown;
  guest->object_capacity = capacity;
  return true;
}

static GuestObject* make_blank(Guest* guest, int32_t type) {
  PyObject* number = PyLong_FromLong(type);
  PyObject* class = number ? PyObject_GetItem(guest->classes, number) : NULL;
  PyObject* object = class ? PyType_GenericAlloc((PyTypeObject*)class, 0) : NULL;
  Py_XDECREF(number);
  Py_XDECREF(class);
  return (GuestObject*)object;
}

PyObject* object_for(Guest* guest, int64_t handle, int32_t type) {
  GuestObject *object = find(guest, handle), *blank = NULL;
  if (!object) {
    if (!make_room(guest, handle) || !(blank = make_blank(guest, type))) return NULL;
    object = find(guest, handle);  // Python code has run, and perhaps another thread
  }
  if (!object) {
    object = guest->objects[handle] = blank;
    object->guest = guest, object->handle = handle, object->generation = generation;
  }
  object->references++;
  Py_INCREF((PyObject*)object);
  Py_XDECREF((PyObject*)blank);
  return (PyObject*)object;
}

void object_forget_all(Guest* guest) {
  free(guest->objects);
  guest->objects = NULL;
  guest->object_capacity = 0;
}

static bool is_live(GuestObject* self) { return self->guest && self->generation == generation; }

static void dealloc(PyObject* object) {
  GuestObject* self = (GuestObject*)object;
  if (is_live(self)) {
    if (self->guest->objects[self->handle] == self) self->guest->objects[self->handle] = NULL;
    self->guest->release(self->handle, self->references);
  }
  PyTypeObject* type = Py_TYPE(object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
}

// Moves the handle of a new object into an instance of a subclass.
PyObject* object_retype(PyObject* module, PyObject* args) {
  GuestObject* from;
  PyTypeObject* class;
  if (!PyArg_ParseTuple(args, "O!O!", guest_object_type, &from, &PyType_Type, &class)) return NULL;
  if (!is_live(from) || !PyType_IsSubtype(class, Py_TYPE((PyObject*)from))) {
    return PyErr_Format(PyExc_TypeError, "%R is not a subclass of %R", class, Py_TYPE((PyObject*)from));
  }
  GuestObject* to = (GuestObject*)PyType_GenericAlloc(class, 0);
  if (!to) return NULL;
  to->guest = from->guest, to->handle = from->handle;
  to->references = from->references, to->generation = from->generation;
  to->guest->objects[to->handle] = to;
  from->guest = NULL;
  return (PyObject*)to;
}

static PyObject* get_inherited(PyObject* self, void* unused) {
  return PyBool_FromLong(!is_live((GuestObject*)self));
}

static PyGetSetDef attributes[] = {{"_inherited", get_inherited, NULL, NULL, NULL}, {NULL}};

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc}, {Py_tp_getset, attributes}, {0, NULL}};

static PyType_Spec spec = {
    .name = "ndbridge._shim.GuestObject",
    .basicsize = sizeof(GuestObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int object_add_type(PyObject* module) {
  guest_object_type = (PyTypeObject*)PyType_FromSpec(&spec);
  return guest_object_type ? PyModule_AddType(module, guest_object_type) : -1;
}
