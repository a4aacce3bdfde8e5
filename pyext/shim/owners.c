// Go returns borrowed memory on any thread and under its own locks, where it
// must not wait for the GIL. So owners queue here until a thread has it.
#include "shim.h"

#include <stdatomic.h>

typedef struct Owner {
  struct Owner* next;
  PyObject* object;
} Owner;

static _Atomic(Owner*) returned;

uintptr_t owners_hold(PyObject* object) {
  Owner* owner = malloc(sizeof *owner);
  if (owner) owner->object = Py_NewRef(object);
  return (uintptr_t)owner;
}

PyObject* owners_keep(PyObject* module, PyObject* object) {
  uintptr_t token = owners_hold(object);
  return token ? PyLong_FromSize_t(token) : PyErr_NoMemory();
}

PyObject* owners_object(uintptr_t token) { return ((Owner*)token)->object; }

void owners_queue_release(uintptr_t token) {
  Owner* owner = (Owner*)token;
  owner->next = atomic_load(&returned);
  while (!atomic_compare_exchange_weak(&returned, &owner->next, owner)) {
  }
}

void owners_release(void) {
  if (!atomic_load_explicit(&returned, memory_order_relaxed)) return;
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  for (Owner *owner = atomic_exchange(&returned, NULL), *next; owner; owner = next) {
    next = owner->next;
    Py_DECREF(owner->object);
    free(owner);
  }
  PyErr_Restore(type, value, traceback);
}

static int release_pending(void* unused) {
  owners_release();
  return 0;
}

// For a caller that may not have the GIL.
void owners_release_soon(void) {
  if (atomic_load(&returned) && Py_IsInitialized()) Py_AddPendingCall(release_pending, NULL);
}
