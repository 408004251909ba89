; A guard has to cover a store that is wider than the load at the same base.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %a, ptr %b, ptr %c, ptr align 4 %table, ptr %counters, ptr %tile, ptr %mail, ptr %flags, ptr %out, i32 %n, i32 %m, i32 %s, i32 %x, i32 %pitch) #0 {
entry:
  %x0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %height = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %size = mul nsw i32 %width, %height
  %before = mul nsw i32 %block, %size
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %row = mul nsw i32 %y, %width
  %tid = add nsw i32 %row, %x0
  %gid = add nsw i32 %before, %tid
  %start = mul nsw i32 %gid, %pitch
  %c.own = getelementptr inbounds i32, ptr %c, i32 %start
  %a.own = getelementptr inbounds i32, ptr %a, i32 %start
  br label %b0
b0:
  %t1 = getelementptr i8, ptr %c.own, i64 1
  %t2 = trunc i32 1 to i8
  store i8 %t2, ptr %t1, align 1
  %t3 = getelementptr i8, ptr %a.own, i64 3
  %t4 = getelementptr i8, ptr %a.own, i64 4
  %t5 = getelementptr i8, ptr %a.own, i64 0
  %t6 = load i8, ptr %t3, align 1
  %t7 = zext i8 %t6 to i32
  %t8 = add i32 1, %t7
  store i32 %t8, ptr %t5, align 4
  %t9 = load i8, ptr %t3, align 1
  %t10 = zext i8 %t9 to i32
  %t11 = add i32 %t8, %t10
  store i32 %t11, ptr %t5, align 4
  %t12 = load i8, ptr %t1, align 1
  %t13 = zext i8 %t12 to i32
  %t14 = add i32 %x, %t13
  %t15 = fsub float 1.5, 0.0
  %t16 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 0
  store i32 %t14, ptr %t16, align 4
  %t17 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 2
  store i32 %t11, ptr %t17, align 4
  %t18 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 3
  store float %t15, ptr %t18, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
