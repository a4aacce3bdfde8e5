// A thread enters Go with the GIL, and gives it up only if Go says that the
// work is long: releasing it for every small call would starve the caller
// whenever another thread is busy.
//
// Python's signal handlers need the GIL, so Go cannot run them. Instead, a
// handler in front of Python's notes SIGINT for long work on the main thread.
#include "shim.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static _Thread_local Turn* current;
static unsigned long main_thread;
static struct sigaction pythons, foreign;
static atomic_int heard;

void turn_set_main_thread(unsigned long thread) { main_thread = thread; }

static bool on_main_thread(void) { return (unsigned long)pthread_self() == main_thread; }

void turn_begin(Turn* turn) {
  if (on_main_thread()) atomic_store_explicit(&heard, 0, memory_order_relaxed);
  *turn = (Turn){0};
  current = turn;
}

void turn_yield(void) {
  if (current && !current->released) current->released = PyEval_SaveThread();
}

static void pass_on(const struct sigaction* to, int number, siginfo_t* info, void* context) {
  if (to->sa_flags & SA_SIGINFO) {
    to->sa_sigaction(number, info, context);
  } else {
    to->sa_handler(number);
  }
  atomic_store(&heard, 1);
}

static void hear_always(int number, siginfo_t* info, void* context) {
  pass_on(&pythons, number, info, context);
}
static void hear_once(int number, siginfo_t* info, void* context) {
  pass_on(&foreign, number, info, context);
}

// Our handler stays in front of the first one that it met, which is Python's, so
// that it hears a signal that comes before Go first asks. Any other may itself
// call ours, and is wrapped only for one turn: then this returns true.
static bool wrap_handler(void) {
  struct sigaction action;
  if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
      action.sa_sigaction == hear_always) {
    return false;
  }
  bool once = pythons.sa_handler && action.sa_handler != pythons.sa_handler;
  if (action.sa_sigaction != hear_once) *(once ? &foreign : &pythons) = action;
  action.sa_sigaction = once ? hear_once : hear_always;
  action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  return sigaction(SIGINT, &action, NULL) == 0 && once;
}

void turn_listen(void) {
  if (!pythons.sa_handler) wrap_handler();
}

int turn_interrupted(void) {
  if (!current || !on_main_thread()) return 0;
  if (!current->listens) {
    current->listens = true;
    current->wraps_handler = wrap_handler();
  }
  return atomic_exchange(&heard, 0);
}

void turn_end(Turn* turn) {
  current = NULL;
  if (turn->wraps_handler) sigaction(SIGINT, &foreign, NULL);
  if (turn->released) PyEval_RestoreThread(turn->released);
}
