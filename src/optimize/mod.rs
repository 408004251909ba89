//! Runs the optimizer over a module.

mod pipeline;
mod report;
mod rounds;

pub(crate) use pipeline::run as run_pipeline;
pub use report::Report;

use warpsat_extract::Costs;
use warpsat_ir::analysis::Context;
use warpsat_ir::effects::EffectTable;
use warpsat_ir::{Attribute, Module, Target};
use warpsat_rewrites::Rules;
use warpsat_rewrites::shape::{Machine, with_machine};

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub rules: &'a Rules,
    pub costs: &'a Costs,
    /// Off only to see what a rule does when nothing stands behind it.
    pub audited: bool,
    /// Whether all blocks of a launch may have to be resident at once, so that occupancy must not fall.
    pub cooperative: bool,
}

impl Settings<'_> {
    pub fn new(target: &Target) -> Self {
        Self { rules: Rules::built_in(), costs: Costs::of(target.vendor()), audited: true, cooperative: false }
    }
}

/// Optimizes every function that has a body, and reports on each.
///
/// It cannot fail: a function whose result does not pass the audit stays as it came, and its report says so.
pub fn optimize(module: &mut Module, target: &Target) -> Vec<Report> {
    optimize_with(module, target, Settings::new(target))
}

pub(crate) fn optimize_with(module: &mut Module, target: &Target, settings: Settings) -> Vec<Report> {
    with_machine(module, target, |module, machine| optimize_functions(module, settings, machine))
}

fn optimize_functions(module: &mut Module, settings: Settings, machine: &Machine) -> Vec<Report> {
    let effects = EffectTable::new(module);
    let results = module.functions.iter().filter_map(|(id, function)| {
        let context = Context { effects: &effects, function };
        Some((id, pipeline::run(context, function.body.as_ref()?, settings, machine, None)))
    });
    let mut reports = Vec::new();
    for (id, (body, report)) in results.collect::<Vec<_>>() {
        if body.is_some() {
            module.functions[id].body = body;
        }
        if let Some(limit) = report.register_limit {
            module.functions[id]
                .attributes
                .set(Attribute::Quoted("nvvm.maxnreg".into(), Some(limit.to_string().into())));
        }
        reports.push(report);
    }
    reports
}
