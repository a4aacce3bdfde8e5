// DLPack capsules. A deleter may run on any thread, after a fork or after
// Python has ended, so it must be C.
#include "shim.h"

#include <stdatomic.h>

#include "../wire/dlpack.h"

#define MAX_RANK 64
#define LEGACY "dltensor"
#define VERSIONED "dltensor_versioned"
#define LOAN "ndbridge loan"

typedef struct {
  union {
    dl_legacy legacy;
    dl_versioned versioned;
  };
  uint64_t loan;
  int64_t generation;
  atomic_bool ended;
  atomic_int holders;
  int64_t dims[];  // the shape, then the strides
} Export;

static void let_go(Export* export) {
  if (atomic_fetch_sub(&export->holders, 1) == 1) free(export);
}

static void end_export(Export* export) {
  if (atomic_exchange(&export->ended, true)) return;
  if (export->generation == generation) core.release(export->loan);
  let_go(export);
  owners_release_soon();
}

static void delete_legacy(dl_legacy* tensor) { end_export(tensor->manager); }
static void delete_versioned(dl_versioned* tensor) { end_export(tensor->manager); }

// Runs the deleter of a capsule that still has its tensor. Consumers rename one
// when they take it.
static void destroy(PyObject* capsule) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  if (PyCapsule_IsValid(capsule, VERSIONED)) {
    dl_versioned* tensor = PyCapsule_GetPointer(capsule, VERSIONED);
    if (tensor->deleter) tensor->deleter(tensor);
  } else if (PyCapsule_IsValid(capsule, LEGACY)) {
    dl_legacy* tensor = PyCapsule_GetPointer(capsule, LEGACY);
    if (tensor->deleter) tensor->deleter(tensor);
  }
  PyErr_Restore(type, value, traceback);
}

// PyTorch runs the deleter as it fails on an OpenCL tensor, and leaves the
// capsule looking unused. So such a capsule holds the Export too. Others cannot:
// JAX removes the destructor of a capsule that it takes.
static void destroy_holder(PyObject* capsule) {
  destroy(capsule);
  let_go(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

// A capsule's pointer cannot be null, so it is the handle plus one.
static uint64_t handle_of(PyObject* loan) { return (uintptr_t)PyCapsule_GetPointer(loan, LOAN) - 1; }

static void end_loan(PyObject* loan) {
  if ((intptr_t)PyCapsule_GetContext(loan) == generation) core.release(handle_of(loan));
}

// Owns a loan until dlpack_wrap takes it, since Ctrl-C may come in between.
PyObject* dlpack_loan(uint64_t handle) {
  PyObject* loan = PyCapsule_New((void*)(uintptr_t)(handle + 1), LOAN, end_loan);
  if (loan) {
    PyCapsule_SetContext(loan, (void*)(intptr_t)generation);
  } else {
    core.release(handle);
  }
  return loan;
}

static int take_loan(PyObject* loan, uint64_t* handle) {
  *handle = handle_of(loan);
  return PyErr_Occurred() ? -1 : PyCapsule_SetDestructor(loan, NULL);
}

PyObject* dlpack_wrap(PyObject* module, PyObject* args) {
  uint64_t loan;
  unsigned long long data, byte_offset, flags;
  dl_tensor tensor = {.lanes = 1};
  PyObject *owner, *shape, *strides;
  int versioned;
  if (!PyArg_ParseTuple(args, "(OKKO!)O!(ii)(bb)Kp", &owner, &data, &byte_offset, &PyTuple_Type, &strides,
                        &PyTuple_Type, &shape, &tensor.device_type, &tensor.device_id, &tensor.type_code,
                        &tensor.type_bits, &flags, &versioned) ||
      take_loan(owner, &loan) < 0) {
    return NULL;
  }
  tensor.rank = (int32_t)PyTuple_Size(shape);
  Export* export = malloc(sizeof *export + 2 * tensor.rank * sizeof(int64_t));
  if (!export) {
    core.release(loan);
    return PyErr_NoMemory();
  }
  export->loan = loan;
  export->generation = generation;
  atomic_init(&export->ended, false);
  atomic_init(&export->holders, 1);
  tensor.data = (void*)(uintptr_t)data;
  tensor.byte_offset = byte_offset;
  tensor.shape = export->dims;
  tensor.strides = export->dims + tensor.rank;
  for (int axis = 0; axis < tensor.rank; axis++) {
    tensor.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    tensor.strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(strides, axis));
  }
  if (versioned) {
    export->versioned = (dl_versioned){DL_MAJOR_VERSION, 0, export, delete_versioned, flags, tensor};
  } else {
    export->legacy = (dl_legacy){tensor, export, delete_legacy};
  }
  bool holds = tensor.device_type == DL_OPENCL;
  PyObject* capsule = PyCapsule_New(export, versioned ? VERSIONED : LEGACY, holds ? destroy_holder : destroy);
  if (!capsule) end_export(export);
  if (capsule && holds) atomic_fetch_add(&export->holders, 1);
  return capsule;
}

// Consumes a capsule. The first item of the result now owns the tensor.
PyObject* dlpack_unwrap(PyObject* module, PyObject* capsule) {
  bool versioned = PyCapsule_IsValid(capsule, VERSIONED);
  if (!versioned && !PyCapsule_IsValid(capsule, LEGACY)) {
    return PyErr_Format(PyExc_BufferError, "__dlpack__ returned %R, not an unused DLPack capsule", capsule);
  }
  const char* name = versioned ? VERSIONED : LEGACY;
  void* managed = PyCapsule_GetPointer(capsule, name);
  dl_versioned* header = versioned ? managed : NULL;
  if (header && header->major != DL_MAJOR_VERSION) {
    return PyErr_Format(PyExc_BufferError, "DLPack version %u is not supported", header->major);
  }
  dl_tensor* tensor = header ? &header->tensor : &((dl_legacy*)managed)->tensor;
  if (tensor->rank < 0 || tensor->rank > MAX_RANK) {
    return PyErr_Format(PyExc_BufferError, "the tensor has %d dimensions, and the limit is %d", tensor->rank,
                        MAX_RANK);
  }
  if (tensor->rank > 0 && !tensor->shape) return PyErr_Format(PyExc_BufferError, "the tensor has no shape");

  PyObject* owner = PyCapsule_New(managed, name, destroy);
  if (!owner) return NULL;
  PyCapsule_SetName(capsule, versioned ? "used_" VERSIONED : "used_" LEGACY);
  return Py_BuildValue("NKK(ii)(iii)NNK", owner, (unsigned long long)(uintptr_t)tensor->data,
                       (unsigned long long)tensor->byte_offset, tensor->device_type, tensor->device_id,
                       tensor->type_code, tensor->type_bits, tensor->lanes,
                       tuple_of(tensor->shape, tensor->rank),
                       tensor->strides ? tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
                       (unsigned long long)(header ? header->flags : 0));
}
