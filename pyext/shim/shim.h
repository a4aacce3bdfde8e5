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
  PyTypeObject* scalar_types[DTYPE_COUNT];  // NumPy's, by number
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
void core_count(enum nd_counter counter, int64_t change);
int core_watch_forks(void);
int core_open(void);
PyObject* core_expect_fork(PyObject* module, PyObject* unused);

// library.c: Go runtimes as shared libraries.
void* library_open(const char* path, bool inherited);
// Returns a memfd with a file's bytes, or -1 and errno.
int library_copy(int file);
// These open a memfd, which stays the caller's, and in a forked child its bytes.
void* library_open_copy(int copy);
void* library_reopen(const char* image, ssize_t size);
typedef void (*Handler)(int, siginfo_t*, void*);
void library_share_preemption(Handler handler);
// Follows each successful open, once the first call into the library has returned.
void library_started(void);
void library_forget_all(void);

// gocall.c: one thread's call into Go, during which it may give up the GIL.
typedef struct GoCall {
  struct GoCall* outer;  // whose callback made this call
  PyThreadState* released;
  const char* line;  // of the user's code, for a profile, or NULL
  bool listens, wraps_handler;  // for SIGINT
} GoCall;
// Changes whenever Go may have moved an array's memory, or given it a pending reader.
extern uint64_t gocall_epoch;
extern int gocalls_running;  // on all threads
void gocall_begin(GoCall* gocall);
// Leaves the epoch to the caller, who changes it afterwards unless windows still hold.
void gocall_begin_view(GoCall* gocall);
void gocall_after_fork(void);
const char* gocall_line(void);
void gocall_end(GoCall* gocall);
void gocall_release_gil(void);
int gocall_interrupted(void);
int gocall_interrupt_pending(void);
bool gocall_on_main_thread(void);
void gocall_watch_sigint(void);
void gocall_set_main_thread(unsigned long thread);

// One element as it lies in memory, padded with zeros.
typedef struct {
  int dtype;
  uint64_t bits[2];
} Element;

// array.c: the base of ndbridge.Array.
#define INLINE_RANK 6
// What an index of integers, slices and new axes keeps, as in internal/layout.
#define MAX_CUTS 6
typedef struct {
  struct Cut {
    int32_t start, count, step;
  } cuts[MAX_CUTS];
  uint8_t count;
  bool reversed;  // the axes are, after the cuts
  bool written;   // the core has let it be
} Selection;
typedef struct Handle {
  PyObject_HEAD uint64_t handle;  // zero for none
  int64_t generation;
  PyObject* shape;  // NULL until it is asked for, if the extents hold it
  PyObject* dtype;
  Py_ssize_t size;
  int ndim;
  int device;
  uint8_t dtype_number;
  char is_scalar;    // stands for one of NumPy's scalars
  bool is_element;   // is carried by value, and has no handle yet
  uint64_t stamp;    // see releases.c
  PyObject* hash;    // an int once a scalar is hashed, or NULL
  PyObject* former;  // holds the handle from before that, which a call may still be using
  struct Handle* base;   // of a view that has no handle yet, or NULL
  struct Handle* views;  // heads the list of those whose base this is
  int64_t extents[INLINE_RANK];
  union {
    uint64_t bits[2];  // of an element
    struct {           // see indexing.c
      uint64_t epoch;
      char* first;
      bool writable;
      Py_ssize_t strides[INLINE_RANK];
    } window;
    struct {  // see view.c
      Selection selection;
      struct Handle *next, **link;
    } view;
  };
} Handle;
extern PyTypeObject* handle_type;
static inline bool is_plain_array(PyObject* object) { return Py_TYPE(object) == settings.array_class; }
Handle* array_new(PyTypeObject* class, int dtype);
// Gives an element or a view a handle, if it has none yet.
int array_store(Handle* array);
int array_add_type(PyObject* module);
PyObject* array_retype(PyObject* module, PyObject* args);
PyObject* array_freeze(PyObject* module, PyObject* args);

// view.c: views that have no handle yet.
// Whether views of an array may wait for their handles.
static inline bool can_be_base(const Handle* array) {
  return array->handle && array->generation == generation && array->ndim > 0 && array->ndim <= INLINE_RANK;
}
PyObject* view_new(Handle* base, const Selection* selection, const int64_t* extents, int ndim);
void view_drop(Handle* view);
int views_store(Handle* base);
PyObject* view_store_all(PyObject* module, PyObject* base);
PyObject* view_transpose(PyObject* self, void* unused);

// rebind.c
PyObject* array_rebind(PyObject* module, PyObject* args);
int array_set_shape(PyObject* self, PyObject* shape, void* unused);

// releases.c: handles go back to the core in batches.
#define RELEASE_BATCH 16
void releases_allow_delay(Handle* array);
void releases_add(Handle* array);
int releases_take(int64_t handles[RELEASE_BATCH]);
void releases_flush(void);

// element.c: 0-d cpu arrays that are carried by value.
extern const char dtype_kinds[DTYPE_COUNT + 1];
extern const uint8_t dtype_sizes[DTYPE_COUNT];
static inline bool is_integer(int dtype) { return dtype_kinds[dtype] == 'i' || dtype_kinds[dtype] == 'u'; }
static inline bool is_machine_float(int dtype) { return dtype_kinds[dtype] == 'f' && dtype_sizes[dtype] >= 4; }
PyObject* element_new(const Element* element);
PyObject* element_from_scalar(PyObject* module, PyObject* number);
void element_drop(Handle* array);
// Reads an element or one of NumPy's scalars. For anything else, the dtype is zero.
Element element_of(PyObject* object);
// Converts what has that dtype already, or is a Python number that it plainly holds.
bool element_as(PyObject* object, int dtype, Element* element);
int64_t element_integer(const Element* element);
double element_real(const Element* element);
Element element_from_integer(int dtype, uint64_t value);
Element element_from_real(int dtype, double value);
// Returns the Python number and counts a download, or None if Go must read it.
PyObject* element_number(Handle* array);
void elements_count_operation(void);
void elements_report(void);
void elements_forget_counts(void);

// operators.c and indexing.c: the type's slots. What they do not take goes to
// these functions of the package.
typedef struct {
  PyObject *forward, *reflected, *in_place, *narrowed, *apply, *matmul, *transpose, *get_item, *set_item;
  PyObject *to_bool, *to_int, *to_float, *to_index, *ufunc;
  PyObject* ufuncs;  // a dict of the core's number for each ufunc that is one operation
} General;
extern General general;
extern const PyType_Slot operator_slots[], indexing_slots[];
PyObject* operators_configure(PyObject* module, PyObject* args, PyObject* keywords);
PyObject* operators_apply(PyObject* module, PyObject* const* args, Py_ssize_t count);
PyObject* operators_try_dot(PyObject* module, PyObject* const* args, Py_ssize_t count);
// These return Py_NotImplemented, as no new reference, for the general path.
PyObject* operators_try_operation(long operation, PyObject* const* operands, Py_ssize_t count);
PyObject* operators_try_into(long operation, PyObject* out, PyObject* const* operands, Py_ssize_t count);

// ufunc.c
int ufunc_add_type(PyObject* module);
PyObject* ufunc_dispatch(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names);

// hash.c
int hash_add_type(PyObject* module);
PyObject* set_beside_slot(PyObject* module, PyObject* args);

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
  bool lends_views;  // the function keeps and changes no argument, so a view needs no handle
  PyObject* kept;  // a list of objects that the words point into, or NULL
  int64_t inline_words[INLINE_WORDS];
} Request;
int request_encode(Request* request, PyObject* const* args, Py_ssize_t count, bool lends_views);
// Writes an operand of a direct function, of at most OPERAND_WORDS, and returns
// its end. If it returns NULL, the operand needs the general path.
#define OPERAND_WORDS (4 + 3 * MAX_CUTS)
int64_t* request_put_operand(int64_t* words, PyObject* operand);
int64_t* request_put_view(int64_t* words, const Handle* base, const Selection* selection);
static inline bool has_live_handle(Handle* array) { return array->handle && array->generation >= oldest_generation; }
void request_clear(Request* request);
PyObject* tuple_of(const int64_t* dims, int rank);
// parent, if not NULL, is the instance of a subclass that arrays take after.
PyObject* reply_decode(const int64_t* words, PyObject* parent);

// call.c
typedef struct {
  int64_t function;
  const int64_t *words, *end;
  PyObject* parent;  // as for reply_decode
  bool takes_element, only_views;
} Call;
PyObject* call_send(const Call* call);
// For a function that computes one array, which is a scalar if it has no axes.
PyObject* call_compute(enum nd_direct function, const int64_t* words, const int64_t* end);
// Gives the reply's bare words, which must fit in INLINE_WORDS. The core is open.
void call_raw(const Call* call, int64_t* reply);
PyObject* call_locate(PyObject* module, PyObject* function);
PyObject* call_bind(PyObject* module, PyObject* args);

// guest.c: the Go libraries of nd.go.load. The rest is in guest.h.
int guest_add_to_module(PyObject* module);
void guest_halt_all(void);

// dlpack.c
PyObject* dlpack_loan(uint64_t handle);
PyObject* dlpack_wrap(PyObject* module, PyObject* args);
PyObject* dlpack_unwrap(PyObject* module, PyObject* capsule);

#endif
