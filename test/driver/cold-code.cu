// In a module with many kernels, the precise check is assembled once.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %gpu_cucheck -O2 -c --keep --keep-dir %t %s -o %t/object.o 2>&1 | count 0
// RUN: llvm-readelf --sections --wide %t/*.cubin | FileCheck %s

// CHECK: .text.__cucheck_check_cold

// If the parts cannot be linked, the module is assembled in one piece, with its errors.
//
// RUN: not %gpu_cucheck -O2 -c -DOPEN %s -o %t/object.o 2>&1 | FileCheck %s --check-prefix=OPEN
// OPEN: ptxas {{.*}}Unresolved extern function

#ifdef OPEN
__device__ void elsewhere();
__global__ void caller() { elsewhere(); }
#endif

template <int Step>
__global__ void scatter(int *Data, const int *Index) {
  Data[Index[threadIdx.x] * Step] = 1;
}
template __global__ void scatter<1>(int *, const int *);
template __global__ void scatter<2>(int *, const int *);
template __global__ void scatter<3>(int *, const int *);
template __global__ void scatter<4>(int *, const int *);
