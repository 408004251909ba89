//! The contexts vary who touches what and when, but hold few numbers and types. So they can vouch only for a rule that
//! moves values without looking at them.

use warpsat_egraph::Head;
use warpsat_ir::Opcode;
use warpsat_rewrites::language::{Condition, Question, Rule, SELF, Term};

/// The first part of an effect rule that computes with values, in words.
pub fn first_in(rule: &Rule) -> Option<String> {
    let computes = |term: &Term| match term {
        Term::Int(_) | Term::Float(_) | Term::Width(_) => Some("a number".into()),
        Term::Node { head, .. } if !head.is_effect() && !MOVING_HEADS.contains(&head.name()) => {
            Some(format!("`{}`", head.name()))
        }
        _ => None,
    };
    let result = rule.result().filter(|result| !keeps_low_bytes(rule, result));
    let terms = [&rule.pattern].into_iter().chain(result).flat_map(Term::parts);
    terms.filter_map(computes).chain(rule.tests().map(|_| "a condition on a value".into())).next()
}

/// Besides those of memory states and sets of lanes.
const MOVING_HEADS: [&str; 3] = ["load", "convergent", "operands"];

/// Whether the result is a variable's first bytes as they are, at every type that the conditions allow.
fn keeps_low_bytes(rule: &Rule, result: &Term) -> bool {
    let Term::Node { head: Head::Math(opcode), args, .. } = result else { return false };
    let &[Term::Variable(value)] = &args[..] else { return false };
    rule.conditions.iter().any(|condition| match (opcode, condition) {
        (Opcode::Bitcast, Condition::Question(Question::SameSize, args)) => {
            args[..] == [SELF, value] || args[..] == [value, SELF]
        }
        (Opcode::Trunc, Condition::Question(Question::Narrower, args)) => args[..] == [SELF, value],
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::{Rule, first_in};

    #[test]
    fn only_casts_that_keep_the_bytes_are_no_arithmetic() {
        for (text, expected) in [
            ("?v) ?p) => (trunc ?v) if (narrower ?self ?v)", None),
            ("?v) ?p) => (bitcast ?v) if (same-size ?self ?v)", None),
            ("?v) ?p) => (trunc ?v) if (type ?v i64)", Some("`trunc`")),
            ("?v) ?p) => (fptrunc ?v)", Some("`fptrunc`")),
            ("?v) ?p) => (fabs (bitcast ?v)) if (same-size ?v ?self)", Some("`fabs`")),
            ("?v) ?p) => 1", Some("a number")),
            ("(abs ?v)) ?p) => ?v", Some("`abs`")),
            ("?v) (ptradd ?p _)) => ?v", Some("`ptradd`")),
            ("?v) ?q) => ?v if (ult ?v 9)", Some("a condition on a value")),
        ] {
            let rule = &Rule::parse("test", &format!("(rule test (load (store _ ?p {text})")).unwrap()[0];
            assert_eq!(first_in(rule).as_deref(), expected, "{text}");
        }
    }
}
