; Marks for the scalar cache, and cross-lane operations that take no mask.
(warpsat 1)
(target gfx942)
(shared @count i32)

; says: 1 load marked
(kernel @written_only_later ((%in (ptr global)) (%out (ptr global)))
  (atomic add @count 1 :acq_rel :block)
  (barrier)
  (store (ptradd %out tid.x i32) (load i32 %in)))

; not: marked
(kernel @written_before ((%in (ptr global)) (%out (ptr global)))
  (store (ptradd %out tid.x i32) 1 :volatile)
  (store (ptradd %out tid.x i32) (load i32 (ptradd %in tid.x i32))))

; fires: lanes-agree-first
(kernel @maximum_of_a_constant ((%out (ptr global)))
  (store (ptradd %out tid.x i32) (intrinsic i32 @llvm.amdgcn.wave.reduce.umax.i32 9 0)))

; never: lanes-agree-first lanes-agree-second
(kernel @sum_of_a_constant ((%out (ptr global)))
  (store (ptradd %out tid.x i32) (intrinsic i32 @llvm.amdgcn.wave.reduce.add.i32 9 0)))

; never: lanes-agree-first lanes-agree-second
(kernel @maximum_of_a_variable ((%out (ptr global)))
  (store (ptradd %out tid.x i32) (intrinsic i32 @llvm.amdgcn.wave.reduce.umax.i32 tid.x 0)))
