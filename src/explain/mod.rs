//! Why each rewrite was legal, and what stopped the others, in the terms of the user's kernel.

mod observer;
mod words;

pub(crate) use observer::Observer;

use crate::optimize::{Options, Settings, run_pipeline};
use std::fmt;
use warpsat_ir::analysis::Context;
use warpsat_ir::effects::EffectTable;
use warpsat_ir::{Diagnostic, Module, Span, Target};
use warpsat_rewrites::shape::{Machine, with_machine};

/// The explanations for one function, most valuable first.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub function: String,
    /// The line that [`optimize`](crate::optimize) reports.
    pub summary: String,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub fired: bool,
    /// The rule, or the name of a step such as `guard`.
    pub rule: String,
    /// What happened and why, or what did not and the obstacle.
    pub message: String,
    /// What would let a blocked rewrite fire, if anything.
    pub remedy: Option<&'static str>,
    /// The cost model's estimate of what is at stake, in cycles for one thread. It serves only to rank entries.
    pub weight: f64,
    /// How many instructions the entry stands for.
    pub count: usize,
    /// The instructions that the message names, its subject first.
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// Where it is in the input.
    pub span: Span,
    /// The source file and line if there is debug information, and else the input's.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}] {}", if self.fired { "fired  " } else { "blocked" }, self.rule, self.message)?;
        if self.count > 1 {
            write!(f, " (and {} more like it)", self.count - 1)?;
        }
        self.remedy.iter().try_for_each(|remedy| write!(f, "\n        to lift it: {remedy}"))
    }
}

/// Optimizes each function of a module, without changing it, and explains the result.
/// `name` and `text` are the input's, for the line numbers.
pub fn explain(
    module: &Module,
    target: &Target,
    options: &Options,
    name: &str,
    text: &str,
) -> Result<Vec<Explanation>, Diagnostic> {
    let (mut module, input, settings) = (module.clone(), words::Input::new(name, text), Settings::new(target, options));
    options.declare(&mut module)?;
    Ok(with_machine(&mut module, target, |module, machine| {
        explain_functions(module, target, settings, machine, &input)
    }))
}

fn explain_functions(
    module: &Module,
    target: &Target,
    settings: Settings,
    machine: &Machine,
    input: &words::Input,
) -> Vec<Explanation> {
    let effects = EffectTable::new(module);
    let explain = |function: &warpsat_ir::Function| {
        let (context, body) = (Context { effects: &effects, function }, function.body.as_ref()?);
        let mut observer = Observer::new(input, target);
        let (optimized, report) = run_pipeline(context, body, settings, machine, Some(&mut observer));
        let entries = if optimized.is_some() { observer.finish(context, body, &report) } else { Vec::new() };
        Some(Explanation { function: report.name.clone(), summary: report.to_string(), entries })
    };
    module.functions.values().filter_map(explain).collect()
}
