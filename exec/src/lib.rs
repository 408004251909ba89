//! The reference executor: it runs one launch of a kernel on the CPU, and stops at the first undefined behaviour.
//!
//! [`Program::new`] lowers a kernel to code on scalar registers, and [`Program::run`] runs a [`Launch`] of it. On top
//! of that, [`check`] compares two versions of a kernel.
//!
//! It is the judge of the optimizer, so it shares none of its analyses or its table of effects.

pub mod check;
mod code;
mod fault;
mod launch;
mod liberties;
pub mod limits;
mod lower;
mod machine;
mod memory;
mod outcome;
mod races;

pub use code::Program;
pub use fault::{Fault, FaultKind, Place};
pub use launch::{Argument, Buffer, Element, Fill, Launch, LaunchFile};
pub use memory::read_bits;
pub use outcome::{BranchTaken, Contents, Counts, Outcome, Owner, Traffic};
