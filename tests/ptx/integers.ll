target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.fshl.i32(i32, i32, i32)

define i64 @products(i32 %a, i32 %b, i32 %c) {
  ; CHECK: mad.lo.s32
  ; CHECK: mul.wide.s32
  ; NOT: cvt
  %product = mul i32 %a, %b
  %sum = add i32 %c, %product
  %x = sext i32 %sum to i64
  %y = sext i32 %a to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i64 @mixed_signs(i32 %a, i32 %b) {
  ; CHECK: mul.lo.s64
  %x = sext i32 %a to i64
  %y = zext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i32 @by_constants(i32 %a) {
  ; CHECK: mul.hi.u32 %r, %r, -858993459;
  ; CHECK: shr.u32 %r, %r, 3;
  ; CHECK: mul.hi.s32 %r, %r, -1840700269;
  ; CHECK: shr.s32 %r, %r, 2;
  ; CHECK: mul.lo.s32 %r, %r, -1431655765;
  ; NOT: div
  %tenth = udiv i32 %a, 10
  %seventh = sdiv i32 %tenth, 7
  %r = sdiv exact i32 %seventh, 12
  ret i32 %r
}

define i64 @long_division(i64 %a, i64 %b) {
  ; COUNT 1: rem.s64
  ; COUNT 1: rem.u32
  %r = srem i64 %a, %b
  ret i64 %r
}

define i1 @odd_width(i24 %a, i24 %b) {
  ; The carry out of bit 23 must not reach the comparison.
  ; CHECK: add.s32
  ; CHECK: and.b32 %r, %r, 16777215;
  ; CHECK: setp.lt.u32 %p, %r, 16777214;
  %sum = add i24 %a, %b
  %r = icmp ult i24 %sum, -2
  ret i1 %r
}

define i128 @two_registers(i128 %a, i128 %b) {
  ; CHECK: add.cc.s64
  ; CHECK: addc.s64
  ; CHECK: st.param.v2.u64 [$_result], {%d, 0};
  %sum = add i128 %a, %b
  %r = lshr i128 %sum, 64
  ret i128 %r
}

define i32 @rotation(i32 %a, i32 %n) {
  ; CHECK: shf.l.wrap.b32
  ; NOT: xor
  %unused = xor i32 %a, %n
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %n)
  ret i32 %r
}
