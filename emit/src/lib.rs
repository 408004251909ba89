//! Writers that turn the warpsat IR into PTX, LLVM IR and s-expressions.
