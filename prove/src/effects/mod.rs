//! Checking rules about memory, synchronization and lanes on every context of a bounded family.
//!
//! The real optimizer runs on each context. Wherever the input is defined and race-free, the output has to be so too,
//! with no outcome that the input lacks.

mod arithmetic;
mod axioms;
mod context;
mod grammar;
#[cfg(test)]
mod litmus_tests;
mod lockstep;
mod panics;
mod thread;
mod traces;

pub use panics::contain as contain_panic;

use crate::Verdict;
use context::{Context, Model};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use thread::{Location, Word};
use warpsat_egraph::Head;
use warpsat_ir::{Module, Target};
use warpsat_rewrites::language::{Rule, Rules};

/// How many contexts run side by side, between two looks at what has failed.
const BATCH: usize = 128;
/// How many outcomes, and how many words of one, a counterexample lists.
const SHOWN: usize = 6;
const OPTIMIZER_FAILS: &str = "the optimizer fails";

/// Optimizes a module with these rules and no audit. It gives the rules that fired, with how often, or else why the
/// optimizer has thrown its own result away.
pub type Optimizer<'a> = dyn Fn(&mut Module, &Target, &Rules) -> Result<Vec<(String, u32)>, String> + Sync + 'a;

/// The words of global memory that have changed when all threads have ended.
type Outcome = Vec<(Location, Word)>;

#[derive(Default)]
struct Behaviour {
    /// A race or other undefined behaviour, in some execution.
    fault: Option<String>,
    outcomes: BTreeSet<Outcome>,
}

fn describe(outcome: &[(Location, Word)]) -> String {
    let word =
        |(location, word): &(_, Word)| format!("{location} = {}", word.map_or("poison".into(), |w| w.to_string()));
    let more = if outcome.len() > SHOWN { ", ..." } else { "" };
    format!("{{{}{more}}}", outcome.iter().take(SHOWN).map(word).join(", "))
}

impl Behaviour {
    fn add_outcome(&mut self, memory: impl IntoIterator<Item = (Location, Word)>) {
        let changes =
            memory.into_iter().filter(|&(location, word)| !location.is_shared() && word != location.initial());
        self.outcomes.insert(changes.sorted().collect());
    }

    /// What it does that the input cannot.
    fn beyond(&self, input: &Self) -> Option<String> {
        if let Some(fault) = &self.fault {
            return Some(format!("the optimized kernel has {fault}"));
        }
        let Some(new) = self.outcomes.difference(&input.outcomes).next() else {
            return self.outcomes.is_empty().then(|| "the optimized kernel never ends".into());
        };
        // Only the words that tell the outcomes apart are of interest.
        let word = |outcome: &Outcome, location: Location| {
            outcome.iter().find(|entry| entry.0 == location).copied().unwrap_or((location, location.initial()))
        };
        let changed = input.outcomes.iter().chain([new]).flatten().map(|entry| entry.0).sorted().dedup();
        let telling =
            changed.filter(|&at| input.outcomes.iter().any(|old| word(old, at) != word(new, at))).collect_vec();
        let brief = |outcome: &Outcome| describe(&telling.iter().map(|&at| word(outcome, at)).collect_vec());
        let more = if input.outcomes.len() > SHOWN { " ..." } else { "" };
        let old = input.outcomes.iter().take(SHOWN).map(brief).join(" or ");
        Some(format!("the optimized kernel can leave {}, where the input leaves {old}{more}", brief(new)))
    }
}

/// What came of one context.
enum Finding {
    /// These rules fired, and so many launches were defined and agreed.
    Agrees {
        fired: Vec<(String, u32)>,
        launches: usize,
    },
    Counterexample(String),
    /// These rules fired, and the model has no meaning for something.
    Unknown {
        fired: Vec<(String, u32)>,
        what: String,
    },
}

#[derive(Default)]
struct Tally {
    firings: u64,
    contexts: usize,
    launches: usize,
}

struct Checker<'a> {
    optimize: &'a Optimizer<'a>,
    rules: Rules,
    /// The rules under check that have no verdict yet.
    open: BTreeMap<String, Tally>,
    verdicts: BTreeMap<String, Verdict>,
}

/// A verdict on each of the `subjects`. The optimizer also gets those of the `others` that have other names.
///
/// The subjects come first, since only the first step or edit that fits a node is taken.
pub fn check_effect_rules(subjects: &[Rule], others: &[Rule], optimize: &Optimizer) -> Vec<Verdict> {
    let rules = subjects.iter().chain(others).unique_by(|rule| &rule.name).cloned().collect();
    let mut checker = Checker { optimize, rules, open: BTreeMap::new(), verdicts: BTreeMap::new() };
    for model in [Model::Lanes, Model::Memory] {
        let is_about_lanes = |rule: &Rule| rule.head() == Head::Named("convergent");
        let own = subjects.iter().filter(|rule| is_about_lanes(rule) == (model == Model::Lanes));
        checker.open = own.map(|rule| (rule.name.to_string(), Tally::default())).collect();
        if !checker.open.is_empty() {
            checker.check(model);
        }
    }
    let verdict = |rule: &Rule| match (&checker.verdicts[&*rule.name], arithmetic::first_in(rule)) {
        (Verdict::Checked(_), Some(part)) => Verdict::NotChecked(format!(
            "the contexts have too few values to vouch for {part} in a rule about memory or lanes"
        )),
        (verdict, _) => verdict.clone(),
    };
    subjects.iter().map(verdict).collect()
}

impl Checker<'_> {
    fn check(&mut self, model: Model) {
        let contexts = model.contexts();
        for batch in contexts.chunks(BATCH) {
            if self.open.is_empty() {
                return;
            }
            let findings: Vec<_> = batch.par_iter().map(|context| self.examine(context, &self.rules, false)).collect();
            for (context, mut finding) in batch.iter().zip(findings) {
                // A rule that has been refuted since is gone, and must not take others with it.
                while let Finding::Counterexample(_) = finding {
                    finding = self.examine(context, &self.rules, false);
                    if let Finding::Counterexample(text) = &finding {
                        self.blame(context, text, &contexts);
                    }
                }
                self.record(context, finding);
            }
        }
        for (name, Tally { firings, contexts: fired_in, launches }) in std::mem::take(&mut self.open) {
            let (bound, total) = (model.bound(), contexts.len());
            let verdict = match firings {
                0 => Verdict::NotChecked(format!("it fires in no race-free launch of the {total} contexts")),
                _ => Verdict::Checked(format!(
                    "{bound}: {firings} firings in {fired_in} of {total} contexts, {launches} race-free launches"
                )),
            };
            self.verdicts.insert(name, verdict);
        }
    }

    /// Unless `always`, a context counts only if an open rule fires in it.
    fn examine(&self, context: &Context, rules: &Rules, always: bool) -> Finding {
        if self.open.is_empty() {
            return Finding::Agrees { fired: Vec::new(), launches: 0 };
        }
        let input = context.read();
        let (mut output, target) = (input.clone(), Target::choose(&input, None).expect("a context names its GPU"));
        let run = panics::contain(|| (self.optimize)(&mut output, &target, rules));
        let mut fired = match run.flatten() {
            Ok(fired) => fired,
            Err(why) => {
                return Finding::Counterexample(format!("{OPTIMIZER_FAILS}: {why}\n{}", context.text().trim_end()));
            }
        };
        fired.retain(|entry| self.open.contains_key(&entry.0));
        let mut launches = 0;
        for launch in context.launches().into_iter().filter(|_| always || !fired.is_empty()) {
            let compared = launch.behaviour(&input, true).and_then(|before| {
                let is_defined = before.fault.is_none() && !before.outcomes.is_empty();
                launches += usize::from(is_defined);
                Ok(if is_defined { launch.behaviour(&output, true)?.beyond(&before) } else { None })
            });
            match compared {
                Ok(None) => {}
                Ok(Some(difference)) => {
                    let optimized = warpsat_emit::sexpr(&output, &target).unwrap_or_default();
                    let optimized = optimized[optimized.find("(kernel").unwrap_or(0)..].trim_end();
                    let text = format!("{difference}\nlaunch: {launch}\n{}; becomes\n{optimized}", context.text());
                    return Finding::Counterexample(text);
                }
                Err(what) => return Finding::Unknown { fired, what },
            }
        }
        Finding::Agrees { fired, launches }
    }

    /// Refutes the fewest open rules with which the context still fails.
    fn blame(&mut self, context: &Context, counterexample: &str, all: &[Context]) {
        let (mut rules, mut counterexample) = (self.rules.without(""), counterexample.to_owned());
        let mut needed = Vec::new();
        for name in self.open.keys() {
            let fewer = rules.without(name);
            match self.examine(context, &fewer, true) {
                Finding::Counterexample(text) => (rules, counterexample) = (fewer, text),
                _ => needed.push(name.clone()),
            }
        }
        if needed.is_empty() {
            let names = self.open.keys().cloned().collect();
            self.give_up(names, &format!("even without the rules under check, {counterexample}"));
        } else if let Some(smaller) = self.shrink(context, &rules, &needed, all) {
            counterexample = smaller;
        }
        for name in &needed {
            let partners = needed.iter().filter(|other| *other != name).map(|other| format!("`{other}`")).join(" and ");
            let together = if partners.is_empty() { String::new() } else { format!("together with {partners}, ") };
            self.verdicts.insert(name.clone(), Verdict::Refuted(format!("{together}{counterexample}")));
            self.open.remove(name);
            self.rules = self.rules.without(name);
        }
    }

    /// The counterexample of the smallest context that goes wrong with `rules`, and only with the blamed ones. It looks
    /// among all contexts and among the parts of those that fail.
    fn shrink(&self, context: &Context, rules: &Rules, blamed: &[String], all: &[Context]) -> Option<String> {
        let others = rules.without(&blamed[0]);
        let fails = |context: &Context| match panics::contain(|| self.examine(context, rules, false)) {
            Ok(Finding::Counterexample(text)) if !text.starts_with(OPTIMIZER_FAILS) => {
                matches!(self.examine(context, &others, true), Finding::Agrees { .. }).then(|| (context.clone(), text))
            }
            _ => None,
        };
        let smallest = |mut contexts: Vec<Context>| {
            contexts.sort_by_key(Context::size);
            contexts.par_iter().find_map_first(fails)
        };
        let reduce =
            |found| std::iter::successors(found, |found: &(Context, String)| smallest(found.0.reductions())).last();
        let own = reduce(fails(context));
        let is_shorter = |other: &&Context| own.as_ref().is_none_or(|own| other.size() < own.0.size());
        Some(reduce(smallest(all.iter().filter(is_shorter).cloned().collect())).or(own)?.1)
    }

    fn record(&mut self, context: &Context, finding: Finding) {
        match finding {
            Finding::Agrees { fired, launches: launches @ 1.. } => {
                for (name, firings) in fired {
                    if let Some(tally) = self.open.get_mut(&name) {
                        tally.firings += u64::from(firings);
                        tally.contexts += 1;
                        tally.launches += launches;
                    }
                }
            }
            Finding::Unknown { fired, what } => {
                let reason =
                    format!("the model has no meaning for {what}, which comes of\n{}", context.text().trim_end());
                self.give_up(fired.into_iter().map(|entry| entry.0).collect(), &reason);
            }
            _ => {}
        }
    }

    /// The reason is long, so only the first rule has it in full.
    fn give_up(&mut self, mut names: Vec<String>, reason: &str) {
        names.retain(|name| self.open.remove(name).is_some());
        for name in &names {
            let reason = if *name == names[0] { reason.into() } else { format!("see `{}`", names[0]) };
            self.verdicts.insert(name.clone(), Verdict::NotChecked(reason));
        }
    }
}
