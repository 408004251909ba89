; ModuleID = 'portable.cu'
source_filename = "portable.cu"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.__cuda_builtin_blockIdx_t = type { i8 }
%struct.__cuda_builtin_blockDim_t = type { i8 }
%struct.__cuda_builtin_threadIdx_t = type { i8 }
%struct.Range = type { i32, i32, [3 x float] }
%struct.Square = type { %struct.Shape }
%struct.Shape = type { ptr }

$"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_" = comdat any

$_ZN6SquareC1Ev = comdat any

$_ZN6SquareC2Ev = comdat any

$_ZN5ShapeC2Ev = comdat any

$_ZNK6Square4areaEf = comdat any

$_ZNK5Shape4areaEf = comdat any

$_ZTV6Square = comdat any

$_ZTV5Shape = comdat any

@taps = dso_local addrspace(4) externally_initialized global [4 x float] [float 0x3FB99999A0000000, float 5.000000e-01, float -2.000000e+00, float 0x39B4484C00000000], align 4, !dbg !0
@counters = dso_local addrspace(1) externally_initialized global [8 x i32] zeroinitializer, align 4, !dbg !118
@third_counter = dso_local addrspace(1) externally_initialized global ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @counters to ptr), i64 8), align 8, !dbg !123
@_ZZ5blendE4tile = internal addrspace(3) global [16 x [17 x float]] undef, align 4, !dbg !126
@blockIdx = extern_weak dso_local addrspace(1) global %struct.__cuda_builtin_blockIdx_t, align 1
@blockDim = extern_weak dso_local addrspace(1) global %struct.__cuda_builtin_blockDim_t, align 1
@threadIdx = extern_weak dso_local addrspace(1) global %struct.__cuda_builtin_threadIdx_t, align 1
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZNK6Square4areaEf] }, comdat, align 8
@_ZTV5Shape = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZNK5Shape4areaEf] }, comdat, align 8
@llvm.compiler.used = appending global [3 x ptr] [ptr addrspacecast (ptr addrspace(4) @taps to ptr), ptr addrspacecast (ptr addrspace(1) @counters to ptr), ptr addrspacecast (ptr addrspace(1) @third_counter to ptr)], section "llvm.metadata"

; Function Attrs: convergent mustprogress noinline nounwind optnone
define dso_local noundef float @_Z7measureRK5Shapef(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) #0 !dbg !160 {
  %3 = alloca ptr, align 8
  %4 = alloca float, align 4
  store ptr %0, ptr %3, align 8
  call void @llvm.dbg.declare(metadata ptr %3, metadata !164, metadata !DIExpression()), !dbg !165
  store float %1, ptr %4, align 4
  call void @llvm.dbg.declare(metadata ptr %4, metadata !166, metadata !DIExpression()), !dbg !167
  %5 = load ptr, ptr %3, align 8, !dbg !168
  %6 = load float, ptr %4, align 4, !dbg !169
  %7 = load ptr, ptr %5, align 8, !dbg !170
  %8 = getelementptr inbounds ptr, ptr %7, i64 0, !dbg !170
  %9 = load ptr, ptr %8, align 8, !dbg !170
  %10 = call contract noundef float %9(ptr noundef nonnull align 8 dereferenceable(8) %5, float noundef %6) #6, !dbg !170
  ret float %10, !dbg !171
}

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.declare(metadata, metadata, metadata) #1

; Function Attrs: convergent mustprogress noinline norecurse nounwind optnone
define dso_local void @blend(ptr noundef byval(%struct.Range) align 4 %0, ptr noundef %1, ptr noundef %2, i32 noundef %3) #2 !dbg !128 {
  %5 = alloca ptr, align 8
  %6 = alloca ptr, align 8
  %7 = alloca i32, align 4
  %8 = alloca <4 x float>, align 16
  %9 = alloca float, align 4
  %10 = alloca i32, align 4
  %11 = alloca %struct.Square, align 8
  call void @llvm.dbg.declare(metadata ptr %0, metadata !172, metadata !DIExpression()), !dbg !173
  store ptr %1, ptr %5, align 8
  call void @llvm.dbg.declare(metadata ptr %5, metadata !174, metadata !DIExpression()), !dbg !175
  store ptr %2, ptr %6, align 8
  call void @llvm.dbg.declare(metadata ptr %6, metadata !176, metadata !DIExpression()), !dbg !177
  store i32 %3, ptr %7, align 4
  call void @llvm.dbg.declare(metadata ptr %7, metadata !178, metadata !DIExpression()), !dbg !179
  call void @llvm.dbg.declare(metadata ptr %8, metadata !180, metadata !DIExpression()), !dbg !181
  %12 = load ptr, ptr %5, align 8, !dbg !182
  %13 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !183
  %14 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !dbg !186
  %15 = mul i32 %13, %14, !dbg !189
  %16 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !190
  %17 = add i32 %15, %16, !dbg !193
  %18 = zext i32 %17 to i64, !dbg !182
  %19 = getelementptr inbounds <4 x float>, ptr %12, i64 %18, !dbg !182
  %20 = load <4 x float>, ptr %19, align 16, !dbg !182
  store <4 x float> %20, ptr %8, align 16, !dbg !181
  %21 = load <4 x float>, ptr %8, align 16, !dbg !194
  %22 = extractelement <4 x float> %21, i64 0, !dbg !194
  %23 = getelementptr inbounds %struct.Range, ptr %0, i32 0, i32 2, !dbg !195
  %24 = load i32, ptr %7, align 4, !dbg !196
  %25 = srem i32 %24, 3, !dbg !197
  %26 = sext i32 %25 to i64, !dbg !198
  %27 = getelementptr inbounds [3 x float], ptr %23, i64 0, i64 %26, !dbg !198
  %28 = load float, ptr %27, align 4, !dbg !198
  %29 = fmul contract float %22, %28, !dbg !199
  %30 = load <4 x float>, ptr %8, align 16, !dbg !200
  %31 = extractelement <4 x float> %30, i64 2, !dbg !200
  %32 = fadd contract float %29, %31, !dbg !201
  %33 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !202
  %34 = zext i32 %33 to i64, !dbg !205
  %35 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %34, !dbg !205
  %36 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !206
  %37 = zext i32 %36 to i64, !dbg !205
  %38 = getelementptr inbounds [17 x float], ptr %35, i64 0, i64 %37, !dbg !205
  store float %32, ptr %38, align 4, !dbg !208
  call void @llvm.nvvm.barrier0(), !dbg !209
  call void @llvm.dbg.declare(metadata ptr %9, metadata !210, metadata !DIExpression()), !dbg !211
  %39 = load float, ptr getelementptr inbounds ([16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 3, i64 5), align 4, !dbg !212
  store float %39, ptr %9, align 4, !dbg !211
  call void @llvm.dbg.declare(metadata ptr %10, metadata !213, metadata !DIExpression()), !dbg !215
  %40 = getelementptr inbounds %struct.Range, ptr %0, i32 0, i32 0, !dbg !216
  %41 = load i32, ptr %40, align 4, !dbg !216
  store i32 %41, ptr %10, align 4, !dbg !215
  br label %42, !dbg !217

42:                                               ; preds = %64, %4
  %43 = load i32, ptr %10, align 4, !dbg !218
  %44 = getelementptr inbounds %struct.Range, ptr %0, i32 0, i32 1, !dbg !220
  %45 = load i32, ptr %44, align 4, !dbg !220
  %46 = icmp slt i32 %43, %45, !dbg !221
  br i1 %46, label %47, label %67, !dbg !222

47:                                               ; preds = %42
  %48 = load i32, ptr %10, align 4, !dbg !223
  %49 = and i32 %48, 15, !dbg !224
  %50 = sext i32 %49 to i64, !dbg !225
  %51 = getelementptr inbounds [16 x [17 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ5blendE4tile to ptr), i64 0, i64 %50, !dbg !225
  %52 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !226
  %53 = zext i32 %52 to i64, !dbg !225
  %54 = getelementptr inbounds [17 x float], ptr %51, i64 0, i64 %53, !dbg !225
  %55 = load float, ptr %54, align 4, !dbg !225
  %56 = load i32, ptr %10, align 4, !dbg !228
  %57 = and i32 %56, 3, !dbg !229
  %58 = sext i32 %57 to i64, !dbg !230
  %59 = getelementptr inbounds [4 x float], ptr addrspacecast (ptr addrspace(4) @taps to ptr), i64 0, i64 %58, !dbg !230
  %60 = load float, ptr %59, align 4, !dbg !230
  %61 = fmul contract float %55, %60, !dbg !231
  %62 = load float, ptr %9, align 4, !dbg !232
  %63 = fadd contract float %62, %61, !dbg !232
  store float %63, ptr %9, align 4, !dbg !232
  br label %64, !dbg !233

64:                                               ; preds = %47
  %65 = load i32, ptr %10, align 4, !dbg !234
  %66 = add nsw i32 %65, 1, !dbg !234
  store i32 %66, ptr %10, align 4, !dbg !234
  br label %42, !dbg !235, !llvm.loop !236

67:                                               ; preds = %42
  %68 = load i32, ptr %7, align 4, !dbg !239
  switch i32 %68, label %83 [
    i32 0, label %69
    i32 7, label %69
    i32 1, label %72
    i32 2, label %75
    i32 5, label %81
  ], !dbg !240

69:                                               ; preds = %67, %67
  %70 = load float, ptr %9, align 4, !dbg !241
  %71 = call contract noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %70, float noundef 0.000000e+00) #6, !dbg !243
  store float %71, ptr %9, align 4, !dbg !244
  br label %83, !dbg !245

72:                                               ; preds = %67
  call void @llvm.memset.p0.i64(ptr align 8 %11, i8 0, i64 8, i1 false), !dbg !246
  call void @_ZN6SquareC1Ev(ptr noundef nonnull align 8 dereferenceable(8) %11) #6, !dbg !246
  %73 = load float, ptr %9, align 4, !dbg !247
  %74 = call contract noundef float @_Z7measureRK5Shapef(ptr noundef nonnull align 8 dereferenceable(8) %11, float noundef %73) #6, !dbg !248
  store float %74, ptr %9, align 4, !dbg !249
  br label %83, !dbg !250

75:                                               ; preds = %67
  %76 = load ptr, ptr addrspacecast (ptr addrspace(1) @third_counter to ptr), align 8, !dbg !251
  %77 = getelementptr inbounds %struct.Range, ptr %0, i32 0, i32 1, !dbg !252
  %78 = load i32, ptr %77, align 4, !dbg !252
  %79 = call i32 @llvm.ctlz.i32(i32 %78, i1 true), !dbg !253
  %80 = atomicrmw add ptr %76, i32 %79 seq_cst, align 4, !dbg !254
  br label %83, !dbg !255

81:                                               ; preds = %67
  %82 = call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"() #6, !dbg !256, !srcloc !257
  store i32 %82, ptr %7, align 4, !dbg !256
  br label %83, !dbg !258

83:                                               ; preds = %67, %81, %75, %72, %69
  %84 = load float, ptr %9, align 4, !dbg !259
  %85 = load i32, ptr %7, align 4, !dbg !260
  %86 = sitofp i32 %85 to float, !dbg !260
  %87 = fadd contract float %84, %86, !dbg !261
  %88 = load ptr, ptr %6, align 8, !dbg !262
  %89 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !263
  %90 = zext i32 %89 to i64, !dbg !262
  %91 = getelementptr inbounds float, ptr %88, i64 %90, !dbg !262
  store float %87, ptr %91, align 4, !dbg !265
  ret void, !dbg !266
}

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier0() #3

; Function Attrs: convergent mustprogress noinline nounwind optnone
define linkonce_odr dso_local noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %0, float noundef %1) #0 comdat !dbg !267 {
  %3 = alloca float, align 4
  %4 = alloca float, align 4
  store float %0, ptr %3, align 4
  call void @llvm.dbg.declare(metadata ptr %3, metadata !272, metadata !DIExpression()), !dbg !273
  store float %1, ptr %4, align 4
  call void @llvm.dbg.declare(metadata ptr %4, metadata !274, metadata !DIExpression()), !dbg !275
  %5 = load float, ptr %3, align 4, !dbg !276
  %6 = load float, ptr %4, align 4, !dbg !277
  %7 = fcmp contract ogt float %5, %6, !dbg !278
  br i1 %7, label %8, label %10, !dbg !276

8:                                                ; preds = %2
  %9 = load float, ptr %3, align 4, !dbg !279
  br label %12, !dbg !276

10:                                               ; preds = %2
  %11 = load float, ptr %4, align 4, !dbg !280
  br label %12, !dbg !276

12:                                               ; preds = %10, %8
  %13 = phi contract float [ %9, %8 ], [ %11, %10 ], !dbg !276
  ret float %13, !dbg !281
}

; Function Attrs: argmemonly nocallback nofree nounwind willreturn writeonly
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #4

; Function Attrs: convergent noinline nounwind optnone
define linkonce_odr dso_local void @_ZN6SquareC1Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #5 comdat align 2 !dbg !282 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
  call void @llvm.dbg.declare(metadata ptr %2, metadata !287, metadata !DIExpression()), !dbg !289
  %3 = load ptr, ptr %2, align 8
  call void @_ZN6SquareC2Ev(ptr noundef nonnull align 8 dereferenceable(8) %3) #6, !dbg !290
  ret void, !dbg !290
}

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #1

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #1

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #1

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y() #1

; Function Attrs: convergent noinline nounwind optnone
define linkonce_odr dso_local void @_ZN6SquareC2Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #5 comdat align 2 !dbg !291 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
  call void @llvm.dbg.declare(metadata ptr %2, metadata !292, metadata !DIExpression()), !dbg !293
  %3 = load ptr, ptr %2, align 8
  call void @_ZN5ShapeC2Ev(ptr noundef nonnull align 8 dereferenceable(8) %3) #6, !dbg !294
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i32 0, inrange i32 0, i32 2), ptr %3, align 8, !dbg !294
  ret void, !dbg !294
}

; Function Attrs: convergent noinline nounwind optnone
define linkonce_odr dso_local void @_ZN5ShapeC2Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #5 comdat align 2 !dbg !295 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
  call void @llvm.dbg.declare(metadata ptr %2, metadata !300, metadata !DIExpression()), !dbg !302
  %3 = load ptr, ptr %2, align 8
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV5Shape, i32 0, inrange i32 0, i32 2), ptr %3, align 8, !dbg !303
  ret void, !dbg !303
}

; Function Attrs: convergent mustprogress noinline nounwind optnone
define linkonce_odr dso_local noundef float @_ZNK6Square4areaEf(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) unnamed_addr #0 comdat align 2 !dbg !304 {
  %3 = alloca ptr, align 8
  %4 = alloca float, align 4
  store ptr %0, ptr %3, align 8
  call void @llvm.dbg.declare(metadata ptr %3, metadata !305, metadata !DIExpression()), !dbg !307
  store float %1, ptr %4, align 4
  call void @llvm.dbg.declare(metadata ptr %4, metadata !308, metadata !DIExpression()), !dbg !309
  %5 = load ptr, ptr %3, align 8
  %6 = load float, ptr %4, align 4, !dbg !310
  %7 = load float, ptr %4, align 4, !dbg !311
  %8 = fmul contract float %6, %7, !dbg !312
  ret float %8, !dbg !313
}

; Function Attrs: convergent mustprogress noinline nounwind optnone
define linkonce_odr dso_local noundef float @_ZNK5Shape4areaEf(ptr noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) unnamed_addr #0 comdat align 2 !dbg !314 {
  %3 = alloca ptr, align 8
  %4 = alloca float, align 4
  store ptr %0, ptr %3, align 8
  call void @llvm.dbg.declare(metadata ptr %3, metadata !315, metadata !DIExpression()), !dbg !317
  store float %1, ptr %4, align 4
  call void @llvm.dbg.declare(metadata ptr %4, metadata !318, metadata !DIExpression()), !dbg !319
  %5 = load ptr, ptr %3, align 8
  %6 = load float, ptr %4, align 4, !dbg !320
  ret float %6, !dbg !321
}

attributes #0 = { convergent mustprogress noinline nounwind optnone "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #1 = { nocallback nofree nosync nounwind readnone speculatable willreturn }
attributes #2 = { convergent mustprogress noinline norecurse nounwind optnone "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { argmemonly nocallback nofree nounwind willreturn writeonly }
attributes #5 = { convergent noinline nounwind optnone "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_70" "target-features"="+ptx42,+sm_70" }
attributes #6 = { convergent nounwind }

!llvm.dbg.cu = !{!2}
!nvvm.annotations = !{!151, !152, !153}
!llvm.module.flags = !{!154, !155, !156, !157, !158}
!llvm.ident = !{!159}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression(DW_OP_constu, 4, DW_OP_swap, DW_OP_xderef))
!1 = distinct !DIGlobalVariable(name: "taps", scope: !2, file: !3, line: 11, type: !150, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, producer: "Debian clang version 15.0.6", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !117, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "portable.cu", directory: ".")
!4 = !{!5, !39, !67, !95, !98}
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_blockIdx_t", file: !6, line: 65, size: 8, flags: DIFlagTypePassByReference, elements: !7, identifier: "_ZTS25__cuda_builtin_blockIdx_t")
!6 = !DIFile(filename: "clang/15.0.6/include/__clang_cuda_builtin_vars.h", directory: "")
!7 = !{!8, !12, !13, !14, !20, !24, !28, !32, !35}
!8 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_xEv", scope: !5, file: !6, line: 66, type: !9, scopeLine: 66, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!9 = !DISubroutineType(types: !10)
!10 = !{!11}
!11 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!12 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_yEv", scope: !5, file: !6, line: 67, type: !9, scopeLine: 67, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!13 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_zEv", scope: !5, file: !6, line: 68, type: !9, scopeLine: 68, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!14 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK25__cuda_builtin_blockIdx_tcv4dim3Ev", scope: !5, file: !6, line: 71, type: !15, scopeLine: 71, flags: DIFlagPrototyped, spFlags: 0)
!15 = !DISubroutineType(types: !16)
!16 = !{!17, !18}
!17 = !DICompositeType(tag: DW_TAG_structure_type, name: "dim3", file: !6, line: 15, flags: DIFlagFwdDecl | DIFlagNonTrivial, identifier: "_ZTS4dim3")
!18 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !19, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!19 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !5)
!20 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK25__cuda_builtin_blockIdx_tcv5uint3Ev", scope: !5, file: !6, line: 72, type: !21, scopeLine: 72, flags: DIFlagPrototyped, spFlags: 0)
!21 = !DISubroutineType(types: !22)
!22 = !{!23, !18}
!23 = !DICompositeType(tag: DW_TAG_structure_type, name: "uint3", file: !6, line: 14, flags: DIFlagFwdDecl | DIFlagNonTrivial, identifier: "_ZTS5uint3")
!24 = !DISubprogram(name: "__cuda_builtin_blockIdx_t", scope: !5, file: !6, line: 75, type: !25, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!25 = !DISubroutineType(types: !26)
!26 = !{null, !27}
!27 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!28 = !DISubprogram(name: "__cuda_builtin_blockIdx_t", scope: !5, file: !6, line: 75, type: !29, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!29 = !DISubroutineType(types: !30)
!30 = !{null, !27, !31}
!31 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !19, size: 64)
!32 = !DISubprogram(name: "operator=", linkageName: "_ZNK25__cuda_builtin_blockIdx_taSERKS_", scope: !5, file: !6, line: 75, type: !33, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!33 = !DISubroutineType(types: !34)
!34 = !{null, !18, !31}
!35 = !DISubprogram(name: "operator&", linkageName: "_ZNK25__cuda_builtin_blockIdx_tadEv", scope: !5, file: !6, line: 75, type: !36, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: 0)
!36 = !DISubroutineType(types: !37)
!37 = !{!38, !18}
!38 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64)
!39 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_blockDim_t", file: !6, line: 78, size: 8, flags: DIFlagTypePassByReference, elements: !40, identifier: "_ZTS25__cuda_builtin_blockDim_t")
!40 = !{!41, !42, !43, !44, !49, !52, !56, !60, !63}
!41 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_xEv", scope: !39, file: !6, line: 79, type: !9, scopeLine: 79, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!42 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_yEv", scope: !39, file: !6, line: 80, type: !9, scopeLine: 80, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!43 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_zEv", scope: !39, file: !6, line: 81, type: !9, scopeLine: 81, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!44 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK25__cuda_builtin_blockDim_tcv4dim3Ev", scope: !39, file: !6, line: 84, type: !45, scopeLine: 84, flags: DIFlagPrototyped, spFlags: 0)
!45 = !DISubroutineType(types: !46)
!46 = !{!17, !47}
!47 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !48, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!48 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !39)
!49 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK25__cuda_builtin_blockDim_tcv5uint3Ev", scope: !39, file: !6, line: 85, type: !50, scopeLine: 85, flags: DIFlagPrototyped, spFlags: 0)
!50 = !DISubroutineType(types: !51)
!51 = !{!23, !47}
!52 = !DISubprogram(name: "__cuda_builtin_blockDim_t", scope: !39, file: !6, line: 88, type: !53, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!53 = !DISubroutineType(types: !54)
!54 = !{null, !55}
!55 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !39, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!56 = !DISubprogram(name: "__cuda_builtin_blockDim_t", scope: !39, file: !6, line: 88, type: !57, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!57 = !DISubroutineType(types: !58)
!58 = !{null, !55, !59}
!59 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !48, size: 64)
!60 = !DISubprogram(name: "operator=", linkageName: "_ZNK25__cuda_builtin_blockDim_taSERKS_", scope: !39, file: !6, line: 88, type: !61, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!61 = !DISubroutineType(types: !62)
!62 = !{null, !47, !59}
!63 = !DISubprogram(name: "operator&", linkageName: "_ZNK25__cuda_builtin_blockDim_tadEv", scope: !39, file: !6, line: 88, type: !64, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: 0)
!64 = !DISubroutineType(types: !65)
!65 = !{!66, !47}
!66 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !39, size: 64)
!67 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_threadIdx_t", file: !6, line: 52, size: 8, flags: DIFlagTypePassByReference, elements: !68, identifier: "_ZTS26__cuda_builtin_threadIdx_t")
!68 = !{!69, !70, !71, !72, !77, !80, !84, !88, !91}
!69 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv", scope: !67, file: !6, line: 53, type: !9, scopeLine: 53, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!70 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_yEv", scope: !67, file: !6, line: 54, type: !9, scopeLine: 54, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!71 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_zEv", scope: !67, file: !6, line: 55, type: !9, scopeLine: 55, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!72 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK26__cuda_builtin_threadIdx_tcv4dim3Ev", scope: !67, file: !6, line: 58, type: !73, scopeLine: 58, flags: DIFlagPrototyped, spFlags: 0)
!73 = !DISubroutineType(types: !74)
!74 = !{!17, !75}
!75 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !76, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!76 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !67)
!77 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK26__cuda_builtin_threadIdx_tcv5uint3Ev", scope: !67, file: !6, line: 59, type: !78, scopeLine: 59, flags: DIFlagPrototyped, spFlags: 0)
!78 = !DISubroutineType(types: !79)
!79 = !{!23, !75}
!80 = !DISubprogram(name: "__cuda_builtin_threadIdx_t", scope: !67, file: !6, line: 62, type: !81, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!81 = !DISubroutineType(types: !82)
!82 = !{null, !83}
!83 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !67, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!84 = !DISubprogram(name: "__cuda_builtin_threadIdx_t", scope: !67, file: !6, line: 62, type: !85, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!85 = !DISubroutineType(types: !86)
!86 = !{null, !83, !87}
!87 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !76, size: 64)
!88 = !DISubprogram(name: "operator=", linkageName: "_ZNK26__cuda_builtin_threadIdx_taSERKS_", scope: !67, file: !6, line: 62, type: !89, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagDeleted)
!89 = !DISubroutineType(types: !90)
!90 = !{null, !75, !87}
!91 = !DISubprogram(name: "operator&", linkageName: "_ZNK26__cuda_builtin_threadIdx_tadEv", scope: !67, file: !6, line: 62, type: !92, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: 0)
!92 = !DISubroutineType(types: !93)
!93 = !{!94, !75}
!94 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !67, size: 64)
!95 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 16, size: 64, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !96, vtableHolder: !98, identifier: "_ZTS6Square")
!96 = !{!97, !112}
!97 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !95, baseType: !98, extraData: i32 0)
!98 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 15, size: 64, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !99, vtableHolder: !98, identifier: "_ZTS5Shape")
!99 = !{!100, !106}
!100 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !101, size: 64, flags: DIFlagArtificial)
!101 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !102, size: 64)
!102 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !103, size: 64)
!103 = !DISubroutineType(types: !104)
!104 = !{!105}
!105 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!106 = !DISubprogram(name: "area", linkageName: "_ZNK5Shape4areaEf", scope: !98, file: !3, line: 15, type: !107, scopeLine: 15, containingType: !98, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual)
!107 = !DISubroutineType(types: !108)
!108 = !{!109, !110, !109}
!109 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!110 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !111, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!111 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !98)
!112 = !DISubprogram(name: "area", linkageName: "_ZNK6Square4areaEf", scope: !95, file: !3, line: 16, type: !113, scopeLine: 16, containingType: !95, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual)
!113 = !DISubroutineType(types: !114)
!114 = !{!109, !115, !109}
!115 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !116, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!116 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !95)
!117 = !{!0, !118, !123, !126}
!118 = !DIGlobalVariableExpression(var: !119, expr: !DIExpression())
!119 = distinct !DIGlobalVariable(name: "counters", scope: !2, file: !3, line: 12, type: !120, isLocal: false, isDefinition: true)
!120 = !DICompositeType(tag: DW_TAG_array_type, baseType: !105, size: 256, elements: !121)
!121 = !{!122}
!122 = !DISubrange(count: 8)
!123 = !DIGlobalVariableExpression(var: !124, expr: !DIExpression())
!124 = distinct !DIGlobalVariable(name: "third_counter", scope: !2, file: !3, line: 13, type: !125, isLocal: false, isDefinition: true)
!125 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !105, size: 64)
!126 = !DIGlobalVariableExpression(var: !127, expr: !DIExpression(DW_OP_constu, 8, DW_OP_swap, DW_OP_xderef))
!127 = distinct !DIGlobalVariable(name: "tile", scope: !128, file: !3, line: 23, type: !146, isLocal: true, isDefinition: true)
!128 = distinct !DISubprogram(name: "blend", scope: !3, file: !3, line: 22, type: !129, scopeLine: 22, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !145)
!129 = !DISubroutineType(types: !130)
!130 = !{null, !131, !139, !144, !105}
!131 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Range", file: !3, line: 9, size: 160, flags: DIFlagTypePassByValue, elements: !132, identifier: "_ZTS5Range")
!132 = !{!133, !134, !135}
!133 = !DIDerivedType(tag: DW_TAG_member, name: "first", scope: !131, file: !3, line: 9, baseType: !105, size: 32)
!134 = !DIDerivedType(tag: DW_TAG_member, name: "last", scope: !131, file: !3, line: 9, baseType: !105, size: 32, offset: 32)
!135 = !DIDerivedType(tag: DW_TAG_member, name: "weights", scope: !131, file: !3, line: 9, baseType: !136, size: 96, offset: 64)
!136 = !DICompositeType(tag: DW_TAG_array_type, baseType: !109, size: 96, elements: !137)
!137 = !{!138}
!138 = !DISubrange(count: 3)
!139 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !140, size: 64)
!140 = !DIDerivedType(tag: DW_TAG_typedef, name: "float4", file: !3, line: 8, baseType: !141)
!141 = !DICompositeType(tag: DW_TAG_array_type, baseType: !109, size: 128, flags: DIFlagVector, elements: !142)
!142 = !{!143}
!143 = !DISubrange(count: 4)
!144 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !109, size: 64)
!145 = !{}
!146 = !DICompositeType(tag: DW_TAG_array_type, baseType: !109, size: 8704, elements: !147)
!147 = !{!148, !149}
!148 = !DISubrange(count: 16)
!149 = !DISubrange(count: 17)
!150 = !DICompositeType(tag: DW_TAG_array_type, baseType: !109, size: 128, elements: !142)
!151 = !{ptr @blend, !"kernel", i32 1}
!152 = !{ptr @blend, !"maxntidx", i32 256}
!153 = !{ptr @blend, !"minctasm", i32 2}
!154 = !{i32 7, !"Dwarf Version", i32 2}
!155 = !{i32 2, !"Debug Info Version", i32 3}
!156 = !{i32 1, !"wchar_size", i32 4}
!157 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!158 = !{i32 7, !"frame-pointer", i32 2}
!159 = !{!"Debian clang version 15.0.6"}
!160 = distinct !DISubprogram(name: "measure", linkageName: "_Z7measureRK5Shapef", scope: !3, file: !3, line: 20, type: !161, scopeLine: 20, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !145)
!161 = !DISubroutineType(types: !162)
!162 = !{!109, !163, !109}
!163 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !111, size: 64)
!164 = !DILocalVariable(name: "shape", arg: 1, scope: !160, file: !3, line: 20, type: !163)
!165 = !DILocation(line: 20, column: 65, scope: !160)
!166 = !DILocalVariable(name: "side", arg: 2, scope: !160, file: !3, line: 20, type: !109)
!167 = !DILocation(line: 20, column: 78, scope: !160)
!168 = !DILocation(line: 20, column: 93, scope: !160)
!169 = !DILocation(line: 20, column: 104, scope: !160)
!170 = !DILocation(line: 20, column: 99, scope: !160)
!171 = !DILocation(line: 20, column: 86, scope: !160)
!172 = !DILocalVariable(name: "range", arg: 1, scope: !128, file: !3, line: 22, type: !131)
!173 = !DILocation(line: 22, column: 79, scope: !128)
!174 = !DILocalVariable(name: "data", arg: 2, scope: !128, file: !3, line: 22, type: !139)
!175 = !DILocation(line: 22, column: 94, scope: !128)
!176 = !DILocalVariable(name: "out", arg: 3, scope: !128, file: !3, line: 22, type: !144)
!177 = !DILocation(line: 22, column: 107, scope: !128)
!178 = !DILocalVariable(name: "mode", arg: 4, scope: !128, file: !3, line: 22, type: !105)
!179 = !DILocation(line: 22, column: 116, scope: !128)
!180 = !DILocalVariable(name: "value", scope: !128, file: !3, line: 24, type: !140)
!181 = !DILocation(line: 24, column: 10, scope: !128)
!182 = !DILocation(line: 24, column: 18, scope: !128)
!183 = !DILocation(line: 66, column: 3, scope: !184, inlinedAt: !185)
!184 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_xEv", scope: !5, file: !6, line: 66, type: !9, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !8, retainedNodes: !145)
!185 = distinct !DILocation(line: 24, column: 23, scope: !128)
!186 = !DILocation(line: 79, column: 3, scope: !187, inlinedAt: !188)
!187 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_xEv", scope: !39, file: !6, line: 79, type: !9, scopeLine: 79, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !41, retainedNodes: !145)
!188 = distinct !DILocation(line: 24, column: 36, scope: !128)
!189 = !DILocation(line: 24, column: 34, scope: !128)
!190 = !DILocation(line: 53, column: 3, scope: !191, inlinedAt: !192)
!191 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv", scope: !67, file: !6, line: 53, type: !9, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !69, retainedNodes: !145)
!192 = distinct !DILocation(line: 24, column: 49, scope: !128)
!193 = !DILocation(line: 24, column: 47, scope: !128)
!194 = !DILocation(line: 25, column: 36, scope: !128)
!195 = !DILocation(line: 25, column: 52, scope: !128)
!196 = !DILocation(line: 25, column: 60, scope: !128)
!197 = !DILocation(line: 25, column: 65, scope: !128)
!198 = !DILocation(line: 25, column: 46, scope: !128)
!199 = !DILocation(line: 25, column: 44, scope: !128)
!200 = !DILocation(line: 25, column: 72, scope: !128)
!201 = !DILocation(line: 25, column: 70, scope: !128)
!202 = !DILocation(line: 54, column: 3, scope: !203, inlinedAt: !204)
!203 = distinct !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_yEv", scope: !67, file: !6, line: 54, type: !9, scopeLine: 54, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !70, retainedNodes: !145)
!204 = distinct !DILocation(line: 25, column: 8, scope: !128)
!205 = !DILocation(line: 25, column: 3, scope: !128)
!206 = !DILocation(line: 53, column: 3, scope: !191, inlinedAt: !207)
!207 = distinct !DILocation(line: 25, column: 21, scope: !128)
!208 = !DILocation(line: 25, column: 34, scope: !128)
!209 = !DILocation(line: 26, column: 3, scope: !128)
!210 = !DILocalVariable(name: "sum", scope: !128, file: !3, line: 27, type: !109)
!211 = !DILocation(line: 27, column: 9, scope: !128)
!212 = !DILocation(line: 27, column: 15, scope: !128)
!213 = !DILocalVariable(name: "i", scope: !214, file: !3, line: 28, type: !105)
!214 = distinct !DILexicalBlock(scope: !128, file: !3, line: 28, column: 3)
!215 = !DILocation(line: 28, column: 12, scope: !214)
!216 = !DILocation(line: 28, column: 22, scope: !214)
!217 = !DILocation(line: 28, column: 8, scope: !214)
!218 = !DILocation(line: 28, column: 29, scope: !219)
!219 = distinct !DILexicalBlock(scope: !214, file: !3, line: 28, column: 3)
!220 = !DILocation(line: 28, column: 39, scope: !219)
!221 = !DILocation(line: 28, column: 31, scope: !219)
!222 = !DILocation(line: 28, column: 3, scope: !214)
!223 = !DILocation(line: 28, column: 62, scope: !219)
!224 = !DILocation(line: 28, column: 64, scope: !219)
!225 = !DILocation(line: 28, column: 57, scope: !219)
!226 = !DILocation(line: 54, column: 3, scope: !203, inlinedAt: !227)
!227 = distinct !DILocation(line: 28, column: 70, scope: !219)
!228 = !DILocation(line: 28, column: 90, scope: !219)
!229 = !DILocation(line: 28, column: 92, scope: !219)
!230 = !DILocation(line: 28, column: 85, scope: !219)
!231 = !DILocation(line: 28, column: 83, scope: !219)
!232 = !DILocation(line: 28, column: 54, scope: !219)
!233 = !DILocation(line: 28, column: 50, scope: !219)
!234 = !DILocation(line: 28, column: 46, scope: !219)
!235 = !DILocation(line: 28, column: 3, scope: !219)
!236 = distinct !{!236, !222, !237, !238}
!237 = !DILocation(line: 28, column: 95, scope: !214)
!238 = !{!"llvm.loop.mustprogress"}
!239 = !DILocation(line: 29, column: 11, scope: !128)
!240 = !DILocation(line: 29, column: 3, scope: !128)
!241 = !DILocation(line: 30, column: 36, scope: !242)
!242 = distinct !DILexicalBlock(scope: !128, file: !3, line: 29, column: 17)
!243 = !DILocation(line: 30, column: 27, scope: !242)
!244 = !DILocation(line: 30, column: 25, scope: !242)
!245 = !DILocation(line: 30, column: 48, scope: !242)
!246 = !DILocation(line: 31, column: 27, scope: !242)
!247 = !DILocation(line: 31, column: 37, scope: !242)
!248 = !DILocation(line: 31, column: 19, scope: !242)
!249 = !DILocation(line: 31, column: 17, scope: !242)
!250 = !DILocation(line: 31, column: 43, scope: !242)
!251 = !DILocation(line: 32, column: 35, scope: !242)
!252 = !DILocation(line: 32, column: 70, scope: !242)
!253 = !DILocation(line: 32, column: 50, scope: !242)
!254 = !DILocation(line: 32, column: 13, scope: !242)
!255 = !DILocation(line: 32, column: 78, scope: !242)
!256 = !DILocation(line: 33, column: 13, scope: !242)
!257 = !{i64 1632}
!258 = !DILocation(line: 33, column: 65, scope: !242)
!259 = !DILocation(line: 35, column: 22, scope: !128)
!260 = !DILocation(line: 35, column: 28, scope: !128)
!261 = !DILocation(line: 35, column: 26, scope: !128)
!262 = !DILocation(line: 35, column: 3, scope: !128)
!263 = !DILocation(line: 53, column: 3, scope: !191, inlinedAt: !264)
!264 = distinct !DILocation(line: 35, column: 7, scope: !128)
!265 = !DILocation(line: 35, column: 20, scope: !128)
!266 = !DILocation(line: 36, column: 1, scope: !128)
!267 = distinct !DISubprogram(name: "gr\C3\B6\C3\9Fer<float>", linkageName: "_Z8gr\C3\B6\C3\9FerIfET_S0_S0_", scope: !3, file: !3, line: 18, type: !268, scopeLine: 18, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, templateParams: !270, retainedNodes: !145)
!268 = !DISubroutineType(types: !269)
!269 = !{!109, !109, !109}
!270 = !{!271}
!271 = !DITemplateTypeParameter(name: "T", type: !109)
!272 = !DILocalVariable(name: "a", arg: 1, scope: !267, file: !3, line: 18, type: !109)
!273 = !DILocation(line: 18, column: 73, scope: !267)
!274 = !DILocalVariable(name: "b", arg: 2, scope: !267, file: !3, line: 18, type: !109)
!275 = !DILocation(line: 18, column: 78, scope: !267)
!276 = !DILocation(line: 18, column: 90, scope: !267)
!277 = !DILocation(line: 18, column: 94, scope: !267)
!278 = !DILocation(line: 18, column: 92, scope: !267)
!279 = !DILocation(line: 18, column: 98, scope: !267)
!280 = !DILocation(line: 18, column: 102, scope: !267)
!281 = !DILocation(line: 18, column: 83, scope: !267)
!282 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC1Ev", scope: !95, file: !3, line: 16, type: !283, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !286, retainedNodes: !145)
!283 = !DISubroutineType(types: !284)
!284 = !{null, !285}
!285 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !95, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!286 = !DISubprogram(name: "Square", scope: !95, type: !283, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: 0)
!287 = !DILocalVariable(name: "this", arg: 1, scope: !282, type: !288, flags: DIFlagArtificial | DIFlagObjectPointer)
!288 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !95, size: 64)
!289 = !DILocation(line: 0, scope: !282)
!290 = !DILocation(line: 16, column: 8, scope: !282)
!291 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !95, file: !3, line: 16, type: !283, scopeLine: 16, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !286, retainedNodes: !145)
!292 = !DILocalVariable(name: "this", arg: 1, scope: !291, type: !288, flags: DIFlagArtificial | DIFlagObjectPointer)
!293 = !DILocation(line: 0, scope: !291)
!294 = !DILocation(line: 16, column: 8, scope: !291)
!295 = distinct !DISubprogram(name: "Shape", linkageName: "_ZN5ShapeC2Ev", scope: !98, file: !3, line: 15, type: !296, scopeLine: 15, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !299, retainedNodes: !145)
!296 = !DISubroutineType(types: !297)
!297 = !{null, !298}
!298 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !98, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!299 = !DISubprogram(name: "Shape", scope: !98, type: !296, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: 0)
!300 = !DILocalVariable(name: "this", arg: 1, scope: !295, type: !301, flags: DIFlagArtificial | DIFlagObjectPointer)
!301 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !98, size: 64)
!302 = !DILocation(line: 0, scope: !295)
!303 = !DILocation(line: 15, column: 8, scope: !295)
!304 = distinct !DISubprogram(name: "area", linkageName: "_ZNK6Square4areaEf", scope: !95, file: !3, line: 16, type: !113, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !112, retainedNodes: !145)
!305 = !DILocalVariable(name: "this", arg: 1, scope: !304, type: !306, flags: DIFlagArtificial | DIFlagObjectPointer)
!306 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !116, size: 64)
!307 = !DILocation(line: 0, scope: !304)
!308 = !DILocalVariable(name: "side", arg: 2, scope: !304, file: !3, line: 16, type: !109)
!309 = !DILocation(line: 16, column: 53, scope: !304)
!310 = !DILocation(line: 16, column: 83, scope: !304)
!311 = !DILocation(line: 16, column: 90, scope: !304)
!312 = !DILocation(line: 16, column: 88, scope: !304)
!313 = !DILocation(line: 16, column: 76, scope: !304)
!314 = distinct !DISubprogram(name: "area", linkageName: "_ZNK5Shape4areaEf", scope: !98, file: !3, line: 15, type: !107, scopeLine: 15, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, declaration: !106, retainedNodes: !145)
!315 = !DILocalVariable(name: "this", arg: 1, scope: !314, type: !316, flags: DIFlagArtificial | DIFlagObjectPointer)
!316 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !111, size: 64)
!317 = !DILocation(line: 0, scope: !314)
!318 = !DILocalVariable(name: "side", arg: 2, scope: !314, file: !3, line: 15, type: !109)
!319 = !DILocation(line: 15, column: 52, scope: !314)
!320 = !DILocation(line: 15, column: 73, scope: !314)
!321 = !DILocation(line: 15, column: 66, scope: !314)
