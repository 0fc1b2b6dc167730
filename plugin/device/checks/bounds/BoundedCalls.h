// Lets bounds cross calls that were not inlined.
//
//   define ptr @f(ptr %p, i32 %n)
// moves into
//   define internal {ptr, i64, i64, i64} @f__bounded(ptr %p, i32 %n,
//       i32 %launch, i64 %scope, i64 %p.lo, i64 %p.length, i64 %p.origin)
// which direct calls use. If others may call @f, it stays and calls that.
//
// Where files are linked, one that only declares @f gets a weak @f__bounded
// that calls @f. The file that defines @f overrides it, if it is checked.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDEDCALLS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDEDCALLS_H

#include "common/Authors.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace cucheck {

/// The fields of an abi::Bounds.
constexpr unsigned BoundsWords = 3;

struct BoundedSignature {
  /// The scope comes next.
  unsigned LaunchParameter = 0;
  /// For each pointer parameter, the first of the three that hold its bounds.
  llvm::SmallVector<std::pair<unsigned, unsigned>> Pointers;
  bool ReturnsBounds = false;
};

/// Makes a call through a pointer a direct one, whenever the pointer is to one
/// of \p Functions.
void promoteIndirectCalls(llvm::ArrayRef<llvm::Function *> Functions);

class BoundedFunctions {
public:
  /// The added arguments and results are poison until Provenance fills them in.
  void create(llvm::ArrayRef<llvm::Function *> Functions,
              const SourceFacts &Facts);

  /// Offers the bounded functions to other files, once they have their checks.
  void publish();

  /// Null if \p F is not a bounded function.
  const BoundedSignature *find(const llvm::Function *F) const;

private:
  llvm::Function *bound(llvm::Function &F, bool IsPublic);

  llvm::DenseMap<const llvm::Function *, BoundedSignature> Signatures;
  llvm::SmallVector<llvm::Function *> Public;
};

} // namespace cucheck

#endif
