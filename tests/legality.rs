//! The legality cases: no rewrite may break a keep case, and each fire case must be rewritten.

mod common;

use libtest_mimic::{Arguments, Trial};
use std::path::Path;
use std::process::Command;

fn trial(case: &Path, level: &'static [&'static str]) -> Trial {
    let case = case.to_owned();
    Trial::test(format!("{}{}", common::stem(&case), level.concat()), move || {
        let output = common::compile(&std::fs::read_to_string(&case)?, &[&["--emit", "llvm"], level].concat()).stdout;
        let mut check = Command::new("python3");
        common::succeed(check.arg(common::path("tests/legality/check.py")).arg(&case).arg("/dev/stdin"), &output);
        Ok(())
    })
}

fn main() {
    let cases = common::files("tests/legality/cases", &["ll"]);
    let keeps = cases.iter().filter(|case| common::stem(case).starts_with("keep_"));
    let keeps = keeps.flat_map(|case| [trial(case, &["-O0"]), trial(case, &[])]);
    let fires = cases.iter().filter(|case| common::stem(case).starts_with("fire_")).map(|case| trial(case, &[]));
    libtest_mimic::run(&Arguments::from_args(), keeps.chain(fires).collect()).exit();
}
