//! Runs the optimizer over a module.

mod pipeline;
mod report;

pub(crate) use pipeline::run as run_pipeline;
pub use report::Report;

use warpsat_ir::analysis::Context;
use warpsat_ir::effects::EffectTable;
use warpsat_ir::{Module, Target};

/// Optimizes every function that has a body, and reports on each.
///
/// It cannot fail: a function whose result does not pass the audit stays as it came, and its report says so.
pub fn optimize(module: &mut Module, target: &Target) -> Vec<Report> {
    let effects = EffectTable::new(module);
    let results = module.functions.iter().filter_map(|(id, function)| {
        let context = Context { effects: &effects, function };
        Some((id, pipeline::run(context, function.body.as_ref()?, target, None)))
    });
    let mut reports = Vec::new();
    for (id, (body, report)) in results.collect::<Vec<_>>() {
        if body.is_some() {
            module.functions[id].body = body;
        }
        reports.push(report);
    }
    reports
}
