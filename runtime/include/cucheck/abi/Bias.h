// The records of biased pointers. Not for users.
//
// A pointer is biased if it lies outside the object that it was computed from,
// its owner, as `p - 1` does. Once it has been stored, its value alone would
// lead to the wrong object. So checked code records each biased pointer that it
// lets escape, and any other pointer belongs to the object that it points into.

#ifndef CUCHECK_ABI_BIAS_H
#define CUCHECK_ABI_BIAS_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi::bias {

/// These stand in for an owner's start address. Each biased pointer is recorded
/// with SomeOwner, and also with its owner, or with AnyOwner if that is
/// unknown.
constexpr uint64_t SomeOwner = 0;
constexpr uint64_t AnyOwner = 1;

constexpr uint32_t hash(uint64_t Pointer, uint64_t Owner) {
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  uint64_t Mixed = Pointer * Odd + Owner;
  return static_cast<uint32_t>((Mixed ^ Mixed >> 29) * Odd >> 32);
}

/// A Bloom filter of pairs of a pointer and its owner. It never fills up, and a
/// false match can only hide an error, not cause one.
struct Filter {
  static constexpr uint32_t NumWords = 1 << 13;
  static constexpr uint32_t wordOf(uint32_t Hash) { return Hash >> 19; }
  static constexpr uint32_t bitsOf(uint32_t Hash) {
    return 1U << (Hash & 31) | 1U << (Hash >> 5 & 31) | 1U << (Hash >> 10 & 31);
  }

  uint32_t Words[NumWords];
};

/// What the host tells a device before a launch.
struct HostRecords {
  Filter Made;
  /// The program has code that cucheck did not compile, so that any pointer may
  /// be biased.
  uint32_t AreIncomplete;
};

/// For each hash of a pointer, whether the host or a kernel has biased it. It
/// is in the mailbox, so each side sees the other's entries without a copy.
struct Makers {
  enum : uint8_t { Nobody, Host, Kernel };
  static constexpr uint32_t indexOf(uint64_t Pointer) {
    return hash(Pointer, SomeOwner) >> 16;
  }

  uint8_t ByPointer[1 << 16];
};

/// A table with a byte for each region of addresses, set if CUDA memory may lie
/// there. Host code calls DerivedHook(Base, Pointer) only for those regions.
constexpr const char *RegionsSymbol = "__cucheck_gpu_regions";
constexpr const char *DerivedHook = "__cucheck_derived";
constexpr unsigned RegionShift = 21;
constexpr uint64_t NumRegions = 1 << 18;

/// The functions that a translation unit defines, and the user's functions that
/// it calls in other units, each as the nameHash of its symbol. From these the
/// runtime learns whether the program has unchecked code.
struct Linkage {
  uint64_t NumDefined;
  const uint64_t *Defined;
  uint64_t NumNeeded;
  const uint64_t *Needed;
};

/// FNV-1a.
constexpr uint64_t nameHash(const char *Name) {
  uint64_t Hash = 0xcbf29ce484222325;
  for (; *Name; ++Name)
    Hash = (Hash ^ static_cast<uint8_t>(*Name)) * 0x100000001b3;
  return Hash;
}

} // namespace cucheck::abi::bias

#endif
