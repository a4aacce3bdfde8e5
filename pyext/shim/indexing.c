// Indexing as type slots. On a plain array, integers, slices and markers make a
// view (view.c) or go straight to the core, as do plain arrays of indices.
// Anything else goes to _array/indexing.py.
//
// One element of a cpu array is reached without entering Go, through a window:
// the address and strides that the core gave. Only a call into Go can move the
// memory or make a pending value read it, so a window holds until one that may
// have done so, on any thread, and none is opened while a call runs.
#include "shim.h"

#define MAX_ITEMS 8

typedef struct {
  enum nd_tag tag;  // ND_INT, ND_SLICE, ND_NONE, ND_ELLIPSIS or ND_ARRAY
  Py_ssize_t start, stop, step;
  PyObject* array;  // borrowed
} Item;

typedef struct {
  Item items[MAX_ITEMS];
  int count, integers, slices, ellipses, arrays;
  bool copies;  // an integer came as an element, and an array selects a copy
} Key;

// Reads an int, or an integer of NumPy's or an element, if it fits.
static bool integer_of(PyObject* item, Py_ssize_t* value) {
  if (PyLong_CheckExact(item)) {
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(item, &overflow);
    return !overflow;
  }
  Element element = element_of(item);
  *value = element_integer(&element);
  return dtype_kinds[element.dtype] == 'i' || (dtype_kinds[element.dtype] == 'u' && *value >= 0);
}

// Returns false for the general path, or with an exception.
static bool read_item(PyObject* object, Item* item, Key* key) {
  if (PySlice_Check(object)) {
    item->tag = ND_SLICE, key->slices++;
    if (PySlice_Unpack(object, &item->start, &item->stop, &item->step) == 0) return true;
    // The general path words these errors.
    if (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError)) PyErr_Clear();
    return false;
  }
  if (object == Py_None || object == Py_Ellipsis) {
    item->tag = object == Py_None ? ND_NONE : ND_ELLIPSIS, key->ellipses += object == Py_Ellipsis;
    return true;
  }
  if (is_plain_array(object) && ((Handle*)object)->ndim > 0) {
    item->tag = ND_ARRAY, item->array = object, key->arrays++;
    return true;
  }
  item->tag = ND_INT, key->integers++, key->copies |= is_plain_array(object);
  return integer_of(object, &item->start);
}

// This may run a user's __index__, so it comes before any look at the array.
static bool read_key(PyObject* self, PyObject* index, Key* key) {
  bool is_tuple = PyTuple_CheckExact(index);
  Py_ssize_t count = is_tuple ? PyTuple_Size(index) : 1;
  if (!is_plain_array(self) || count > MAX_ITEMS) return false;
  key->count = (int)count, key->integers = key->slices = key->ellipses = key->arrays = 0, key->copies = false;
  for (int i = 0; i < count; i++) {
    if (!read_item(is_tuple ? PyTuple_GetItem(index, i) : index, &key->items[i], key)) return false;
  }
  return ((Handle*)self)->ndim > 0 && !(key->copies && (((Handle*)self)->device != 0 || key->arrays));
}

// The part of an array that a key names, which is an element if it has no axes.
typedef struct {
  Handle* base;
  Selection selection;
  int ndim;
  int64_t extents[INLINE_RANK];
} Part;

static bool only_drops_axes(const Selection* selection) {
  for (int i = 0; i < selection->count; i++) {
    if (selection->cuts[i].count || selection->cuts[i].step) return false;
  }
  return !selection->reversed;
}

static bool add_cut(Part* part, Py_ssize_t start, Py_ssize_t count, Py_ssize_t step) {
  bool keeps_axis = count || step;
  if (part->selection.count == MAX_CUTS || (keeps_axis && part->ndim == INLINE_RANK)) return false;
  part->selection.cuts[part->selection.count++] = (struct Cut){(int32_t)start, (int32_t)count, (int32_t)step};
  if (keeps_axis) part->extents[part->ndim++] = count;
  return true;
}

// Resolves a valid key with no arrays, if a Selection can hold it. The core takes
// the others, and words their errors.
static bool resolve(Handle* array, const Key* key, Part* part) {
  int left = array->ndim - key->integers - key->slices, axis = 0;
  if (key->arrays || left < 0 || key->ellipses > 1) return false;
  if (array->base && !only_drops_axes(&array->view.selection) && array_store(array) < 0) return false;
  part->base = array->base ? array->base : array;
  if (!can_be_base(part->base)) return false;
  if (array->base) part->selection = array->view.selection;
  part->selection.count = array->base ? part->selection.count : 0;
  part->selection.reversed = part->selection.written = false, part->ndim = 0;
  for (const Item* item = key->items; item < key->items + key->count; item++) {
    if (item->tag == ND_NONE) {
      if (!add_cut(part, 0, 1, 0)) return false;
      continue;
    }
    for (int end = axis + (item->tag == ND_ELLIPSIS ? left : 1); axis < end; axis++) {
      Py_ssize_t extent = array->extents[axis], start = 0, count = extent, step = 1;
      if (item->tag == ND_INT) {
        start = item->start + (item->start < 0 ? extent : 0), count = step = 0;
        if (start < 0 || start >= extent) return false;
      } else if (item->tag == ND_SLICE) {
        Py_ssize_t stop = item->stop;
        start = item->start;
        count = PySlice_AdjustIndices(extent, &start, &stop, item->step);
        if (count > 1) step = item->step;
      }
      if (extent > INT32_MAX || !add_cut(part, start, count, step)) return false;
    }
  }
  if (part->ndim + array->ndim - axis > INLINE_RANK) return false;
  while (axis < array->ndim) part->extents[part->ndim++] = array->extents[axis++];
  return part->ndim > 0 || !key->ellipses;
}

static bool open_window(Handle* array, bool writing) {
  if (array->window.epoch == gocall_epoch && (array->window.writable || !writing)) return true;
  if (gocalls_running || !core.call) return false;
  int64_t words[] = {(int64_t)array->handle, writing}, reply[INLINE_WORDS];
  call_raw(&(Call){ND_WINDOW, words, words + 2, .only_views = true}, reply);
  if (!reply[0]) return false;
  array->window.epoch = gocall_epoch;
  array->window.first = (char*)(intptr_t)reply[0];
  array->window.writable = writing;
  for (int axis = 0; axis < array->ndim; axis++) array->window.strides[axis] = reply[1 + axis];
  return true;
}

// Returns NULL unless the part is one element that a window shows.
static char* locate(const Part* part, bool writing) {
  Handle* base = part->base;
  if (part->ndim > 0 || base->device != 0 || !open_window(base, writing)) return NULL;
  char* address = base->window.first;
  for (int axis = 0; axis < base->ndim; axis++) address += part->selection.cuts[axis].start * base->window.strides[axis];
  return address;
}

// A copy of a constant size is one instruction.
static void copy_element(void* to, const void* from, int dtype) {
  if (dtype_sizes[dtype] == 8) {
    memcpy(to, from, 8);
  } else {
    memcpy(to, from, dtype_sizes[dtype]);
  }
}

#define REQUEST_WORDS ((2 + MAX_ITEMS) * OPERAND_WORDS)

// Returns the end of the words, or NULL for the general path.
static int64_t* put_items(int64_t* words, const Key* key) {
  for (const Item* item = key->items; words && item < key->items + key->count; item++) {
    if (item->tag == ND_ARRAY) {
      words = request_put_operand(words, item->array);
      continue;
    }
    *words++ = item->tag;
    if (item->tag == ND_INT) *words++ = item->start;
    if (item->tag != ND_SLICE) continue;
    Py_ssize_t parts[] = {item->start, item->stop, item->step};
    for (int part = 0; part < 3; part++) *words++ = ND_INT, *words++ = parts[part];
  }
  return key->copies ? NULL : words;
}

// Returns Py_NotImplemented, as no new reference, for the general path.
static PyObject* try_subscript(Handle* array, const Key* key) {
  int64_t words[REQUEST_WORDS], *end;
  Part part;
  if (resolve(array, key, &part)) {
    char* address = locate(&part, false);
    if (address) {
      Element element = {array->dtype_number};
      copy_element(element.bits, address, element.dtype);
      return element_new(&element);
    }
    if (part.ndim == 0 || key->copies) {
      return call_compute(ND_COPY, words, request_put_view(words, part.base, &part.selection));
    }
    return view_new(part.base, &part.selection, part.extents, part.ndim);
  }
  if (PyErr_Occurred()) return NULL;
  if (!(end = put_items(request_put_operand(words, (PyObject*)array), key))) return Py_NotImplemented;
  if (key->arrays || (key->count == key->integers && key->count >= array->ndim)) return call_compute(ND_INDEX, words, end);
  Handle* view = (Handle*)call_send(&(Call){ND_INDEX, words, end, .only_views = true});
  if (view) releases_allow_delay(view);
  return (PyObject*)view;
}

static PyObject* subscript(PyObject* self, PyObject* index) {
  Key key;
  PyObject* found = read_key(self, index, &key) ? try_subscript((Handle*)self, &key) : Py_NotImplemented;
  if (found != Py_NotImplemented) return found;
  return PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(general.get_item, self, index, NULL);
}

// The general path warns when imaginary parts are dropped.
static bool drops_imaginary(Handle* array, PyObject* value) {
  if (PyFloat_CheckExact(value)) return false;
  int dtype = is_plain_array(value) ? ((Handle*)value)->dtype_number : element_of(value).dtype;
  return dtype_kinds[dtype] == 'c' && dtype_kinds[array->dtype_number] != 'c';
}

// The second half of a[i] += b assigns a[i] to itself.
static bool is_written_part(PyObject* value, const Part* part) {
  const Handle* view = (Handle*)value;
  if (!is_plain_array(value) || view->base != part->base) return false;
  const Selection *own = &view->view.selection, *other = &part->selection;
  return own->written && !own->reversed && own->count == other->count &&
         memcmp(own->cuts, other->cuts, own->count * sizeof *own->cuts) == 0;
}

// Returns None, or Py_NotImplemented for the general path, as no new reference.
static PyObject* try_assign(Handle* array, const Key* key, PyObject* value) {
  int64_t words[REQUEST_WORDS], *end;
  Part part;
  bool resolved = resolve(array, key, &part);
  if (resolved) {
    Element element;
    char* address = part.ndim == 0 && element_as(value, array->dtype_number, &element) ? locate(&part, true) : NULL;
    if (address) copy_element(address, element.bits, element.dtype);
    if (address || is_written_part(value, &part)) return Py_None;
  } else if (PyErr_Occurred()) {
    return NULL;
  }
  end = resolved ? request_put_view(words, part.base, &part.selection) : request_put_operand(words, (PyObject*)array);
  if (!end || drops_imaginary(array, value) || !(end = request_put_operand(end, value))) return Py_NotImplemented;
  if (!resolved && !(end = put_items(end, key))) return Py_NotImplemented;
  PyObject* done = call_send(&(Call){resolved ? ND_ASSIGN : ND_SET_INDEX, words, end});
  Py_XDECREF(done);
  return done;
}

static int assign_subscript(PyObject* self, PyObject* index, PyObject* value) {
  if (!value) {
    PyErr_SetString(PyExc_AttributeError, "__delitem__");
    return -1;
  }
  Key key;
  PyObject* done = read_key(self, index, &key) ? try_assign((Handle*)self, &key, value) : Py_NotImplemented;
  if (done == Py_NotImplemented) {
    done = PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(general.set_item, self, index, value, NULL);
    Py_XDECREF(done);
  }
  return done ? 0 : -1;
}

static Py_ssize_t length(PyObject* self) {
  if (((Handle*)self)->ndim > 0) return ((Handle*)self)->extents[0];
  PyErr_SetString(PyExc_TypeError, "len() of a 0-d array");
  return -1;
}

// These two make an array a sequence to C code, such as reversed and bisect.
static PyObject* item_at(PyObject* self, Py_ssize_t position) {
  PyObject* index = PyLong_FromSsize_t(position);
  PyObject* found = index ? subscript(self, index) : NULL;
  Py_XDECREF(index);
  return found;
}

static int assign_item_at(PyObject* self, Py_ssize_t position, PyObject* value) {
  PyObject* index = PyLong_FromSsize_t(position);
  int status = index ? assign_subscript(self, index, value) : -1;
  Py_XDECREF(index);
  return status;
}

const PyType_Slot indexing_slots[] = {
    {Py_mp_subscript, subscript}, {Py_mp_ass_subscript, assign_subscript},
    {Py_mp_length, length},       {Py_sq_length, length},
    {Py_sq_item, item_at},        {Py_sq_ass_item, assign_item_at},
    {0, NULL},
};
