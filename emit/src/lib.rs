//! Writers that turn the warpsat IR into PTX, LLVM IR and s-expressions.

mod ptx;

pub use ptx::{nvvm, ptx};
