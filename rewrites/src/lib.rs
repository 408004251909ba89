//! The warpsat rule language, rule files and CFG steps.
//!
//! Rewrites within the CFG are rules, in the files under `rules/`: [`saturate`] applies the value rules to an e-graph,
//! and [`apply_chain_rules`] commits those that change which effects run. Steps that change the CFG are in [`prepare`]
//! and [`shape`].

mod chain;
mod defer;
mod journal;
pub mod language;
mod marks;
mod merge;
pub mod prepare;
mod refinements;
mod saturate;
pub mod shape;
mod twins;

pub use chain::apply_chain_rules;
pub use defer::branch_around_deferred;
pub use journal::{Journal, Listener, Outcome, Work};
pub use language::{Rule, Rules};
pub use marks::{force_mark, mark_loads};
pub use saturate::{Budget, Saturated, Scheduler, Stop, saturate};
