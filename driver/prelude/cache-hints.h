// Loads and stores with a cache hint. Programs poll and signal with them, so
// none may be moved out of a loop or dropped.

#ifndef CUCHECK_PRELUDE_CACHE_HINTS_H
#define CUCHECK_PRELUDE_CACHE_HINTS_H

#pragma clang system_header

#include "words.h"

// clang-format off
#define CUCHECK_LOAD_WORD(Hint, Word, Held, Type, Register)                    \
  __device__ __forceinline__ Word load_##Hint(const Word *Address) {           \
    Held Value;                                                                \
    asm volatile("ld.global." #Hint "." Type " %0, [%1];"                      \
                 : "=" Register(Value) : "l"(Address));                        \
    return Value;                                                              \
  }
#define CUCHECK_LOAD(Name, Hint)                                               \
  namespace __cucheck {                                                        \
  CUCHECK_LOAD_WORD(Hint, Word1, Word2, "u8", "h")                             \
  CUCHECK_LOAD_WORD(Hint, Word2, Word2, "u16", "h")                            \
  CUCHECK_LOAD_WORD(Hint, Word4, Word4, "u32", "r")                            \
  CUCHECK_LOAD_WORD(Hint, Word8, Word8, "u64", "l")                            \
  __device__ __forceinline__ Word16 load_##Hint(const Word16 *Address) {       \
    Word16 Value;                                                              \
    asm volatile("ld.global." #Hint ".v2.u64 {%0, %1}, [%2];"                  \
                 : "=l"(Value.Low), "=l"(Value.High) : "l"(Address));          \
    return Value;                                                              \
  }                                                                            \
  }                                                                            \
  template <class T> __device__ __forceinline__ T Name(const T *Address) {     \
    static_assert(sizeof(T) == alignof(T), "this type cannot be loaded");      \
    return __cucheck::fromWord<T>(                                             \
        __cucheck::load_##Hint(__cucheck::wordAt(Address)));                   \
  }

#define CUCHECK_STORE_WORD(Hint, Word, Held, Type, Register)                   \
  __device__ __forceinline__ void store_##Hint(Word *Address, Held Value) {    \
    asm volatile("st.global." #Hint "." Type " [%0], %1;"                      \
                 :: "l"(Address), Register(Value) : "memory");                 \
  }
#define CUCHECK_STORE(Name, Hint)                                              \
  namespace __cucheck {                                                        \
  CUCHECK_STORE_WORD(Hint, Word1, Word2, "u8", "h")                            \
  CUCHECK_STORE_WORD(Hint, Word2, Word2, "u16", "h")                           \
  CUCHECK_STORE_WORD(Hint, Word4, Word4, "u32", "r")                           \
  CUCHECK_STORE_WORD(Hint, Word8, Word8, "u64", "l")                           \
  __device__ __forceinline__ void store_##Hint(Word16 *Address, Word16 Value) {\
    asm volatile("st.global." #Hint ".v2.u64 [%0], {%1, %2};"                  \
                 :: "l"(Address), "l"(Value.Low), "l"(Value.High) : "memory"); \
  }                                                                            \
  }                                                                            \
  template <class T>                                                           \
  __device__ __forceinline__ void Name(T *Address,                             \
                                       __cucheck::Same<T> Value) {             \
    static_assert(sizeof(T) == alignof(T), "this type cannot be stored");      \
    __cucheck::store_##Hint(__cucheck::wordAt(Address),                        \
                            __cucheck::toWord(Value));                         \
  }
// clang-format on

// Clang has overloads of these two for some types, and they can be moved.
#define __ldcg __cucheck_ldcg
#define __ldcs __cucheck_ldcs

CUCHECK_LOAD(__ldca, ca)
CUCHECK_LOAD(__ldcg, cg)
CUCHECK_LOAD(__ldcs, cs)
CUCHECK_LOAD(__ldcv, cv)
CUCHECK_LOAD(__ldlu, lu)
CUCHECK_STORE(__stcg, cg)
CUCHECK_STORE(__stcs, cs)
CUCHECK_STORE(__stwb, wb)
CUCHECK_STORE(__stwt, wt)

#undef CUCHECK_LOAD
#undef CUCHECK_LOAD_WORD
#undef CUCHECK_STORE
#undef CUCHECK_STORE_WORD

#endif // CUCHECK_PRELUDE_CACHE_HINTS_H
