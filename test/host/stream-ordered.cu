// A pool behaves as it does unchecked, and each kernel finds the bounds that an
// address has at its place in the stream.
// RUN: %clang -c -I%cuda_include %S/Inputs/Allocator.cpp -o %t.o
// RUN: %cucheck -O2 %s %t.o -o %t
// RUN: %silent %t
// RUN: %fails %t before-reuse | %only_these --check-prefix=BEYOND -DCOUNT=100
// RUN: %fails %t after-reuse | %only_these --check-prefix=BEYOND -DCOUNT=10
// RUN: %fails %t after-free | %only_these --check-prefix=FREED
// RUN: %fails %t after-sync | %only_these --check-prefix=FREED
// RUN: %fails %t host-overrun | %only_these --check-prefix=HOST
// RUN: %cucheck --cucheck=all -O2 %s %t.o -o %t.all
// RUN: %silent %t.all

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"
#include "Inputs/Gate.h"

#include <cstdint>

/// The pointer is loaded from memory, so the kernel has to look it up.
__global__ void fill(int *const *Slot) {
  (*Slot)[threadIdx.x] = 1;
  // BEYOND: stream-ordered.cu:[[@LINE-1]]:{{.*}} error: write of 4 bytes just past the end of {{.*}} [cucheck-out-of-bounds]
  // BEYOND: this is {{element|byte}} [[COUNT]]
  // FREED: stream-ordered.cu:[[@LINE-3]]:{{.*}} error: write of 4 bytes in 'Block' after it was freed [cucheck-use-after-free]
  // FREED: note: 'Block' freed here by cudaFreeAsync
}

cudaStream_t Stream;
int **Slots;

void launchFill(void *Block, int Count) {
  static unsigned Next;
  int **Slot = Slots + Next++;
  *Slot = static_cast<int *>(Block);
  fill<<<1, Count, 0, Stream>>>(Slot);
}

int *useOnce(int Count, int Extra = 0) {
  int *Block;
  OK(cudaMallocAsync(&Block, Count * sizeof(int), Stream));
  launchFill(Block, Count + Extra);
  OK(cudaFreeAsync(Block, Stream));
  return Block;
}

uint64_t attribute(cudaMemPool_t Pool, cudaMemPoolAttr Which) {
  uint64_t Value = 0;
  OK(cudaMemPoolGetAttribute(Pool, Which, &Value));
  return Value;
}

cudaMemPool_t createPool(cudaMemLocationType Where, size_t MaxSize = 0) {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location.type = Where;
  Properties.maxSize = MaxSize;
  cudaMemPool_t Pool;
  OK(cudaMemPoolCreate(&Pool, &Properties));
  return Pool;
}

void statistics() {
  constexpr size_t Size = 32 << 20;
  cudaMemPool_t Pool = createPool(cudaMemLocationTypeDevice, Size);
  void *First = nullptr, *Block;
  Gate Shut(Stream);
  for (int I = 0; I < 5; ++I) {
    OK(cudaMallocFromPoolAsync(&Block, Size, Pool, Stream));
    EXPECT(attribute(Pool, cudaMemPoolAttrUsedMemCurrent) == Size);
    EXPECT(!First || Block == First);
    OK(cudaFreeAsync(First = Block, Stream));
  }
  OK(Shut.open());
  EXPECT(attribute(Pool, cudaMemPoolAttrUsedMemCurrent) == 0);
  EXPECT(attribute(Pool, cudaMemPoolAttrUsedMemHigh) == Size);
  EXPECT(attribute(Pool, cudaMemPoolAttrReservedMemHigh) == Size);
  OK(cudaMemPoolDestroy(Pool));
}

/// The host can use such memory, and it may stand on the host's side of a copy.
void onHost(cudaMemPool_t Pool, int Extra = 0) {
  int *Staging, *Device = onDevice<int>(64);
  OK(cudaMallocFromPoolAsync(&Staging, 32 * sizeof(int), Pool, Stream));
  OK(cudaStreamSynchronize(Stream));
  for (int I = 0; I < 32; ++I)
    Staging[I] = I;
  OK(cudaMemcpyAsync(Device, Staging, (32 + Extra) * sizeof(int), Up, Stream));
  // HOST: stream-ordered.cu:[[@LINE-1]]:{{.*}} error: cudaMemcpyAsync reads 4 bytes past the end of 'Staging' [cucheck-copy-out-of-bounds]
  // HOST: of pinned host memory
  OK(cudaMemcpyAsync(Staging, Device + 31, sizeof(int), Down, Stream));
  OK(cudaStreamSynchronize(Stream));
  EXPECT(Staging[0] == 31);
  OK(cudaFreeAsync(Staging, Stream));
  OK(cudaFree(Device));
}

int main(int argc, char **argv) {
  OK(cudaStreamCreate(&Stream));
  OK(cudaMallocHost(&Slots, 64 * sizeof(int *)));
  useOnce(1);
  OK(cudaStreamSynchronize(Stream));

  Gate Shut(Stream);
  useOnce(100, SCENARIO("before-reuse"));
  useOnce(10, SCENARIO("after-reuse"));
  OK(Shut.open());

  Gate Mixed(Stream);
  for (int Count : {120, 7, 128, 1000, 3, 64, 1024, 500})
    useOnce(Count);
  OK(Mixed.open());

  Gate Again(Stream);
  int *Old = useOnce(50);
  if (SCENARIO("after-free"))
    launchFill(Old, 1);
  OK(Again.open());
  if (SCENARIO("after-sync"))
    launchFill(Old, 1);
  OK(cudaStreamSynchronize(Stream));

  // Unchecked code takes its turn at an address.
  Gate Last(Stream);
  useOnce(10);
  void *Foreign = libraryAllocate(100 * sizeof(int), Stream);
  launchFill(Foreign, 100);
  OK(cudaFreeAsync(Foreign, Stream));
  useOnce(10);
  OK(Last.open());

  statistics();
  cudaMemPool_t Host = createPool(cudaMemLocationTypeHostNuma);
  cudaMemAccessDesc Access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  OK(cudaMemPoolSetAccess(Host, &Access, 1));
  onHost(Host, SCENARIO("host-overrun"));
  OK(cudaMemPoolDestroy(Host));
#if CUDART_VERSION >= 13000
  cudaMemPool_t Managed;
  OK(cudaMemGetDefaultMemPool(&Managed, &Access.location, cudaMemAllocationTypeManaged));
  onHost(Managed);
#endif
  OK(cudaFreeHost(Slots));
  OK(cudaStreamDestroy(Stream));
}
