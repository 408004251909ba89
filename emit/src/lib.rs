//! Writers that turn the warpsat IR into PTX, LLVM IR and s-expressions.

mod llvm;
mod ptx;
mod sexpr;
mod spelling;

pub use llvm::write as llvm;
pub use ptx::ptx;
pub use sexpr::write as sexpr;
