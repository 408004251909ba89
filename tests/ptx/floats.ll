target triple = "nvptx64-nvidia-cuda"

declare float @llvm.sqrt.f32(float)
declare double @llvm.sqrt.f64(double)

define float @strict(float %a, float %b, float %c) {
  ; CHECK: mul.rn.f32
  ; CHECK: add.f32
  ; CHECK: div.rn.f32
  ; CHECK: sqrt.rn.f32
  ; NOT: fma
  %product = fmul float %a, %b
  %sum = fadd contract float %product, %c
  %quotient = fdiv arcp float %sum, %a
  %root = call float @llvm.sqrt.f32(float %quotient)
  ret float %root
}

define double @contracted(double %a, double %b) {
  ; CHECK: neg.f64
  ; CHECK: fma.rn.f64 %d, %d, %d, 0d3FF0000000000000;
  ; CHECK: sqrt.rn.f64
  ; NOT: mul
  %product = fmul contract double %a, %b
  %difference = fsub contract double 1.0, %product
  %root = call afn double @llvm.sqrt.f64(double %difference)
  ret double %root
}

define float @approximate(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  ; CHECK: div.approx.ftz.f32
  ; CHECK: rsqrt.approx.ftz.f32
  ; CHECK: setp.ltu.ftz.f32
  ; CHECK: selp.f32
  %quotient = fdiv afn float %a, %b
  %root = call afn float @llvm.sqrt.f32(float %quotient)
  %inverse = fdiv afn float 1.0, %root
  %less = fcmp ult float %inverse, %a
  %r = select i1 %less, float %a, float %inverse
  ret float %r
}

define <4 x half> @packed(<4 x half> %a, <4 x half> %b) {
  ; COUNT 2: fma.rn.f16x2
  ; NOT: mov.b32 {
  %product = fmul contract <4 x half> %a, %b
  %sum = fadd contract <4 x half> %product, %a
  ret <4 x half> %sum
}

define half @widened(half %a, half %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  ; CHECK: cvt.f32.f16
  ; CHECK: div.rn.f32
  ; CHECK: cvt.rn.f16.f32
  %r = fdiv half %a, %b
  ret half %r
}

define float @exact_remainder(float %a, float %b) {
  ; NOT: div
  ; CHECK: copysign.f32
  %r = frem float %a, %b
  ret float %r
}
