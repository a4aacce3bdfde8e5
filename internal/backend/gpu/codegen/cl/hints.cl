// These are hints, which a compiler is free to ignore. The last two keep code
// small, and so quick to compile.
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#define VECTORIZED _Pragma("clang loop unroll(disable) interleave_count(1)")
