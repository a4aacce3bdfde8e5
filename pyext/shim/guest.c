// Guests: the Go libraries of nd.go.load. Each is a Go runtime of its own, which
// starts on first use, and again from the same bytes after a fork.
#include "shim.h"

#include <dlfcn.h>
#include <stdatomic.h>

static Guest* guests;  // never freed, since a Go library cannot be unloaded

// A goroutine that the user starts has no thread of Python's, and takes the
// default device of the latest call.
static _Thread_local const int64_t* own_default;
static _Atomic int64_t latest_default = -1;

static int64_t default_device(void) { return own_default ? *own_default : atomic_load(&latest_default); }

void guest_set_default(const int64_t* device) {
  own_default = device;
  if (device) atomic_store_explicit(&latest_default, *device, memory_order_relaxed);
}

int guest_start(Guest* guest) {
  if (guest->generation == generation) return 0;
  if (!core.call && core_open() < 0) return -1;
  void* library = library_open_image(guest->image, guest->generation >= 0);
  if (!library) return -1;
  void (*attach)(const nd_table*, const char*) = dlsym(library, "nd_guest_attach");
  Handler* preempt = dlsym(library, "nd_guest_preempt");
  guest->describe = dlsym(library, "nd_guest_describe");
  guest->call = dlsym(library, "nd_guest_call");
  guest->collect = dlsym(library, "nd_guest_collect");
  guest->halt = dlsym(library, "nd_guest_halt");
  if (!attach || !preempt || !guest->describe || !guest->call || !guest->collect || !guest->halt) {
    library_started();
    PyErr_SetString(PyExc_ImportError, "it lacks the symbols of a library that ndbridge built");
    return -1;
  }
  library_share_preemption(*preempt);
  nd_table table = core.table;
  table.default_device = default_device;
  table.interrupted = gocall_interrupted;
  attach(&table, PyBytes_AsString(guest->cache_folder));
  guest->generation = generation;

  // Any call waits for the init functions of the user's packages.
  PyThreadState* state = PyEval_SaveThread();
  free(guest->describe());
  PyEval_RestoreThread(state);
  library_started();
  return 0;
}

PyObject* guest_open(PyObject* module, PyObject* args) {
  Guest wanted = {.generation = -1};
  long long device;
  if (!PyArg_ParseTuple(args, "SSL", &wanted.image, &wanted.cache_folder, &device)) return NULL;
  Guest* guest = malloc(sizeof *guest);
  if (!guest) return PyErr_NoMemory();
  *guest = wanted;
  atomic_store(&latest_default, device);
  if (guest_start(guest) < 0) {
    free(guest);
    return NULL;
  }
  Py_INCREF(guest->image);
  Py_INCREF(guest->cache_folder);

  char* description = guest->describe();
  guest->next = guests;
  guests = guest;
  PyObject* result = Py_BuildValue("Ny", PyCapsule_New(guest, GUEST_CAPSULE, NULL), description);
  free(description);
  return result;
}

PyObject* guest_collect_all(PyObject* module, PyObject* unused) {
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
