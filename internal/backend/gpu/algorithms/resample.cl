// The twin of the cpu device's spline.go. ORDER(axis) is a constant, and OUT_RANK is 0
// if the points are given.

#define EACH_AXIS UNROLL for (int axis = 0; axis < RANK; axis++)

// The period of the coefficients beyond an axis.
INDEX period_of(INDEX n, int extension) {
  return extension == REFLECT ? 2 * n : extension == GRID_WRAP || n == 1 ? n : 2 * n - 2;
}

// Brings a coordinate back to the axis, or near it, or else gives NaN.
POINT fold(POINT x, INDEX extent, int extension) {
  POINT n = extent;
  if (extension == NEAREST || extension == GRID_CONSTANT)
    return x < -MOST_ORDER - 1 ? -MOST_ORDER - 1 : x > n + MOST_ORDER ? n + MOST_ORDER : x;
  if (extension == CONSTANT || !(fabs(x) < FARTHEST)) return NAN;
  if (extent == 1) return 0;
  POINT period = extension == WRAP ? extent - 1 : period_of(extent, extension);
  POINT rest = x - period * trunc(x / period), shift = extension == REFLECT;
  if (extension == WRAP) return x < 0 ? rest + period : rest;
  if (extension == GRID_WRAP) return rest <= -1 ? rest + period : rest;
  if (rest >= n) return period - rest - shift;
  if (rest < -n || (rest <= 1 - n && extension == MIRROR)) return rest + period;
  return x < 0 ? -rest - shift : rest;
}

INDEX fold_index(INDEX i, INDEX n, int extension) {
  if (extension == NEAREST || extension == GRID_CONSTANT) return i < 0 ? 0 : n - 1;
  INDEX period = period_of(n, extension);
  i %= period;
  if (i < 0) i += period;
  return i < n ? i : period - i - (extension == REFLECT);
}

// Evaluates the B-splines at a distance from the middle knot.
void weigh(T *w, int order, T x) {
  T y = 1 - x;
  if (order == 1) {
    w[0] = y, w[1] = 1 - y;
  } else if (order == 3) {
    w[0] = y * y * y / 6, w[1] = (x * x * (x - 2) * 3 + 4) / 6, w[2] = (y * y * (y - 2) * 3 + 4) / 6;
    w[3] = 1 - w[0] - w[1] - w[2];
  } else {
    if (order % 2 == 0) x += 0.5f;
    w[0] = 1;
    UNROLL for (int degree = 1; degree <= MOST_ORDER; degree++) {
      if (degree > order) continue;
      T carried = 0;
      UNROLL for (int k = 0; k < MOST_ORDER; k++) {
        if (k >= degree) continue;
        T share = w[k] / degree;
        w[k] = carried + (k + 1 - x) * share;
        carried = (x + (degree - 1 - k)) * share;
      }
      w[degree] = carried;
    }
  }
}

// `extents` holds those of the input, then its strides, then the output's extents.
// `numbers` holds the fill value, and then the affine map: Before, After and Matrix.
__kernel void resample(LAUNCH, PATCHES, ARRAY(T, out), ARRAY(const IN, in), ARRAY(const POINT, points),
                       ARRAY(const long, extents), ARRAY(const POINT, numbers), long extension, long margin) {
  FIND_PLACE(1);
  OPEN(out), OPEN(in), OPEN(points), OPEN(extents), OPEN(numbers);
  long place = row * width + column;
  T fill = numbers[0];
  POINT point[RANK];
#if OUT_RANK
  POINT index[OUT_RANK];
  index[OUT_RANK - 1] = column;
  UNROLL for (int j = OUT_RANK - 2; j >= 0; j--) {
    long rest = j == 0 ? 0 : row / extents[2 * RANK + j];
    index[j] = row - rest * extents[2 * RANK + j];
    row = rest;
  }
  EACH_AXIS {
    point[axis] = numbers[1 + OUT_RANK + axis];
    UNROLL for (int j = 0; j < OUT_RANK; j++)
      point[axis] += (index[j] + numbers[1 + j]) * numbers[1 + OUT_RANK + RANK + axis * OUT_RANK + j];
  }
#else
  EACH_AXIS point[axis] = points[axis * rows * width + place];
#endif

  INDEX offsets[RANK][MOST_ORDER + 1];
  T weights[RANK][MOST_ORDER + 1];
  int filled[RANK];
  bool lost = false;
  EACH_AXIS {
    INDEX n = extents[axis], stride = extents[RANK + axis];
    POINT x = ORDER(axis) ? point[axis] + (int)margin : point[axis];
    if (!(x >= 0 && x <= n - 1)) x = fold(x, n, extension);
    if (x != x) lost = true, x = 0;
    POINT knot = floor(ORDER(axis) % 2 ? x : x + 0.5f);
    weigh(weights[axis], ORDER(axis), x - knot);
    filled[axis] = 0;
    UNROLL for (int k = 0; k <= MOST_ORDER; k++) {
      if (k > ORDER(axis)) continue;
      INDEX i = (INDEX)knot - ORDER(axis) / 2 + k;
      if (i < 0 || i >= n) {
        i = fold_index(i, n, extension);
        filled[axis] |= (extension == GRID_CONSTANT) << k;
      }
      offsets[axis][k] = i * stride;
    }
    lost |= filled[axis] == (2 << ORDER(axis)) - 1;
  }
  if (lost) {
    out[place] = fill;
    return;
  }

  T sum = 0;
#if TAPS <= 64
  UNROLL
#endif
  for (int tap = 0; tap < TAPS; tap++) {
    int digits[RANK], rest = tap, outside = 0;
    INDEX offset = 0;
    UNROLL for (int axis = RANK - 1; axis >= 0; axis--) {
      digits[axis] = rest % (ORDER(axis) + 1);
      rest /= ORDER(axis) + 1;
      offset += offsets[axis][digits[axis]];
      outside |= filled[axis] >> digits[axis] & 1;
    }
    T term = in[offset];
    if (outside) term = fill;
    EACH_AXIS term *= weights[axis][digits[axis]];
    sum += term;
  }
  out[place] = sum;
}
