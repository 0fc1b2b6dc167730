// Asks the slow-path check about a segment's accesses, as abi/Batches.h says.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_BATCHES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_BATCHES_H

#include "device/checks/bounds/guards/Steps.h"

namespace cucheck {

/// The first fields of the abi::Query about \p C.
llvm::SmallVector<llvm::Value *, 8> emitQuery(llvm::IRBuilder<> &B,
                                              const CheckedAccess &C);

struct RangeMember;

/// The batches of one function, which share their place on the stack.
class Batches {
public:
  /// \p Segments are all that may ask.
  Batches(llvm::ArrayRef<Segment> Segments, const Caller &From,
          BoundsContext &Context);

  /// For each check of \p S, whether its access may be carried out. If errors
  /// \p EndKernel, nothing: the check then returns only if all may.
  llvm::SmallVector<llvm::Value *> ask(llvm::IRBuilder<> &B, const Segment &S,
                                       bool EndKernel);

  /// Replaces \p End with a way out of the kernel, which reports the access of
  /// \p S that has failed its fatal test.
  void stop(llvm::Instruction &End, const Segment &S);

private:
  using Words = llvm::SmallVector<llvm::Value *, 32>;

  struct Stored {
    /// The offset of the batch's first entry.
    llvm::Value *First;
    size_t NumEntries;
  };

  /// Takes \p Members into a batch until it has \p WordLimit words of its own.
  Stored storeBatch(llvm::IRBuilder<> &B, llvm::ArrayRef<RangeMember> Members,
                    size_t WordLimit, bool EndsKernel);
  void storeCommonWords(llvm::ArrayRef<Segment> Segments);
  void store(llvm::IRBuilder<> &B, llvm::ArrayRef<llvm::Value *> All,
             size_t First);
  llvm::Value *addressOfWords(llvm::IRBuilder<> &B) const;

  BoundsContext &Context;
  llvm::AllocaInst *Slot = nullptr;
  /// What each batch starts with. So many of them are stored once for all.
  Words Common;
  size_t NumStored = 0;
  /// In the latest block that stops the kernel: the offset of the first entry.
  llvm::PHINode *Stopping = nullptr;
};

} // namespace cucheck

#endif
