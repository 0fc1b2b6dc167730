// Writes one makefile rule for a source. Each pass of clang lists only the
// headers that it read, and the passes can read different ones.

#ifndef CUCHECK_DRIVER_DEPENDENCIES_H
#define CUCHECK_DRIVER_DEPENDENCIES_H

#include "Commands.h"

namespace cucheck::driver {

class DependencyRule {
public:
  /// \p Output is the file that the user gets from the source, if it is named.
  DependencyRule(Job &J, const Argument &Source, llvm::StringRef Output);

  /// Has a pass list its headers, if the user asked for the rule.
  void addTo(Command &Pass);

  /// Merges the lists, once the passes have run.
  void write() const;

private:
  Job &J;
  std::string Target;
  std::string Destination;
  std::vector<std::string> Lists;
};

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_DEPENDENCIES_H
