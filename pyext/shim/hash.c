// A hash slot for classes whose __hash__ is None. See _array/hashing.py.
#include "shim.h"

static Py_hash_t scalar_hash(PyObject* self) {
  PyObject* number = PyObject_CallMethod(self, "_scalar_hash", NULL);
  if (!number) return -1;
  Py_hash_t hash = PyLong_AsSsize_t(number);
  Py_DECREF(number);
  return hash;
}

// Sets or deletes a class's own attribute and, unlike setattr, leaves its slot alone.
PyObject* set_beside_slot(PyObject* module, PyObject* args) {
  PyTypeObject* class;
  PyObject *name, *value = NULL;
  if (!PyArg_ParseTuple(args, "O!U|O", &PyType_Type, &class, &name, &value)) return NULL;
  PyObject* attributes = PyObject_GenericGetDict((PyObject*)class, NULL);
  if (!attributes) return NULL;
  int failed = value ? PyDict_SetItem(attributes, name, value) : PyDict_DelItem(attributes, name);
  PyType_Modified(class);
  Py_DECREF(attributes);
  return failed ? NULL : Py_NewRef(Py_None);
}

static PyType_Slot slots[] = {{Py_tp_hash, scalar_hash}, {0, NULL}};

static PyType_Spec spec = {
    .name = "ndbridge._shim.HashSlot",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

int hash_add_type(PyObject* module) {
  PyObject* type = PyType_FromSpec(&spec);
  int status = type ? PyModule_AddType(module, (PyTypeObject*)type) : -1;
  Py_XDECREF(type);
  return status;
}
