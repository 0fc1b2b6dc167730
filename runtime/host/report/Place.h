// Where in the source something happened.

#ifndef CUCHECK_HOST_REPORT_PLACE_H
#define CUCHECK_HOST_REPORT_PLACE_H

#include "cucheck/abi/Calls.h"
#include "report/Framework.h"

#include <string>
#include <vector>

namespace cucheck {

struct ElementType {
  const char *Name = "";
  uint32_t Size = 0;
  abi::TypeClass Class = abi::TypeClass::Other;
};

/// A call and its callers. Cheap to keep: no line is looked up until a report.
struct Place {
  const abi::Site *Site = nullptr;
  const CallStack *Stack = nullptr;
  /// The lines of the script that called the outermost of those.
  const ScriptStack *Script = nullptr;

  explicit operator bool() const { return Site || Stack || Script; }
  /// Whether it is a call by code that cucheck did not compile.
  bool isUnchecked() const {
    return Site && Site->Flags & abi::Site::IsUnchecked;
  }
  const char *callee() const { return Site ? Site->Callee : ""; }

  /// What the source says of an argument; empty if it says nothing.
  const abi::Argument &argument(unsigned Index) const;

  /// The user's own lines, innermost first.
  std::vector<Location> resolve() const;
};

/// For a call that the plugin has not seen.
constexpr abi::Site linelessSite(const char *Callee, uint32_t Flags = 0) {
  return {"", 0, 0, Callee, Flags, 0, nullptr, nullptr, nullptr};
}

inline ElementType pointeeOf(const abi::Argument &Argument) {
  return {Argument.Type, Argument.TypeSize, Argument.Class};
}

/// A copy of \p Text, or of \p Site, that is never freed.
const char *intern(const std::string &Text);
const abi::Site *intern(abi::Site &Site);

/// The callers of the function whose frame pointer is \p Frame; never freed.
/// Quick, but it ends at the first function that keeps no frame pointer.
const CallStack *walkFrames(const void *Frame);

/// The next frame pointer out from \p Frame on this thread's stack, or null.
const void *callerFrame(const void *Frame);
uintptr_t returnAddress(const void *Frame);

} // namespace cucheck

#endif
