// The arguments and results of a guest's functions.
#include "shim.h"

#define MAX_RANK 64

// Reads a buffer's format as a DLPack type code, or -1 if it is not a number in
// native order.
static int type_code_of(const char* format) {
  if (format[0] == 'Z') return (format[1] == 'f' || format[1] == 'd') && !format[2] ? ND_DL_COMPLEX : -1;
  if (!format[0] || format[1]) return -1;
  if (strchr("efd", format[0])) return ND_DL_FLOAT;
  if (strchr("bhilq", format[0])) return ND_DL_INT;
  if (strchr("BHILQ", format[0])) return ND_DL_UINT;
  return format[0] == '?' ? ND_DL_BOOL : -1;
}

static void delete_ndarray(dl_versioned* managed) {
  nd_tensor* tensor = managed->manager;
  owners_queue_release(tensor->owner);
  free(tensor);
}

static bool can_lend(Slot slot, const Py_buffer* view, int code) {
  if (code < 0 || view->ndim > MAX_RANK) return false;
  if ((uintptr_t)view->buf % (code == ND_DL_COMPLEX ? view->itemsize / 2 : view->itemsize)) return false;
  if (slot.form == ND_SLICE_OF) {
    return code == slot.type_code && view->itemsize == slot.size && PyBuffer_IsContiguous(view, 'C');
  }
  for (int axis = 0; axis < view->ndim; axis++) {
    bool steps = view->len > 0 && view->shape[axis] > 1;
    if (steps && (view->strides[axis] % view->itemsize || !view->strides[axis])) return false;
  }
  return true;
}

static void describe(nd_tensor* made, const Py_buffer* view, int code) {
  dl_tensor* tensor = &made->managed.tensor;
  int64_t low = 0, high = view->itemsize;
  for (int axis = 0; axis < view->ndim; axis++) {
    tensor->shape[axis] = view->shape[axis];
    tensor->strides[axis] = view->strides[axis] / view->itemsize;
    *(view->strides[axis] < 0 ? &low : &high) += (view->shape[axis] - 1) * view->strides[axis];
  }
  tensor->device_type = ND_DL_CPU;
  tensor->type_code = code;
  tensor->type_bits = 8 * view->itemsize;
  if (view->len == 0) return;
  tensor->data = made->block.host = (char*)view->buf + low;
  tensor->byte_offset = -low;
  made->block.bytes = high - low;
}

static bool encode_ndarray(Slot slot, PyObject* array, nd_value* value) {
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS) < 0) {
    PyErr_Clear();
    return false;
  }
  int code = type_code_of(view.format);
  if (can_lend(slot, &view, code)) {
    nd_tensor* tensor = nd_tensor_create(view.ndim, delete_ndarray);
    if (tensor && (tensor->owner = owners_hold(array))) {
      describe(value->tensor = tensor, &view, code);
    } else {
      free(tensor);
      PyErr_NoMemory();
    }
  }
  PyBuffer_Release(&view);
  return value->tensor != NULL;
}

// The core makes the tensor later, when the GIL has been released.
static bool encode_array(Slot slot, Handle* array, nd_value* value) {
  if (array->generation < oldest_generation || (!core.call && core_open() < 0)) return false;
  if (slot.form == ND_SLICE_OF && array->dtype != settings.dtypes[slot.dtype]) return false;
  value->integer = (int64_t)array->handle;
  return core.can_lend(array->handle, slot.form == ND_SLICE_OF);
}

static bool encode_number(Slot slot, PyObject* object, nd_value* value) {
  bool integer = PyLong_CheckExact(object), real = integer || PyFloat_Check(object);
  if (slot.type_code == ND_DL_BOOL && PyBool_Check(object)) {
    value->integer = object == Py_True;
  } else if (slot.type_code == ND_DL_INT && integer) {
    value->integer = PyLong_AsLongLong(object);
  } else if (slot.type_code == ND_DL_UINT && integer) {
    value->integer = (int64_t)PyLong_AsUnsignedLongLong(object);
  } else if ((slot.type_code == ND_DL_FLOAT || slot.type_code == ND_DL_COMPLEX) && real) {
    value->real = PyFloat_AsDouble(object);
  } else if (slot.type_code == ND_DL_COMPLEX && PyComplex_Check(object)) {
    value->real = PyComplex_RealAsDouble(object);
    value->imaginary = PyComplex_ImagAsDouble(object);
  } else {
    return false;
  }
  if (!PyErr_Occurred()) return true;
  PyErr_Clear();
  return false;
}

bool value_encode(Slot slot, PyObject* object, nd_value* value) {
  if (slot.form == ND_NUMBER) return encode_number(slot, object, value);
  if (slot.form == ND_STRING) {
    Py_ssize_t length = 0;
    if (PyUnicode_Check(object)) value->text = (char*)PyUnicode_AsUTF8AndSize(object, &length);
    value->integer = length;
    return value->text != NULL;
  }
  if (object == Py_None) return true;  // nil, with neither a tensor nor a handle
  if (Py_TYPE(object) == settings.ndarray) return encode_ndarray(slot, object, value);
  return PyObject_TypeCheck(object, settings.array_class) && encode_array(slot, (Handle*)object, value);
}

PyObject* value_decode(Slot slot, nd_value* value, PyObject* adopt_tensor) {
  if (slot.form == ND_STRING) return PyUnicode_DecodeUTF8(value->text, value->integer, "replace");
  if (slot.form != ND_NUMBER) {
    if (!value->tensor) Py_RETURN_NONE;
    PyObject* address = PyLong_FromVoidPtr(value->tensor);
    if (!address) return NULL;
    value->tensor = NULL;
    return PyObject_CallFunction(adopt_tensor, "N", address);
  }
  switch (slot.type_code) {
    case ND_DL_BOOL:
      return PyBool_FromLong((long)value->integer);
    case ND_DL_INT:
      return PyLong_FromLongLong(value->integer);
    case ND_DL_UINT:
      return PyLong_FromUnsignedLongLong((uint64_t)value->integer);
    case ND_DL_FLOAT:
      return PyFloat_FromDouble(value->real);
    default:
      return PyComplex_FromDoubles(value->real, value->imaginary);
  }
}
