// `#pragma unroll` does not multiply the init and race checks of a host loop.
//
// RUN: %host_ir -O2 --cucheck=all %s -o %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: grep -c 'fadd' %t.ll | FileCheck %s --check-prefix=FEW
// CHECK: call {{.*}} @__cucheck_host_uses
// FEW: {{^[1-9][0-9]?$}}

float total(const float *Parts) {
  float Sum = 0;
#pragma unroll
  for (int I = 0; I < 512; ++I)
    Sum += Parts[I];
  return Sum;
}
