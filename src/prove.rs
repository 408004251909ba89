//! Shows that rules are right. This runs z3 and threads, so it comes only with the feature `cli`.

use rayon::prelude::*;
use std::io;
use warpsat_prove::prove_value_rule;
pub use warpsat_prove::{Verdict, Z3};
pub use warpsat_rewrites::{Rule, RuleError, Rules};

/// A verdict on each of these rules. An error is about running z3.
pub fn prove(rules: &[Rule], z3: &Z3) -> io::Result<Vec<Verdict>> {
    let about_effects = || Ok(Verdict::NotChecked("it is about effects".into()));
    let verdict = |rule: &Rule| if rule.is_algebra() { prove_value_rule(rule, z3) } else { about_effects() };
    rules.par_iter().with_max_len(1).map(verdict).collect()
}
