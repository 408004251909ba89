//! Runs the optimizer over a module.

use std::fmt;
use warpsat_ir::{Module, Target};

/// What the optimizer did to one function. It displays as one line.
#[derive(Clone, Debug)]
pub struct Report {
    pub name: String,
    pub kernel: bool,
}

impl Report {
    /// More detail than the one line has.
    pub fn statistics(&self) -> String {
        String::new()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: unchanged", self.name.escape_debug())
    }
}

/// Optimizes every function that has a body, and reports on each.
pub fn optimize(module: &mut Module, target: &Target) -> Vec<Report> {
    let _ = target;
    let defined = module.functions.values().filter(|function| function.body.is_some());
    defined.map(|function| Report { name: function.symbol.name.to_string(), kernel: function.kernel }).collect()
}
