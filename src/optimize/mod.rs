//! Runs the optimizer over a module.

mod options;
mod pipeline;
mod report;
mod rounds;
mod statistics;
mod threads;
mod versions;

pub use options::Options;
pub(crate) use pipeline::run as run_pipeline;
pub use report::Report;
pub use statistics::Statistics;
pub use threads::STACK_BYTES;
pub use warpsat_rewrites::shape::Threads;

use warpsat_egraph::Oracle;
use warpsat_extract::Costs;
use warpsat_ir::analysis::Context;
use warpsat_ir::effects::EffectTable;
use warpsat_ir::{Attribute, Body, Diagnostic, FunctionId, Module, Span, Target};
use warpsat_rewrites::shape::{Machine, with_machine};
use warpsat_rewrites::{Budget, Rules, Scheduler};

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub options: &'a Options,
    pub rules: &'a Rules,
    pub costs: Costs<'a>,
    pub forced: Option<Forced<'a>>,
    /// Sees each e-graph once it is saturated.
    pub spectator: Option<&'a (dyn Fn(Oracle) + Sync)>,
}

/// A rewrite that is to happen although it is blocked: the rule, or [`MARK`], and the instruction's place in the input.
#[derive(Clone, Copy)]
pub(crate) struct Forced<'a> {
    pub rule: &'a str,
    pub at: Span,
}

/// What marking a load as unclobbered is called where rules have their names.
pub(crate) const MARK: &str = "mark";

impl<'a> Settings<'a> {
    pub fn new(target: &Target, options: &'a Options) -> Self {
        Self { options, rules: options.rules(), costs: options.costs(target.vendor()), forced: None, spectator: None }
    }

    pub fn is_audited(self) -> bool {
        !self.options.unaudited && self.forced.is_none()
    }

    pub fn search(self) -> (Scheduler, Budget) {
        let Options { scheduler, max_passes, max_growth, .. } = *self.options;
        let Budget { passes, growth } = Budget::DEFAULT;
        (
            scheduler,
            Budget { passes: max_passes.map_or(passes, Into::into), growth: max_growth.map_or(growth, Into::into) },
        )
    }

    pub fn effects(self, module: &Module) -> EffectTable<'_> {
        let mut effects = EffectTable::new(module);
        effects.full_clobber = self.options.full_clobber;
        effects
    }
}

/// A step of [`optimize_with_progress`], counted in the input's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The size of the function that has just been finished; 0 at the start.
    pub finished: usize,
    pub total: usize,
}

/// Optimizes every function that has a body, and reports on each.
///
/// It cannot fail: a function whose result does not pass the audit stays as it came, and its report says so.
pub fn optimize(module: &mut Module, target: &Target) -> Vec<Report> {
    optimize_functions(module, target, Settings::new(target, &Options::default()), &|_| {})
}

/// Like [`optimize`], with options. It fails only if the module contradicts one of their promises.
///
/// ```
/// let mut module = warpsat::read("define ptx_kernel void @k(ptr %out) {\n  ret void\n}")?;
/// let target = warpsat::Target::choose(&module, None)?;
/// let options = warpsat::Options { block: Some("16,16".parse()?), ..Default::default() };
/// warpsat::optimize_with(&mut module, &target, &options)?;
/// assert!(warpsat::emit(&module, &target, warpsat::Format::Ptx)?.contains(".reqntid 16, 16, 1"));
/// # Ok::<(), warpsat::Diagnostic>(())
/// ```
pub fn optimize_with(module: &mut Module, target: &Target, options: &Options) -> Result<Vec<Report>, Diagnostic> {
    optimize_with_progress(module, target, options, &|_| {})
}

/// Like [`optimize_with`], and calls `progress` at the start and after each function, from any thread.
pub fn optimize_with_progress(
    module: &mut Module,
    target: &Target,
    options: &Options,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<Report>, Diagnostic> {
    options.declare(module)?;
    Ok(optimize_functions(module, target, Settings::new(target, options), progress))
}

pub(crate) fn optimize_functions(
    module: &mut Module,
    target: &Target,
    settings: Settings,
    progress: &(dyn Fn(Progress) + Sync),
) -> Vec<Report> {
    with_machine(module, target, |module, machine| {
        let results = optimize_bodies(module, settings, machine, progress);
        adopt(module, settings, results)
    })
}

pub(crate) type Optimized = (FunctionId, (Option<Body>, Report));

fn optimize_bodies(
    module: &Module,
    settings: Settings,
    machine: &Machine,
    progress: &(dyn Fn(Progress) + Sync),
) -> Vec<Optimized> {
    let effects = settings.effects(module);
    let bodies = module.functions.iter().filter_map(|(id, function)| Some((id, function.body.as_ref()?)));
    let sized: Vec<_> = bodies.map(|(id, body)| ((id, body), body.insts().count())).collect();
    let total = sized.iter().map(|entry| entry.1).sum();
    progress(Progress { finished: 0, total });
    threads::map(&sized, settings.options.jobs, |&((id, body), size)| {
        let context = Context { effects: &effects, function: &module.functions[id] };
        let result = pipeline::run(context, body, settings, machine, None);
        progress(Progress { finished: size, total });
        (id, result)
    })
}

pub(crate) fn adopt(module: &mut Module, settings: Settings, results: Vec<Optimized>) -> Vec<Report> {
    module.unproved_rules.extend(settings.rules.unproved().map(|rule| rule.name.clone()));
    let mut reports = Vec::new();
    for (id, (body, report)) in results {
        if body.is_some() {
            module.functions[id].body = body;
        }
        if let Some(definition) = module.listing.as_mut().and_then(|listing| listing.definitions.get_mut(&id)) {
            definition.is_unimproved = report.is_kept();
        }
        if let Some(limit) = report.register_limit {
            module.functions[id]
                .attributes
                .set(Attribute::Quoted("nvvm.maxnreg".into(), Some(limit.to_string().into())));
        }
        reports.push(report);
    }
    let unread = |(id, function)| {
        let why = module.listing.as_ref()?.definitions.get(&id)?.unread.as_ref()?;
        Some(Report::as_written(function, &why.message))
    };
    reports.extend(module.functions.iter().filter_map(unread));
    reports
}
