; Each block of 256 threads sums its share of `values`, and adds that to `total`.
; Try: warpsat opt examples/block_sums.sexp
(warpsat 1)
(target sm_80)

(shared @partial (array 256 f32))

(kernel @block_sums ((%values ptr :noalias :readonly) (%total ptr :noalias) (%count i32))
  (:attribute "nvvm.reqntid" "256")

  (var %sum 0.0)
  (for %i (add (mul ctaid.x ntid.x) tid.x) %count (:step (mul nctaid.x ntid.x))
    (set %sum (fadd %sum (load f32 (ptradd %values %i f32 :inbounds)))))

  (let %mine (ptradd @partial tid.x f32))
  (store %mine %sum)

  ; A tree over shared memory, halving the threads that work.
  (var %half 128)
  (while (ugt %half 0)
    (barrier)
    (when (ult tid.x %half)
      (store %mine (fadd (load f32 %mine) (load f32 (ptradd %mine %half f32)))))
    (set %half (lshr %half 1)))

  (when (eq tid.x 0)
    (atomic fadd %total (load f32 %mine) :relaxed :device)))
