//! warpsat among the tools that people use: nvcc and build systems, source files, and each producer's LLVM IR.

#[path = "../common/mod.rs"]
mod common;
mod dialects;
mod nvcc;
mod sources;

use std::path::Path;
use std::process::Command;

/// A program that finds warpsat and the CUDA toolkit on its PATH.
fn with_cuda(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let ours = [Path::new(env!("CARGO_BIN_EXE_warpsat")).parent().unwrap().into(), common::tool("cuda/bin")];
    let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
    let mut command = Command::new(program);
    command.env("PATH", path.unwrap());
    command
}

fn warpsat(arguments: &[&str]) -> Command {
    let mut command = with_cuda(env!("CARGO_BIN_EXE_warpsat"));
    command.args(arguments);
    command
}

/// What a command that has to fail says.
fn refusal(command: &mut Command, input: &[u8]) -> String {
    let output = common::run(command, input);
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success(), "{command:?} succeeded: {message}");
    message
}

#[test]
fn bash_completes_commands_and_options() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$(warpsat completions bash)"; COMP_WORDS=(warpsat {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _warpsat warpsat "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        common::succeed(with_cuda("bash").args(["-c", &script]), "").stdout
    };
    assert_eq!(complete("expla"), "explain\n");
    assert_eq!(complete("opt --assume-n"), "--assume-noalias\n");
    assert_eq!(complete("opt --emit s"), "sexpr\n");
}
