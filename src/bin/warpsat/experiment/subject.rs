//! One module of the corpus, and measuring what a configuration makes of its kernels.

use super::plan::Plan;
use super::row::{Metric, Row, RuleWork};
use crate::source::{Input, Source};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use warpsat::exec::check::{self, Comparison};
use warpsat::exec::{Counts, Launch, LaunchFile, Program, limits};
use warpsat::extraction::Costs;
use warpsat::ir::{Body, Function, Map, Op, Text};
use warpsat::{Module, Options, Report, Target};

/// A kernel with no launch file runs the longest of this many derived launches.
const DERIVED_LAUNCHES: usize = 12;

/// The part of a row that the executor gives.
type Execution = Arc<OnceLock<Row>>;

pub struct Subject {
    pub name: String,
    pub input: Input,
    pub target: Target,
    pub launch_files: Vec<LaunchFile>,
    /// A hash of all that is read for it.
    pub identity: u64,
    seed: u64,
    /// The input with the promises of all configurations, so that one launch suits them all.
    promised: Module,
    launches: BTreeMap<Text, OnceLock<Option<Launch>>>,
    /// Configurations often give the same code, which runs once.
    executions: Mutex<Map<(Text, u64), Execution>>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn kernels(module: &Module) -> impl Iterator<Item = (&Function, &Body)> {
    module
        .functions
        .values()
        .filter(|function| function.kernel)
        .filter_map(|kernel| Some((kernel, kernel.body.as_ref()?)))
}

/// A hash of the code, whatever numbers its values and blocks have.
fn fingerprint(body: &Body) -> u64 {
    let (values, blocks): (Map<_, _>, Map<_, _>) =
        (body.insts().map(|entry| entry.1).zip(0..).collect(), body.order.iter().zip(0..).collect());
    let insts = body.insts().map(|(block, value)| {
        let (inst, targets) = (&body[value], body[block].succs.iter().map(|target| blocks.get(target)));
        let mut args = Vec::from_iter(inst.args.iter().map(|arg| (values.get(arg), body[*arg].op)));
        if matches!(inst.op, Op::Math(opcode) if opcode.commutes()) {
            args[..2].sort();
        }
        hash((inst.op, inst.ty, inst.flags, args, inst.op.is_terminator().then(|| Vec::from_iter(targets))))
    });
    hash(Vec::from_iter(insts))
}

fn promises(function: &Function) -> String {
    format!("{:?}{:?}", function.params, function.attributes)
}

impl Subject {
    /// An error is the whole message.
    pub fn read(plan: &Plan, name: &str, path: &Path) -> Result<Self, String> {
        let input = plan.reader.read(path)?;
        let launches: BTreeMap<_, _> =
            kernels(&input.module).map(|(kernel, _)| (kernel.symbol.name.clone(), OnceLock::new())).collect();
        let launch_file = |path: &std::path::PathBuf| {
            let source = Source::read(path)?;
            let file = LaunchFile::parse(&source.text).map_err(|error| source.render(&error))?;
            let program = warpsat::program(&input.module, &file.kernel)
                .map_err(|error| source.complain(&error.message, &error.help))?;
            file.small
                .iter()
                .try_for_each(|launch| program.check_launch(launch))
                .map_err(|fault| source.unfit(&fault.message))?;
            Ok::<_, String>(file)
        };
        let launch_files = plan.launch_files(path).iter().map(launch_file).collect::<Result<Vec<_>, _>>()?;
        let (target, launch_texts) = (input.target()?, Vec::from_iter(launch_files.iter().map(ToString::to_string)));
        let mut promised = input.module.clone();
        // A promise that the module refuses is a failure of its configuration alone.
        plan.settings.iter().for_each(|setting| _ = setting.options.declare(&mut promised));
        let code = Vec::from_iter(
            promised.functions.values().map(|function| (promises(function), function.body.as_ref().map(fingerprint))),
        );
        let identity = hash((name, &input.source.text, code, target.to_string(), launch_texts, plan.seed));
        Ok(Self {
            name: name.into(),
            input,
            target,
            launch_files,
            identity,
            seed: plan.seed,
            promised,
            launches,
            executions: Mutex::default(),
        })
    }

    /// The module with the options' promises, and then optimized. With no options, both are the module as it came.
    pub fn build(&self, options: Option<&Options>) -> Result<([Module; 2], Vec<Report>), String> {
        let (mut before, render) = (self.input.module.clone(), |error| self.input.source.render(&error));
        options.into_iter().try_for_each(|options| options.declare(&mut before)).map_err(render)?;
        let mut after = before.clone();
        let reports = options
            .map(|options| warpsat::optimize_with(&mut after, &self.target, options))
            .transpose()
            .map_err(render)?;
        Ok(([before, after], reports.unwrap_or_default()))
    }

    /// A row for each kernel, each of which starts as `blank`.
    pub fn measure(&self, options: Option<&Options>, blank: &Row) -> Result<Vec<Row>, String> {
        let ([before, mut after], reports) = self.build(options)?;
        // PTX that gains nothing is written as it came, so that is what counts.
        for (function, original) in after.functions.values_mut().zip(before.functions.values()) {
            if reports.iter().any(|report| report.is_kept() && *report.name == *function.symbol.name) {
                function.body.clone_from(&original.body);
            }
        }
        // All configurations are measured with one yardstick, whatever costs they optimize for.
        let built_in = Options::default();
        let costs = built_in.costs(self.target.vendor());
        let callees =
            after.functions.values().filter(|function| !function.kernel).filter_map(|function| function.body.as_ref());
        let callees = hash(Vec::from_iter(callees.map(fingerprint)));
        let row = |(kernel, body): (&Function, &Body)| {
            let name = &kernel.symbol.name;
            let calls = body
                .insts()
                .any(|(_, value)| matches!(body[value].op, Op::Call(callee) if after.functions[callee].body.is_some()));
            let code = hash((fingerprint(body), calls.then_some(callees)));
            let given = before.functions.values().find(|own| own.symbol.name == *name).map(promises);
            let execution = self
                .executions
                .lock()
                .expect("no thread panics with it")
                .entry((name.clone(), hash((code, given))))
                .or_default()
                .clone();
            let Row { check, failure, mut metrics, .. } =
                execution.get_or_init(|| self.execute([&before, &after], name, costs)).clone();
            metrics.insert(
                Metric::Instructions,
                body.insts().filter(|entry| !matches!(body[entry.1].op, Op::Debug(_))).count() as f64,
            );
            // The estimate needs every block to be reachable, which an input's may not be.
            metrics.extend(
                (body.reachable(&[body.entry()], None).len() == body.order.len())
                    .then(|| (Metric::EstimatedCost, costs.estimate(body))),
            );
            let mut row = Row {
                kernel: name.to_string(),
                fingerprint: format!("{code:016x}"),
                check,
                failure,
                metrics,
                ..blank.clone()
            };
            reports.iter().filter(|report| *report.name == **name).for_each(|report| note(&mut row, report));
            row
        };
        Ok(kernels(&after).map(row).collect())
    }

    fn launch(&self, kernel: &str) -> Option<&Launch> {
        let choose = || {
            let given =
                self.launch_files.iter().filter(|file| file.kernel == kernel).find_map(|file| file.small.clone());
            given.map(|launch| Launch { seed: launch.seed.wrapping_add(self.seed), ..launch }).or_else(|| {
                let (program, options) = (
                    Program::named(&self.promised, kernel)?,
                    check::Options { launch: None, launches: DERIVED_LAUNCHES, seed: self.seed },
                );
                check::search(&program, &program, &options).longest.map(|longest| longest.0)
            })
        };
        self.launches.get(kernel)?.get_or_init(choose).as_ref()
    }

    fn execute(&self, versions: [&Module; 2], kernel: &str, costs: Costs) -> Row {
        let verdict = |check: &str| Row { check: check.into(), ..Row::default() };
        let ([Some(before), Some(after)], Some(launch)) =
            (versions.map(|module| Program::named(module, kernel)), self.launch(kernel))
        else {
            return verdict("not run: no launch could be derived");
        };
        let mut row = match check::compare(&before, &after, launch, limits::STEPS) {
            Comparison::Agree { .. } => verdict("agrees"),
            Comparison::Undecided => verdict("depends on the schedule"),
            Comparison::Skipped(fault) => return verdict(&format!("not run: {}", fault.message)),
            Comparison::Differ(difference) => {
                return Row { failure: Some(difference.to_string()), ..verdict("differs") };
            }
        };
        let Ok(outcome) = after.run(launch) else { return row };
        let block_cost = |&(function, block, runs)| {
            let body: &Body = after.module.functions[function].body.as_ref()?;
            Some(runs as f64 * costs.block(body, block))
        };
        let Counts { warp_instructions, loads, stores, atomics, barriers, fences, .. } = outcome.counts;
        let requests = |space: usize| (loads[space].requests + stores[space].requests + atomics[space].requests) as f64;
        row.metrics.extend([
            (Metric::ExecutedCost, outcome.blocks.iter().filter_map(block_cost).sum()),
            (Metric::WarpInstructions, warp_instructions as f64),
            (Metric::GlobalRequests, requests(0)),
            (Metric::SharedRequests, requests(1)),
            (Metric::Synchronizations, (barriers + fences) as f64),
        ]);
        row
    }
}

fn note(row: &mut Row, report: &Report) {
    let (statistics, microseconds) = (&report.statistics, |time: std::time::Duration| time.as_nanos() as f64 / 1e3);
    row.summary = report.outcome().to_string();
    row.failure = row.failure.take().or(report.audit_failed().then(|| row.summary.clone()));
    row.growth = statistics.rounds.iter().map(|sizes| sizes.iter().map(|size| size.0).collect()).collect();
    row.metrics.extend([
        (Metric::Nodes, statistics.largest_graph().0 as f64),
        (Metric::Rounds, statistics.rounds.len() as f64),
        (Metric::OptimizeMicroseconds, microseconds(statistics.time)),
    ]);
    if let Some(refinement) = statistics.refinement {
        row.metrics
            .extend([(Metric::ArithmeticGreedy, refinement.greedy), (Metric::ArithmeticChosen, refinement.chosen)]);
        row.metrics.extend(refinement.bound.map(|bound| (Metric::ArithmeticBound, bound)));
    }
    for (name, work) in report.rules().filter(|entry| row.without.is_none() && !entry.1.time.is_zero()) {
        let [matches, firings, nodes] = [work.matches, work.firings, work.nodes].map(u64::from);
        row.rules.insert(name.into(), RuleWork { matches, firings, nodes, microseconds: microseconds(work.time) });
    }
}
