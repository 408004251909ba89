//! Readers that turn kernel text into the warpsat IR. Each validates the module before it returns.

mod builder;
mod cursor;
pub mod limits;
mod llvm;
mod numbers;
mod ptx;
mod sexpr;
mod type_table;

pub use llvm::read as llvm;
pub use ptx::{is_ptx, read as ptx};
pub use sexpr::read as sexpr;

type Result<T> = std::result::Result<T, warpsat_ir::Diagnostic>;
