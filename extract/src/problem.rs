//! The choice among the forms of pure values, as a problem that any extractor can solve.

use std::fmt::Debug;
use warpsat_ir::Op;

/// Chooses how each pure value is computed.
///
/// Every form that it is offered is legal and has its place, and the audit sees the result, so a poor choice costs only
/// speed. Loads and cross-lane operations are always placed by the greedy extractor.
pub trait Extractor: Debug + Send + Sync {
    fn choose(&self, problem: &Problem) -> Selection;
}

/// An e-graph with no cycles: a form needs only values that come before its own.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// The forms of each value. The first is the one that the greedy extractor has chosen.
    pub values: Vec<Vec<Form>>,
    /// The values that loads, effects, phis and branches use.
    pub roots: Vec<usize>,
}

/// One way to compute a value.
#[derive(Clone, Debug)]
pub struct Form {
    /// Absent if the value is just another one.
    pub op: Option<Op>,
    /// The operation's cost, times how often its block runs.
    pub cost: f64,
    /// The operands that are values of the problem. The others are there anyway.
    pub needs: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The position of one form for each value.
    pub forms: Vec<usize>,
    /// A cost that no selection goes below, if one is known.
    pub bound: Option<f64>,
}

impl Problem {
    pub fn greedy(&self) -> Vec<usize> {
        vec![0; self.values.len()]
    }

    /// Which values these forms lead to from the roots.
    pub fn needed(&self, forms: &[usize]) -> Vec<bool> {
        let mut needed = vec![false; self.values.len()];
        self.roots.iter().for_each(|&root| needed[root] = true);
        for value in (0..self.values.len()).rev() {
            if needed[value] {
                self.values[value][forms[value]].needs.iter().for_each(|&need| needed[need] = true);
            }
        }
        needed
    }

    /// The cost of those values, each paid once.
    pub fn cost(&self, forms: &[usize]) -> f64 {
        let chosen = self.values.iter().zip(forms).zip(self.needed(forms)).filter(|entry| entry.1);
        chosen.map(|((value, &form), _)| value[form].cost).sum()
    }
}

/// egg's extractor: the cheapest tree for each value, in which a shared operand is paid at every use.
#[derive(Clone, Copy, Debug)]
pub struct Tree;

impl Extractor for Tree {
    fn choose(&self, problem: &Problem) -> Selection {
        let (mut forms, mut costs) = (Vec::new(), Vec::<f64>::new());
        for value in &problem.values {
            let totals = value.iter().map(|form| form.cost + form.needs.iter().map(|&need| costs[need]).sum::<f64>());
            let (form, cost) = totals.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            forms.push(form);
            costs.push(cost);
        }
        Selection { forms, bound: None }
    }
}
