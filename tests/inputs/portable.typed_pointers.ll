; ModuleID = 'portable.cu'
source_filename = "portable.cu"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.Shape = type { i32 (...)** }
%struct.Range = type { i32, i32, [3 x float] }
%struct.Square = type { %struct.Shape }

$"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_" = comdat any

$_ZNK6Square4areaEf = comdat any

$_ZTV6Square = comdat any

@taps = dso_local addrspace(4) externally_initialized global [4 x float] [float 0x3FB99999A0000000, float 5.000000e-01, float -2.000000e+00, float 0x39B4484C00000000], align 4
@counters = dso_local addrspace(1) externally_initialized global [8 x i32] zeroinitializer, align 4
@third_counter = dso_local addrspace(1) externally_initialized global i32* getelementptr ([8 x i32], [8 x i32]* addrspacecast ([8 x i32] addrspace(1)* @counters to [8 x i32]*), i64 0, i64 2), align 8
@_ZZ5blendE4tile = internal unnamed_addr addrspace(3) global [16 x [17 x float]] undef, align 4
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x i8*] } { [3 x i8*] [i8* null, i8* null, i8* bitcast (float (%struct.Square*, float)* @_ZNK6Square4areaEf to i8*)] }, comdat, align 8
@llvm.compiler.used = appending global [3 x i8*] [i8* addrspacecast (i8 addrspace(1)* bitcast ([8 x i32] addrspace(1)* @counters to i8 addrspace(1)*) to i8*), i8* addrspacecast (i8 addrspace(4)* bitcast ([4 x float] addrspace(4)* @taps to i8 addrspace(4)*) to i8*), i8* addrspacecast (i8 addrspace(1)* bitcast (i32* addrspace(1)* @third_counter to i8 addrspace(1)*) to i8*)], section "llvm.metadata"

; Function Attrs: convergent mustprogress noinline nounwind
define dso_local noundef float @_Z7measureRK5Shapef(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) local_unnamed_addr #0 {
  %3 = bitcast %struct.Shape* %0 to float (%struct.Shape*, float)***
  %4 = load float (%struct.Shape*, float)**, float (%struct.Shape*, float)*** %3, align 8, !tbaa !7
  %5 = load float (%struct.Shape*, float)*, float (%struct.Shape*, float)** %4, align 8
  %6 = tail call contract noundef float %5(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) #7
  ret float %6
}

; Function Attrs: convergent norecurse nounwind
define dso_local void @blend(%struct.Range* nocapture noundef readonly byval(%struct.Range) align 4 %0, <4 x float>* nocapture noundef readonly %1, float* nocapture noundef writeonly %2, i32 noundef %3) local_unnamed_addr #1 {
  %5 = alloca %struct.Square, align 8
  %6 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %7 = tail call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %8 = mul i32 %6, %7
  %9 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %10 = add i32 %8, %9
  %11 = zext i32 %10 to i64
  %12 = getelementptr inbounds <4 x float>, <4 x float>* %1, i64 %11, i64 0
  %13 = load float, float* %12, align 16
  %14 = srem i32 %3, 3
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds %struct.Range, %struct.Range* %0, i64 0, i32 2, i64 %15
  %17 = load float, float* %16, align 4, !tbaa !10
  %18 = fmul contract float %13, %17
  %19 = getelementptr inbounds <4 x float>, <4 x float>* %1, i64 %11, i64 2
  %20 = load float, float* %19, align 8
  %21 = fadd contract float %20, %18
  %22 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %23 = zext i32 %22 to i64
  %24 = zext i32 %9 to i64
  %25 = getelementptr inbounds [16 x [17 x float]], [16 x [17 x float]] addrspace(3)* @_ZZ5blendE4tile, i64 0, i64 %23, i64 %24
  %26 = addrspacecast float addrspace(3)* %25 to float*
  store float %21, float* %26, align 4, !tbaa !10
  tail call void @llvm.nvvm.barrier0()
  %27 = load float, float* getelementptr inbounds ([16 x [17 x float]], [16 x [17 x float]]* addrspacecast ([16 x [17 x float]] addrspace(3)* @_ZZ5blendE4tile to [16 x [17 x float]]*), i64 0, i64 3, i64 5), align 4, !tbaa !10
  %28 = getelementptr inbounds %struct.Range, %struct.Range* %0, i64 0, i32 0
  %29 = load i32, i32* %28, align 4, !tbaa !13
  %30 = getelementptr inbounds %struct.Range, %struct.Range* %0, i64 0, i32 1
  %31 = load i32, i32* %30, align 4, !tbaa !16
  %32 = icmp slt i32 %29, %31
  br i1 %32, label %35, label %33

33:                                               ; preds = %35, %4
  %34 = phi float [ %27, %4 ], [ %49, %35 ]
  switch i32 %3, label %66 [
    i32 0, label %52
    i32 7, label %52
    i32 1, label %54
    i32 2, label %60
    i32 5, label %64
  ]

35:                                               ; preds = %4, %35
  %36 = phi i32 [ %50, %35 ], [ %29, %4 ]
  %37 = phi float [ %49, %35 ], [ %27, %4 ]
  %38 = and i32 %36, 15
  %39 = zext i32 %38 to i64
  %40 = getelementptr inbounds [16 x [17 x float]], [16 x [17 x float]] addrspace(3)* @_ZZ5blendE4tile, i64 0, i64 %39, i64 %23
  %41 = addrspacecast float addrspace(3)* %40 to float*
  %42 = load float, float* %41, align 4, !tbaa !10
  %43 = and i32 %36, 3
  %44 = zext i32 %43 to i64
  %45 = getelementptr inbounds [4 x float], [4 x float] addrspace(4)* @taps, i64 0, i64 %44
  %46 = addrspacecast float addrspace(4)* %45 to float*
  %47 = load float, float* %46, align 4, !tbaa !10
  %48 = fmul contract float %42, %47
  %49 = fadd contract float %37, %48
  %50 = add nsw i32 %36, 1
  %51 = icmp eq i32 %50, %31
  br i1 %51, label %33, label %35, !llvm.loop !17

52:                                               ; preds = %33, %33
  %53 = tail call contract noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %34, float noundef 0.000000e+00) #8
  br label %66

54:                                               ; preds = %33
  %55 = bitcast %struct.Square* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %55) #8
  %56 = bitcast %struct.Square* %5 to i64*
  store i64 0, i64* %56, align 8
  %57 = getelementptr inbounds %struct.Square, %struct.Square* %5, i64 0, i32 0, i32 0
  store i32 (...)** bitcast (i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @_ZTV6Square, i64 0, inrange i32 0, i64 2) to i32 (...)**), i32 (...)*** %57, align 8, !tbaa !7
  %58 = getelementptr inbounds %struct.Square, %struct.Square* %5, i64 0, i32 0
  %59 = call contract noundef float @_Z7measureRK5Shapef(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %58, float noundef %34) #7
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %55) #8
  br label %66

60:                                               ; preds = %33
  %61 = load i32*, i32** addrspacecast (i32* addrspace(1)* @third_counter to i32**), align 8, !tbaa !20
  %62 = tail call i32 @llvm.ctlz.i32(i32 %31, i1 true), !range !22
  %63 = atomicrmw add i32* %61, i32 %62 seq_cst, align 4
  br label %66

64:                                               ; preds = %33
  %65 = tail call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"() #7, !srcloc !23
  br label %66

66:                                               ; preds = %33, %64, %60, %54, %52
  %67 = phi i32 [ %3, %33 ], [ %65, %64 ], [ 2, %60 ], [ 1, %54 ], [ %3, %52 ]
  %68 = phi float [ %34, %33 ], [ %34, %64 ], [ %34, %60 ], [ %59, %54 ], [ %53, %52 ]
  %69 = sitofp i32 %67 to float
  %70 = fadd contract float %68, %69
  %71 = getelementptr inbounds float, float* %2, i64 %24
  store float %70, float* %71, align 4, !tbaa !10
  ret void
}

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #2

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier0() #3

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #2

; Function Attrs: mustprogress noinline nounwind
define linkonce_odr dso_local noundef float @"_Z8gr\C3\B6\C3\9FerIfET_S0_S0_"(float noundef %0, float noundef %1) local_unnamed_addr #4 comdat {
  %3 = fcmp contract ogt float %0, %1
  %4 = select contract i1 %3, float %0, float %1
  ret float %4
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y() #5

; Function Attrs: mustprogress nounwind
define linkonce_odr dso_local noundef float @_ZNK6Square4areaEf(%struct.Square* noundef nonnull align 8 dereferenceable(8) %0, float noundef %1) unnamed_addr #6 comdat align 2 {
  %3 = fmul contract float %1, %1
  ret float %3
}

attributes #0 = { convergent mustprogress noinline nounwind "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_35" "target-features"="+ptx42,+sm_35" }
attributes #1 = { convergent norecurse nounwind "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_35" "target-features"="+ptx42,+sm_35" }
attributes #2 = { argmemonly mustprogress nocallback nofree nosync nounwind willreturn }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { mustprogress noinline nounwind "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_35" "target-features"="+ptx42,+sm_35" }
attributes #5 = { mustprogress nocallback nofree nosync nounwind readnone speculatable willreturn }
attributes #6 = { mustprogress nounwind "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_35" "target-features"="+ptx42,+sm_35" }
attributes #7 = { convergent nounwind }
attributes #8 = { nounwind }

!nvvm.annotations = !{!0, !1, !2}
!llvm.module.flags = !{!3, !4, !5}
!llvm.ident = !{!6}

!0 = !{void (%struct.Range*, <4 x float>*, float*, i32)* @blend, !"kernel", i32 1}
!1 = !{void (%struct.Range*, <4 x float>*, float*, i32)* @blend, !"maxntidx", i32 256}
!2 = !{void (%struct.Range*, <4 x float>*, float*, i32)* @blend, !"minctasm", i32 2}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!5 = !{i32 7, !"frame-pointer", i32 2}
!6 = !{!"Debian clang version 15.0.6"}
!7 = !{!8, !8, i64 0}
!8 = !{!"vtable pointer", !9, i64 0}
!9 = !{!"Simple C++ TBAA"}
!10 = !{!11, !11, i64 0}
!11 = !{!"float", !12, i64 0}
!12 = !{!"omnipotent char", !9, i64 0}
!13 = !{!14, !15, i64 0}
!14 = !{!"_ZTS5Range", !15, i64 0, !15, i64 4, !12, i64 8}
!15 = !{!"int", !12, i64 0}
!16 = !{!14, !15, i64 4}
!17 = distinct !{!17, !18, !19}
!18 = !{!"llvm.loop.mustprogress"}
!19 = !{!"llvm.loop.unroll.disable"}
!20 = !{!21, !21, i64 0}
!21 = !{!"any pointer", !12, i64 0}
!22 = !{i32 0, i32 33}
!23 = !{i64 1632}
