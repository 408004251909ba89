; Hoisting, speculation, promotion and guards. A clock or a volatile access keeps a loop from getting a guard.
(warpsat 1)
(shared @tile (array 64 i32))
(declare @unknown () void)

; fires: load-hoist
; says: 1 load hoisted
(kernel @invariant ((%in ptr :noalias) (%out ptr) (%n i32))
  (for %i 0 %n (store (ptradd %out %i i32) (load i32 %in)))
  (store %in 0))

; never: load-hoist
(kernel @clobbered ((%in ptr) (%out ptr) (%n i32))
  (for %i 0 %n (store (ptradd %out %i i32) (load i32 %in) :volatile)))

; The next iteration's element is the one that this iteration clears.
; never: load-hoist
(kernel @written_by_the_last_iteration ((%a ptr) (%out ptr :noalias) (%n i32))
  (var %sum 0)
  (for %i 0 %n
    (set %sum (add %sum (load i32 (ptradd %a %i i32))))
    (store (ptradd %a (add %i 1) i32) 0))
  (store %out %sum))

; fires: load-pre-loop store-sink
; says: 1 store moved out of a loop
(kernel @accumulator ((%in ptr :noalias) (%sum ptr) (%n i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (load i32 (ptradd %in %i i32))))))

; never: load-pre-loop store-sink
(kernel @one_element_each ((%a ptr) (%n i32))
  (for %i 0 %n (store (ptradd %a %i i32) (add (load i32 (ptradd %a %i i32)) 1))))

; says: 2 stores moved out of a loop
(kernel @nest ((%in ptr :noalias) (%sum ptr))
  (for %i 0 8 (for %j 0 8 (store %sum (add (load i32 %sum) (load i32 (ptradd %in (add %i %j) i32)))))))

; fires: store-sink
; says: 1 load merged at a join
(kernel @conditional_accumulator ((%in ptr :noalias) (%sum ptr) (%n i32))
  (store %sum 0)
  (for %i 0 %n
    (let %x (load i32 (ptradd %in %i i32)))
    (when (sgt %x 0) (store %sum (add (load i32 %sum) %x)))))

; never: store-sink
(kernel @read_in_loop ((%in ptr) (%last ptr) (%out ptr :noalias) (%n i32))
  (var %at 0)
  (for %i 0 %n (store %last %i) (set %at (load i32 (ptradd %in %at i32) (:align 1))))
  (store %out %at))

; never: store-sink
(kernel @written_in_loop ((%p ptr) (%n i32))
  (for %i 0 %n (store %p %i) (store (ptradd %p (mul %i %i) i32) 7)))

; never: store-sink
(kernel @published_in_loop ((%p ptr :noalias) (%flag ptr) (%n i32))
  (for %i 0 %n (store %p %i) (store %flag %i :release :device)))

; not: hoisted
(kernel @conditional_load ((%in ptr :noalias) (%out ptr) (%n i32))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (load i32 %in)))))

; says: 1 load hoisted
(kernel @dereferenceable ((%in ptr :noalias (:dereferenceable 8) (:align 4)) (%out ptr) (%n i32))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (load i32 (ptradd %in 4))))))

; not: load hoisted
(kernel @past_the_end ((%in ptr :noalias (:dereferenceable 8) (:align 4)) (%out ptr) (%n i32))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (load i32 (ptradd %in 8))))))

; not: load hoisted
(kernel @may_be_misaligned ((%in ptr :noalias (:dereferenceable 8) (:align 2)) (%out ptr) (%n i32))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (load i32 %in)))))

; not: load hoisted
(kernel @after_a_call ((%in ptr :noalias :readonly) (%out ptr) (%n i32))
  (for %i 0 %n (call @unknown) (store (ptradd %out %i i32) (load i32 %in))))

; not: load hoisted
(kernel @after_a_wait ((%in ptr :noalias) (%out ptr) (%n i32))
  (for %i 0 %n
    (while (eq (load i32 (ptradd %out -1 i32) :volatile) %i))
    (store (ptradd %out %i i32) (load i32 %in))))

; says: 1 value hoisted
(kernel @safe_divisor ((%out ptr) (%n i32) (%x i32) (%y i32 :noundef))
  (let %d (or %y 1))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (udiv %x %d)))))

; not: hoisted
(kernel @divisor_may_be_zero ((%out ptr) (%n i32) (%x i32) (%y i32 :noundef))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (udiv %x %y)))))

; not: hoisted
(kernel @divisor_may_be_minus_one ((%out ptr) (%n i32) (%x i32) (%y i32 :noundef))
  (let %d (or %y 1))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (sdiv %x %d)))))

; not: hoisted
(kernel @divisor_may_be_poison ((%out ptr) (%n i32) (%x i32) (%y i32))
  (let %d (or %y 1))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (udiv %x %d)))))

; says: 1 loop guarded, 1 store moved out of a loop
(kernel @guarded_accumulator ((%in ptr) (%sum ptr) (%n i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (load i32 (ptradd %in %i i32))))))

; says: 1 loop guarded, 1 store moved out of a loop
(kernel @guarded_downwards ((%in ptr) (%sum ptr) (%n i64) (%stride i64))
  (var %i %n)
  (while (sgt %i 0)
    (store %sum (fadd (load f64 %sum) (load f64 (ptradd %in (mul %i %stride) f64))))
    (set %i (sub %i 1))))

; The guard compares %scale with %out. It says nothing about %in and %out.
; says: 1 loop guarded
; not: reused
(kernel @guarded_pair_only ((%scale ptr) (%in ptr) (%out ptr) (%copy ptr) (%n i32))
  (for %i 0 %n
    (store (ptradd %copy %i i32) (load i32 %scale))
    (store (ptradd %out %i i32) 7)
    (when (eq %i 99) (break))
    (store (ptradd %out (add %i %n) i32) (load i32 (ptradd %copy %i i32)))))

; not: guarded
(kernel @barrier_in_loop ((%in ptr) (%sum ptr) (%n i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (load i32 (ptradd %in %i i32)))) (barrier)))

; not: guarded
(kernel @marker_in_loop ((%in ptr) (%sum ptr) (%n i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (load i32 (ptradd %in %i i32)))) (asm void "// marker" "" :sideeffect)))

; not: guarded
(kernel @vote_in_loop ((%in ptr) (%sum ptr) (%n i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (xor (intrinsic i32 @llvm.nvvm.vote.ballot.sync -1 (trunc i1 %i)) (load i32 (ptradd %in %i i32)))))))

; not: guarded
(kernel @too_short_to_pay ((%in ptr) (%sum ptr) (%n i32))
  (for %i 0 (and %n 3) (store %sum (add (load i32 %sum) (load i32 (ptradd %in %i i32))))))

; says: 1 loop replaced by a formula
(kernel @only_counts ((%out ptr) (%n i32) (%x i32))
  (var %sum 0)
  (for %i 0 %n (set %sum (add %sum %x)))
  (store %out %sum))

; not: formula
(kernel @counts_in_steps ((%out ptr) (%n i32) (%x i32))
  (var %sum 0)
  (for %i 0 %n (:step 2) (set %sum (add %sum %x)))
  (store %out %sum))

; never: store-sink
(kernel @fills ((%a ptr) (%n i32))
  (for %i 0 %n (store (ptradd %a %i i32) 1)))

; says: 1 value hoisted
(kernel @divisor_tested_before ((%out ptr) (%n i32) (%x i32) (%y i32))
  (when (ne %y 0) (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (udiv %x %y))))))

; says: 1 value hoisted
(kernel @divisor_at_least_one ((%out ptr) (%n i32) (%x i32) (%y i32 :noundef))
  (let %d (umax %y 1))
  (for %i 0 %n (when (trunc i1 %i) (store (ptradd %out %i i32) (udiv %x %d)))))

; The first guard frees the bound, and only then does the second have ranges to test.
; says: 2 loops guarded
; says: 1 store moved out of a loop
(kernel @bound_in_memory ((%end ptr) (%x ptr) (%y ptr))
  (var %i 0)
  (while (slt %i (load i32 %end))
    (store %y (add (load i32 %y) (load i32 (ptradd %x %i i32))))
    (set %i (add %i 1))))

; not: store moved
(kernel @bound_that_moves ((%end ptr) (%x ptr) (%y ptr))
  (var %i 0)
  (while (slt %i (load i32 (ptradd %end %i i32)))
    (store %y (add (load i32 %y) (load i32 (ptradd %x %i i32))))
    (set %i (add %i 1))))
