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

; Function Attrs: convergent mustprogress norecurse nounwind
define dso_local void @blend(ptr nocapture noundef readonly byval(%struct.Range) align 4 %0, ptr nocapture noundef readonly %1, ptr nocapture noundef writeonly %2, i32 noundef %3) local_unnamed_addr #1 !dbg !19 {
  %5 = alloca %struct.Square, align 8
  %6 = tail call noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !20
  %7 = tail call noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !dbg !24
  %8 = mul i32 %6, %7, !dbg !27
  %9 = tail call noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !28
  %10 = add i32 %8, %9, !dbg !31
  %11 = zext i32 %10 to i64, !dbg !32
  %12 = getelementptr inbounds <4 x float>, ptr %1, i64 %11, !dbg !32
  %13 = load float, ptr %12, align 16, !dbg !33
  %14 = getelementptr inbounds i8, ptr %0, i64 8, !dbg !34
  %15 = srem i32 %3, 3, !dbg !35
  %16 = sext i32 %15 to i64, !dbg !36
  %17 = getelementptr inbounds [3 x float], ptr %14, i64 0, i64 %16, !dbg !36
  %18 = load float, ptr %17, align 4, !dbg !36, !tbaa !37
  %19 = fmul contract float %13, %18, !dbg !40
  %20 = getelementptr inbounds i8, ptr %12, i64 8, !dbg !41
  %21 = load float, ptr %20, align 8, !dbg !41
  %22 = fadd contract float %21, %19, !dbg !42
  %23 = tail call noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !43
  %24 = zext nneg i32 %23 to i64, !dbg !46
  %25 = zext nneg i32 %9 to i64, !dbg !46
  %26 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %24, i64 %25, !dbg !46
  store float %22, ptr %26, align 4, !dbg !47, !tbaa !37
  tail call void @llvm.nvvm.barrier0(), !dbg !48
  %27 = load float, ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 224), align 4, !dbg !49, !tbaa !37
  %28 = load i32, ptr %0, align 4, !dbg !50, !tbaa !51
  %29 = getelementptr inbounds i8, ptr %0, i64 4
  %30 = load i32, ptr %29, align 4, !tbaa !54
  %31 = icmp slt i32 %28, %30, !dbg !55
  br i1 %31, label %32, label %54, !dbg !56

32:                                               ; preds = %4
  %33 = sub i32 %30, %28, !dbg !56
  %34 = add i32 %28, 1, !dbg !56
  %35 = and i32 %33, 1, !dbg !56
  %36 = icmp eq i32 %35, 0, !dbg !56
  br i1 %36, label %49, label %37, !dbg !56

37:                                               ; preds = %32
  %38 = and i32 %28, 15, !dbg !57
  %39 = zext nneg i32 %38 to i64, !dbg !58
  %40 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %39, i64 %24, !dbg !58
  %41 = load float, ptr %40, align 4, !dbg !58, !tbaa !37
  %42 = and i32 %28, 3, !dbg !59
  %43 = zext nneg i32 %42 to i64, !dbg !60
  %44 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %43, !dbg !60
  %45 = load float, ptr %44, align 4, !dbg !60, !tbaa !37
  %46 = fmul contract float %41, %45, !dbg !61
  %47 = fadd contract float %27, %46, !dbg !62
  %48 = add nsw i32 %28, 1, !dbg !63
  br label %49, !dbg !56

49:                                               ; preds = %37, %32
  %50 = phi float [ poison, %32 ], [ %47, %37 ]
  %51 = phi i32 [ %28, %32 ], [ %48, %37 ]
  %52 = phi float [ %27, %32 ], [ %47, %37 ]
  %53 = icmp eq i32 %30, %34, !dbg !56
  br i1 %53, label %54, label %56, !dbg !56

54:                                               ; preds = %49, %56, %4
  %55 = phi float [ %27, %4 ], [ %50, %49 ], [ %79, %56 ], !dbg !64
  switch i32 %3, label %92 [
    i32 0, label %82
    i32 7, label %82
    i32 1, label %84
    i32 2, label %86
    i32 5, label %90
  ], !dbg !65

56:                                               ; preds = %49, %56
  %57 = phi i32 [ %80, %56 ], [ %51, %49 ]
  %58 = phi float [ %79, %56 ], [ %52, %49 ]
  %59 = and i32 %57, 15, !dbg !57
  %60 = zext nneg i32 %59 to i64, !dbg !58
  %61 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %60, i64 %24, !dbg !58
  %62 = load float, ptr %61, align 4, !dbg !58, !tbaa !37
  %63 = and i32 %57, 3, !dbg !59
  %64 = zext nneg i32 %63 to i64, !dbg !60
  %65 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %64, !dbg !60
  %66 = load float, ptr %65, align 4, !dbg !60, !tbaa !37
  %67 = fmul contract float %62, %66, !dbg !61
  %68 = fadd contract float %58, %67, !dbg !62
  %69 = add nsw i32 %57, 1, !dbg !63
  %70 = and i32 %69, 15, !dbg !57
  %71 = zext nneg i32 %70 to i64, !dbg !58
  %72 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %71, i64 %24, !dbg !58
  %73 = load float, ptr %72, align 4, !dbg !58, !tbaa !37
  %74 = and i32 %69, 3, !dbg !59
  %75 = zext nneg i32 %74 to i64, !dbg !60
  %76 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %75, !dbg !60
  %77 = load float, ptr %76, align 4, !dbg !60, !tbaa !37
  %78 = fmul contract float %73, %77, !dbg !61
  %79 = fadd contract float %68, %78, !dbg !62
  %80 = add nsw i32 %57, 2, !dbg !63
  %81 = icmp eq i32 %80, %30, !dbg !55
  br i1 %81, label %54, label %56, !dbg !56, !llvm.loop !66

82:                                               ; preds = %54, %54
  %83 = tail call contract noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %55, float noundef 0.000000e+00) #8, !dbg !69
  br label %92, !dbg !70

84:                                               ; preds = %54
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %5) #8, !dbg !71
  store ptr getelementptr inbounds inrange(-16, 8) (i8, ptr @_ZTV6Square, i64 16), ptr %5, align 8, !dbg !72, !tbaa !15
  %85 = call contract noundef float @_Z7measureRK5Shapef(ptr noundef nonnull align 8 dereferenceable(8) %5, float noundef %55) #7, !dbg !77
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %5) #8, !dbg !78
  br label %92, !dbg !79

86:                                               ; preds = %54
  %87 = load ptr, ptr addrspacecast (ptr addrspace(1) @third_counter to ptr), align 8, !dbg !80, !tbaa !81
  %88 = tail call range(i32 0, 33) i32 @llvm.ctlz.i32(i32 %30, i1 true), !dbg !83
  %89 = atomicrmw add ptr %87, i32 %88 seq_cst, align 4, !dbg !84
  br label %92, !dbg !85

90:                                               ; preds = %54
  %91 = tail call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"() #7, !dbg !86, !srcloc !87
  br label %92, !dbg !88

92:                                               ; preds = %54, %90, %86, %84, %82
  %93 = phi i32 [ %3, %54 ], [ %91, %90 ], [ 2, %86 ], [ 1, %84 ], [ %3, %82 ]
  %94 = phi float [ %55, %54 ], [ %55, %90 ], [ %55, %86 ], [ %85, %84 ], [ %83, %82 ], !dbg !64
  %95 = sitofp i32 %93 to float, !dbg !89
  %96 = fadd contract float %94, %95, !dbg !90
  %97 = getelementptr inbounds float, ptr %2, i64 %25, !dbg !91
  store float %96, ptr %97, align 4, !dbg !92, !tbaa !37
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
declare noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y() #5

; Function Attrs: mustprogress nounwind
define linkonce_odr dso_local noundef float @_ZNK6Square4areaEf(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) unnamed_addr #6 comdat align 2 !dbg !98 {
  %3 = fmul contract float %1, %1, !dbg !99
  ret float %3, !dbg !100
}

attributes #0 = { convergent mustprogress noinline nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #1 = { convergent mustprogress norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" "uniform-work-group-size"="true" }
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

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "portable.cu", directory: ".")
!2 = !{ptr @blend, !"kernel", i32 1}
!3 = !{ptr @blend, !"maxntidx", i32 256}
!4 = !{ptr @blend, !"minctasm", i32 2}
!5 = !{i32 7, !"Dwarf Version", i32 2}
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !{i32 1, !"wchar_size", i32 4}
!8 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!9 = !{i32 7, !"frame-pointer", i32 2}
!10 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!11 = distinct !DISubprogram(name: "measure", scope: !1, file: !1, line: 20, type: !12, scopeLine: 20, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !DILocation(line: 20, column: 99, scope: !11)
!15 = !{!16, !16, i64 0}
!16 = !{!"vtable pointer", !17, i64 0}
!17 = !{!"Simple C++ TBAA"}
!18 = !DILocation(line: 20, column: 86, scope: !11)
!19 = distinct !DISubprogram(name: "blend", scope: !1, file: !1, line: 22, type: !12, scopeLine: 22, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!20 = !DILocation(line: 66, column: 3, scope: !21, inlinedAt: !23)
!21 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 66, type: !12, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!22 = !DIFile(filename: "clang/19/include/__clang_cuda_builtin_vars.h", directory: "")
!23 = distinct !DILocation(line: 24, column: 23, scope: !19)
!24 = !DILocation(line: 79, column: 3, scope: !25, inlinedAt: !26)
!25 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 79, type: !12, scopeLine: 79, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!26 = distinct !DILocation(line: 24, column: 36, scope: !19)
!27 = !DILocation(line: 24, column: 34, scope: !19)
!28 = !DILocation(line: 53, column: 3, scope: !29, inlinedAt: !30)
!29 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !22, file: !22, line: 53, type: !12, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!30 = distinct !DILocation(line: 24, column: 49, scope: !19)
!31 = !DILocation(line: 24, column: 47, scope: !19)
!32 = !DILocation(line: 24, column: 18, scope: !19)
!33 = !DILocation(line: 25, column: 36, scope: !19)
!34 = !DILocation(line: 25, column: 52, scope: !19)
!35 = !DILocation(line: 25, column: 65, scope: !19)
!36 = !DILocation(line: 25, column: 46, scope: !19)
!37 = !{!38, !38, i64 0}
!38 = !{!"float", !39, i64 0}
!39 = !{!"omnipotent char", !17, i64 0}
!40 = !DILocation(line: 25, column: 44, scope: !19)
!41 = !DILocation(line: 25, column: 72, scope: !19)
!42 = !DILocation(line: 25, column: 70, scope: !19)
!43 = !DILocation(line: 54, column: 3, scope: !44, inlinedAt: !45)
!44 = distinct !DISubprogram(name: "__fetch_builtin_y", scope: !22, file: !22, line: 54, type: !12, scopeLine: 54, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!45 = distinct !DILocation(line: 25, column: 8, scope: !19)
!46 = !DILocation(line: 25, column: 3, scope: !19)
!47 = !DILocation(line: 25, column: 34, scope: !19)
!48 = !DILocation(line: 26, column: 3, scope: !19)
!49 = !DILocation(line: 27, column: 15, scope: !19)
!50 = !DILocation(line: 28, column: 22, scope: !19)
!51 = !{!52, !53, i64 0}
!52 = !{!"_ZTS5Range", !53, i64 0, !53, i64 4, !39, i64 8}
!53 = !{!"int", !39, i64 0}
!54 = !{!52, !53, i64 4}
!55 = !DILocation(line: 28, column: 31, scope: !19)
!56 = !DILocation(line: 28, column: 3, scope: !19)
!57 = !DILocation(line: 28, column: 64, scope: !19)
!58 = !DILocation(line: 28, column: 57, scope: !19)
!59 = !DILocation(line: 28, column: 92, scope: !19)
!60 = !DILocation(line: 28, column: 85, scope: !19)
!61 = !DILocation(line: 28, column: 83, scope: !19)
!62 = !DILocation(line: 28, column: 54, scope: !19)
!63 = !DILocation(line: 28, column: 46, scope: !19)
!64 = !DILocation(line: 0, scope: !19)
!65 = !DILocation(line: 29, column: 3, scope: !19)
!66 = distinct !{!66, !56, !67, !68}
!67 = !DILocation(line: 28, column: 95, scope: !19)
!68 = !{!"llvm.loop.mustprogress"}
!69 = !DILocation(line: 30, column: 27, scope: !19)
!70 = !DILocation(line: 30, column: 48, scope: !19)
!71 = !DILocation(line: 31, column: 27, scope: !19)
!72 = !DILocation(line: 16, column: 8, scope: !73, inlinedAt: !74)
!73 = distinct !DISubprogram(name: "Square", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!74 = distinct !DILocation(line: 16, column: 8, scope: !75, inlinedAt: !76)
!75 = distinct !DISubprogram(name: "Square", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!76 = distinct !DILocation(line: 31, column: 27, scope: !19)
!77 = !DILocation(line: 31, column: 19, scope: !19)
!78 = !DILocation(line: 31, column: 13, scope: !19)
!79 = !DILocation(line: 31, column: 43, scope: !19)
!80 = !DILocation(line: 32, column: 35, scope: !19)
!81 = !{!82, !82, i64 0}
!82 = !{!"any pointer", !39, i64 0}
!83 = !DILocation(line: 32, column: 50, scope: !19)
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
!94 = distinct !DISubprogram(name: "gr\C3\B6\C3\9Fer<float>", scope: !1, file: !1, line: 18, type: !12, scopeLine: 18, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!95 = !DILocation(line: 18, column: 92, scope: !94)
!96 = !DILocation(line: 18, column: 90, scope: !94)
!97 = !DILocation(line: 18, column: 83, scope: !94)
!98 = distinct !DISubprogram(name: "area", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!99 = !DILocation(line: 16, column: 88, scope: !98)
!100 = !DILocation(line: 16, column: 76, scope: !98)
