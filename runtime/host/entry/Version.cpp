// Stops a program in which another version of cucheck built some object.

#include "cucheck/abi/Version.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

[[noreturn]] static void refuseObject(const char *Source, const void *Caller) {
  Dl_info Binary = {};
  dladdr(Caller, &Binary);
  std::fprintf(stderr,
               "cucheck: error: another version of cucheck compiled %s, in "
               "'%s'; rebuild all checked code with this version\n",
               Source, Binary.dli_fname ? Binary.dli_fname : "this program");
  std::_Exit(1);
}

#pragma GCC visibility push(default)
extern "C" {

void __cucheck_match_version_or_rebuild(uint32_t Version, const char *Source) {
  if (Version != cucheck::abi::Version)
    refuseObject(Source, __builtin_return_address(0));
}

// Objects from before there were versions begin with a call of one of these.
#define CUCHECK_RETIRED(Name)                                                  \
  void Name() { refuseObject("an object", __builtin_return_address(0)); }
CUCHECK_RETIRED(__cucheck_add_module)
CUCHECK_RETIRED(__cucheck_tag_heap)
CUCHECK_RETIRED(__cucheck_enter_variable)
}
#pragma GCC visibility pop
