// Guests: the Go libraries of nd.go.load. Each is a Go runtime of its own, which
// starts on first use, and again from the same bytes after a fork.
#include "guest.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static Guest* guests;  // never freed, since a Go library cannot be unloaded

GuestSettings guest_settings;

// A goroutine that the user starts has no thread of Python's, and takes the
// default device of the latest call.
static _Thread_local const int64_t* own_default;
static _Atomic int64_t latest_default = -1;

static int64_t default_device(void) { return own_default ? *own_default : atomic_load(&latest_default); }

const int64_t* guest_set_default(const int64_t* device) {
  const int64_t* previous = own_default;
  own_default = device;
  if (device) atomic_store_explicit(&latest_default, *device, memory_order_relaxed);
  return previous;
}

// Python code would double the cost of a call, so its answer is kept until the
// choice changes. Only a process that has used default_device() has one for each context.
static struct {
  bool valid, by_context;
  PyObject* choice;  // the context's
  int64_t number, generation;
} known_default;

static PyObject* note_default_device(PyObject* module, PyObject* by_context) {
  known_default.valid = false;
  known_default.by_context |= by_context == Py_True;
  Py_RETURN_NONE;
}

int guest_default_device(int64_t* number) {
  PyObject* choice = NULL;
  if (known_default.by_context) {
    if (!(choice = PyObject_CallNoArgs(guest_settings.context_device))) return -1;
    Py_DECREF(choice);  // a device lasts as long as the process
  }
  *number = known_default.number;
  if (known_default.valid && choice == known_default.choice && known_default.generation == generation)
    return 0;
  known_default.valid = true;  // first, since another thread may change the default meanwhile
  known_default.generation = -1;
  PyObject* answer = PyObject_CallNoArgs(guest_settings.number_default);
  *number = answer ? PyLong_AsLongLong(answer) : -1;
  Py_XDECREF(answer);
  if (PyErr_Occurred()) return -1;
  known_default.choice = choice, known_default.number = *number, known_default.generation = generation;
  return 0;
}

// Returns the library's description, from malloc. file is its memfd, or -1 after a fork.
static char* start(Guest* guest, int file) {
  if (!core.call && core_open() < 0) return NULL;
  void* library = file < 0 ? library_reopen(guest->image, guest->size) : library_open_copy(file);
  if (!library) return NULL;
  void (*attach)(const nd_table*, const char*) = dlsym(library, "nd_guest_attach");
  Handler* preempt = dlsym(library, "nd_guest_preempt");
  char* (*describe)(void) = dlsym(library, "nd_guest_describe");
  guest->call_abi1 = dlsym(library, "nd_guest_call");
  guest->invoke = dlsym(library, "nd_guest_invoke");
  guest->release = dlsym(library, "nd_guest_release");
  guest->collect = dlsym(library, "nd_guest_collect");
  guest->halt = dlsym(library, "nd_guest_halt");
  bool callable = guest->call_abi1 || (guest->invoke && guest->release);
  if (!attach || !preempt || !describe || !callable || !guest->collect || !guest->halt) {
    library_started();
    PyErr_SetString(PyExc_ImportError, "it lacks the symbols of a library that ndbridge built");
    return NULL;
  }
  library_share_preemption(*preempt);
  nd_table table = core.table;
  table.default_device = default_device;
  table.interrupted = gocall_interrupted;
  table.interrupt_pending = gocall_interrupt_pending;
  table.call_back = callback_begin;
  table.end_call_back = callback_end;
  table.give_back = owners_queue_release;
  attach(&table, PyBytes_AsString(guest->cache_folder));
  guest->generation = generation;
  object_forget_all(guest);

  // Any call waits for the init functions of the user's packages.
  PyThreadState* state = PyEval_SaveThread();
  char* description = describe();
  PyEval_RestoreThread(state);
  library_started();
  return description;
}

int guest_start(Guest* guest) {
  if (guest->generation == generation) return 0;
  char* description = start(guest, -1);
  free(description);
  return description ? 0 : -1;
}

static PyObject* copy_library(PyObject* module, PyObject* args) {
  int file;
  if (!PyArg_ParseTuple(args, "i", &file)) return NULL;
  int copy = library_copy(file);
  return copy < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(copy);
}

static PyObject* open_guest(PyObject* module, PyObject* args) {
  Guest wanted = {.generation = -1};
  int64_t device;
  int file;
  if (!PyArg_ParseTuple(args, "iSOOO", &file, &wanted.cache_folder, &wanted.classes, &wanted.makers,
                        &wanted.make_error) ||
      guest_default_device(&device) < 0) {
    return NULL;
  }
  wanted.size = lseek(file, 0, SEEK_END);
  wanted.image = mmap(NULL, wanted.size, PROT_READ, MAP_PRIVATE, file, 0);
  if (wanted.image == MAP_FAILED) return PyErr_SetFromErrno(PyExc_OSError);
  Guest* guest = malloc(sizeof *guest);
  if (!guest) {
    munmap(wanted.image, wanted.size);
    return PyErr_NoMemory();
  }
  *guest = wanted;
  guest->capsule = PyCapsule_New(guest, GUEST_CAPSULE, NULL);
  atomic_store(&latest_default, device);
  char* description = guest->capsule ? start(guest, file) : NULL;
  if (!description) {
    Py_XDECREF(guest->capsule);
    munmap(guest->image, guest->size);
    free(guest);
    return NULL;
  }
  Py_INCREF(args);  // which keeps them all
  guest->next = guests;
  guests = guest;
  PyObject* result = Py_BuildValue("Oy", guest->capsule, description);
  free(description);
  return result;
}

static PyObject* collect_guests(PyObject* module, PyObject* unused) {
  for (Guest* guest = guests; guest; guest = guest->next) {
    if (guest->generation != generation) continue;
    nd_error ignored = {0};
    PyThreadState* state = PyEval_SaveThread();
    guest->collect(&ignored);
    PyEval_RestoreThread(state);
    free(ignored.message);
  }
  owners_release();
  Py_RETURN_NONE;
}

// Each guest calls the OpenCL driver by itself, and must stop before the driver's exit handlers run.
void guest_halt_all(void) {
  for (Guest* guest = guests; guest; guest = guest->next) {
    if (guest->generation == generation) guest->halt();
  }
}

static PyObject* configure_guests(PyObject* module, PyObject* args) {
  GuestSettings* s = &guest_settings;
  if (!PyArg_ParseTuple(args, "O!OOOO", &PyType_Type, &s->ndarray, &s->adopt_tensor, &s->bind_method,
                        &s->context_device, &s->number_default)) {
    return NULL;
  }
  Py_INCREF(args);
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"configure_guests", configure_guests, METH_VARARGS, NULL},
    {"note_default_device", note_default_device, METH_O, NULL},
    {"copy_library", copy_library, METH_VARARGS, NULL},
    {"open_guest", open_guest, METH_VARARGS, NULL},
    {"collect_guests", collect_guests, METH_NOARGS, NULL},
    {"call_guest", function_call_converted, METH_VARARGS, NULL},
    {"retype_object", object_retype, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

int guest_add_to_module(PyObject* module) {
  bool failed = PyModule_AddFunctions(module, functions) < 0 || function_add_types(module) < 0 ||
                object_add_type(module) < 0 ||
                PyModule_AddIntConstant(module, "GUEST_ABI", ND_GUEST_ABI) < 0 ||
                PyModule_AddIntConstant(module, "GUEST_MOST_LEVELS", ND_MOST_LEVELS) < 0 ||
                PyModule_AddIntConstant(module, "GUEST_MOST_VALUES", ND_MOST_ITEMS) < 0;
  return failed ? -1 : 0;
}
