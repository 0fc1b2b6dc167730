// An access is proved safe at compile time if, and only if, no launch can take it out
// of its variable. The first kernel of each pair has a proof; the second keeps its check.
//
// RUN: %device_ir -O2 -fno-unroll-loops -Rpass=cucheck %s 2>&1 >/dev/null | FileCheck %s

__shared__ volatile int Tile[64];

// CHECK: remark: masked: 0 checked {{.*}} 1 proved safe
__global__ void masked(unsigned I) { Tile[I & 63] = 1; }
// CHECK: remark: remainder: 1 checked {{.*}} 0 proved safe
__global__ void remainder(int I) { Tile[I % 64] = 1; }

// CHECK: remark: guarded: 0 checked {{.*}} 1 proved safe
__global__ void guarded(unsigned I) {
  if (I < 64)
    Tile[I] = 1;
}
// CHECK: remark: halfGuarded: 1 checked {{.*}} 0 proved safe
__global__ void halfGuarded(int I) {
  if (I < 64)
    Tile[I] = 1;
}

// CHECK: remark: ahead: 0 checked {{.*}} 1 proved safe
__global__ void ahead(unsigned I) {
  if (I < 60)
    Tile[I + 4] = 1;
}
// CHECK: remark: wrapping: 1 checked {{.*}} 0 proved safe
__global__ void wrapping(unsigned I) {
  if (I + 4 < 64)
    Tile[I] = 1;
}

// CHECK: remark: down: 0 checked {{.*}} 1 proved safe
__global__ void down() {
  for (int I = 63; I >= 0; I -= 2)
    Tile[I] = 1;
}
// CHECK: remark: tooFarDown: 1 checked {{.*}} 0 proved safe
__global__ void tooFarDown() {
  for (int I = 63; I >= -1; I -= 2)
    Tile[I] = 1;
}

// CHECK: remark: leavesBefore: 0 checked {{.*}} 1 proved safe
__global__ void leavesBefore(int Count) {
  for (int I = 0; I < Count; ++I) {
    if (I == 64)
      break;
    Tile[I] = 1;
  }
}
// CHECK: remark: leavesAfter: 1 checked {{.*}} 0 proved safe
__global__ void leavesAfter(int Count) {
  for (int I = 0; I < Count; ++I) {
    Tile[I] = 1;
    if (I == 64)
      break;
  }
}

// CHECK: remark: mayNotRun: 0 checked {{.*}} 1 proved safe
__global__ void mayNotRun(unsigned First) {
  for (unsigned I = First; I < 64; ++I)
    Tile[I] = 1;
}
// CHECK: remark: runsOnce: 1 checked {{.*}} 0 proved safe
__global__ void runsOnce(unsigned First) {
  do
    Tile[First] = 1;
  while (++First < 64);
}

// A test of a flat index limits its row.
// CHECK: remark: firstRows: 0 checked {{.*}} 1 proved safe
__global__ void firstRows() {
  if (threadIdx.y * 24 + threadIdx.x < 64 * 24)
    Tile[threadIdx.y] = 1;
}
// CHECK: remark: oneRowMore: 1 checked {{.*}} 0 proved safe
__global__ void oneRowMore() {
  if (threadIdx.y * 24 + threadIdx.x <= 64 * 24)
    Tile[threadIdx.y] = 1;
}
// CHECK: remark: shiftedRows: 0 checked {{.*}} 1 proved safe
__global__ void shiftedRows() {
  if (threadIdx.y * 16 + threadIdx.x < 64 * 16)
    Tile[threadIdx.y] = 1;
}
// CHECK: remark: wrappedRows: 1 checked {{.*}} 0 proved safe
__global__ void wrappedRows() {
  if (blockIdx.x * 16 + threadIdx.x < 64 * 16)
    Tile[blockIdx.x] = 1;
}

// CHECK: remark: everyFourth: 0 checked {{.*}} 1 proved safe
__global__ void everyFourth(unsigned I) {
  if (I < 64 && I % 4 == 0)
    Tile[I + 3] = 1;
}
// CHECK: remark: everyFourthButOne: 1 checked {{.*}} 0 proved safe
__global__ void everyFourthButOne(unsigned I) {
  if (I < 64 && I % 4 == 1)
    Tile[I + 3] = 1;
}

// The optimiser widens the index once in each arm of the first branch.
// CHECK: remark: afterJoin: 5 checked {{.*}} 1 proved safe
__global__ void afterJoin(int *Out, const int *In, int Mode) {
  int Row = threadIdx.y, Flat = 16 * Row + threadIdx.x;
  if (Mode)
    Out[Row] = In[Flat];
  Out[Row] += In[Flat];
  __syncthreads();
  if (Row < 64)
    Tile[Row] = 1;
}

// Each arm limits its own copy.
// CHECK: remark: limitedInArms: 2 checked {{.*}} 1 proved safe
__global__ void limitedInArms(int *One, int *Other, int Mode) {
  int I = threadIdx.x;
  if (Mode) {
    if (I >= 64)
      return;
    One[I] = 1;
  } else {
    if (I >= 48)
      return;
    atomicAdd(&Other[I], 2);
  }
  Tile[I] = 3;
}
// Only in the first arm is the `or` a sum. Thread 0 writes element -1.
// CHECK: remark: unlikeCopies: 5 checked {{.*}} 0 proved safe
__global__ void unlikeCopies(int *Flags) {
  unsigned Lane = threadIdx.x % 32 + 1;
  int I;
  if (Lane % 4 == 0) {
    while (atomicAdd(Flags, 0)) {
    }
    Flags[2] = I = Lane | 1;
  } else {
    while (atomicAdd(Flags + 1, 0)) {
    }
    atomicAdd(Flags + 3, I = Lane | 1);
  }
  Tile[I - 2] = 1;
}

// CHECK: remark: roundedDown: 1 checked {{.*}} 1 proved safe
__global__ void roundedDown(int *Out, unsigned I, unsigned Mask) {
  if (I < 64) {
    *Out = I & Mask;
    Tile[I - (I & Mask)] = 1;
  }
}

// An access is left to its test if its proof would fail at each launch.
// CHECK: remark: byByte: 3 checked (2 of them provable at launch)
__global__ void byByte(int *Out, const int *Table, const unsigned char *Keys) {
  *Out = Table[Keys[threadIdx.x]];
}
// CHECK: remark: byFlag: 2 checked (1 of them provable at launch)
__global__ void byFlag(int *Out, const int *Keys, int Mode) {
  if (Mode == 0)
    Out[Keys[threadIdx.x]] = 1;
}
// CHECK: remark: byData: 2 checked (1 of them provable at launch)
__global__ void byData(const int *Keys) { Tile[Keys[threadIdx.x] & 127] = 1; }

// CHECK: remark: byLastLane: 2 checked (1 of them provable at launch)
__global__ void byLastLane(int *Out, const int *Starts) {
  if (threadIdx.x % 32 == 31)
    Out[Starts[blockIdx.x] + threadIdx.x / 32] = 1;
}
// CHECK: remark: byLaterThreads: 2 checked (1 of them provable at launch)
__global__ void byLaterThreads(int *Out, const int *Starts) {
  if (threadIdx.x >= 16)
    Out[Starts[blockIdx.x] + threadIdx.x] = 1;
}
// CHECK: remark: byGroup: 2 checked (1 of them provable at launch)
__global__ void byGroup(int *Out, const unsigned *Keys, unsigned Count) {
  if (unsigned Key = Keys[threadIdx.x]; (Key & ~31U) < Count)
    Out[Key] = 1;
}

// CHECK: remark: byStride: 2 checked (1 of them provable at launch)
__global__ void byStride(int *Out, int Count) {
  for (int Stride = Count >> 2; Stride > 0; Stride >>= 2) {
    int Own = threadIdx.x, Low = Own & (Stride - 1);
    Out[4 * (Own - Low) + Low + Stride] = 1;
    Out[Own] = Low;
  }
}

// A mask with as many bits as an argument says is known at the launch.
// CHECK: remark: byDigit: 2 checked (2 of them provable at launch)
__global__ void byDigit(const unsigned *Keys, int Bits) {
  Tile[Keys[threadIdx.x] & ((1u << Bits) - 1)] = 1;
}
