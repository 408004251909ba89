target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [64 x float] undef, align 4

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @addresses(ptr addrspace(1) %p, i32 %i) {
  ; CHECK: mul.wide.s32 %d, %r, 2;
  ; CHECK: ld.global.nc.s16 %r, [%d+-6];
  ; CHECK: st.volatile.shared.u32 [tile+8], %r;
  ; NOT: cvt
  %row = getelementptr i16, ptr addrspace(1) %p, i32 %i
  %place = getelementptr i16, ptr addrspace(1) %row, i64 -3
  %x = load i16, ptr addrspace(1) %place, !invariant.load !{}
  %r = sext i16 %x to i32
  store volatile i32 %r, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 8)
  ret i32 %r
}

define void @alignments(ptr %p, ptr %q) {
  ; COUNT 4: ld.u16
  ; CHECK: st.u64
  ; CHECK: ld.v4.u32
  ; COUNT 2: st.v2.u32
  %x = load i64, ptr %p, align 2
  store i64 %x, ptr %q, align 8
  %v = load <4 x float>, ptr %p, align 16
  store <4 x float> %v, ptr %q, align 8
  ret void
}

define void @three_of_four(ptr addrspace(1) %p) {
  ; Only a load can take the fourth word along.
  ; CHECK: .pragma "used_bytes_mask 0xfff";
  ; CHECK: ld.global.v4.u32
  ; CHECK: st.global.v2.u32
  ; CHECK: st.global.u32 [%d+8]
  %v = load <3 x float>, ptr addrspace(1) %p, align 16
  store <3 x float> %v, ptr addrspace(1) %p, align 16
  ret void
}

define void @short_blocks(ptr %p, ptr %q) {
  ; A move reads everything before it writes.
  ; CHECK: ld.v4.u32
  ; CHECK: ld.u16 %h, [%d+16];
  ; CHECK: st.v4.u32
  ; CHECK: st.u32 [%d+4], 117901063;
  ; NOT: bra
  call void @llvm.memmove.p0.p0.i64(ptr align 16 %p, ptr align 16 %q, i64 18, i1 false)
  call void @llvm.memset.p0.i64(ptr align 4 %q, i8 7, i64 8, i1 false)
  ret void
}

define void @long_block(ptr %p, ptr %q, i64 %n) {
  ; CHECK: and.b64 %d, %d, -4;
  ; CHECK: ld.u32
  ; CHECK: ld.u8
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 16 %q, i64 %n, i1 false)
  ret void
}

define void @stack(i32 %n, ptr %out) {
  ; COUNT 1: .local .align
  ; CHECK: st.local.u32 [$_slot1], %r;
  ; CHECK: alloca.u64 %d, %d, 16;
  %unused = alloca [100 x i32]
  %slot = alloca i32
  store i32 %n, ptr %slot
  %array = alloca float, i32 %n, align 16
  store ptr %array, ptr %out
  ret void
}
