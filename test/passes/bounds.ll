; The bounds check alone: an access gets a test and a slow path, and a kernel its clones.
;
; RUN: %opt -passes=cucheck-bounds %s | FileCheck %s --implicit-check-not=__cucheck_race --implicit-check-not=__cucheck_init
; RUN: %opt -passes='cucheck-bounds<O2>' -cucheck-stats -cucheck-debug-only=bounds -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=LOG

target triple = "nvptx64-nvidia-cuda"

@table = addrspace(1) global [4 x i32] zeroinitializer

; CHECK: @kernel__cucheck_info = addrspace(1) constant
; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK: call {{.*}} @__cucheck_lookup(
; CHECK: slow:
; CHECK: call {{.*}} @__cucheck_check(
; CHECK: store i32 1, ptr
; CHECK-NOT: @__cucheck_check(
; CHECK: ret void
define ptx_kernel void @kernel(ptr %out) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i32, ptr %out, i32 %i
  store i32 1, ptr %p
  store i32 2, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i64 3)
  ret void
}

; The launch's proof covers the store, so the fast clone has no test.
; CHECK-LABEL: define ptx_kernel void @kernel__cucheck_fast(ptr %0, i32 %1, i64 %2, i64 %3, i64 %4)
; CHECK-NOT: br
; CHECK: ret void

; CHECK-LABEL: define ptx_kernel void @kernel__cucheck(ptr %0, i32 %1, i64 %2, i64 %3, i64 %4)
; CHECK-NOT: @__cucheck_lookup(
; CHECK: call {{.*}} @__cucheck_check({{.*}}, i64 noundef %2, i64 noundef %3, i64 noundef %4, i32 noundef %1,

; LOG: kernel: check: store i32 1
; LOG-NOT: check:
; LOG-DAG: 1 bounds - Accesses that have a check
; LOG-DAG: 1 bounds - Accesses that are proved safe
; LOG-DAG: 1 bounds - Kernels that have a fast clone
