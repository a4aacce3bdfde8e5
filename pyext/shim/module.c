#include "shim.h"

Settings settings;

static PyObject* configure(PyObject* module, PyObject* args) {
  PyObject *path, *array_class, *dtypes, *make_error;
  unsigned long main_thread;
  if (!PyArg_ParseTuple(args, "O&O!O!Ok", PyUnicode_FSConverter, &path, &PyType_Type, &array_class,
                        &PyTuple_Type, &dtypes, &make_error, &main_thread)) {
    return NULL;
  }
  settings.core_path = strdup(PyBytes_AsString(path));
  Py_DECREF(path);
  if (!settings.core_path) return PyErr_NoMemory();
  for (int number = 0; number < DTYPE_COUNT; number++) {
    settings.dtypes[number] = Py_XNewRef(PyTuple_GetItem(dtypes, number));
    if (!settings.dtypes[number]) return NULL;
    if (number == 0) continue;
    settings.scalar_types[number] = (PyTypeObject*)PyObject_GetAttrString(settings.dtypes[number], "type");
    if (!settings.scalar_types[number]) return NULL;
  }
  settings.array_class = (PyTypeObject*)Py_NewRef(array_class);
  settings.make_error = Py_NewRef(make_error);
  gocall_set_main_thread(main_thread);
  Py_RETURN_NONE;
}

// Nothing else in Python makes a bytes object without writing it first.
static PyObject* blank_bytes(PyObject* module, PyObject* size) {
  Py_ssize_t length = PyLong_AsSsize_t(size);
  if (length == -1 && PyErr_Occurred()) return NULL;
  PyObject* bytes = PyBytes_FromStringAndSize(NULL, length);
  if (!bytes) return NULL;
  return Py_BuildValue("NN", bytes, PyMemoryView_FromMemory(PyBytes_AsString(bytes), length, PyBUF_WRITE));
}

static PyObject* memory_at(PyObject* module, PyObject* args) {
  Py_ssize_t address, size;
  if (!PyArg_ParseTuple(args, "nn", &address, &size)) return NULL;
  return PyMemoryView_FromMemory(size ? (char*)address : "", size, PyBUF_WRITE);
}

static PyMethodDef functions[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"configure_operators", (PyCFunction)(void (*)(void))operators_configure, METH_VARARGS | METH_KEYWORDS, NULL},
    {"apply", (PyCFunction)(void (*)(void))operators_apply, METH_FASTCALL, NULL},
    {"try_dot", (PyCFunction)(void (*)(void))operators_try_dot, METH_FASTCALL, NULL},
    {"scalar", element_from_scalar, METH_O, NULL},
    {"store_views", view_store_all, METH_O, NULL},
    {"locate_calls", call_locate, METH_O, NULL},
    {"bind", call_bind, METH_VARARGS, NULL},
    {"retype", array_retype, METH_VARARGS, NULL},
    {"rebind", array_rebind, METH_VARARGS, NULL},
    {"freeze", array_freeze, METH_VARARGS, NULL},
    {"set_beside_slot", set_beside_slot, METH_VARARGS, NULL},
    {"keep", owners_keep, METH_O, NULL},
    {"blank_bytes", blank_bytes, METH_O, NULL},
    {"memory_at", memory_at, METH_VARARGS, NULL},
    {"expect_fork", core_expect_fork, METH_NOARGS, NULL},
    {"wrap_dlpack", dlpack_wrap, METH_VARARGS, NULL},
    {"unwrap_dlpack", dlpack_unwrap, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "ndbridge._shim", .m_doc = "The door to the Go core. See _shim.pyi.",
    .m_size = -1,          .m_methods = functions,
};

PyMODINIT_FUNC PyInit__shim(void) {
  PyObject* module = PyModule_Create(&definition);
  if (module && (array_add_type(module) < 0 || guest_add_to_module(module) < 0 || core_watch_forks() < 0))
    Py_CLEAR(module);
  if (module && (hash_add_type(module) < 0 || ufunc_add_type(module) < 0)) Py_CLEAR(module);
  return module;
}
