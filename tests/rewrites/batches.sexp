; Batches over rows, with branches, and shared by a warp.
(warpsat 1)
(target sm_90)

; Eight iterations read ten rows.
; says: 1 loop batched, 14 loads reused
(kernel @three_rows ((%in ptr) (%out ptr) (%n i32))
  (let %column (ptradd %in (add ctaid.y tid.x) i32))
  (var %sum 0)
  (for %i 0 %n
    (let %at (mul %i %n))
    (let %below (add (load i32 (ptradd %column (add %at %n) i32)) (load i32 (ptradd %column (mul (add %i 2) %n) i32))))
    (set %sum (xor (mul %sum 3) (add %below (load i32 (ptradd %column %at i32))))))
  (store (ptradd %out tid.x i32) %sum))

; not: reused
(kernel @rows_of_two_lengths ((%in ptr) (%out ptr) (%n i32) (%m i32))
  (let %column (ptradd %in (add ctaid.y tid.x) i32))
  (var %sum 0)
  (for %i 0 %n
    (let %at (mul %i %n))
    (set %sum (xor (mul %sum 3) (add (load i32 (ptradd %column (add %at %m) i32)) (load i32 (ptradd %column %at i32))))))
  (store (ptradd %out tid.x i32) %sum))

; The test shows that rows do not overlap, so each iteration takes what the one before it stored.
; says: 1 loop batched
; fires: load-forward
(kernel @running_sum_of_rows ((%a ptr) (%n i32) (%pitch i32))
  (for %i 1 %n
    (let %here (ptradd %a (mul %i %pitch) i32))
    (store %here (add (load i32 %here) (load i32 (ptradd %a (mul (sub %i 1) %pitch) i32))))))

; says: 1 loop batched, 2 wide accesses made
; not: reused
(kernel @stores_under_a_condition ((%in ptr) (%out ptr) (%n i32))
  (for %i 0 %n
    (let %value (load i32 (ptradd %in %i i32)))
    (when (sgt %value 9) (store (ptradd %out %i i32) %value))))

; says: 8 loads issued ahead of a branch
(kernel @loads_under_a_condition ((%mask ptr) (%in ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n
    (when (ne (load i32 (ptradd %mask %i i32)) 0) (set %sum (add %sum (load i32 (ptradd %in %i i32))))))
  (store %out %sum))

; Only the first iteration's condition is known at the top of a batch.
; says: 1 load issued ahead of a branch
(kernel @condition_on_the_sum ((%in ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n (when (slt %sum 99) (set %sum (add %sum (load i32 (ptradd %in %i i32))))))
  (store %out %sum))

; says: 1 loop batched
; not: issued ahead
(kernel @gather_after_a_store ((%index ptr) (%a ptr) (%n i32))
  (for %i 0 %n
    (let %at (load i32 (ptradd %index %i i32)))
    (when (ult %at 8)
      (store (ptradd %a %i i32) 1)
      (store (ptradd %a (add %i 1) i32) (load i32 (ptradd %a %at i32))))))

; says: 1 batch shared by a warp
(kernel @columns_times_a_vector ((%a ptr) (%x ptr) (%out ptr) (%n i32))
  (var %sum (f64 0.0))
  (for %i 0 %n
    (set %sum (fadd %sum (fmul (load f64 (ptradd %a (add (mul %i %n) tid.x) f64)) (load f64 (ptradd %x %i f64))))))
  (store (ptradd %out tid.x f64) %sum))

; not: shared by a warp
(kernel @columns_times_columns ((%a ptr) (%x ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n
    (let %at (add (mul %i %n) tid.x))
    (set %sum (add %sum (mul (load i32 (ptradd %a %at i32)) (load i32 (ptradd %x %at i32))))))
  (store (ptradd %out tid.x i32) %sum))

; A grid of two dimensions has warps enough.
; not: shared by a warp
(kernel @many_vectors ((%a ptr) (%x ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n
    (let %factor (load i32 (ptradd %x (add (mul ctaid.y %n) %i) i32)))
    (set %sum (add %sum (mul (load i32 (ptradd %a (add (mul %i %n) tid.x) i32)) %factor))))
  (store (ptradd %out tid.x i32) %sum))

; A producer that unrolls an odd count by two leaves the exit in the middle.
; says: 1 loop batched
(kernel @exit_in_the_middle ((%in ptr) (%out ptr) (%n i32))
  (jump ^first)
  (block ^first
    (let %i (phi i32 (^entry 0) (^second %next)))
    (let %value (load i32 (ptradd %in %i i32)))
    (store (ptradd %out %i i32) %value)
    (let %odd (add %i 1))
    (branch (sge %odd %n) ^done ^second))
  (block ^second
    (store (ptradd %out %odd i32) (add %value (load i32 (ptradd %in %odd i32))))
    (let %next (add %i 2))
    (jump ^first))
  (block ^done
    (store (ptradd %out -1 i32) %value)
    (return)))

; Each lane loads one of an iteration's two parts.
; says: 1 batch shared by a warp
(kernel @unrolled_vector ((%a ptr) (%x ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n
    (let %at (ptradd %x (mul %i 8) i32))
    (let %factor (add (mul (load i32 (ptradd %at 1 i32)) 3) (load i32 (ptradd %at 5 i32))))
    (set %sum (add (mul %sum %factor) (load i32 (ptradd %a (add (mul %i %n) tid.x) i32)))))
  (store (ptradd %out tid.x i32) %sum))

; Blocks that wait for each other have to stay resident together.
; says: 1 loop batched
; not: up to 64 registers
(kernel @waits_for_the_grid ((%a ptr) (%flag ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n (set %sum (add %sum (load i32 (ptradd %a (add (mul %i %n) tid.x) i32)))))
  (store (ptradd %out tid.x i32) (add %sum (load i32 %flag :volatile))))

; says: up to 64 registers
(kernel @waits_for_nobody ((%a ptr) (%flag ptr) (%out ptr) (%n i32))
  (var %sum 0)
  (for %i 0 %n (set %sum (add %sum (load i32 (ptradd %a (add (mul %i %n) tid.x) i32)))))
  (store (ptradd %out tid.x i32) (add %sum (load i32 %flag))))

; says: 1 loop batched
(kernel @inner_loop_along_a_row ((%a ptr) (%out ptr) (%n i32))
  (for %k 0 %n
    (var %sum 0)
    (for %i 0 %n (set %sum (add %sum (mul %k (load i32 (ptradd %a (add (mul tid.x %n) %i) i32))))))
    (store (ptradd %out (add (mul %k %n) tid.x) i32) %sum)))

; not: batched
(kernel @inner_loop_over_taps ((%a ptr) (%out ptr) (%n i32))
  (for %k 0 %n
    (var %sum 0)
    (for %i 0 %n (set %sum (add %sum (mul %k (load i32 (ptradd %a (add tid.x %i) i32))))))
    (store (ptradd %out (add (mul %k %n) tid.x) i32) %sum)))

; says: 1 loop batched
(kernel @xor_that_subtracts ((%a ptr) (%b ptr) (%n i32))
  (for %i 0 %n (store (ptradd %b %i i32) (load i32 (ptradd %a (add %n (xor (shl %i 1) -2)) i32)))))

; not: batched
(kernel @xor_that_swaps_neighbours ((%a ptr) (%b ptr) (%n i32))
  (for %i 0 %n (store (ptradd %b %i i32) (load i32 (ptradd %a (add %n (xor %i -2)) i32)))))

; A stack slot has the same address in every lane.
; says: 1 loop batched
; not: shared by a warp
(kernel @columns_times_a_vector_of_its_own ((%a ptr) (%x ptr) (%out ptr) (%n i32))
  (let %own (alloca (array 64 f64)))
  (for %i 0 64 (store (ptradd %own %i f64) (sitofp f64 tid.x)))
  (let %vector (select (slt %n 64) %own %x))
  (var %sum (f64 0.0))
  (for %i 0 %n
    (set %sum (fadd %sum (fmul (load f64 (ptradd %a (add (mul %i %n) tid.x) f64)) (load f64 (ptradd %vector %i f64))))))
  (store (ptradd %out tid.x f64) %sum))
