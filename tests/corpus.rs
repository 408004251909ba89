//! Real compiler output goes through each writer, with and without rewrites, and on to the real downstream tool.

mod common;

use common::corpus::{self, Sample};
use libtest_mimic::{Arguments, Trial};
use warpsat::ir::Vendor;

type Check = fn(&str, &[&str]);

/// Compiles twice, since no run may differ from the last.
fn emit(input: &str, format: &str, level: &[&str]) -> String {
    let [first, second] = [(); 2].map(|()| common::compile(input, &[&["--emit", format], level].concat()));
    assert!(first == second, "two runs wrote different output");
    first.stdout
}

fn is_amd(input: &str) -> bool {
    warpsat::read(input).unwrap().vendor == Vendor::Amd
}

fn llvm(input: &str, level: &[&str]) {
    let output = emit(input, "llvm", level);
    common::verify(&output);
    // Reading may reorder a phi and fold a constant index once; after that, nothing changes.
    let rewrite = |text: &str| common::compile(text, &["--emit", "llvm", "-O0"]).stdout;
    let again = rewrite(&output);
    assert!(rewrite(&again) == again, "the LLVM IR does not round-trip");
}

fn assembly(input: &str, level: &[&str]) {
    if !is_amd(input) {
        return common::assemble(&emit(input, "ptx", level));
    }
    common::compile_with_llc(&emit(input, "llvm", level));
    // The legality cases are for a GPU that only `llc` knows, and suit any other.
    for gpu in ["gfx942", "gfx1100"].into_iter().filter(|gpu| input.contains(gpu) || input.contains("gfx90a")) {
        common::link(&emit(&input.replace("gfx90a", gpu), "amdgcn", level));
    }
}

fn sexpr(input: &str, level: &[&str]) {
    let output = emit(input, "sexpr", level);
    assert!(common::compile(&output, &["--emit", "sexpr", "-O0"]).stdout == output, "the kernel does not round-trip");
    let [direct, detour] = [(input, level), (&output, &["-O0"])].map(|(text, level)| emit(text, "llvm", level));
    common::verify(&detour);
    // Only blocks that cannot run may lose instructions on the way.
    for word in
        ["store ", "load ", "atomicrmw ", "cmpxchg ", "fence ", " asm ", " volatile ", " contract ", "syncscope"]
    {
        let count = |text: &str| text.lines().filter(|line| line.starts_with("  ") && line.contains(word)).count();
        assert_eq!(count(&direct), count(&detour), "instructions with `{word}`");
    }
}

fn trials(samples: Vec<Sample>, checks: &[(&str, Check)]) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (level_name, level) in [("O0", &["-O0"][..]), ("optimized", &[])] {
        for &(check_name, check) in checks {
            trials.extend(samples.iter().cloned().map(|sample| {
                Trial::test(format!("{}::{level_name}::{check_name}", sample.name), move || {
                    check(&sample.text(), level);
                    Ok(())
                })
            }));
        }
    }
    trials
}

fn main() {
    let mut all = trials(corpus::all(), &[("llvm", llvm), ("assembly", assembly), ("sexpr", sexpr)]);
    let sources =
        ["everyday", "tuned"].into_iter().flat_map(|set| common::files(&format!("tests/kernels/{set}"), &["cu"]));
    // HIP takes no mask of 32 bits.
    for source in sources.filter(|source| !std::fs::read_to_string(source).unwrap().contains("_sync(0xffffffff,")) {
        let mut builds = ["gfx942", "gfx1100"].map(|gpu| Sample::hip(&source, gpu));
        builds.iter_mut().for_each(|build| build.name += &format!("/{}", common::stem(&source)));
        all.extend(trials(
            builds.into(),
            &[("assembly", |input, level| _ = common::link(&emit(input, "amdgcn", level)))],
        ));
    }
    all.extend(trials(
        corpus::ptx(),
        &[("assembly", assembly), ("llvm", |input, level| common::verify(&emit(input, "llvm", level)))],
    ));
    all.extend(trials(corpus::stored("tests/inputs/llvm_only"), &[("llvm", llvm)]));
    libtest_mimic::run(&Arguments::from_args(), all).exit();
}
