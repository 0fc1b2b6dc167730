// Interposes on a library's functions after the fact, for a library that comes
// too late in the search order to do so by itself.

#ifndef CUCHECK_HOST_SUPPORT_REBINDING_H
#define CUCHECK_HOST_SUPPORT_REBINDING_H

#include <vector>

namespace cucheck {

struct Rebinding {
  const char *Name;
  void *Old;
  void *New;
};

/// Points each loaded object's references to Old under Name at New, and the
/// symbol itself too, for what is bound or loaded later. An address that code
/// has copied elsewhere stays as it is. False if some memory cannot be written.
bool rebind(const std::vector<Rebinding> &Functions);

/// The symbols that the loaded object which holds \p Address exports.
std::vector<const char *> exportedNames(const void *Address);

/// What the executable would find. With RTLD_DEEPBIND, this library differs.
void *findGlobally(const char *Name);

/// For dlsym, the loaded object that holds \p Address; null if there is none.
void *libraryAt(const void *Address);

} // namespace cucheck

#endif
