#include "../../crossing/crossing.h"

extern nd_table nd_host_table;

// Waits until the table is filled in, and returns the cache folder.
const char* nd_await_host(void);
