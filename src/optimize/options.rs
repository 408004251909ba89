//! What the user can promise about a module, and which parts of the optimizer can be switched off.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use warpsat_extract::{CostModel, CostTable, Costs, Extractor};
use warpsat_ir::{Attribute, BlockShape, Body, Diagnostic, Flags, Module, Op, Param, Vendor};

use warpsat_rewrites::shape::Threads;
use warpsat_rewrites::{Rules, Scheduler};

const ASSUMED_ALIGNMENT: u64 = 16;

// The comments on the fields are also the command's help.
/// Options for [`optimize_with`](crate::optimize_with). The default promises nothing and switches nothing off.
///
/// A launch that breaks a promise has undefined behaviour.
#[derive(Clone, Debug, Default)]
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
    /// Leave the function of this name as it is; can be repeated
    #[cfg_attr(feature = "cli", arg(long, value_name = "FUNCTION", help_heading = "Optimizer"))]
    pub skip: Vec<String>,
    /// Optimize at most this many functions at a time; by default, one for each core
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "N", help_heading = "Optimizer"))]
    pub jobs: Option<NonZeroUsize>,

    /// The order in which rules meet nodes; `greedy` applies the first that fits, and keeps no alternative
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", default_value = "eager", value_parser = scheduler(), help_heading = "Search"))]
    pub scheduler: Scheduler,
    /// The passes over the e-graph in one round [default: 6]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Search"))]
    pub max_passes: Option<NonZeroUsize>,
    /// An e-graph may grow to this many times its first size, plus 1,000 nodes [default: 6]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Search"))]
    pub max_growth: Option<NonZeroUsize>,
    /// The rounds of saturation and extraction that may follow each other [default: 5]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Search"))]
    pub max_rounds: Option<NonZeroUsize>,
    /// Ignore scopes and orderings: every barrier, fence and atomic may read and write all memory
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Search"))]
    pub full_clobber: bool,

    /// The rules to apply; by default [`Rules::built_in`]. One that is not trusted marks the output.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub rules: Option<Arc<Rules>>,
    /// By default the built-in table.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub costs: Option<Arc<dyn CostModel>>,
    /// What chooses the forms of pure values again, after the greedy extractor.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub extractor: Option<Arc<dyn Extractor>>,
    /// Lets rules about effects do what the audit cannot confirm, which miscompiles if one is wrong.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub unaudited: bool,
    /// Measures the time of each rule. WebAssembly has no clock for that.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub timed: bool,
}

impl Options {
    pub fn rules(&self) -> &Rules {
        static NONE: LazyLock<Rules> = LazyLock::new(Rules::default);
        if self.no_saturation { &NONE } else { self.rules.as_deref().unwrap_or_else(|| Rules::built_in()) }
    }

    pub fn costs(&self, vendor: Vendor) -> Costs<'_> {
        static BUILT_IN: LazyLock<CostTable> = LazyLock::new(CostTable::default);
        Costs { model: self.costs.as_deref().unwrap_or(&*BUILT_IN), vendor }
    }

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

#[cfg(feature = "cli")]
fn scheduler() -> impl clap::builder::TypedValueParser<Value = Scheduler> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    use warpsat_ir::Named;
    PossibleValuesParser::new(Scheduler::words()).map(|word| Scheduler::from_word(&word).unwrap_or_default())
}

fn allow_fast_math(body: &mut Body) {
    for inst in body.values.values_mut().filter(|inst| matches!(inst.op, Op::Math(_) | Op::Call(_))) {
        inst.flags |= Flags::FAST & Flags::meaningful(inst.op, inst.ty);
    }
}
