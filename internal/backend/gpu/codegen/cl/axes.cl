// Index arithmetic for the kernels that take any strides.

typedef struct {
  long value;
  ulong magic;
  long shift;
} Divisor;

typedef struct {
  Divisor extent;
  long stride[OPERANDS];
} Axis;

// Axes lists its fastest axis first.
typedef struct {
  long rank;
  Axis axis[AXES];
} Axes;

#define QUOTIENT(n, divisor) ((long)((mul_hi((ulong)(n), divisor.magic) + (n)) >> divisor.shift))
#define EACH_OPERAND(j) UNROLL for (int j = 0; j < OPERANDS; j++)

// A by-value argument stays out of private memory only if it is indexed by
// constants, so a short list of axes is unrolled.
#if GROUP > 1 && AXES <= 4
#define EACH_AXIS(d, axes) UNROLL for (int d = 0; d < AXES; d++) if (d < axes.rank)
#else
#define EACH_AXIS(d, axes) ROLLED for (int d = 0; d < axes.rank; d++)
#endif

// ADVANCE moves each operand's position to the point that has the given index
// among axes. It uses the index up.
#define ADVANCE(at, index, axes)                                                                   \
  EACH_AXIS(d, axes) {                                                                             \
    long rest = d + 1 < axes.rank ? QUOTIENT(index, axes.axis[d].extent) : 0;                      \
    index -= rest * axes.axis[d].extent.value;                                                     \
    EACH_OPERAND(j) at[j] += index * axes.axis[d].stride[j];                                       \
    index = rest;                                                                                  \
  }

// AT is the position of operand j in lane k. Lanes lie gap columns apart.
#define AT(j, k) (at[j] + (k * gap) * p.stride[j])
