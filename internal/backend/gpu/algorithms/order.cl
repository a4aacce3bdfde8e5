// The order of sorting and searching. T is an unsigned type that holds an
// element's bits, so values move unchanged and no device can flush a subnormal.

#define SIGN_BIT ((T)1 << (8 * SIZE - 1))
#define INFINITY_BITS (SIZE == 4 ? (T)0x7f800000 : (T)0x7ff0000000000000)

// Maps a value to a key that compares as an unsigned integer. Both zeros have
// one key, and every NaN the greatest.
T key_of(T bits, bool descending) {
#if BOOLEAN
  T key = bits != 0;
#elif SIGNED
  T key = bits ^ SIGN_BIT;
#elif FLOATING
  T magnitude = bits & ~SIGN_BIT;
  T key = bits & SIGN_BIT ? SIGN_BIT - magnitude : bits | SIGN_BIT;
  if (magnitude > INFINITY_BITS) key = ~(T)0;
#else
  T key = bits;
#endif
  return key ^ (T)(descending ? -1 : 0);
}
