target triple = "nvptx64-nvidia-cuda"

; A file's name cannot end its string.
; CHECK: .file 1 "/src/a%22%0A/%C3%A9.cu"

define ptx_kernel void @located(ptr %p, i32 %x) !dbg !3 {
  ; CHECK: .loc 1 7 3
  ; CHECK: add.s32
  ; CHECK: .loc 1 8 5
  ; CHECK: st.u32
  ; COUNT 2: .loc
  %sum = add i32 %x, 1, !dbg !5
  %twice = shl i32 %sum, 1, !dbg !5
  store i32 %twice, ptr %p, !dbg !6
  ret void, !dbg !6
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "/src/a\22\0A\5C\C3\A9.cu", directory: "")
!3 = distinct !DISubprogram(name: "located", scope: !2, file: !2, line: 6, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 7, column: 3, scope: !3)
!6 = !DILocation(line: 8, column: 5, scope: !3)
