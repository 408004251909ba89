; The forms of rustc's IR: a bounds check, whose failure gets a packed constant that points to another.
target triple = "nvptx64-nvidia-cuda"

@file = private unnamed_addr constant [7 x i8] c"lib.rs\00", align 1
@place = private unnamed_addr constant <{ ptr, [8 x i8] }> <{ ptr @file, [8 x i8] c"\06\00\00\00\00\00\00\00" }>, align 8

define ptx_kernel void @clear(ptr noundef writeonly captures(address_is_null) %y, i64 noundef %n) unnamed_addr #0 {
start:
  %thread = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %_3.i = zext nneg i32 %thread to i64
  %_4 = icmp ugt i64 %n, %_3.i
  br i1 %_4, label %bb1, label %panic, !prof !0

bb1:
  %0 = getelementptr inbounds nuw float, ptr %y, i64 %_3.i
  store float 0.000000e+00, ptr %0, align 4
  ret void

panic:
  tail call void @out_of_bounds(i64 noundef %_3.i, ptr noalias readonly captures(address, read_provenance) @place) #1
  unreachable
}

declare void @out_of_bounds(i64 noundef, ptr noalias readonly captures(address, read_provenance)) #1

attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
attributes #1 = { cold convergent noinline noreturn nounwind }

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
