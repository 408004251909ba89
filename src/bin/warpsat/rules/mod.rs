//! `warpsat rules`.

mod list;
mod prove;
mod suggest;
mod weaken;

use clap::{Args, Subcommand};
use std::path::PathBuf;
use warpsat::configuration::RuleFile;
use warpsat::prove::Z3;
use warpsat::rules::{Rule, Rules};

#[derive(Subcommand)]
pub enum Command {
    /// List the rules by group, and the conditions and edits that rules can use
    List(list::List),
    /// Print a rule or a group, and what its conditions mean
    Show(list::Show),
    /// Prove the value rules with z3, and check the others against a memory model
    Prove(prove::Prove),
    /// Drop each condition of a rule in turn, and show the smallest kernel that then goes wrong
    Weaken(weaken::Weaken),
    /// Find, prove and rank new rules for the arithmetic that is left in a corpus
    Suggest(Box<suggest::Suggest>),
}

impl Command {
    /// An error is the whole message.
    pub fn run(&self) -> Result<(), String> {
        match self {
            Self::List(list) => list.run(),
            Self::Show(show) => show.run(),
            Self::Prove(prove) => prove.run(),
            Self::Weaken(weaken) => weaken.run(),
            Self::Suggest(suggest) => suggest.run(),
        }
    }
}

/// The built-in rules, and the user's beside them.
#[derive(Args)]
struct Known {
    /// Also take the rules of this file; can be repeated
    #[arg(long = "rules", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Known {
    fn all(&self) -> Result<Vec<Rule>, String> {
        let own = RuleFile::rules_of(&RuleFile::read_all(&self.files)?);
        Ok(Rules::library().cloned().chain(own).collect())
    }
}

/// Those of the rules that have this name, or are in a group of this name.
fn named<'a>(rules: &'a [Rule], name: &str) -> Result<Vec<&'a Rule>, String> {
    Rules::find(rules.iter(), name).map_err(|error| warpsat::render(&error, "<arguments>", ""))
}

#[derive(Args)]
struct Solver {
    /// The z3 program [default: `z3` on the PATH, if it is there]
    #[arg(long, value_name = "PATH")]
    z3: Option<PathBuf>,
    /// The millions of steps that z3 may spend on one rule [default: 200 to prove, 10 to weaken]
    #[arg(long, value_name = "N")]
    budget: Option<u16>,
}

impl Solver {
    fn find(&self, default_budget: u16) -> Option<Z3> {
        Z3::find(self.z3.as_deref()).map(|z3| Z3 { budget: self.budget.unwrap_or(default_budget), ..z3 })
    }
}

/// A heading, and under it the further lines of a text.
fn entry(heading: &str, text: impl ToString) -> String {
    format!("{heading}: {}\n", text.to_string().replace('\n', "\n    "))
}
