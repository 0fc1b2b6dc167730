// Gives each pointer of a function the bounds of the object that it came from.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_PROVENANCE_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_PROVENANCE_H

#include "device/checks/bounds/BoundedCalls.h"
#include "device/checks/bounds/FrameRecords.h"
#include "device/checks/bounds/early/SourceLines.h"
#include "device/core/Check.h"
#include "device/core/Emit.h"
#include "device/model/Roots.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <map>

namespace cucheck {

/// Tells whether a local variable is in scope at an instruction.
class Lifetimes {
public:
  /// An i1, for which phis may be added.
  llvm::Value *hasEnded(llvm::AllocaInst &Local, llvm::Instruction &At);

private:
  std::map<llvm::AllocaInst *, llvm::SSAUpdater> Flags;
};

/// What the parts of the bounds check share while they instrument a module.
struct BoundsContext : DeviceContext {
  BoundsContext(const DeviceContext &Common, const SourceLines &Lines)
      : DeviceContext(Common), Lines(Lines), Variables(Facts, Descriptors) {}

  const SourceLines &Lines;
  FrameRecords Variables;
  BoundedFunctions Bounded;
};

/// What the runtime is told of the code that calls it.
struct Caller {
  /// The number of the launch that it runs in, or 0; an i32.
  llvm::Value *Launch;
  /// The frame records that it can see, as abi/Device.h describes them; an i64.
  llvm::Value *Scope;
};

/// The fields of an abi::Bounds, as i64 values.
struct Bounds {
  llvm::Value *Lo = nullptr;
  llvm::Value *Length = nullptr;
  llvm::Value *Origin = nullptr;
  /// The variable, if the pointer can come from no other.
  llvm::Value *Variable = nullptr;

  std::array<llvm::Value *, BoundsWords> words() const {
    return {Lo, Length, Origin};
  }
  /// False if nothing is known, so that there is nothing to check.
  explicit operator bool() const { return Lo; }
};

/// A pointer among a kernel's parameters. The kernel looks it up; its clone
/// gets the bounds from the host.
struct Slot {
  ParameterWord Where;
  llvm::CallInst *Lookup;
  /// abi::KernelSlot's flags.
  uint32_t Flags = 0;
  /// What the elements are computed with as, if they are.
  uint64_t ElementSize = 0;
  bool IsFloating = false;
};

/// Adds instructions as needed, but never changes the control flow.
class Provenance {
public:
  /// \p F is \p Original or a copy of it.
  Provenance(llvm::Function &F, const llvm::Function &Original,
             BoundsContext &Context, bool IsLean);

  /// The result is available wherever \p Pointer is.
  Bounds boundsOf(llvm::Value *Pointer);

  /// The same, but empty if the object is a local whose scope has ended \p At.
  Bounds boundsAt(llvm::Value *Pointer, llvm::Instruction &At);

  const Caller &caller() const { return Own; }

  /// Supplies bounds to the bounded functions that this one calls, and to its
  /// own caller.
  void passBoundsOn();

  /// Adds \p Flags to each slot that \p Pointer may come from. \p Element is
  /// the type that its memory is computed with as, if any.
  void markSlots(llvm::Value *Pointer, uint32_t Flags,
                 llvm::Type *Element = nullptr);
  llvm::SmallVector<Slot, 0> takeSlots();

private:
  Bounds orUnbounded(const Bounds &Found) const;
  Bounds toPassOn(llvm::Value *Pointer, llvm::Instruction &At);
  Bounds ofRoot(llvm::Value *Root);
  Bounds ofMember(llvm::Value *Pointer);
  Bounds ofVariable(llvm::Value &Root);
  Bounds ofMapped(llvm::Value *Root, llvm::Value *Local);
  Bounds ofSlot(const ParameterWord &Where);
  Bounds lookUp(llvm::Value *Root);
  void moveAfter(llvm::IRBuilder<> &B, llvm::Value *Definition) const;

  llvm::Function &F;
  BoundsContext &Context;
  bool IsLean;
  /// Values that hold for the whole function are made before this.
  llvm::Instruction *Start;
  Caller Own;
  Lifetimes Scopes;
  llvm::DenseMap<llvm::Value *, Bounds> Known;
  llvm::DenseMap<llvm::Value *, Bounds> Members;
  llvm::MapVector<std::pair<llvm::Argument *, uint64_t>,
                  std::pair<Slot, Bounds>>
      Slots;
};

} // namespace cucheck

#endif
