; The forms that AMDGPU spells in several instructions.
(warpsat 1)
(target gfx942)

(shared @word i32)

(kernel @sizes ((%out (ptr global)))
  (var %threads (mul ntid.y nctaid.z))
  (when (eq tid.x 0) (store @word ctaid.y))
  (barrier)
  (atomic umax %out (add %threads (load i32 @word)) :relaxed :warp :one-space))
