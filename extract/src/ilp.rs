//! Exact extraction, by integer linear programming.
//!
//! Values that every selection needs in their one form are paid anyway. Without them the problem falls into small
//! parts that share nothing, and each is solved alone.

use crate::{Extractor, Form, Problem, Selection};
use microlp::{ComparisonOp, OptimizationDirection, SolveOptions, Variable};
use std::collections::{BTreeMap, BTreeSet};
use warpsat_ir::Map;

/// A part with more forms keeps the greedy choice, and counts toward the gap.
const MAX_FORMS: usize = 4000;
const MAX_MUSTS: usize = 16;
/// The greedy choice stays unless another costs less than this share of it.
const MARGIN: f64 = 1.0 - 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct Ilp {
    /// How many nodes of branch and bound one part of a problem may take.
    pub limit: u64,
}

impl Ilp {
    pub const DEFAULT_LIMIT: u64 = 1000;
}

/// The values that all selections need.
fn unavoidable(problem: &Problem) -> Vec<bool> {
    // For each value, the nearest of those that it needs in any form, directly or not.
    let mut musts = Vec::<BTreeSet<usize>>::new();
    for forms in &problem.values {
        let of_form =
            |form: &Form| form.needs.iter().flat_map(|need| musts[*need].iter().chain([need])).copied().collect();
        let common = forms.iter().map(of_form).reduce(|a: BTreeSet<usize>, b| &a & &b).unwrap_or_default();
        musts.push(common.into_iter().rev().take(MAX_MUSTS).collect());
    }
    let mut all = vec![false; problem.values.len()];
    problem.roots.iter().for_each(|&root| all[root] = true);
    for (value, needs) in musts.iter().enumerate().rev() {
        if all[value] {
            needs.iter().for_each(|&need| all[need] = true);
        }
    }
    all
}

/// The values about which something is open, in groups that need only unavoidable values of each other.
fn parts(problem: &Problem, unavoidable: &[bool]) -> Vec<Vec<usize>> {
    let mut leaders: Vec<usize> = (0..problem.values.len()).collect();
    let find = |leaders: &mut [usize], mut value: usize| {
        while leaders[value] != value {
            (leaders[value], value) = (leaders[leaders[value]], leaders[value]);
        }
        value
    };
    for (value, forms) in problem.values.iter().enumerate() {
        for &need in forms.iter().flat_map(|form| &form.needs).filter(|&&need| !unavoidable[need]) {
            let leader = find(&mut leaders, need);
            leaders[leader] = value;
        }
    }
    let mut parts = BTreeMap::<usize, Vec<usize>>::new();
    (0..problem.values.len()).for_each(|value| parts.entry(find(&mut leaders, value)).or_default().push(value));
    parts.into_values().collect()
}

impl Extractor for Ilp {
    fn choose(&self, problem: &Problem) -> Selection {
        let (unavoidable, mut forms, mut bound) = (unavoidable(problem), problem.greedy(), 0.0);
        let needed = problem.needed(&forms);
        for values in parts(problem, &unavoidable) {
            let part = Part { problem, values: &values, unavoidable: &unavoidable, needed: &needed };
            let (better, least) = part.solve(self.limit);
            better.into_iter().for_each(|(value, form)| forms[value] = form);
            bound += least;
        }
        Selection { forms, bound: Some(bound) }
    }
}

struct Part<'a> {
    problem: &'a Problem,
    values: &'a [usize],
    unavoidable: &'a [bool],
    /// By the greedy selection.
    needed: &'a [bool],
}

impl Part<'_> {
    /// The forms that beat the greedy ones, if any do, and a lower bound on the cost.
    fn solve(&self, limit: u64) -> (Vec<(usize, usize)>, f64) {
        let forms_of = |value: usize| &self.problem.values[value];
        let values = || self.values.iter().copied();
        let greedy: f64 = values().filter(|&value| self.needed[value]).map(|value| forms_of(value)[0].cost).sum();
        let count: usize = values().map(|value| forms_of(value).len()).sum();
        let cheapest = |value: usize| forms_of(value).iter().map(|form| form.cost).fold(f64::INFINITY, f64::min);
        let least: f64 = values().filter(|&value| self.unavoidable[value]).map(cheapest).sum();
        if count == self.values.len() || greedy == 0.0 {
            return (Vec::new(), greedy);
        } else if count > MAX_FORMS {
            return (Vec::new(), least);
        }

        // Costs are shares of the greedy one, since frequencies span many orders of magnitude. A form that alone costs
        // more than that is never chosen, whatever its price.
        let (mut model, mut options) =
            (microlp::Problem::new(OptimizationDirection::Minimize), SolveOptions::default());
        let mut add =
            |value| forms_of(value).iter().map(|form| model.add_binary_var((form.cost / greedy).min(2.0))).collect();
        let chosen: Map<usize, Vec<Variable>> = values().map(|value| (value, add(value))).collect();
        let mut start = Vec::new();
        for value in values() {
            let all = |value: usize| chosen[&value].iter().map(|&form| (form, 1.0));
            start.extend(
                chosen[&value]
                    .iter()
                    .enumerate()
                    .map(|(index, &form)| (form, f64::from(index == 0 && self.needed[value]))),
            );
            model.add_constraint(
                all(value),
                if self.unavoidable[value] { ComparisonOp::Eq } else { ComparisonOp::Le },
                1.0,
            );
            let mut users = BTreeMap::<usize, Vec<(Variable, f64)>>::new();
            for (form, &variable) in forms_of(value).iter().zip(&chosen[&value]) {
                form.needs
                    .iter()
                    .filter(|&&need| !self.unavoidable[need])
                    .for_each(|&need| users.entry(need).or_default().push((variable, -1.0)));
            }
            for (need, mut users) in users {
                users.dedup();
                model.add_constraint(all(need).chain(users), ComparisonOp::Ge, 0.0);
            }
        }
        (options.node_limit, options.warm_start) = (Some(limit), Some(start));
        let Ok(outcome) = model.solve_with(options) else { return (Vec::new(), least) };
        let form_of = |value| {
            Some((
                value,
                chosen[&value]
                    .iter()
                    .position(|&form| outcome.solution().is_some_and(|found| found.var_value(form) > 0.5))?,
            ))
        };
        let found: Vec<(usize, usize)> = values().filter_map(form_of).collect();
        let cost: f64 = found.iter().map(|&(value, form)| forms_of(value)[form].cost).sum();
        let (better, cost) =
            if outcome.solution().is_some() && cost < greedy * MARGIN { (found, cost) } else { (Vec::new(), greedy) };
        let bound = outcome.stats().best_bound.map_or(least, |share| (share * greedy).max(least).min(cost));
        (better, if outcome.is_optimal() { cost } else { bound })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tree;
    use fastrand::Rng;

    fn random_problem(seed: u64, size: usize) -> Problem {
        let random = &mut Rng::with_seed(seed);
        let mut value = |value: usize| {
            let count = random.usize(1..=3);
            let mut form = || {
                let needs = (0..random.usize(..=2.min(value))).map(|_| random.usize(..value)).collect();
                Form { op: None, cost: f64::from(random.u8(..9)) * 16f64.powi(random.i32(..3).max(0)), needs }
            };
            (0..count).map(|_| form()).collect()
        };
        Problem { values: (0..size).map(&mut value).collect(), roots: (size / 2..size).step_by(2).collect() }
    }

    fn cheapest(problem: &Problem, forms: &mut Vec<usize>) -> f64 {
        let Some(value) = problem.values.get(forms.len()) else { return problem.cost(forms) };
        let with = |form| {
            forms.push(form);
            let cost = cheapest(problem, forms);
            forms.pop();
            cost
        };
        (0..value.len()).map(with).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn it_finds_what_trying_every_selection_finds() {
        let mut beaten_trees = 0;
        for problem in (0..400).map(|seed| random_problem(seed, 9)) {
            let Selection { forms, bound } = Ilp { limit: Ilp::DEFAULT_LIMIT }.choose(&problem);
            let best = cheapest(&problem, &mut Vec::new());
            assert_eq!((problem.cost(&forms), bound), (best, Some(best)), "{problem:?}");
            beaten_trees += usize::from(problem.cost(&Tree.choose(&problem).forms) > best);
        }
        assert!(beaten_trees > 10);
    }

    #[test]
    fn a_limit_leaves_a_true_bound() {
        let mut gaps = 0;
        for problem in (0..30).map(|seed| random_problem(seed, 150)) {
            let [stopped, whole] = [0, u64::MAX].map(|limit| Ilp { limit }.choose(&problem));
            let (best, cost) = (problem.cost(&whole.forms), problem.cost(&stopped.forms));
            assert!(stopped.bound <= Some(best * 1.000_001) && best <= cost && cost <= problem.cost(&problem.greedy()));
            gaps += usize::from(stopped.bound < Some(cost));
        }
        assert!(gaps > 0);
    }
}
