//! `warpsat rules weaken`.

use super::{Known, Solver, entry, named};
use crate::run::print;
use clap::Args;
use warpsat::prove::{Verdict, Z3, prove};
use warpsat::rules::Rule;

#[derive(Args)]
pub struct Weaken {
    /// A rule, or a group of rules
    name: String,
    #[command(flatten)]
    known: Known,
    #[command(flatten)]
    solver: Solver,
}

impl Weaken {
    pub fn run(&self) -> Result<(), String> {
        let (rules, z3) = (self.known.all()?, self.solver.find(Z3::QUICK));
        for rule in named(&rules, &self.name)? {
            let (name, weakenings) = (rule.name.escape_debug(), rule.weakenings());
            if weakenings.is_empty() {
                print(&format!("{name}: it has no condition to drop\n"))?;
                continue;
            }
            // A fault of the whole rule would be blamed on each condition.
            let whole = if rule.is_built_in { None } else { Some(verdict(rule, z3.as_ref())?) };
            if let Some(verdict) = whole.filter(|verdict| !verdict.holds()) {
                return Err(entry(&format!("{name} does not pass its check even with all its conditions"), verdict)
                    .trim_end()
                    .into());
            }
            for (condition, weaker) in weakenings {
                print(&entry(&format!("{name} without {condition}"), finding(&weaker, z3.as_ref())?))?;
            }
        }
        Ok(())
    }
}

fn verdict(rule: &Rule, z3: Option<&Z3>) -> Result<Verdict, String> {
    Ok(prove(std::slice::from_ref(rule), z3)?.remove(0))
}

fn finding(weaker: &Rule, z3: Option<&Z3>) -> Result<String, String> {
    Ok(match weaker.mistake().map_or_else(|| verdict(weaker, z3), |mistake| Ok(Verdict::IllFormed(mistake)))? {
        Verdict::Refuted(counterexample) => format!("needed: {counterexample}"),
        Verdict::IllFormed(mistake) => format!("needed for the rule to make sense: {mistake}"),
        Verdict::NotChecked(reason) => format!("unknown: {reason}"),
        holds => format!("looks needless, unless it is there for gain: the rule is still {holds}"),
    })
}
