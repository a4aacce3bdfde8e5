// The types, constants and built-in functions of OpenCL C, in CUDA C++. Kernels are
// compiled inside this namespace, where these names hide CUDA's own. What is not
// here, such as exp, is CUDA's, whose error bounds are within OpenCL's.

#define cl_khr_fp64 1
#define cl_khr_int64_base_atomics 1
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define reqd_work_group_size(x, y, z) launch_bounds((x) * (y) * (z))

#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffu
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define M_E 2.718281828459045235
#define M_PI 3.141592653589793238
#define M_PI_2 (M_PI / 2)
#define M_LN2 0.693147180559945309
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.434294481903251828
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 (M_SQRT2 / 2)
#define M_E_F ((float)M_E)
#define M_PI_F ((float)M_PI)
#define M_PI_2_F ((float)M_PI_2)
#define M_LN2_F ((float)M_LN2)
#define M_LOG2E_F ((float)M_LOG2E)
#define M_LOG10E_F ((float)M_LOG10E)
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2_F ((float)M_SQRT1_2)

namespace opencl {

typedef signed char signed_char;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// Work-items

inline size_t nd_axis(uint3 of, uint axis) { return axis == 0 ? of.x : axis == 1 ? of.y : of.z; }
inline size_t get_local_id(uint axis) { return nd_axis(threadIdx, axis); }
inline size_t get_group_id(uint axis) { return nd_axis(blockIdx, axis); }
inline size_t get_local_size(uint axis) { return nd_axis({blockDim.x, blockDim.y, blockDim.z}, axis); }
inline size_t get_num_groups(uint axis) { return nd_axis({gridDim.x, gridDim.y, gridDim.z}, axis); }
inline size_t get_global_id(uint axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }
inline size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
inline void barrier(int) { __syncthreads(); }
inline void mem_fence(int) { __threadfence(); }

// Vectors. Only those of two and four have named lanes.

template <class T, int N> struct nd_lanes {
  T lane[N];
  T& at(int i) { return lane[i]; }
};
template <class T> struct nd_lanes<T, 2> {
  T x, y;
  T& at(int i) { return i == 0 ? x : y; }
};
template <class T> struct nd_lanes<T, 4> {
  T x, y, z, w;
  T& at(int i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
};

#define ND_EACH_LANE _Pragma("unroll") for (int i = 0; i < N; i++)
#define ND_OPERATOR(op)                                                      \
  friend nd_vector operator op(nd_vector a, nd_vector b) { return a op##= b; } \
  nd_vector& operator op##=(nd_vector b) {                                   \
    ND_EACH_LANE this->at(i) op##= b.at(i);                                  \
    return *this;                                                            \
  }

// No load is wider than 16 bytes, so no vector needs to be more aligned.
template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) nd_vector : nd_lanes<T, N> {
  nd_vector() = default;
  nd_vector(T all) { ND_EACH_LANE this->at(i) = all; }
  template <class... More> nd_vector(T first, T second, More... more) : nd_lanes<T, N>{first, second, (T)more...} {
    static_assert(2 + sizeof...(More) == N, "a vector literal needs a scalar for each lane");
  }
  template <class... I> nd_vector<T, sizeof...(I)> pick(I... lanes) const {
    return {nd_vector(*this).at(lanes)...};
  }
  friend nd_vector operator-(nd_vector a) {
    ND_EACH_LANE a.at(i) = -a.at(i);
    return a;
  }
  ND_OPERATOR(+) ND_OPERATOR(-) ND_OPERATOR(*) ND_OPERATOR(/)
  ND_OPERATOR(&) ND_OPERATOR(|) ND_OPERATOR(^) ND_OPERATOR(<<) ND_OPERATOR(>>)
};

// Conversions

template <class To, class From> To nd_as(From from) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs types of one size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
template <class To, class From> To nd_convert(From from) { return (To)from; }
template <class To, class From, int N> To nd_convert(nd_vector<From, N> from) {
  To to;
  ND_EACH_LANE to.at(i) = from.at(i);
  return to;
}

#define ND_CONVERSIONS(name, T)                                              \
  template <class From> T as_##name(From from) { return nd_as<T>(from); }    \
  template <class From> T convert_##name(From from) { return nd_convert<T>(from); }
#define ND_VECTOR(name, T, N) \
  typedef nd_vector<T, N> name##N; \
  ND_CONVERSIONS(name##N, name##N)
#define ND_TYPE(name, T) \
  ND_CONVERSIONS(name, T) ND_VECTOR(name, T, 2) ND_VECTOR(name, T, 4) ND_VECTOR(name, T, 8) ND_VECTOR(name, T, 16)
ND_TYPE(char, signed_char) ND_TYPE(short, short) ND_TYPE(int, int) ND_TYPE(long, long)
ND_TYPE(uchar, uchar) ND_TYPE(ushort, ushort) ND_TYPE(uint, uint) ND_TYPE(ulong, ulong)
ND_TYPE(float, float) ND_TYPE(double, double)

// Integers

template <int Bytes> struct nd_unsigned { typedef ulong type; };
template <> struct nd_unsigned<1> { typedef uchar type; };
template <> struct nd_unsigned<2> { typedef ushort type; };
template <> struct nd_unsigned<4> { typedef uint type; };

template <class T, class U = typename nd_unsigned<sizeof(T)>::type> U abs(T a) { return a < 0 ? -(U)a : (U)a; }
template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
template <class T, class L, class H> auto clamp(T a, L low, H high) { return min(max(a, low), high); }
template <class T, class C> T select(T a, T b, C second) { return second ? b : a; }
template <class T> T popcount(T a) { return sizeof a == 8 ? __popcll(a) : __popc((typename nd_unsigned<sizeof a>::type)a); }
template <class T> T clz(T a) { return __clzll((typename nd_unsigned<sizeof a>::type)a) - (64 - 8 * sizeof a); }
template <class T, class C> T rotate(T a, C count) {
  typename nd_unsigned<sizeof a>::type bits = a;
  return bits << (count & (8 * sizeof a - 1)) | bits >> (-count & (8 * sizeof a - 1));
}
inline int mul_hi(int a, int b) { return __mulhi(a, b); }
inline uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
inline long mul_hi(long a, long b) { return __mul64hi(a, b); }
inline ulong mul_hi(ulong a, ulong b) { return __umul64hi(a, b); }

#define ND_ATOMIC(name, cuda) \
  template <class T, class... V> T atomic_##name(volatile T* at, V... values) { return cuda((T*)at, (T)values...); }
ND_ATOMIC(add, atomicAdd) ND_ATOMIC(sub, atomicSub) ND_ATOMIC(min, atomicMin) ND_ATOMIC(max, atomicMax)
ND_ATOMIC(and, atomicAnd) ND_ATOMIC(or, atomicOr) ND_ATOMIC(xor, atomicXor)
ND_ATOMIC(xchg, atomicExch) ND_ATOMIC(cmpxchg, atomicCAS)
template <class T> T atomic_inc(volatile T* at) { return atomic_add(at, 1); }
inline ulong atom_add(volatile ulong* at, ulong more) { return atomicAdd((unsigned long long*)at, more); }

// Floats

using ::fabs;
using ::fma;
template <class T, int N> nd_vector<T, N> fabs(nd_vector<T, N> a) {
  ND_EACH_LANE a.at(i) = fabs(a.at(i));
  return a;
}
template <class T, int N> nd_vector<T, N> fma(nd_vector<T, N> a, nd_vector<T, N> b, nd_vector<T, N> c) {
  ND_EACH_LANE c.at(i) = fma(a.at(i), b.at(i), c.at(i));
  return c;
}
template <class T> T mad(T a, T b, T c) { return a * b + c; }
template <class T> T sign(T a) { return a > 0 ? 1 : a < 0 ? -1 : a == a ? a : 0; }
template <class T> T sincos(T a, T* cosine) { return *cosine = cos(a), sin(a); }
template <class T> T dot(nd_vector<T, 2> a, nd_vector<T, 2> b) { return a.x * b.x + a.y * b.y; }
inline float native_log2(float a) { return __log2f(a); }

}  // namespace opencl
