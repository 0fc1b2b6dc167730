// nvcc's __nv_atomic_* built-ins, and its atomicCAS and atomicExch of 16 bytes.
// Each is inline PTX, whose accesses are checked as any other's. An order is
// either relaxed or the strongest that the instruction has.

#ifndef CUCHECK_PRELUDE_ATOMICS_H
#define CUCHECK_PRELUDE_ATOMICS_H

#pragma clang system_header

#include "words.h"

#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// clang-format off
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define CUCHECK_CLUSTER ".cluster"
#else
#define CUCHECK_CLUSTER ".gpu"
#endif

// The instruction is Head, the scope and then the rest, with its operands.
#define CUCHECK_SCOPED(Head, ...)                                              \
  if (Scope <= __NV_THREAD_SCOPE_BLOCK)                                        \
    asm volatile(Head ".cta" __VA_ARGS__ : "memory");                          \
  else if (Scope == __NV_THREAD_SCOPE_CLUSTER)                                 \
    asm volatile(Head CUCHECK_CLUSTER __VA_ARGS__ : "memory");                 \
  else if (Scope == __NV_THREAD_SCOPE_DEVICE)                                  \
    asm volatile(Head ".gpu" __VA_ARGS__ : "memory");                          \
  else                                                                         \
    asm volatile(Head ".sys" __VA_ARGS__ : "memory");
#define CUCHECK_ORDERED(Head, Strongest, ...)                                  \
  if (Order == __NV_ATOMIC_SEQ_CST)                                            \
    fence(Scope);                                                              \
  if (Order == __NV_ATOMIC_RELAXED) {                                          \
    CUCHECK_SCOPED(Head ".relaxed", __VA_ARGS__)                               \
  } else {                                                                     \
    CUCHECK_SCOPED(Head Strongest, __VA_ARGS__)                                \
  }

// Templates, so that only those in use are compiled.
#define CUCHECK_ATOMIC template <int = 0> __device__ __forceinline__

#define CUCHECK_MOVES(Word, Held, Type, Register)                              \
  CUCHECK_ATOMIC Word load(const Word *Address, int Order, int Scope) {        \
    Held Value;                                                                \
    CUCHECK_ORDERED("ld", ".acquire", Type " %0, [%1];"                        \
                    : "=" Register(Value) : "l"(Address))                      \
    return Value;                                                              \
  }                                                                            \
  CUCHECK_ATOMIC void store(Word *Address, Held Value, int Order, int Scope) { \
    CUCHECK_ORDERED("st", ".release", Type " [%0], %1;"                        \
                    :: "l"(Address), Register(Value))                          \
  }
#define CUCHECK_UPDATE(Name, Word, Operation, Register)                        \
  CUCHECK_ATOMIC Word Name(Word *Address, Word Value, int Order, int Scope) {  \
    Word Old;                                                                  \
    CUCHECK_ORDERED("atom", ".acq_rel", Operation " %0, [%1], %2;"             \
                    : "=" Register(Old) : "l"(Address), Register(Value))       \
    return Old;                                                                \
  }
#define CUCHECK_SWAP(Word, Type, Register)                                     \
  CUCHECK_ATOMIC Word swap(Word *Address, Word Expected, Word Value,           \
                           int Order, int Scope) {                             \
    Word Old;                                                                  \
    CUCHECK_ORDERED("atom", ".acq_rel", ".cas" Type " %0, [%1], %2, %3;"       \
                    : "=" Register(Old)                                        \
                    : "l"(Address), Register(Expected), Register(Value))       \
    return Old;                                                                \
  }
#define CUCHECK_INTEGERS(Word, Signed, Bits, Register)                         \
  CUCHECK_MOVES(Word, Word, ".b" Bits, Register)                               \
  CUCHECK_SWAP(Word, ".b" Bits, Register)                                      \
  CUCHECK_UPDATE(exchange, Word, ".exch.b" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_add, Word, ".add.u" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_and, Word, ".and.b" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_or, Word, ".or.b" Bits, Register)                       \
  CUCHECK_UPDATE(fetch_xor, Word, ".xor.b" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_min, Word, ".min.u" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_max, Word, ".max.u" Bits, Register)                     \
  CUCHECK_UPDATE(fetch_min, Signed, ".min.s" Bits, Register)                   \
  CUCHECK_UPDATE(fetch_max, Signed, ".max.s" Bits, Register)

// The CPU device has no registers of 128 bits, and takes pairs in their place.
#ifdef CUCHECK_CPU_DEVICE
#define CUCHECK_WIDE_LOAD "ld", ".acquire", ".v2.b64 {%0, %1}, [%2];"
#define CUCHECK_WIDE_STORE "st", ".release", ".v2.b64 [%0], {%1, %2};"
#define CUCHECK_WIDE_EXCHANGE "atom", ".acq_rel", ".exch.v2.b64 {%0, %1}, [%2], {%3, %4};"
#define CUCHECK_WIDE_SWAP "atom", ".acq_rel", ".cas.v2.b64 {%0, %1}, [%2], {%3, %4}, {%5, %6};"
#else
#define CUCHECK_WIDE_LOAD "{ .reg .b128 v; ld", ".acquire", ".b128 v, [%2]; mov.b128 {%0, %1}, v; }"
#define CUCHECK_WIDE_STORE "{ .reg .b128 v; mov.b128 v, {%1, %2}; st", ".release", ".b128 [%0], v; }"
#define CUCHECK_WIDE_EXCHANGE "{ .reg .b128 o, v; mov.b128 v, {%3, %4}; atom", ".acq_rel", \
  ".exch.b128 o, [%2], v; mov.b128 {%0, %1}, o; }"
#define CUCHECK_WIDE_SWAP "{ .reg .b128 o, e, v; mov.b128 e, {%3, %4}; mov.b128 v, {%5, %6}; atom", ".acq_rel", \
  ".cas.b128 o, [%2], e, v; mov.b128 {%0, %1}, o; }"
#endif
#define CUCHECK_WIDE(...) CUCHECK_ORDERED(__VA_ARGS__)

namespace __cucheck {

CUCHECK_ATOMIC void fence(int Scope) { CUCHECK_SCOPED("fence.sc", ";" ::) }

CUCHECK_MOVES(Word1, Word2, ".b8", "h")
CUCHECK_MOVES(Word2, Word2, ".b16", "h")
CUCHECK_SWAP(Word2, ".b16", "h")
CUCHECK_INTEGERS(Word4, int, "32", "r")
CUCHECK_INTEGERS(Word8, long long, "64", "l")
CUCHECK_UPDATE(fetch_add, float, ".add.f32", "f")
CUCHECK_UPDATE(fetch_add, double, ".add.f64", "d")

CUCHECK_ATOMIC Word16 load(const Word16 *Address, int Order, int Scope) {
  Word16 Old;
  CUCHECK_WIDE(CUCHECK_WIDE_LOAD : "=l"(Old.Low), "=l"(Old.High) : "l"(Address))
  return Old;
}
CUCHECK_ATOMIC void store(Word16 *Address, Word16 Value, int Order, int Scope) {
  CUCHECK_WIDE(CUCHECK_WIDE_STORE :: "l"(Address), "l"(Value.Low), "l"(Value.High))
}
CUCHECK_ATOMIC Word16 exchange(Word16 *Address, Word16 Value, int Order, int Scope) {
  Word16 Old;
  CUCHECK_WIDE(CUCHECK_WIDE_EXCHANGE : "=l"(Old.Low), "=l"(Old.High)
               : "l"(Address), "l"(Value.Low), "l"(Value.High))
  return Old;
}
CUCHECK_ATOMIC Word16 swap(Word16 *Address, Word16 Expected, Word16 Value, int Order, int Scope) {
  Word16 Old;
  CUCHECK_WIDE(CUCHECK_WIDE_SWAP : "=l"(Old.Low), "=l"(Old.High)
               : "l"(Address), "l"(Expected.Low), "l"(Expected.High), "l"(Value.Low), "l"(Value.High))
  return Old;
}

CUCHECK_ATOMIC bool areEqual(Word8 A, Word8 B) { return A == B; }
CUCHECK_ATOMIC bool areEqual(Word16 A, Word16 B) { return A.Low == B.Low && A.High == B.High; }

/// The types in which PTX adds, and compares, values of type T.
template <class T, bool = __is_floating_point(T)> struct Summand : Is<Word<T>> {};
template <class T> struct Summand<T, true> : Is<Same<T>> {};
template <class T, bool = __is_signed(T)> struct Comparand : Is<Word<T>> {};
template <class T> struct Comparand<T, true> : Is<Same<T>> {
  static_assert(!__is_floating_point(T), "atomic min and max take integers");
};
template <> struct Comparand<long> : Is<long long> {};
template <class T> struct Bits : Is<Word<T>> {};

template <class T, bool = sizeof(T) == 16 && alignof(T) >= 16 && __is_trivially_copyable(T)>
struct IfWide {};
template <class T> struct IfWide<T, true> : Is<T> {};

} // namespace __cucheck

#define CUCHECK_BUILTIN template <class T> __device__ __forceinline__
#define CUCHECK_HOW int Order, int Scope = __NV_THREAD_SCOPE_SYSTEM

#define CUCHECK_ARITHMETIC(Name, Operation, Operand, Sign)                     \
  CUCHECK_BUILTIN __cucheck::Same<T> __nv_atomic_fetch_##Name(                 \
      T *Address, __cucheck::Same<T> Value, CUCHECK_HOW) {                     \
    using Held = typename __cucheck::Operand<__cucheck::Same<T>>::Type;        \
    return (__cucheck::Same<T>)__cucheck::fetch_##Operation(                   \
        (Held *)Address, Sign(Held) Value, Order, Scope);                      \
  }                                                                            \
  CUCHECK_BUILTIN void __nv_atomic_##Name(                                     \
      T *Address, __cucheck::Same<T> Value, CUCHECK_HOW) {                     \
    __nv_atomic_fetch_##Name(Address, Value, Order, Scope);                    \
  }
CUCHECK_ARITHMETIC(add, add, Summand, +)
CUCHECK_ARITHMETIC(sub, add, Summand, -)
CUCHECK_ARITHMETIC(and, and, Bits, +)
CUCHECK_ARITHMETIC(or, or, Bits, +)
CUCHECK_ARITHMETIC(xor, xor, Bits, +)
CUCHECK_ARITHMETIC(min, min, Comparand, +)
CUCHECK_ARITHMETIC(max, max, Comparand, +)

CUCHECK_BUILTIN __cucheck::Same<T> __nv_atomic_load_n(T *Address, CUCHECK_HOW) {
  return __cucheck::fromWord<T>(__cucheck::load(__cucheck::wordAt(Address), Order, Scope));
}
CUCHECK_BUILTIN void __nv_atomic_load(T *Address, __cucheck::Same<T> *Result, CUCHECK_HOW) {
  *Result = __nv_atomic_load_n(Address, Order, Scope);
}
CUCHECK_BUILTIN void __nv_atomic_store_n(T *Address, __cucheck::Same<T> Value, CUCHECK_HOW) {
  __cucheck::store(__cucheck::wordAt(Address), __cucheck::toWord(Value), Order, Scope);
}
CUCHECK_BUILTIN void __nv_atomic_store(T *Address, const __cucheck::Same<T> *Value, CUCHECK_HOW) {
  __nv_atomic_store_n(Address, *Value, Order, Scope);
}
CUCHECK_BUILTIN __cucheck::Same<T> __nv_atomic_exchange_n(T *Address, __cucheck::Same<T> Value, CUCHECK_HOW) {
  return __cucheck::fromWord<T>(
      __cucheck::exchange(__cucheck::wordAt(Address), __cucheck::toWord(Value), Order, Scope));
}
CUCHECK_BUILTIN void __nv_atomic_exchange(T *Address, const __cucheck::Same<T> *Value,
                                          __cucheck::Same<T> *Result, CUCHECK_HOW) {
  *Result = __nv_atomic_exchange_n(Address, *Value, Order, Scope);
}
CUCHECK_BUILTIN bool __nv_atomic_compare_exchange_n(T *Address, __cucheck::Same<T> *Expected,
                                                    __cucheck::Same<T> Value, bool /*Weak*/,
                                                    int OnSuccess, CUCHECK_HOW) {
  __cucheck::Word<T> Wanted = __cucheck::toWord(*Expected);
  __cucheck::Word<T> Old = __cucheck::swap(__cucheck::wordAt(Address), Wanted, __cucheck::toWord(Value),
                                           OnSuccess > Order ? OnSuccess : Order, Scope);
  if (__cucheck::areEqual(Old, Wanted))
    return true;
  *Expected = __cucheck::fromWord<T>(Old);
  return false;
}
CUCHECK_BUILTIN bool __nv_atomic_compare_exchange(T *Address, __cucheck::Same<T> *Expected,
                                                  const __cucheck::Same<T> *Value, bool Weak,
                                                  int OnSuccess, CUCHECK_HOW) {
  return __nv_atomic_compare_exchange_n(Address, Expected, *Value, Weak, OnSuccess, Order, Scope);
}
// nvcc makes every fence sequentially consistent.
CUCHECK_ATOMIC void __nv_atomic_thread_fence(CUCHECK_HOW) { __cucheck::fence(Scope); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900 || defined(CUCHECK_CPU_DEVICE)
#define CUCHECK_CLASSIC(Suffix, Scope)                                         \
  CUCHECK_BUILTIN typename __cucheck::IfWide<T>::Type atomicCAS##Suffix(       \
      T *Address, T Expected, T Value) {                                       \
    __nv_atomic_compare_exchange_n(Address, __builtin_addressof(Expected),     \
        Value, false, __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED, Scope);        \
    return Expected;                                                           \
  }                                                                            \
  CUCHECK_BUILTIN typename __cucheck::IfWide<T>::Type atomicExch##Suffix(      \
      T *Address, T Value) {                                                   \
    return __nv_atomic_exchange_n(Address, Value, __NV_ATOMIC_RELAXED, Scope); \
  }
CUCHECK_CLASSIC(, __NV_THREAD_SCOPE_DEVICE)
CUCHECK_CLASSIC(_block, __NV_THREAD_SCOPE_BLOCK)
CUCHECK_CLASSIC(_system, __NV_THREAD_SCOPE_SYSTEM)
#endif
// clang-format on

#undef CUCHECK_ARITHMETIC
#undef CUCHECK_ATOMIC
#undef CUCHECK_BUILTIN
#undef CUCHECK_CLASSIC
#undef CUCHECK_CLUSTER
#undef CUCHECK_HOW
#undef CUCHECK_INTEGERS
#undef CUCHECK_MOVES
#undef CUCHECK_ORDERED
#undef CUCHECK_SCOPED
#undef CUCHECK_SWAP
#undef CUCHECK_UPDATE
#undef CUCHECK_WIDE
#undef CUCHECK_WIDE_EXCHANGE
#undef CUCHECK_WIDE_LOAD
#undef CUCHECK_WIDE_STORE
#undef CUCHECK_WIDE_SWAP

#endif // CUCHECK_PRELUDE_ATOMICS_H
