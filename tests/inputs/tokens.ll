; Convergence-control tokens, each of which says what the control flow says too.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @rounds(ptr %p, i32 %n) convergent "target-cpu"="sm_90" {
entry:
  %all = call token @llvm.experimental.convergence.entry()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) [ "convergencectrl"(token %all) ]
  br label %loop

loop:
  %x = phi i32 [ %n, %entry ], [ %next, %loop ]
  %round = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
  %next = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %x, i32 1, i32 31) [ "convergencectrl"(token %round) ]
  %again = icmp sgt i32 %next, %x
  br i1 %again, label %loop, label %done

done:
  %lanes = call i32 @llvm.nvvm.activemask() [ "convergencectrl"(token %all) ]
  %sum = add i32 %lanes, %next
  store i32 %sum, ptr %p
  ret void
}
