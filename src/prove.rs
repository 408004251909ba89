//! Shows that rules are right. This runs z3 and threads, so it comes only with the feature `cli`.

use crate::optimize::{Settings, optimize_functions};
use crate::rules::{Rule, Rules};
use crate::{Diagnostic, Options};
use rayon::prelude::*;
use warpsat_ir::{Module, Span, Target};
pub use warpsat_prove::{Verdict, Z3, checked_widths, contain_panic};
use warpsat_prove::{check_effect_rules, prove_value_rule, test_value_rule};

/// A verdict on each of these rules, beside the built-in ones of other names. A value rule is tested on numbers
/// first, which is quick and gives a kernel as its counterexample, and then goes to z3 if there is one. An error is
/// about running z3, and is the whole message.
pub fn prove(rules: &[Rule], z3: Option<&Z3>) -> Result<Vec<Verdict>, String> {
    let (values, effects): (Vec<Rule>, Vec<Rule>) = rules.iter().cloned().partition(Rule::is_algebra);
    let proofs = values.par_iter().with_max_len(1).map(|rule| test_and_prove(rule, z3));
    let mut proofs = proofs.collect::<Result<Vec<_>, _>>()?.into_iter();
    let mut checks = check_effect_rules(&effects, Rules::built_in().all(), &optimize_unaudited).into_iter();
    Ok(rules.iter().filter_map(|rule| if rule.is_algebra() { proofs.next() } else { checks.next() }).collect())
}

fn test_and_prove(rule: &Rule, z3: Option<&Z3>) -> Result<Verdict, String> {
    let tested = test_value_rule(rule);
    let z3 = match (&tested, z3) {
        (Verdict::Checked(bound), None) => return Ok(Verdict::Checked(format!("{bound}, with no solver"))),
        (Verdict::Refuted(_), _) | (_, None) => return Ok(tested),
        (_, Some(z3)) => z3,
    };
    let proof = prove_value_rule(rule, z3).map_err(|error| {
        let help = "install z3 with `apt-get install z3` or `pip install z3-solver`, or give its path with --z3";
        crate::render(
            &Diagnostic::new(Span::default(), format!("cannot run z3: {error}"), help),
            &z3.program.to_string_lossy(),
            "",
        )
    })?;
    Ok(match (tested, proof) {
        (Verdict::Checked(bound), Verdict::NotChecked(why)) => Verdict::Checked(format!("{bound}; {why}")),
        (_, proof) => proof,
    })
}

/// The audit would hide what a wrong rule does.
fn optimize_unaudited(module: &mut Module, target: &Target, rules: &Rules) -> Result<Vec<(String, u32)>, String> {
    let options = Options { unaudited: true, ..Options::default() };
    let reports = optimize_functions(module, target, Settings { rules, ..Settings::new(target, &options) }, &|_| {});
    if let Some(why) = reports.iter().find_map(|report| report.audit_finding()) {
        return Err(why.into());
    }
    // The kernel would stay as it came, and so agree with itself.
    if reports.iter().any(|report| report.is_contradictory()) {
        return Err("the rules make two different constants equal".into());
    }
    Ok(reports.iter().flat_map(|report| report.fired_rules()).map(|(name, count)| (name.into(), count)).collect())
}
