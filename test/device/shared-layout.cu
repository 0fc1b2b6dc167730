// Each kernel fits into shared memory by itself, and must do so with its clones. The assembler of
// a debug build, and the linker, refuse one that does not.
//
// RUN: %gpu_cucheck -O0 -g -c %s -o %t.o
// RUN: %gpu_cucheck -O1 -rdc=true %s -o %t
// RUN: %device_ir -O2 %s | FileCheck %s

__device__ int viaHelper(int Value) {
  __shared__ int First[4096], Second[4096];
  First[threadIdx.x] = Second[threadIdx.x] = Value;
  __syncthreads();
  return First[Value] + Second[Value + 1];
}
__global__ void twoArrays(int *Out, int Index) { *Out = viaHelper(Index); }

template <int Count>
__global__ void oneLargeArray(int *Out, int Index) {
  __shared__ int Large[Count];
  Large[threadIdx.x] = 1;
  __syncthreads();
  *Out = Large[Index];
}
template __global__ void oneLargeArray<10240>(int *, int);

// CHECK-COUNT-2: @{{.*}}Tile_clone{{[0-9]+}} = internal addrspace(3)
__global__ void reverse(int *Data) {
  __shared__ int Tile[256];
  Tile[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Tile[255 - threadIdx.x];
}

int main() {}
