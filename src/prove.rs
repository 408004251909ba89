//! Shows that rules are right. This runs z3 and threads, so it comes only with the feature `cli`.

use crate::Options;
use crate::optimize::{Settings, optimize_functions};
use rayon::prelude::*;
use std::io;
use warpsat_ir::{Module, Target};
pub use warpsat_prove::{Verdict, Z3};
use warpsat_prove::{check_effect_rules, prove_value_rule};
pub use warpsat_rewrites::{Rule, RuleError, Rules};

/// A verdict on each of these rules, beside the built-in ones of other names. An error is about running z3.
pub fn prove(rules: &[Rule], z3: &Z3) -> io::Result<Vec<Verdict>> {
    let (values, effects): (Vec<Rule>, Vec<Rule>) = rules.iter().cloned().partition(Rule::is_algebra);
    let proofs = values.par_iter().with_max_len(1).map(|rule| prove_value_rule(rule, z3));
    let mut proofs = proofs.collect::<io::Result<Vec<_>>>()?.into_iter();
    let mut checks = check_effect_rules(&effects, Rules::built_in().all(), &optimize_unaudited).into_iter();
    Ok(rules.iter().filter_map(|rule| if rule.is_algebra() { proofs.next() } else { checks.next() }).collect())
}

/// The audit would hide what a wrong rule does.
fn optimize_unaudited(module: &mut Module, target: &Target, rules: &Rules) -> Result<Vec<(String, u32)>, String> {
    let settings = Settings { rules, audited: false, ..Settings::new(target, &Options::default()) };
    let reports = optimize_functions(module, target, settings, &|_| {});
    if let Some(report) = reports.iter().find(|report| report.audit_failed()) {
        // Here the rules are at fault, whoever wrote them.
        return Err(report.to_string().replace("; this is a bug in warpsat", ""));
    }
    Ok(reports.iter().flat_map(|report| report.fired_rules()).map(|(name, count)| (name.into(), count)).collect())
}
