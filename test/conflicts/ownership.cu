// A launch whose threads keep to their own elements needs no cells. Each bug
// differs from its correct form only in the launch, so a wrong proof would hide it.
//
// RUN: %cucheck --cucheck=race -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=race -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2 | not grep 'only a part'
// RUN: %silent %t.O0 | not grep 'only a part'
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2 %t.O0
//
// Without the proofs, the bytes of Roomy are more than the pool has cells for.
// RUN: %cucheck --cucheck=race -O2 -fplugin-arg-cucheck-plain-checks %s -o %t.plain
// RUN: %silent %t.plain | grep 'only a part of that was checked'

#include "../Inputs/Scenarios.h"

__global__ void image(char *Out, int Width, int Pitch, int Step) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width)
    return;
  Out[(Y * Pitch + X) * Step] = X + 3 * Y + 7 * threadIdx.z;
}
// Pitch: global-race: 'Out'
SCENARIO(Pitch) {
  Buffer<char> Out(20 * 16);
  image<<<dim3(3, 2), dim3(8, 8)>>>(Out, 20, 20 - Extra, 1);
}
// Depth: global-race: 'Out'
SCENARIO(Depth) {
  Buffer<char> Out(20 * 16);
  image<<<dim3(3, 2), dim3(8, 8, 1 + Extra)>>>(Out, 20, 20, 1);
}
// NoStep: global-race: 'Out'
SCENARIO(NoStep) {
  Buffer<char> Out(20 * 16);
  image<<<dim3(3, 2), dim3(8, 8)>>>(Out, 20, 20, !Extra);
}

__global__ void rows(int *Out, int Count, int Pitch) {
  int *Row = Out + blockIdx.x * Pitch;
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Row[I] = blockIdx.x;
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Row[I] *= 2;
}
// Rows: global-race: 'Out'
SCENARIO(Rows) {
  Buffer<int> Out(401);
  rows<<<4, 32>>>(Out, 100 + Extra, 100);
}

__global__ void strided(int *Out, int Count, int Stride) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count; I += Stride)
    Out[I] = threadIdx.x;
}
// Stride: global-race: 'Out'
SCENARIO(Stride) {
  Buffer<int> Out(500);
  strided<<<2, 32>>>(Out, 500, 64 - Extra);
}

__global__ void tiles(int *Out, int Side, int Each) {
  int Row = threadIdx.x / 4 * 2, Column = threadIdx.x % 4 * 3;
  for (int I = 0; I < 2; ++I)
    for (int J = 0; J < Each; ++J)
      Out[(Row + I) * Side + Column + J] = threadIdx.x;
}
// Tiles: global-race: 'Out'
SCENARIO(Tiles) {
  Buffer<int> Out(200);
  tiles<<<1, 16>>>(Out, 12, 3 + Extra);
}

__global__ void pairs(int *Out, int *Other, int Step) {
  if (threadIdx.x == 0) {
    Out[Step * blockIdx.x] = 1;
    Out[Step * blockIdx.x + 1] = 2;
  }
  Other[blockIdx.x * blockDim.x + threadIdx.x] = 3;
}
// Pairs: global-race: 'Out'
SCENARIO(Pairs) {
  Buffer<int> Out(8), Other(16);
  pairs<<<4, 4>>>(Out, Other, 2 - Extra);
}
// Aliased: global-race: races with a write
SCENARIO(Aliased) {
  Buffer<int> Out(16), Other(16);
  pairs<<<4, 4>>>(Out, Extra ? Out : Other, 2);
}

__global__ void columns(char *Out, int Pitch, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Out[(blockIdx.x * Pitch + I) * 1024] = 1;
}
SCENARIO(Roomy) {
  Buffer<char> Out(64 << 20);
  columns<<<64, 64>>>(Out, 1024, 1024);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
