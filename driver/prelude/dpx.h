// The host's versions of the dynamic programming (DPX) functions, such as
// __vimax3_s32. Clang declares them only for the device.

#ifndef CUCHECK_PRELUDE_DPX_H
#define CUCHECK_PRELUDE_DPX_H

#pragma clang system_header

// clang-format off
#define CUCHECK_HOST template <int = 0> __host__ inline

// Each of a word's lanes becomes Result, which is in terms of the lanes X, Y
// and Z of the operands.
#define CUCHECK_LANES(Lane, Result)                                            \
  unsigned All = 0;                                                            \
  for (unsigned At = 0; At < 32; At += 8 * sizeof(Lane)) {                     \
    Lane X = A >> At, Y = B >> At, Z = C >> At;                                \
    All |= ((Result) & ~0U >> (32 - 8 * sizeof(Lane))) << At;                  \
  }                                                                            \
  return All;
#define CUCHECK_THREE(Name, Word, Lane, Result)                                \
  CUCHECK_HOST Word Name(Word A, Word B, Word C) { CUCHECK_LANES(Lane, Result) }
#define CUCHECK_ANY(Op, Type, Word, Lane)                                      \
  CUCHECK_THREE(__vi##Op##3_##Type, Word, Lane, Op(Op(X, Y), Z))               \
  CUCHECK_THREE(__viadd##Op##_##Type, Word, Lane, Op((Lane)(0U + X + Y), Z))
#define CUCHECK_SIGNED(Op, Type, Word, Lane)                                   \
  CUCHECK_ANY(Op, Type, Word, Lane)                                            \
  CUCHECK_HOST Word __vi##Op##3_##Type##_relu(Word A, Word B, Word C) {        \
    return __vimax3_##Type(__vi##Op##3_##Type(A, B, C), 0, 0);                 \
  }                                                                            \
  CUCHECK_HOST Word __viadd##Op##_##Type##_relu(Word A, Word B, Word C) {      \
    return __vimax3_##Type(__viadd##Op##_##Type(A, B, C), 0, 0);               \
  }                                                                            \
  CUCHECK_HOST Word __vi##Op##_##Type##_relu(Word A, Word B) {                 \
    return __vi##Op##3_##Type##_relu(A, B, B);                                 \
  }
// These also say whether the first operand was chosen.
#define CUCHECK_CHOICE(Op, Sign, Word)                                         \
  CUCHECK_HOST Word __vib##Op##_##Sign##32(Word A, Word B, bool *First) {      \
    *First = Op(A, B) == A;                                                    \
    return Op(A, B);                                                           \
  }                                                                            \
  CUCHECK_HOST unsigned __vib##Op##_##Sign##16x2(unsigned A, unsigned B,       \
                                                 bool *High, bool *Low) {      \
    unsigned Best = __vi##Op##3_##Sign##16x2(A, B, B);                         \
    *High = (Best ^ A) >> 16 == 0;                                             \
    *Low = (Best ^ A) << 16 == 0;                                              \
    return Best;                                                               \
  }
#define CUCHECK_FAMILY(Op)                                                     \
  CUCHECK_SIGNED(Op, s32, int, int)                                            \
  CUCHECK_SIGNED(Op, s16x2, unsigned, short)                                   \
  CUCHECK_ANY(Op, u32, unsigned, unsigned)                                     \
  CUCHECK_ANY(Op, u16x2, unsigned, unsigned short)                             \
  CUCHECK_CHOICE(Op, s, int)                                                   \
  CUCHECK_CHOICE(Op, u, unsigned)
// clang-format on

CUCHECK_FAMILY(max)
CUCHECK_FAMILY(min)

#undef CUCHECK_ANY
#undef CUCHECK_CHOICE
#undef CUCHECK_FAMILY
#undef CUCHECK_HOST
#undef CUCHECK_LANES
#undef CUCHECK_SIGNED
#undef CUCHECK_THREE

#endif // CUCHECK_PRELUDE_DPX_H
