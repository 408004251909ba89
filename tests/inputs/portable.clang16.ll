; ModuleID = 'portable.cu'
source_filename = "portable.cu"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.Range = type { i32, i32, [3 x float] }
%struct.Square = type { %struct.Shape }
%struct.Shape = type { ptr }

$"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_" = comdat any

$_ZNK6Square4areaEf = comdat any

$_ZTV6Square = comdat any

@taps = dso_local addrspace(4) externally_initialized global [4 x float] [float 0x3FB99999A0000000, float 5.000000e-01, float -2.000000e+00, float 0x39B4484C00000000], align 4
@counters = dso_local addrspace(1) externally_initialized global [8 x i32] zeroinitializer, align 4
@third_counter = dso_local addrspace(1) externally_initialized global ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @counters to ptr), i64 8), align 8
@_ZZ5blendE4tile = internal unnamed_addr addrspace(3) global [16 x [17 x float]] undef, align 4
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZNK6Square4areaEf] }, comdat, align 8
@llvm.compiler.used = appending global [3 x ptr] [ptr addrspacecast (ptr addrspace(1) @counters to ptr), ptr addrspacecast (ptr addrspace(4) @taps to ptr), ptr addrspacecast (ptr addrspace(1) @third_counter to ptr)], section "llvm.metadata"

; Function Attrs: convergent mustprogress noinline nounwind
define dso_local noundef float @_Z7measureRK5Shapef(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) local_unnamed_addr #0 !dbg !11 {
  %3 = load ptr, ptr %0, align 8, !dbg !14, !tbaa !15
  %4 = load ptr, ptr %3, align 8, !dbg !14
  %5 = tail call contract noundef float %4(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) #7, !dbg !14
  ret float %5, !dbg !18
}

; Function Attrs: convergent norecurse nounwind
define dso_local void @blend(ptr nocapture noundef readonly byval(%struct.Range) align 4 %0, ptr nocapture noundef readonly %1, ptr nocapture noundef writeonly %2, i32 noundef %3) local_unnamed_addr #1 !dbg !19 {
  %5 = alloca %struct.Square, align 8
  %6 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !20
  %7 = tail call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !dbg !24
  %8 = mul i32 %6, %7, !dbg !27
  %9 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !28
  %10 = add i32 %8, %9, !dbg !31
  %11 = zext i32 %10 to i64, !dbg !32
  %12 = getelementptr inbounds <4 x float>, ptr %1, i64 %11, !dbg !32
  %13 = load float, ptr %12, align 16, !dbg !33
  %14 = srem i32 %3, 3, !dbg !34
  %15 = sext i32 %14 to i64, !dbg !35
  %16 = getelementptr inbounds %struct.Range, ptr %0, i64 0, i32 2, i64 %15, !dbg !35
  %17 = load float, ptr %16, align 4, !dbg !35, !tbaa !36
  %18 = fmul contract float %13, %17, !dbg !39
  %19 = getelementptr inbounds <4 x float>, ptr %1, i64 %11, i64 2, !dbg !40
  %20 = load float, ptr %19, align 8, !dbg !40
  %21 = fadd contract float %20, %18, !dbg !41
  %22 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !42
  %23 = zext i32 %22 to i64, !dbg !45
  %24 = zext i32 %9 to i64, !dbg !45
  %25 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %23, i64 %24, !dbg !45
  store float %21, ptr %25, align 4, !dbg !46, !tbaa !36
  tail call void @llvm.nvvm.barrier0(), !dbg !47
  %26 = load float, ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 224), align 4, !dbg !48, !tbaa !36
  %27 = load i32, ptr %0, align 4, !dbg !49, !tbaa !50
  %28 = getelementptr inbounds %struct.Range, ptr %0, i64 0, i32 1
  %29 = load i32, ptr %28, align 4, !tbaa !53
  %30 = icmp sgt i32 %29, %27, !dbg !54
  br i1 %30, label %31, label %53, !dbg !55

31:                                               ; preds = %4
  %32 = sub i32 %29, %27, !dbg !55
  %33 = add i32 %27, 1, !dbg !55
  %34 = and i32 %32, 1, !dbg !55
  %35 = icmp eq i32 %34, 0, !dbg !55
  br i1 %35, label %48, label %36, !dbg !55

36:                                               ; preds = %31
  %37 = and i32 %27, 15, !dbg !56
  %38 = zext i32 %37 to i64
  %39 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %38, i64 %23, !dbg !57
  %40 = load float, ptr %39, align 4, !dbg !57, !tbaa !36
  %41 = and i32 %27, 3, !dbg !58
  %42 = zext i32 %41 to i64
  %43 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %42, !dbg !59
  %44 = load float, ptr %43, align 4, !dbg !59, !tbaa !36
  %45 = fmul contract float %40, %44, !dbg !60
  %46 = fadd contract float %26, %45, !dbg !61
  %47 = add nsw i32 %27, 1, !dbg !62
  br label %48, !dbg !55

48:                                               ; preds = %36, %31
  %49 = phi float [ undef, %31 ], [ %46, %36 ]
  %50 = phi i32 [ %27, %31 ], [ %47, %36 ]
  %51 = phi float [ %26, %31 ], [ %46, %36 ]
  %52 = icmp eq i32 %29, %33, !dbg !55
  br i1 %52, label %53, label %55, !dbg !55

53:                                               ; preds = %48, %55, %4
  %54 = phi float [ %26, %4 ], [ %49, %48 ], [ %78, %55 ], !dbg !63
  switch i32 %3, label %91 [
    i32 0, label %81
    i32 7, label %81
    i32 1, label %83
    i32 2, label %85
    i32 5, label %89
  ], !dbg !64

55:                                               ; preds = %48, %55
  %56 = phi i32 [ %79, %55 ], [ %50, %48 ]
  %57 = phi float [ %78, %55 ], [ %51, %48 ]
  %58 = and i32 %56, 15, !dbg !56
  %59 = zext i32 %58 to i64
  %60 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %59, i64 %23, !dbg !57
  %61 = load float, ptr %60, align 4, !dbg !57, !tbaa !36
  %62 = and i32 %56, 3, !dbg !58
  %63 = zext i32 %62 to i64
  %64 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %63, !dbg !59
  %65 = load float, ptr %64, align 4, !dbg !59, !tbaa !36
  %66 = fmul contract float %61, %65, !dbg !60
  %67 = fadd contract float %57, %66, !dbg !61
  %68 = add nsw i32 %56, 1, !dbg !62
  %69 = and i32 %68, 15, !dbg !56
  %70 = zext i32 %69 to i64
  %71 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %70, i64 %23, !dbg !57
  %72 = load float, ptr %71, align 4, !dbg !57, !tbaa !36
  %73 = and i32 %68, 3, !dbg !58
  %74 = zext i32 %73 to i64
  %75 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %74, !dbg !59
  %76 = load float, ptr %75, align 4, !dbg !59, !tbaa !36
  %77 = fmul contract float %72, %76, !dbg !60
  %78 = fadd contract float %67, %77, !dbg !61
  %79 = add nsw i32 %56, 2, !dbg !62
  %80 = icmp eq i32 %79, %29, !dbg !54
  br i1 %80, label %53, label %55, !dbg !55, !llvm.loop !65

81:                                               ; preds = %53, %53
  %82 = tail call contract noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %54, float noundef 0.000000e+00) #8, !dbg !68
  br label %91, !dbg !69

83:                                               ; preds = %53
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %5) #8, !dbg !70
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i64 0, inrange i32 0, i64 2), ptr %5, align 8, !dbg !71, !tbaa !15
  %84 = call contract noundef float @_Z7measureRK5Shapef(ptr noundef nonnull align 8 dereferenceable(8) %5, float noundef %54) #7, !dbg !76
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %5) #8, !dbg !77
  br label %91, !dbg !78

85:                                               ; preds = %53
  %86 = load ptr, ptr addrspacecast (ptr addrspace(1) @third_counter to ptr), align 8, !dbg !79, !tbaa !80
  %87 = tail call i32 @llvm.ctlz.i32(i32 %29, i1 true), !dbg !82, !range !83
  %88 = atomicrmw add ptr %86, i32 %87 seq_cst, align 4, !dbg !84
  br label %91, !dbg !85

89:                                               ; preds = %53
  %90 = tail call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"() #7, !dbg !86, !srcloc !87
  br label %91, !dbg !88

91:                                               ; preds = %53, %89, %85, %83, %81
  %92 = phi i32 [ %3, %53 ], [ %90, %89 ], [ 2, %85 ], [ 1, %83 ], [ %3, %81 ]
  %93 = phi float [ %54, %53 ], [ %54, %89 ], [ %54, %85 ], [ %84, %83 ], [ %82, %81 ], !dbg !63
  %94 = sitofp i32 %92 to float, !dbg !89
  %95 = fadd contract float %93, %94, !dbg !90
  %96 = getelementptr inbounds float, ptr %2, i64 %24, !dbg !91
  store float %95, ptr %96, align 4, !dbg !92, !tbaa !36
  ret void, !dbg !93
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #2

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier0() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #2

; Function Attrs: mustprogress noinline nounwind
define linkonce_odr dso_local noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %0, float noundef %1) local_unnamed_addr #4 comdat !dbg !94 {
  %3 = fcmp contract ogt float %0, %1, !dbg !95
  %4 = select contract i1 %3, float %0, float %1, !dbg !96
  ret float %4, !dbg !97
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y() #5

; Function Attrs: mustprogress nounwind
define linkonce_odr dso_local noundef float @_ZNK6Square4areaEf(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) unnamed_addr #6 comdat align 2 !dbg !98 {
  %3 = fmul contract float %1, %1, !dbg !99
  ret float %3, !dbg !100
}

attributes #0 = { convergent mustprogress noinline nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #1 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { mustprogress noinline nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #5 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { mustprogress nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #7 = { convergent nounwind }
attributes #8 = { nounwind }

!llvm.dbg.cu = !{!0}
!nvvm.annotations = !{!2, !3, !4}
!llvm.module.flags = !{!5, !6, !7, !8, !9}
!llvm.ident = !{!10}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "Debian clang version 16.0.6 (15~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "portable.cu", directory: ".")
!2 = !{ptr @blend, !"kernel", i32 1}
!3 = !{ptr @blend, !"maxntidx", i32 256}
!4 = !{ptr @blend, !"minctasm", i32 2}
!5 = !{i32 7, !"Dwarf Version", i32 2}
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !{i32 1, !"wchar_size", i32 4}
!8 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!9 = !{i32 7, !"frame-pointer", i32 2}
!10 = !{!"Debian clang version 16.0.6 (15~deb12u1)"}
!11 = distinct !DISubprogram(name: "measure", scope: !1, file: !1, line: 20, type: !12, scopeLine: 20, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !DILocation(line: 20, column: 99, scope: !11)
!15 = !{!16, !16, i64 0}
!16 = !{!"vtable pointer", !17, i64 0}
!17 = !{!"Simple C++ TBAA"}
!18 = !DILocation(line: 20, column: 86, scope: !11)
!19 = distinct !DISubprogram(name: "blend", scope: !1, file: !1, line: 22, type: !12, scopeLine: 22, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!20 = !DILocation(line: 66, column: 3, scope: !21, inlinedAt: !23)
!21 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 66, type: !12, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!22 = !DIFile(filename: "clang/16/include/__clang_cuda_builtin_vars.h", directory: "")
!23 = distinct !DILocation(line: 24, column: 23, scope: !19)
!24 = !DILocation(line: 79, column: 3, scope: !25, inlinedAt: !26)
!25 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 79, type: !12, scopeLine: 79, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!26 = distinct !DILocation(line: 24, column: 36, scope: !19)
!27 = !DILocation(line: 24, column: 34, scope: !19)
!28 = !DILocation(line: 53, column: 3, scope: !29, inlinedAt: !30)
!29 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 53, type: !12, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!30 = distinct !DILocation(line: 24, column: 49, scope: !19)
!31 = !DILocation(line: 24, column: 47, scope: !19)
!32 = !DILocation(line: 24, column: 18, scope: !19)
!33 = !DILocation(line: 25, column: 36, scope: !19)
!34 = !DILocation(line: 25, column: 65, scope: !19)
!35 = !DILocation(line: 25, column: 46, scope: !19)
!36 = !{!37, !37, i64 0}
!37 = !{!"float", !38, i64 0}
!38 = !{!"omnipotent char", !17, i64 0}
!39 = !DILocation(line: 25, column: 44, scope: !19)
!40 = !DILocation(line: 25, column: 72, scope: !19)
!41 = !DILocation(line: 25, column: 70, scope: !19)
!42 = !DILocation(line: 54, column: 3, scope: !43, inlinedAt: !44)
!43 = distinct !DISubprogram(name: "__fetch_builtin_y", scope: !22, file: !22, line: 54, type: !12, scopeLine: 54, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!44 = distinct !DILocation(line: 25, column: 8, scope: !19)
!45 = !DILocation(line: 25, column: 3, scope: !19)
!46 = !DILocation(line: 25, column: 34, scope: !19)
!47 = !DILocation(line: 26, column: 3, scope: !19)
!48 = !DILocation(line: 27, column: 15, scope: !19)
!49 = !DILocation(line: 28, column: 22, scope: !19)
!50 = !{!51, !52, i64 0}
!51 = !{!"_ZTS5Range", !52, i64 0, !52, i64 4, !38, i64 8}
!52 = !{!"int", !38, i64 0}
!53 = !{!51, !52, i64 4}
!54 = !DILocation(line: 28, column: 31, scope: !19)
!55 = !DILocation(line: 28, column: 3, scope: !19)
!56 = !DILocation(line: 28, column: 64, scope: !19)
!57 = !DILocation(line: 28, column: 57, scope: !19)
!58 = !DILocation(line: 28, column: 92, scope: !19)
!59 = !DILocation(line: 28, column: 85, scope: !19)
!60 = !DILocation(line: 28, column: 83, scope: !19)
!61 = !DILocation(line: 28, column: 54, scope: !19)
!62 = !DILocation(line: 28, column: 46, scope: !19)
!63 = !DILocation(line: 0, scope: !19)
!64 = !DILocation(line: 29, column: 3, scope: !19)
!65 = distinct !{!65, !55, !66, !67}
!66 = !DILocation(line: 28, column: 95, scope: !19)
!67 = !{!"llvm.loop.mustprogress"}
!68 = !DILocation(line: 30, column: 27, scope: !19)
!69 = !DILocation(line: 30, column: 48, scope: !19)
!70 = !DILocation(line: 31, column: 27, scope: !19)
!71 = !DILocation(line: 16, column: 8, scope: !72, inlinedAt: !73)
!72 = distinct !DISubprogram(name: "Square", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!73 = distinct !DILocation(line: 16, column: 8, scope: !74, inlinedAt: !75)
!74 = distinct !DISubprogram(name: "Square", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!75 = distinct !DILocation(line: 31, column: 27, scope: !19)
!76 = !DILocation(line: 31, column: 19, scope: !19)
!77 = !DILocation(line: 31, column: 13, scope: !19)
!78 = !DILocation(line: 31, column: 43, scope: !19)
!79 = !DILocation(line: 32, column: 35, scope: !19)
!80 = !{!81, !81, i64 0}
!81 = !{!"any pointer", !38, i64 0}
!82 = !DILocation(line: 32, column: 50, scope: !19)
!83 = !{i32 0, i32 33}
!84 = !DILocation(line: 32, column: 13, scope: !19)
!85 = !DILocation(line: 32, column: 78, scope: !19)
!86 = !DILocation(line: 33, column: 13, scope: !19)
!87 = !{i64 1632}
!88 = !DILocation(line: 33, column: 65, scope: !19)
!89 = !DILocation(line: 35, column: 28, scope: !19)
!90 = !DILocation(line: 35, column: 26, scope: !19)
!91 = !DILocation(line: 35, column: 3, scope: !19)
!92 = !DILocation(line: 35, column: 20, scope: !19)
!93 = !DILocation(line: 36, column: 1, scope: !19)
!94 = distinct !DISubprogram(name: "gr\C3\B6\C3\9Fer<float>", scope: !1, file: !1, line: 18, type: !12, scopeLine: 18, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!95 = !DILocation(line: 18, column: 92, scope: !94)
!96 = !DILocation(line: 18, column: 90, scope: !94)
!97 = !DILocation(line: 18, column: 83, scope: !94)
!98 = distinct !DISubprogram(name: "area", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !13)
!99 = !DILocation(line: 16, column: 88, scope: !98)
!100 = !DILocation(line: 16, column: 76, scope: !98)
