// Tells which bytes of a read the program may go on to use. A struct is often
// copied whole for the sake of a few members, and the rest cannot race:
//
//   float4 other = body[j];        // reads 16 bytes
//   sum += other.x + other.y;      // uses the first 8

#ifndef CUCHECK_DEVICE_MODEL_USEDBYTES_H
#define CUCHECK_DEVICE_MODEL_USEDBYTES_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

#include <map>

namespace cucheck {

struct ByteRun {
  uint64_t Offset, Size;
};
using ByteRuns = llvm::SmallVector<ByteRun, 1>;

/// Follows each byte through registers, local variables and calls. What cannot
/// be followed counts as used. The code must not change while this lives.
class UsedBytes {
public:
  /// With \p SeesAllCalls, no other module calls this one's functions.
  explicit UsedBytes(bool SeesAllCalls) : SeesAllCalls(SeesAllCalls) {}

  /// For a load or a memcpy. Nothing if all bytes may be used, or \p Read is
  /// neither. The runs consist of whole pieces of \p Unit bytes.
  std::optional<ByteRuns> of(llvm::Instruction &Read, uint64_t Unit = 1);

private:
  /// Start plus any multiple of Stride.
  struct Offset {
    int64_t Start = 0;
    uint64_t Stride = 0;
  };
  struct LocalAccess {
    llvm::Instruction *I;
    Offset At;
    uint64_t Size;
  };
  struct LocalVariable {
    llvm::SmallVector<LocalAccess> Reads, Writes;
    bool Escapes = false;
  };

  bool isUsed(llvm::Instruction &Read, uint64_t Byte);
  /// These add to Holders where the byte goes, and return false if that is not
  /// known or is a use.
  bool follow(llvm::Use &U, uint64_t Byte);
  bool followIntoMemory(llvm::Instruction &Write, llvm::Value *Pointer,
                        uint64_t Byte);
  bool followReturn(llvm::Function &F, uint64_t Byte);

  const LocalVariable &accessesOf(llvm::Value &Variable);
  bool isOverwritten(const LocalVariable &Variable, Offset Byte,
                     llvm::Instruction &Write, llvm::Instruction &Read);

  bool SeesAllCalls;
  /// The values that hold the byte, and where. A memcpy holds what it copies.
  llvm::SmallSetVector<std::pair<llvm::Value *, uint64_t>, 16> Holders;
  std::map<llvm::Value *, LocalVariable> Variables;
  std::map<llvm::Function *, llvm::DominatorTree> Dominators;
};

} // namespace cucheck

#endif
