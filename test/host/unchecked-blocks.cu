// A pointer into a block that unchecked code allocated is held to that block.
// RUN: %clang -c -I%cuda_include %S/Inputs/Allocator.cpp -o %t.o
// RUN: %cucheck -O2 %s %t.o -o %t
// RUN: %silent %t
// RUN: %fails %t argument | %only_these --check-prefix=ARGUMENT
// RUN: %fails %t member | %only_these --check-prefix=MEMBER
// RUN: %fails %t graph | %only_these --check-prefix=ARGUMENT

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"

__global__ void fill(int *Out) {
  Out[threadIdx.x] = 1;
  // ARGUMENT: unchecked-blocks.cu:[[@LINE-1]]:{{.*}} error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // ARGUMENT: its allocation holds 128 ints
  // ARGUMENT: allocated by code that is not checked
}

struct View {
  int *Data;
  int Count;
};

__global__ void fillView(View Part) {
  for (int I = 0; I < Part.Count; ++I)
    Part.Data[I] = 1;
  // MEMBER: unchecked-blocks.cu:[[@LINE-1]]:{{.*}} error: write of 4 bytes just past the end of {{.*}} [cucheck-out-of-bounds]
}

__global__ void fillBackwards(int *End) { End[-1 - static_cast<int>(threadIdx.x)] = 1; }

int *fromLibrary(int Count) { return static_cast<int *>(libraryAllocate(Count * sizeof(int))); }

int main(int argc, char **argv) {
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  // They lie end to end.
  int *Blocks[] = {fromLibrary(128), fromLibrary(128), fromLibrary(128)};
  int *Middle = hide(Blocks[1] + 100);
  fill<<<1, 28 + SCENARIO("argument"), 0, Stream>>>(Middle);
  fillView<<<1, 1, 0, Stream>>>({Middle, 28 + SCENARIO("member")});
  fillBackwards<<<1, 128, 0, Stream>>>(hide(Blocks[0] + 128));
  replayAndDestroy(capture(Stream,
                           [&] {
                             fill<<<1, 28 + SCENARIO("graph"), 0, Stream>>>(Middle);
                             fillBackwards<<<1, 128, 0, Stream>>>(hide(Blocks[0] + 128));
                           }),
                   Stream);
  for (int *Block : Blocks)
    OK(libraryFree(Block));

  // The address may go to a larger block.
  for (int Count : {10, 100}) {
    int *Block = fromLibrary(Count);
    replayAndDestroy(capture(Stream, [&] { fill<<<1, Count, 0, Stream>>>(Block); }), Stream);
    OK(libraryFree(Block));
  }
  OK(cudaStreamDestroy(Stream));
}
