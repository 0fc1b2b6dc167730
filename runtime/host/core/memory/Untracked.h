// Memory that no wrapper has seen allocated.

#ifndef CUCHECK_HOST_CORE_MEMORY_UNTRACKED_H
#define CUCHECK_HOST_CORE_MEMORY_UNTRACKED_H

#include "core/memory/Allocation.h"
#include "support/Pages.h"

#include <optional>

namespace cucheck {

/// The heap block, stack variable or global variable at \p Address, or null.
AllocationRef findHostObject(uintptr_t Address);

/// What the driver has at \p Address, or null.
AllocationRef askDriver(uintptr_t Address);

/// The driver's id of the buffer at \p Address: 0 if there is none, and nothing
/// if the driver cannot tell any more.
std::optional<uint64_t> bufferIdAt(uintptr_t Address);

/// For a __managed__ variable, which cudart places when it loads the module.
/// Each file that names the variable calls this, and only the one that defines
/// it knows its line.
void addManagedVariable(const abi::Global &Variable);

/// Checked code announces the buffers on its stack. \p Owner is the frame
/// pointer of the function that has the variable.
void enterVariable(const abi::Global &Variable, const void *Owner);
void leaveVariable(const void *Address);
std::optional<abi::Global> findStackVariable(uintptr_t Address);

/// If \p Found, the driver's answer about \p Address, is a reservation, marks
/// it so and gives it its kind. A reservation that was made just behind one in
/// use is how programs grow an array, and the two are joined.
void describeReservation(Allocation &Found, uintptr_t Address);

struct MappedPart {
  uintptr_t Lo, Hi;
};

/// The bytes of \p Reservation around \p Address that are mapped now. It may
/// include more, if there are many mappings.
MappedPart mappedPartOf(const Allocation &Reservation, uintptr_t Address);

//===-- UntrackedRecords.cpp ----------------------------------------------===//

/// No wrapper sees the memory freed either, so each record is confirmed
/// whenever the table is published. Needs the state lock.
class UntrackedRecords {
public:
  /// \p Seen is from askDriver or findHostObject. Returns whether kernels can
  /// look it up now. With \p IsOpen, any pointer may reach into it.
  bool add(const AllocationRef &Seen, bool IsOpen);

  /// Makes room for the record of \p New.
  void dropOverlapping(const Allocation &New);

  /// Drops the records whose memory has changed.
  void refresh();

  /// The object at \p Address, or null.
  AllocationRef find(uintptr_t Address) const;

private:
  struct Entry {
    AllocationRef Object;
    uint32_t Index;
    bool IsOpen;
  };

  std::vector<Entry> Entries;
};

} // namespace cucheck

#endif
