// What stencils and resampling share. Each step rounds, so that a result which is
// then cut to an integer is the same on every device.
#pragma OPENCL FP_CONTRACT OFF

// Rectangles of work-items that cover the output's rows: see image.go.
#define PATCHES long rows, long width, long shift, long across

// Declares a work-item's row and first column, or ends it. Its lanes lie 1 << shift apart.
#define FIND_PLACE(lanes)                                                           \
  long patch = item() / GROUP, within = item() % GROUP, band = patch / across;      \
  long row = band * (GROUP >> shift) + (within >> shift);                           \
  long column = ((patch - band * across) * lanes << shift) + (within & ((1 << shift) - 1)); \
  if (row >= rows || column >= width) return
