// What the init and race checks say about the source's own accesses before the
// optimiser can drop, merge or speculate them. A note is a call of
// llvm.annotation, which costs the optimiser's heuristics nothing, adds no
// branch, and is kept in order. The last pass turns the notes into checks.

#ifndef CUCHECK_DEVICE_SHADOW_NOTES_H
#define CUCHECK_DEVICE_SHADOW_NOTES_H

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cucheck {

struct Note {
  enum class Kind : uint8_t {
    /// Operand is the bits that were loaded; the result is their shadow, in
    /// which each unwritten bit is set. Detail is the alignment. Without a
    /// Pointer, the bits have arrived from where values are not followed.
    Load,
    /// Operand is the shadow of a value that is computed with.
    Use,
    /// Operand is about to be stored within one word. Extra is its shadow.
    Store,
    // For the rest, Operand is a size.
    /// An atomic operation is about to compute with the memory.
    Update,
    /// The memory is about to be written with values that are not followed.
    Written,
    /// It is about to be copied to, from the pointer in Extra.
    Copy,
    /// It has been accessed. Detail is the abi::AccessFlags' second byte, and
    /// Extra what a write's value comes to as 32 bits, if HasValue.
    Access,
    /// The block's barrier comes next.
    Barrier,
    /// The thread may just have seen another one's signal.
    Poll,
  };
  enum : uint8_t {
    IsLibrary = 1 << 0,
    HasValue = 1 << 1,
    /// The access can race with no other, or with no read.
    IsSafe = 1 << 2,
    HasNoReaders = 1 << 3,
    /// The Use only hands the value to where it is not followed.
    IsEscape = 1 << 4,
    /// The Load is a shuffle's result, and Extra the shadow of its operand.
    IsShuffled = 1 << 5,
  };

  Kind What;
  /// An integer of any width.
  llvm::Value *Operand;
  llvm::Value *Pointer = nullptr;
  /// A pointer, or an integer of at most 64 bits.
  llvm::Value *Extra = nullptr;
  uint8_t Detail = 0;
  uint8_t Flags = 0;
  /// Set by asNote.
  llvm::CallInst *Call = nullptr;

  llvm::CallInst *emit(llvm::IRBuilder<> &B) const;

  /// Emits a Load, and returns the shadow. Scalar evolution takes an annotated
  /// integer for its operand, and loop passes would put the value in the place
  /// of its shadow. So both are vectors of one until unwrapLoads.
  llvm::Value *emitLoad(llvm::IRBuilder<> &B);

  void addFlags(uint8_t More) const;

  /// Extra, as an i32.
  llvm::Value *extraWord(llvm::IRBuilder<> &B) const;
  int32_t accessFlags() const { return Detail << 8; }
  /// The size of the pieces that the access is made of: 1, 2 or 4.
  uint64_t pieceSize() const;
  bool isForRaces() const { return What >= Kind::Access; }
  bool isArrival() const {
    return What == Kind::Load && llvm::isa<llvm::ConstantPointerNull>(Pointer);
  }

  /// A load's shadow is replaced with \p Shadow, or else with 0.
  void erase(llvm::Value *Shadow = nullptr) const;
};

std::optional<Note> asNote(llvm::Value &V);
llvm::SmallVector<Note, 0> notesOf(llvm::Function &F);

/// Makes the operand and the result of each Load an integer.
void unwrapLoads(llvm::Function &F);

/// Where a pointer may lead. Local memory and parameters are left out.
struct Spaces {
  /// Memory that has been allocated.
  bool Global = false;
  bool Shared = false;
  /// A __device__ variable, which is never unwritten.
  bool Static = false;
  /// The shared variable, if it can lead to nothing else.
  llvm::GlobalVariable *Variable = nullptr;

  bool isLocal() const { return !Global && !Shared && !Static; }
  bool hasShadow() const { return Global || Shared; }
};
Spaces spacesOf(llvm::Value *Pointer);

/// Removes the notes whose memory has turned out to be local, and which would
/// keep it out of registers. Returns whether there were any.
bool removeLocalNotes(llvm::Function &F);

/// An Update comes before its operation, but must not come before the guard of
/// that. So it is made a mark on the operation, and a note again once the
/// memory checks are in place.
void attachUpdates(llvm::Function &F);
void detachUpdates(llvm::Function &F);

/// \p V as an integer of its own size, or null if it is an aggregate.
llvm::Value *bitsOf(llvm::IRBuilder<> &B, llvm::Value *V);

} // namespace cucheck

#endif
