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

static _Thread_local GoCall* current;
static unsigned long main_thread;
static struct sigaction python_action, foreign;
static atomic_int sigint_pending;

void gocall_set_main_thread(unsigned long thread) { main_thread = thread; }

bool gocall_on_main_thread(void) { return (unsigned long)pthread_self() == main_thread; }

uint64_t gocall_epoch = 1;
int gocalls_running;

void gocall_after_fork(void) {
  gocall_epoch++;
  gocalls_running = 0;
  for (GoCall* gocall = current; gocall; gocall = gocall->outer) gocalls_running++;
}

void gocall_begin(GoCall* gocall) {
  gocall_epoch++;
  gocall_begin_view(gocall);
}

void gocall_begin_view(GoCall* gocall) {
  gocalls_running++;
  if (gocall_on_main_thread()) atomic_store_explicit(&sigint_pending, 0, memory_order_relaxed);
  *gocall = (GoCall){.outer = current};
  current = gocall;
}

const char* gocall_line(void) { return current ? current->line : NULL; }

void gocall_release_gil(void) {
  if (!current || current->released) return;
  gocall_epoch++;
  current->released = PyEval_SaveThread();
}

static void chain(const struct sigaction* to, int number, siginfo_t* info, void* context) {
  // Go blocks the main thread's signals for moments, and the kernel then picks another
  // thread. Python would not look for that signal until it next took the GIL.
  if (main_thread && !gocall_on_main_thread() && !PyGILState_GetThisThreadState()) {
    pthread_kill((pthread_t)main_thread, number);
    return;
  }
  if (to->sa_flags & SA_SIGINFO) {
    to->sa_sigaction(number, info, context);
  } else {
    to->sa_handler(number);
  }
  atomic_store(&sigint_pending, 1);
}

static void on_sigint(int number, siginfo_t* info, void* context) {
  chain(&python_action, number, info, context);
}
static void on_sigint_foreign(int number, siginfo_t* info, void* context) {
  chain(&foreign, number, info, context);
}

// Our handler stays in front of the first one that it met, which is Python's, so
// that it hears a signal that comes before Go first asks. Any other may itself
// call ours, and is wrapped only for one call: then this returns true.
static bool wrap_handler(void) {
  struct sigaction action;
  if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
      action.sa_sigaction == on_sigint) {
    return false;
  }
  bool once = python_action.sa_handler && action.sa_handler != python_action.sa_handler;
  if (action.sa_sigaction != on_sigint_foreign) *(once ? &foreign : &python_action) = action;
  action.sa_sigaction = once ? on_sigint_foreign : on_sigint;
  action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  return sigaction(SIGINT, &action, NULL) == 0 && once;
}

void gocall_watch_sigint(void) {
  if (!python_action.sa_handler) wrap_handler();
}

int gocall_interrupted(void) {
  if (!current || !gocall_on_main_thread()) return 0;
  if (!current->listens) {
    current->listens = true;
    current->wraps_handler = wrap_handler();
  }
  return atomic_exchange(&sigint_pending, 0);
}

int gocall_interrupt_pending(void) { return atomic_load(&sigint_pending); }

void gocall_end(GoCall* gocall) {
  current = gocall->outer;
  if (gocall->wraps_handler) sigaction(SIGINT, &foreign, NULL);
  if (gocall->released) PyEval_RestoreThread(gocall->released);
  gocalls_running--;
}
