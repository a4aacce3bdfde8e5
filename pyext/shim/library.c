// Opens Go runtimes, shares signals among them, undoes their hold on signals in a
// forked child, and keeps the process's limit on open files.
#include "shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

// More than the loader has thread-local storage for.
#define MAX_RUNTIMES 256

// For each signal that Go took, the handler that it installed and the action
// that was there before. Go passes on a fault or a SIGPIPE that is not its own,
// so those reach the right runtime by themselves.
static struct {
  void (*go)(int);
  struct sigaction before;
} taken[NSIG];

// Go preempts goroutines with SIGURG, which it never passes on. A runtime
// ignores one that was meant for another.
static Handler preempters[MAX_RUNTIMES];
static atomic_int preempter_count;

static void preempt_all(int number, siginfo_t* info, void* context) {
  for (int i = 0, count = atomic_load(&preempter_count); i < count; i++) preempters[i](number, info, context);
}

static void add_preempter(Handler handler) {
  int count = atomic_load(&preempter_count);
  if (!handler || count == MAX_RUNTIMES) return;
  preempters[count] = handler;
  atomic_store(&preempter_count, count + 1);
}

static void note_taken(int number, const struct sigaction* before, void (*handler)(int)) {
  if (!taken[number].go || taken[number].go != before->sa_handler) taken[number].before = *before;
  taken[number].go = handler;
}

// A guest does not take SIGURG, but hands over its handler. The one in place is
// the core's, or that of a Go library that somebody else has opened.
void library_share_preemption(Handler handler) {
  add_preempter(handler);
  struct sigaction now,
      ours = {.sa_sigaction = preempt_all, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  if (sigaction(SIGURG, NULL, &now) != 0 || now.sa_sigaction == preempt_all) return;
  if (now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN) add_preempter(now.sa_sigaction);
  sigfillset(&ours.sa_mask);
  if (sigaction(SIGURG, &ours, NULL) == 0) note_taken(SIGURG, &now, ours.sa_handler);
}

// Each Go runtime, on a thread of its own, raises the soft limit on open files to
// one below the hard one. Children would inherit that, and it breaks select.
static rlim_t open_files;
static int runtimes_starting;

static void restore_open_files(void) {
  struct rlimit now;
  if (getrlimit(RLIMIT_NOFILE, &now) != 0 || now.rlim_cur != now.rlim_max - 1) return;
  now.rlim_cur = open_files;
  setrlimit(RLIMIT_NOFILE, &now);
}

void library_started(void) {
  restore_open_files();
  runtimes_starting--;
}

static void* open_noting_signals(const char* path) {
  struct rlimit files;
  if (!runtimes_starting && getrlimit(RLIMIT_NOFILE, &files) == 0) open_files = files.rlim_cur;
  struct sigaction before[NSIG] = {0}, after;
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  for (int number = 1; library && number < NSIG; number++) {
    if (sigaction(number, NULL, &after) == 0 && after.sa_handler != before[number].sa_handler) {
      note_taken(number, &before[number], after.sa_handler);
    }
  }
  if (library) runtimes_starting++;
  return library;
}

static void* refuse(const char* cause, bool inherited) {
  if (!inherited) return PyErr_Format(PyExc_ImportError, "%s", cause);
  return PyErr_Format(
      PyExc_RuntimeError,
      "cannot restart Go in a forked process (%s): use multiprocessing's 'spawn' start method", cause);
}

// The loader knows a library by its inode and by its name, so a copy in a new
// memfd, under a name never used before, starts a runtime of its own.
static void* open_copy(int copy, bool inherited) {
  static int copies;
  char name[128] = "/proc/self/fd/";
  for (int serial = ++copies; serial; serial >>= 1) strcat(name, serial & 1 ? "./" : ".//");
  sprintf(name + strlen(name), "%d", copy);
  void* library = open_noting_signals(name);
  return library ? library : refuse(dlerror(), inherited);
}

void* library_open_copy(int copy) { return open_copy(copy, false); }

// This closes the memfd. If it is -1, errno says why.
static void* open_in_child(int copy) {
  if (copy < 0) return refuse(strerror(errno), true);
  void* library = open_copy(copy, true);
  close(copy);
  return library;
}

static int abandon(int file) {
  int cause = errno;
  close(file);
  errno = cause;
  return -1;
}

int library_copy(int file) {
  int copy = memfd_create("ndbridge", MFD_CLOEXEC);
  for (ssize_t sent; copy >= 0 && (sent = sendfile(copy, file, NULL, 1 << 30));) {
    if (sent < 0 && errno != EINTR) return abandon(copy);
  }
  return copy;
}

// inherited says that an ancestor of this process opened the same library.
void* library_open(const char* path, bool inherited) {
  if (!inherited) {
    void* library = open_noting_signals(path);
    return library ? library : refuse(dlerror(), false);
  }
  int file = open(path, O_RDONLY | O_CLOEXEC);
  void* library = open_in_child(file < 0 ? -1 : library_copy(file));
  if (file >= 0) close(file);
  return library;
}

void* library_reopen(const char* image, ssize_t size) {
  int copy = memfd_create("ndbridge", MFD_CLOEXEC);
  while (copy >= 0 && size > 0) {
    ssize_t written = write(copy, image, size);
    if (written < 0 && errno != EINTR) copy = abandon(copy);
    if (written > 0) image += written, size -= written;
  }
  return open_in_child(copy);
}

void library_forget_all(void) {
  if (runtimes_starting) restore_open_files();
  runtimes_starting = 0;
  atomic_store(&preempter_count, 0);
  struct sigaction now;
  for (int number = 1; number < NSIG; number++) {
    if (taken[number].go && sigaction(number, NULL, &now) == 0 && now.sa_handler == taken[number].go) {
      sigaction(number, &taken[number].before, NULL);
    }
    taken[number].go = NULL;
  }
}
