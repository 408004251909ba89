//! Small programs for what compilers' output does not show: faults, garbage, and the patterns across lanes.

use warpsat_amdsim::{Assembly, Class, Gpu, Run};
use warpsat_exec::{Argument, Buffer, Element, Fault, FaultKind, Fill, Launch, Owner};

const FRAME: &str = r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
kernel:
  s_load_dwordx2 s[2:3], s[0:1], 0
  v_lshlrev_b32 v2, 2, v0
  s_waitcnt lgkmcnt(0)
BODY
  global_store_dword v2, v1, s[2:3]
  s_endpgm
.amdhsa_kernel kernel
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size 16
  .amdhsa_next_free_vgpr 4
  .amdhsa_accum_offset 4
  .amdhsa_next_free_sgpr 6
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - { .symbol: kernel.kd, .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer }], .kernarg_segment_size: 8,
      .kernarg_segment_align: 8, .group_segment_fixed_size: 16, .private_segment_fixed_size: 0,
      .max_flat_workgroup_size: 64, .wavefront_size: 64 }
.end_amdgpu_metadata
"#;

/// One wave runs the body, and then stores v1.
fn run(body: &str, seed: u64) -> Result<Run, Box<Fault>> {
    let buffer = Buffer { element: Element::Unsigned(32), count: 64, fill: Fill::Zero };
    let launch = Launch { seed, ..Launch::new([1; 3], [64, 1, 1], vec![Argument::Buffer { buffer, offset: 0 }]) };
    Assembly::parse(&FRAME.replace("BODY", body)).unwrap().kernel("kernel").unwrap().run(&launch, 1000)
}

fn words(body: &str, seed: u64) -> Vec<u32> {
    let memory = run(body, seed).unwrap().memory;
    let bytes = &memory.iter().find(|object| object.0 == Owner::Argument(0)).unwrap().1;
    bytes.chunks(4).map(|word| warpsat_exec::read_bits(word) as u32).collect()
}

#[test]
fn wrong_code_faults() {
    use FaultKind::*;
    for (body, kind, words) in [
        ("v_frobnicate_b32 v1, v0", CannotRun, "unknown instruction"),
        ("v_mul_f32 v1, v0, v0 mul:2", CannotRun, "unknown modifier `mul`"),
        ("s_add_u32 s4, s2, s3 clamp", CannotRun, "unknown modifier `clamp`"),
        ("v_mov_b32 v1, v0, v0", CannotRun, "too many operands"),
        ("v_mov_b32 v4, v0", OutOfBounds, "vector register"),
        ("v_accvgpr_write_b32 a0, v0", OutOfBounds, "vector register"),
        ("s_mov_b64 s[6:7], 0", OutOfBounds, "scalar register"),
        ("global_store_dword v2, v0, s[2:3] offset:4", OutOfBounds, "offset 256 of argument 0"),
        ("global_load_dword v1, v2, s[2:3] offset:-4", OutOfBounds, "offset -4 of argument 0"),
        ("ds_write_b32 v2, v0", OutOfBounds, "offset 16 of LDS"),
        ("scratch_store_dword off, v0, off", OutOfBounds, "of scratch"),
        ("v_mov_b32 v1, 0\nglobal_store_dword v1, v0, s[0:1]", Undefined, "read-only"),
        ("s_load_dword s4, s[2:3], 2", Misaligned, "scalar load"),
        ("global_atomic_add v0, v0, s[2:3]", Misaligned, "atomic"),
        ("again: s_branch again", Endless, "line 7"),
        ("s_trap 2", Trap, "wave 0 of workgroup 0"),
    ] {
        let fault = run(body, 0).err().unwrap_or_else(|| panic!("`{body}` runs"));
        assert!(fault.kind == kind && fault.message.contains(words), "`{body}`: {fault}");
    }
}

#[test]
fn wrong_files_are_errors() {
    for (old, new, words) in [
        ("gfx942", "gfx90a", "neither"),
        ("BODY", ".rept 2", "unknown directive"),
        ("fixed_size 16", "fixed_size 32", "disagrees"),
        (".size: 8", ".size: 16", "ends past"),
        (".amdhsa_accum_offset 4", ".amdhsa_ieee_mode 0", "ieee_mode"),
        ("kernel.kd", "other.kd", "no metadata"),
    ] {
        let error = Assembly::parse(&FRAME.replace(old, new)).err().unwrap_or_default();
        assert!(error.contains(words), "{new}: {error}");
    }
}

#[test]
fn what_is_undefined_or_stale_is_garbage() {
    let stale = "global_store_dword v2, v0, s[2:3]\ns_waitcnt vmcnt(0)\ns_load_dword s4, s[2:3], 0\nv_mov_b32 v1, s4";
    let overtaken = "s_load_dword s4, s[2:3], 0\nv_mov_b32 v1, s4";
    for body in ["", "v_mov_b32 v1, s5", "v_mov_b32 v1, 0\nds_read_b32 v1, v1", stale, overtaken] {
        assert_ne!(words(body, 0), words(body, 1), "`{body}`");
    }
    assert!(run(stale, 0).unwrap().stale_load.unwrap().contains("scalar cache"));
    assert_eq!(words("s_load_dword s4, s[2:3], 0\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v1, s4", 0), [0; 64]);
}

#[test]
fn the_mode_decides_whether_denormals_are_flushed() {
    let (keep, add) = ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3", "v_add_f32 v1, v0, v0");
    assert_eq!(words(add, 0)[5], 0);
    assert_eq!(words(&format!("{keep}\n{add}"), 0)[5], 10);
    assert_eq!(words(&format!("{keep}\ns_denorm_mode 12\n{add}"), 0)[5], 0);
}

#[test]
fn instructions_are_counted_by_class() {
    let counts =
        run("s_mov_b32 s4, 3\nagain: s_sub_u32 s4, s4, 1\ns_cbranch_scc0 again\ns_setprio 1", 0).unwrap().counts;
    let classes = [
        Class::Scalar,
        Class::Vector,
        Class::ScalarMemory,
        Class::VectorMemory,
        Class::Control,
        Class::Wait,
        Class::Hint,
    ];
    assert_eq!(classes.map(|class| counts.of(class)), [5, 1, 1, 1, 5, 1, 1]);
}

#[test]
fn a_scan_with_dpp_gives_the_prefix_sums() {
    let steps =
        ["row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8", "row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc"];
    let scan = steps.map(|step| format!("v_add_u32_dpp v1, v1, v1 {step}\n")).concat();
    assert_eq!(
        words(&format!("v_mov_b32 v1, v0\n{scan}"), 0),
        (0..64).map(|lane| lane * (lane + 1) / 2).collect::<Vec<_>>()
    );
}

#[test]
fn lanes_read_their_neighbours() {
    // Lanes 0, 2, 15 and 37. One that writes nothing keeps 99.
    for (instruction, expected) in [
        ("v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,3]", [1, 3, 15, 36]),
        ("v_mov_b32_dpp v1, v0 row_shl:1", [1, 3, 99, 38]),
        ("v_mov_b32_dpp v1, v0 row_shr:3 bound_ctrl:1", [0, 0, 12, 34]),
        ("v_mov_b32_dpp v1, v0 row_ror:1 bank_mask:0xd", [15, 1, 14, 99]),
        ("v_mov_b32_dpp v1, v0 row_mirror", [15, 13, 0, 42]),
        ("v_mov_b32_dpp v1, v0 row_half_mirror", [7, 5, 8, 34]),
        ("v_mov_b32_dpp v1, v0 wave_shr:1", [99, 1, 14, 36]),
        ("ds_swizzle_b32 v1, v0 offset:0x401f", [16, 18, 31, 53]),
        ("v_sub_u32 v3, 8, v2\nds_permute_b32 v1, v3, v0", [2, 0, 51, 29]),
    ] {
        let words = words(&format!("v_mov_b32 v1, 99\n{instruction}"), 0);
        assert_eq!([0, 2, 15, 37].map(|lane| words[lane]), expected, "{instruction}");
    }
}

#[test]
fn occupancy_is_what_llc_reports() {
    for gpu in Gpu::ALL {
        for (vgpr, sgpr, lds) in
            [(3, 3, 4), (64, 3, 4), (96, 3, 4), (130, 3, 4), (255, 3, 4), (3, 99, 4), (3, 3, 20_000), (3, 3, 65_536)]
        {
            let module = format!(
                r#"target triple = "amdgcn-amd-amdhsa"
                @lds = addrspace(3) global [{lds} x i8] poison
                define amdgpu_kernel void @kernel() "amdgpu-flat-work-group-size"="256,256" {{
                  store volatile i8 0, ptr addrspace(3) @lds
                  call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
                  ret void
                }}"#
            );
            let text = warpsat_amdsim::llvm::compile(gpu.name(), &module, &[]).unwrap();
            let launch = Launch::new([1; 3], [256, 1, 1], Vec::new());
            let waves = Assembly::parse(&text).unwrap().kernel("kernel").unwrap().occupancy(&launch);
            assert!(
                text.contains(&format!("; Occupancy: {waves}\n")),
                "{gpu:?}, v{vgpr}, s{sgpr}, {lds} bytes: {waves}"
            );
        }
    }
}
