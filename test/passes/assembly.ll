; Which accesses in inline PTX the bounds check understands.
;
; RUN: %opt -passes=cucheck-bounds -cucheck-debug-only=bounds -pass-remarks=cucheck -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not='check:'

target triple = "nvptx64-nvidia-cuda"

@callbacks = addrspace(1) global [2 x ptr] [ptr @understood, ptr @opaque]

define void @understood(ptr %p, i32 %n) {
  ; CHECK: check: {{.*}} "st.b32 [$0], 0; // ret; bra; [x]"
  call void asm sideeffect "st.b32 [$0], 0; // ret; bra; [x]", "l"(ptr %p)
  ; CHECK: check: {{.*}} "/* exit; */ st .global .b32[$0+4],0;"
  call void asm sideeffect "/* exit; */ st .global .b32[$0+4],0;", "l"(ptr %p)
  ; CHECK: check: {{.*}} ".pragma
  call void asm sideeffect ".pragma \22a; //\22; st.b32 [${0}], 0;", "l"(ptr %p)
  ; CHECK: check: {{.*}} @!p st.b32
  call void asm sideeffect "{ .reg .pred p; setp.eq.s32 p, $1, 0; @!p st.b32 [$0], 0; }", "l,r"(ptr %p, i32 %n)
  ; CHECK: check: {{.*}} { .reg .b32 t; } @p st.b32
  call void asm sideeffect "{ .reg .pred p; setp.eq.s32 p, $1, 0; { .reg .b32 t; } @p st.b32 [$0], 0; }", "l,r"(ptr %p, i32 %n)
  ; An access ahead of a branch is always made.
  ; CHECK: check: {{.*}} "st.b32 [$0], 0; bra
  call void asm sideeffect "st.b32 [$0], 0; bra END${:uid}; END${:uid}:", "l"(ptr %p)
  ret void
}

define void @opaque(ptr %p, i32 %n) {
  ; It may be skipped, or repeated with another address.
  call void asm sideeffect "bra END; st.b32 [$0], 0; END:", "l"(ptr %p)
  call void asm sideeffect "AGAIN: st.b32 [$0], 0; add.s64 $0, $0, 4; bra AGAIN;", "l"(ptr %p)
  ; The address or the predicate is no longer what was passed in.
  call void asm sideeffect "add.s64 $0, $0, 4; st.b32 [$0], 0;", "l"(ptr %p)
  call void asm sideeffect "{ .reg .pred p; setp.eq.s32 p, $1, 0; not.pred p, p; @p st.b32 [$0], 0; }", "l,r"(ptr %p, i32 %n)
  call void asm sideeffect "{ .reg .pred p; setp.eq.s32 p, $1, 0; } @p st.b32 [$0], 0;", "l,r"(ptr %p, i32 %n)
  ; The modifier negates the offset.
  call void asm sideeffect "st.b32 [$0+${1:n}], 0;", "l,n"(ptr %p, i32 4)
  ; Text that is not PTX at all touches nothing.
  call void asm sideeffect "}}@ @! ; . : :: ${ /* \22 $", ""()
  ret void
}

; CHECK: total for this file's 0 kernels: 6 checked {{.*}} 6 unchecked
