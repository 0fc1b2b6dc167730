// Which instructions merely move a value's bits, and which compute with them.

#ifndef CUCHECK_DEVICE_MODEL_MOVES_H
#define CUCHECK_DEVICE_MODEL_MOVES_H

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

/// Whether the user of \p U passes the operand's bits on in its result. Masks
/// and shifts do: they are how bit-fields and parts of structs are reached.
bool isMove(const llvm::Use &U);

/// Whether the user of \p U computes with the operand, or prints it. A store
/// does neither, and is no move.
bool isComputation(const llvm::Use &U);

/// The part of the operand's \p Shadow that the user of \p U computes with.
llvm::Value *usedPart(llvm::IRBuilder<> &B, const llvm::Use &U,
                      llvm::Value *Shadow);

/// Whether \p U is stored to a variable that the code never reads.
bool isForDebugger(const llvm::Use &U);

/// Whether \p U is the value that a shuffle passes between lanes.
bool isShuffled(const llvm::Use &U);

/// \p V as an integer of its own size, or null if it is an aggregate.
llvm::Value *bitsOf(llvm::IRBuilder<> &B, llvm::Value *V);

/// Integers in the shape of \p T, or null if there can be none.
llvm::Type *shadowType(llvm::Type *T, const llvm::DataLayout &Layout);

/// The shadow of the result of \p Move, which is no phi.
llvm::Value *
moveShadow(llvm::IRBuilder<> &B, llvm::Instruction &Move,
           llvm::function_ref<llvm::Value *(llvm::Value *)> ShadowOf);

} // namespace cucheck

#endif
