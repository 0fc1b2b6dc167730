// The host's records of biased pointers, which abi/Bias.h describes. Checked
// code adds to them from anywhere, also from an allocator or a signal handler,
// so nothing here takes a lock or allocates.

#ifndef CUCHECK_HOST_CORE_MEMORY_BIASEDPOINTERS_H
#define CUCHECK_HOST_CORE_MEMORY_BIASEDPOINTERS_H

#include "cucheck/abi/Bias.h"

#include <cstddef>

namespace cucheck {

/// Makes checked code call recordDerivedPointer for the pointers that it
/// computes from these bytes.
void watchPointersInto(uintptr_t Base, size_t Size);
bool isWatched(uintptr_t Address);

/// A pointer that is taken back from one slice's start to another's is recorded
/// as a biased pointer of their pool.
void watchSliceStart(uintptr_t Start);

/// \p Owner is the start of an allocation, or abi::bias::AnyOwner.
void recordBias(uintptr_t Pointer, uintptr_t Owner);

/// Records \p Pointer if it has left the object that \p Base belongs to.
void recordDerivedPointer(uintptr_t Base, uintptr_t Pointer);

/// The start of the one allocation that \p Pointer is a biased pointer of, or
/// abi::bias::AnyOwner if there may be several. 0 if it has no record.
uintptr_t recordedOwner(uintptr_t Pointer);

/// Whether \p Pointer may be a biased pointer of the allocation at \p Owner.
bool mayBeBiasedFrom(uintptr_t Pointer, uintptr_t Owner);

/// Whether code that cucheck did not compile may have biased pointers unseen.
bool areBiasRecordsIncomplete();
void setBiasRecordsIncomplete(bool AreIncomplete);

/// What devices are to be told. The version changes whenever that does.
const abi::bias::HostRecords &biasRecords();
uint64_t biasRecordsVersion();

} // namespace cucheck

#endif
