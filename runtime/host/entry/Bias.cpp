// What checked host code calls to keep the records of biased pointers.

#include "core/memory/BiasedPointers.h"

using namespace cucheck;

#pragma GCC visibility push(default)
extern "C" {

void __cucheck_derived(uintptr_t Base, uintptr_t Pointer) {
  if (isWatched(Base) || isWatched(Pointer))
    recordDerivedPointer(Base, Pointer);
}

void __cucheck_add_linkage(const abi::bias::Linkage *Unit) {
  addLinkage(*Unit);
}
}
#pragma GCC visibility pop
