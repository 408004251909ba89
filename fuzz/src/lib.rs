//! Tests the optimizer on random kernels that are free of races.
//!
//! A [`Tape`] of choices becomes a kernel. [`trial`] optimizes it, and runs both versions on a few launches. When that
//! fails, [`shrink`] edits the tape, so every smaller kernel is well formed too.

mod generate;
mod launches;
mod ptx;
mod shrink;
mod tape;
mod trial;

pub use generate::{Kernel, generate};
pub use ptx::Detour;
pub use shrink::shrink;
pub use tape::Tape;
pub use trial::{Backend, Failure, Optimizer, Problem, Statistics, Subject, optimizer, trial};

/// Tests the kernel of one seed, and shrinks it if it fails.
pub fn test(seed: u64, optimize: Optimizer, statistics: &mut Statistics) -> Result<(), Box<Failure>> {
    test_subject(seed, Subject { optimize, backend: None }, statistics)
}

/// The same, maybe with a backend after the optimizer.
pub fn test_subject(seed: u64, subject: Subject, statistics: &mut Statistics) -> Result<(), Box<Failure>> {
    let mut tape = Tape::random(seed);
    let kernel = generate(&mut tape, subject.backend);
    trial(&kernel, seed, subject, statistics).map_err(|failure| shrink(tape, seed, subject, failure))
}
