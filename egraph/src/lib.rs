//! The warpsat e-graph with effect nodes, and the legality oracle.
//!
//! [`Graph::encode`] turns a body into an e-graph in which memory states, scopes, orderings, convergence tokens and
//! sequence tokens are operands like any other. The [`Oracle`] answers every question about effects, for rules, CFG
//! steps, the extractor and the audit alike.

mod classes;
mod encode;
mod graph;
mod node;
mod oracle;

pub use classes::ClassData;
pub use egg::Id;
pub use graph::{Graph, Role};
pub use node::{Head, Kind, Node};
pub use oracle::{Across, Answer, Certificate, Change, Deferred, Facts, Footprint, Obstacle, Oracle, Proof};
