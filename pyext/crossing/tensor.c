#include <stdlib.h>

#include "_cgo_export.h"

static void delete_lent(dl_versioned* managed) {
  nd_tensor* tensor = managed->manager;
  nd_end_loan(tensor->owner);
  free(tensor);
}

nd_tensor* nd_new_tensor(int rank) { return nd_tensor_create(rank, delete_lent); }

void nd_delete_tensor(nd_tensor* tensor) { tensor->managed.deleter(&tensor->managed); }
