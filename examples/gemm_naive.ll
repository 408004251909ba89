; ModuleID = 'gemm_naive.cu'
source_filename = "gemm_naive.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind memory(argmem: readwrite)
define dso_local ptx_kernel void @gemm_naive(i32 noundef %0, float noundef %1, float noundef %2, ptr noundef readonly captures(none) %3, ptr noundef readonly captures(none) %4, ptr noundef captures(none) %5) local_unnamed_addr #0 {
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %9 = mul i32 %7, %8
  %10 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %11 = add i32 %9, %10
  %12 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %13 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %14 = mul nuw nsw i32 %12, %13
  %15 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %16 = add nuw nsw i32 %14, %15
  %17 = icmp slt i32 %16, %0
  %18 = icmp slt i32 %11, %0
  %19 = and i1 %17, %18
  br i1 %19, label %20, label %115

20:                                               ; preds = %6
  %21 = mul nsw i32 %16, %0
  %22 = add nsw i32 %21, %11
  %23 = sext i32 %22 to i64
  %24 = getelementptr inbounds float, ptr %5, i64 %23
  %25 = load float, ptr %24, align 4, !tbaa !11
  %26 = fmul contract float %2, %25
  store float %26, ptr %24, align 4, !tbaa !11
  %27 = add i32 %0, -1
  %28 = and i32 %0, 3
  %29 = icmp ult i32 %27, 3
  br i1 %29, label %92, label %30

30:                                               ; preds = %20
  %31 = and i32 %0, -4
  br label %32

32:                                               ; preds = %32, %30
  %33 = phi float [ %26, %30 ], [ %86, %32 ]
  %34 = phi i32 [ 0, %30 ], [ %87, %32 ]
  %35 = phi i32 [ 0, %30 ], [ %88, %32 ]
  %36 = add nuw nsw i32 %34, %21
  %37 = zext nneg i32 %36 to i64
  %38 = getelementptr inbounds nuw float, ptr %3, i64 %37
  %39 = load float, ptr %38, align 4, !tbaa !11
  %40 = fmul contract float %1, %39
  %41 = mul nuw nsw i32 %34, %0
  %42 = add nsw i32 %41, %11
  %43 = sext i32 %42 to i64
  %44 = getelementptr inbounds float, ptr %4, i64 %43
  %45 = load float, ptr %44, align 4, !tbaa !11
  %46 = fmul contract float %40, %45
  %47 = fadd contract float %33, %46
  store float %47, ptr %24, align 4, !tbaa !11
  %48 = or disjoint i32 %34, 1
  %49 = add nuw nsw i32 %48, %21
  %50 = zext nneg i32 %49 to i64
  %51 = getelementptr inbounds nuw float, ptr %3, i64 %50
  %52 = load float, ptr %51, align 4, !tbaa !11
  %53 = fmul contract float %1, %52
  %54 = mul nuw nsw i32 %48, %0
  %55 = add nsw i32 %54, %11
  %56 = sext i32 %55 to i64
  %57 = getelementptr inbounds float, ptr %4, i64 %56
  %58 = load float, ptr %57, align 4, !tbaa !11
  %59 = fmul contract float %53, %58
  %60 = fadd contract float %47, %59
  store float %60, ptr %24, align 4, !tbaa !11
  %61 = or disjoint i32 %34, 2
  %62 = add nuw nsw i32 %61, %21
  %63 = zext nneg i32 %62 to i64
  %64 = getelementptr inbounds nuw float, ptr %3, i64 %63
  %65 = load float, ptr %64, align 4, !tbaa !11
  %66 = fmul contract float %1, %65
  %67 = mul nuw nsw i32 %61, %0
  %68 = add nsw i32 %67, %11
  %69 = sext i32 %68 to i64
  %70 = getelementptr inbounds float, ptr %4, i64 %69
  %71 = load float, ptr %70, align 4, !tbaa !11
  %72 = fmul contract float %66, %71
  %73 = fadd contract float %60, %72
  store float %73, ptr %24, align 4, !tbaa !11
  %74 = or disjoint i32 %34, 3
  %75 = add nuw nsw i32 %74, %21
  %76 = zext nneg i32 %75 to i64
  %77 = getelementptr inbounds nuw float, ptr %3, i64 %76
  %78 = load float, ptr %77, align 4, !tbaa !11
  %79 = fmul contract float %1, %78
  %80 = mul nuw nsw i32 %74, %0
  %81 = add nsw i32 %80, %11
  %82 = sext i32 %81 to i64
  %83 = getelementptr inbounds float, ptr %4, i64 %82
  %84 = load float, ptr %83, align 4, !tbaa !11
  %85 = fmul contract float %79, %84
  %86 = fadd contract float %73, %85
  store float %86, ptr %24, align 4, !tbaa !11
  %87 = add nuw nsw i32 %34, 4
  %88 = add i32 %35, 4
  %89 = icmp eq i32 %88, %31
  br i1 %89, label %90, label %32, !llvm.loop !13

90:                                               ; preds = %32
  %91 = icmp eq i32 %28, 0
  br i1 %91, label %115, label %92

92:                                               ; preds = %90, %20
  %93 = phi float [ %26, %20 ], [ %86, %90 ]
  %94 = phi i32 [ 0, %20 ], [ %87, %90 ]
  %95 = icmp ne i32 %28, 0
  tail call void @llvm.assume(i1 %95)
  br label %96

96:                                               ; preds = %96, %92
  %97 = phi float [ %93, %92 ], [ %111, %96 ]
  %98 = phi i32 [ %94, %92 ], [ %112, %96 ]
  %99 = phi i32 [ 0, %92 ], [ %113, %96 ]
  %100 = add nuw nsw i32 %98, %21
  %101 = zext nneg i32 %100 to i64
  %102 = getelementptr inbounds nuw float, ptr %3, i64 %101
  %103 = load float, ptr %102, align 4, !tbaa !11
  %104 = fmul contract float %1, %103
  %105 = mul nuw nsw i32 %98, %0
  %106 = add nsw i32 %105, %11
  %107 = sext i32 %106 to i64
  %108 = getelementptr inbounds float, ptr %4, i64 %107
  %109 = load float, ptr %108, align 4, !tbaa !11
  %110 = fmul contract float %104, %109
  %111 = fadd contract float %97, %110
  store float %111, ptr %24, align 4, !tbaa !11
  %112 = add nuw nsw i32 %98, 1
  %113 = add i32 %99, 1
  %114 = icmp eq i32 %113, %28
  br i1 %114, label %115, label %96, !llvm.loop !15

115:                                              ; preds = %90, %96, %6
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 65535) i32 @llvm.nvvm.read.ptx.sreg.ctaid.y() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.y() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y() #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #2

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4, !5}
!llvm.errno.tbaa = !{!6}
!nvvmir.version = !{!10}

!0 = !{i32 2, !"SDK Version", [2 x i32] [i32 12, i32 9]}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!3 = !{i32 7, !"frame-pointer", i32 2}
!4 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!5 = !{!"clang version 3.8.0 (tags/RELEASE_380/final)"}
!6 = !{!7, !7, i64 0}
!7 = !{!"int", !8, i64 0}
!8 = !{!"omnipotent char", !9, i64 0}
!9 = !{!"Simple C++ TBAA"}
!10 = !{i32 2, i32 0}
!11 = !{!12, !12, i64 0}
!12 = !{!"float", !8, i64 0}
!13 = distinct !{!13, !14}
!14 = !{!"llvm.loop.mustprogress"}
!15 = distinct !{!15, !16}
!16 = !{!"llvm.loop.unroll.disable"}
