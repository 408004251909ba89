target triple = "nvptx64-nvidia-cuda"

define void @loads_and_stores(ptr addrspace(1) %p) {
  ; CHECK: ld.relaxed.cta.global.u32
  ; CHECK: ld.acquire.gpu.global.u32
  ; CHECK: fence.sc.sys;
  ; CHECK: ld.acquire.sys.global.u32
  ; CHECK: st.release.cluster.global.u32
  ; CHECK: fence.sc.gpu;
  ; CHECK: st.release.gpu.global.u8
  ; CHECK: fence.acq_rel.cta;
  ; COUNT 3: fence
  %a = load atomic i32, ptr addrspace(1) %p syncscope("block") monotonic, align 4
  %b = load atomic i32, ptr addrspace(1) %p syncscope("device") acquire, align 4
  %c = load atomic i32, ptr addrspace(1) %p seq_cst, align 4
  store atomic i32 1, ptr addrspace(1) %p syncscope("cluster") release, align 4
  store atomic i8 1, ptr addrspace(1) %p syncscope("device") seq_cst, align 1
  fence syncscope("block") release
  fence syncscope("singlethread") seq_cst
  ret void
}

define void @orderings(ptr %p) {
  ; CHECK: atom.acq_rel.gpu.max.s32
  ; CHECK: fence.sc.sys;
  ; CHECK: atom.acquire.sys.exch.b64
  ; The ordering on failure counts too.
  ; CHECK: atom.acq_rel.sys.cas.b32 %r, [%d], 1, 2;
  ; CHECK: atom.relaxed.sys.cas.b128
  %a = atomicrmw max ptr %p, i32 1 syncscope("device") acq_rel
  %b = atomicrmw xchg ptr %p, i64 1 seq_cst
  %c = cmpxchg ptr %p, i32 1, i32 2 release acquire
  %d = cmpxchg ptr %p, i128 1, i128 2 monotonic monotonic
  ret void
}

define ptx_kernel void @unused_results(ptr addrspace(1) %p, float %x) {
  ; CHECK: red.relaxed.gpu.global.add.f32
  ; CHECK: red.release.gpu.global.add.u32 [%d], -5;
  ; CHECK: atom.acquire.gpu.global.or.b32
  %a = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("device") monotonic
  %b = atomicrmw sub ptr addrspace(1) %p, i32 5 syncscope("device") release
  %c = atomicrmw or ptr addrspace(1) %p, i32 1 syncscope("device") acquire
  ret void
}

define ptx_kernel void @a_fence_makes_an_acquire(ptr addrspace(1) %p) {
  ; NOT: red.
  ; CHECK: atom.relaxed.gpu.global.add.u32
  %a = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  fence syncscope("device") acquire
  ret void
}

define i8 @byte(ptr %p, i8 %x) {
  ; CHECK: and.b64 %d, %d, -4;
  ; CHECK: atom.acquire.sys.cas.b32
  ; CHECK: @%p bra
  %old = atomicrmw add ptr %p, i8 %x acquire
  ret i8 %old
}

define double @missing_operation(ptr %p, double %x) {
  ; CHECK: max.f64
  ; Bits are compared, since a NaN is not equal to itself.
  ; CHECK: atom.relaxed.sys.cas.b64
  ; CHECK: setp.ne.u64
  %old = atomicrmw fmax ptr %p, double %x monotonic
  ret double %old
}

define i32 @on_the_stack(i32 %x) {
  ; NOT: atom
  ; CHECK: ld.local.u32
  ; CHECK: st.local.u32
  %slot = alloca i32
  %old = atomicrmw add ptr %slot, i32 %x monotonic
  ret i32 %old
}
