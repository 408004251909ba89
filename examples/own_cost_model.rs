//! A cost model in Rust: a GPU on which a shift is slow. `cargo run --example own_cost_model` shows what it changes.

use std::sync::Arc;
use warpsat::extraction::{CostModel, CostTable};
use warpsat::ir::{Op, Opcode, Type, Vendor};
use warpsat::{Diagnostic, Format, Options};

const KERNEL: &str = "(warpsat 1) (kernel @scale ((%out ptr) (%x i32)) (store %out (mul %x 8)))";

#[derive(Debug)]
struct SlowShifts(CostTable);

impl CostModel for SlowShifts {
    fn operation(&self, vendor: Vendor, op: Op, ty: Type) -> f64 {
        let is_shift = matches!(op, Op::Math(Opcode::Shl | Opcode::LShr | Opcode::AShr));
        self.0.operation(vendor, op, ty) * if is_shift { 4.0 } else { 1.0 }
    }
}

fn optimized(options: &Options) -> Result<String, Diagnostic> {
    let (mut module, target) = warpsat::read_for(KERNEL, None)?;
    warpsat::optimize_with(&mut module, &target, options)?;
    warpsat::emit(&module, &target, Format::Sexpr)
}

pub fn main() -> Result<(), Diagnostic> {
    let usual = optimized(&Options::default())?;
    let own = optimized(&Options { costs: Some(Arc::new(SlowShifts(CostTable::default()))), ..Options::default() })?;
    println!("; With the built-in costs:\n{usual}\n; With slow shifts:\n{own}");
    assert!(usual.contains("(shl") && own.contains("(mul"));
    Ok(())
}
