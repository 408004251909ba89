; Code that races by the rules, and works with other compilers. Each twin has nothing to wait for.
(warpsat 1)
(target sm_90)
(shared @tile (array 1024 i32))
(shared @other (array 1024 i32))
(shared @flag i32)
(variable @go i32)
(variable @data (array 1024 i32))
(declare @llvm.nvvm.nanosleep ((%time i32)) void)

; not: load
(kernel @sleeps_on_a_plain_flag ((%flag ptr) (%out ptr :noalias))
  (while (eq (load i32 %flag) 0) (call @llvm.nvvm.nanosleep 100))
  (store %out 1))

; not: load
(kernel @meets_on_a_plain_flag ((%flag ptr) (%out ptr :noalias))
  (while (eq (load i32 %flag) 0) (barrier))
  (store %out 1))

; says: 1 load reused
(kernel @sleeps_a_loaded_number_of_times ((%count ptr))
  (var %i 0)
  (while (slt %i (load i32 %count)) (call @llvm.nvvm.nanosleep 100) (set %i (add %i 1))))

; not: guarded
(kernel @searches_until_any_thread_finds ((%found ptr) (%tries ptr) (%n i32))
  (var %i 0)
  (while (and (slt %i %n) (eq (load i32 %found) 0))
    (store (ptradd %tries tid.x i32) (add (load i32 (ptradd %tries tid.x i32)) 1))
    (set %i (add %i 1))))

; says: guarded
(kernel @searches_until_its_own_word_is_set ((%found ptr) (%tries ptr) (%n i32))
  (var %i 0)
  (while (and (slt %i %n) (eq (load i32 (ptradd %found tid.x i32)) 0))
    (store (ptradd %tries tid.x i32) (add (load i32 (ptradd %tries tid.x i32)) 1))
    (set %i (add %i 1))))

; not: load
; not: store moved
(kernel @lock_with_no_fence ((%n i32))
  (for %i 0 %n
    (while (ne (atomic xchg @flag 1 :relaxed :device) 0))
    (store @tile (add (load i32 @tile) 1))
    (atomic xchg @flag 0 :relaxed :device))
  (barrier)
  (atomic add @other (load i32 @tile) :relaxed :block))

; says: load hoisted
(kernel @queue_of_work ((%next ptr :noalias) (%scale ptr :noalias) (%out ptr :noalias))
  (var %item 0)
  (while (slt %item 100)
    (store (ptradd %out %item i32) (load i32 %scale))
    (set %item (atomic add %next 1 :relaxed :device))))

; not: unclobbered
(kernel @data_behind_a_volatile_flag ((%out ptr :noalias))
  (if (eq tid.x 0) (then (while (eq (load i32 @go :volatile) 0))))
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 (ptradd @data tid.x i32))))

; not: guarded
; not: batched
(kernel @barrier_of_the_grid ((%arrived ptr) (%a ptr) (%out ptr) (%n i32))
  (let %sum (ptradd %out tid.x i32))
  (for %i 0 %n (store %sum (add (load i32 %sum) (load i32 (ptradd %a %i i32)))))
  (atomic add %arrived 1 :relaxed :device)
  (while (slt (atomic add %arrived 0 :relaxed :device) %n)))

; not: narrowed
(kernel @count_before_a_fence ((%count ptr) (%data ptr) (%out ptr))
  (let %n (load i32 %count))
  (fence :seq_cst :device)
  (store %out (load i32 (ptradd %data %n i32))))

; not: narrowed
(kernel @flag_by_way_of_shared_memory ((%flag ptr) (%data ptr) (%out ptr))
  (if (eq tid.x 0) (then (store @flag (load i32 %flag))))
  (barrier)
  (if (ne (load i32 @flag) 0) (then (fence :seq_cst :device) (store (ptradd %out tid.x i32) (load i32 %data)))))

; never: load-over-own-barrier
(kernel @winner_of_each_row ((%out ptr))
  (store (ptradd @tile tid.y i32) tid.x)
  (barrier)
  (store (ptradd %out tid.y i32) (load i32 (ptradd @tile tid.y i32))))

; never: load-over-own-barrier
(kernel @winner_of_each_key ((%keys ptr) (%out ptr))
  (let %word (ptradd @tile (add (load i32 (ptradd %keys tid.x i32)) tid.x) i32))
  (store %word tid.x)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 %word)))

; fires: load-over-own-barrier
(kernel @own_word_in_two_dimensions ((%out ptr))
  (let %index (add (mul tid.y ntid.x) tid.x))
  (store (ptradd @tile %index i32) tid.x)
  (barrier)
  (store (ptradd %out %index i32) (load i32 (ptradd @tile %index i32))))

; not: guarded
(kernel @scan_in_one_warp ((%out ptr) (%n i32))
  (let %own (ptradd @tile (add tid.x 32) i32))
  (for %i 1 %n (store %own (add (load i32 %own) (load i32 (ptradd %own (sub 0 %i) i32)))))
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @tile)))

; says: 1 store moved out of a loop
(kernel @sum_from_another_array ((%out ptr) (%n i32))
  (let %own (ptradd @tile tid.x i32))
  (for %i 1 %n (store %own (add (load i32 %own) (load i32 (ptradd @other %i i32)))))
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @tile)))

; not: load
(kernel @warps_one_barrier_apart ((%out ptr))
  (let %first (load i32 @tile))
  (if (uge tid.x 32) (then (barrier)))
  (barrier)
  (let %second (load i32 @tile))
  (if (ult tid.x 32) (then (store @tile 1) (barrier)) (else (store %out (add %first %second)))))
