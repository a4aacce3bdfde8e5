// Follows a user's kernel. The symbol of `signature` holds a code for each of the
// kernel's parameters, which custom.go reads.
struct __half;

namespace ndbridge {
template <class _T> constexpr int _code = 0;
template <> constexpr int _code<bool> = 1;
template <> constexpr int _code<char> = 2;
template <> constexpr int _code<signed char> = 2;
template <> constexpr int _code<unsigned char> = 3;
template <> constexpr int _code<short> = 4;
template <> constexpr int _code<unsigned short> = 5;
template <> constexpr int _code<int> = 6;
template <> constexpr int _code<unsigned> = 7;
template <> constexpr int _code<long> = 8;
template <> constexpr int _code<long long> = 8;
template <> constexpr int _code<unsigned long> = 9;
template <> constexpr int _code<unsigned long long> = 9;
template <> constexpr int _code<__half> = 10;
template <> constexpr int _code<float> = 11;
template <> constexpr int _code<double> = 12;
template <> constexpr int _code<float2> = 13;
template <> constexpr int _code<double2> = 14;
template <> constexpr int _code<float4> = 15;
template <class _T> constexpr int _code<_T*> = _code<_T> < 32 ? _code<_T> | 32 : 32;
template <class _T> constexpr int _code<const _T*> = _code<_T*> | 64;

template <int...> struct _list {};
template <class... _P> __device__ _list<_code<_P>...> codes(void (*)(_P...));
template <class> __global__ void signature() {}
}  // namespace ndbridge
