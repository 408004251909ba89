//! Shows that rules are right, or how they are wrong. `docs/rules.md` says what that covers.
//!
//! [`prove_value_rule`] asks z3, and [`test_value_rule`] does without.
//! [`check_effect_rules`] runs the optimizer on small kernels, and holds its
//! results against a memory model.

mod effects;
mod values;

pub use effects::{Optimizer, check_effect_rules, contain_panic};
pub use values::{Z3, checked_widths, draw, edge_values, prove_value_rule, test_value_rule};

use std::fmt;

/// What came of one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It holds for all values of these types.
    Proved(String),
    /// It holds within this bound.
    Checked(String),
    /// It is proved for scalars of at most so many bits.
    Narrow(u32),
    /// It fails on this counterexample.
    Refuted(String),
    /// The prover cannot tell, for this reason.
    NotChecked(String),
    /// The rule makes no sense as it is written.
    IllFormed(String),
}

impl Verdict {
    pub fn holds(&self) -> bool {
        matches!(self, Self::Proved(_) | Self::Checked(_) | Self::Narrow(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved(types) => write!(f, "proved for {types}"),
            Self::Checked(bound) => write!(f, "checked up to {bound}"),
            Self::Narrow(bits) => write!(f, "checked up to {bits} bits; wider types are beyond the budget"),
            Self::Refuted(counterexample) => write!(f, "refuted: {counterexample}"),
            Self::NotChecked(reason) => write!(f, "not checked: {reason}"),
            Self::IllFormed(mistake) => write!(f, "ill-formed: {mistake}"),
        }
    }
}
