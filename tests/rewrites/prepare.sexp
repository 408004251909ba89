; Inlining and stack slots.
(warpsat 1)
(declare @unknown ((%p ptr)) void)

(function @twice ((%x i32)) i32 (return (add %x %x)))
(function @marked () void (asm void "// region" "" :sideeffect))
(function @kept ((%x i32)) i32 :noinline (return (mul %x %x)))
(function @endless ((%x i32)) i32 (return (call @endless %x)))

; says: 2 calls inlined
(kernel @small ((%out ptr) (%x i32))
  (store %out (call @twice (call @twice %x))))

; Two copies of the function would be two markers.
; not: inlined
(kernel @with_marker ((%c i1))
  (if %c (then (call @marked)) (else (call @marked))))

; not: inlined
; fires: sub-self
(kernel @pure_but_not_inlined ((%out ptr) (%x i32))
  (store %out (sub (call @kept %x) (call @kept %x))))

; says: 1 call inlined
(kernel @recursion ((%out ptr) (%x i32))
  (store %out (call @endless %x)))

; says: 1 stack slot kept in registers
(kernel @fields ((%out ptr) (%x i32) (%c i1))
  (let %pair (alloca (array 2 i32)))
  (store %pair %x)
  (store (ptradd %pair 4) 1)
  (when %c (store (ptradd %pair 4) 2))
  (store %out (add (load i32 %pair) (load i32 (ptradd %pair 4)))))

; not: stack slot
(kernel @overlapping_fields ((%out ptr) (%x i32))
  (let %word (alloca i32))
  (store %word %x)
  (store %out (load i8 (ptradd %word 1))))

; not: stack slot
; never: load-forward
(kernel @address_taken ((%out ptr))
  (let %word (alloca i32))
  (store %word 1)
  (call @unknown %word)
  (store %out (load i32 %word)))

; says: 2 inline asms lifted
; says: 1 load reused
(kernel @plain_asm ((%p ptr))
  (let %first (asm i32 "ld.global.u32 $0, [$1+4];" "=r,l" %p))
  (let %second (asm i32 "{ .reg .u64 at; add.u64 at, $1, 4; ld.global.u32 $0, [at]; }" "=r,l" %p))
  (store %p (mul %first %second)))

; not: lifted
(kernel @asm_that_has_to_stay ((%p ptr) (%x i32))
  (let %volatile (asm i32 "ld.global.u32 $0, [$1];" "=r,l" %p :sideeffect))
  (let %fenced (asm i32 "ld.global.u32 $0, [$1];" "=r,l,~{memory}" %p))
  (let %streamed (asm i32 "ld.global.cs.u32 $0, [$1];" "=r,l" %p))
  (let %declaring (asm i32 ".reg .u32 kept; add.u32 kept, $1, 1; mov.u32 $0, kept;" "=r,r" %x))
  (store %p (add (add %volatile %fenced) (add %streamed %declaring))))
