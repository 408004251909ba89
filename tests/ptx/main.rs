//! The PTX emitter, with no optimizer before it.
//!
//! Each `.ll` file here is emitted, assembled by `ptxas`, and held to the expectations in its comments. One inside a
//! function is about that function's PTX, and any other about the whole module. Registers are written without their
//! numbers, as `%p`, `%h`, `%r` and `%d`.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `; TARGET: sm_80` | the target, which is sm_90 otherwise |
//! | `; CHECK: text` | the text comes after that of the `CHECK` before |
//! | `; COUNT 2: text` | the text is there twice |
//! | `; NOT: text` | the text is not there |

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod matrix;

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

    let ptx = without_register_numbers(&ptx);
    let (mut scope, mut rest, mut expectations) = (&*ptx, &*ptx, 0);
    for (number, line) in (1..).zip(llvm.lines()) {
        if line.starts_with("define ") || line == "}" {
            scope = line.split(['@', '(']).nth(1).map_or(&*ptx, |name| definition(&ptx, name));
            rest = scope;
        }
        let Some((kind, text)) = line.trim().strip_prefix("; ").and_then(|comment| comment.split_once(": ")) else {
            continue;
        };
        let holds = match kind.split_once(' ').unwrap_or((kind, "")) {
            ("CHECK", _) => rest.split_once(text).map(|(_, after)| rest = after).is_some(),
            ("COUNT", count) => scope.matches(text).count() == count.parse::<usize>().unwrap(),
            ("NOT", _) => !scope.contains(text),
            _ => continue,
        };
        assert!(holds, "{file}.ll:{number}: `{}` does not hold in\n{scope}", line.trim());
        expectations += 1;
    }
    assert!(expectations > 0);
}

macro_rules! files {
    ($($name:ident)*) => {
        $(#[test] fn $name() { check(stringify!($name)) })*

        #[test]
        fn every_file_is_listed() {
            let files = common::files("tests/ptx", &["ll"]);
            assert_eq!(files.iter().map(|file| common::stem(file)).collect::<Vec<_>>(), [$(stringify!($name)),*]);
        }
    };
}

files!(asm atomics calls control floats integers intrinsics lines memory oldest_gpu parameters variables);
