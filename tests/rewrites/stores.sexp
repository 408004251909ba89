; Stores that need not run, and what a branch shows.
(warpsat 1)
(shared @unread i32)
(shared @read (array 64 i32))

; fires: store-overwritten
(kernel @overwritten ((%p ptr) (%c i1))
  (store %p 1)
  (if %c (then (store %p 2)) (else (store %p 3))))

; never: store-overwritten
(kernel @overwritten_on_one_path ((%p ptr) (%c i1))
  (store %p 1)
  (when %c (store %p 2)))

; never: store-overwritten
(kernel @overwritten_in_part ((%p ptr))
  (store %p 1)
  (store %p (i8 2)))

; never: store-overwritten
(kernel @read_between ((%p ptr) (%q ptr))
  (store %p 1)
  (store %p (add (load i32 %q) 1)))

; never: store-overwritten
(kernel @published_between ((%p ptr :noalias) (%flag ptr))
  (store %p 1)
  (store %flag 1 :release :device)
  (store %p 2))

; fires: store-unread
(kernel @nobody_reads ((%out ptr))
  (store @unread 1)
  (store %out (load i32 @read)))

; never: store-unread
(kernel @another_thread_reads ((%out ptr))
  (store (ptradd @read tid.x i32) 1)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @read)))

; fires: store-unchanged
(kernel @stored_back ((%p ptr))
  (let %x (load i32 %p))
  (store (ptradd %p 4) 1)
  (store %p %x))

; never: store-unchanged
(kernel @restored ((%p ptr) (%q ptr))
  (let %x (load i32 %p))
  (store %q 1)
  (store %p %x))

; Each makes the other needless, and one has to stay.
; says: 1 store removed
(kernel @stored_twice ((%p ptr) (%x i32))
  (store %p %x)
  (store %p %x))

; fires: udiv-to-shift
(kernel @known_in_arm ((%out ptr) (%x i32) (%y i32))
  (when (eq %y 8) (store %out (udiv %x %y))))

; never: udiv-to-shift
(kernel @unknown_after_arm ((%out ptr) (%x i32) (%y i32))
  (when (eq %y 8) (store (ptradd %out 4) 1))
  (store %out (udiv %x %y)))

; says: 1 use decided by a branch
(kernel @implied_range ((%out ptr) (%x i32))
  (when (ult %x 10) (store %out (slt %x 100))))

; not: decided
(kernel @signed_says_little_of_unsigned ((%out ptr) (%x i32) (%y i32))
  (when (slt %x 10) (store %out (ult %x 100)))
  (when (slt %x %y) (store (ptradd %out 4) (ult %x %y))))

; fires: udiv-to-shift
(kernel @not_negative_in_arm ((%out ptr) (%x i32))
  (when (sgt %x 0) (store %out (sdiv %x 8))))

; never: udiv-to-shift
(kernel @may_be_negative_in_arm ((%out ptr) (%x i32))
  (when (sgt %x -2) (store %out (sdiv %x 8))))

; fires: store-merge
; says: 1 store removed
(kernel @both_arms ((%p ptr) (%c i1))
  (if %c (then (store %p 2)) (else (store %p 3))))

; fires: store-merge
; says: 2 stores removed
(kernel @two_in_both_arms_that_may_overlap ((%p ptr) (%q ptr) (%c i1))
  (if %c (then (store %p 2) (store %q 4)) (else (store %p 3) (store %q 5))))

; never: store-merge
(kernel @read_back_in_one_arm ((%p ptr) (%q ptr) (%out ptr :noalias) (%c i1))
  (if %c (then (store %p 2)) (else (store %p 3) (store %out (load i32 %q)))))

; not: kept
(kernel @either_zero_will_do ((%out ptr))
  (store %out (fadd -0.0 0.0 :nsz)))
