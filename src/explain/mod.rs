//! Why each rewrite was legal, and what stopped the others, in the terms of the user's kernel.

mod equality;
mod observer;
mod words;

pub use equality::explain_equality;
pub(crate) use observer::Observer;

use crate::optimize::{Options, Report, Settings, adopt, run_pipeline};
use crate::study::{Film, Frame};
use std::fmt;
use warpsat_ir::analysis::Context;

use warpsat_ir::{Diagnostic, Module, Span, Target};
use warpsat_rewrites::shape::with_machine;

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
    let mut module = module.clone();
    options.declare(&mut module)?;
    let explained = explain_and_optimize(&mut module, target, Settings::new(target, options), (name, text), None);
    let explanation =
        |Explained { report, entries, .. }| Explanation { summary: report.to_string(), function: report.name, entries };
    Ok(explained.into_iter().map(explanation).collect())
}

pub(crate) struct Explained {
    pub report: Report,
    pub entries: Vec<Entry>,
    pub frames: Vec<Frame>,
}

/// `input` is a name and a text. `filmed` names the function whose e-graph is recorded.
pub(crate) fn explain_and_optimize(
    module: &mut Module,
    target: &Target,
    settings: Settings,
    input: (&str, &str),
    filmed: Option<&str>,
) -> Vec<Explained> {
    let input = words::Input::new(input.0, input.1);
    with_machine(module, target, |module, machine| {
        let effects = settings.effects(module);
        let explain = |(id, function): (_, &warpsat_ir::Function)| {
            let (context, body) = (Context { effects: &effects, function }, function.body.as_ref()?);
            let mut observer =
                Observer::new(&input, settings, (filmed == Some(&function.symbol.name)).then(Film::default));
            let (optimized, report) = run_pipeline(context, body, settings, machine, Some(&mut observer));
            let frames = observer.film.take().unwrap_or_default().frames;
            let entries = if optimized.is_some() { observer.finish(context, body, &report) } else { Vec::new() };
            Some(((id, (optimized, report)), (entries, frames)))
        };
        let (results, told): (Vec<_>, Vec<_>) = module.functions.iter().filter_map(explain).unzip();
        let explained = |(report, (entries, frames))| Explained { report, entries, frames };
        // The functions that were not read come last, with only their reports.
        let told = told.into_iter().chain(std::iter::repeat_with(Default::default));
        adopt(module, settings, results).into_iter().zip(told).map(explained).collect()
    })
}
