; Barriers, fences and atomics.
(warpsat 1)
(target sm_90)
(shared @tile (array 1024 i32))
(shared @second (array 1024 i32))
(shared @count i32)
(declare @unknown () void)

; fires: barrier-needless
; says: 1 barrier removed
(kernel @back_to_back ((%out ptr))
  (store (ptradd @tile tid.x i32) tid.x)
  (barrier)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @tile)))

; says: 1 barrier removed
(kernel @different_tiles ((%out ptr))
  (store (ptradd @tile tid.x i32) tid.x)
  (barrier)
  (store (ptradd @second tid.x i32) tid.x)
  (barrier)
  (store (ptradd %out tid.x i32) (add (load i32 @tile) (load i32 @second))))

; never: barrier-needless
(kernel @read_then_overwritten ((%out ptr))
  (store (ptradd @tile tid.x i32) tid.x)
  (barrier)
  (let %x (load i32 @tile))
  (barrier)
  (store (ptradd @tile tid.x i32) 0)
  (barrier)
  (store (ptradd %out tid.x i32) (add %x (load i32 @tile))))

; The barrier makes thread 0's release cover the other threads' stores.
; never: barrier-needless
(kernel @publishes_for_the_block ((%data ptr :noalias) (%flag ptr :noalias))
  (store (ptradd %data tid.x i32) 1)
  (barrier)
  (when (eq tid.x 0) (store %flag 1 :release :device)))

; never: barrier-needless
(kernel @timed ((%out ptr))
  (let %start (intrinsic i32 @llvm.nvvm.read.ptx.sreg.clock))
  (barrier)
  (store (ptradd %out tid.x i32) (sub (intrinsic i32 @llvm.nvvm.read.ptx.sreg.clock) %start)))

; fires: fence-covered
; says: 1 fence removed
(kernel @twice ((%data ptr) (%flag ptr))
  (store (ptradd %data tid.x i32) 1)
  (intrinsic void @llvm.nvvm.membar.gl)
  (intrinsic void @llvm.nvvm.membar.gl)
  (store %flag 1 :volatile))

; never: fence-covered fence-absorb
(kernel @neither_covers ((%data ptr) (%flag ptr))
  (store (ptradd %data tid.x i32) 1)
  (fence :release :device)
  (fence :seq_cst :block)
  (store %flag 1 :relaxed :device))

; never: fence-covered fence-absorb fence-narrow
(kernel @access_between ((%data ptr) (%flag ptr))
  (fence :release :device)
  (store (ptradd %data tid.x i32) 1)
  (fence :release :device)
  (store %flag 1 :relaxed :device))

; fires: fence-absorb
; says: 1 fence removed
(kernel @acquire_and_release ((%flag ptr))
  (let %seen (load i32 %flag :relaxed :device))
  (fence :acquire :device)
  (fence :release :device)
  (store (ptradd %flag 4) %seen :relaxed :device))

; fires: fence-narrow atomic-narrow
(kernel @only_the_block_listens ((%out ptr))
  (fence :seq_cst :device)
  (store (ptradd %out tid.x i32) (atomic add @count 1 :relaxed :device)))

; never: fence-narrow
(kernel @plain_flag ((%data ptr :noalias) (%flag ptr :noalias))
  (store %data 1)
  (fence :seq_cst :device)
  (store %flag 1))

; never: atomic-narrow
(kernel @global_counter ((%total ptr))
  (atomic add %total 1 :relaxed :device))

; never: atomic-narrow
(kernel @cluster_may_join ()
  (call @unknown)
  (atomic add @count 1 :relaxed :cluster))

; fires: atomic-combine
(kernel @combined ((%in ptr :noalias) (%total ptr) (%n i32))
  (for %i 0 %n
    (let %x (load i32 (ptradd %in %i i32)))
    (when (sgt %x 0) (atomic umax %total %x :relaxed :device))))

; says: 1 loop guarded, 1 atomic combined
(kernel @combined_behind_a_guard ((%in ptr) (%total ptr) (%n i32))
  (for %i tid.x %n (:step ntid.x) (atomic add %total (load i32 (ptradd %in %i i32)) :relaxed :device)))

; never: atomic-combine
(kernel @result_used ((%total ptr :noalias) (%out ptr) (%n i32))
  (for %i 0 %n (store (ptradd %out %i i32) (atomic add %total 1 :relaxed :device))))

; never: atomic-combine
(kernel @floats ((%total ptr) (%n i32))
  (for %i 0 %n (atomic fadd %total 0.1 :relaxed :device)))

; never: atomic-combine
(kernel @releases ((%total ptr) (%n i32))
  (for %i 0 %n (atomic add %total 1 :release :device)))

; never: atomic-combine
(kernel @may_never_end ((%total ptr) (%n i32))
  (var %x %n)
  (while (ne %x 1) (atomic add %total 1 :relaxed :device) (set %x (mul %x %x))))

; never: atomic-combine
(kernel @polls ((%total ptr :noalias) (%flag ptr :noalias) (%n i32))
  (for %i 0 %n (atomic add %total (load i32 %flag :relaxed :device) :relaxed :device)))

; never: atomic-combine
(kernel @two_updates_of_one_word ((%total ptr) (%n i32))
  (for %i 0 %n (atomic add %total 3 :relaxed :device) (atomic xor %total 5 :relaxed :device)))

; fires: atomic-merge
(kernel @two_in_a_row ((%total ptr) (%x i32) (%y i32))
  (atomic add %total %x :relaxed :device)
  (atomic add %total %y :relaxed :device))

; never: atomic-merge
(kernel @released_between ((%total ptr :noalias) (%flag ptr) (%x i32) (%y i32))
  (atomic add %total %x :relaxed :device)
  (store %flag 1 :release :device)
  (atomic add %total %y :relaxed :device))

; never: barrier-needless
(kernel @warps_with_different_jobs ((%out ptr))
  (if (ult tid.x 32)
    (then (store (ptradd @tile tid.x i32) 1) (barrier))
    (else (barrier) (store (ptradd %out tid.x i32) (load i32 @tile)))))

; not: narrowed
(kernel @waits_in_asm ((%flag ptr) (%out ptr :noalias))
  (while (eq (asm i32 "ld.global.cg.u32 $0, [$1];" "=r,l" %flag) 0))
  (fence :seq_cst :device)
  (store %out (load i32 (ptradd %flag 4))))

; not: narrowed
(kernel @reads_a_neighbour_block ((%theirs (ptr 7)) (%out ptr))
  (store @count (load i32 %theirs) :release :cluster))

; never: barrier-needless
(kernel @jobs_in_two_ifs ((%out ptr))
  (if (ult tid.x 32) (then (barrier) (store (ptradd @tile tid.x i32) 1) (barrier)))
  (if (uge tid.x 32) (then (barrier) (barrier) (store (ptradd %out tid.x i32) (load i32 @tile)))))

; fires: barrier-needless
(kernel @jobs_of_whole_blocks ((%out ptr))
  (if (ult ctaid.x 32) (then (barrier) (store (ptradd @tile tid.x i32) 1) (barrier)))
  (if (uge ctaid.x 32) (then (barrier) (barrier) (store (ptradd %out tid.x i32) (load i32 @tile)))))

; never: barrier-needless
(function @one_warp_s_job ((%out ptr)) void
  (barrier)
  (barrier)
  (store %out (load i32 @tile)))

; not: load reused
; not: narrowed
(kernel @plain_flag_before_a_fence ((%flag ptr) (%data ptr) (%out ptr :noalias))
  (let %old (load i32 %data))
  (if (ne (load i32 %flag) 0) (then (fence :seq_cst :device) (store %out (sub (load i32 %data) %old)))))

; says: 1 load reused
(kernel @no_flag_before_a_fence ((%flag i32) (%data ptr) (%out ptr :noalias))
  (let %old (load i32 %data))
  (if (ne %flag 0) (then (fence :seq_cst :device) (store %out (sub (load i32 %data) %old)))))

; not: load
(kernel @waits_for_a_plain_flag_in_its_block ((%out ptr))
  (if (eq tid.x 0) (then (while (eq (load i32 @count) 0) (fence :seq_cst :block))))
  (if (eq tid.x 32) (then (store @count 1))))
