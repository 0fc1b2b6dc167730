// The same input gives the same object, byte for byte.
//
// DEFINE: %{flags} =
// DEFINE: %{twice} = %gpu_cucheck %{flags} %s -o %t.1 && %gpu_cucheck %{flags} %s -o %t.2 && cmp %t.1 %t.2
// REDEFINE: %{flags} = -c -O2 --cucheck=all
// RUN: %{twice}
// REDEFINE: %{flags} = -O0 -g -rdc=true
// RUN: %{twice}

// Clang would emit these in the order of their addresses in its own memory.
//
// RUN: %device_ir %s | FileCheck %s
// CHECK: @_ZN6tablesL1AE = {{.*}}[i32 1]
// CHECK: @_ZN6tablesL1BE = {{.*}}[i32 2]
// CHECK: @_ZN6tablesL1CE = {{.*}}[i32 3]
// CHECK: @_ZN6tablesL1DE = {{.*}}[i32 4]
// CHECK: @_ZN6tablesL1EE = {{.*}}[i32 5]
// CHECK: @_ZN6tablesL1FE = {{.*}}[i32 6]
namespace tables {
static __device__ const int A[] = {1}, B[] = {2}, C[] = {3};
static __constant__ int D[] = {4}, E[] = {5}, F[] = {6};

void fetch(int *To) {
  const void *All[] = {F, C, E, A, D, B};
  for (const void *Table : All)
    cudaMemcpyFromSymbol(To++, Table, sizeof(int));
}
} // namespace tables

__global__ void set(int *Out) { Out[threadIdx.x] = 1; }

int main() { set<<<1, 1>>>(nullptr); }
