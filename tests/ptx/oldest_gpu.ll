target triple = "nvptx64-nvidia-cuda"

; TARGET: sm_70
; CHECK: .version 7.8
; CHECK: .target sm_70

declare half @llvm.minimum.f16(half, half)

define ptx_kernel void @no_clusters(ptr %p) "nvvm.maxclusterrank"="4" {
  ; CHECK: fence.acq_rel.gpu;
  ; NOT: maxclusterrank
  fence syncscope("cluster") acq_rel
  ret void
}

define bfloat @no_bfloat(ptr %p, bfloat %x) {
  ; CHECK: add.rn.f32
  ; CHECK: .cas.b32
  ; NOT: bf16
  %old = atomicrmw fadd ptr %p, bfloat %x monotonic
  ret bfloat %old
}

define half @no_minimum(half %a, half %b) {
  ; CHECK: setp.nan.f16
  ; CHECK: min.f32
  %r = call half @llvm.minimum.f16(half %a, half %b)
  ret half %r
}
