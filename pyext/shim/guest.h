// The shim's side of nd.go.load. python/ndbridge/go builds on it.
#ifndef NDBRIDGE_GUEST_H
#define NDBRIDGE_GUEST_H

#include "shim.h"

// guest.c: libraries.
#define GUEST_CAPSULE "ndbridge.guest"
typedef struct Guest {
  struct Guest* next;
  char* image;  // its file, mapped, from which a forked child starts it again
  ssize_t size;
  PyObject* cache_folder;  // bytes
  PyObject* capsule;       // of this
  // By the number of a type: its class, and what makes a result of it from plain data.
  PyObject *classes, *makers;
  PyObject* make_error;  // from a status, a reply, and the arguments
  int64_t generation;    // in which it last started, or -1
  void (*invoke)(nd_frame* frame);
  void (*release)(int64_t handle, int64_t references);
  void (*collect)(nd_error* error);
  void (*halt)(void);
  void* call_abi1;  // in place of invoke and release
  // By handle, borrowed.
  struct GuestObject** objects;
  int64_t object_capacity;
} Guest;

typedef struct {
  PyTypeObject* ndarray;
  PyObject *adopt_tensor, *bind_method;
  // These give the device that the context has chosen, and the number of the default one.
  PyObject *context_device, *number_default;
} GuestSettings;
extern GuestSettings guest_settings;

int guest_start(Guest* guest);
int guest_default_device(int64_t* number);
// For this thread. It returns the previous one.
const int64_t* guest_set_default(const int64_t* device);

// guest_request.c
// What a parameter takes with no help from Python: values for one tag of item.
typedef struct {
  uint8_t tag, dtype, read_only, nilable, takes_bytes;
} Slot;

#define INLINE_ITEMS 16
typedef struct {
  nd_item* first;
  int64_t count, capacity;
  bool unsettled;  // some are arrays that the core has yet to lend
  nd_item room[INLINE_ITEMS];
} Items;
void items_init(Items* items);
// Returns false, mostly with no exception set, if the object needs converting.
bool items_add_plain(Items* items, Guest* guest, const Slot* slot, PyObject* object);
// Takes what Python's converters give. The items point into it.
int items_add_converted(Items* items, Guest* guest, PyObject* value);
// May wait for a device, so call it without the GIL.
void items_settle(Items* items, nd_error* error);
void items_clear(Items* items);

// guest_reply.c
// Takes all that the items hold, even if it fails. No items are None.
PyObject* items_decode(Guest* guest, nd_item* items, int64_t count);

// guest_function.c
int function_add_types(PyObject* module);
PyObject* function_call_converted(PyObject* module, PyObject* args);

// guest_object.c: the base of the classes of Go's types.
typedef struct GuestObject {
  PyObject_HEAD Guest* guest;  // NULL for none
  int64_t handle, references, generation;
} GuestObject;
extern PyTypeObject* guest_object_type;
int object_add_type(PyObject* module);
// Takes over one reference to the handle, unless it fails.
PyObject* object_for(Guest* guest, int64_t handle, int32_t type);
PyObject* object_retype(PyObject* module, PyObject* args);
void object_forget_all(Guest* guest);

// guest_callback.c
void callback_begin(nd_frame* frame);
void callback_end(nd_frame* frame);

// guest_abi1.c
void abi1_invoke(Guest* guest, nd_frame* frame, const Slot* results, Py_ssize_t result_count);

#endif
