// A guest's calls of Python, which come on any thread.
#include "guest.h"

typedef struct {
  Items items;
  uintptr_t result;  // the owner of what they point into
} Answer;

// Replies with a list of the exception and its message.
static PyObject* describe_exception(Answer* answer, Guest* guest, PyObject* callable, bool unattended) {
  if (unattended) {
    PyErr_WriteUnraisable(callable);
    return NULL;
  }
  PyObject *type, *exception, *traceback;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  PyObject* message = PyObject_ASCII(exception);
  PyErr_Clear();
  PyObject* reply = Py_BuildValue("[ON]", Py_None, message ? message : PyUnicode_FromString("exception"));
  if (reply && items_add_converted(&answer->items, guest, reply) == 0) {
    answer->items.first[1] = (nd_item){ND_ITEM_PYTHON, 0, (int64_t)owners_hold(exception)};
  }
  PyErr_Clear();
  Py_XDECREF(type);
  Py_XDECREF(exception);
  Py_XDECREF(traceback);
  return reply;
}

static void run(nd_frame* frame, Answer* answer) {
  PyObject* both = Py_NewRef(owners_object(frame->target));
  Guest* guest = PyCapsule_GetPointer(PyTuple_GetItem(both, 0), GUEST_CAPSULE);
  PyObject* callable = PyTuple_GetItem(both, 1);
  PyObject* arguments = items_decode(guest, frame->request, frame->request_count);
  PyObject* result = arguments ? PyObject_CallObject(callable, arguments) : NULL;
  if (result && items_add_converted(&answer->items, guest, result) == 0) {
    frame->status = ND_OK;
  } else {
    items_clear(&answer->items);
    items_init(&answer->items);
    Py_XDECREF(result);
    result = describe_exception(answer, guest, callable, frame->unattended);
  }
  // Without an owner the result is never freed, which is safe.
  if (result && (answer->result = owners_hold(result))) Py_DECREF(result);
  Py_XDECREF(arguments);
  Py_DECREF(both);
  owners_release();
}

void callback_begin(nd_frame* frame) {
  frame->status = ND_FAILED;
  // Once Python is ending, it has no place for a new thread.
  if (!frame->target || (!Py_IsInitialized() && !PyGILState_GetThisThreadState())) return;
  Answer* answer = frame->state = malloc(sizeof *answer);
  if (!answer) return;
  items_init(&answer->items);
  answer->result = 0;
  PyGILState_STATE gil = PyGILState_Ensure();
  run(frame, answer);
  PyGILState_Release(gil);
  nd_error error = {0};
  items_settle(&answer->items, &error);
  free(error.message);
  if (error.status) {
    frame->status = ND_FAILED;
  } else {
    frame->reply = answer->items.first;
    frame->reply_count = answer->items.count;
  }
}

void callback_end(nd_frame* frame) {
  Answer* answer = frame->state;
  if (!answer) return;
  items_clear(&answer->items);
  if (answer->result) owners_queue_release(answer->result);
  free(answer);
}
