; The forms of Numba's NVVM IR: typed pointers, quoted names, annotations, and the intrinsics that only libNVVM has.
target triple = "nvptx64-nvidia-cuda"

define void @"votes"(i32* %".1") !dbg !4
{
"entry":
  %"slot" = alloca i32
  call void @"llvm.dbg.value"(metadata i32* %".1", metadata !6, metadata !DIExpression()), !dbg !5
  %".2" = load i32, i32* %".1"
  store i32 %".2", i32* %"slot"
  %".3" = call {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 -1, i32 2, i32 %".2", i32 1, i32 31)
  %".4" = extractvalue {i32, i1} %".3", 0
  %".5" = call {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 -1, i32 1, i32 %".4", i32 1, i32 0)
  %".6" = extractvalue {i32, i1} %".5", 1
  %".7" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 1, i1 %".6")
  %".8" = extractvalue {i32, i1} %".7", 1
  %".9" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 3, i1 %".8")
  %".10" = extractvalue {i32, i1} %".9", 0
  %".11" = call {i32, i1} @"llvm.nvvm.match.all.sync.i32"(i32 -1, i32 %".10")
  %".12" = extractvalue {i32, i1} %".11", 0
  call void @"llvm.nvvm.barrier0"()
  %".13" = call i32 @"llvm.nvvm.atomic.load.inc.32.p0i32"(i32* %".1", i32 %".12")
  ret void
}

declare void @"llvm.dbg.value"(metadata %".1", metadata %".2", metadata %".3")
declare {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 %".1", i32 %".2", i32 %".3", i32 %".4", i32 %".5")
declare {i32, i1} @"llvm.nvvm.vote.sync"(i32 %".1", i32 %".2", i1 %".3")
declare {i32, i1} @"llvm.nvvm.match.all.sync.i32"(i32 %".1", i32 %".2")
declare void @"llvm.nvvm.barrier0"()
declare i32 @"llvm.nvvm.atomic.load.inc.32.p0i32"(i32* %".1", i32 %".2")

!nvvm.annotations = !{ !0 }
!llvm.dbg.cu = !{ !2 }
!llvm.module.flags = !{ !7 }
!0 = !{ void (i32*)* @"votes", !"kernel", i32 1 }
!1 = !DIFile(directory: ".", filename: "votes.py")
!2 = distinct !DICompileUnit(emissionKind: 1, file: !1, language: DW_LANG_C_plus_plus)
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(file: !1, isDefinition: true, line: 1, name: "votes", scope: !1, type: !3, unit: !2)
!5 = !DILocation(column: 1, line: 2, scope: !4)
!6 = !DILocalVariable(arg: 1, file: !1, line: 1, name: "x", scope: !4)
!7 = !{ i32 2, !"Debug Info Version", i32 3 }
