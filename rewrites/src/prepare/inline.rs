//! Inlining small functions, and those that an unoptimized build left as calls.

use super::Prepared;
use cranelift_entity::SecondaryMap;
use std::rc::Rc;
use warpsat_ir::analysis::Context;
use warpsat_ir::effects::EffectTable;
use warpsat_ir::{Block, Body, Function, FunctionId, Inst, Map, Op, Replacements, Set, Type, Value};

/// An optimizing producer has already declined to inline anything larger.
const MAX_SMALL_CALLEE: usize = 48;
const MAX_UNOPTIMIZED_CALLEE: usize = 2000;
/// How many instructions inlining may add to one function.
const MAX_GROWTH: usize = 20_000;
/// Function attributes that change what instructions mean.
const MODES: &[&str] = &["denormal-fp-math", "denormal-fp-math-f32", "unsafe-fp-math", "target-features"];

/// Also puts the operations of an inline asm in its place, where the reader has found them.
pub(super) fn inline_calls(context: Context, body: &mut Body, done: &mut Prepared) {
    let module = context.effects.module;
    let mut sizes = Map::<FunctionId, Option<usize>>::default();
    // Each block comes with the functions that it was inlined from, so that recursion stays a call.
    let mut work: Vec<(Block, Rc<[FunctionId]>)> =
        body.order.iter().rev().map(|&block| (block, Rc::default())).collect();
    let is_slot = |&(_, value): &(Block, Value)| matches!(body[value].op, Op::Alloca { .. });
    let own_slots: Set<Value> =
        body.insts().filter(|entry| is_slot(entry) && entry.0 != body.entry()).map(|entry| entry.1).collect();
    let (mut replacements, mut budget) = (Replacements::default(), MAX_GROWTH);
    while let Some((block, within)) = work.pop() {
        // Going backwards, each split moves only the instructions up to the call that came before.
        for index in (0..body[block].insts.len()).rev() {
            let call = body[block].insts[index];
            if let Some(operations) = module.asm_body(body, &body[call]) {
                splice(context.effects, body, block, index, operations, &mut replacements);
                done.lifted_asms += 1;
                continue;
            }
            let Op::Call(id) = body[call].op else { continue };
            let size = *sizes.entry(id).or_insert_with(|| inlined_size(context, &module.functions[id]));
            let (Some(size), Some(callee)) = (size, &module.functions[id].body) else { continue };
            if size <= budget && !within.contains(&id) {
                let within: Rc<[FunctionId]> = within.iter().copied().chain([id]).collect();
                let blocks = splice(context.effects, body, block, index, callee, &mut replacements);
                work.extend(blocks.into_iter().map(|block| (block, within.clone())));
                budget -= size;
                done.inlined_calls += 1;
            }
        }
    }
    if done.inlined_calls + done.lifted_asms > 0 {
        body.replace_operands(&replacements);
        gather_allocas(body, &own_slots);
    }
}

/// Moves the fixed-size allocas to the entry, but for those that the input had elsewhere: they are new each time.
pub(super) fn gather_allocas(body: &mut Body, elsewhere: &Set<Value>) {
    let is_fixed = |&value: &Value| matches!(body[value].op, Op::Alloca { .. }) && body[value].args.is_empty();
    let slots: Vec<Value> =
        body.insts().map(|entry| entry.1).filter(|v| is_fixed(v) && !elsewhere.contains(v)).collect();
    let moved: Set<Value> = slots.iter().copied().collect();
    body.retain(|value| !moved.contains(&value));
    let entry = body.entry();
    body[entry].insts.splice(..0, slots);
}

/// The callee's size, if it is to be inlined.
fn inlined_size(context: Context, callee: &Function) -> Option<usize> {
    let (body, attributes) = (callee.body.as_ref()?, &callee.attributes);
    // At -O0 clang marks every function `noinline optnone`.
    let unoptimized = attributes.has("optnone");
    let limit = if unoptimized || attributes.has("alwaysinline") { MAX_UNOPTIMIZED_CALLEE } else { MAX_SMALL_CALLEE };
    let copies_argument = callee.params.iter().any(|param| param.attributes.has("byval"));
    let same_modes = MODES.iter().all(|mode| attributes.text(mode) == context.function.attributes.text(mode));
    let is_final = !callee.symbol.linkage.is_replaceable() && !std::ptr::eq(callee, context.function);
    if callee.kernel || callee.variadic || copies_argument || !same_modes || !is_final || attributes.has("noduplicate")
    {
        return None;
    }
    let mut size = 0;
    for (block, value) in body.insts() {
        let inst = &body[value];
        let must_stay = match inst.op {
            Op::Asm(_) if context.effects.module.asm_body(body, inst).is_some() => false,
            Op::Asm(_) | Op::Opaque(_) => context.effects.of(body, value).unique,
            Op::Alloca { .. } => block != body.entry() || !inst.args.is_empty(),
            // Calls from two arms reach the same barrier, and their copies would not.
            Op::Barrier => true,
            _ => inst.notes.as_ref().is_some_and(|notes| notes.call.tail.as_deref() == Some("musttail")),
        };
        size += usize::from(!matches!(inst.op, Op::Debug(_)));
        if must_stay || size > limit {
            return None;
        }
    }
    (unoptimized || !attributes.has("noinline")).then_some(size)
}

/// Puts a copy of `callee` in the place of the call at `index`, and gives the copied blocks.
pub(super) fn splice(
    effects: &EffectTable,
    body: &mut Body,
    block: Block,
    index: usize,
    callee: &Body,
    replacements: &mut Replacements,
) -> Vec<Block> {
    let rest = body.split_block(block, index + 1);
    let call = body[block].insts.pop().expect("the call is there");
    let site = body[call].clone();

    let mut blocks = SecondaryMap::<Block, Block>::new();
    let mut values = SecondaryMap::<Value, Option<Value>>::new();
    callee.params.iter().zip(&site.args).for_each(|(&param, &arg)| values[param] = Some(arg));
    for &from in &callee.order {
        blocks[from] = body.add_block(callee[from].name.clone());
        for &value in &callee[from].insts {
            // Debug records and alias scopes belong to the callee.
            let is_scope = match callee[value].op {
                op @ Op::Opaque(_) => effects.of_op(op).hint,
                op => matches!(op, Op::Debug(_)),
            };
            values[value] = (!is_scope).then(|| body.push(blocks[from], adopted(&callee[value], &site)));
        }
    }
    let mut results = Vec::new();
    for &from in &callee.order {
        let to = blocks[from];
        body[to].preds = callee[from].preds.iter().map(|&pred| blocks[pred]).collect();
        body[to].succs = callee[from].succs.iter().map(|&succ| blocks[succ]).collect();
        for value in body[to].insts.clone() {
            body[value].args =
                body[value].args.clone().into_iter().map(|arg| import(body, callee, &values, arg)).collect();
            if body[value].op == Op::Return {
                results.extend(std::mem::take(&mut body[value].args));
                body[value].op = Op::Jump;
                body[to].succs.push(rest);
                body[rest].preds.push(to);
            }
        }
    }
    body.terminate(block, Inst::new(Op::Jump, Type::Void, &[]).at(&site), &[blocks[callee.entry()]]);
    if site.ty != Type::Void {
        replacements.insert(call, body.insert_at_start(rest, Inst::new(Op::Phi, site.ty, &results).at(&site)));
    }
    callee.order.iter().map(|&from| blocks[from]).collect()
}

/// A callee's instruction as the caller's own.
fn adopted(inst: &Inst, site: &Inst) -> Inst {
    let span = if matches!(site.op, Op::Asm(_)) { site.span } else { inst.span };
    let mut copy = Inst { location: site.location, span, ..inst.clone() };
    copy.drop_local_promises();
    if let Some(notes) = &mut copy.notes {
        // `tail` promises not to touch the calling function's stack, which is now another one.
        std::sync::Arc::make_mut(notes).call.tail = None;
    }
    copy
}

fn import(body: &mut Body, callee: &Body, values: &SecondaryMap<Value, Option<Value>>, value: Value) -> Value {
    values[value].unwrap_or_else(|| {
        let parts: Vec<Value> = callee[value].args.iter().map(|&part| import(body, callee, values, part)).collect();
        body.constant(callee[value].op, callee[value].ty, &parts)
    })
}
