// Interposes on the C library's functions after the fact. A library that is
// loaded by dlopen comes too late in the search order to do so by itself.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_REBINDING_H
#define CUCHECK_HOST_SUPPORT_HEAP_REBINDING_H

#include <vector>

namespace cucheck::heap {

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
