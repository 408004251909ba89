target triple = "nvptx64-nvidia-cuda"

; Inline asm follows the PTX version that its producer chose.
; CHECK: .version 8.5

define i32 @operands(i32 %x, float %y, ptr %p, i16 %h, i1 %c) "target-features"="+ptx85,+sm_90" {
  ; CHECK: // %r %r %d %h %p -7 %r
  ; COUNT 1: begin inline asm
  %r = call i32 asm "mov.b32 $0, $1; // $1 $2 $3 $4 $5 $6 ${7}", "=r,r,f,l,h,b,n,r"(i32 %x, float %y, ptr %p, i16 %h, i1 %c, i32 -7, i32 3)
  ret i32 %r
}

define i32 @tied(i32 %x) {
  ; The input is still needed, so the asm works on a copy.
  ; CHECK: mov.b32 %r, %r;
  ; CHECK: add.s32 %r, %r, 1;
  %r = call i32 asm "add.s32 $0, $1, 1;", "=r,0"(i32 %x)
  %sum = add i32 %r, %x
  ret i32 %sum
}

define i32 @tied_in_place(i32 %x) {
  ; NOT: mov.b32
  %r = call i32 asm "add.s32 $0, $1, 1;", "=r,0"(i32 %x)
  %s = call i32 asm "add.s32 $0, $1, 2;", "=r,0"(i32 %r)
  ret i32 %s
}

define void @escapes_and_no_result() {
  ; CHECK: $L4: // 100% $
  ; CHECK: $L5: // 100% $
  call void asm "$$L${:uid}: // 100% $$", ""()
  call void asm "$$L${:uid}: // 100% $$", ""()
  ret void
}

define { <2 x half>, i128 } @packed_and_wide(<2 x half> %x, i128 %w) {
  ; NOT: mov.b32 {
  ; CHECK: mov.b128 %q, {%d, %d};
  ; CHECK: neg.f16x2 %r, %r; mov.b128 %q, %q;
  ; CHECK: mov.b128 {%d, %d}, %q;
  %r = call { <2 x half>, i128 } asm "neg.f16x2 $0, $2; mov.b128 $1, $3;", "=r,=q,r,q"(<2 x half> %x, i128 %w)
  ret { <2 x half>, i128 } %r
}
