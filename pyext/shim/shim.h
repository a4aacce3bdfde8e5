// The C module that CPython imports. It holds only what must not enter Go: the
// Python API, and everything that has to work in a forked child, whose Go
// runtime is dead.
#ifndef NDBRIDGE_SHIM_H
#define NDBRIDGE_SHIM_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../wire/abi.h"
#include "../crossing/crossing.h"

#define DTYPE_COUNT 15

// module.c: what the Python package has configured.
typedef struct {
  PyTypeObject* array_class;
  PyObject* dtypes[DTYPE_COUNT];  // by number
  PyObject* make_error;
  char* core_path;
} Settings;
extern Settings settings;

// core.c: the Go core, opened on first use and again after a fork.
typedef struct {
  int64_t (*find)(char* name);
  void (*call)(nd_call_frame* frame);
  void (*release)(uint64_t handle);
  int (*can_lend)(uint64_t handle, int needs);
  void (*lend)(uint64_t handle, nd_tensor** tensor, nd_error* error);
  nd_table table;  // its share of what guests are offered
} Core;
extern Core core;  // all NULL until it is open
// Counts the forks between the first process and this one.
extern int64_t generation;
// Handles from before this generation are lost.
extern int64_t oldest_generation;
int core_watch_forks(void);
int core_open(void);
PyObject* core_expect_fork(PyObject* module, PyObject* unused);

// library.c: Go runtimes as shared libraries.
void* library_open(const char* path, bool inherited);
void* library_open_image(PyObject* bytes, bool inherited);
typedef void (*Handler)(int, siginfo_t*, void*);
void library_share_preemption(Handler handler);
// Follows each successful open, once the first call into the library has returned.
void library_started(void);
void library_forget_all(void);

// gocall.c: one thread's call into Go, during which it may give up the GIL.
typedef struct GoCall {
  struct GoCall* outer;  // whose callback made this call
  PyThreadState* released;
  bool listens, wraps_handler;  // for SIGINT
} GoCall;
void gocall_begin(GoCall* gocall);
void gocall_end(GoCall* gocall);
void gocall_release_gil(void);
int gocall_interrupted(void);
int gocall_interrupt_pending(void);
bool gocall_on_main_thread(void);
void gocall_watch_sigint(void);
void gocall_set_main_thread(unsigned long thread);

// array.c: the base of ndbridge.Array.
typedef struct {
  PyObject_HEAD uint64_t handle;  // zero for none
  int64_t generation;
  PyObject* shape;
  PyObject* dtype;
  Py_ssize_t size;
  int ndim;
  int device;
  char is_scalar;    // stands for one of NumPy's scalars
  PyObject* hash;    // an int once a scalar is hashed, or NULL
  PyObject* former;  // holds the handle from before that, which a call may still be using
} Handle;
extern PyTypeObject* handle_type;
int array_add_type(PyObject* module);
PyObject* array_retype(PyObject* module, PyObject* args);
PyObject* array_freeze(PyObject* module, PyObject* args);

// rebind.c
PyObject* array_rebind(PyObject* module, PyObject* args);
int array_set_shape(PyObject* self, PyObject* shape, void* unused);

// hash.c
int hash_add_type(PyObject* module);
PyObject* hash_hide(PyObject* module, PyObject* args);

// owners.c: Python objects that keep borrowed memory alive.
PyObject* owners_keep(PyObject* module, PyObject* owner);
uintptr_t owners_hold(PyObject* owner);  // zero if there is no memory
PyObject* owners_object(uintptr_t token);  // borrowed
void owners_queue_release(uintptr_t token);
void owners_release(void);
void owners_release_soon(void);

// request.c and reply.c: values to and from words.
#define INLINE_WORDS 96
typedef struct {
  int64_t* words;
  int64_t count, capacity;
  PyObject* kept;  // a list of objects that the words point into, or NULL
  int64_t inline_words[INLINE_WORDS];
} Request;
int request_encode(Request* request, PyObject* const* args, Py_ssize_t count);
void request_clear(Request* request);
// parent, if not NULL, is the instance of a subclass that arrays take after.
PyObject* reply_decode(const int64_t* words, PyObject* parent);

// call.c
PyObject* call_bind(PyObject* module, PyObject* args);

// guest.c: the Go libraries of nd.go.load. The rest is in guest.h.
int guest_add_to_module(PyObject* module);
void guest_halt_all(void);

// dlpack.c
PyObject* dlpack_wrap(PyObject* module, PyObject* args);
PyObject* dlpack_unwrap(PyObject* module, PyObject* capsule);

#endif
