//! Compares two versions of a kernel by running both. This is testing: it can show a difference, never its absence.
//!
//! The second version passes a launch if it does something that the first may do. [`compare`] judges one launch, and
//! [`search`] tries many and shrinks the first that fails.

mod compiled;
mod judge;
mod launches;
mod outputs;
mod shrink;

pub use compiled::Compiled;
pub use judge::{Comparison, Difference, Version, compare};
pub use shrink::shrink;

use crate::{BranchTaken, Fault, FaultKind, Launch, Program, limits};
use launches::Proposer;
use std::collections::BTreeMap;

/// The steps that a derived launch may take, unless the given one takes more.
const STEPS_PER_LAUNCH: u64 = 100_000;
/// For each launch that is wanted, this many are tried at most.
const TRIES_PER_LAUNCH: usize = 5;
/// The steps of the first version that a search spends for each launch that is wanted.
const BUDGET_PER_LAUNCH: u64 = 25_000;

#[derive(Clone, Debug)]
pub struct Options {
    /// The first launch to try. Others are variations of it, or else derived from the kernel's parameters.
    pub launch: Option<Launch>,
    /// How many launches to compare.
    pub launches: usize,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { launch: None, launches: 200, seed: 0 }
    }
}

/// What a search tried, and what it found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The launches on which the versions agree.
    pub agreed: usize,
    /// Those on which they may differ by the schedule alone.
    pub undecided: usize,
    /// Those on which the first version faults or that cannot run, by kind, with the first of each.
    pub skipped: BTreeMap<FaultKind, (usize, Fault)>,
    /// Why the launch in the options was skipped, if it was.
    pub given_launch: Option<Fault>,
    /// Of both versions, in the launches that agree.
    pub thread_instructions: u64,
    /// Where the second version's branches went in those launches.
    pub branches: Vec<BranchTaken>,
    /// The one of them with the most instructions, and that number.
    pub longest: Option<(Launch, u64)>,
    pub counterexample: Option<(Launch, Difference)>,
}

/// Whether two kernels take the same arguments.
pub fn same_parameters(first: &Program, second: &Program) -> bool {
    let has_only_sizes = first.module.listing.is_some() || second.module.listing.is_some();
    let shapes = |program: &Program| {
        let shape = |param: &warpsat_ir::Param| match param.ty {
            ty if has_only_sizes => program.module.size(param.attributes.ty("byval").unwrap_or(ty)).to_string(),
            warpsat_ir::Type::Ptr(_) => "ptr".into(),
            warpsat_ir::Type::Aggregate(_) => program.module.store_size(param.ty).to_string(),
            ty => program.module.type_name(ty),
        };
        program.module.functions[program.kernel].params.iter().map(shape).collect::<Vec<String>>()
    };
    shapes(first) == shapes(second)
}

pub fn search(input: &Program, other: &dyn Version, options: &Options) -> Findings {
    let mut proposer = Proposer::new(input, options.seed);
    let mut findings = Findings::default();
    let (mut spent, mut steps) = (0, STEPS_PER_LAUNCH);
    for attempt in 0..options.launches.saturating_mul(TRIES_PER_LAUNCH) {
        let budget = BUDGET_PER_LAUNCH.saturating_mul(options.launches as u64);
        if findings.agreed >= options.launches || spent > budget {
            break;
        }
        let given = options.launch.as_ref().filter(|_| attempt == 0);
        let (launch, outcome) = match given {
            Some(launch) => {
                proposer.keep(launch.clone());
                let outcome = input.run_for(launch, limits::STEPS);
                steps = steps.max(outcome.as_ref().map_or(0, |outcome| 2 * outcome.steps));
                (launch.clone(), outcome)
            }
            None => proposer.propose(steps, &mut spent),
        };
        match outcome.map_or_else(Comparison::Skipped, |outcome| other.judge(input, &launch, &outcome)) {
            Comparison::Agree { thread_instructions, branches } => {
                findings.agreed += 1;
                findings.thread_instructions += thread_instructions;
                findings.note_branches(branches);
                if findings.longest.as_ref().is_none_or(|longest| longest.1 < thread_instructions) {
                    findings.longest = Some((launch.clone(), thread_instructions));
                }
                proposer.keep(launch);
            }
            Comparison::Undecided => findings.undecided += 1,
            Comparison::Skipped(fault) => {
                findings.given_launch = findings.given_launch.or(given.map(|_| (*fault).clone()));
                findings.skipped.entry(fault.kind).or_insert((0, *fault)).0 += 1;
            }
            Comparison::Differ(difference) => {
                findings.counterexample = Some(shrink(input, other, launch, difference, steps));
                break;
            }
        }
    }
    findings
}

impl Findings {
    fn note_branches(&mut self, mut branches: Vec<BranchTaken>) {
        for (new, old) in branches.iter_mut().zip(&self.branches) {
            new.ways = [new.ways[0] || old.ways[0], new.ways[1] || old.ways[1]];
        }
        self.branches = branches;
    }
}
