// A checked library that is loaded by dlopen finds what a linked one does.
// RUN: %cucheck -O2 -shared -fPIC %s -o %t.so
// RUN: %cucheck -O2 -shared -fPIC --cucheck=all %s -o %t.all.so
// RUN: cp %t.so %t.second.so
// RUN: clang -pthread %S/Inputs/Loader.c -ldl -o %t
//
// RUN: %silent %t local none %t.so %t.second.so %t.all.so
// RUN: %silent %t close none %t.all.so %t.so %t.all.so %t.so
// RUN: %fails %go_on %t local bugs %t.so | %only_these
// RUN: %fails %go_on %t global bugs %t.so | %only_these
// RUN: %fails %go_on %t deep bugs %t.so | %only_these
// RUN: %fails %go_on %t thread bugs %t.so %t.second.so | %only_these
// RUN: %fails %go_on %t close bugs %t.so %t.so | %only_these
// RUN: %fails %go_on LD_PRELOAD=%libdir/libcucheck_rt.so %t local bugs %t.so | %only_these
// RUN: %fails %t close late %t.so | %only_these --check-prefix=LATE
// RUN: %fails %t close running %t.so | %only_these --check-prefix=RUNNING
// RUN: %fails %t close unwritten %t.all.so %t.all.so | %only_these --check-prefix=UNWRITTEN
//
// The same behind an unchecked library, which puts the C library ahead of the runtime.
// RUN: clang -shared -xc /dev/null -xnone -Wl,--no-as-needed %t.so -o %t.outer.so
// RUN: %fails %go_on %t local bugs %t.outer.so | %only_these
// RUN: clang -pthread -no-pie -fno-pic %S/Inputs/Loader.c -Wl,--no-as-needed %t.so -ldl -o %t.linked
// RUN: %fails %go_on %t.linked local bugs %t.so | %only_these
//
// RUN: %if no-gpu %{ %gpu_cucheck -shared -fPIC %s -o %t.other.so %} \
// RUN:   %else %{ %cpu_cucheck -shared -fPIC %s -o %t.other.so %}
// RUN: not %t local none %t.so %t.other.so 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: cucheck: error: this process has checked code for a GPU and for the CPU device
//
// DEFINE: %{python} = python3 -c "import ctypes, sys; run = ctypes.CDLL(sys.argv[1]).run; \
// DEFINE:   import json, zlib; run(sys.argv[2].encode(), ctypes.create_string_buffer(4000))"
// RUN: %silent %{python} %t.all.so none
// RUN: %fails %go_on %{python} %t.so bugs | %only_these

#include "Inputs/Scenario.h"
#include <vector>

static __global__ void square(int *Values) {
  Values[threadIdx.x] *= Values[threadIdx.x];
  // CHECK: dlopen.cu:[[@LINE-1]]:{{.*}} read of 4 bytes just past the end {{.*}} [cucheck-out-of-bounds]
  // CHECK: dlopen.cu:[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  // UNWRITTEN: dlopen.cu:[[@LINE-3]]:{{.*}} [cucheck-uninitialized-read]
}

static __global__ void linger(int *Values) {
  for (long long Start = clock64(); clock64() - Start < 50000000;)
    __nanosleep(100000);
  Values[1] = 0;
  // RUNNING: dlopen.cu:[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
}

extern "C" void run(const char *Scenario, char *Callers) {
  if (!strcmp(Scenario, "running"))
    return linger<<<1, 1>>>(onDevice<int>(1));
  int *Device = onDevice<int>(1001);
  int *Few = onDevice<int>(10);
  if (!strcmp(Scenario, "unwritten"))
    square<<<1, 10>>>(Few);
  std::vector<int> Host(1001, 3);
  OK(cudaMemcpy(Device, Host.data(), 4004, Up));
  square<<<1, 1001>>>(Device);
  for (int I = 0; I < 1001; I += 4)
    OK(cudaMemcpy(&Host[I], Device + I, (1001 - I) * sizeof(int), Down));
  OK(cudaMemcpy(Callers, Device, 4000, Down));
  EXPECT(Host[1000] == 9 && Callers[0] == 9);

  if (!strcmp(Scenario, "bugs")) {
    OK(cudaMemset(Few, 0, 40));
    square<<<1, 11>>>(Few);
    cudaDeviceSynchronize();
    cudaMemcpy(Callers, Device, hide(4001), Down);
    // CHECK: dlopen.cu:[[@LINE-1]]:5: error: cudaMemcpy writes 1 byte past the end of 'Callers' [cucheck-copy-out-of-bounds]
    char *Large = hide(new char[1 << 20]);
    cudaMemcpy(Large + (1 << 20) - 4, Device, hide(8), Down);
    // CHECK: dlopen.cu:[[@LINE-1]]:5: error: {{.*}} [cucheck-copy-out-of-bounds]
    delete[] Large;
    cudaMemcpy(Device, hide(Large), 4, Up);
    // CHECK: dlopen.cu:[[@LINE-1]]:5: error: {{.*}} [cucheck-use-after-free]
  }
  if (!strcmp(Scenario, "late"))
    square<<<1, hide(4096)>>>(Device);
  // LATE: dlopen.cu:[[@LINE-1]]:{{.*}} square(int*) did not run{{.*}} [cucheck-launch-config]
  OK(cudaFree(Few));
  OK(cudaFree(Device));
}
