target triple = "nvptx64-nvidia-cuda"

%Table = type { i32, [8 x float] }

declare void @inspect(ptr)

define ptx_kernel void @scalars(i1 %a, i16 %b, double %c, ptr addrspace(1) align 16 %d, half %e) "nvvm.maxntid"="32,4" "nvvm.minctasm"="2" "nvvm.cluster_dim"="2,1,1" {
  ; CHECK: .param .u8 scalars_param_0,
  ; CHECK: .param .u16 scalars_param_1,
  ; CHECK: .param .f64 scalars_param_2,
  ; CHECK: .param .u64 .ptr .global .align 16 scalars_param_3,
  ; CHECK: .param .align 2 .b8 scalars_param_4[2]
  ; CHECK: .maxntid 32, 4
  ; CHECK: .minnctapersm 2
  ; CHECK: .reqnctapercluster 2, 1, 1
  ret void
}

define ptx_kernel void @only_read(ptr byval(%Table) align 4 %table, ptr %out) "nvvm.maxnreg"="64" {
  ; CHECK: .param .align 4 .b8 only_read_param_0[36],
  ; CHECK: .maxnreg 64
  ; CHECK: ld.param.u32 %r, [only_read_param_0];
  ; CHECK: ld.param.u32 %r, [%d];
  ; NOT: local
  ; NOT: cvta
  %i = load i32, ptr %table
  %place = getelementptr %Table, ptr %table, i32 0, i32 1, i32 %i
  %x = load float, ptr %place
  store float %x, ptr %out
  ret void
}

define ptx_kernel void @escapes(ptr byval(%Table) align 4 %table) {
  ; CHECK: st.local.v4.u32 [$_slot0+16]
  ; CHECK: cvta.local.u64
  call void @inspect(ptr %table)
  ret void
}

define ptx_kernel void @grid_constant(ptr byval(%Table) align 4 "nvvm.grid_constant" %table) {
  ; CHECK: cvta.param.u64
  ; NOT: local
  call void @inspect(ptr %table)
  ret void
}

define float @indexed_in_a_function(ptr byval(%Table) align 4 %table, i32 %i) {
  ; No register can point to a device function's parameter.
  ; CHECK: st.local
  %place = getelementptr float, ptr %table, i32 %i
  %x = load float, ptr %place
  ret float %x
}
