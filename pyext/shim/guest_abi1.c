// Calls a library of ABI 1, which takes and gives flat values in place of items.
#include "guest.h"

// An argument or a result. The receiver deletes a tensor, and the text of a result is from malloc.
typedef struct {
  int64_t integer;  // also a bool, the bits of a uint64, or the length of text
  double real, imaginary;
  char* text;
  nd_tensor* tensor;
} Value;

static void delete_slice(dl_versioned* managed) { free(managed->manager); }

// The library reads only the address and the extent of a slice's tensor.
static nd_tensor* tensor_for(const nd_item* slice) {
  nd_tensor* tensor = nd_tensor_create(1, delete_slice);
  if (!tensor) return NULL;
  tensor->managed.tensor.data = slice->word ? (void*)slice->extra : NULL;
  tensor->dims[0] = slice->word;
  return tensor;
}

static bool to_value(nd_item* item, Value* value) {
  *value = (Value){.integer = item->word, .text = (char*)item->extra};
  memcpy(&value->real, &item->word, sizeof value->real);
  memcpy(&value->imaginary, &item->extra, sizeof value->imaginary);
  if (item->tag != ND_ITEM_ARRAY && item->tag != ND_ITEM_SLICE && item->tag != ND_ITEM_NIL) return true;
  value->tensor = item->tensor ? item->tensor : tensor_for(item);
  item->tensor = NULL;
  return value->tensor != NULL;
}

// Takes the value's text or tensor.
static nd_item to_item(Slot slot, Value* value) {
  nd_item item = {slot.tag, 0, value->integer, (intptr_t)value->text, value->tensor};
  if (slot.tag == ND_ITEM_SLICE || slot.tag == ND_ITEM_ARRAY)
    item.tag = value->tensor ? ND_ITEM_ARRAY : ND_ITEM_NIL;
  if (slot.tag == ND_ITEM_FLOAT || slot.tag == ND_ITEM_COMPLEX) {
    memcpy(&item.word, &value->real, sizeof item.word);
    memcpy(&item.extra, &value->imaginary, sizeof item.extra);
  }
  *value = (Value){0};
  return item;
}

static void exchange(Guest* guest, nd_frame* frame, Value* values, const Slot* results,
                     Py_ssize_t result_count) {
  for (int64_t i = 0; i < frame->request_count; i++) {
    if (!to_value(&frame->request[i], &values[i])) return;
  }
  nd_error error = {0};
  ((void (*)(int64_t, Value*, nd_error*))guest->call_abi1)(frame->target, values, &error);
  frame->status = error.status == ND_NO_MEMORY ? ND_FAILED : error.status;
  nd_item* next = frame->reply;
  if (error.status) {
    *next++ = (nd_item){ND_ITEM_TEXT, 0, strlen(error.message), (intptr_t)error.message};
  } else {
    if (result_count > 1) *next++ = (nd_item){ND_ITEM_TUPLE, 0, result_count};
    for (Py_ssize_t i = 0; i < result_count; i++)
      *next++ = to_item(results[i], &values[frame->request_count + i]);
  }
  frame->reply_count = next - frame->reply;
}

void abi1_invoke(Guest* guest, nd_frame* frame, const Slot* results, Py_ssize_t result_count) {
  int64_t count = frame->request_count + result_count;
  Value* values = calloc(count + 1, sizeof *values);
  if (result_count >= frame->reply_count) frame->reply = malloc((result_count + 1) * sizeof(nd_item));
  frame->status = ND_NO_MEMORY;
  frame->reply_count = 0;
  if (values && frame->reply) exchange(guest, frame, values, results, result_count);
  for (int64_t i = 0; values && i < count; i++) {
    if (values[i].tensor) values[i].tensor->managed.deleter(&values[i].tensor->managed);
    if (i >= frame->request_count) free(values[i].text);
  }
  free(values);
}
