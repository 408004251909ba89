//! `warpsat rules`.

use crate::files;
use clap::{Args, Subcommand};
use std::path::{Path, PathBuf};
use warpsat::Diagnostic;
use warpsat::ir::Span;
use warpsat::prove::{Rule, Rules, Verdict, Z3, prove};

const LANGUAGE_HELP: &str = "docs/rules.md describes the rule language";

#[derive(Subcommand)]
pub enum Command {
    /// Prove the value rules with z3, and check the others against a memory model
    Prove(Prove),
}

#[derive(Args)]
pub struct Prove {
    /// A file of rules to add and to report on; - is standard input [default: report on the built-in rules]
    file: Option<PathBuf>,
    /// Report only on the rule of this name; can be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The z3 program
    #[arg(long, value_name = "PATH", default_value = "z3")]
    z3: PathBuf,
    /// The millions of steps that z3 may spend on one rule
    #[arg(long, value_name = "N", default_value_t = Z3::default().budget)]
    budget: u16,
}

/// The rules to report on, and the file that they come from.
struct Source {
    name: String,
    text: String,
    rules: Vec<Rule>,
}

impl Source {
    fn read(path: &Path) -> Result<Self, String> {
        let name = files::name(path, "<stdin>");
        let bytes = files::read(path).map_err(|error| warpsat::render(&error, &name, ""))?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let mut source = Self { name, text: String::new(), rules: Vec::new() };
        source.text = text.ok_or_else(|| source.error(0, "this is not UTF-8 text", "save the file as UTF-8"))?;
        let mut rules = Rules::default();
        rules
            .add(&source.name, &source.text)
            .map_err(|error| source.error(error.line, &error.message, LANGUAGE_HELP))?;
        source.rules = rules.all().to_vec();
        let is_taken = |rule: &&Rule| Rules::built_in().all().iter().any(|other| other.name == rule.name);
        match source.rules.iter().find(is_taken) {
            Some(rule) => Err(source.error(rule.line, "a built-in rule has this name", "give the rule another name")),
            None if source.rules.is_empty() => Err(source.error(0, "there are no rules in this file", LANGUAGE_HELP)),
            None => Ok(source),
        }
    }

    /// A whole message, which shows the line unless that is 0.
    fn error(&self, line: usize, message: &str, help: &str) -> String {
        let offset = |lines| self.text.split_inclusive('\n').take(lines).map(str::len).sum::<usize>() as u32;
        let span = Span { start: offset(line.saturating_sub(1)), end: offset(line) };
        warpsat::render(&Diagnostic::new(span, message, help), &self.name, &self.text)
    }
}

impl Command {
    /// An error is the whole message.
    pub fn run(&self) -> Result<(), String> {
        let Self::Prove(Prove { file, only, z3, budget }) = self;
        let mut source = match file {
            Some(path) => Source::read(path)?,
            None => Source { name: "<built-in>".into(), text: String::new(), rules: Rules::built_in().all().to_vec() },
        };
        if let Some(name) = only.iter().find(|&name| source.rules.iter().all(|rule| *rule.name != **name)) {
            return Err(source.error(0, &format!("there is no rule `{name}`"), "leave out --only to see every name"));
        }
        source.rules.retain(|rule| only.is_empty() || only.iter().any(|name| **name == *rule.name));
        let verdicts = prove(&source.rules, &Z3 { program: z3.clone(), budget: *budget }).map_err(|error| {
            let help = "install z3 with `apt-get install z3` or `pip install z3-solver`, or give its path with --z3";
            let error = Diagnostic::new(Span::default(), format!("cannot run z3: {error}"), help);
            warpsat::render(&error, &z3.to_string_lossy(), "")
        })?;
        files::write(Path::new(files::STANDARD), &report(&source.rules, &verdicts))
            .map_err(|error| warpsat::render(&error, "<stdout>", ""))?;
        let mistakes = source.rules.iter().zip(&verdicts).filter_map(|(rule, verdict)| match verdict {
            Verdict::IllFormed(mistake) => Some(source.error(rule.line, mistake, LANGUAGE_HELP)),
            _ => None,
        });
        if verdicts.iter().all(Verdict::holds) { Ok(()) } else { Err(mistakes.collect::<Vec<_>>().join("\n")) }
    }
}

fn report(rules: &[Rule], verdicts: &[Verdict]) -> String {
    let line = |(rule, verdict): (&Rule, &Verdict)| {
        format!("{}: {}\n", rule.name.escape_debug(), verdict.to_string().replace('\n', "\n    "))
    };
    let count = |is_one: fn(&&Verdict) -> bool| verdicts.iter().filter(is_one).count();
    let proved = count(|verdict| matches!(verdict, Verdict::Proved(_)));
    let checked = count(|verdict| matches!(verdict, Verdict::Checked(_)));
    let refuted = count(|verdict| matches!(verdict, Verdict::Refuted(_)));
    let rest = verdicts.len() - proved - checked - refuted;
    let summary = format!("{proved} proved, {checked} checked up to a bound, {refuted} refuted, {rest} not checked\n");
    rules.iter().zip(verdicts).map(line).chain([summary]).collect()
}
