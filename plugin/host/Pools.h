// What host code does with the slices of pools.

#ifndef CUCHECK_HOST_POOLS_H
#define CUCHECK_HOST_POOLS_H

#include "cucheck/abi/Pools.h"
#include "host/Records.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace cucheck {

//===-- PoolPointers.cpp --------------------------------------------------===//

/// Follows a pointer back through the variables, members, parameters and
/// results of one unoptimised module, whatever the order of their assignments.
class PoolPointers {
public:
  explicit PoolPointers(llvm::Module &M);

  abi::Lineage find(llvm::Value *Pointer) const;

private:
  /// A cell is a place that holds a pointer: a variable, or one member in all
  /// objects of a struct type. The key is that variable, or that type and the
  /// number of the member.
  using CellKey = std::pair<const void *, unsigned>;

  struct Cell {
    /// Null where the instruction has been removed since.
    llvm::SmallVector<llvm::WeakTrackingVH, 2> Assigned;
    /// It may be assigned in ways that are not seen.
    bool Escapes = false;
    /// A function that hands out slices uses it.
    bool IsBookkeeping = false;
  };

  class Walk;

  static CellKey keyOf(const llvm::Value *Address);
  void noteAddress(llvm::Use &Address);
  void noteGlobalType(const llvm::Type *Held);

  llvm::DenseMap<CellKey, Cell> Cells;
  /// The functions that have alloc_size, or declare a slice and return a
  /// pointer.
  llvm::DenseSet<const llvm::Function *> Allocators;
  /// The types within globals. An access to a global's member is folded to an
  /// address, so the member's own cell misses it.
  llvm::DenseSet<const void *> InGlobals;
  /// No other module is expected to call into this one.
  bool IsMainModule = false;
  bool HasPools = false;
};

//===-- PoolCalls.cpp -----------------------------------------------------===//

/// Whether \p Call has the alloc_size attribute, and is not for the host's
/// heap.
bool returnsSlice(const llvm::CallBase &Call);

/// Whether \p Call is of cucheck_declare_slice.
bool declaresSlice(const llvm::CallBase &Call);

/// Whether the value of \p Variable is given to cucheck_declare_slice.
bool isDeclared(const llvm::AllocaInst &Variable);

/// Whether it is also assigned only once, from the pool, and so names a slice.
bool namesSlice(const llvm::AllocaInst &Variable);

/// Tells the runtime of each such call in \p F.
void instrumentPoolCalls(llvm::Function &F, Records &Emit,
                         const SourceFacts &Facts);

} // namespace cucheck

#endif
