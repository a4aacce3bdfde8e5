// Opens the Go core, and replaces it after a fork.
//
// Before Python forks, the core evaluates its cpu arrays and lists them in a
// snapshot. The child's new core takes them over under the same handles, so the
// Python objects need no change.
#include "shim.h"

#include <dlfcn.h>
#include <pthread.h>

Core core;
int64_t generation;
int64_t oldest_generation;

static nd_host host = {.yield = gocall_release_gil, .interrupted = gocall_interrupted,
                       .release_owner = owners_queue_release, .line = gocall_line};
static void (*take_snapshot)(nd_fork_snapshot*);
static void (*halt)(void);
static bool ancestor_opened;
// Other code forks too (PoCL, to run its linker), at moments when the core
// could not answer. Only Python announces its forks.
static _Thread_local bool python_forks;

static void halt_core(void) {
  if (host.opencl_started) guest_halt_all();
  if (core.call) halt();
}

static void free_snapshot(void) {
  free(host.inherited.words);
  host.inherited = (nd_fork_snapshot){0};
}

static void* find(void* library, const char* name, bool* whole) {
  void* symbol = dlsym(library, name);
  if (!symbol) *whole = false;
  return symbol;
}

int core_open(void) {
  void* library = library_open(settings.core_path, ancestor_opened);
  if (!library) return -1;
  bool whole = true;
  void (*start)(nd_host*) = find(library, "nd_start", &whole);
  Core opened = {
      .find = find(library, "nd_find", &whole),
      .call = find(library, "nd_call", &whole),
      .release = find(library, "nd_release", &whole),
      .can_lend = find(library, "nd_can_lend", &whole),
      .lend = find(library, "nd_lend", &whole),
      .table.counters = host.counters,
      .table.list_opencl = find(library, "nd_list_opencl", &whole),
      .table.open_opencl = find(library, "nd_open_opencl", &whole),
      .table.allocate = find(library, "nd_allocate", &whole),
      .table.start_cuda = find(library, "nd_start_cuda", &whole),
      .table.free = find(library, "nd_free", &whole),
  };
  take_snapshot = find(library, "nd_snapshot", &whole);
  halt = find(library, "nd_halt", &whole);
  if (!whole) {
    library_started();
    PyErr_Format(PyExc_ImportError, "%s is not ndbridge's core: reinstall ndbridge", settings.core_path);
    return -1;
  }
  memset(host.counters, 0, sizeof host.counters);
  gocall_watch_sigint();
  start(&host);
  library_started();
  free_snapshot();
  if (!ancestor_opened) Py_AtExit(halt_core);
  ancestor_opened = true;
  core = opened;
  return 0;
}

void core_count(enum nd_counter counter, int64_t change) {
  __atomic_fetch_add(&host.counters[counter], change, __ATOMIC_RELAXED);
}

PyObject* core_expect_fork(PyObject* module, PyObject* unused) {
  python_forks = true;
  Py_RETURN_NONE;
}

// This runs inside fork, after the last moment at which another Python thread
// could make an array.
static void before_fork(void) {
  if (!python_forks || !core.call) return;
  releases_flush();
  take_snapshot(&host.inherited);
}

static void in_parent(void) {
  if (python_forks && core.call) free_snapshot();
  python_forks = false;
}

static void in_child(void) {
  generation++;
  if (core.call && !(python_forks && host.inherited.words)) {
    oldest_generation = generation;
    host.inherited = (nd_fork_snapshot){0};
  }
  core = (Core){0};
  releases_flush();
  elements_forget_counts();
  gocall_after_fork();
  host.opencl_lost |= host.opencl_started;
  python_forks = false;
  gocall_set_main_thread((unsigned long)pthread_self());
  library_forget_all();
}

int core_watch_forks(void) {
  if (pthread_atfork(before_fork, in_parent, in_child) == 0) return 0;
  PyErr_NoMemory();
  return -1;
}
