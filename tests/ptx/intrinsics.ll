target triple = "nvptx64-nvidia-cuda"

@question = private constant [11 x i8] c"__CUDA_FTZ\00"

declare i32 @__nvvm_reflect(ptr)
declare void @llvm.assume(i1)
declare float @llvm.minimum.f32(float, float)
declare double @llvm.floor.f64(double)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare float @llvm.nvvm.fma.rz.ftz.f(float, float, float)
declare i64 @llvm.nvvm.f2ull.rp(float)
declare { float, i1 } @llvm.nvvm.shfl.sync.down.f32p(i32, float, i32, i32)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)
declare i32 @llvm.nvvm.redux.sync.umax(i32, i32)
declare i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
declare i32 @llvm.nvvm.barrier0.or(i32)
declare void @llvm.nvvm.barrier.cta.sync.all(i32)
declare <4 x float> @llvm.nvvm.ldg.global.f.v4f32.p0(ptr, i32)
declare i32 @llvm.nvvm.atomic.inc.gen.i.cta.i32.p0(ptr, i32)
declare void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3), ptr addrspace(1))
declare { i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3))
declare { float, float, float, float } @llvm.nvvm.mma.m16n8k8.row.col.bf16(i32, i32, i32, float, float, float, float)
declare void @llvm.nvvm.wmma.m16n16k16.store.d.col.stride.f16.p1(ptr addrspace(1), <2 x half>, <2 x half>, <2 x half>, <2 x half>, i32)
declare { float, float, float, float } @llvm.nvvm.tex.unified.3d.level.v4f32.f32(i64, float, float, float, float)

define i32 @reflection(i32 %x) {
  ; CHECK: st.param.u32 [$_result], 1;
  ; NOT: setp
  %small = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %small)
  %r = call i32 @__nvvm_reflect(ptr @question)
  ret i32 %r
}

define void @arithmetic(float %x, double %y, i32 %n) {
  ; CHECK: min.NaN.f32
  ; CHECK: cvt.rmi.f64.f64
  ; CHECK: mul.hi.u32
  ; CHECK: fma.rz.ftz.f32 %r, %r, %r, 0f40000000;
  ; CHECK: cvt.rpi.u64.f32
  %a = call float @llvm.minimum.f32(float %x, float 0.0)
  %b = call double @llvm.floor.f64(double %y)
  %c = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %n, i32 %n)
  %d = call float @llvm.nvvm.fma.rz.ftz.f(float %x, float %x, float 2.0)
  %e = call i64 @llvm.nvvm.f2ull.rp(float %x)
  ret void
}

define void @threads(float %x, i32 %n) {
  ; LLVM has the mask first, and PTX last.
  ; CHECK: shfl.sync.down.b32 %r|%p, %r, 4, 31, -1;
  ; CHECK: vote.sync.ballot.b32 %r, %p, 255;
  ; CHECK: redux.sync.max.u32 %r, %r, 15;
  ; CHECK: mov.u32 %r, %lanemask_lt;
  ; CHECK: bar.red.or.pred %p, 0, %p;
  ; CHECK: barrier.sync 1;
  %a = call { float, i1 } @llvm.nvvm.shfl.sync.down.f32p(i32 -1, float %x, i32 4, i32 31)
  %b = call i32 @llvm.nvvm.vote.ballot.sync(i32 255, i1 true)
  %c = call i32 @llvm.nvvm.redux.sync.umax(i32 %n, i32 15)
  %d = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %e = call i32 @llvm.nvvm.barrier0.or(i32 %n)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  ret void
}

define void @memory(ptr %p, ptr addrspace(1) %global, ptr addrspace(3) %shared, i64 %texture, float %x) {
  ; CHECK: cvta.to.global.u64
  ; CHECK: ld.global.nc.v4.u32
  ; CHECK: atom.relaxed.cta.inc.u32
  ; CHECK: cp.async.cg.shared.global [%d], [%d], 16;
  ; CHECK: tex.level.3d.v4.f32.f32 {%r, %r, %r, %r}, [%d, {%r, %r, %r, %r}], 0f00000000;
  %a = call <4 x float> @llvm.nvvm.ldg.global.f.v4f32.p0(ptr %p, i32 16)
  %b = call i32 @llvm.nvvm.atomic.inc.gen.i.cta.i32.p0(ptr %p, i32 9)
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  %c = call { float, float, float, float } @llvm.nvvm.tex.unified.3d.level.v4f32.f32(i64 %texture, float %x, float %x, float %x, float 0.0)
  ret void
}

define void @tensor_cores(ptr addrspace(1) %out, ptr addrspace(3) %tile, i32 %a, <2 x half> %h) {
  ; CHECK: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r, %r}, [%d];
  ; CHECK: mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%r, %r, %r, %r}, {%r, %r}, {%r}, {%r, %r, %r, %r};
  ; CHECK: wmma.store.d.sync.aligned.col.m16n16k16.global.f16 [%d], {%r, %r, %r, %r}, 16;
  %b = call { i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3) %tile)
  %d = call { float, float, float, float } @llvm.nvvm.mma.m16n8k8.row.col.bf16(i32 %a, i32 %a, i32 %a, float 0.0, float 0.0, float 0.0, float 0.0)
  call void @llvm.nvvm.wmma.m16n16k16.store.d.col.stride.f16.p1(ptr addrspace(1) %out, <2 x half> %h, <2 x half> %h, <2 x half> %h, <2 x half> %h, i32 16)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
