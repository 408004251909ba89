//! What the user can promise about a module, and which parts of the optimizer can be switched off.

use std::num::NonZeroUsize;
use warpsat_ir::{Attribute, BlockShape, Body, Diagnostic, Flags, Module, Op, Param};

use warpsat_rewrites::shape::Threads;

const ASSUMED_ALIGNMENT: u64 = 16;

// The comments on the fields are also the command's help.
/// Options for [`optimize_with`](crate::optimize_with). The default promises nothing and switches nothing off.
///
/// A launch that breaks a promise has undefined behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Options {
    /// Promise that a kernel's pointer parameters never overlap, as `__restrict__` does
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Promises"))]
    pub assume_noalias: bool,
    /// Promise that a kernel's pointer parameters are multiples of 16
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Promises"))]
    pub assume_aligned: bool,
    /// Promise that every launch has blocks of this shape
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,Z", help_heading = "Promises"))]
    pub block: Option<BlockShape>,
    /// Promise that no float is NaN or infinite, and allow reassociation and approximation
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Promises"))]
    pub fast_math: bool,
    /// Add no register limit, since all blocks of a launch have to be resident at once
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Optimizer"))]
    pub cooperative: bool,
    /// Tune for launches with too few threads to fill the GPU, or with many; by default, guess from each kernel
    #[cfg_attr(feature = "cli", arg(long, value_name = "few|many", value_parser = threads, help_heading = "Optimizer"))]
    pub threads: Option<Threads>,
    /// Make no second version of any code behind a run-time test
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Optimizer"))]
    pub no_guards: bool,
    /// Apply no rewrite rule
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Optimizer"))]
    pub no_saturation: bool,
    /// Optimize at most this many functions at a time; by default, one for each core
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "N", help_heading = "Optimizer"))]
    pub jobs: Option<NonZeroUsize>,
}

impl Options {
    /// Writes the promises into the module, as attributes and flags. The result is what the optimizer starts from, and
    /// so what its output has to agree with. An error leaves the module as it was.
    pub fn declare(&self, module: &mut Module) -> Result<(), Diagnostic> {
        self.block.iter().try_for_each(|shape| shape.require(module))?;
        for function in module.functions.values_mut() {
            let Some(body) = &mut function.body else { continue };
            if self.fast_math {
                allow_fast_math(body);
            }
            if function.kernel {
                function.params.iter_mut().for_each(|param| self.declare_parameter(param));
            }
        }
        Ok(())
    }

    fn declare_parameter(&self, Param { ty, attributes }: &mut Param) {
        // The alignment of a struct that is passed by value decides where the launch puts it.
        if ty.space().is_none() || attributes.has("byval") || attributes.has("byref") {
            return;
        }
        if self.assume_noalias {
            attributes.set(Attribute::Word("noalias".into(), None));
        }
        if self.assume_aligned && attributes.number("align") < Some(ASSUMED_ALIGNMENT) {
            attributes.set(Attribute::Word("align".into(), Some(ASSUMED_ALIGNMENT.to_string().into())));
        }
    }
}

#[cfg(feature = "cli")]
fn threads(text: &str) -> Result<Threads, &'static str> {
    match text {
        "few" => Ok(Threads::Few),
        "many" => Ok(Threads::Many),
        _ => Err("give `few` or `many`"),
    }
}

fn allow_fast_math(body: &mut Body) {
    for inst in body.values.values_mut().filter(|inst| matches!(inst.op, Op::Math(_) | Op::Call(_))) {
        inst.flags |= Flags::FAST & Flags::meaningful(inst.op, inst.ty);
    }
}
