// What malloc and free in kernels use: device memory, of the size that
// cudaLimitMallocHeapSize has when it is first needed.

#ifndef CUCHECK_CPU_KERNEL_HEAP_H
#define CUCHECK_CPU_KERNEL_HEAP_H

#include "device/Ranges.h"

namespace cucheck::cpu {

class Heap {
public:
  /// Returns 0 if there is no room.
  uint64_t allocate(uint64_t Size, uint64_t Wanted = 1);
  /// Returns whether \p Address was a block's.
  bool release(uint64_t Address);
  bool isInUse();
  void reset();

private:
  std::mutex Mutex;
  std::optional<Ranges> Free;
  std::map<uint64_t, uint64_t> Sizes;
};

inline Heap &heap() { return singleton<Heap>(); }

} // namespace cucheck::cpu

#endif
