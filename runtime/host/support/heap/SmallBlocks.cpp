#include "support/heap/SmallBlocks.h"

#include "support/heap/System.h"

namespace cucheck::heap {

SmallBlocks::SmallBlocks()
    : Root(static_cast<std::atomic<Word *> *>(mapPages(RootBytes))) {}

SmallBlocks::~SmallBlocks() {
  if (!Root)
    return;
  for (size_t I = 0; I != LeafCount; ++I)
    unmapPages(Root[I].load(Relaxed), LeafBytes);
  unmapPages(Root, RootBytes);
}

SmallBlocks::Word *SmallBlocks::mapWordAt(uintptr_t Base) {
  if (!canShadow(Base))
    return nullptr;
  auto *Leaf = static_cast<Word *>(mapPages(LeafBytes));
  Word *Absent = nullptr;
  if (Leaf && !Root[Base / LeafSpan].compare_exchange_strong(Absent, Leaf))
    unmapPages(Leaf, LeafBytes);
  return wordAt(Base);
}

std::optional<HeapBlock> SmallBlocks::atOrBefore(uintptr_t Address) const {
  uintptr_t Start = Address - (Address % Granule);
  for (uintptr_t Back = 0; Back < MaxSize && Back <= Start; Back += Granule)
    if (std::optional<HeapBlock> Block = at(Start - Back))
      return Block;
  return std::nullopt;
}

bool SmallBlocks::tag(uintptr_t Base, const void *Tag) {
  Word *Shadow = wordAt(Base);
  uint32_t Bits = Shadow ? Shadow->load(Relaxed) : 0;
  if (!Bits)
    return false;
  uint32_t Tagged = (Bits & ((1U << TagShift) - 1)) | Tags.intern(Tag)
                                                          << TagShift;
  // A plain store could revive a block that another thread has just released.
  Shadow->compare_exchange_strong(Bits, Tagged);
  return true;
}

} // namespace cucheck::heap
