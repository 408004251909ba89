//! Tests the optimizer on random kernels that are free of races.
//!
//! A [`Tape`] of choices becomes a kernel. [`trial`] optimizes it, and runs both versions on a few launches. When that
//! fails, [`shrink`] edits the tape, so every smaller kernel is well formed too.

mod generate;
mod launches;
mod shrink;
mod tape;
mod trial;

pub use generate::{Kernel, generate};
pub use shrink::shrink;
pub use tape::Tape;
pub use trial::{Failure, Optimizer, Problem, Statistics, optimizer, trial};

/// Tests the kernel of one seed, and shrinks it if it fails.
pub fn test(seed: u64, optimize: Optimizer, statistics: &mut Statistics) -> Result<(), Box<Failure>> {
    let mut tape = Tape::random(seed);
    trial(&generate(&mut tape), seed, optimize, statistics).map_err(|failure| shrink(tape, seed, optimize, failure))
}
