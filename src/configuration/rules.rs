//! A user's rules: reading their files, and refusing those that do not pass their check.

use super::passed::{Record, Widths};
use crate::Diagnostic;
use crate::prove::{Verdict, Z3, checked_widths, prove};
use crate::rules::{Reach, Rule, Rules};
use clap::Args;
use std::path::{Path, PathBuf};
use warpsat_ir::Span;

/// Which rules apply.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct RuleOptions {
    /// Add the rules of this file, each of which has to pass its check; can be repeated
    #[arg(long = "rules", value_name = "FILE", help_heading = "Rules")]
    pub files: Vec<PathBuf>,
    /// Switch on these rules or groups
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Rules")]
    enable: Vec<String>,
    /// Switch off these rules or groups, or `all`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Rules")]
    disable: Vec<String>,
    /// Use your rules with no check, and mark the output as resting on them
    #[arg(long, help_heading = "Rules")]
    allow_unproved: bool,
    /// The z3 program [default: `z3` on the PATH, if it is there]
    #[arg(long, value_name = "PATH", help_heading = "Rules")]
    pub z3: Option<PathBuf>,
}

/// Its errors are whole messages.
pub struct RuleFile {
    name: String,
    text: String,
    pub rules: Vec<Rule>,
}

impl RuleFile {
    /// The rules' group is the name without its folder and extension.
    pub fn parse(name: String, text: String, earlier: &[Rule]) -> Result<Self, String> {
        let group = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
        let rules = Rule::parse_beside(earlier, &group, &text).map_err(|error| crate::render(&error, &name, &text))?;
        Ok(Self { name, text, rules })
    }

    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>, String> {
        paths.iter().try_fold(Vec::new(), |mut files, path| {
            files.push(Self::parse(path.display().to_string(), super::read(path)?, &Self::rules_of(&files))?);
            Ok(files)
        })
    }

    pub fn rules_of(files: &[Self]) -> Vec<Rule> {
        files.iter().flat_map(|file| file.rules.iter().cloned()).collect()
    }

    pub fn error(&self, span: Span, message: &str, help: &str) -> String {
        crate::render(&Diagnostic::new(span, message, help), &self.name, &self.text)
    }

    /// Why one of its rules may not be used, with the counterexample if there is one.
    pub fn refusal(&self, rule: &Rule, verdict: &Verdict) -> Option<String> {
        let help = match verdict {
            Verdict::Proved(_) | Verdict::Checked(_) | Verdict::Narrow(_) => return None,
            Verdict::IllFormed(_) => "docs/rules.md describes the rule language",
            Verdict::Refuted(_) => "add a condition that rules this out; --allow-unproved uses the rule all the same",
            Verdict::NotChecked(_) => {
                "docs/rules.md says what the checks cover; --allow-unproved uses the rule all the same"
            }
        };
        let verdict = verdict.to_string();
        let (first, rest) = verdict.split_at(verdict.find('\n').unwrap_or(verdict.len()));
        let message = format!("the rule `{}` is {first}", rule.name.escape_debug());
        Some(self.error(rule.span, &message, help) + &rest.replace('\n', "\n    "))
    }
}

impl RuleOptions {
    /// The rules to apply, unless they are just the default ones. An error is the whole message.
    pub fn load(&self) -> Result<Option<Rules>, String> {
        if self.files.is_empty() && self.enable.is_empty() && self.disable.is_empty() {
            return Ok(None);
        }
        let files = RuleFile::read_all(&self.files)?;
        let rules = Rules::select(&RuleFile::rules_of(&files), &self.enable, &self.disable)
            .map_err(|error| crate::render(&error, "--enable or --disable", ""))?;
        let own: Vec<Rule> = rules.unproved().cloned().collect();
        if self.allow_unproved || own.is_empty() {
            return Ok(Some(rules));
        }
        let z3 = Z3::find(self.z3.as_deref()).map(|z3| Z3 { budget: Z3::QUICK, ..z3 });
        let record = Record::of(&own, z3.as_ref());
        let widths = match record.widths() {
            Some(widths) => widths,
            None => check(&files, &own, z3.as_ref()).inspect(|widths| record.keep(widths))?,
        };
        let passed = |rule: &Rule| {
            let reach = widths.get(&*rule.name).map(|&widths| Reach::new(rule, widths));
            Rule { is_trusted: true, reach, ..rule.clone() }
        };
        Ok(Some(rules.all().iter().map(passed).collect()))
    }
}

/// An error tells of each rule that does not pass.
fn check(files: &[RuleFile], rules: &[Rule], z3: Option<&Z3>) -> Result<Widths, String> {
    let verdicts = prove(rules, z3)?;
    let refusal = |(rule, verdict): (&Rule, &Verdict)| {
        files.iter().find(|file| file.rules.iter().any(|own| own.name == rule.name))?.refusal(rule, verdict)
    };
    let refusals: Vec<String> = rules.iter().zip(&verdicts).filter_map(refusal).collect();
    if !refusals.is_empty() {
        return Err(refusals.join("\n"));
    }
    let values = rules.iter().zip(&verdicts).filter(|entry| entry.0.is_algebra());
    Ok(values.map(|(rule, verdict)| (rule.name.to_string(), checked_widths(rule, verdict))).collect())
}
