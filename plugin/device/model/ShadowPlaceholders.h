// The init and race checks are about the accesses that the source has, which
// the optimiser may drop, merge or speculate. So each first gets a placeholder:
// a call of llvm.annotation, which adds no branch, costs nothing in the
// optimiser's heuristics, and stays in order. After optimisation the
// placeholders become checks.

#ifndef CUCHECK_DEVICE_MODEL_SHADOWPLACEHOLDERS_H
#define CUCHECK_DEVICE_MODEL_SHADOWPLACEHOLDERS_H

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cucheck {

/// What a placeholder stands for. The shadow of a value has a bit set for each
/// of its bits that nothing has written.
enum class ShadowEvent : uint8_t {
  /// Operand has been loaded, and the result is its shadow. Detail is the
  /// alignment. Without a Pointer it is a re-entry: the value comes from a
  /// shuffle or a call, through which shadows are not passed.
  Load,
  /// Operand is the shadow of a value that is computed with.
  Use,
  /// Operand is about to be stored within one word. Extra is its shadow.
  Store,
  // For the rest, Operand is a size.
  /// An atomic operation is about to compute with the memory.
  Update,
  /// The memory is about to be written with values that have no shadow.
  Written,
  /// It is about to be copied to, from the pointer in Extra.
  Copy,
  /// For races: the memory has been accessed. Detail is the second byte of the
  /// abi::AccessFlags. With HasValue, Extra is a hash of the value written.
  Access,
  /// The block's barrier comes next. Operand is 0, or the same as for its
  /// twins.
  Barrier,
  /// The thread may just have read a flag that another one set.
  Poll,

  // Each of the rest belongs to one check, and shadowPlaceholdersOf skips them.
  /// Operand bytes of global memory are accessed. Detail has the AccessBits of
  /// abi/Conflicts.h, Flags the shift that a write needs, and Extra its value.
  GlobalAccess,
  /// A write that may be a flag's comes next, or a read has just been made.
  /// Detail has the SignalBits. Operand is 1 for a lock that was not got.
  Signal,
  Observation,
  /// All threads of the grid have synced.
  GridSync,
  /// Stands for the lanes that are about to branch.
  Fork,
  /// The lanes of the Fork in Operand that skip the next warp function go on
  /// working.
  Bypass,
  /// Operand and Extra go into the binary operator whose opcode is Detail.
  Arithmetic,
  /// Not 0 if Pointer and Extra may lead into one object.
  Overlap,
  /// If Operand is not 0, a number for this call of the function; else 0.
  Activation,
  /// Extra bytes are accessed through the __restrict__ parameter whose number
  /// is Detail. Operand is the Activation, or 0. Flags is 1 for a write.
  RestrictedAccess,
};

struct ShadowPlaceholder {
  enum : uint8_t {
    IsLibrary = 1 << 0,
    HasValue = 1 << 1,
    /// The access can race with no other, or with no read.
    IsSafe = 1 << 2,
    HasNoReaders = 1 << 3,
    /// The Use is an escape: the value goes into a shuffle or a call.
    IsEscape = 1 << 4,
    /// The Load is a shuffle's result, and Extra the shadow of its operand.
    IsShuffled = 1 << 5,
    /// The Access is the start of a cp.async.
    IsCopy = 1 << 6,
    /// In a fast clone, the Arithmetic cannot overflow, or the Access race.
    IsProvedAtLaunch = 1 << 7,
  };

  ShadowEvent What;
  /// An integer of any width.
  llvm::Value *Operand;
  llvm::Value *Pointer = nullptr;
  /// A pointer, or an integer of at most 64 bits.
  llvm::Value *Extra = nullptr;
  uint8_t Detail = 0;
  uint8_t Flags = 0;
  /// Set by asShadowPlaceholder.
  llvm::CallInst *Call = nullptr;

  llvm::CallInst *emit(llvm::IRBuilder<> &B) const;
  /// Emits one whose result is not its operand, as a Load's shadow is not.
  /// Scalar evolution takes an annotated integer for its operand, so loop
  /// passes would replace the one with the other. To prevent that, both are
  /// vectors of one element; a Load's until unwrapLoads.
  llvm::Value *emitOpaque(llvm::IRBuilder<> &B);
  void addFlags(uint8_t More) const;

  /// Extra, as an integer.
  llvm::Value *extraWord(llvm::IRBuilder<> &B, unsigned Bits = 32) const;
  int32_t accessFlags() const { return Detail << 8; }
  /// The size of the pieces that the access is made of: 1, 2 or 4.
  uint64_t pieceSize() const;
  bool isOfOneCheck() const { return What > ShadowEvent::Poll; }
  bool isForRaces() const { return What >= ShadowEvent::Access; }
  bool isReentry() const {
    return What == ShadowEvent::Load &&
           llvm::isa<llvm::ConstantPointerNull>(Pointer);
  }

  /// Its result is replaced with \p Shadow, or else with 0.
  void erase(llvm::Value *Shadow = nullptr) const;
};

std::optional<ShadowPlaceholder> asShadowPlaceholder(llvm::Value &V);
/// Those with an event from \p First to \p Last.
llvm::SmallVector<ShadowPlaceholder, 0>
shadowPlaceholdersOf(llvm::Function &F, ShadowEvent First = ShadowEvent::Load,
                     ShadowEvent Last = ShadowEvent::Poll);
/// Whether \p F itself has a GridSync.
bool syncsGrid(llvm::Function &F);
/// Makes the operand and the result of each Load an integer.
void unwrapLoads(llvm::Function &F);

/// Removes the placeholders whose memory has turned out to be local, since they
/// would keep it out of registers. Returns whether there were any.
bool removeLocalPlaceholders(llvm::Function &F);

} // namespace cucheck

#endif
