// What the init and race checks of one function share: the block's state, and
// the code at a kernel's start and end that sees to it.

#ifndef CUCHECK_DEVICE_SHADOW_FRAME_H
#define CUCHECK_DEVICE_SHADOW_FRAME_H

#include "device/DescriptorPool.h"
#include "device/DeviceRuntime.h"
#include "device/shadow/Notes.h"
#include "device/shadow/Plans.h"

namespace cucheck {

/// Numbers a module's accesses and barriers, so that one fits into a few bits.
class SiteNumbers {
public:
  explicit SiteNumbers(llvm::Module &M);

  /// 0 if they have run out.
  uint32_t of(llvm::Constant *Site, uint64_t Size);
  /// The abi::BatchedAccesses that they stand for.
  llvm::Constant *table() const { return Table; }
  void finish(DescriptorPool &Descriptors);

private:
  llvm::GlobalVariable *Table;
  llvm::SmallVector<DescriptorPool::Entry, 0> Entries;
  llvm::DenseMap<std::pair<llvm::Constant *, uint64_t>, uint32_t> Numbers;
};

struct ShadowFrame {
  llvm::Function &F;
  const ShadowPlan &Plan;
  const SourceFacts &Facts;
  DeviceRuntime &Runtime;
  DescriptorPool &Descriptors;
  SiteNumbers &Sites;
  /// As in a Caller.
  llvm::Value *Launch;

  /// Values that hold for the whole function are made before this.
  llvm::Instruction *start() const;
  llvm::AllocaInst *reserve(uint64_t Bytes) const;

  /// These are emitted when they are first asked for. The block may be null.
  llvm::Value *block();
  llvm::Value *thread();
  llvm::Value *siteNumber(llvm::IRBuilder<> &B, llvm::Constant *Site,
                          uint64_t Size);

  /// The index of the shared byte at \p Pointer, or all ones. It may split the
  /// block that \p B is in.
  llvm::Value *indexOf(llvm::IRBuilder<> &B, llvm::Value *Pointer);

  /// For a kernel, after all its checks.
  void finish();

  llvm::Value *Block = nullptr;
  llvm::Value *Thread = nullptr;
  llvm::Value *SiteMask = nullptr;
  /// The size of a kernel's variables together.
  llvm::Value *Bytes = nullptr;
  mutable llvm::Instruction *Start = nullptr;
};

/// \p V, with some value for its undefined bits. A program may move those, as
/// it does a struct's padding, but a check must not branch on them.
llvm::Value *defined(llvm::IRBuilder<> &B, llvm::Value *V);

/// Has \p B insert into a block that is seldom run, if \p Condition holds.
void branchRarely(llvm::IRBuilder<> &B, llvm::Value *Condition);

/// The block's barrier, in the form that any thread may reach from anywhere.
void emitBarrier(llvm::IRBuilder<> &B);

} // namespace cucheck

#endif
