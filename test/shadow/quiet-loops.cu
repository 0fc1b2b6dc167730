// A host loop has a copy without checks, which the optimiser can vectorise.
//
// RUN: %host_ir --cucheck=all -O2 %s | FileCheck %s

// CHECK-LABEL: define {{.*}} @scale(
// CHECK-DAG: @__cucheck_unwritten_mask
// CHECK-DAG: @__cucheck_pending
// CHECK-DAG: fmul <{{[0-9]+}} x float>
// CHECK-DAG: !cucheck.quiet
// CHECK-DAG: call {{.*}} @__cucheck_host_uses(
// CHECK-DAG: call {{.*}} @__cucheck_host_write(
extern "C" void scale(float *Values, int Count) {
  for (int I = 0; I < Count; ++I)
    Values[I] *= 3;
}

// Another thread may fetch something while this one runs.
// CHECK-LABEL: define {{.*}} @poll(
// CHECK-NOT: !cucheck.quiet
// CHECK: {{^}}}
extern "C" void poll(volatile int *Flag, float *Value) {
  do
    *Value *= 3;
  while (!*Flag);
}
