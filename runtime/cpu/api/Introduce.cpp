// Tells the checking runtime that this library is its driver. After a dlopen
// with RTLD_LOCAL, the runtime could not find that out by looking for a symbol.

#include "api/Api.h"

extern "C" __attribute__((visibility("default"))) void
__cucheck_use_cpu_device(const char *SuccessName);

[[gnu::constructor]] static void introduce() {
  __cucheck_use_cpu_device(cudaGetErrorName(cudaSuccess));
}
