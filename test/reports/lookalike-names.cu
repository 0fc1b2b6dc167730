// A function of the user's is not taken for CUDA's, CUB's or clang's because of its name.
//
// RUN: %host_ir -O0 %s 2> %t.warnings | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNS < %t.warnings
// RUN: %host_ir -O0 -w -funique-internal-linkage-names %s | FileCheck %s

#include <cub/util_allocator.cuh>
#include <thrust/device_vector.h>

__global__ void set(int *Out) { *Out = 1; }

// The symbol of this instantiation holds that of the kernel's stub.
template <void (*Kernel)(int *)>
void launch(int *Out) { Kernel<<<1, 1>>>(Out); }

// CHECK-LABEL: define {{.*}} @callsTemplate(
// CHECK-NOT: __cucheck_launch_site
// CHECK: ret void
extern "C" void callsTemplate(int *Out) { launch<set>(Out); }

// The symbol of this function holds the allocator's name.
// CHECK-LABEL: define {{.*}} @_ZN3app4take
// CHECK: call void @__cucheck_add_slice
namespace app {
void take(cub::CachingDeviceAllocator &Pool, void **Out) { Pool.DeviceAllocate(Out, 4); }
} // namespace app

// Only the second call is compiled, and the macro gives both one position.
// CHECK-LABEL: define {{.*}} @callsOwnData(
// CHECK-NOT: __cucheck_name_vector
// CHECK: ret ptr
extern "C" int *data();
#define AS_ELEMENTS(Vector) (sizeof(Vector.data()) ? data() : nullptr)
extern "C" int *callsOwnData(thrust::device_vector<int> &Vector) { return AS_ELEMENTS(Vector); }

// The symbol of this kernel's stub may get a suffix.
// CHECK-LABEL: define {{.*}} @launchesStatic(
// CHECK: __cucheck_launch_site
// CHECK: ret void
static __global__ void hidden() {}
extern "C" void launchesStatic() { hidden<<<1, 1>>>(); }

void myHostRegister(int *) {}

void passesHostMemory() {
  int Value = 0;
  myHostRegister(&Value);
  set<<<1, 1>>>(&Value);
  // WARNS: :[[@LINE-1]]:{{.*}} [cucheck-host-pointer-on-device]
}
