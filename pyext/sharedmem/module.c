#include "shared.h"

static PyObject* configure(PyObject* module, PyObject* args) {
  PyObject *connect, *default_device;
  if (!PyArg_ParseTuple(args, "OO", &connect, &default_device)) return NULL;
  callbacks = (Callbacks){Py_NewRef(connect), Py_NewRef(default_device)};
  Py_RETURN_NONE;
}

static void end_lease(PyObject* lease) {
  Block block;
  blocks_remove(PyCapsule_GetPointer(lease, NULL), &block);
  Py_XDECREF(PyCapsule_GetContext(lease));
}

static PyObject* lease(PyObject* module, PyObject* args) {
  Block block = {0}, known;
  nd_shared_block* memory = &block.memory;
  PyObject* loan;
  if (!PyArg_ParseTuple(args, "ikLkpO", &memory->device, &memory->start, &memory->bytes, &memory->buffer,
                        &memory->locked, &loan)) {
    return NULL;
  }
  if (blocks_find(memory->start, &known) &&
      memory->start + memory->bytes <= known.memory.start + known.memory.bytes) {
    return Py_NewRef(known.lease ? known.lease : loan);
  }
  block.lease = PyCapsule_New(memory->start, NULL, NULL);
  if (!block.lease) return NULL;
  if (!blocks_add(block)) {
    Py_DECREF(block.lease);
    Py_RETURN_NONE;
  }
  PyCapsule_SetContext(block.lease, Py_NewRef(loan));
  PyCapsule_SetDestructor(block.lease, end_lease);
  return block.lease;
}

static PyMethodDef functions[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"expect_fork", fork_expect, METH_NOARGS, NULL},
    {"call", numpy_call, METH_VARARGS, NULL},
    {"device_of", numpy_device_of, METH_O, NULL},
    {"block_of", numpy_block_of, METH_O, NULL},
    {"move", numpy_move, METH_VARARGS, NULL},
    {"take_over", numpy_take_over, METH_O, NULL},
    {"lease", lease, METH_VARARGS, NULL},
    {"numba_symbols", numba_symbols, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "ndbridge.shared._memory",
    .m_doc = "Device-accessible memory for NumPy and Numba. See _memory.pyi.",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__memory(void) {
  if (numpy_import() < 0 || fork_watch() < 0) return NULL;
  return PyModule_Create(&definition);
}
