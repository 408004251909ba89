//! The checks that stand in for an AMD GPU. Each also runs on `llc`'s output, which tests the check itself.

#[path = "../common/mod.rs"]
mod common;
mod deletions;
mod litmus;
mod runs;
mod sequences;

use libtest_mimic::{Arguments, Trial};
use warpsat_amdsim::{Gpu, llvm};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Compiler {
    Llc,
    /// warpsat with `-O0`.
    Plain,
    Optimizing,
}

impl Compiler {
    const ALL: [Self; 3] = [Self::Llc, Self::Plain, Self::Optimizing];

    fn compile(self, gpu: Gpu, module: &str) -> String {
        let ours = |level: &[&str]| common::compile(module, &[&["--target", gpu.name()], level].concat()).stdout;
        match self {
            Self::Llc => llvm::compile(gpu.name(), module, &[]).unwrap(),
            Self::Plain => ours(&["-O0"]),
            Self::Optimizing => ours(&[]),
        }
    }
}

/// One test for each GPU and compiler.
fn trials(name: &str, test: impl Fn(Gpu, Compiler) + Clone + Send + 'static) -> Vec<Trial> {
    let trial = |(gpu, compiler): (Gpu, Compiler)| {
        let test = test.clone();
        Trial::test(format!("{name}::{}::{compiler:?}", gpu.name()), move || {
            test(gpu, compiler);
            Ok(())
        })
    };
    Gpu::ALL.into_iter().flat_map(|gpu| Compiler::ALL.map(|compiler| (gpu, compiler))).map(trial).collect()
}

fn main() {
    let all = [runs::all(), litmus::all(), sequences::all(), deletions::all()];
    libtest_mimic::run(&Arguments::from_args(), all.into_iter().flatten().collect()).exit();
}
