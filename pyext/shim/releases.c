// A release is a crossing into Go, so one that frees next to nothing waits, and
// travels with the next call.
//
// A view or a pending value may be what keeps a large array's memory. It cannot
// be while the arrays that it was made from are alive, so it may wait only if
// nothing has been released promptly since it was made.
#include "shim.h"

static int64_t waiting[RELEASE_BATCH];
static int waiting_count;
static uint64_t prompt_releases = 1;

void releases_allow_delay(Handle* array) { array->stamp = prompt_releases; }

int releases_take(int64_t handles[RELEASE_BATCH]) {
  int count = waiting_count;
  for (int i = 0; i < count; i++) handles[i] = waiting[i];
  waiting_count = 0;
  return count;
}

// A release never waits, so this is no GoCall, and keeps the GIL.
void releases_flush(void) {
  int64_t released[RELEASE_BATCH], reply[INLINE_WORDS];
  nd_call_frame frame = {.function = ND_RELEASE, .reply = reply, .reply_words = INLINE_WORDS, .released = released};
  frame.released_count = releases_take(released);
  if (frame.released_count && core.call) core.call(&frame);
  if (frame.reply != reply) free(frame.reply);
}

void releases_add(Handle* array) {
  bool prompt = array->stamp != prompt_releases;
  prompt_releases += prompt;
  // With no core open, the handle is an ancestor's, and not worth starting one.
  if (!core.call || array->generation < oldest_generation) return;
  waiting[waiting_count++] = (int64_t)array->handle;
  if (prompt || waiting_count == RELEASE_BATCH) releases_flush();
}
