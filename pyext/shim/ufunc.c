// The base of the ufuncs of ndbridge.numpy. It takes a call on plain arrays and
// numbers straight to the core, and any other to the method _call_numpy.
// NumPy's own ufuncs take the same shortcut, through __array_ufunc__.
#include "shim.h"

#include <stddef.h>
#include <structmember.h>

#define MOST_ARGUMENTS 4

typedef struct {
  PyObject_HEAD int inputs;
  int operation;  // the core's number, or -1
} Ufunc;

static PyObject* out_keyword;

// Returns Py_NotImplemented, as no new reference, for the general path.
static PyObject* try_call(Ufunc* self, PyObject* args, PyObject* keywords) {
  Py_ssize_t count = PyTuple_Size(args), named = keywords ? PyDict_Size(keywords) : 0;
  if (self->operation < 0 || count < self->inputs || count + named > self->inputs + 1 || count > MOST_ARGUMENTS) {
    return Py_NotImplemented;
  }
  PyObject* given[MOST_ARGUMENTS];
  bool has_array = false;
  for (Py_ssize_t i = 0; i < count; i++) has_array |= is_plain_array(given[i] = PyTuple_GetItem(args, i));
  if (!has_array) return Py_NotImplemented;
  if (count + named == self->inputs) return operators_try_operation(self->operation, given, count);
  PyObject* out = named ? PyDict_GetItem(keywords, out_keyword) : given[self->inputs];
  return out ? operators_try_into(self->operation, out, given, self->inputs) : Py_NotImplemented;
}

static PyObject* call(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject* result = try_call((Ufunc*)self, args, keywords);
  // Where the device refuses the dtypes, the host may not.
  if (!result && PyErr_ExceptionMatches(PyExc_TypeError)) {
    PyErr_Clear();
  } else if (result != Py_NotImplemented) {
    return result;
  }
  PyObject* method = PyObject_GetAttrString(self, "_call_numpy");
  result = method ? PyObject_Call(method, args, keywords) : NULL;
  Py_XDECREF(method);
  return result;
}

// NumPy sends here even a product of one of its scalars with an array.
PyObject* ufunc_dispatch(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  if (count < 2) return PyErr_Format(PyExc_TypeError, "__array_ufunc__ takes a ufunc, a method and the inputs");
  if (!names && PyUnicode_Check(args[1]) && PyUnicode_CompareWithASCIIString(args[1], "__call__") == 0) {
    PyObject* number = PyDict_GetItemWithError(general.ufuncs, args[0]);
    PyObject* result = number ? operators_try_operation(PyLong_AsLong(number), args + 2, count - 2) : NULL;
    if (result && result != Py_NotImplemented) return result;
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyErr_Clear();
  }
  PyObject *inputs = PyTuple_New(count - 2), *options = inputs ? PyDict_New() : NULL;
  for (Py_ssize_t i = 2; options && i < count; i++) PyTuple_SetItem(inputs, i - 2, Py_NewRef(args[i]));
  for (Py_ssize_t i = 0; options && names && i < PyTuple_Size(names); i++) {
    if (PyDict_SetItem(options, PyTuple_GetItem(names, i), args[count + i]) < 0) Py_CLEAR(options);
  }
  PyObject* result = options ? PyObject_CallFunctionObjArgs(general.ufunc, args[0], args[1], inputs, options, NULL) : NULL;
  Py_XDECREF(inputs);
  Py_XDECREF(options);
  return result;
}

static PyMemberDef members[] = {
    {"_inputs", T_INT, offsetof(Ufunc, inputs), 0, NULL},
    {"_operation", T_INT, offsetof(Ufunc, operation), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_call, call}, {Py_tp_members, members}, {0, NULL}};

static PyType_Spec spec = {
    .name = "ndbridge._shim.Ufunc",
    .basicsize = sizeof(Ufunc),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

int ufunc_add_type(PyObject* module) {
  PyObject* type = (out_keyword = PyUnicode_InternFromString("out")) ? PyType_FromSpec(&spec) : NULL;
  int status = type ? PyModule_AddType(module, (PyTypeObject*)type) : -1;
  Py_XDECREF(type);
  return status;
}
