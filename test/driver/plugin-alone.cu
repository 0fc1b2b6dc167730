// One flag checks both sides of a plain clang++ build, which then needs only the runtime.
//
// DEFINE: %{build} = %clang -fplugin=%plugin --offload-arch=%arch %s
// RUN: %{build} --cuda-device-only -S -o - | FileCheck %s --check-prefix=DEVICE
// RUN: %{build} --cuda-host-only -S -o - | FileCheck %s --check-prefix=HOST
// RUN: %{build} -O2 -fplugin-arg-cucheck-checks=all -c -o %t.o
// RUN: nm -u %t.o | FileCheck %s --check-prefix=ALL

// DEVICE: .entry _Z5clearPi__cucheck(
// HOST: __cucheck_cudaMalloc
// ALL: __cucheck_check_init
// ALL: __cucheck_check_races

__global__ void clear(int *Out) { Out[threadIdx.x] = 0; }

int main() {
  void *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  clear<<<1, 32>>>(static_cast<int *>(Out));
  cudaFree(Out);
}
