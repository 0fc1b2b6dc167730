// Decides whether the interposers see the whole life of every block.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_INTERPOSITION_H
#define CUCHECK_HOST_SUPPORT_HEAP_INTERPOSITION_H

#include <vector>

namespace cucheck::heap {

/// Whether the process's allocation functions all resolve to this library, and
/// glibc's come next. Other allocators have more ways to release a block
/// (dallocx, tc_free, their own operator delete), which would leave stale
/// records.
bool interposesOnGlibc();

/// Brings that about in a process that uses glibc's directly, as one does that
/// loaded this library by dlopen. Returns whether it worked.
bool interposeLate();

/// Called by the free interposer until tracking starts.
void recordFreeArrived();

struct Rebinding {
  const char *Name;
  void *Old;
  void *New;
};

/// Points each loaded object's references to Old under Name at New, and the
/// symbol itself too, for what is bound or loaded later. An address that code
/// has copied elsewhere stays as it is. False if some memory cannot be written.
bool rebind(const std::vector<Rebinding> &Functions);

} // namespace cucheck::heap

#endif
