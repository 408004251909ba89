//! Optimizers with a detour through PTX. They test the PTX emitter and the PTX reader, and leave AMD kernels alone.

use crate::trial::{LLC_OPTIONS, optimizer};
use warpsat::ir::{Op, Ordering, Vendor};
use warpsat::{Format, Module, Report, Target};
use warpsat_amdsim::llvm;

/// Who writes the PTX that the optimizer gets.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Detour {
    /// Only the result goes through PTX
    After,
    /// warpsat writes the input as PTX too
    Own,
    /// llc does
    Llc,
}

impl Detour {
    /// A refusal panics, since every generated kernel has to go through.
    pub fn optimize(self, module: &mut Module) -> Vec<Report> {
        if module.vendor == Vendor::Amd {
            return Vec::new();
        }
        let by_llc = (matches!(self, Self::Llc) && !has_ordered_update(module)).then(|| {
            read(
                &llvm::compile("sm_90", &emit(module, Format::Llvm), &LLC_OPTIONS)
                    .unwrap_or_else(|error| panic!("{error}")),
            )
        });
        // `llc` takes the addresses of scalar parameters to choose between them, and such a function stays text.
        match by_llc.filter(|module| module.without_listing().is_ok()) {
            Some(read) => *module = read,
            None if matches!(self, Self::After) => {}
            None => *module = read(&emit(module, Format::Ptx)),
        }
        let reports = optimizer(module);
        *module = read(&emit(module, Format::Ptx));
        reports
    }
}

/// `llc` 22 writes every `atomicrmw` as relaxed.
fn has_ordered_update(module: &Module) -> bool {
    let mut insts = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.values.values());
    insts.any(|inst| matches!(inst.op, Op::Atomic(_, access) if access.sync.ordering != Ordering::Relaxed))
}

fn emit(module: &Module, format: Format) -> String {
    Target::choose(module, None)
        .and_then(|target| warpsat::emit(module, &target, format))
        .unwrap_or_else(|error| panic!("{error}"))
}

fn read(ptx: &str) -> Module {
    warpsat::read(ptx).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, "PTX", ptx)))
}
