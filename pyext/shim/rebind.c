// Lets an array take another shape or size in place, as NumPy's can.
#include "shim.h"

#include <stddef.h>
#include <string.h>

// Exchanges all that an array and a fresh one stand for.
PyObject* array_rebind(PyObject* module, PyObject* args) {
  Handle *array, *fresh, held;
  if (!PyArg_ParseTuple(args, "O!O!", handle_type, &array, handle_type, &fresh)) return NULL;
  if (array_store(fresh) < 0 || array_store(array) < 0 || views_store(fresh) < 0 || views_store(array) < 0) return NULL;
  size_t start = offsetof(Handle, handle), size = sizeof(Handle) - start;
  memcpy((char*)&held + start, (char*)array + start, size);
  memcpy((char*)array + start, (char*)fresh + start, size);
  memcpy((char*)fresh + start, (char*)&held + start, size);
  // Only a call on another thread can still be using an earlier handle.
  if (gocalls_running) array->former = Py_NewRef((PyObject*)fresh);
  Py_RETURN_NONE;
}

int array_set_shape(PyObject* self, PyObject* shape, void* unused) {
  if (!shape) {
    PyErr_SetString(PyExc_AttributeError, "an array's shape cannot be deleted");
    return -1;
  }
  PyObject* done = PyObject_CallMethod(self, "_assign_shape", "(O)", shape);
  Py_XDECREF(done);
  return done ? 0 : -1;
}
