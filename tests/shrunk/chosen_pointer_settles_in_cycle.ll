; A select of two pointers turns out to be one of them, and the store through it keeps that one's object.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr noalias %a, ptr noalias %b, ptr noalias %c, ptr noalias align 4 readonly noundef dereferenceable(256) %table, ptr noalias %counters, ptr noalias %tile, ptr %mail, ptr noalias %flags, ptr noalias %out, i32 noundef %n, i32 noundef %m, i32 noundef %s, i32 noundef %x, i32 noundef %pitch) #0 {
entry:
  %x0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot1 = alloca i32, align 4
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
  store i32 %x0, ptr %slot1, align 4
  %t1 = getelementptr i32, ptr %a.own, i64 0
  %t2 = load i32, ptr %t1, align 4
  %t3 = getelementptr i32, ptr %c.own, i64 3
  %t4 = load i32, ptr %t3, align 4
  %t5 = add i32 %t4, %t2
  store i32 %t5, ptr %t3, align 4
  %t6 = and i32 1, 1
  %t7 = icmp eq i32 %t6, 1
  %t8 = and i32 %x, 15
  br i1 %t7, label %b1, label %b2
b1:
  %v0.1 = phi i32 [ %x, %b0 ], [ %t31, %b2 ]
  %v2.1 = phi i32 [ 1, %b0 ], [ %v2.2, %b2 ]
  %v3.1 = phi float [ 1.5, %b0 ], [ %v3.2, %b2 ]
  %t9 = phi i32 [ %t8, %b0 ], [ %t32, %b2 ]
  %t10 = and i32 %t9, 3
  %t11 = icmp ult i32 %m, 0
  %t12 = select i1 %t11, ptr %c.own, ptr %a.own
  %t13 = shl nsw i32 %t10, 2
  %t14 = sext i32 %t13 to i64
  %t15 = getelementptr inbounds i32, ptr %t12, i64 %t14
  %t16 = sext i32 %t13 to i64
  %t17 = getelementptr inbounds i32, ptr %a.own, i64 %t16
  %t18 = getelementptr inbounds i32, ptr %t15, i64 4
  %t19 = getelementptr inbounds i32, ptr %t17, i64 4
  %t20 = load i32, ptr %t18, align 4
  %t21 = add i32 %t20, %m
  store i32 %t21, ptr %t19, align 4
  %t22 = getelementptr inbounds i32, ptr %t15, i64 5
  %t23 = getelementptr inbounds i32, ptr %t17, i64 5
  %t24 = load i32, ptr %t22, align 4
  %t25 = add i32 %t24, %m
  store i32 %t25, ptr %t23, align 4
  %t26 = lshr i32 %t9, 1
  %t27 = icmp ne i32 %t26, 0
  br i1 %t27, label %b2, label %b3
b2:
  %v0.2 = phi i32 [ %x, %b0 ], [ %v0.1, %b1 ]
  %v2.2 = phi i32 [ 1, %b0 ], [ %v2.1, %b1 ]
  %v3.2 = phi float [ 1.5, %b0 ], [ %v3.1, %b1 ]
  %t28 = phi i32 [ %t8, %b0 ], [ %t26, %b1 ]
  %t29 = and i32 %t28, 3
  %t30 = load i32, ptr %t3, align 4
  %t31 = add i32 %v0.2, %t30
  %t32 = lshr i32 %t28, 1
  %t33 = icmp ne i32 %t32, 0
  br i1 %t33, label %b1, label %b3
b3:
  %v0.3 = phi i32 [ %v0.1, %b1 ], [ %t31, %b2 ]
  %v2.3 = phi i32 [ %v2.1, %b1 ], [ %v2.2, %b2 ]
  %v3.3 = phi float [ %v3.1, %b1 ], [ %v3.2, %b2 ]
  %t34 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 0
  store i32 %v0.3, ptr %t34, align 4
  %t35 = load i32, ptr %slot1, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
