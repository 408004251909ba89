//! Cost models, extraction with placement, and the audit for warpsat.

pub mod audit;
mod cost;
mod greedy;
#[cfg(feature = "ilp")]
mod ilp;
mod loads;
mod poison;
mod pressure;
mod problem;
mod refine;
mod values;

pub use cost::{Class, CostModel, CostTable, Costs, Timing};
pub use greedy::{Extraction, Tally, extract};
#[cfg(feature = "ilp")]
pub use ilp::Ilp;
pub use pressure::register_pressure;
pub use problem::{Extractor, Form, Problem, Selection, Tree};
pub use refine::{Refinement, refine};
