; Constructs that the readers take apart or rename, and that clang seldom writes.
target triple = "nvptx64-nvidia-cuda"

%outer = type { i8, [2 x %inner], i128 }
%inner = type <{ i8, float }>

@table = addrspace(1) global [2 x %inner] [%inner <{ i8 -1, float 0x7FF4000000000000 }>, %inner zeroinitializer]
@"tëxt \22quoted\22" = private addrspace(1) constant [4 x i8] c"a\0A\\\00"
@pointer = addrspace(1) global ptr addrspacecast (ptr addrspace(1) getelementptr (%inner, ptr addrspace(1) @table, i64 1, i32 1) to ptr)
@tile = internal addrspace(3) global [4 x [4 x half]] poison

define void @annotated(ptr %out, ptr %in, i32, <2 x float> %v) #0 {
  %slot = alloca %outer
  br label %later

uses_before_its_text:
  %same = getelementptr %outer, ptr %field, i64 0, i32 0
  store float %sum, ptr %same, !nontemporal !{i32 1}
  switch i32 %0, label %end [ i32 1, label %end  i32 -2, label %"a b" ]

later:
  %field = getelementptr inbounds %outer, ptr %out, i64 1, i32 1, i32 %0, i32 1
  %lane = extractelement <2 x float> %v, i32 1
  %loaded = load float, ptr %in, !invariant.load !{}
  %sum = fadd nnan contract float %lane, %loaded
  br label %uses_before_its_text

"a b":
  %whole = insertvalue { i32, [2 x i16] } undef, i16 7, 1, 1
  %part = extractvalue { i32, [2 x i16] } %whole, 1, 1
  %zeros = call i16 @llvm.ctlz.i16(i16 %part, i1 true)
  %scaled = fmul <2 x float> %v, splat (float 0x39B4484C00000000)
  store <2 x float> %scaled, ptr %slot
  store half 0xH3C00, ptr addrspacecast (ptr addrspace(3) getelementptr ([4 x [4 x half]], ptr addrspace(3) @tile, i64 0, i64 1, i64 2) to ptr)
  call void @llvm.nvvm.barrier0()
  br label %end

never:
  %cycle = add i16 %cycle, 1
  br label %end

end:
  %result = phi i16 [ %zeros, %"a b" ], [ 0, %uses_before_its_text ], [ %cycle, %never ], [ 0, %uses_before_its_text ]
  store volatile i16 %result, ptr %out
  %old = atomicrmw umax ptr %out, i32 %0 syncscope("block") acq_rel
  cmpxchg weak ptr %in, i32 %old, i32 0 seq_cst monotonic
  fence syncscope("device") release
  ret void
}

declare i16 @llvm.ctlz.i16(i16, i1)
declare void @llvm.nvvm.barrier0()

attributes #0 = { convergent "target-cpu"="sm_80" }

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @annotated, !"kernel", i32 1, !"maxntidy", i32 4}
!1 = !{ptr @annotated, !"maxntidx", i32 32}
