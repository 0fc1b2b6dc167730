// Small pieces of IR that several checks emit.

#ifndef CUCHECK_DEVICE_CORE_EMIT_H
#define CUCHECK_DEVICE_CORE_EMIT_H

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

/// The generic address of \p Pointer, as an i64.
llvm::Value *addressOf(llvm::IRBuilder<> &B, llvm::Value *Pointer);

/// The distance in bytes from \p Variable to \p Pointer; null if \p Pointer is
/// not made from it by offsets and casts alone. It takes no address, which
/// would force a local variable into memory.
llvm::Value *emitOffsetIn(llvm::IRBuilder<> &B, llvm::Value *Pointer,
                          const llvm::Value *Variable);

/// Gives \p B line 0 of its function if it has no location. A call that can be
/// inlined must have one.
void ensureLocation(llvm::IRBuilder<> &B);

/// \p V, with some value for its undefined bits. A program may move those, as
/// it does a struct's padding, but a check must not branch on them.
llvm::Value *defined(llvm::IRBuilder<> &B, llvm::Value *V);

/// Has \p B insert into a block that is seldom run, if \p Condition holds.
void branchRarely(llvm::IRBuilder<> &B, llvm::Value *Condition);

/// The block's barrier, in the form that any thread may reach from anywhere.
void emitBarrier(llvm::IRBuilder<> &B);

/// Room on the stack of \p F.
llvm::AllocaInst *reserveStack(llvm::Function &F, uint64_t Bytes);

/// Tells the host runtime of a need, with a variable that it looks for.
void announceNeed(llvm::Module &M, llvm::StringRef Symbol);

template <typename T> void appendBytes(std::string &Bytes, const T &Record) {
  Bytes.append(reinterpret_cast<const char *>(&Record), sizeof(Record));
}

/// Defines a variable that describes \p Kernel to the host runtime, which finds
/// it by the kernel's name plus \p Suffix.
llvm::GlobalVariable *defineKernelInfo(llvm::Function &Kernel,
                                       llvm::StringRef Suffix,
                                       llvm::StringRef Bytes,
                                       llvm::Align Alignment, bool HostWrites);

} // namespace cucheck

#endif
