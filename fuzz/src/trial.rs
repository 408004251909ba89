//! Optimizes one kernel, and compares the result with it.

use crate::Kernel;
use crate::launches::{LAUNCHES, launch};
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use warpsat::exec::check::{Comparison, Version, compare};
use warpsat::exec::{BranchTaken, FaultKind, Launch, LaunchFile};
use warpsat::{Format, Module, Report, Target};
use warpsat_amdsim::{Assembly, Gpu, llvm};

/// Generated kernels are far shorter than this.
const STEPS: u64 = 1_000_000;

/// In version 22 this pass takes a constant out of `sext(trunc(x + 1))` as if that could not wrap.
pub(crate) const LLC_OPTIONS: [&str; 1] = ["-disable-separate-const-offset-from-gep"];

pub type Optimizer<'a> = &'a dyn Fn(&mut Module) -> Vec<Report>;

/// What a trial tests.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub optimize: Optimizer<'a>,
    /// If there is one, its assembly runs in the interpreter, instead of the optimized kernel in the executor.
    pub backend: Option<Backend>,
}

#[derive(Clone, Copy)]
pub struct Backend {
    pub gpu: Gpu,
    /// Whether `llc` writes the assembly, which tests the checks themselves.
    pub uses_llc: bool,
    /// Whether LLVM's passes look for missing waits and hazards too.
    pub checks_waits: bool,
}

impl Backend {
    fn compile(self, module: &Module) -> Result<Assembly, (Problem, String)> {
        let (target, format) =
            (Target::Amd(self.gpu.name().into()), if self.uses_llc { Format::Llvm } else { Format::Assembly });
        let emitted =
            without_panic(|| warpsat::emit(module, &target, format)).map_err(|panic| (Problem::Panic, panic))?;
        let mut text = emitted.map_err(|error| (Problem::Refused, error.message))?;
        if self.uses_llc {
            text = llvm::compile(self.gpu.name(), &text, &LLC_OPTIONS).map_err(|error| (Problem::Refused, error))?;
        }
        if self.checks_waits {
            let missing = llvm::missing_waits(self.gpu, &text).map_err(|error| (Problem::InvalidResult, error))?;
            missing.into_iter().try_for_each(|finding| Err((Problem::MissingWait, finding)))?;
        }
        Assembly::parse(&text).map_err(|error| (Problem::InvalidResult, error))
    }
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(|text| &**text).or(panic.downcast_ref::<&str>().copied());
        message.unwrap_or_default().into()
    })
}

/// warpsat's own, for the GPU that the module names.
pub fn optimizer(module: &mut Module) -> Vec<Report> {
    let target = Target::choose(module, None).expect("a generated kernel names its GPU");
    warpsat::optimize(module, &target)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The generator's own fault.
    Unreadable,
    Panic,
    FailedAudit,
    InvalidResult,
    /// The backend gave an error.
    Refused,
    MissingWait,
    Difference,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub problem: Problem,
    pub message: String,
    pub kernel: String,
    /// For a difference, a launch file that shows it.
    pub launch: Option<LaunchFile>,
}

/// As a file that warpsat reads, with the rest in comments.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let launch = self.launch.as_ref().map(LaunchFile::to_string).unwrap_or_default();
        format!("{:?}: {}\n{launch}", self.problem, self.message)
            .lines()
            .try_for_each(|line| writeln!(f, "; {line}"))?;
        f.write_str(&self.kernel)
    }
}

/// What the trials have reached.
#[derive(Debug, Default)]
pub struct Statistics {
    pub kernels: u64,
    /// Those on which no launch was compared.
    pub untested: u64,
    pub agreed: u64,
    pub undecided: u64,
    pub skipped: BTreeMap<FaultKind, u64>,
    pub thread_instructions: u64,
    /// In how many kernels each rule fired, and each kind of change was reported.
    pub rules: BTreeMap<String, u64>,
    pub changes: BTreeMap<String, u64>,
    /// The run-time tests in the results: all, those that passed in some launch, those that failed, and both.
    pub guards: [u64; 4],
}

pub fn trial(kernel: &Kernel, seed: u64, subject: Subject, statistics: &mut Statistics) -> Result<(), Box<Failure>> {
    let failure = |problem, message: String, launch: Option<Launch>| {
        let launch = launch.map(|launch| LaunchFile { kernel: "kernel".into(), small: Some(launch), large: None });
        Box::new(Failure { problem, message, kernel: kernel.text.clone(), launch })
    };
    statistics.kernels += 1;
    let input = warpsat::read(&kernel.text)
        .map_err(|error| failure(Problem::Unreadable, warpsat::render(&error, "kernel", &kernel.text), None))?;
    let mut output = input.clone();
    let reports =
        without_panic(|| (subject.optimize)(&mut output)).map_err(|panic| failure(Problem::Panic, panic, None))?;
    if let Some(report) = reports.iter().find(|report| report.audit_failed()) {
        return Err(failure(Problem::FailedAudit, report.to_string(), None));
    }
    warpsat::ir::validate(&output).map_err(|error| failure(Problem::InvalidResult, error.message, None))?;
    let [first, second] = [&input, &output].map(|module| warpsat::program(module, "kernel"));
    let (first, second) = first
        .and_then(|first| Ok((first, second?)))
        .map_err(|error| failure(Problem::InvalidResult, error.message, None))?;
    let assembly = subject.backend.map(|backend| backend.compile(&output)).transpose();
    let assembly = assembly.map_err(|(problem, message)| failure(problem, message, None))?;
    let compiled = assembly.as_ref().map(|assembly| assembly.kernel("kernel")).transpose();
    let compiled = compiled.map_err(|error| failure(Problem::InvalidResult, error, None))?;
    let second = compiled.as_ref().map_or(&second as &dyn Version, |compiled| compiled);

    let (agreed, mut taken) = (statistics.agreed, Vec::new());
    for launch in (0..LAUNCHES).map(|number| launch(kernel, seed, number)) {
        match compare(&first, second, &launch, STEPS) {
            Comparison::Agree { thread_instructions, branches } => {
                statistics.agreed += 1;
                statistics.thread_instructions += thread_instructions;
                taken.extend(branches);
            }
            Comparison::Undecided => statistics.undecided += 1,
            Comparison::Skipped(fault) if matches!(fault.kind, FaultKind::CannotRun | FaultKind::BadLaunch) => {
                return Err(failure(Problem::Unreadable, fault.to_string(), Some(launch)));
            }
            Comparison::Skipped(fault) => *statistics.skipped.entry(fault.kind).or_default() += 1,
            Comparison::Differ(difference) => {
                return Err(failure(Problem::Difference, difference.to_string(), Some(launch)));
            }
        }
    }
    if statistics.agreed == agreed {
        statistics.untested += 1;
    } else {
        reports.iter().filter(|report| report.kernel).for_each(|report| statistics.note_report(report));
        statistics.note_guards(&output, &taken);
    }
    Ok(())
}

impl Statistics {
    fn note_report(&mut self, report: &Report) {
        report.fired_rules().for_each(|(rule, _)| *self.rules.entry(rule.into()).or_default() += 1);
        report.changes().for_each(|(_, noun, verb)| *self.changes.entry(format!("{noun} {verb}")).or_default() += 1);
    }

    /// A guard is a branch to a block that the optimizer has called `guarded`.
    fn note_guards(&mut self, module: &Module, taken: &[BranchTaken]) {
        let mut guards = BTreeMap::<_, [bool; 2]>::new();
        for branch in taken {
            let Some(body) = &module.functions[branch.function].body else { continue };
            if let Some(fast) =
                body[branch.block].succs.iter().position(|&arm| body[arm].name.as_deref() == Some("guarded"))
            {
                let ways = guards.entry((branch.function, branch.block)).or_default();
                *ways = [ways[0] || branch.ways[fast], ways[1] || branch.ways[1 - fast]];
            }
        }
        for [passed, failed] in guards.into_values() {
            self.guards
                .iter_mut()
                .zip([true, passed, failed, passed && failed])
                .for_each(|(count, holds)| *count += u64::from(holds));
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list<K: fmt::Display>(counts: &BTreeMap<K, u64>) -> String {
            counts.iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
        }
        let [all, passed, failed, both] = self.guards;
        writeln!(f, "kernels: {}, of which {} had no launch to compare", self.kernels, self.untested)?;
        writeln!(f, "launches that agree: {}, with {} thread-instructions", self.agreed, self.thread_instructions)?;
        writeln!(f, "launches left to the schedule: {}", self.undecided)?;
        writeln!(f, "launches on which the input faults: {}", list(&self.skipped))?;
        writeln!(f, "guards: {all}; {passed} passed, {failed} failed, {both} did both")?;
        writeln!(f, "kernels by change: {}", list(&self.changes))?;
        write!(f, "kernels by rule: {}", list(&self.rules))
    }
}
