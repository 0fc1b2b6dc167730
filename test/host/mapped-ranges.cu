// Memory that is mapped by hand is held to its reservation.
// REQUIRES: gpu
// RUN: %cucheck -O2 %s -lcuda -o %t
// RUN: %silent %t
// RUN: %fails %t next-reservation | %only_these
// RUN: %fails %t graph | %only_these
// RUN: %fails %t unmapped | %only_these

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"

#include <cuda.h>

#define DO(Call) EXPECT((Call) == CUDA_SUCCESS)

__global__ void poke(char *Bytes, size_t Index) {
  Bytes[Index] = 1;
  // CHECK: mapped-ranges.cu:[[@LINE-1]]:{{.*}} error: write of 1 byte just past the end of 'Bytes' [cucheck-out-of-bounds]
}

constexpr size_t Page = 2 << 20;

char *reserve(size_t Pages, char *At = nullptr) {
  CUdeviceptr Start;
  DO(cuMemAddressReserve(&Start, Pages * Page, 0, reinterpret_cast<CUdeviceptr>(At), 0));
  return reinterpret_cast<char *>(Start);
}

void map(char *At, CUmemLocationType Where = CU_MEM_LOCATION_TYPE_DEVICE) {
  CUmemAllocationProp Properties = {};
  Properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = Where;
  CUmemAccessDesc Access[] = {{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                              {Properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
  auto Start = reinterpret_cast<CUdeviceptr>(At);
  CUmemGenericAllocationHandle Handle;
  DO(cuMemCreate(&Handle, Page, &Properties, 0));
  DO(cuMemMap(Start, Page, 0, Handle, 0));
  DO(cuMemRelease(Handle));
  DO(cuMemSetAccess(Start, Page, Access, Where == CU_MEM_LOCATION_TYPE_DEVICE ? 1 : 2));
}

int main(int argc, char **argv) {
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));

  char *Whole = reserve(2), *Next = reserve(1, Whole + 2 * Page);
  for (char *At : {Whole, Whole + Page, Next})
    map(At);
  OK(cudaMemsetAsync(Whole, 0, 2 * Page, Stream));
  poke<<<1, 1, 0, Stream>>>(Whole, 2 * Page - 1 + SCENARIO("next-reservation"));
  replayAndDestroy(
      capture(Stream, [&] { poke<<<1, 1, 0, Stream>>>(Whole, 2 * Page - 1 + SCENARIO("graph")); }),
      Stream);

  // A graph is captured before the memory that it uses is mapped.
  char *Growing = reserve(4);
  map(Growing);
  poke<<<1, 1, 0, Stream>>>(Growing, Page - 1 + SCENARIO("unmapped"));
  OK(cudaStreamSynchronize(Stream));
  cudaGraphExec_t Exec = capture(Stream, [&] { poke<<<1, 1, 0, Stream>>>(Growing, Page); });
  map(Growing + Page);
  replayAndDestroy(Exec, Stream);
  DO(cuMemUnmap(reinterpret_cast<CUdeviceptr>(Growing), Page));
  poke<<<1, 1, 0, Stream>>>(Growing, Page);
  OK(cudaStreamSynchronize(Stream));
  map(Growing);
  poke<<<1, 1, 0, Stream>>>(hide(Growing + Page), -1);

  // An array in use grows by a reservation just behind it.
  char *Array = reserve(1);
  map(Array);
  poke<<<1, 1, 0, Stream>>>(Array, 0);
  if (reserve(1, Array + Page) == Array + Page) {
    map(Array + Page);
    poke<<<1, 1, 0, Stream>>>(Array, Page);
  }

  char *Host = reserve(1);
  map(Host, CU_MEM_LOCATION_TYPE_HOST_NUMA);
  Host[0] = 5;
  OK(cudaMemcpyAsync(Whole, Host, 1, Up, Stream));
  OK(cudaMemcpyAsync(Host + 1, Whole, 1, Down, Stream));
  OK(cudaStreamSynchronize(Stream));
  EXPECT(Host[1] == 5);
  OK(cudaStreamDestroy(Stream));
}
