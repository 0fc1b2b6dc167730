// The settings in CUCHECK_CPU_OPTIONS.

#ifndef CUCHECK_CPU_OPTIONS_H
#define CUCHECK_CPU_OPTIONS_H

#include "Support.h"

namespace cucheck::cpu {

struct Options {
#define CUCHECK_CPU_OPTION(Member, Name, Default, ...)                         \
  uint64_t Member = Default;
#include "Options.def"
  Options();
};

inline const Options &options() { return singleton<Options>(); }

} // namespace cucheck::cpu

#endif
