; A load of memory that is never written passes a write through a pointer of unknown origin.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %a, ptr noalias %b, ptr %c, ptr noalias align 4 readonly noundef dereferenceable(256) %table, ptr %counters, ptr noalias %tile, ptr noalias %mail, ptr %flags, ptr %out, i32 noundef %n, i32 noundef %m, i32 noundef %s, i32 noundef %x, i32 noundef %pitch) #0 {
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
  %t1 = icmp sgt i32 %n, 0
  br i1 %t1, label %b1, label %b4
b1:
  %v0.1 = phi i32 [ %x, %b0 ], [ %t19, %b3 ]
  %v1.1 = phi i32 [ %x0, %b0 ], [ %v1.1, %b3 ]
  %v2.1 = phi i32 [ 1, %b0 ], [ %v2.1, %b3 ]
  %v3.1 = phi float [ 1.5, %b0 ], [ %v3.1, %b3 ]
  %t2 = phi i32 [ 0, %b0 ], [ %t20, %b3 ]
  %t3 = icmp eq i32 %x, 0
  %t4 = select i1 %t3, ptr %c.own, ptr %a.own
  %t5 = getelementptr inbounds i32, ptr %t4, i64 1
  call void @llvm.memset.p0.i64(ptr %t5, i8 1, i64 4, i1 false)
  %t6 = getelementptr inbounds i32, ptr %table, i64 0
  %t7 = getelementptr inbounds i32, ptr %c.own, i64 0
  %t8 = getelementptr inbounds i32, ptr %t6, i64 0
  %t9 = getelementptr inbounds i32, ptr %t7, i64 0
  %t10 = load i32, ptr %t8, align 4
  %t11 = add i32 %v0.1, %t10
  %t12 = getelementptr inbounds i32, ptr %t6, i64 1
  %t13 = getelementptr inbounds i32, ptr %t7, i64 1
  %t14 = load i32, ptr %t12, align 4
  %t15 = add i32 %t11, %t14
  %t16 = getelementptr inbounds i32, ptr %t6, i64 2
  %t17 = getelementptr inbounds i32, ptr %t7, i64 2
  %t18 = load i32, ptr %t16, align 4
  %t19 = add i32 %t15, %t18
  br label %b3
b3:
  %t20 = add nsw i32 %t2, 1
  %t21 = icmp slt i32 %t20, %n
  br i1 %t21, label %b1, label %b4
b4:
  %v0.4 = phi i32 [ %x, %b0 ], [ %t19, %b3 ]
  %v1.4 = phi i32 [ %x0, %b0 ], [ %v1.1, %b3 ]
  %v2.4 = phi i32 [ 1, %b0 ], [ %v2.1, %b3 ]
  %v3.4 = phi float [ 1.5, %b0 ], [ %v3.1, %b3 ]
  %t22 = getelementptr i32, ptr %table, i64 2
  %t23 = load i32, ptr %t22, align 4
  %t24 = add i32 %v0.4, %t23
  %t25 = call i32 @helper0(ptr %a, ptr %b, ptr %c, ptr %table, ptr %counters, ptr %tile, ptr %mail, ptr %flags, ptr %out, i32 %n, i32 %m, i32 %s, i32 %x, i32 %pitch, i32 %t24)
  %t26 = add i32 %t24, %t25
  %t27 = getelementptr [4 x i32], ptr %out, i32 %gid, i32 0
  store i32 %t26, ptr %t27, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define internal i32 @helper0(ptr %a, ptr %b, ptr %c, ptr %table, ptr %counters, ptr %tile, ptr %mail, ptr %flags, ptr %out, i32 %n, i32 %m, i32 %s, i32 %x, i32 %pitch, i32 %first) noinline #0 {
entry:
  %x0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %b0
b0:
  ret i32 %first
}
attributes #0 = { convergent nounwind "target-cpu"="sm_90" }
