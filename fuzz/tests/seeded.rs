//! A short run of the generator, and proof that it can fail.

use std::sync::Arc;
use warpsat::extraction::{Extractor, Problem as Choices, Selection};
use warpsat::ir::{Op, Opcode, Ordering, Scope, Synchronization};
use warpsat::rules::{Rules, Scheduler};
use warpsat::{Module, Options, Report, Target};
use warpsat_amdsim::Gpu;
use warpsat_fuzz::{
    Backend, Detour, Optimizer, Problem, Statistics, Subject, Tape, generate, optimizer, test, test_subject,
};

const KERNELS: u64 = 15_000;

#[test]
fn generated_kernels_keep_their_meaning() {
    let mut statistics = Statistics::default();
    for seed in 0..KERNELS {
        test(seed, &optimizer, &mut statistics).unwrap_or_else(|failure| panic!("seed {seed} fails:\n{failure}"));
    }
    // The run is worth something only while the kernels are defined and the rewrites of effects fire.
    let [guards, .., both_arms_ran] = statistics.guards;
    assert!(statistics.untested < KERNELS / 20 && statistics.agreed > 5 * KERNELS, "{statistics}");
    assert!(guards > KERNELS / 10 && both_arms_ran > guards / 4, "{statistics}");
    let files = [
        include_str!("../../rewrites/rules/memory.rules"),
        include_str!("../../rewrites/rules/lanes.rules"),
        include_str!("../../rewrites/rules/synchronization.rules"),
    ];
    let rules = files.iter().flat_map(|file| file.lines()).filter_map(|line| line.strip_prefix('(')?.split(' ').nth(1));
    let idle: Vec<_> = rules.filter(|&rule| !statistics.rules.contains_key(rule)).collect();
    assert!(idle.is_empty(), "the generator does not reach {idle:?}:\n{statistics}");
}

/// Chooses any form, so that every one on offer has to be legal.
#[derive(Debug)]
struct Arbitrary;

impl Extractor for Arbitrary {
    fn choose(&self, problem: &Choices) -> Selection {
        let mut random = fastrand::Rng::with_seed(problem.values.len() as u64);
        Selection { forms: problem.values.iter().map(|forms| random.usize(..forms.len())).collect(), bound: None }
    }
}

#[test]
fn other_searches_keep_the_meaning_too() {
    let rules = Some(Arc::new(Rules::select(&[], &["all".into()], &[]).unwrap()));
    let searches = [
        Options { rules: rules.clone(), extractor: Some(Arc::new(Arbitrary)), ..Options::default() },
        Options { rules: rules.clone(), scheduler: Scheduler::Backoff, ..Options::default() },
        Options { rules, scheduler: Scheduler::Greedy, ..Options::default() },
        Options { full_clobber: true, scheduler: Scheduler::Breadth, ..Options::default() },
    ];
    let mut statistics = Statistics::default();
    for (seed, options) in (0..400).zip(searches.iter().cycle()) {
        let optimize = |module: &mut Module| {
            warpsat::optimize_with(module, &Target::choose(module, None).unwrap(), options).unwrap()
        };
        test(seed, &optimize, &mut statistics).unwrap_or_else(|failure| panic!("seed {seed} fails:\n{failure}"));
    }
    assert!(statistics.agreed > 2000 && statistics.rules.contains_key("add-associate"), "{statistics}");
}

#[test]
fn proofs_of_equality_have_no_gaps() {
    let mut proofs = 0;
    for seed in 40..60 {
        let text = generate(&mut Tape::random(seed), None).text;
        let (module, target) = warpsat::read_for(&text, None).unwrap();
        // Each load and each sum, against the like ones before it.
        let names = text
            .lines()
            .filter_map(|line| line.trim().split_once(" = "))
            .filter(|entry| entry.1.starts_with("load i32") || entry.1.starts_with("add "));
        for near in Vec::from_iter(names.map(|entry| entry.0)).windows(4) {
            for other in &near[1..] {
                let proof = warpsat::explain_equality(
                    &module,
                    &target,
                    &Options::default(),
                    &text,
                    Some("kernel"),
                    [near[0], other],
                );
                let proof = proof.ok().flatten().inspect(|_| proofs += 1).unwrap_or_default();
                assert!(!proof.contains("not recorded"), "seed {seed}:\n{proof}");
            }
        }
    }
    assert!(proofs > 5, "{proofs}");
}

/// The first failure with an optimizer that, when it is done, replaces one operation by another.
fn failure_with(sabotage: fn(Op) -> Op) -> warpsat_fuzz::Failure {
    let optimize = |module: &mut Module| -> Vec<Report> {
        let reports = optimizer(module);
        let bodies = module.functions.values_mut().filter_map(|function| function.body.as_mut());
        bodies.flat_map(|body| body.values.values_mut()).for_each(|inst| inst.op = sabotage(inst.op));
        reports
    };
    *(0..500).find_map(|seed| test(seed, &optimize, &mut Statistics::default()).err()).expect("a failure")
}

#[test]
fn a_wrong_optimizer_is_caught_and_its_kernel_shrinks() {
    let failure = failure_with(|op| if op == Opcode::SMax.into() { Opcode::UMax.into() } else { op });
    assert_eq!(failure.problem, Problem::Difference);
    assert!(failure.kernel.contains("max") && failure.kernel.lines().count() < 60, "{failure}");
    assert!(warpsat::read(&failure.to_string()).is_ok());

    const FENCE: Op = Op::Fence(Synchronization::new(Ordering::AcqRel, Scope::Block));
    let failure = failure_with(|op| if op == Op::Barrier { FENCE } else { op });
    assert!(failure.message.contains("data race"), "{failure}");
    assert_eq!(
        failure_with(|op| if op == Opcode::Xor.into() { Opcode::FAdd.into() } else { op }).problem,
        Problem::InvalidResult
    );
    assert_eq!(failure_with(|op| if op == Op::Switch { panic!("a switch") } else { op }).problem, Problem::Panic);
}

#[test]
fn ptx_keeps_its_meaning_when_it_is_read_back() {
    for (detour, kernels) in [(Detour::After, 800), (Detour::Own, 800), (Detour::Llc, 100)] {
        let mut statistics = Statistics::default();
        for seed in 0..kernels {
            test(seed, &|module| detour.optimize(module), &mut statistics)
                .unwrap_or_else(|failure| panic!("seed {seed} fails:\n{failure}"));
        }
        assert!(statistics.agreed > 5 * kernels && statistics.changes["loop guarded"] > kernels / 20, "{statistics}");
    }
}

/// Runs the assembly of the first kernels in the interpreter, for both GPUs.
fn assembly_keeps_its_meaning(optimize: Optimizer, uses_llc: bool, kernels: u64) {
    for gpu in Gpu::ALL {
        let mut statistics = Statistics::default();
        for seed in 0..kernels {
            // LLVM's passes take several times as long as all the rest.
            let backend = Some(Backend { gpu, uses_llc, checks_waits: seed < 60 });
            test_subject(seed, Subject { optimize, backend }, &mut statistics)
                .unwrap_or_else(|failure| panic!("seed {seed} fails on {}:\n{failure}", gpu.name()));
        }
        assert!(statistics.agreed > 4 * kernels, "{statistics}");
    }
}

#[test]
fn the_interpreter_runs_what_llc_makes_of_generated_kernels() {
    assembly_keeps_its_meaning(&|_| Vec::new(), true, 100);
}

#[test]
fn assembly_without_rewrites_keeps_its_meaning() {
    assembly_keeps_its_meaning(&|_| Vec::new(), false, 400);
}

#[test]
fn optimized_assembly_keeps_its_meaning() {
    assembly_keeps_its_meaning(&optimizer, false, 400);
}
