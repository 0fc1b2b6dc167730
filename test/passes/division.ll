; The division check alone: only a divisor that may be zero is tested.
;
; RUN: %opt -passes=cucheck-division %s | FileCheck %s --implicit-check-not=__cucheck_require
; RUN: %opt -passes=cucheck-division -cucheck-stats -cucheck-debug-only=division -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=LOG

target triple = "nvptx64-nvidia-cuda"

; CHECK: c"{{.*}}division-by-zero\00integer division by zero\00
; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK: icmp ne i32 %b, 0
; CHECK: call void @__cucheck_unmet(
; CHECK: %q = sdiv i32 %a, %b
; CHECK-NEXT: %r = urem i32 %q, 7
; CHECK: @llvm.vector.reduce.and
; CHECK: call void @__cucheck_unmet(
; CHECK: %w = srem <2 x i64>
; CHECK-NOT: @__cucheck_unmet(
; CHECK: ret void
define ptx_kernel void @kernel(ptr %out, i32 %a, i32 %b, <2 x i64> %v, float %f) !dbg !4 {
  %q = sdiv i32 %a, %b, !dbg !5
  %r = urem i32 %q, 7, !dbg !5
  store i32 %r, ptr %out, !dbg !5
  %w = srem <2 x i64> %v, %v, !dbg !5
  store <2 x i64> %w, ptr %out, !dbg !5
  %g = fdiv float 1.0, %f, !dbg !5
  store float %g, ptr %out, !dbg !5
  ret void, !dbg !5
}

; LOG: kernel: %q = sdiv
; LOG-NEXT: kernel: %w = srem
; LOG: 2 division - Divisions and remainders that have a check

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: NoDebug)
!1 = !DIFile(filename: "app.cu", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "kernel", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 2, column: 1, scope: !4)
