target triple = "nvptx64-nvidia-cuda"

; CHECK: .extern .func (.param .b32 $_result) narrow(
; CHECK: .param .b32 narrow_param_0,
; CHECK: .param .align 2 .b8 narrow_param_2[2],
; CHECK: .param .align 8 .b8 narrow_param_3[16]
; NOT: never_called
declare signext i8 @narrow(i8 signext, i1 zeroext, half, ptr byval({ i32, double }) align 8)
declare i32 @print(ptr, ...)
declare void @never_called()
declare void @llvm.va_start.p0(ptr)

define i8 @direct(i8 %x, ptr %s) {
  ; CHECK: cvt.s32.s8
  ; CHECK: st.param.u32 [$_arg1], 1;
  ; CHECK: st.param.v2.u32 [$_arg3+8]
  ; CHECK: call.uni ($_returned), narrow, ($_arg0, $_arg1, $_arg2, $_arg3);
  %r = call signext i8 @narrow(i8 signext %x, i1 zeroext true, half 1.0, ptr byval({ i32, double }) align 8 %s)
  ret i8 %r
}

define float @indirect(ptr %f, double %x) {
  ; CHECK: .callprototype (.param .b32 _) _ (.param .b64 _);
  ; CHECK: call ($_returned), %d, ($_arg0), $_L
  %r = call float %f(double %x)
  ret float %r
}

define void @variadic(ptr %format, i32 %n, double %x) {
  ; CHECK: .local .align 16 .b8 $_slot0[16];
  ; CHECK: st.local.u32 [$_slot0], %r;
  ; CHECK: st.local.u64 [$_slot0+8], %d;
  ; CHECK: cvta.local.u64
  ; CHECK: print, ($_arg0, $_arg1);
  %r = call i32 (ptr, ...) @print(ptr %format, i32 %n, double %x)
  ret void
}

define void @takes_more(ptr %list, ...) {
  ; CHECK: ld.param.u64 %d, [takes_more_param_1];
  call void @llvm.va_start.p0(ptr %list)
  ret void
}
