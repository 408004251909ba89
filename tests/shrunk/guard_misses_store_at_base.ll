; A guard has to cover the store at the very base of a tested group.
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
  %a.own = getelementptr inbounds i32, ptr %a, i32 %start
  %c.own = getelementptr inbounds i32, ptr %c, i32 %start
  br label %b0
b0:
  %t1 = icmp sgt i32 %n, 0
  br i1 %t1, label %b1, label %b4
b1:
  %v0.1 = phi i32 [ %x, %b0 ], [ %t9, %b3 ]
  %v1.1 = phi i32 [ %x0, %b0 ], [ %v1.1, %b3 ]
  %v2.1 = phi i32 [ 1, %b0 ], [ %v2.1, %b3 ]
  %v3.1 = phi float [ 1.5, %b0 ], [ %v3.1, %b3 ]
  %t2 = phi i32 [ 0, %b0 ], [ %t10, %b3 ]
  %t3 = getelementptr i32, ptr %a.own, i32 %t2
  %t4 = getelementptr i32, ptr %t3, i64 2
  %t5 = load i32, ptr %t4, align 4
  %t6 = add i32 %v0.1, %t5
  %t7 = getelementptr i32, ptr %t3, i64 0
  %t8 = load i32, ptr %t7, align 4
  %t9 = add i32 %t6, %t8
  br label %b3
b3:
  %t10 = add i32 %t2, 1
  %t11 = icmp ult i32 %t10, %n
  br i1 %t11, label %b1, label %b4
b4:
  %v0.4 = phi i32 [ %x, %b0 ], [ %t9, %b3 ]
  %v1.4 = phi i32 [ %x0, %b0 ], [ %v1.1, %b3 ]
  %v2.4 = phi i32 [ 1, %b0 ], [ %v2.1, %b3 ]
  %v3.4 = phi float [ 1.5, %b0 ], [ %v3.1, %b3 ]
  %t12 = getelementptr i32, ptr %c.own, i64 1
  %t13 = load i32, ptr %t12, align 4
  %t14 = add i32 %t13, 1
  store i32 %t14, ptr %t12, align 4
  %t15 = sext i32 %s to i64
  %t16 = getelementptr inbounds i32, ptr %c.own, i64 %t15
  %t17 = load i32, ptr %t16, align 4
  %t18 = add i32 %t17, 1
  store i32 %t18, ptr %t16, align 4
  %t19 = getelementptr i32, ptr %c.own, i64 0
  store i32 1, ptr %t19, align 4
  %t20 = load i32, ptr %t16, align 4
  %t21 = add i32 %v2.4, %t20
  %t22 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 0
  store i32 %v0.4, ptr %t22, align 4
  %t23 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 1
  store i32 1, ptr %t23, align 4
  %t24 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 2
  store i32 %t21, ptr %t24, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
