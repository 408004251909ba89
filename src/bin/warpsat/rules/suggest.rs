//! `warpsat rules suggest`.

use crate::corpus::{self, Stages};
use crate::run::print;
use crate::say;
use crate::source::Reader;
use clap::Args;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use warpsat::ir::Span;
use warpsat::prove::Z3;
use warpsat::rules::HEADER;
use warpsat::suggest::{Effort, Suggestion, suggest};
use warpsat::{Configuration, Diagnostic};

#[derive(Args)]
#[command(after_help = "Example:\n  warpsat rules suggest kernels/ > new.rules")]
pub struct Suggest {
    /// Modules, folders of them, or patterns
    #[arg(required = true)]
    corpus: Vec<PathBuf>,
    /// Print at most this many rules
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Search for cheaper equals of this many expressions, the costliest first
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    expressions: usize,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    reader: Reader,
}

impl Suggest {
    pub fn run(&self) -> Result<(), String> {
        let complain = |place: &Path, message: String, help| {
            warpsat::render(&Diagnostic::new(Span::default(), message, help), &place.to_string_lossy(), "")
        };
        // Without one, the first proof says how to install it.
        let z3 = Z3 { budget: Z3::QUICK, ..Z3::find(self.configuration.rules.z3.as_deref()).unwrap_or_default() };
        let (options, mut files) = (self.configuration.load()?, BTreeSet::new());
        for entry in &self.corpus {
            files.extend(
                corpus::expand(Path::new(""), entry).map_err(|message| complain(entry, message, corpus::HELP))?,
            );
        }
        let (count, suggestions) = corpus::on_threads(options.jobs, || {
            let stages = Stages::new();
            let read = |file: &PathBuf| {
                stages.step("reading", files.len());
                let mut input = self.reader.read(file)?;
                options.declare(&mut input.module).map_err(|error| input.source.render(&error))?;
                input.target().map(|target| (input.module, target))
            };
            let results: Vec<Result<_, String>> = files.par_iter().map(read).collect();
            let leave_out =
                |why: &String| say(&format!("warning: a module is left out: {}", why.trim_start_matches("error: ")));
            let modules: Vec<_> = results.into_iter().filter_map(|result| result.inspect_err(leave_out).ok()).collect();
            if modules.is_empty() {
                return Err(complain(&self.corpus[0], "no module of the corpus can be read".into(), corpus::HELP));
            }
            let effort = Effort { expressions: self.expressions, rules: self.top };
            Ok((modules.len(), suggest(&modules, &options, effort, &z3, &|stage, steps| stages.step(stage, steps))?))
        })?;
        print(&format!("{HEADER}\n{}", suggestions.iter().map(describe).collect::<String>()))?;
        say(&format!(
            "rules that are proved and gain something: {}; modules read: {count} of {}",
            suggestions.len(),
            files.len()
        ));
        Ok(())
    }
}

fn describe(Suggestion { rule, gain, cheaper, dearer, proof }: &Suggestion) -> String {
    let (percent, count, best) = (100.0 * gain, cheaper.len(), cheaper.first().map_or("", |name| name).escape_debug());
    format!(
        "\n; Saves {percent:.4}% of the mean cost. Functions that gain: {count}, `{best}` most; that lose: {dearer}.\n; It is {proof}.\n{rule}\n"
    )
}
