// Table records for memory that no wrapper has seen allocated. A kernel in a
// graph looks its arguments up, and could not find such memory otherwise.

#ifndef CUCHECK_HOST_CORE_MEMORY_UNTRACKEDRECORDS_H
#define CUCHECK_HOST_CORE_MEMORY_UNTRACKEDRECORDS_H

#include "core/memory/Allocation.h"

namespace cucheck {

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
