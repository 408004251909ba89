//! Cost models, extraction with placement, and the audit for warpsat.

pub mod audit;
mod cost;
mod extractor;
mod loads;
mod poison;
mod pressure;
mod values;

pub use cost::Costs;
pub use extractor::{Extraction, Tally, extract};
pub use pressure::register_pressure;
