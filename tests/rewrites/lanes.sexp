; Cross-lane operations, clocks and special registers.
(warpsat 1)

(function @active () i32 :noinline
  (return (intrinsic i32 @llvm.nvvm.activemask)))

; fires: lanes-into-arm
; says: 1 cross-lane operation merged
(kernel @uniform_arm ((%out ptr) (%n i32))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when (ult ctaid.x %n) (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask)))))

; never: lanes-into-arm
(kernel @divergent_arm ((%out ptr) (%n i32))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when (ult tid.x %n) (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask)))))

; says: 1 cross-lane operation merged
(kernel @helper_in_uniform_arm ((%out ptr) (%n i32))
  (let %a (call @active))
  (when (ult ctaid.x %n) (store (ptradd %out tid.x i32) (add %a (call @active)))))

; not: merged
(kernel @helper_in_divergent_arm ((%out ptr) (%n i32))
  (let %a (call @active))
  (when (ult tid.x %n) (store (ptradd %out tid.x i32) (add %a (call @active)))))

; says: 1 cross-lane operation merged
(kernel @asm_twice ((%out ptr))
  (store (ptradd %out tid.x i32) (add (asm i32 "activemask.b32 $0;" "=r") (asm i32 "activemask.b32 $0;" "=r"))))

; not: merged
(kernel @asm_in_divergent_arm ((%out ptr) (%n i32))
  (let %a (asm i32 "activemask.b32 $0;" "=r" :not-convergent))
  (when (ult tid.x %n) (store (ptradd %out tid.x i32) (add %a (asm i32 "activemask.b32 $0;" "=r" :not-convergent)))))

; fires: lanes-after-join
; says: 1 cross-lane operation merged
(kernel @after_uniform_arm ((%out ptr) (%c i1))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when %c (store (ptradd %out (add tid.x 1024) i32) 1))
  (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask))))

; never: lanes-after-join
(kernel @after_divergent_arm ((%out ptr) (%n i32))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when (ult tid.x %n) (store (ptradd %out (add tid.x 1024) i32) 1))
  (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask))))

; fires: lanes-into-loop
; says: 1 cross-lane operation merged
(kernel @uniform_loop ((%out ptr))
  (var %sum (intrinsic i32 @llvm.nvvm.activemask))
  (for %i 0 5 (set %sum (add (mul %sum 3) (intrinsic i32 @llvm.nvvm.activemask))))
  (store (ptradd %out tid.x i32) %sum))

; never: lanes-into-loop
(kernel @divergent_loop ((%out ptr))
  (var %sum (intrinsic i32 @llvm.nvvm.activemask))
  (for %i 0 tid.x (set %sum (add (mul %sum 3) (intrinsic i32 @llvm.nvvm.activemask))))
  (store (ptradd %out tid.x i32) %sum))

; not: merged
(kernel @branch_on_divergent_phi ((%out ptr))
  (var %odd 0)
  (when (trunc i1 tid.x) (store (ptradd %out (add tid.x 1024) i32) 1) (set %odd 1))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when (ne %odd 0) (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask)))))

; not: merged
(kernel @branch_on_count_of_divergent_loop ((%out ptr))
  (jump ^loop)
  (block ^loop
    (let %i (phi i32 (^entry 1) (^loop %next)))
    (let %next (mul %i 3))
    (branch (ult %next tid.x) ^loop ^after))
  (block ^after
    (let %a (intrinsic i32 @llvm.nvvm.activemask))
    (when (ugt %next 5) (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask))))
    (return)))

; The pointer is the same in all lanes, and means each lane's own stack.
; not: merged
(kernel @branch_on_private_load ((%out ptr) (%table ptr))
  (let %mine (load (ptr local) %table))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (when (ne (load i32 %mine) 0) (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask)))))

; not: merged
(kernel @regrouped ((%out ptr))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (intrinsic void @llvm.nvvm.bar.warp.sync -1)
  (store (ptradd %out tid.x i32) (add %a (intrinsic i32 @llvm.nvvm.activemask))))

; says: 1 cross-lane operation merged
(kernel @shuffle_twice ((%out ptr))
  (let %a (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 tid.x 1 31))
  (store (ptradd %out tid.x i32) (mul %a (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 tid.x 1 31))))

; Each shuffle pairs with one in the other arm, so two of them stay two.
; not: merged
(kernel @shuffles_pair_across_arms ((%out ptr))
  (var %v 0)
  (if (trunc i1 tid.x)
    (then (set %v (mul (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 tid.x 1 31) (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 tid.x 1 31))))
    (else (set %v (mul (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 tid.x 1 31) (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 5 1 31)))))
  (store (ptradd %out tid.x i32) %v))

; fires: lanes-agree-second
(kernel @shuffle_of_a_constant ((%out ptr))
  (store (ptradd %out tid.x i32) (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 9 1 31)))

; says: no rewrite applied
(kernel @counters ((%out ptr))
  (let %clock (sub (intrinsic i32 @llvm.nvvm.read.ptx.sreg.clock) (intrinsic i32 @llvm.nvvm.read.ptx.sreg.clock)))
  (let %events (sub (intrinsic i32 @llvm.nvvm.read.ptx.sreg.pm0) (intrinsic i32 @llvm.nvvm.read.ptx.sreg.pm0)))
  (let %moved (sub (intrinsic i32 @llvm.nvvm.read.ptx.sreg.smid) (intrinsic i32 @llvm.nvvm.read.ptx.sreg.smid)))
  (let %by_asm (sub (asm i32 "mov.u32 $0, %clock;" "=r") (asm i32 "mov.u32 $0, %clock;" "=r")))
  (store %out (add (add %clock %events) (add %moved %by_asm)) :volatile))

; fires: sub-self
(kernel @constant_register ((%out ptr))
  (store %out (sub (intrinsic i32 @llvm.nvvm.read.ptx.sreg.laneid) (intrinsic i32 @llvm.nvvm.read.ptx.sreg.laneid)) :volatile))

; fires: sub-self
(kernel @last_use_folded ((%out ptr))
  (let %lanes (intrinsic i32 @llvm.nvvm.activemask))
  (store (ptradd %out tid.x i32) (sub %lanes %lanes)))

; The shuffle gathers the lanes that the branch has split.
; not: merged
(kernel @gathered_by_a_shuffle ((%out ptr))
  (when (trunc i1 tid.x) (store (ptradd %out (add tid.x 1024) i32) 1))
  (let %a (intrinsic i32 @llvm.nvvm.activemask))
  (let %b (intrinsic i32 @llvm.nvvm.shfl.sync.bfly.i32 -1 %a 1 31))
  (store (ptradd %out tid.x i32) (add %b (intrinsic i32 @llvm.nvvm.activemask))))

; says: 1 cross-lane operation merged
(kernel @two_votes_of_the_active_lanes ((%out ptr) (%n i32))
  (when (ult tid.x %n)
    (let %lanes (intrinsic i32 @llvm.nvvm.activemask))
    (let %odd (trunc i1 tid.x))
    (let %a (intrinsic i32 @llvm.nvvm.vote.ballot.sync %lanes %odd))
    (store (ptradd %out tid.x i32) (mul %a (intrinsic i32 @llvm.nvvm.vote.ballot.sync %lanes %odd)))))

; says: 1 value hoisted
(kernel @leaves_a_uniform_loop ((%out ptr))
  (var %sum 1)
  (for %i 0 5 (set %sum (add (mul %sum %sum) (intrinsic i32 @llvm.nvvm.activemask))))
  (store (ptradd %out tid.x i32) %sum))

; not: hoisted
(kernel @stays_in_a_divergent_loop ((%out ptr))
  (var %sum 1)
  (for %i 0 tid.x (set %sum (add (mul %sum %sum) (intrinsic i32 @llvm.nvvm.activemask))))
  (store (ptradd %out tid.x i32) %sum))

; Another asm leaves its carry for a third, so one that sets the flag cannot move between them.
; not: hoisted
(kernel @carries ((%out ptr) (%x i32) (%n i32))
  (let %low (asm i32 "add.cc.u32 $0, $1, 1;" "=r,r" %x))
  (for %i 0 %n
    (let %high (asm i32 "addc.u32 $0, $1, 0;" "=r,r" %low))
    (store %out (add %high (asm i32 "{ add.cc.u32 $0, $1, 2; addc.u32 $0, $0, 0; }" "=r,r" %x)) :volatile)))
