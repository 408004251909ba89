target triple = "nvptx64-nvidia-cuda"

; A variable comes after those that its initializer names.
; CHECK: .visible .func helper();
; CHECK: .visible .global .align 4 .b8 numbers[16] = {1, 0, 0, 0, 254, 255, 255, 255};
; CHECK: .visible .global .align 8 .u64 pointers[3] = {generic(numbers)+4, numbers, helper};
@pointers = addrspace(1) global { ptr, ptr addrspace(1), ptr } { ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @numbers to ptr), i64 4), ptr addrspace(1) @numbers, ptr @helper }
@numbers = addrspace(1) global [4 x i32] [i32 1, i32 -2, i32 0, i32 0]

; CHECK: .u8 packed[9] = {7, 0xFF(numbers), 0xFF00(numbers),
@packed = addrspace(1) global <{ i8, ptr addrspace(1) }> <{ i8 7, ptr addrspace(1) @numbers }>

; CHECK: .extern .global .align 8 .u64 ring[1];
; CHECK: .visible .global .align 8 .u64 ring[1] = {generic(ring)};
@ring = global ptr @ring

; CHECK: .weak .const .align 8 .b8 weights[16];
; CHECK: .common .global .align 4 .b8 tentative[4];
; CHECK: .extern .shared .align 16 .b8 dynamic[];
; NOT: unused
; NOT: llvm
@weights = linkonce_odr addrspace(4) externally_initialized constant [2 x double] zeroinitializer
@tentative = common addrspace(1) global i32 0
@dynamic = external addrspace(3) global [0 x i8], align 16
@unused = external addrspace(1) global i32
@llvm.compiler.used = appending global [1 x ptr] [ptr @helper], section "llvm.metadata"

; A name that PTX forbids is escaped, and makes way for one that it allows.
; CHECK: .b8 _$_str$1[3] = {104, 105, 0};
; CHECK: .b8 _$_str[1];
; CHECK: .b8 $C3$A9$3B$0A[1];
; CHECK: .b8 _$WARP_SZ[1];
@.str = private constant [3 x i8] c"hi\00"
@_$_str = global i8 0
@"\C3\A9;\0A" = global i8 0
@WARP_SZ = global i8 0

define void @helper() {
  ; CHECK: mov.u64 %d, _$_str$1;
  ; CHECK: cvta.global.u64
  store ptr @.str, ptr addrspace(3) @dynamic
  ret void
}
