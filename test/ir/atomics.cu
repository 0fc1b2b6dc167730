// Atomic functions cost what they do with nvcc.
//
// RUN: %gpu_cucheck -O2 -ptx %s -o - | FileCheck %s --check-prefixes=CHECK,CHECKED
// RUN: %gpu_cucheck -O2 -ptx --cucheck=none %s -o - | FileCheck %s

// CHECK-LABEL: .entry swaps(
// CHECK-NOT: fence
// CHECK: atom.relaxed.gpu.global.cas.b32
// CHECK-NOT: fence
// CHECK: atom.relaxed.gpu.global.cas.b64
extern "C" __global__ void swaps(int *Word, unsigned long long *Wide) {
  atomicCAS(Wide, 0, atomicCAS(Word, 0, 1));
}

// CHECK-LABEL: .entry swapsInOrder(
// CHECK: fence.sc.sys
extern "C" __global__ void swapsInOrder(int *Word) { __sync_val_compare_and_swap(Word, 0, 1); }

// CHECKED-LABEL: .entry adds(
// CHECKED-DAG: red.global.add.f32
// CHECKED-DAG: red.global.min.s32
// CHECKED-DAG: atom.global.add.u32
extern "C" __global__ void adds(float *Sums, int *Keys) {
  atomicAdd(Sums + atomicAdd(Keys, 1), 1.0f);
  atomicMin(Keys + 1, int(threadIdx.x));
}

// CHECKED-LABEL: .entry addsInShared(
// CHECKED-NOT: red.global
// CHECKED: atom.shared.add.u32
extern "C" __global__ void addsInShared(unsigned long Address) {
  __atomic_fetch_add((__attribute__((address_space(3))) int *)Address, 1, __ATOMIC_RELAXED);
}

// A reduction would not be ordered by the fence.
// CHECKED-LABEL: .entry addsAndFences(
// CHECKED-NOT: red.global
// CHECKED: membar.gl
extern "C" __global__ void addsAndFences(int *Count) {
  atomicAdd(Count, 1);
  __threadfence();
}
