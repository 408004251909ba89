//! The PTX emitter, with no optimizer before it. `reader.rs` tests the way back.
//!
//! Each `.ll` file here is emitted, assembled by `ptxas`, and held to the expectations in its comments: see
//! `common/expectations.rs`. Registers are written without their numbers, as `%p`, `%h`, `%r` and `%d`. The target is
//! sm_90, unless a comment such as `; TARGET: sm_80` names another.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod matrix;
mod reader;

use warpsat::{Diagnostic, Format};

fn emit(llvm: &str, target: &str) -> Result<String, Diagnostic> {
    let module = warpsat::read(llvm).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, "input", llvm)));
    warpsat::emit(&module, &target.parse().unwrap(), Format::Ptx)
}

fn without_register_numbers(ptx: &str) -> String {
    let mut pieces = ptx.split("%w");
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| text + "%" + &piece[..1] + piece[1..].trim_start_matches(char::is_numeric))
}

fn definition<'a>(ptx: &'a str, name: &str) -> &'a str {
    let start = ptx.rfind(&format!(" {name}(")).unwrap_or_else(|| panic!("no `{name}` in\n{ptx}"));
    &ptx[start..start + ptx[start..].find("\n}\n").unwrap()]
}

fn check(file: &str) {
    let llvm = std::fs::read_to_string(common::path(&format!("tests/ptx/{file}.ll"))).unwrap();
    let target = llvm.lines().find_map(|line| line.strip_prefix("; TARGET: ")).unwrap_or("sm_90");
    let ptx = emit(&llvm, target).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, file, &llvm)));
    common::assemble(&ptx);
    assert_eq!(emit(&llvm, target).unwrap(), ptx);
    common::assemble(&emit(&ptx, target).unwrap());

    let ptx = without_register_numbers(&ptx);
    common::expectations::check(file, &llvm, target, &ptx, |name| definition(&ptx, name));
}

common::expectations::files!("tests/ptx": asm atomics calls control floats integers intrinsics lines memory oldest_gpu parameters variables);
