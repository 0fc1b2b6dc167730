// Numbers the tags, so that one fits in a shadow word.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_TAGTABLE_H
#define CUCHECK_HOST_SUPPORT_HEAP_TAGTABLE_H

#include <array>
#include <atomic>
#include <cstdint>

namespace cucheck::heap {

class TagTable {
public:
  static constexpr unsigned IndexBits = 14;

  /// Returns 0, the index of the null tag, if there is no room.
  uint32_t intern(const void *Tag);

  const void *lookup(uint32_t Index) const {
    return Slots[Index].load(std::memory_order_acquire);
  }

private:
  std::array<std::atomic<const void *>, 1U << IndexBits> Slots{};
};

} // namespace cucheck::heap

#endif
