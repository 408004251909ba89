//! The values that are constant in a kernel whose blocks have a required shape.

use crate::shape::split_offset;
use warpsat_ir::analysis::Context;
use warpsat_ir::{BlockShape, Body, Index, Module, Op, Replacements, Type, Value};

/// From this code object version on, the implicit arguments of an AMD kernel hold its block's sizes.
const SIZES_ARE_IMPLICIT_ARGUMENTS: i64 = 500;

pub(super) fn use_block_shape(context: Context, body: &mut Body) {
    let module = context.effects.module;
    let Some(sizes) = BlockShape::required_by(context.function, module).map(BlockShape::sizes) else { return };
    let constant = |value: Value| match body[value].op {
        Op::Index(Index::BlockDim, axis) => Some(sizes[axis as usize]),
        Op::Index(Index::ThreadId, axis) => (sizes[axis as usize] == 1).then_some(0),
        _ => loaded_axis(module, body, value).map(|axis| sizes[axis]),
    };
    let known: Vec<_> = body.insts().filter_map(|(_, value)| Some((value, constant(value)?))).collect();
    let mut replacements = Replacements::default();
    for (value, constant) in known {
        replacements.insert(value, body.int(body[value].ty, constant.into()));
    }
    body.replace(&replacements);
}

/// AMD code loads a block's size from three 16-bit fields of a record. Gives the axis that a load is for.
fn loaded_axis(module: &Module, body: &Body, value: Value) -> Option<usize> {
    let inst = Some(&body[value]).filter(|inst| inst.op.is_plain_load() && inst.ty == Type::I16)?;
    let (record, offset) = split_offset(body, inst.args[0]);
    let Op::Call(callee) = body[record].op else { return None };
    let version = module.metadata.flags.iter().find(|flag| &*flag.0 == "amdhsa_code_object_version");
    let first_field = match &*module.functions[callee].symbol.name {
        "llvm.amdgcn.dispatch.ptr" => 4,
        "llvm.amdgcn.implicitarg.ptr" if version?.1 >= SIZES_ARE_IMPLICIT_ARGUMENTS => 12,
        _ => return None,
    };
    [0, 2, 4].iter().position(|field| first_field + field == offset)
}
