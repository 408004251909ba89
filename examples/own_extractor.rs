//! An extractor in Rust: it tries one other form at a time, and keeps what lowers the whole cost.
//! `cargo run --example own_extractor` runs it on a kernel where the greedy choice is not the best.

use std::sync::Arc;
use warpsat::extraction::{Extractor, Problem, Selection};
use warpsat::rules::Rules;
use warpsat::{Diagnostic, Options};

const KERNEL: &str = include_str!("shared_products.sexp");

#[derive(Debug)]
struct HillClimbing;

impl Extractor for HillClimbing {
    fn choose(&self, problem: &Problem) -> Selection {
        let mut best = problem.greedy();
        for (value, forms) in problem.values.iter().enumerate() {
            for form in 1..forms.len() {
                let mut other = best.clone();
                other[value] = form;
                if problem.cost(&other) < problem.cost(&best) {
                    best = other;
                }
            }
        }
        Selection { forms: best, bound: None }
    }
}

pub fn main() -> Result<(), Diagnostic> {
    let (mut module, target) = warpsat::read_for(KERNEL, None)?;
    let rules = Rules::select(&[], &["reassociation".into()], &[])?;
    let options = Options { rules: Some(rules.into()), extractor: Some(Arc::new(HillClimbing)), ..Options::default() };
    let report = warpsat::optimize_with(&mut module, &target, &options)?.remove(0);
    println!("{report}");
    assert!(report.statistics.refinement.is_some_and(|cost| cost.chosen < cost.greedy));
    Ok(())
}
