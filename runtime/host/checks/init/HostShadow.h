// Which bytes of host memory are unwritten.
//
// The shadow is a list of ranges, each a copy of a part of an UnwrittenSource.
// A byte in one is unwritten only while its word still holds the value that it
// had in the source. So most stores need not be seen, and memory that unchecked
// code overwrites, or that is freed and used again, counts as written.

#ifndef CUCHECK_HOST_CHECKS_INIT_HOSTSHADOW_H
#define CUCHECK_HOST_CHECKS_INIT_HOSTSHADOW_H

#include "checks/init/Downloads.h"

/// As abi::shadow::HostMaskSymbol describes it.
extern "C"
    __attribute__((visibility("default"))) uint64_t __cucheck_unwritten_mask;

namespace cucheck {

struct UnwrittenBytes {
  uintptr_t Address = 0;
  size_t Size = 0;
  /// Null if there are none.
  SourceRef Source;
  uintptr_t SourceAddress = 0;
  /// False if it is only certain that each word has an unwritten byte.
  bool IsEachByte = false;
};

/// Holds the shadow's lock while it lives. The state lock must not be taken
/// meanwhile. If this thread has the lock already, as it may in a signal
/// handler, the shadow reads as empty and is left alone.
class HostShadow {
public:
  HostShadow();
  ~HostShadow();
  HostShadow(const HostShadow &) = delete;
  HostShadow &operator=(const HostShadow &) = delete;

  /// These need no lock.
  static bool isInUse() {
    return __atomic_load_n(&__cucheck_unwritten_mask, __ATOMIC_RELAXED);
  }
  /// False if the values of these bytes show that all are written.
  static bool mayHoldUnwritten(uintptr_t Address, size_t Size);

  /// Takes in the downloads that have been answered, as the constructor does.
  static void readAnswers() { HostShadow Host; }
  void await(std::unique_ptr<Download> Begun);

  void assign(uintptr_t Address, size_t Size, SourceRef Source,
              uintptr_t SourceAddress);
  void clear(uintptr_t Address, size_t Size);
  /// If \p From is 0, the same as clear.
  void copy(uintptr_t To, uintptr_t From, size_t Size);

  /// Clears these bytes as far as they have been overwritten. Host loops are
  /// faster once no range is left.
  void dropOverwritten(uintptr_t Address, size_t Size);

  /// Returns 0xff for each of up to 8 bytes that is unwritten. If there are
  /// any, sets \p First to those that have the source of the first.
  uint64_t maskOf(uintptr_t Address, size_t Size, UnwrittenBytes &First) const;

  /// Calls \p Visit with each run of whole unwritten words, while it returns
  /// true. With \p EachByte, only where UnwrittenBytes::IsEachByte holds.
  void forEachRun(uintptr_t Address, size_t Size, bool EachByte,
                  FunctionRef<bool(const UnwrittenBytes &)> Visit) const;

private:
  auto rangesIn(uintptr_t Address, size_t Size) const;

  struct State;
  /// Null if the lock was held already.
  State *All = nullptr;
};

} // namespace cucheck

#endif
