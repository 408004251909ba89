//! Finding new value rules in a corpus: harvest the expressions that extraction leaves, search for cheaper equals,
//! measure what each would gain as a rule, and prove it.

mod expression;
mod harvest;
mod search;

use crate::prove::{Verdict, Z3, prove};
use crate::rules::{Rule, Rules};
use crate::{Module, Options, Target};
use expression::Expression;
use harvest::{Occurrence, harvest};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use warpsat_ir::Text;

/// So many candidates are measured for each rule that is wanted.
const TRIES_PER_RULE: usize = 4;
/// A smaller change of cost is rounding.
const LEAST_CHANGE: f64 = 1e-9;

/// How far the search goes.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How many of the costliest expressions are searched.
    pub expressions: usize,
    /// How many rules are wanted.
    pub rules: usize,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub rule: Rule,
    /// The share of the estimated cost that it saves, as a mean over all functions of the corpus.
    pub gain: f64,
    /// The functions that it makes cheaper, those that gain most first.
    pub cheaper: Vec<Text>,
    /// How many it makes dearer.
    pub dearer: usize,
    pub proof: Verdict,
}

struct Candidate {
    left: Expression,
    right: Expression,
    estimate: f64,
    modules: BTreeSet<usize>,
}

struct Corpus<'a> {
    modules: &'a [(Module, Target)],
    options: Options,
    /// For each module, how many suggestions there were when it was last optimized, and its functions' costs then.
    costs: Vec<(usize, Vec<(Text, f64)>)>,
    suggestions: Vec<Suggestion>,
}

/// Proved rules that lower the cost of the corpus, those that gain most first. Each one's gain is on top of the smaller
/// ones'. Guards are off meanwhile, since a second version hides what its first costs.
///
/// `progress` gets each stage's name and number of steps at every step. An error is the whole message.
pub fn suggest(
    modules: &[(Module, Target)],
    options: &Options,
    effort: Effort,
    z3: &Z3,
    progress: &(dyn Fn(&'static str, usize) + Sync),
) -> Result<Vec<Suggestion>, String> {
    let options = Options { no_guards: true, jobs: Some(NonZeroUsize::MIN), ..options.clone() };
    let mut corpus = Corpus { modules, options, costs: Vec::new(), suggestions: Vec::new() };
    let mut candidates = corpus.candidates(effort, progress);
    candidates.sort_by(|a, b| b.estimate.total_cmp(&a.estimate));
    candidates.truncate(effort.rules.saturating_mul(TRIES_PER_RULE));
    // A small or general rule often does all that a larger or special one would.
    candidates
        .sort_by_key(|candidate| (candidate.left.opcodes().len(), std::cmp::Reverse(candidate.left.inputs().len())));
    for candidate in &candidates {
        corpus.try_out(candidate, z3)?;
        progress("proving", candidates.len());
    }
    let mut suggestions = corpus.suggestions;
    suggestions.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    suggestions.truncate(effort.rules);
    Ok(suggestions)
}

impl Corpus<'_> {
    fn optimized(&self, index: usize, options: &Options) -> (Module, Vec<(Text, f64)>) {
        let (mut module, target) = self.modules[index].clone();
        // A module that contradicts a promise stays as it is.
        _ = crate::optimize_with(&mut module, &target, options);
        let costs = options.costs(target.vendor());
        let estimates = module
            .functions
            .values()
            .filter_map(|one| Some((one.symbol.name.clone(), costs.estimate(one.body.as_ref()?))))
            .collect();
        (module, estimates)
    }

    fn candidates(&mut self, effort: Effort, progress: &(dyn Fn(&'static str, usize) + Sync)) -> Vec<Candidate> {
        let costs_in = |module: usize| self.options.costs(self.modules[module].1.vendor());
        let gather = |index| {
            let (module, estimates) = self.optimized(index, &self.options);
            let bodies = module.functions.values().filter_map(|function| function.body.as_ref());
            progress("harvesting", self.modules.len());
            ((0, estimates), bodies.flat_map(|body| harvest(body, costs_in(index))).collect::<Vec<_>>())
        };
        let (costs, harvests): (Vec<_>, Vec<_>) = (0..self.modules.len()).into_par_iter().map(gather).unzip();
        let mut places = BTreeMap::<Expression, Vec<(usize, Occurrence)>>::new();
        for (module, harvest) in harvests.into_iter().enumerate() {
            harvest
                .into_iter()
                .for_each(|(expression, occurrence)| places.entry(expression).or_default().push((module, occurrence)));
        }
        let saving = |places: &[(usize, Occurrence)], cost: f64| -> f64 {
            places.iter().map(|(_, place)| place.weight * (place.removable - cost).max(0.0)).sum()
        };
        let mut costliest: Vec<_> =
            places.into_iter().map(|(expression, places)| (saving(&places, 0.0), expression, places)).collect();
        costliest.sort_by(|a, b| b.0.total_cmp(&a.0));
        costliest.truncate(effort.expressions);
        let count = costliest.len();
        let search = |(_, left, places): (f64, Expression, Vec<(usize, Occurrence)>)| {
            let (costs, most) =
                (costs_in(places[0].0), places.iter().map(|place| place.1.removable).fold(0.0, f64::max));
            let right = search::cheaper_equal(&left, costs, most.min(left.cost(costs)) - LEAST_CHANGE);
            progress("searching", count);
            let estimate = saving(&places, right.as_ref()?.cost(costs));
            Some(Candidate { left, right: right?, estimate, modules: places.iter().map(|place| place.0).collect() })
        };
        let candidates = costliest.into_par_iter().filter_map(search).collect();
        self.costs = costs;
        candidates
    }

    fn with(&self, rule: Option<&Rule>) -> Options {
        let new = self.suggestions.iter().map(|suggestion| &suggestion.rule).chain(rule);
        Options {
            rules: Some(Rules::from_iter(new.chain(self.options.rules().all()).cloned()).into()),
            ..self.options.clone()
        }
    }

    fn name_for(&self, expression: &Expression) -> String {
        let stem = expression.opcodes().iter().map(|opcode| opcode.name()).collect::<Vec<_>>().join("-");
        let options = self.with(None);
        let is_free = |name: &String| Rules::library().chain(options.rules().all()).all(|rule| *rule.name != **name);
        [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}"))).find(is_free).unwrap_or(stem)
    }

    /// Adds the candidate as a rule for all types, or else for its own, if it gains something and is proved.
    fn try_out(&mut self, Candidate { left, right, modules, .. }: &Candidate, z3: &Z3) -> Result<(), String> {
        let name = self.name_for(left);
        let forms = [false, true]
            .into_iter()
            .filter_map(|is_typed| Rule::parse("suggested", &left.rule(&name, right, is_typed)).ok()?.pop());
        let may_hold =
            |rule: &Rule| !matches!(warpsat_prove::test_value_rule(rule), Verdict::Refuted(_) | Verdict::IllFormed(_));
        for rule in forms.filter(may_hold) {
            let (before, after, count) = (self.with(None), self.with(Some(&rule)), self.suggestions.len());
            let measure = |&index: &usize| {
                let known = Some(&self.costs[index]).filter(|known| known.0 == count);
                let old = known.map_or_else(|| self.optimized(index, &before).1, |known| known.1.clone());
                (index, old, self.optimized(index, &after).1)
            };
            let mut changes = Vec::new();
            for (index, old, new) in modules.par_iter().map(measure).collect::<Vec<_>>() {
                changes.extend(
                    old.iter()
                        .zip(new)
                        .map(|(old, new)| (new.0, 1.0 - new.1 / old.1))
                        .filter(|change| change.1.abs() > LEAST_CHANGE),
                );
                self.costs[index] = (count, old);
            }
            let functions: usize = self.costs.iter().map(|known| known.1.len()).sum();
            let gain = changes.iter().map(|change| change.1).sum::<f64>() / functions as f64;
            if gain <= 0.0 {
                break;
            }
            if let proof @ Verdict::Proved(_) = prove(std::slice::from_ref(&rule), Some(z3))?.remove(0) {
                changes.sort_by(|a, b| b.1.total_cmp(&a.1));
                let (cheaper, dearer): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.1 > 0.0);
                let cheaper = cheaper.into_iter().map(|change| change.0).collect();
                self.suggestions.push(Suggestion { rule, gain, cheaper, dearer: dearer.len(), proof });
                break;
            }
        }
        Ok(())
    }
}
