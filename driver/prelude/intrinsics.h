// Intrinsics that clang lacks, or gives another meaning.

#ifndef CUCHECK_PRELUDE_INTRINSICS_H
#define CUCHECK_PRELUDE_INTRINSICS_H

#pragma clang system_header

namespace __cucheck {
/// Keeps an argument out of deduction, so that it is converted.
template <class T> struct Same {
  typedef T Type;
};
} // namespace __cucheck

// These hints cannot change a result, so the accesses are plain ones.
#define CUCHECK_LOAD(Name)                                                     \
  template <class T> __device__ __forceinline__ T Name(const T *Address) {     \
    return *Address;                                                           \
  }
#define CUCHECK_STORE(Name)                                                    \
  template <class T>                                                           \
  __device__ __forceinline__ void Name(                                        \
      T *Address, typename __cucheck::Same<T>::Type Value) {                   \
    *Address = Value;                                                          \
  }
CUCHECK_LOAD(__ldca)
CUCHECK_LOAD(__ldcs)
CUCHECK_LOAD(__ldlu)
CUCHECK_STORE(__stcg)
CUCHECK_STORE(__stcs)
CUCHECK_STORE(__stwb)
CUCHECK_STORE(__stwt)
#undef CUCHECK_LOAD
#undef CUCHECK_STORE

// A template, so that a program's own is preferred.
template <int = 0> __device__ __forceinline__ float __tanhf(float Value) {
  return tanhf(Value);
}

// Clang only declares these.
static inline __device__ double nan(const char *Tag) {
  return __nv_nan((const signed char *)Tag);
}
static inline __device__ float nanf(const char *Tag) {
  return __nv_nanf((const signed char *)Tag);
}

// Clang's have narrower results. The attribute makes these the better match.
#define CUCHECK_PREFERRED __attribute__((enable_if(true, "")))
static inline __device__ clock_t clock() CUCHECK_PREFERRED { return clock64(); }
static inline __device__ double pow(float Base,
                                    int Exponent) CUCHECK_PREFERRED {
  return pow((double)Base, Exponent);
}
#undef CUCHECK_PREFERRED
namespace std {
using ::clock;
using ::pow;
} // namespace std

#if __cplusplus >= 201103L
// Clang has no overloads for long.
template <class T> __device__ __forceinline__ T __ldcv(const T *Address) {
  static_assert(sizeof(T) == sizeof(long long), "__ldcv cannot load this type");
  return __builtin_bit_cast(T, __ldcv((const long long *)Address));
}

// Programs poll with __ldcg. Clang's can be moved out of the loop; this cannot.
template <class T>
__device__ __forceinline__ T __cucheck_ldcg(const T *Address) {
  static_assert(sizeof(T) <= 16 && sizeof(T) == alignof(T),
                "__ldcg cannot load this type");
  unsigned long long Bits[2];
#define CUCHECK_LOAD(Type)                                                     \
  asm volatile("ld.global.cg." Type " %0, [%1];" : "=l"(Bits[0]) : "l"(Address))
  if (sizeof(T) == 1)
    CUCHECK_LOAD("u8");
  else if (sizeof(T) == 2)
    CUCHECK_LOAD("u16");
  else if (sizeof(T) == 4)
    CUCHECK_LOAD("u32");
  else if (sizeof(T) == 8)
    CUCHECK_LOAD("u64");
  else
    asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                 : "=l"(Bits[0]), "=l"(Bits[1])
                 : "l"(Address));
#undef CUCHECK_LOAD
  T Value;
  __builtin_memcpy(&Value, Bits, sizeof(T));
  return Value;
}
#define __ldcg __cucheck_ldcg
#endif

#endif // CUCHECK_PRELUDE_INTRINSICS_H
