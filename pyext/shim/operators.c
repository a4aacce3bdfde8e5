// Operators and conversions as type slots. Plain arrays and numbers go straight
// to the core, and anything else to _array/operators.py.
#include "shim.h"

#include <math.h>

#define BINARY_OPERATORS(X)          \
  X(ADD, add)                        \
  X(SUBTRACT, subtract)              \
  X(MULTIPLY, multiply)              \
  X(DIVIDE, true_divide)             \
  X(FLOOR_DIVIDE, floor_divide)      \
  X(REMAINDER, remainder)            \
  X(BITWISE_AND, and)                \
  X(BITWISE_OR, or)                  \
  X(BITWISE_XOR, xor)                \
  X(BITWISE_LEFT_SHIFT, lshift)      \
  X(BITWISE_RIGHT_SHIFT, rshift)
#define UNARY_OPERATORS(X) X(ABS, absolute) X(BITWISE_INVERT, invert) X(NEGATIVE, negative) X(POSITIVE, positive)
// The comparisons come first, in the order of Py_LT to Py_GE.
#define OPERATORS(X)                                                                       \
  X(LESS, ) X(LESS_EQUAL, ) X(EQUAL, ) X(NOT_EQUAL, ) X(GREATER, ) X(GREATER_EQUAL, ) X(POW, ) \
  BINARY_OPERATORS(X) UNARY_OPERATORS(X) X(SQRT, )

#define ENUMERATOR(name, slot) name,
typedef enum { OPERATORS(ENUMERATOR) OPERATOR_COUNT } Operator;

#define MAX_ARITY 3
#define BOOL_DTYPE 1
// Products of more multiplications may go to NumPy's BLAS, as _array/products.py decides.
#define SMALL_PRODUCT (1 << 16)
#ifdef __x86_64__
#define SMALL_REAL_PRODUCT (1 << 22)
#else
#define SMALL_REAL_PRODUCT SMALL_PRODUCT
#endif

General general;
static long operations[OPERATOR_COUNT];  // the core's numbers

PyObject* operators_configure(PyObject* module, PyObject* args, PyObject* keywords) {
#define NAME(name, slot) #name,
  static const char* const names[] = {OPERATORS(NAME)};
  static char* parameters[] = {"operations", "forward", "reflected", "in_place", "narrowed", "apply", "matmul", "transpose",
                               "get_item",   "set_item", "to_bool",  "to_int",   "to_float", "to_index",
                               "ufunc",      "ufuncs",   NULL};
  PyObject* numbers;
  General* g = &general;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OOOOOOOOOOOOOOOO!", parameters, &numbers, &g->forward, &g->reflected,
                                   &g->in_place, &g->narrowed, &g->apply, &g->matmul, &g->transpose, &g->get_item,
                                   &g->set_item, &g->to_bool, &g->to_int, &g->to_float, &g->to_index, &g->ufunc,
                                   &PyDict_Type, &g->ufuncs) ||
      !PyDict_Copy(keywords)) {  // The copy keeps the functions for good.
    return NULL;
  }
  for (Operator operator = 0; operator < OPERATOR_COUNT; operator++) {
    PyObject* number = PyMapping_GetItemString(numbers, names[operator]);
    if (!number) return NULL;
    operations[operator] = PyLong_AsLong(number);
    Py_DECREF(number);
  }
  Py_RETURN_NONE;
}

// Arithmetic on elements of one dtype, where the operation is one machine
// instruction. Promotion, and whatever has a special case, is left to Go.

static bool compare(Operator operator, bool less, bool equal, Element* result) {
  const bool truths[] = {less, less || equal, equal, !equal, !less && !equal, !less};
  if (operator > GREATER_EQUAL) return false;
  *result = (Element){BOOL_DTYPE, {truths[operator]}};
  return true;
}

// A double is wide enough that rounding it to float32 gives float32's own result.
static bool compute_real(Operator operator, const Element* a, const Element* b, Element* result) {
  double x = element_real(a), y = element_real(b), z;
  switch (operator) {
    case ADD: z = x + y; break;
    case SUBTRACT: z = x - y; break;
    case MULTIPLY: z = x * y; break;
    case DIVIDE: z = x / y; break;
    case NEGATIVE: z = -x; break;
    case ABS: z = fabs(x); break;
    case SQRT: z = sqrt(x); break;
    default: return !isunordered(x, y) && compare(operator, x < y, x == y, result);
  }
  *result = element_from_real(a->dtype, z);
  return !isnan(z);
}

static bool compute_integer(Operator operator, const Element* a, const Element* b, Element* result) {
  uint64_t x = a->bits[0], y = b->bits[0], z;
  switch (operator) {
    case ADD: z = x + y; break;
    case SUBTRACT: z = x - y; break;
    case MULTIPLY: z = x * y; break;
    case BITWISE_AND: z = x & y; break;
    case BITWISE_OR: z = x | y; break;
    case BITWISE_XOR: z = x ^ y; break;
    case BITWISE_LEFT_SHIFT:
    case BITWISE_RIGHT_SHIFT:
      if (y >= 8u * dtype_sizes[a->dtype]) return false;  // as a negative count is too
      if (operator == BITWISE_LEFT_SHIFT) {
        z = x << y;
      } else {
        z = dtype_kinds[a->dtype] == 'i' ? (uint64_t)(element_integer(a) >> y) : x >> y;
      }
      break;
    default: {
      bool less = dtype_kinds[a->dtype] == 'i' ? element_integer(a) < element_integer(b) : x < y;
      return compare(operator, less, x == y, result);
    }
  }
  *result = element_from_integer(a->dtype, z);
  return true;
}

static bool is_element(PyObject* object) { return is_plain_array(object) && ((Handle*)object)->is_element; }

static bool compute(Operator operator, PyObject* left, PyObject* right, Element* result) {
  PyObject* lead = is_element(left) ? left : right;
  if (!is_element(lead)) return false;
  int dtype = ((Handle*)lead)->dtype_number;
  if (operator == POW && PyLong_CheckExact(right) && PyLong_AsLongAndOverflow(right, &(int){0}) == 2) {
    operator = MULTIPLY, right = left;
  }
  Element a, b;
  if (!element_as(left, dtype, &a) || !element_as(right, dtype, &b)) return false;
  if (is_integer(dtype)) return compute_integer(operator, &a, &b, result);
  return is_machine_float(dtype) && compute_real(operator, &a, &b, result);
}

// These return Py_NotImplemented, as no new reference, for the general path.

static int64_t* put_operands(int64_t* words, PyObject* const* operands, Py_ssize_t count) {
  if (count > MAX_ARITY) return NULL;
  for (Py_ssize_t i = 0; words && i < count; i++) words = request_put_operand(words, operands[i]);
  return words;
}

static PyObject* send(long operation, PyObject* const* operands, Py_ssize_t count) {
  int64_t words[1 + MAX_ARITY * OPERAND_WORDS], *end = put_operands(words + 1, operands, count);
  words[0] = operation;
  return end ? call_compute(ND_APPLY, words, end) : Py_NotImplemented;
}

PyObject* operators_try_into(long operation, PyObject* out, PyObject* const* operands, Py_ssize_t count) {
  Handle* array = (Handle*)out;
  if (!is_plain_array(out) || array->ndim == 0) return Py_NotImplemented;
  int64_t words[1 + (1 + MAX_ARITY) * OPERAND_WORDS], *end = request_put_operand(words + 1, out);
  if (!(end = put_operands(end, operands, count))) return Py_NotImplemented;
  words[0] = operation;
  PyObject* done = call_send(&(Call){ND_APPLY_INTO, words, end});
  if (!done) return NULL;
  Py_DECREF(done);
  if (array->base) array->view.selection.written = true;
  return Py_NewRef(out);
}

static PyObject* try_operator(Operator operator, PyObject* const* operands, Py_ssize_t count) {
  Element result;
  if (!compute(operator, operands[0], operands[count - 1], &result)) return send(operations[operator], operands, count);
  elements_count_operation();
  return element_new(&result);
}

static PyObject* try_binary(Operator operator, PyObject* left, PyObject* right) {
  return try_operator(operator, (PyObject*[]){left, right}, 2);
}

PyObject* operators_try_operation(long operation, PyObject* const* operands, Py_ssize_t count) {
  if ((count == 1 || count == 2) && (is_element(operands[0]) || is_element(operands[count - 1]))) {
    for (Operator operator = count == 1 ? ABS : 0; operator < (count == 1 ? OPERATOR_COUNT : ABS); operator++) {
      if (operations[operator] == operation) return try_operator(operator, operands, count);
    }
  }
  return send(operation, operands, count);
}

static PyObject* try_operation(PyObject* number, PyObject* const* operands, Py_ssize_t count) {
  long operation = PyLong_AsLong(number);
  return operation == -1 && PyErr_Occurred() ? NULL : operators_try_operation(operation, operands, count);
}

static PyObject* try_product(PyObject* left, PyObject* right) {
  Handle *a = (Handle*)left, *b = (Handle*)right;
  if (!is_plain_array(left) || !is_plain_array(right) || !a->ndim || !b->ndim || b->ndim > INLINE_RANK) return Py_NotImplemented;
  double work = (double)a->size * (b->ndim > 1 ? b->extents[b->ndim - 1] : 1);
  int64_t words[2 * OPERAND_WORDS], *end = put_operands(words, (PyObject*[]){left, right}, 2);
  bool is_real = dtype_kinds[a->dtype_number] != 'c' && dtype_kinds[b->dtype_number] != 'c';
  bool is_small = work < (is_real ? SMALL_REAL_PRODUCT : SMALL_PRODUCT);
  return end && (a->device != 0 || is_small) ? call_compute(ND_MATMUL, words, end) : Py_NotImplemented;
}

// try_dot(*args) is NumPy's dot where that is @, or else None.
PyObject* operators_try_dot(PyObject* module, PyObject* const* args, Py_ssize_t count) {
  bool is_product = count == 2 && is_plain_array(args[1]) && ((Handle*)args[1])->ndim <= 2;
  PyObject* result = is_product ? try_product(args[0], args[1]) : Py_NotImplemented;
  return result == Py_NotImplemented ? Py_NewRef(Py_None) : result;
}

// apply(operation, *operands) is the core's function of that name.
PyObject* operators_apply(PyObject* module, PyObject* const* args, Py_ssize_t count) {
  bool direct = count > 1;
  for (Py_ssize_t i = 1; i < count; i++) {
    direct &= is_plain_array(args[i]) || PyFloat_CheckExact(args[i]) || PyLong_CheckExact(args[i]);
  }
  PyObject* result = direct ? try_operation(args[0], args + 1, count - 1) : Py_NotImplemented;
  if (result != Py_NotImplemented) return result;
  PyObject* tuple = PyTuple_New(count);
  if (!tuple) return NULL;
  for (Py_ssize_t i = 0; i < count; i++) PyTuple_SetItem(tuple, i, Py_NewRef(args[i]));
  result = PyObject_CallObject(general.apply, tuple);
  Py_DECREF(tuple);
  return result;
}

static PyObject* unary(Operator operator, PyObject* self) {
  PyObject* result = try_operator(operator, &self, 1);
  return result != Py_NotImplemented ? result : PyObject_CallFunction(general.apply, "lO", operations[operator], self);
}

static PyObject* binary(Operator operator, PyObject* left, PyObject* right) {
  PyObject* result = try_binary(operator, left, right);
  if (result != Py_NotImplemented) return result;
  if (PyObject_TypeCheck(left, handle_type)) {
    return PyObject_CallFunction(general.forward, "lOO", operations[operator], left, right);
  }
  return PyObject_CallFunction(general.reflected, "lOO", operations[operator], right, left);
}

static PyObject* try_in_place(Operator operator, PyObject* self, PyObject* other) {
  Handle* array = (Handle*)self;
  if (!array->is_scalar) return operators_try_into(operations[operator], self, (PyObject*[]){self, other}, 2);
  PyObject* result = try_binary(operator, self, other);
  if (!result || result == Py_NotImplemented || ((Handle*)result)->dtype == array->dtype) return result;
  PyObject* bound = PyObject_CallFunctionObjArgs(general.narrowed, self, result, NULL);
  Py_DECREF(result);
  return bound;
}

static PyObject* in_place(Operator operator, PyObject* self, PyObject* other) {
  PyObject* result = try_in_place(operator, self, other);
  if (result != Py_NotImplemented) return result;
  result = PyObject_CallFunction(general.in_place, "lOO", operations[operator], self, other);
  if (result != Py_NotImplemented || operator != ADD) return result;
  // Python also makes this slot a subclass's sq_inplace_concat, and would take
  // NotImplemented from that for the sum.
  Py_DECREF(result);
  return PyNumber_Add(self, other);
}

#define DEFINE_UNARY(name, slot) \
  static PyObject* nb_##slot(PyObject* self) { return unary(name, self); }
#define DEFINE_BINARY(name, slot)                                                                   \
  static PyObject* nb_##slot(PyObject* left, PyObject* right) { return binary(name, left, right); } \
  static PyObject* nb_inplace_##slot(PyObject* self, PyObject* other) { return in_place(name, self, other); }
UNARY_OPERATORS(DEFINE_UNARY)
BINARY_OPERATORS(DEFINE_BINARY)

static PyObject* nb_power(PyObject* left, PyObject* right, PyObject* modulus) {
  return modulus == Py_None ? binary(POW, left, right) : Py_NewRef(Py_NotImplemented);
}

static PyObject* nb_inplace_power(PyObject* self, PyObject* other, PyObject* modulus) {
  return modulus == Py_None ? in_place(POW, self, other) : Py_NewRef(Py_NotImplemented);
}

static PyObject* nb_matrix_multiply(PyObject* left, PyObject* right) {
  PyObject* result = try_product(left, right);
  return result != Py_NotImplemented ? result : PyObject_CallFunctionObjArgs(general.matmul, left, right, NULL);
}

static PyObject* richcompare(PyObject* self, PyObject* other, int comparison) {
  return binary((Operator)comparison, self, other);
}

static PyObject* convert(PyObject* self, unaryfunc from_number, PyObject* otherwise) {
  PyObject* number = element_number((Handle*)self);
  if (!number) return NULL;
  PyObject* result = number == Py_None ? PyObject_CallFunctionObjArgs(otherwise, self, NULL) : from_number(number);
  Py_DECREF(number);
  return result;
}

static PyObject* nb_int(PyObject* self) { return convert(self, PyNumber_Long, general.to_int); }
static PyObject* nb_float(PyObject* self) { return convert(self, PyNumber_Float, general.to_float); }

static PyObject* nb_index(PyObject* self) {
  if (is_integer(((Handle*)self)->dtype_number)) return convert(self, PyNumber_Long, general.to_index);
  return PyObject_CallFunctionObjArgs(general.to_index, self, NULL);
}

static int nb_bool(PyObject* self) {
  PyObject* number = convert(self, Py_XNewRef, general.to_bool);
  int truth = number ? PyObject_IsTrue(number) : -1;
  Py_XDECREF(number);
  return truth;
}

#define UNARY_SLOT(name, slot) {Py_nb_##slot, nb_##slot},
#define BINARY_SLOTS(name, slot) {Py_nb_##slot, nb_##slot}, {Py_nb_inplace_##slot, nb_inplace_##slot},
const PyType_Slot operator_slots[] = {
    UNARY_OPERATORS(UNARY_SLOT) BINARY_OPERATORS(BINARY_SLOTS) BINARY_SLOTS(POW, power)
    {Py_nb_matrix_multiply, nb_matrix_multiply},
    {Py_tp_richcompare, richcompare},
    {Py_nb_bool, nb_bool},
    {Py_nb_int, nb_int},
    {Py_nb_float, nb_float},
    {Py_nb_index, nb_index},
    {0, NULL},
};
