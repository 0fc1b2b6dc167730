// Carries a value of any type through inline PTX, as an integer of its size.

#ifndef CUCHECK_PRELUDE_WORDS_H
#define CUCHECK_PRELUDE_WORDS_H

#pragma clang system_header

namespace __cucheck {

using Word1 = unsigned char;
using Word2 = unsigned short;
using Word4 = unsigned;
using Word8 = unsigned long long;
struct Word16 {
  Word8 Low, High;
};

template <class T> struct Is {
  using Type = T;
};
/// Keeps an argument out of deduction, so that it is converted.
template <class T> using Same = typename Is<__remove_cv(T)>::Type;

template <int Size> struct OfSize;
template <> struct OfSize<1> : Is<Word1> {};
template <> struct OfSize<2> : Is<Word2> {};
template <> struct OfSize<4> : Is<Word4> {};
template <> struct OfSize<8> : Is<Word8> {};
template <> struct OfSize<16> : Is<Word16> {};
template <class T> using Word = typename OfSize<sizeof(T)>::Type;

template <class T> __device__ __forceinline__ Word<T> *wordAt(T *Address) {
  return (Word<T> *)Address;
}

template <class T> __device__ __forceinline__ Word<T> toWord(const T &Value) {
  Word<T> Bits;
  __builtin_memcpy(&Bits, (const void *)__builtin_addressof(Value), sizeof(T));
  return Bits;
}

template <class T> __device__ __forceinline__ Same<T> fromWord(Word<T> Bits) {
  union Unconstructed {
    Same<T> Value;
    __device__ __forceinline__ Unconstructed() {}
  } Result;
  __builtin_memcpy((void *)&Result, &Bits, sizeof(T));
  return Result.Value;
}

} // namespace __cucheck

#endif // CUCHECK_PRELUDE_WORDS_H
