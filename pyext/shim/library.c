// Opens Go runtimes, and undoes their hold on signals in a forked child.
#include "shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

// For each signal that Go took, the handler that it installed and the action
// that was there before.
static struct {
  void (*go)(int);
  struct sigaction before;
} taken[NSIG];

// The loader knows a library by its inode and by its name, so a copy in a new
// memfd, under a name never used before, starts a runtime of its own.
static void* open_copy(const char* path, const char** failure) {
  static int copies;
  void* library = NULL;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  int copy = file < 0 ? -1 : memfd_create("ndbridge", MFD_CLOEXEC);
  ssize_t sent = -1;
  while (copy >= 0 && ((sent = sendfile(copy, file, NULL, 1 << 30)) > 0 || (sent < 0 && errno == EINTR))) {
  }
  if (sent == 0) {
    char name[128] = "/proc/self/fd/";
    for (int serial = ++copies; serial; serial >>= 1) strcat(name, serial & 1 ? "./" : ".//");
    sprintf(name + strlen(name), "%d", copy);
    library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  } else {
    *failure = strerror(errno);
  }
  if (copy >= 0) close(copy);
  if (file >= 0) close(file);
  return library;
}

// inherited says that an ancestor of this process opened the same file.
void* library_open(const char* path, bool inherited) {
  struct sigaction before[NSIG] = {0}, after;
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);

  const char* failure = NULL;
  void* library = inherited ? open_copy(path, &failure) : dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    if (!failure) failure = dlerror();
    if (inherited) {
      PyErr_Format(PyExc_RuntimeError,
                   "cannot restart %s in a forked process (%s): use multiprocessing's 'spawn' start method",
                   path, failure);
    } else {
      PyErr_Format(PyExc_ImportError, "cannot load %s: %s", path, failure);
    }
    return NULL;
  }

  for (int number = 1; number < NSIG; number++) {
    if (sigaction(number, NULL, &after) != 0 || after.sa_handler == before[number].sa_handler) continue;
    if (!taken[number].go || taken[number].go != before[number].sa_handler)
      taken[number].before = before[number];
    taken[number].go = after.sa_handler;
  }
  return library;
}

void library_forget_all(void) {
  struct sigaction now;
  for (int number = 1; number < NSIG; number++) {
    if (taken[number].go && sigaction(number, NULL, &now) == 0 && now.sa_handler == taken[number].go) {
      sigaction(number, &taken[number].before, NULL);
    }
    taken[number].go = NULL;
  }
}
