#include "support/heap/HostHeap.h"
#include "support/heap/Guarded.h"
#include "support/heap/TrackedHeap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <malloc.h>
#include <memory>
#include <random>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace cucheck;
using namespace cucheck::heap;

namespace {

constexpr size_t MiB = size_t{1} << 20;
constexpr uintptr_t FreeSite = 0x1234;
constexpr std::array<size_t, 7> Sizes = {0, 1, 100, 4096, 4097, MiB, 33 * MiB};
constexpr std::array<char, 8> Tags{};

/// Each pointer that reached the allocator's free. Hiding it from the real one
/// lets a test free twice.
std::vector<void *> Released;

Allocator loggingAllocator() {
  Allocator Real{};
  Real.Malloc = malloc;
  Real.Realloc = realloc;
  Real.Free = [](void *Pointer) { Released.push_back(Pointer); };
  Real.UsableSize = [](void *) { return size_t{4104}; };
  return Real;
}

class HostHeap : public testing::Test {
protected:
  void SetUp() override { useAllocator(loggingAllocator()); }

  void TearDown() override {
    Heap->drain();
    std::sort(Released.begin(), Released.end());
    std::for_each(Released.begin(),
                  std::unique(Released.begin(), Released.end()), free);
    Released.clear();
  }

  void useAllocator(const Allocator &Real) {
    Heap = std::make_unique<TrackedHeap>(Real, Hook);
  }

  void useReusingAllocator() {
    Allocator Real = loggingAllocator();
    Real.Free = free;
    useAllocator(Real);
  }

  char *allocate(size_t Size) {
    return static_cast<char *>(Heap->allocate(
        Size, [=](const Allocator &A) { return A.Malloc(Size); }));
  }

  void deallocate(void *Pointer) { Heap->deallocate(Pointer, FreeSite); }

  /// Its base is 0 if the address is unknown.
  HeapBlock find(const void *Pointer) {
    return Heap->find(addressOf(Pointer)).value_or(HeapBlock{});
  }

  void checkAgainstModel(unsigned Seed);

  std::atomic<ForeignFreeHook> Hook{nullptr};
  std::unique_ptr<TrackedHeap> Heap;
};

/// Looks only at its own blocks, so that several threads can run it at once.
void HostHeap::checkAgainstModel(unsigned Seed) {
  SCOPED_TRACE(testing::Message() << "seed " << Seed);
  std::mt19937 Random(Seed);
  std::vector<HeapBlock> Live;
  auto RandomSize = [&] { return Random() % (size_t{2} << Random() % 16); };
  for (int Step = 0; Step != 30000; ++Step) {
    if (Live.size() < 200) {
      size_t Size = RandomSize();
      Live.push_back({addressOf(allocate(Size)), Size});
    }
    HeapBlock &Model = Live[Random() % Live.size()];
    void *Base = toPointer(Model.Base);
    size_t Offset = Model.Size ? Random() % Model.Size : 0;
    HeapBlock Found = find(toPointer(Model.Base + Offset));
    ASSERT_EQ(std::tie(Found.Base, Found.Size, Found.Freed, Found.Tag),
              std::tie(Model.Base, Model.Size, Model.Freed, Model.Tag));

    unsigned Action = Random() % 4;
    if (Action == 0) {
      Model.Tag = &Tags[Random() % Tags.size()];
      Heap->tag(Model.Base, Model.Tag);
    } else if (Action == 1) {
      size_t Size = RandomSize() + 1;
      Model = {addressOf(Heap->reallocate(Base, Size, FreeSite)), Size};
    } else {
      deallocate(Base);
      Model = Live.back();
      Live.pop_back();
    }
  }
  for (const HeapBlock &Block : Live)
    deallocate(toPointer(Block.Base));
}

TEST_F(HostHeap, AgreesWithAModel) {
  useReusingAllocator();
  for (unsigned Seed = 1; Seed != 5; ++Seed)
    checkAgainstModel(Seed);
}

TEST_F(HostHeap, AgreesWithAModelOnManyThreads) {
  useReusingAllocator();
  std::vector<std::thread> Threads;
  for (unsigned Seed = 11; Seed != 17; ++Seed)
    Threads.emplace_back([this, Seed] { checkAgainstModel(Seed); });
  Heap->drain();
  for (std::thread &Thread : Threads)
    Thread.join();
}

TEST_F(HostHeap, KnowsExactlyTheBytesAskedFor) {
  for (size_t Size : Sizes) {
    char *Block = allocate(Size);
    char *Last = Block + (Size ? Size - 1 : 0);
    EXPECT_EQ(find(Last).Base, addressOf(Block));
    EXPECT_EQ(find(Last).Size, Size);
    EXPECT_NE(find(Last + 1).Base, addressOf(Block));
    EXPECT_NE(find(Block - 1).Base, addressOf(Block));
    deallocate(Block);
  }
}

TEST_F(HostHeap, ReportsAFreedBlockOnlyWhileItIsHeld) {
  for (size_t Size : Sizes) {
    char *Block = allocate(Size);
    Heap->tag(addressOf(Block), Tags.data());
    deallocate(Block);
    HeapBlock Held = find(Block + (Size / 2));
    EXPECT_TRUE(Held.Freed);
    EXPECT_EQ(Held.FreedAt, FreeSite);
    EXPECT_EQ(Held.Tag, Tags.data());
    Heap->drain();
    EXPECT_EQ(find(Block).Base, 0U);
  }
  EXPECT_EQ(Released.size(), Sizes.size());
}

TEST_F(HostHeap, BoundsTheQuarantine) {
  for (auto [Size, Limit] : {std::pair<size_t, size_t>{4096, 1024},
                             {5000, 512},
                             {8 * MiB, 4},
                             {33 * MiB, 4}}) {
    Heap->drain();
    size_t Before = Released.size();
    // A new thread has no slots left over from another test's heap.
    std::thread([this, Bytes = Size, Count = Limit + 3] {
      for (size_t I = 0; I != Count; ++I)
        deallocate(allocate(Bytes));
    }).join();
    ASSERT_EQ(Released.size() - Before, 3U) << Size;
    EXPECT_EQ(find(Released.back()).Base, 0U);
  }
}

TEST_F(HostHeap, PassesADoubleFreeToTheAllocator) {
  for (size_t Size : Sizes) {
    char *Block = allocate(Size);
    deallocate(Block);
    deallocate(Block);
    EXPECT_EQ(std::count(Released.begin(), Released.end(), Block), 2);
    Heap->drain();
    EXPECT_EQ(std::count(Released.begin(), Released.end(), Block), 2);
  }
}

TEST_F(HostHeap, EmptiesTheQuarantineBeforeFailing) {
  for (size_t Size : Sizes)
    deallocate(allocate(Size));
  errno = EDOM;
  void *Block = Heap->allocate(8, [](const Allocator &A) -> void * {
    if (Released.size() == Sizes.size())
      return A.Malloc(8);
    errno = ENOMEM;
    return nullptr;
  });
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(find(Block).Size, 8U);
  deallocate(Block);
}

TEST_F(HostHeap, KeepsABlockThatCannotBeResized) {
  Allocator Real = loggingAllocator();
  Real.Realloc = [](void *, size_t) -> void * { return nullptr; };
  useAllocator(Real);
  char *Block = allocate(40);
  Heap->tag(addressOf(Block), Tags.data());
  EXPECT_EQ(Heap->reallocate(Block, 80, FreeSite), nullptr);
  EXPECT_EQ(find(Block).Size, 40U);
  EXPECT_EQ(find(Block).Tag, Tags.data());
  deallocate(Block);
}

TEST_F(HostHeap, WidensABlockToItsUsableSize) {
  char *Block = allocate(4090);
  Heap->tag(addressOf(Block), Tags.data());
  EXPECT_EQ(Heap->usableSize(Block), 4104U);
  EXPECT_EQ(find(Block).Size, 4104U);
  EXPECT_EQ(find(Block + 4103).Tag, Tags.data());
  deallocate(Block);
}

TEST_F(HostHeap, OffersOnlyUnknownPointersToTheHook) {
  static std::vector<void *> Offered;
  Offered.clear();
  Hook = [](void *Pointer) {
    Offered.push_back(Pointer);
    return Offered.size() < 3;
  };
  void *Foreign = malloc(8);
  deallocate(nullptr);
  deallocate(allocate(8));
  deallocate(Foreign);
  EXPECT_EQ(Heap->reallocate(Foreign, 16, FreeSite), nullptr);
  EXPECT_TRUE(Released.empty());
  deallocate(Foreign);
  EXPECT_EQ(Offered, std::vector(3, Foreign));
  EXPECT_EQ(Released, std::vector{Foreign});
}

/// An allocator that puts each block where it is told, with glibc's header.
class MissedFrees : public testing::Test {
protected:
  uintptr_t place(size_t Offset, size_t Size) {
    size_t Chunk = (Size + 23) & ~size_t{15};
    std::memcpy(&Memory[Offset - sizeof(Chunk)], &Chunk, sizeof(Chunk));
    return addressOf(&Memory[Offset]);
  }
  uintptr_t allocate(size_t Offset, size_t Size) {
    return addressOf(Heap->allocate(Size, [&](const Allocator &) {
      return toPointer(place(Offset, Size));
    }));
  }

  std::vector<char> Memory = std::vector<char>(MiB);
  std::atomic<ForeignFreeHook> Hook{nullptr};
  std::unique_ptr<TrackedHeap> Heap =
      std::make_unique<TrackedHeap>(Allocator{}, Hook, /*MayMissFrees=*/true);
};

TEST_F(MissedFrees, ARecordMustAgreeWithTheHeader) {
  uintptr_t Block = allocate(64, 100);
  EXPECT_TRUE(Heap->find(Block));
  place(64, 1000);
  EXPECT_FALSE(Heap->find(Block));
}

TEST_F(MissedFrees, ARecordInsideANewerBlockIsNotBelieved) {
  uintptr_t Small = allocate(256, 16);
  uintptr_t Large = allocate(8192, 5000);
  allocate(64, 1000);
  EXPECT_FALSE(Heap->find(Small));
  uintptr_t Newer = allocate(4096, 100000);
  EXPECT_EQ(Heap->find(Large).value_or(HeapBlock{}).Base, Newer);
}

/// The exit status of a child process that runs \p Check: 0 if it holds.
template <typename Function> int statusInChild(Function Check) {
  pid_t Child = fork();
  if (Child == 0)
    _exit(Check() ? 0 : 1);
  int Status = -1;
  waitpid(Child, &Status, 0);
  return Status;
}

TEST(HostHeapShadow, LeavesBlocksUnknownWhenItCannotMap) {
  auto Blocks = std::make_unique<SmallBlocks>();
  auto Check = [&] {
    rlimit NoMore{};
    setrlimit(RLIMIT_AS, &NoMore);
    errno = EDOM;
    Blocks->insert(MiB, 8);
    return errno == EDOM && !Blocks->at(MiB);
  };
  EXPECT_EQ(statusInChild(Check), 0);
}

TEST(HostHeapShadow, FindsABlockAcrossLeaves) {
  auto Blocks = std::make_unique<SmallBlocks>();
  uintptr_t Base = (uintptr_t{1} << 40) - 16;
  Blocks->insert(Base, 4096);
  EXPECT_EQ(Blocks->atOrBefore(Base + 4095).value_or(HeapBlock{}).Base, Base);
  EXPECT_FALSE(Blocks->atOrBefore(0));
  EXPECT_FALSE(Blocks->atOrBefore(UINTPTR_MAX));
}

TEST(HostHeapTags, NeverConfusesTagsWhenFull) {
  auto Table = std::make_unique<TagTable>();
  size_t Interned = 0;
  for (uintptr_t Tag = 8; Tag < MiB; Tag += 8) {
    uint32_t Index = Table->intern(toPointer(Tag));
    ASSERT_EQ(Table->lookup(Index), Index ? toPointer(Tag) : nullptr);
    Interned += Index != 0;
  }
  EXPECT_GT(Interned, 10000U);
}

TEST(HostHeapFork, AChildDropsAHalfFinishedUpdate) {
  struct Counter {
    int Value = 0;
  };
  Guarded<Counter> Shared;
  std::promise<void> Locked;
  std::promise<void> Forked;
  std::thread Updater([&] {
    Shared.with([&](Counter &C) {
      C.Value = 1;
      Locked.set_value();
      Forked.get_future().wait();
    });
  });
  Locked.get_future().wait();
  auto Read = [&] { return Shared.with([](Counter &C) { return C.Value; }); };
  ForkingFrom = getpid();
  EXPECT_EQ(statusInChild([&] { return Read() == 0; }), 0);
  Forked.set_value();
  Updater.join();
  EXPECT_EQ(statusInChild([&] { return Read() == 1; }), 0);
  ForkingFrom = 0;
}

TEST(HostHeapProcess, KnowsOnlyWhatAddressSanitizerKnowsWithoutInterposers) {
  std::vector<char> Block(24);
  std::optional<HeapBlock> Found = findHeapBlock(addressOf(&Block[5]));
#if __has_feature(address_sanitizer)
  EXPECT_EQ(Found.value_or(HeapBlock{}).Size, 24U);
#else
  EXPECT_FALSE(Found);
#endif
}

} // namespace
