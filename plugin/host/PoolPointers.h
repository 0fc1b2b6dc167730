// Tells pointers that a pool has handed out from the pool's own pointers, which
// may have the same value.

#ifndef CUCHECK_HOST_POOLPOINTERS_H
#define CUCHECK_HOST_POOLPOINTERS_H

#include "cucheck/abi/Pools.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace cucheck {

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

} // namespace cucheck

#endif
