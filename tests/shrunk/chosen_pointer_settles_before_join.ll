; A select of two pointers turns out to be one of them, and the load through it keeps that one's object.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr noalias %a, ptr %b, ptr noalias %c, ptr noalias align 4 readonly %table, ptr noalias %counters, ptr noalias %tile, ptr noalias %mail, ptr %flags, ptr noalias %out, i32 %n, i32 %m, i32 %s, i32 %x, i32 %pitch) #0 {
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
  %t1 = icmp eq i32 %m, 4
  br i1 %t1, label %b1, label %b2
b1:
  %t2 = icmp sgt i32 3, 0
  br i1 %t2, label %b3, label %b6
b3:
  %v0.3 = phi i32 [ %x, %b1 ], [ %v0.7, %b5 ]
  %v1.3 = phi i32 [ %x0, %b1 ], [ %v1.7, %b5 ]
  %v2.3 = phi i32 [ 1, %b1 ], [ %v2.7, %b5 ]
  %v3.3 = phi float [ 1.5, %b1 ], [ %v3.7, %b5 ]
  %t3 = phi i32 [ 0, %b1 ], [ %t26, %b5 ]
  br label %b7
b7:
  %v0.7 = phi i32 [ %v0.3, %b3 ], [ %v0.7, %b9 ]
  %v1.7 = phi i32 [ %v1.3, %b3 ], [ %v1.7, %b9 ]
  %v2.7 = phi i32 [ %v2.3, %b3 ], [ %v2.7, %b9 ]
  %v3.7 = phi float [ %v3.3, %b3 ], [ %v3.7, %b9 ]
  %t6 = phi ptr [ %a.own, %b3 ], [ %t25, %b9 ]
  %t4 = phi i32 [ 0, %b3 ], [ %t24, %b9 ]
  %t5 = icmp slt i32 %t4, %m
  br i1 %t5, label %b8, label %b10
b8:
  %t7 = icmp eq i32 2, 2
  br i1 %t7, label %b11, label %b12
b11:
  %t8 = getelementptr i32, ptr %a.own, i64 3
  %t9 = load i16, ptr %t8, align 2
  %t10 = zext i16 %t9 to i32
  store i32 %t10, ptr %t8, align 4
  br label %b13
b12:
  %t11 = sub nsw i32 4, %t4
  %t12 = icmp ne i32 %m, 1
  %t13 = select i1 %t12, ptr %c.own, ptr %a.own
  %t14 = zext i32 %t11 to i64
  %t15 = getelementptr i32, ptr %t13, i64 %t14
  %t16 = load i32, ptr %t15, align 4
  %t17 = load i32, ptr %t6, align 4
  %t18 = add i32 %t17, %t16
  store i32 %t18, ptr %t6, align 4
  br label %b13
b13:
  %t19 = sub nsw i32 4, %t4
  %t20 = zext i32 %t19 to i64
  %t21 = getelementptr inbounds i32, ptr %c.own, i64 %t20
  %t22 = load i32, ptr %t21, align 4
  %t23 = add i32 %t22, 1
  store i32 %t23, ptr %t21, align 4
  br label %b9
b9:
  %t24 = add nsw i32 %t4, 1
  %t25 = getelementptr i32, ptr %t6, i64 1
  br label %b7
b10:
  br label %b5
b5:
  %t26 = add nsw i32 %t3, 1
  %t27 = icmp slt i32 %t26, 3
  br i1 %t27, label %b3, label %b6
b6:
  %v0.6 = phi i32 [ %x, %b1 ], [ %v0.7, %b5 ]
  %v1.6 = phi i32 [ %x0, %b1 ], [ %v1.7, %b5 ]
  %v2.6 = phi i32 [ 1, %b1 ], [ %v2.7, %b5 ]
  %v3.6 = phi float [ 1.5, %b1 ], [ %v3.7, %b5 ]
  br label %b2
b2:
  %v0.2 = phi i32 [ %x, %b0 ], [ %v0.6, %b6 ]
  %v1.2 = phi i32 [ %x0, %b0 ], [ %v1.6, %b6 ]
  %v2.2 = phi i32 [ 1, %b0 ], [ %v2.6, %b6 ]
  %v3.2 = phi float [ 1.5, %b0 ], [ %v3.6, %b6 ]
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
