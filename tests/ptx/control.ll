target triple = "nvptx64-nvidia-cuda"

declare void @llvm.trap()

define i32 @counting(i32 %n) {
  ; The phis cost only their first values, and the back edge is taken on a true comparison.
  ; COUNT 2: mov.b32
  ; CHECK: setp.ne.u32
  ; CHECK: @%p bra $_L1;
  ; NOT: bra.uni
  ; NOT: nounroll
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %i
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}

define i64 @swap(i64 %x, i64 %y, ptr %p) {
  ; Exchanging two registers takes three moves.
  ; CHECK: .pragma "nounroll";
  ; COUNT 3: mov.b64
entry:
  br label %loop
loop:
  %a = phi i64 [ %x, %entry ], [ %b, %loop ]
  %b = phi i64 [ %y, %entry ], [ %a, %loop ]
  store volatile i64 %a, ptr %p
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end, !llvm.loop !0
end:
  ret i64 0
}

define i64 @old_value_after_the_loop(ptr %p) {
  ; The last `%i` outlives the step that makes the next one.
  ; COUNT 1: mov.b64 %d, %d;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret i64 %i
}

define i64 @old_value_and_a_constant(i64 %x, ptr %p) {
  ; Setting the next round's 0 must not spoil the value that leaves the loop.
  ; CHECK: mov.b64 %d, %d;
  ; CHECK: mov.b64 %d, 0;
entry:
  br label %loop
loop:
  %first = phi i64 [ %x, %entry ], [ 0, %loop ]
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret i64 %first
}

define i32 @sparse(i32 %x) {
  ; CHECK: setp.ge.u32 %p, %r, 300;
  ; NOT: brx
entry:
  switch i32 %x, label %other [ i32 1, label %a i32 20, label %b i32 300, label %a i32 4000, label %b i32 -1, label %a ]
a:
  ret i32 1
b:
  ret i32 2
other:
  ret i32 3
}

define i32 @dense(i8 %x) {
  ; CHECK: sub.s16 %h, %h, 2;
  ; CHECK: setp.gt.u16 %p, %h, 10;
  ; CHECK: .branchtargets $_L2, $_L3, $_L1, $_L2,
  ; CHECK: brx.idx
entry:
  switch i8 %x, label %other [ i8 2, label %a i8 3, label %b i8 5, label %a i8 6, label %b i8 7, label %a
                               i8 8, label %b i8 9, label %a i8 10, label %b i8 11, label %a i8 12, label %b ]
other:
  ret i32 3
a:
  ret i32 1
b:
  ret i32 2
}

define void @ends(ptr %p) {
  ; CHECK: trap;
  ; CHECK: exit;
  ; NOT: st.
entry:
  call void @llvm.trap()
  unreachable
orphan:
  %self = add i32 %self, 1
  store i32 %self, ptr %p
  br label %orphan
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
