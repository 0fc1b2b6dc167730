// In a module with many kernels, the slow-path check is assembled once.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %gpu_cucheck -O2 -c --keep --keep-dir %t %s -o %t/object.o 2>&1 | count 0
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s

// CHECK-DAG: .text.__cucheck_check_all_cold
// CHECK-DAG: .text.__cucheck_stop_cold

// It is not if a kernel may recurse, or may have fewer registers than the check.
//
// RUN: %gpu_cucheck -O2 -c --keep --keep-dir %t -DRECURSE %s -o %t/object.o 2>&1 | count 0
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s --check-prefix=WHOLE
// RUN: %gpu_cucheck -O2 -c --keep --keep-dir %t -maxrregcount=24 %s -o %t/object.o
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s --check-prefix=WHOLE

// WHOLE-NOT: _cold
// WHOLE: .text._Z7scatter
// WHOLE-NOT: _cold

// Nor is it if ptxas crashes on the other part.
//
// RUN: rm %t/*.cubin && bash %S/Inputs/crashing-toolkit.sh %t/cuda --extensible-whole-program
// RUN: env CUDA_PATH=%t/cuda %gpu_cucheck -O2 -c --keep --keep-dir %t %s -o %t/object.o 2>&1 | count 0
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s --check-prefix=WHOLE

// A fast clone keeps its setmaxnreg, which a call into the other part would cost it.
//
// RUN: rm %t/*.cubin && %driver -arch=sm_90a -O2 -c --keep --keep-dir %t -DRESIZE %s -o %t/object.o
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s --check-prefix=RESIZE --implicit-check-not=stop_cold

// RESIZE: .text.__cucheck_check_all_cold

#ifdef RESIZE
__global__ void __launch_bounds__(384, 1) resize(int *Data) {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 64;");
  Data[Data[threadIdx.x]] = 1;
}
#endif

#ifdef RECURSE
__device__ int paths(int N) { return N < 2 ? 1 : paths(N - 1) ^ paths(N / 2) * N; }
__global__ void recurse(int *Data) { *Data = paths(*Data); }
#endif

template <int Step>
__global__ void scatter(int *Data, const int *Index) {
  Data[Index[threadIdx.x] * Step] = 1;
}
template __global__ void scatter<1>(int *, const int *);
template __global__ void scatter<2>(int *, const int *);
template __global__ void scatter<3>(int *, const int *);
template __global__ void scatter<4>(int *, const int *);
