//! The operations that the inline asm of an NVPTX module stands for, where the IR has all of them.

use super::lift::{self, AsmOperand};
use super::{Tokens, Unit};
use crate::type_table::TypeTable;
use warpsat_ir::{Asm, AsmId, Body, Function, Inst, Module, Op, Opcode, Scalar, Shape, Type, Vendor, register_bits};

/// Fills in [`Module::asm_bodies`].
///
/// An asm that says that it has side effects, or clobbers memory, has to run as it is. Triton says the first of every
/// access, and writes `.volatile` where it means it.
pub fn lift_inline_asm(module: &mut Module) {
    if module.vendor != Vendor::Nvidia || module.asms.is_empty() {
        return;
    }
    let is_from_triton = module.source_name.as_deref() == Some("LLVMDialectModule")
        && (module.variables.values().any(|variable| &*variable.symbol.name == "global_smem")
            || module.metadata.nodes.iter().any(|node| node.1.contains("producer: \"triton\"")));
    let mut calls: Vec<(AsmId, Vec<Type>)> = Vec::new();
    for body in module.functions.values().filter_map(|function| function.body.as_ref()) {
        for inst in body.insts().map(|(_, value)| &body[value]) {
            if let Op::Asm(id) = inst.op
                && (is_from_triton || !module.asms[id].side_effect)
            {
                calls.push((id, inst.args.iter().map(|&arg| body[arg].ty).chain([inst.ty]).collect()));
            }
        }
    }
    calls.sort_unstable();
    calls.dedup();
    // Where LLVM IR divides by zero it is undefined, and a function's mode can flush what the asm would keep.
    let has_mode = |function: &Function| {
        function
            .attributes
            .0
            .iter()
            .any(|attribute| attribute.name().starts_with("denormal") || attribute.name() == "nvptx-f32ftz")
    };
    let has_mode = module.functions.values().any(has_mode);
    let would_differ = |inst: &Inst| match inst.op {
        Op::Math(Opcode::FpExt | Opcode::FpTrunc) => has_mode,
        Op::Math(opcode) => {
            opcode.may_fault() || has_mode && matches!(opcode.shape(), Shape::Float(_) | Shape::FloatCompare)
        }
        _ => false,
    };
    let mut types = TypeTable::of(module);
    for (id, signature) in calls {
        if let Some(body) = lift(module, &mut types, &module.asms[id].clone(), &signature)
            && !body.values.values().any(would_differ)
        {
            module.asm_bodies.insert((id, signature), body);
        }
    }
}

fn lift(module: &mut Module, types: &mut TypeTable, asm: &Asm, signature: &[Type]) -> Option<Body> {
    let (&result, inputs) = signature.split_last()?;
    let constraints: Vec<&str> = asm.constraints.split(',').filter(|constraint| !constraint.is_empty()).collect();
    let names: Vec<String> = (0..constraints.len()).map(|number| format!("${number}")).collect();
    let is_plain = |ty: Type| {
        matches!(ty, Type::Ptr(_))
            || matches!(ty.lane(), Some(Scalar::Int(_) | Scalar::Float(_))) && module.store_size(ty) <= 8
    };
    let (mut operands, mut input) = (Vec::<AsmOperand>::new(), 0);
    for (constraint, name) in constraints.into_iter().zip(&names) {
        if let Ok(tied) = constraint.parse::<usize>() {
            operands.get_mut(tied)?.input = Some(input);
            input += 1;
            continue;
        }
        let letter = Some(constraint.trim_start_matches(['=', '&'])).filter(|letter| letter.len() == 1)?;
        let mut operand = AsmOperand { name, bits: register_bits(letter)?, input: None, output: None };
        if constraint.starts_with('=') {
            operand.output =
                Some(module.field(result, operands.len() as u64).unwrap_or(result)).filter(|&ty| is_plain(ty));
            operand.output?;
        } else {
            operand.input = Some(input);
            input += 1;
        }
        operands.push(operand);
    }
    (input == inputs.len() && inputs.iter().all(|&ty| is_plain(ty)) && !asm.text.contains("$$")).then_some(())?;
    let text = format!("{{{}\n}}", asm.text);
    let mut tokens = Tokens::new(&text).ok().filter(|tokens| tokens.kind_at(tokens.after(0)) == super::Kind::End)?;
    lift::inline_asm(&mut tokens, &mut Unit::new(module, types), &operands, inputs, result)
}
