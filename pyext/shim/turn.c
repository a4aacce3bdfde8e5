// A thread enters Go with the GIL, and gives it up only if Go says that the
// work is long: releasing it for every small call would starve the caller
// whenever another thread is busy.
//
// Python's signal handlers need the GIL, so Go cannot run them. While the main
// thread does long work, a handler in front of Python's notes SIGINT for Go.
#include "shim.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static _Thread_local Turn* current;
static unsigned long main_thread;
static struct sigaction pythons;
static atomic_int heard;

void turn_set_main_thread(unsigned long thread) { main_thread = thread; }

void turn_begin(Turn* turn) {
  *turn = (Turn){0};
  current = turn;
}

void turn_yield(void) {
  if (current && !current->released) current->released = PyEval_SaveThread();
}

static void hear(int number, siginfo_t* info, void* context) {
  if (pythons.sa_flags & SA_SIGINFO) {
    pythons.sa_sigaction(number, info, context);
  } else {
    pythons.sa_handler(number);
  }
  atomic_store(&heard, 1);
}

int turn_interrupted(void) {
  if (!current || (unsigned long)pthread_self() != main_thread) return 0;
  if (current->watches_interrupts) return atomic_exchange(&heard, 0);

  struct sigaction action;
  if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
    return 0;
  if (action.sa_sigaction != hear) pythons = action;
  action.sa_sigaction = hear;
  action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  atomic_store(&heard, 0);
  current->watches_interrupts = sigaction(SIGINT, &action, NULL) == 0;
  return 0;
}

void turn_end(Turn* turn) {
  current = NULL;
  if (turn->watches_interrupts) sigaction(SIGINT, &pythons, NULL);
  if (turn->released) PyEval_RestoreThread(turn->released);
}
