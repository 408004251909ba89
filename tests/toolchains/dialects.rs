//! What other producers than clang write, in small modules of our own. `python/tests` runs the real Triton and Numba.

use crate::common::{self, assemble, compile, succeed};
use crate::warpsat;

const NUMBA: &str = include_str!("../inputs/numba.ll");
const TOKENS: &str = include_str!("../inputs/tokens.ll");
const MATH: &str = r#"
    define ptx_kernel void @k(ptr %p) "target-cpu"="sm_90" {
      %x = load float, ptr %p
      %root = call float @__nv_sqrtf(float %x)
      %sine = call float @__nv_sinf(float %root)
      store float %sine, ptr %p
      ret void
    }
    declare float @__nv_sqrtf(float)
    declare float @__nv_sinf(float)"#;

#[test]
fn libnvvm_intrinsics_become_llvm_s() {
    let ptx = compile(NUMBA, &["--target", "sm_90"]).stdout;
    let exchanges = ptx.split_whitespace().filter(|word| word.contains(".sync"));
    let expected =
        "shfl.sync.down.b32 shfl.sync.up.b32 vote.sync.any.pred vote.sync.ballot.b32 match.all.sync.b32 bar.sync";
    assert_eq!(exchanges.collect::<Vec<_>>().join(" "), expected);
    let llvm = compile(NUMBA, &["--emit", "llvm"]).stdout;
    let from_llc = succeed(std::process::Command::new("llc-22").args(["-mcpu=sm_90", "-o", "-"]), &llvm).stdout;
    assert!(!from_llc.contains(".extern .func"), "{from_llc}");
}

#[test]
fn tokens_that_repeat_the_control_flow_are_dropped() {
    let printed = compile(TOKENS, &["--emit", "llvm"]);
    assert!(!printed.stdout.contains("convergencectrl") && printed.stderr.contains("1 barrier removed"), "{printed:?}");
}

#[test]
fn a_token_that_leaves_its_loop_stays() {
    let leaving = TOKENS.replace(
        r#"activemask() [ "convergencectrl"(token %all) ]"#,
        r#"activemask() [ "convergencectrl"(token %round) ]"#,
    );
    let llvm = compile(&leaving, &["--emit", "llvm"]).stdout;
    assert_eq!(llvm.matches("convergencectrl").count(), TOKENS.matches("convergencectrl").count());
    common::verify(&llvm);
    assert!(crate::refusal(&mut warpsat(&["opt", "-"]), leaving.as_bytes()).contains("convergence"));
}

#[test]
fn a_triple_can_name_the_gpu() {
    let module = |version: &str| {
        format!("target triple = \"amdgpu{version}-amd-amdhsa\"\ndefine amdgpu_kernel void @k() {{ ret void }}")
    };
    for (version, gpu) in [("9.42", "gfx942"), ("9.0a", "gfx90a"), ("11.00", "gfx1100"), ("10.3", "gfx10-3-generic")] {
        let llvm = compile(&module(version), &["--emit", "llvm"]).stdout;
        assert!(llvm.contains(&format!("\"target-cpu\"=\"{gpu}\"")) && llvm.contains(version), "{llvm}");
    }
    common::compile_with_llc(&compile(&module("9.42"), &["--emit", "llvm", "--target", "gfx1100"]).stdout);
}

#[test]
fn a_snippet_needs_no_kernel_triple_or_declarations() {
    let snippet = |index: &str| {
        format!(
            "define i32 @f(ptr %p) {{
              %t = call i32 @llvm.{index}.x()
              %a = load i32, ptr %p
              %b = load i32, ptr %p
              %least = call i32 @llvm.umin.i32(i32 %a, i32 %t)
              %sum = add i32 %least, %b
              ret i32 %sum
            }}"
        )
    };
    let printed = compile(&snippet("nvvm.read.ptx.sreg.tid"), &[]);
    assert!(printed.stderr.contains("1 load reused") && printed.stdout.contains("%tid.x"), "{printed:?}");
    assemble(&printed.stdout);
    common::compile_with_llc(
        &compile(&snippet("amdgcn.workitem.id"), &["--target", "gfx942", "--emit", "llvm"]).stdout,
    );
}

#[test]
fn libdevice_is_linked_and_computes() {
    let printed = succeed(&mut warpsat(&["opt", "-"]), MATH);
    assert!(printed.stderr.contains("2 calls inlined") && !printed.stdout.contains(".extern"), "{printed:?}");
    assert!(printed.stdout.contains("sqrt.rn.f32") && !printed.stdout.contains("sqrt.approx"));
    assemble(&printed.stdout);
    common::verify(&succeed(&mut warpsat(&["opt", "-", "--emit", "llvm"]), MATH).stdout);

    let launch = tempfile::NamedTempFile::new().unwrap();
    let small = r#"{"grid": [1, 1, 1], "block": [1, 1, 1], "args": [{"type": "f32", "count": 1, "fill": "random", "low": 4, "high": 4.000001}]}"#;
    std::fs::write(&launch, format!(r#"{{"kernel": "k", "small": {small}}}"#)).unwrap();
    let shown = succeed(warpsat(&["run", "-", "--launch"]).arg(launch.path()), MATH).stdout;
    assert!(shown.contains("0.909297"), "the sine of 2 is not in {shown}");
}

#[test]
fn a_module_s_flags_choose_libdevice_s_variants() {
    let flags = r#"!llvm.module.flags = !{!0, !1} !0 = !{i32 4, !"nvvm-reflect-ftz", i32 1} !1 = !{i32 4, !"nvvm-reflect-prec-sqrt", i32 0}"#;
    assert!(succeed(&mut warpsat(&["opt", "-"]), &format!("{MATH}\n{flags}")).stdout.contains("sqrt.approx.ftz.f32"));
}

#[test]
fn what_libdevice_lacks_gets_a_warning() {
    let misspelled = MATH.replace("__nv_sinf", "__nv_sine");
    let mistyped = MATH.replace("float %root)", "float %root, i32 0)").replace("sinf(float)", "sinf(float, i32)");
    for (module, name) in [(misspelled, "__nv_sine"), (mistyped, "__nv_sinf")] {
        let printed = succeed(&mut warpsat(&["opt", "-"]), &module);
        assert!(printed.stderr.contains(&format!("leaves `{name}` undefined")), "{}", printed.stderr);
        assert_eq!(printed.stdout.matches(".extern .func").count(), 1);
    }
}
