// A pool that the plugin does not compile.

#include <cucheck/cucheck.h>
#include <cuda_runtime_api.h>

static char *base, *next;

float *take(int count) {
  if (!base) {
    cudaMalloc((void **)&base, 1 << 20);
    next = base + 256;
  }
  char *slice = next;
  next += 1024;
  cucheck_declare_slice(&base, slice, count * sizeof(float), "cut");
  return (float *)slice;
}

void give(float *slice) { cucheck_release_slice(&base, slice); }

void giveAll() { cucheck_release_all_slices(&base); }

void destroy() {
  cudaFree(base);
  base = nullptr;
}
