// What all the algorithms share. The host defines GROUP, the work-items in a
// group of a tiled kernel; T, the element type; and SIZE, its bytes.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define TILED_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define UNROLL _Pragma("unroll")

// An array arrives as a buffer and an offset, which OPEN adds up.
#define ARRAY(type, name) __global type *restrict name, long name##_offset
#define OPEN(name) name += name##_offset

// Long work is cut into several launches, whose groups and work-items are
// numbered through, in 64 bits. LAUNCH is every kernel's first parameter.
#define LAUNCH long first_group
#define group() (first_group + (long)get_group_id(0))
#define item() (group() * (long)get_local_size(0) + (long)get_local_id(0))

// Rows that lie end to end, cut into pieces: see partition.go.
#define PARTITION long total, long length, long span, long chunks
#define PIECE(number) piece_of(number, total, length, span, chunks)

typedef struct {
  long first; // element, counted over all rows
  long chunk; // within its row
  int count;  // of elements: zero past the last piece
} Piece;

Piece piece_of(long number, PARTITION) {
  long whole = max(span, length);
  long start = number / chunks * whole;
  Piece piece;
  piece.chunk = number % chunks;
  piece.first = start + piece.chunk * span;
  piece.count = clamp(min(start + whole, total) - piece.first, 0L, span);
  return piece;
}
