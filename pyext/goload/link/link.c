// The part of a guest that works before its Go runtime has started.
#include <semaphore.h>
#include <signal.h>
#include <string.h>

#include "link.h"

#define SPELL(number) #number
#define STAMP(version) "ndbridge guest ABI " SPELL(version) ";"

// Python looks for this in the file, before it runs any of it.
const char nd_guest_stamp[] = STAMP(ND_GUEST_ABI);

// Go's handler for SIGURG, which the host calls.
void (*nd_guest_preempt)(int, siginfo_t*, void*);

// The linker sends Go's calls of sigaction here. Taking SIGURG even briefly
// could swallow a signal meant for another runtime, which would then never try
// to preempt that thread again.
int __real_sigaction(int number, const struct sigaction* action, struct sigaction* old);
int __wrap_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  if (number != SIGURG || !action) return __real_sigaction(number, action, old);
  if (!nd_guest_preempt) nd_guest_preempt = action->sa_sigaction;
  return __real_sigaction(number, NULL, old);
}

nd_table nd_host_table;
static char* cache_folder;
static sem_t attached;

// The priority puts this before the constructor that starts Go.
__attribute__((constructor(101))) static void prepare(void) { sem_init(&attached, 0, 0); }

void nd_guest_attach(const nd_table* table, const char* folder) {
  nd_host_table = *table;
  cache_folder = strdup(folder);
  sem_post(&attached);
}

const char* nd_await_host(void) {
  while (sem_wait(&attached) != 0) {
  }
  // For the same reason, make up for a signal sent before the host knew of us.
  raise(SIGURG);
  return cache_folder;
}
