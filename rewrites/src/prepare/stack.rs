//! Keeping stack slots in registers.

use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use warpsat_ir::analysis::{Context, Dominators};
use warpsat_ir::ssa::{Joins, Variable};
use warpsat_ir::{Block, Body, Op, Opcode, Replacements, Set, Type, Value};

/// A pointer that is a known number of bytes into an alloca.
type Field = (Value, i64);
type Pointers = SecondaryMap<Value, Option<Field>>;

/// Promotes each alloca that is only loaded and stored, each byte always as part of the same type. Gives their number.
pub(super) fn promote_slots(context: Context, body: &mut Body) -> usize {
    if !body[body.entry()].insts.iter().any(|&value| matches!(body[value].op, Op::Alloca { .. })) {
        return 0;
    }
    let order = Dominators::new(body).order().to_vec();
    let insts: Vec<(Block, Value)> =
        order.iter().flat_map(|&block| body[block].insts.iter().map(move |&v| (block, v))).collect();
    let (pointers, mut types, mut kept) = survey(context, body, &insts);
    let ends = types
        .iter()
        .map(|(&(slot, offset), &ty)| (slot, offset.saturating_add_unsigned(context.effects.module.store_size(ty))));
    kept.extend(
        ends.zip(types.keys().skip(1)).filter(|(end, next)| end.0 == next.0 && end.1 > next.1).map(|(end, _)| end.0),
    );
    types.retain(|field, _| !kept.contains(&field.0));
    let promoted = |pointer: Value| pointers[pointer].filter(|field| !kept.contains(&field.0));
    let accessed = |body: &Body, value: Value| body[value].op.access().and_then(|_| promoted(body[value].args[0]));

    let joins = Joins::new(body);
    let mut variables: BTreeMap<Field, Variable> =
        types.into_iter().map(|(field, ty)| (field, Variable::new(&joins, ty))).collect();
    for &(block, value) in &insts {
        if let Some(variable) = accessed(body, value).and_then(|field| variables.get_mut(&field))
            && body[value].op.is_plain_store()
        {
            variable.define(block, body[value].args[1]);
        }
    }
    let mut replacements = Replacements::default();
    let mut latest = BTreeMap::<Field, (Block, Value)>::new();
    let mut gone = SecondaryMap::<Value, bool>::new();
    for &(block, value) in &insts {
        gone[value] = promoted(value).is_some() || body[value].args.iter().any(|&arg| promoted(arg).is_some());
        let Some((field, variable)) = accessed(body, value).and_then(|field| Some((field, variables.get_mut(&field)?)))
        else {
            continue;
        };
        match latest.get(&field) {
            _ if body[value].op.is_plain_store() => _ = latest.insert(field, (block, body[value].args[1])),
            Some(&(at, stored)) if at == block => replacements.insert(value, stored),
            _ => replacements.insert(value, variable.at_top(body, block)),
        }
    }
    body.retain(|value| !gone[value]);
    body.replace_operands(&replacements);
    insts.iter().filter(|&&(_, value)| gone[value] && matches!(body[value].op, Op::Alloca { .. })).count()
}

/// The pointers into allocas, the type that each field is accessed with, and the allocas that must stay.
fn survey(context: Context, body: &Body, insts: &[(Block, Value)]) -> (Pointers, BTreeMap<Field, Type>, Set<Value>) {
    let mut pointers = Pointers::new();
    for &(block, value) in insts {
        let inst = &body[value];
        pointers[value] = match (inst.op, &inst.args[..]) {
            (Op::Alloca { .. }, []) if block == body.entry() => Some((value, 0)),
            (Op::Math(Opcode::SpaceCast | Opcode::Bitcast), &[base]) if inst.ty.space().is_some() => pointers[base],
            (Op::PtrAdd { scale }, &[base, index]) => pointers[base].and_then(|(slot, offset)| {
                let offset = body.signed(index)?.checked_mul(scale.try_into().ok()?)?.checked_add(offset)?;
                i32::try_from(offset).is_ok().then_some((slot, offset))
            }),
            _ => None,
        };
    }
    let (mut types, mut kept) = (BTreeMap::new(), Set::default());
    for &(_, user) in insts.iter().filter(|entry| pointers[entry.1].is_none()) {
        let inst = &body[user];
        for (position, field) in
            inst.args.iter().enumerate().filter_map(|(position, &arg)| Some((position, pointers[arg]?)))
        {
            let mut agrees = |ty| *types.entry(field).or_insert(ty) == ty;
            let is_harmless = match inst.op {
                op if op.is_plain_load() => agrees(inst.ty),
                op if op.is_plain_store() => position == 0 && agrees(body[inst.args[1]].ty),
                Op::Call(callee) => context.effects.module.functions[callee].symbol.name.starts_with("llvm.lifetime."),
                op => matches!(op, Op::Debug(_)),
            };
            if !is_harmless {
                kept.insert(field.0);
            }
        }
    }
    (pointers, types, kept)
}
