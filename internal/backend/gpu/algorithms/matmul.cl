// Products of `batch` pairs of matrices, `rows` by `depth` times `depth` by
// `columns`. The depth is split into spans, and each span into `lanes`. Each
// lane of each span stores a whole output of its own, for add_partials to sum.

// A factor's side is the rows of a, or the columns of b.
#define FACTOR(name) \
  ARRAY(const T, name), long name##_batch_stride, long name##_side_stride, long name##_depth_stride

#define PRODUCT_PARAMETERS \
  ARRAY(T, out), FACTOR(a), FACTOR(b), long batch, long rows, long columns, long depth, long span, long lanes

T multiply_add(T a, T b, T sum) {
#if COMPLEX
  return (T)(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
#elif FLOATING
  return fma(a, b, sum);
#else
  return a * b + sum;
#endif
}

// A block of the output, and the span of the depth to sum for it.
typedef struct {
  long row, column, matrix, split;
  int terms; // zero past the last block
} Block;

#define BLOCK(number, height, width) \
  block_of(number, height, width, batch, rows, columns, depth, span)

Block block_of(ulong number, int height, int width, ulong batch, ulong rows, ulong columns,
               long depth, long span) {
  ulong across = (columns + width - 1) / width, down = (rows + height - 1) / height;
  Block block;
  block.column = number % across * width, number /= across;
  block.row = number % down * height, number /= down;
  block.matrix = number % batch;
  block.split = number / batch;
  block.terms = clamp(depth - block.split * span, 0L, span);
  return block;
}

// Moves the arrays to the corner of a block, in one lane's output.
#define OPEN_BLOCK(block, lane) \
  a += a_offset + block.matrix * a_batch_stride + block.row * a_side_stride + \
       (block.split * span + lane) * a_depth_stride; \
  b += b_offset + block.matrix * b_batch_stride + block.column * b_side_stride + \
       (block.split * span + lane) * b_depth_stride; \
  out += out_offset + block.column + \
         (((block.split * lanes + lane) * batch + block.matrix) * rows + block.row) * columns

// Independent sums, so that neither loads nor additions wait for each other.
#define CHAINS 8

// A work-item sums one lane of one element. This suits vectors and tiny
// matrices, which have little to share. `lanes` is a power of two.
__kernel void multiply_elements(LAUNCH, PRODUCT_PARAMETERS) {
  int lane = item() & (lanes - 1), shift = popcount((int)lanes - 1);
  Block block = BLOCK(item() >> shift, 1, 1);
  if (block.terms == 0) return;
  OPEN_BLOCK(block, lane);
  long a_step = a_depth_stride * lanes, b_step = b_depth_stride * lanes;
  int terms = (block.terms - lane + (int)lanes - 1) >> shift, k = 0;
  T sums[CHAINS];
  UNROLL for (int i = 0; i < CHAINS; i++) sums[i] = (T)(0);
  for (; k + CHAINS <= terms; k += CHAINS) {
    UNROLL for (int i = 0; i < CHAINS; i++)
      sums[i] = multiply_add(a[(k + i) * a_step], b[(k + i) * b_step], sums[i]);
  }
  for (; k < terms; k++) sums[0] = multiply_add(a[k * a_step], b[k * b_step], sums[0]);
  *out = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

// Folds `total` elements into `count`, by adding those that lie `count` apart.
__kernel void add_partials(LAUNCH, ARRAY(T, out), ARRAY(const T, in), long count, long total) {
  if (item() >= count) return;
  OPEN(out), OPEN(in);
  T sum = (T)(0);
  for (long at = item(); at < total; at += count) sum += in[at];
  out[item()] = sum;
}
