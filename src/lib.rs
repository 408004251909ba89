//! An equality-saturation optimizer for GPU kernels.
//!
//! A kernel goes through three calls: [`read`], [`optimize`] and [`emit`].
//!
//! ```
//! use warpsat::{Format, Target};
//!
//! let text = r#"
//!     target triple = "nvptx64-nvidia-cuda"
//!     define ptx_kernel void @mark(ptr %out) "target-cpu"="sm_90" {
//!       %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//!       %place = getelementptr i32, ptr %out, i32 %thread
//!       store i32 1, ptr %place
//!       ret void
//!     }
//!     declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//! "#;
//! let mut module = warpsat::read(text)?;
//! let target = Target::choose(&module, None)?;
//! for report in warpsat::optimize(&mut module, &target) {
//!     eprintln!("{report}");
//! }
//! let output = warpsat::emit(&module, &target, Format::Llvm)?;
//! assert!(output.contains("@mark"));
//! # Ok::<(), warpsat::Diagnostic>(())
//! ```
//!
//! Every error is a [`Diagnostic`] that points into the input. [`render`] shows it with its line:
//!
//! ```
//! let text = "define void @f() {\n  ret i32 %x\n}";
//! let error = warpsat::read(text).unwrap_err();
//! let message = warpsat::render(&error, "f.ll", text);
//! assert!(message.contains("`%x` is not defined") && message.contains("f.ll:2:11"));
//! ```
//!
//! [`optimize_with`] takes [`Options`].
//!
//! The default feature `cli` builds the command, and turns on `parallel`, with which the functions of a large module
//! are optimized on several threads. Without them the library uses no files, processes, threads or clocks, so it also
//! builds for `wasm32-unknown-unknown`.
#![forbid(unsafe_code)]

mod check;
#[cfg(feature = "cli")]
pub mod configuration;
#[cfg(feature = "cli")]
pub mod exchange;
mod explain;
mod input;
mod optimize;
mod output;
#[cfg(feature = "cli")]
pub mod prove;
mod render;
pub mod study;
#[cfg(feature = "cli")]
pub mod suggest;

pub use check::{Checked, Verdict, check, program};
#[cfg(feature = "cli")]
pub use configuration::Configuration;
pub use explain::{Entry, Explanation, Site, explain, explain_equality};
pub use input::{decode, is_bitcode, read, read_for};
pub use optimize::{
    Options, Progress, Report, STACK_BYTES, Statistics, Threads, optimize, optimize_with, optimize_with_progress,
};
pub use output::{Format, emit};
pub use render::{render, render_fault};
pub use warpsat_exec as exec;
pub use warpsat_ir::{self as ir, BlockShape, Diagnostic, Module, Target};
pub use warpsat_read::limits;

/// Rewrite rules, for [`Options::rules`]. `docs/rules.md` describes their language.
///
/// ```
/// use warpsat::rules::{Rule, Rules};
///
/// let own = Rule::parse("mine", "(rule mirror (ctpop (bitreverse ?x)) => (ctpop ?x))")?;
/// let rules = Rules::select(&own, &[], &["floats".into()])?;
/// let options = warpsat::Options { rules: Some(rules.into()), ..Default::default() };
/// assert_eq!(&*options.rules().all()[0].name, "mirror");
/// # Ok::<(), warpsat::Diagnostic>(())
/// ```
pub mod rules {
    pub use warpsat_rewrites::language::*;
    pub use warpsat_rewrites::{Scheduler, Stop, Work};
}

/// Extractors and cost models, for [`Options::extractor`] and [`Options::costs`]. `examples/own_extractor.rs` and
/// `examples/own_cost_model.rs` write one of each.
pub mod extraction {
    #[cfg(feature = "cli")]
    pub use warpsat_extract::Ilp;
    pub use warpsat_extract::{
        Class, CostModel, CostTable, Costs, Extractor, Form, Problem, Refinement, Selection, Timing, Tree,
    };
}
