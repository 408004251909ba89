//! `warpsat rules prove`.

use super::{Solver, entry, named};
use crate::run::print;
use crate::source::Source;
use clap::Args;
use std::path::PathBuf;
use warpsat::configuration::RuleFile;
use warpsat::ir::Span;
use warpsat::prove::{Verdict, Z3, prove};
use warpsat::rules::{Rule, Rules};

#[derive(Args)]
pub struct Prove {
    /// A file of rules to add and to report on; - is standard input [default: report on the built-in rules]
    file: Option<PathBuf>,
    /// Report only on this rule or group; can be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    #[command(flatten)]
    solver: Solver,
}

impl Prove {
    pub fn run(&self) -> Result<(), String> {
        let read = |path| Source::read(path).and_then(|Source { name, text }| RuleFile::parse(name, text, &[]));
        let file = self.file.as_deref().map(read).transpose()?;
        let mut rules = match &file {
            Some(file) if file.rules.is_empty() => {
                return Err(file.error(
                    Span::default(),
                    "there are no rules in this file",
                    "docs/rules.md describes them",
                ));
            }
            Some(file) => file.rules.clone(),
            None => Rules::library().cloned().collect(),
        };
        self.only.iter().try_for_each(|name| named(&rules, name).map(drop))?;
        rules.retain(|rule| self.only.is_empty() || self.only.iter().any(|name| rule.answers_to(name)));
        let verdicts = prove(&rules, self.solver.find(Z3::default().budget).as_ref())?;
        print(&report(&rules, &verdicts))?;
        let mistakes = rules.iter().zip(&verdicts).filter(|entry| matches!(entry.1, Verdict::IllFormed(_)));
        let mistakes = mistakes.filter_map(|(rule, verdict)| file.as_ref()?.refusal(rule, verdict));
        if verdicts.iter().all(Verdict::holds) { Ok(()) } else { Err(mistakes.collect::<Vec<_>>().join("\n")) }
    }
}

fn report(rules: &[Rule], verdicts: &[Verdict]) -> String {
    let line = |(rule, verdict): (&Rule, &Verdict)| entry(&rule.name.escape_debug().to_string(), verdict);
    let count = |is_one: fn(&&Verdict) -> bool| verdicts.iter().filter(is_one).count();
    let proved = count(|verdict| matches!(verdict, Verdict::Proved(_)));
    let checked = count(|verdict| matches!(verdict, Verdict::Checked(_) | Verdict::Narrow(_)));
    let refuted = count(|verdict| matches!(verdict, Verdict::Refuted(_)));
    let rest = count(|verdict| matches!(verdict, Verdict::NotChecked(_)));
    let ill_formed = match count(|verdict| matches!(verdict, Verdict::IllFormed(_))) {
        0 => String::new(),
        count => format!(", {count} ill-formed"),
    };
    let summary = format!(
        "{proved} proved, {checked} checked up to a bound, {refuted} refuted, {rest} not checked{ill_formed}\n"
    );
    rules.iter().zip(verdicts).map(line).chain([summary]).collect()
}
