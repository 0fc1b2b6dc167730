// The steps of the check of global races, in their order.

#ifndef CUCHECK_DEVICE_CHECKS_GLOBAL_GLOBALRACES_H
#define CUCHECK_DEVICE_CHECKS_GLOBAL_GLOBALRACES_H

#include "cucheck/abi/Conflicts.h"
#include "device/checks/global/Ownership.h"
#include "device/checks/shadow/FunctionShadow.h"
#include "device/core/Assumptions.h"
#include "device/core/OptionalRuntime.h"
#include "device/model/Accesses.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cucheck {

inline abi::conflicts::Scope asScope(MemoryScope Given) {
  using abi::conflicts::Scope;
  return Given == MemoryScope::Device    ? Scope::Device
         : Given == MemoryScope::Cluster ? Scope::Cluster
         : Given == MemoryScope::Block   ? Scope::Block
                                         : Scope::None;
}

//===-- Flags.cpp ---------------------------------------------------------===//

/// What an access does besides moving data.
struct AccessPart {
  /// It may be made at the same time as others that are.
  bool IsAtomic = false;
  /// It is atomic or volatile, or goes past the L1 cache.
  bool IsUncached = false;
  /// It is such a read, and its result is used.
  bool Observes = false;
  /// The SignalBits of abi/Conflicts.h, without the scope.
  bool Spins = false, Locks = false, Unlocks = false;
};

/// One for each of the \p Accesses of a function.
llvm::SmallVector<AccessPart, 0> findParts(llvm::ArrayRef<Access> Accesses,
                                           const llvm::LoopInfo &Loops,
                                           const SourceFacts &Facts);

/// For an access that Locks: the value that it finds in a free lock.
llvm::Value *unlockedValue(llvm::Instruction &Attempt);

//===-- Placement.cpp -----------------------------------------------------===//

/// Call it before any function is inlined.
void markGridSyncs(llvm::Module &M, const SourceFacts &Facts);

void addGlobalPlaceholders(llvm::Function &F, const SourceFacts &Facts,
                           const Exemptions &Exempt);

llvm::SmallVector<ShadowPlaceholder, 0> globalPlaceholdersOf(llvm::Function &F);

/// The shift of the cells that a write needs.
inline uint32_t shiftOf(const ShadowPlaceholder &N) {
  return N.Flags & ~IsOwned;
}

inline bool writesGlobal(const ShadowPlaceholder &N) {
  using namespace abi::conflicts;
  return N.What == ShadowEvent::GlobalAccess &&
         static_cast<AccessKind>(N.Detail & KindMask) >= AccessKind::Update;
}

//===-- GridPhases.cpp ----------------------------------------------------===//

/// The placeholders of the accesses that may run between two syncs of the grid.
using GridPhase = llvm::SmallPtrSet<const llvm::Instruction *, 8>;

/// Two accesses of \p Kernel can race only if one of these has both.
llvm::SmallVector<GridPhase, 1> findGridPhases(llvm::Function &Kernel);

//===-- Plans.cpp ---------------------------------------------------------===//

struct GlobalPlan {
  bool IsChecked = false;
  /// It or a callee has a fence, or may synchronise in some other way.
  bool HasFences = false;
  bool UsesClusters = false;
  /// Its callees need its state, and cannot do without it if they synchronise.
  bool SharesState = false, CalleesSync = false;
  /// The shift that its callees' writes need.
  uint32_t CalleeShift = abi::conflicts::NoShift;
  /// For a kernel.
  const Ownership *Proofs = nullptr;
  Assumptions *Assumed = nullptr;
};

/// For each function that the module defines.
llvm::DenseMap<const llvm::Function *, GlobalPlan> planGlobalRaces(
    DeviceContext &Context,
    llvm::function_ref<const ShadowPlan &(const llvm::Function &)> ShadowOf);

/// If \p I is no barrier of the block or of a warp, no fence and no access with
/// a placeholder: the scope within which it may order accesses.
abi::conflicts::Scope otherSyncOf(const llvm::Instruction &I,
                                  const SourceFacts &Facts);

//===-- Shifts.cpp --------------------------------------------------------===//

/// Works out, at a kernel's start, which of its accesses can meet a write.
class CellShifts {
public:
  CellShifts(llvm::ArrayRef<ShadowPlaceholder> Accesses, const GlobalPlan &Plan,
             const FunctionVersion &Version, llvm::Instruction &Start);

  /// The shift of the cells for \p N, or NoShift; an i32.
  llvm::Value *emitFor(llvm::IRBuilder<> &B, const ShadowPlaceholder &N);

  /// An i1, which is the same in all threads: whether any access needs a cell.
  llvm::Value *emitNeedsCells();
  /// Whether \p N is likely to need one.
  bool isUsuallyChecked(const ShadowPlaceholder &N);

  /// What the kernel's callees go by.
  uint32_t finest() const { return Finest; }
  Extent emitHull(llvm::IRBuilder<> &B) const;
  /// An i64 that tells the launches of the kernel apart, as far as it can.
  llvm::Value *salt(llvm::IRBuilder<> &B) const;

  /// An abi::conflicts::KernelWrites, and what follows it.
  std::string describe() const;

private:
  struct Object {
    llvm::Value *Root;
    Extent Bytes;
    size_t Number;
    uint32_t Shift = abi::conflicts::NoShift;
    llvm::Value *Chosen = nullptr;
    /// Whether each thread keeps to its own bytes of it; null if not known.
    llvm::Value *IsOwned = nullptr;
    /// The host has made sure of that, and that it overlaps no other object.
    bool IsAssumedOwned = false;
  };
  /// Null if the object of \p Root is not known.
  Object *objectOf(llvm::Value *Root);
  void applyProofs(llvm::ArrayRef<ShadowPlaceholder> Accesses,
                   const Ownership &Proofs);
  llvm::Value *chosenFor(Object &Own);
  llvm::Value *emitLeast(llvm::IRBuilder<> &B, const Extent &Bytes,
                         const Object *Own) const;

  const FunctionVersion &Version;
  llvm::Instruction &Start;
  Assumptions &Assumed;
  /// By the lookup of a slot, or by the variable.
  std::map<llvm::Value *, Object> Objects;
  llvm::SmallVector<Object *> Written;
  uint32_t Finest;
  /// All memory counts as written.
  bool WritesAnywhere;
};

//===-- Emission.cpp ------------------------------------------------------===//

/// A table of abi::conflicts::AccessSite.
class SiteTable {
public:
  explicit SiteTable(llvm::Module &M);

  /// 0 if the table is full.
  uint32_t numberOf(llvm::Constant *Site, llvm::Value *Pointer);
  llvm::Constant *address() const;
  /// \p Link goes into the first entry.
  void finish(llvm::Constant *Link, DeviceContext &Context);

private:
  llvm::GlobalVariable *Table;
  llvm::MapVector<std::pair<llvm::Constant *, llvm::GlobalVariable *>, uint32_t>
      Numbers;
};

/// \p Sites is the kernel's own table, or for any other function \p
/// FunctionSites. Returns CellShifts::describe for a kernel.
std::string emitGlobalChecks(FunctionShadow &State, FunctionVersion &Version,
                             const GlobalPlan &Plan, OptionalRuntime &Runtime,
                             SiteTable &Sites, SiteTable &FunctionSites);

} // namespace cucheck

#endif
