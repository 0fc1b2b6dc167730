// A function of the user's is not taken for CUDA's, CUB's or clang's because of its name.
//
// RUN: %host_ir -O0 %s 2> %t.warnings | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNS < %t.warnings

#include <cub/util_allocator.cuh>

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

void myHostRegister(int *) {}

void passesHostMemory() {
  int Value = 0;
  myHostRegister(&Value);
  set<<<1, 1>>>(&Value);
  // WARNS: :[[@LINE-1]]:{{.*}} [cucheck-host-pointer-on-device]
}
