; Loads across stores of the same thread.
(warpsat 1)
(shared @one (array 64 i32))
(shared @two (array 64 i32))

; fires: load-forward
; says: 1 load reused
(kernel @forwarded ((%p ptr) (%out ptr) (%x i32))
  (store %p %x)
  (store %out (load i32 %p)))

; never: load-forward load-forward-bits
(kernel @narrower ((%p ptr) (%out ptr) (%x i32))
  (store %p %x)
  (store %out (load i16 %p)))

; fires: load-forward-bits
; says: 1 load reused
(kernel @reinterpreted ((%p ptr) (%out ptr) (%x i32))
  (store %p %x)
  (store %out (load f32 %p)))

; fires: load-over-store
; says: 1 load reused
(kernel @neighbour ((%p ptr) (%i i32))
  (let %a (load i32 (ptradd %p %i i32)))
  (store (ptradd %p (add %i 1) i32) 7)
  (store %p (add %a (load i32 (ptradd %p %i i32)))))

; never: load-over-store
(kernel @overlapping_neighbour ((%p ptr) (%out ptr))
  (let %a (load i32 %p))
  (store (ptradd %p 2) (i16 7))
  (store %out (add %a (load i32 %p))))

; The index wraps, so the two elements can be one.
; not: reused
(kernel @wrapped_index ((%p ptr) (%i i32))
  (let %here (ptradd %p (zext i64 %i)))
  (let %a (load i8 %here))
  (store (ptradd (ptradd %p (zext i64 (add %i 1))) (i64 4294967295)) (i8 7))
  (store %p (add %a (load i8 %here))))

; says: 1 load reused
(kernel @other_field ((%p ptr) (%i i32) (%j i32))
  (let %a (load i32 (ptradd %p %i 8)))
  (store (ptradd (ptradd %p %j 8) 4) 7)
  (store %p (add %a (load i32 (ptradd %p %i 8)))))

; not: reused
(kernel @other_element ((%p ptr) (%i i32) (%j i32))
  (let %a (load i32 (ptradd %p %i 8)))
  (store (ptradd %p %j 8) 7)
  (store %p (add %a (load i32 (ptradd %p %i 8)))))

; not: reused
(kernel @two_parameters ((%p ptr) (%q ptr))
  (let %a (load i32 %p))
  (store %q 7)
  (store %p (add %a (load i32 %p))))

; says: 1 load reused
(kernel @restricted ((%p ptr :noalias) (%q ptr))
  (let %a (load i32 %p))
  (store %q 7)
  (store %p (add %a (load i32 %p))))

; says: 1 load reused
(kernel @two_variables ((%out ptr) (%i i32))
  (let %a (load i32 (ptradd @one %i i32)))
  (store (ptradd @two tid.x i32) 7 :volatile)
  (store %out (add %a (load i32 (ptradd @one %i i32)))))

; not: reused
(kernel @loaded_pointer ((%p ptr) (%table ptr))
  (let %q (load ptr %table))
  (let %a (load i32 %p))
  (store %q 7)
  (store %p (add %a (load i32 %p))))

; says: 1 load reused
(kernel @loaded_pointer_restricted ((%p ptr :noalias) (%table ptr))
  (let %q (load ptr %table))
  (let %a (load i32 %p))
  (store %q 7)
  (store %p (add %a (load i32 %p))))

; not: reused
(kernel @escaped ((%p ptr :noalias) (%table ptr) (%i i32))
  (store %table %p)
  (let %q (load ptr (ptradd %table %i 8)))
  (let %a (load i32 %p))
  (store %q 7)
  (store %p (add %a (load i32 %p))))

; fires: load-over-call
; says: 1 load reused
(kernel @past_memset ((%p ptr))
  (let %a (load i32 %p))
  (intrinsic void @llvm.memset.p0.i64 (ptradd %p 4) (i8 0) (i64 8) false)
  (store %p (add %a (load i32 %p))))

; never: load-over-call
(kernel @into_memset ((%p ptr))
  (let %a (load i32 (ptradd %p 8)))
  (intrinsic void @llvm.memset.p0.i64 (ptradd %p 4) (i8 0) (i64 8) false)
  (store %p (add %a (load i32 (ptradd %p 8)))))

; says: 1 load reused
(kernel @past_comment ((%p ptr))
  (let %a (load i32 %p))
  (asm void "// marker" "" :sideeffect)
  (store %p (add %a (load i32 %p))))

; not: reused
(kernel @past_clobber ((%p ptr))
  (let %a (load i32 %p))
  (asm void "" "~{memory}" :sideeffect)
  (store %p (add %a (load i32 %p))))

; fires: load-over-join
; says: 1 load reused
(kernel @past_arm ((%p ptr) (%c i1))
  (let %a (load i32 %p))
  (when %c (store (ptradd %p 4) 7))
  (store %p (add %a (load i32 %p))))

; The edge around the store still has the value.
; never: load-over-join
; fires: load-pre
; says: 1 load merged at a join
(kernel @clobbered_in_arm ((%p ptr) (%q ptr) (%c i1))
  (let %a (load i32 %p))
  (when %c (store %q 7))
  (store %p (add %a (load i32 %p))))

; never: load-pre
(kernel @known_on_no_edge ((%p ptr) (%q ptr) (%out ptr) (%c i1))
  (when %c (store %q 7))
  (store %out (load i32 %p)))

; The other edge may only get a load that would have run anyway.
; not: merged
(kernel @not_always_needed ((%p ptr) (%out ptr) (%c i1) (%d i1))
  (when %c (store %out (load i32 %p)) (store %p 1))
  (when %d (store %out (load i32 %p))))

; fires: phi-same
(kernel @same_on_both_edges ((%out ptr) (%x i32) (%c i1))
  (var %v %x)
  (when %c (store %out 1 :volatile) (set %v (xor %x 0)))
  (store %out %v))

; never: phi-same
(kernel @other_on_one_edge ((%out ptr) (%x i32) (%c i1))
  (var %v %x)
  (when %c (store %out 1 :volatile) (set %v (xor %x 1)))
  (store %out %v))
