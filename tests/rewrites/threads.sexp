; Loads across barriers, fences and atomics, and the marks on loads.
(warpsat 1)
(shared @word i32)
(shared @other i32)
(shared @slots (array 1024 i32))
(variable @box i32 0)
(variable @flag i32 0)

; fires: load-over-barrier
; says: 1 load reused
(kernel @barrier_for_other_memory ((%p ptr))
  (let %a (load i32 %p))
  (when (eq tid.x 0) (store @word %a))
  (barrier)
  (store (ptradd %p (add tid.x 1) i32) (add (load i32 @word) (load i32 %p))))

; never: load-over-barrier
(kernel @leader_stores ((%out ptr))
  (when (eq tid.x 0) (store @word 7))
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @word)))

; never: load-over-barrier barrier-needless
(kernel @leader_stores_and_leaves ((%out ptr))
  (branch (ne tid.x 0) ^stay ^leave)
  (block ^stay
    (barrier)
    (store (ptradd %out tid.x i32) (load i32 @word))
    (return))
  (block ^leave
    (store @word 7)
    (return)))

; never: load-over-barrier barrier-needless
(function @in_a_device_function ((%p ptr)) i32 :noinline
  (let %a (load i32 %p))
  (barrier)
  (return (add %a (load i32 %p))))

; fires: load-over-release
; says: 1 load reused
(kernel @release ((%out ptr :noalias))
  (let %a (load i32 @box))
  (fence :release :device)
  (store @flag 1 :relaxed :device)
  (store (ptradd %out tid.x i32) (add %a (load i32 @box))))

; never: load-over-release load-over-fence load-unwritten
; not: reused
(kernel @acquire_by_fence ((%out ptr :noalias))
  (let %a (load i32 @box))
  (let %seen (load i32 @flag :relaxed :device))
  (fence :acquire :device)
  (store (ptradd %out tid.x i32) (add %seen (add %a (load i32 @box)))))

; A fence acquires only through an earlier atomic or volatile read.
; fires: load-over-fence
; says: 1 load reused
(kernel @fence_with_no_poll ((%out ptr :noalias))
  (let %a (load i32 @box))
  (fence :acquire :device)
  (store (ptradd %out tid.x i32) (add %a (load i32 @box))))

; fires: load-over-atomic
; says: 1 load reused
(kernel @relaxed_elsewhere ((%out ptr :noalias))
  (let %a (load i32 @box))
  (let %old (atomic add @flag 1 :relaxed :device))
  (store (ptradd %out tid.x i32) (add %old (add %a (load i32 @box)))))

; never: load-over-atomic
(kernel @acquire_elsewhere ((%out ptr :noalias))
  (let %a (load i32 @box))
  (let %old (atomic add @flag 1 :acquire :device))
  (store (ptradd %out tid.x i32) (add %old (add %a (load i32 @box)))))

; One thread acquires, and the barrier passes on what it saw.
; never: load-over-barrier
(kernel @relayed ((%out ptr :noalias))
  (let %a (load i32 @box))
  (barrier)
  (when (eq tid.x 0) (load i32 @flag :acquire :device))
  (barrier)
  (store (ptradd %out tid.x i32) (add %a (load i32 @box))))

; says: 1 load reused
(kernel @acquire_and_read_only_parameter ((%in ptr :noalias) (%out ptr :noalias))
  (let %a (load i32 %in))
  (load i32 @flag :acquire :device)
  (store (ptradd %out tid.x i32) (add %a (load i32 %in))))

; not: reused
(kernel @acquire_and_written_parameter ((%data ptr :noalias))
  (let %a (load i32 %data))
  (load i32 @flag :acquire :device)
  (store (ptradd %data (add tid.x 1) i32) (add %a (load i32 %data))))

; fires: load-unwritten
; says: 1 load marked
(kernel @read_only ((%in ptr :noalias) (%out ptr))
  (let %first (load i32 %in))
  (store (ptradd %out tid.x i32) 1 :volatile)
  (store (ptradd %out tid.x i32) (add %first (load i32 %in))))

; not: marked
(kernel @written_later ((%in ptr) (%out ptr))
  (store (ptradd %out tid.x i32) (load i32 %in)))

; Once it has seen the flag, another kernel may write the box.
; not: marked
(kernel @handed_over ((%out ptr :noalias))
  (store (ptradd %out tid.x i32) (load i32 @box))
  (store @flag 1 :release :device))

; fires: load-over-own-barrier
; says: 1 load reused
(kernel @own_slot ((%out ptr))
  (store (ptradd @slots tid.x i32) tid.x)
  (barrier)
  (store (ptradd %out tid.x i32) (add (load i32 @slots) (load i32 (ptradd @slots tid.x i32)))))

; never: load-over-own-barrier
(kernel @own_slot_two_barriers_ago ((%out ptr))
  (store (ptradd @slots tid.x i32) tid.x)
  (barrier)
  (store (ptradd @slots (xor tid.x 1) i32) 7)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 (ptradd @slots tid.x i32))))

; never: load-over-own-barrier
(kernel @whose_store_wins ((%out ptr))
  (store @word tid.x)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 @word)))

; not: marked
(kernel @polled_word ((%out ptr :noalias))
  (when (ne (load i32 @flag :relaxed :device) 0) (store (ptradd %out tid.x i32) (load i32 @flag))))

; says: 1 load hoisted
(kernel @set_up_before_the_first_barrier ((%out ptr) (%n i32))
  (when (eq tid.x 0) (store @word 7))
  (barrier)
  (for %i 0 %n
    (store (ptradd @slots tid.x i32) (add %i (load i32 @word)))
    (barrier)
    (store (ptradd %out tid.x i32) (load i32 @slots) :volatile)
    (barrier)))
