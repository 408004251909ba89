; What only passes through to LLVM IR.
target triple = "amdgcn-amd-amdhsa"

$group = comdat nodeduplicate
%hidden = type opaque

@unknown = external addrspace(1) global %hidden
@counter = protected addrspace(1) global i256 5, section "data", comdat($group), align 32 #1
@other_name = hidden alias i256, ptr addrspace(1) @counter
@second = unnamed_addr alias void (ptr, ...), ptr @variadic

define void @variadic(ptr %list, ...) #0 {
  %next = va_arg ptr %list, i32
  store i32 %next, ptr addrspace(1) @other_name
  ret void
}

define amdgpu_kernel void @kernel(ptr %p, <2 x i64> %indices, fp128 %quad) #0 {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  call void @llvm.assume(i1 true) #2 [ "align"(ptr %p, i64 16) ]
  %pointers = getelementptr inbounds float, ptr %p, <2 x i64> %indices
  store <2 x ptr> %pointers, ptr %p, !alias.scope !0
  %sum = fadd fp128 %quad, 0xL00000000000000003FFF000000000000
  store fp128 %sum, ptr %p
  store i256 -2, ptr addrspace(1) @counter
  store <2 x i64> <i64 1, i64 ptrtoint (ptr addrspace(1) @unknown to i64)>, ptr %p
  fence syncscope("agent-one-as") acquire
  fence syncscope("galaxy") acquire
  call void (ptr, ...) @second(ptr %p, double 1.5)
  call void @variadic(i32 1)
  ret void
}

declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @llvm.assume(i1)

attributes #0 = { alignstack=16 "target-cpu"="gfx942" }
attributes #1 = { "key"="a\22b" }
attributes #2 = { alignstack=8 nounwind }

!0 = !{!1}
!1 = distinct !{!1, !2, !"scope"}
!2 = distinct !{!2, !"domain"}

^0 = module: (path: "", hash: (0, 0, 0, 0, 0))
