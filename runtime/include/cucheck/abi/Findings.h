// What the plugin and the runtimes agree on for the checks whose reports are
// worded by the plugin. Not for users.

#ifndef CUCHECK_ABI_FINDINGS_H
#define CUCHECK_ABI_FINDINGS_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi {

// The strings of a finding's Descriptor are the tag of a kind, a message, a
// hint, and the notes for the sites in Query::Allocated and Query::Freed. In
// the message, {0d} stands for the first value as a signed number; u is for
// unsigned, x for hexadecimal and f for a double. The three values are in
// Query::Address, Query::Size and Query::Scope.

/// The flags of a finding's Descriptor: what the kernel does after it.
enum class Sequel : int32_t {
  Stops,
  /// It is an error, and the access that follows may be another.
  GoesOn,
  Warns,
};

//===-- The nan check -----------------------------------------------------===//

enum class FloatFormat : uint8_t {
  /// Bytes that were copied out of a local variable.
  Unknown,
  Half,
  BFloat,
  Float,
  Double,
  /// The upper word of a double, as a shuffle passes it.
  DoubleTop,
  HalfPair,
  BFloatPair,
};

/// One operation among several that a kernel tests together. If it meets a NaN
/// or an infinity, it passes their values and a list of these to the runtime.
struct FloatStep {
  enum Kind : uint8_t {
    End,
    /// It may make a NaN or an infinity.
    Computes,
    /// It only passes one on.
    Passes,
    Stores,
    /// A multiply-add that has yet to run. The runtime computes its result.
    WillMultiplyAdd,
  };
  static constexpr unsigned MaxOperands = 3;
  /// Each operation of a function has a number. With this bit, the rest is not
  /// a number but the index of the value that holds it.
  static constexpr uint16_t IsIndirect = 1 << 15;
  /// These stand for no operation, and for whichever last stored to a local
  /// variable.
  static constexpr uint16_t NoNumber = 0, OfLocals = 1;

  struct Operand {
    uint8_t Index;
    FloatFormat Format;
    /// The operation that it comes from.
    uint16_t Number;
  };

  Kind What;
  uint8_t NumOperands;
  uint16_t Unused = 0;
  Operand Result, Operands[MaxOperands];
  /// Offsets among the module's descriptors. There is a finding for a NaN, and
  /// one for an infinity.
  uint32_t Site, Findings[2];
};

/// The size of a struct of the device runtime that functions make room for.
constexpr uint64_t FloatOriginsBytes = 688;

} // namespace cucheck::abi

#endif
