// A view of a plain array, such as m[i, :j] or m.T, is carried as its base and its
// resolved index. Most are used once, and the core works out their layout within
// that call. One gets a handle only when something needs it.
#include "shim.h"

PyObject* view_new(Handle* base, const Selection* selection, const int64_t* extents, int ndim) {
  uint64_t handle = base->handle;
  Py_INCREF((PyObject*)base);
  Handle* view = array_new(settings.array_class, base->dtype_number);
  if (view && base->handle != handle) {  // The collector has run code, and cuts hold only for one shape.
    PyErr_SetString(PyExc_RuntimeError, "the array changed its shape while it was indexed");
    Py_CLEAR(view);
  }
  if (!view) {
    Py_DECREF((PyObject*)base);
    return NULL;
  }
  view->device = base->device;
  view->ndim = ndim;
  for (int axis = 0; axis < ndim; axis++) view->size *= view->extents[axis] = extents[axis];
  view->base = base;
  view->view.selection = *selection;
  if ((view->view.next = base->views)) base->views->view.link = &view->view.next;
  *(view->view.link = &base->views) = view;
  return (PyObject*)view;
}

// For a view that dies, or has got its handle.
void view_drop(Handle* view) {
  Handle* base = view->base;
  if ((*view->view.link = view->view.next)) view->view.next->view.link = view->view.link;
  view->base = NULL;
  view->window.epoch = 0;
  releases_allow_delay(view);
  Py_DECREF((PyObject*)base);
}

// A view takes after its base as that was, so this comes before any change to the base.
int views_store(Handle* base) {
  int status = 0;
  while (status == 0 && base->views) {
    PyObject* view = Py_NewRef((PyObject*)base->views);
    status = array_store((Handle*)view);
    Py_DECREF(view);
  }
  return status;
}

PyObject* view_store_all(PyObject* module, PyObject* base) {
  if (!PyObject_TypeCheck(base, handle_type)) return PyErr_Format(PyExc_TypeError, "expected an array");
  return views_store((Handle*)base) < 0 ? NULL : Py_NewRef(Py_None);
}

PyObject* view_transpose(PyObject* self, void* unused) {
  Handle *array = (Handle*)self, *base = array->base ? array->base : array;
  if (!is_plain_array(self) || !can_be_base(base)) return PyObject_CallFunctionObjArgs(general.transpose, self, Py_None, NULL);
  Selection selection = array->base ? array->view.selection : (Selection){0};
  selection.reversed = !selection.reversed;
  int64_t extents[INLINE_RANK];
  for (int axis = 0; axis < array->ndim; axis++) extents[axis] = array->extents[array->ndim - 1 - axis];
  return view_new(base, &selection, extents, array->ndim);
}
