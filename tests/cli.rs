//! The command's options, and how it treats files.

mod common;

use common::{compile, opt, run, succeed};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;
use tempfile::TempDir;

const KERNEL: &str = include_str!("../examples/gemm_naive.ll");

/// A folder that holds `in.ll`.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), KERNEL).unwrap();
    folder
}

fn write_to(folder: &TempDir, output: &str, more: &[&str]) -> String {
    succeed(opt(&["in.ll", "-O0", "-o", output]).args(more).current_dir(folder), "");
    fs::read_to_string(folder.path().join(output)).unwrap()
}

#[test]
fn the_extension_picks_the_format_unless_emit_does() {
    let folder = folder();
    for (output, marker) in [("a.ptx", ".entry"), ("a.ll", "define "), ("a.sexp", "(kernel"), ("a.txt", ".entry")] {
        assert!(write_to(&folder, output, &[]).contains(marker), "{output}");
    }
    assert!(write_to(&folder, "b.ptx", &["--emit", "llvm"]).contains("define "));
    assert_eq!(compile(KERNEL, &["-O0", "-o", "-"]).stdout, write_to(&folder, "a.ptx", &[]));
}

#[test]
fn the_target_defaults_from_the_input() {
    assert!(compile(KERNEL, &["-O0"]).stdout.contains(".target sm_90\n"));
    assert!(compile(&KERNEL.replace("sm_90", "sm_52"), &["-O0"]).stdout.contains(".target sm_70\n"));
    let llvm = compile(KERNEL, &["-O0", "--emit", "llvm", "--target", "sm_110a"]).stdout;
    assert!(llvm.contains(r#""target-cpu"="sm_110a" "target-features"="+ptx90,+sm_110a""#), "{llvm}");
}

#[test]
fn ptxas_accepts_each_kind_of_target() {
    for target in ["sm_70", "sm_75", "sm_80", "sm_88", "sm_89", "sm_90a", "sm_100f", "sm_103a", "sm_110", "sm_120"] {
        let ptx = compile(KERNEL, &["-O0", "--target", target]).stdout;
        assert!(ptx.contains(&format!(".target {target}\n")));
        common::assemble(&ptx);
    }
}

#[test]
fn each_kernel_gets_a_line_and_stats_add_more() {
    let report = compile(KERNEL, &[]).stderr;
    assert!(report.contains("gemm_naive") && report.lines().count() == 1, "{report}");
    let statistics = compile(KERNEL, &["--stats"]).stderr;
    assert!(statistics.starts_with(&report) && statistics.len() > report.len(), "{statistics}");
    assert_eq!(compile(KERNEL, &["-O0"]).stderr, "");
}

#[test]
fn a_failure_leaves_the_output_whole() {
    let folder = folder();
    let before = write_to(&folder, "out.ptx", &[]);
    for input in [&KERNEL[..KERNEL.len() / 2], include_str!("inputs/amd.sexp")] {
        assert_eq!(run(opt(&["-", "-o", "out.ptx"]).current_dir(&folder), input.as_bytes()).status.code(), Some(1));
        assert_eq!(fs::read_to_string(folder.path().join("out.ptx")).unwrap(), before);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "a temporary file is left");
}

#[test]
fn links_and_permissions_stay() {
    let folder = folder();
    let (link, file) = (folder.path().join("link.ptx"), folder.path().join("file.ptx"));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("file.ptx", &link).unwrap();
    write_to(&folder, "link.ptx", &[]);
    assert_eq!(mode(file.clone()), mode(folder.path().join("in.ll")), "a new file follows the umask");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    assert!(write_to(&folder, "link.ptx", &["--target", "sm_80"]).contains("sm_80"));
    assert!(link.is_symlink());
    assert_eq!(mode(file), 0o640);
}

#[test]
fn the_input_can_be_the_output_and_devices_work() {
    assert!(write_to(&folder(), "in.ll", &[]).contains("@gemm_naive"));
    assert_eq!(compile(KERNEL, &["-O0", "-o", "/dev/null"]).stdout, "");
    assert!(compile(KERNEL, &["-O0", "-o", "/dev/stdout"]).stdout.contains(".entry"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = folder();
    let output = opt(&["in.ll", "-O0"]).current_dir(&folder).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
