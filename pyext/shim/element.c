// A fresh 0-d cpu array, such as m[i, j], is carried in its Python object. It
// gets memory and a handle only when something needs them, and the counters
// count it as if it had had them all along.
#include "shim.h"

// By the numbers of internal/dtype.
const char dtype_kinds[] = "-biiiiuuuufffcc";
const uint8_t dtype_sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16};

// What has not reached the core's counters yet. The GIL guards it.
static int64_t unreported[ND_LIVE_BYTES + 1];

void elements_report(void) {
  for (int counter = 0; counter <= ND_LIVE_BYTES; counter++) {
    if (unreported[counter]) core_count(counter, unreported[counter]);
    unreported[counter] = 0;
  }
}

void elements_forget_counts(void) { memset(unreported, 0, sizeof unreported); }

void elements_count_operation(void) { unreported[ND_KERNELS_LAUNCHED]++; }

PyObject* element_new(const Element* element) {
  Handle* array = array_new(settings.array_class, element->dtype);
  if (!array) return NULL;
  array->is_element = true;
  array->is_scalar = true;
  memcpy(array->bits, element->bits, sizeof array->bits);
  unreported[ND_LIVE_BUFFERS]++;
  unreported[ND_LIVE_BYTES] += dtype_sizes[element->dtype];
  return (PyObject*)array;
}

void element_drop(Handle* array) {
  array->is_element = false;
  if (array->generation != generation) return;  // A child's counters start at zero.
  unreported[ND_LIVE_BUFFERS]--;
  unreported[ND_LIVE_BYTES] -= dtype_sizes[array->dtype_number];
}

static int numpy_scalar_dtype(PyObject* object) {
  int dtype = DTYPE_COUNT - 1;
  while (dtype && Py_TYPE(object) != settings.scalar_types[dtype]) dtype--;
  return dtype;
}

Element element_of(PyObject* object) {
  if (is_plain_array(object)) {
    Handle* array = (Handle*)object;
    return array->is_element ? (Element){array->dtype_number, {array->bits[0], array->bits[1]}} : (Element){0};
  }
  Element element = {numpy_scalar_dtype(object)};
  if (!element.dtype) return element;
  if (PyFloat_Check(object)) return element_from_real(element.dtype, PyFloat_AsDouble(object));
  Py_buffer buffer;
  if (PyObject_GetBuffer(object, &buffer, PyBUF_SIMPLE) < 0) {
    PyErr_Clear();
    return (Element){0};
  }
  memcpy(element.bits, buffer.buf, dtype_sizes[element.dtype]);
  PyBuffer_Release(&buffer);
  return element;
}

// scalar(number) makes a cpu scalar of one of NumPy's, with no call into Go.
PyObject* element_from_scalar(PyObject* module, PyObject* number) {
  Element element = element_of(number);
  return element.dtype ? element_new(&element) : PyErr_Format(PyExc_TypeError, "%R is no scalar", number);
}

// Extends the sign of a signed integer. An unsigned one of 64 bits comes out wrapped.
int64_t element_integer(const Element* element) {
  int padding = dtype_kinds[element->dtype] == 'i' ? 64 - 8 * dtype_sizes[element->dtype] : 0;
  return (int64_t)(element->bits[0] << padding) >> padding;
}

Element element_from_integer(int dtype, uint64_t value) {
  return (Element){dtype, {value & (UINT64_MAX >> (64 - 8 * dtype_sizes[dtype]))}};
}

// This and the next are for float32 and float64.
double element_real(const Element* element) {
  float single;
  double wide;
  memcpy(&single, element->bits, sizeof single);
  memcpy(&wide, element->bits, sizeof wide);
  return dtype_sizes[element->dtype] == sizeof single ? single : wide;
}

Element element_from_real(int dtype, double value) {
  Element element = {dtype};
  float single = (float)value;
  if (dtype_sizes[dtype] == sizeof single) {
    memcpy(element.bits, &single, sizeof single);
  } else {
    memcpy(element.bits, &value, sizeof value);
  }
  return element;
}

bool element_as(PyObject* object, int dtype, Element* element) {
  if (PyFloat_CheckExact(object)) {
    *element = element_from_real(dtype, PyFloat_AsDouble(object));
    return is_machine_float(dtype);
  }
  if (!PyLong_CheckExact(object)) return (*element = element_of(object)).dtype == dtype;
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (is_machine_float(dtype)) {
    *element = element_from_real(dtype, (double)value);
    return !overflow;
  }
  if (overflow || !(dtype_kinds[dtype] == 'i' || (dtype_kinds[dtype] == 'u' && value >= 0))) return false;
  *element = element_from_integer(dtype, (uint64_t)value);
  return element_integer(element) == value;
}

PyObject* element_number(Handle* array) {
  Element element = element_of((PyObject*)array);
  char kind = dtype_kinds[element.dtype];
  if (kind != 'b' && !is_integer(element.dtype) && !is_machine_float(element.dtype)) Py_RETURN_NONE;
  unreported[ND_DOWNLOADS]++;
  unreported[ND_BYTES_DOWNLOADED] += dtype_sizes[element.dtype];
  if (kind == 'b') return PyBool_FromLong(element.bits[0] != 0);
  if (kind == 'f') return PyFloat_FromDouble(element_real(&element));
  return kind == 'u' ? PyLong_FromUnsignedLongLong(element.bits[0]) : PyLong_FromLongLong(element_integer(&element));
}
