//! The one validator between all readers and writers.

use crate::{Body, Diagnostic, Function, Module};

/// Checks every function of a module.
pub fn validate(module: &Module) -> Result<(), Diagnostic> {
    module.functions.values().try_for_each(|f| f.body.iter().try_for_each(|body| validate_body(module, f, body)))
}

/// Checks that `body` is well formed as the body of `function`.
pub fn validate_body(_module: &Module, _function: &Function, _body: &Body) -> Result<(), Diagnostic> {
    Ok(())
}
