// The library in runtime/device/optional, and what its callers share. It is in
// the list of checks, ahead of those, but reports nothing itself.

#ifndef CUCHECK_DEVICE_CORE_OPTIONALRUNTIME_H
#define CUCHECK_DEVICE_CORE_OPTIONALRUNTIME_H

#include "device/core/Check.h"

namespace cucheck {

class OptionalRuntime : public DeviceCheck {
public:
  explicit OptionalRuntime(CheckList &) {}

  /// As DeviceRuntime::call. It gives \p B a location if that has none.
  llvm::CallInst *call(llvm::IRBuilder<> &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Arguments);

  /// Has the host provide the Tables of abi/Conflicts.h.
  static void requestTables(llvm::Module &M);

  struct Launch {
    /// An i32, or 0 if there are no tables.
    llvm::Value *Serial;
    /// Tables::Clock at the start.
    llvm::Value *Start;
  };
  /// All threads of the grid must come here, each block's together. They get a
  /// new serial each time. \p Salt is an i64 that is the same in all of them.
  Launch emitSerial(llvm::IRBuilder<> &B, llvm::Value *Salt, bool IsFirst);

private:
  void finish(DeviceContext &Context) override;

  std::unique_ptr<DeviceRuntime> Library;
};

/// The addresses from Lo up to End, as i64 values.
struct Extent {
  llvm::Value *Lo = nullptr, *End = nullptr;

  explicit operator bool() const { return Lo; }
  llvm::Value *overlaps(llvm::IRBuilder<> &B, const Extent &Other) const;
  /// The smallest that covers both. This one may be null.
  Extent joinedWith(llvm::IRBuilder<> &B, const Extent &Other) const;
};

/// The index in FunctionVersion::Slots of \p Root.
std::optional<unsigned> slotOf(llvm::Value *Root,
                               const FunctionVersion &Version);

/// The object of a slot, or else of a variable. Null for any other \p Root.
Extent emitExtent(llvm::IRBuilder<> &B, llvm::Value *Root,
                  const FunctionVersion &Version);

/// The first place in the function at which its launch and its slots are known.
llvm::Instruction *afterSlots(const FunctionVersion &Version);

} // namespace cucheck

#endif
