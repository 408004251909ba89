//! Source files and bitcode as inputs.

use crate::common::{self, corpus, path, succeed, tool};
use crate::{refusal, warpsat};
use std::fs;
use std::process::Command;

const SCALED: &str = "extern \"C\" __global__ void k(int *p) { *p *= FACTOR; }";

#[test]
fn cuda_goes_through_nvcc_on_every_command() {
    let on_gemm =
        |arguments: &[&str]| succeed(warpsat(arguments).arg("examples/gemm_naive.cu").current_dir(path("")), "").stdout;
    let ptx = on_gemm(&["opt", "--target", "sm_90"]);
    assert!(ptx.contains(".target sm_90") && ptx.contains(".maxnreg") && !ptx.contains(".loc"), "{ptx}");
    assert!(on_gemm(&["explain"]).contains("store to parameter 5 (gemm_naive.cu:7)"));
    let launch = "--launch=tests/kernels/everyday/gemm_naive.json";
    assert!(on_gemm(&["run", launch]).contains("361 x f32"));
    assert!(on_gemm(&["check", launch, "--launches=3"]).contains("This is testing"));
}

#[test]
fn cuda_goes_through_clang_with_its_flags_and_lines() {
    let root = common::cuda_target();
    let mut command = warpsat(&["explain", "tests/inputs/explained.cu", "--compiler", "clang-22", "--"]);
    command.arg(format!("--cuda-path={}", root.display())).arg(format!("-I{}/include/cccl", root.display()));
    let shown = succeed(command.current_dir(path("")), "").stdout;
    assert!(shown.contains("explained.cu:6) is removed") || shown.contains("explained.cu:5) is removed"), "{shown}");
    assert!(shown.contains("`scale`"), "{shown}");
}

#[test]
fn hip_opencl_and_cuda_compile_for_amd() {
    let headers = [format!("--rocm-path={}", tool("hip").display()), "--hip-version=7.1.0".into()];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cu"), SCALED).unwrap();
    fs::write(folder.path().join("-k.hip"), format!("#include <hip/hip_runtime.h>\n{SCALED}")).unwrap();
    fs::write(folder.path().join("k.cl"), "kernel void k(global int *p) { p[get_global_id(0)] *= FACTOR; }").unwrap();
    let cases: [(&[&str], &[String], &str); 3] = [
        (&["k.cu", "--target", "gfx1100", "--"], &headers, "gfx1100"),
        (&["./-k.hip", "--", "--offload-arch=gfx1100"], &headers, "gfx1100"),
        (&["k.cl", "--"], &[], "gfx942"),
    ];
    for (arguments, flags, gpu) in cases {
        let mut command = warpsat(&["opt"]);
        command.args(arguments).args(flags).args(["-DFACTOR=12345", &corpus::device_libraries()]);
        let assembly = succeed(command.current_dir(&folder), "").stdout;
        assert!(assembly.contains(&format!("amdhsa--{gpu}")) && assembly.contains("0x3039"), "{assembly}");
    }
}

#[test]
fn bitcode_gives_what_its_text_gives() {
    let text = include_str!("../../examples/gemm_naive.ll");
    let bitcode = common::run(&mut Command::new("llvm-as-22"), text.as_bytes()).stdout;
    let output = common::run(&mut warpsat(&["opt", "-"]), &bitcode);
    assert_eq!(String::from_utf8(output.stdout).unwrap(), common::compile(text, &[]).stdout);
    assert!(refusal(&mut warpsat(&["opt", "-"]), &bitcode[..100]).contains("give whole bitcode"));
}

#[test]
fn a_missing_tool_is_named_with_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cu"), SCALED).unwrap();
    let message = refusal(warpsat(&["opt", "k.cu", "--compiler", "no-such-nvcc"]).current_dir(&folder), b"");
    assert!(message.contains("cannot run no-such-nvcc"), "{message}");
    // These two are also looked for where their installers put them.
    let cases = [
        ("k.cu", &["/usr/local/cuda", "/opt/rocm"][..], "needs nvcc or clang", "install the CUDA toolkit"),
        ("-", &["/opt/rocm"], "needs llvm-dis", "apt install llvm"),
    ];
    for (input, homes, what, remedy) in cases {
        let message = refusal(warpsat(&["opt", input]).env_clear().env("PATH", "").current_dir(&folder), b"BC\xC0\xDE");
        let is_installed = homes.iter().any(|home| fs::exists(home).unwrap());
        assert!(is_installed || message.contains(what) && message.contains(remedy), "{message}");
    }
}

#[test]
fn the_compiler_s_errors_reach_the_user() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cu"), SCALED).unwrap();
    let message = refusal(warpsat(&["opt", "k.cu"]).current_dir(&folder), b"");
    assert!(message.contains("\"FACTOR\" is undefined") && message.contains("after --"), "{message}");
}

#[test]
fn the_output_never_takes_the_place_of_a_source_file_or_a_binary() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cu"), SCALED).unwrap();
    for name in ["k.cu", "k.cubin"] {
        let message = refusal(warpsat(&["opt", "k.cu", "-o", name, "--", "-DFACTOR=2"]).current_dir(&folder), b"");
        assert!(message.contains("neither source files nor binaries"), "{message}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("k.cu")).unwrap(), SCALED);
}

#[test]
fn nvcc_gets_no_name_that_its_shell_would_run() {
    let folder = tempfile::tempdir().unwrap();
    let name = "$(touch ran).cu";
    fs::write(folder.path().join(name), SCALED).unwrap();
    assert!(refusal(warpsat(&["opt", name]).current_dir(&folder), b"").contains("as shell code"));
    assert!(!folder.path().join("ran").exists());
}
