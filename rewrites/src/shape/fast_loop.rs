//! Building the fast version of a loop, as a [`GuardPlan`] describes it.

use super::gate::{jump_in, offset_by, redirect};
use super::guard::GuardPlan;
use super::terms::Emitter;
use super::walk::Rows;
use crate::twins::{Twins, join_twins};
use warpsat_ir::ssa::{Joins, Variable};
use warpsat_ir::{Block, Body, Flags, Inst, Map, Op, Opcode, Replacements, Type, Value};

/// A word of memory whose loads take what the loop last stored, once it has stored anything.
struct Shadowed {
    /// The block before the fast loop.
    entry: Block,
    /// Where the word is read until then. It claims to be apart from the stores, which holds whenever it matters.
    first: Value,
    accesses: Vec<Value>,
    /// For those of its loads that stand for a gather: what that has read, to take in the place of `first`.
    gathered: Map<Value, Value>,
}

/// Carries out the plans, which were all made for the body as it is. Gives the headers of the fast innermost loops.
pub fn add_guards(body: &mut Body, plans: &[GuardPlan]) -> Vec<Block> {
    let (mut replacements, mut shadowed) = (Replacements::default(), Vec::new());
    let twins: Vec<Twins> = plans.iter().map(|plan| add_guard(body, plan, &mut replacements, &mut shadowed)).collect();
    join_twins(body, &twins);
    if !shadowed.is_empty() {
        let joins = Joins::new(body);
        for (plan, word) in &shadowed {
            let twins = &twins[plans.iter().position(|known| known.header() == *plan).expect("the word's own plan")];
            shadow(body, &joins, twins, word, &mut replacements);
        }
    }
    body.replace(&replacements);
    let headers =
        |(plan, twins): (&GuardPlan, &Twins)| Vec::from_iter(plan.headers.iter().map(|&h| twins.copies.block(h)));
    plans.iter().zip(&twins).flat_map(headers).collect()
}

fn add_guard(
    body: &mut Body,
    plan: &GuardPlan,
    replacements: &mut Replacements,
    shadowed: &mut Vec<(Block, Shadowed)>,
) -> Twins {
    let (gate, header, entry_edge) = (&plan.gate, plan.header(), body.edge(plan.preheader, plan.header()));
    let site = Inst { notes: None, ..body[body.terminator(body[header].preds[1 - entry_edge])].clone() };
    let twins = Twins::new(body, plan.blocks.clone());
    let fast_header = twins.copies.block(header);
    let (arms, mut emitter) = gate.open(body, plan.preheader, &site, None);
    let guard = emitter.push(body, Inst::new(Op::Guard, Type::Void, &[]));
    let apart = plan.apart();
    let given = |body: &mut Body, number: usize, pointer: Value| {
        let op = Op::Given { group: number as u8, apart: apart[number], counted: plan.counted };
        body.values.push(Inst::new(op, body[pointer].ty, &[guard, pointer]).at(&site))
    };

    for (number, group) in gate.groups.iter().enumerate().filter(|(_, group)| group.is_tested) {
        let members = group.members.iter().map(|&(access, position)| (twins.copies.value(access), position));
        if group.spread.is_some() {
            for (access, _) in members {
                body[access].args[0] = given(body, number, body[access].args[0]);
                twins.insert_before(body, access, vec![body[access].args[0]]);
            }
            continue;
        }
        // The test has shown that the address advances evenly, so one pointer can walk it.
        let first = gate.first_pointer(body, &mut emitter, group);
        let (unit, stands) = (emitter.value(body, group.walk.unit), gate.constant_step(number) == Some(0));
        let pointer = if stands {
            first
        } else {
            walking_pointer(body, &emitter, (fast_header, entry_edge), first, (unit, group.walk.stride))
        };
        let mut added = vec![given(body, number, pointer)];
        let mut rows = Rows::new(added[0], unit);
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|member| member.1.row * group.walk.stride.signum());
        for (access, position) in members {
            let row = rows.go_to(body, position.row, &site, &mut added);
            added.push(redirect(body, access, row, position.offset, None));
        }
        // What stands still is defined before the loop, so that it can leave all loops of a nest.
        let (block, at) =
            if stands { (arms.fast, body[arms.fast].insts.len()) } else { (fast_header, body.phis(fast_header).len()) };
        body[block].insts.splice(at..at, added);
        for (index, word) in plan.shadowed.iter().enumerate().filter(|entry| entry.1.group == number) {
            let (unshadowed, offset) =
                (given(body, plan.shadow_number(index), first), body.int(Type::I64, word.offset));
            body[arms.fast].insts.push(unshadowed);
            let first = emitter.push(body, offset_by(body, unshadowed, offset));
            let accesses = word.accesses.iter().map(|&access| twins.copies.value(access)).collect();
            shadowed.push((header, Shadowed { entry: arms.fast, first, accesses, gathered: Map::default() }));
        }
    }
    for (number, (load, stores)) in (gate.groups.len()..).zip(&plan.gathers) {
        let load = twins.copies.value(*load);
        let apart = given(body, number, body[load].args[0]);
        replacements.insert(load, compare_gather(body, &twins, load, apart, stores, shadowed));
    }
    for &block in &plan.blocks {
        let branch = body.terminator(block);
        body[branch].flags |= Flags::ROLLED;
    }
    plan.divisions.apply(body, &mut emitter, &twins, replacements);
    jump_in(body, arms.fast, fast_header, entry_edge, &site);
    jump_in(body, arms.slow, header, entry_edge, &site);
    twins
}

/// A phi of a loop's header that starts at `first`, and goes on by `stride` units.
fn walking_pointer(
    body: &mut Body,
    emitter: &Emitter,
    (header, entry_edge): (Block, usize),
    first: Value,
    (unit, stride): (Value, i64),
) -> Value {
    let stride = body.int(Type::I64, stride);
    let step = emitter.push(body, Inst::new(Opcode::Mul, Type::I64, &[unit, stride]));
    let pointer = body.insert_at_start(header, Inst::new(Op::Phi, body[first].ty, &[first; 2]).at(&body[step]));
    let latch = body[header].preds[1 - entry_edge];
    // A latch that only jumps would cost a branch, so the step goes before the loop's test.
    let at = if let (1, &[only]) = (body[latch].insts.len(), &body[latch].preds[..]) { only } else { latch };
    body[pointer].args[1 - entry_edge] =
        body.insert_before_terminator(at, offset_by(body, pointer, step).at(&body[step]));
    pointer
}

/// Lets a word's stores leave a loop before which the word cannot be loaded, since the loop may never touch it.
fn shadow(body: &mut Body, joins: &Joins, twins: &Twins, word: &Shadowed, replacements: &mut Replacements) {
    let is_store = |body: &Body, access: Value| body[access].op.is_plain_store();
    let Some(&load) = word.accesses.iter().find(|&&access| !is_store(body, access)) else { return };
    let (ty, yes) = (body[load].ty, body.int(Type::BOOL, 1));
    let (mut last, mut has_stored) = (Variable::new(joins, ty), Variable::new(joins, Type::BOOL));
    last.define(word.entry, body.poison(ty));
    has_stored.define(word.entry, body.int(Type::BOOL, 0));
    let mut loads = Vec::new();
    for block in twins.blocks.iter().map(|&block| twins.copies.block(block)) {
        let mut stored = None;
        for &access in body[block].insts.iter().filter(|value| word.accesses.contains(value)) {
            if is_store(body, access) {
                last.define(block, *stored.insert(body[access].args[1]));
                has_stored.define(block, yes);
            } else {
                loads.push((block, access, stored));
            }
        }
    }
    for (block, load, stored) in loads {
        let value = stored.unwrap_or_else(|| {
            let (model, choice) = (body[load].clone(), [has_stored.at_top(body, block), last.at_top(body, block)]);
            let first = match word.gathered.get(&load) {
                Some(&gathered) => Inst::new(Opcode::Bitcast, ty, &[gathered]),
                None => Inst::new(model.op, ty, &[word.first]),
            };
            let first = body.values.push(first.at(&model));
            let value = body.values.push(Inst::new(Opcode::Select, ty, &[choice[0], choice[1], first]).at(&model));
            twins.insert_before(body, load, vec![first, value]);
            value
        });
        replacements.insert(load, value);
    }
}

/// Reads a gathered word through `apart`, which claims to be apart from the stores. Where that is false, the word is
/// not used: the value comes from the store's own address, which the rules then keep in a register.
fn compare_gather(
    body: &mut Body,
    twins: &Twins,
    load: Value,
    apart: Value,
    stores: &[Value],
    shadowed: &mut [(Block, Shadowed)],
) -> Value {
    let model = body[load].clone();
    let mut added = vec![apart];
    let mut add = |body: &mut Body, inst: Inst| *added.push_mut(body.values.push(inst.at(&model)));
    let mut value = add(body, Inst::new(model.op, model.ty, &[apart]));
    for store in stores.iter().map(|&store| twins.copies.value(store)) {
        let (access, address, ty) =
            (body[store].op.access().unwrap_or_default(), body[store].args[0], body[body[store].args[1]].ty);
        let word = add(body, Inst::new(Op::Load(access), ty, &[address]));
        let mut is_same = add(body, Inst::new(Opcode::Eq, Type::BOOL, &[model.args[0], address]));
        if let Some((_, shadow)) = shadowed.iter_mut().find(|entry| entry.1.accesses.contains(&store)) {
            shadow.accesses.push(word);
            shadow.gathered.insert(word, value);
            // The address of a store that never runs may be poison.
            is_same = add(body, Inst::new(Opcode::Freeze, Type::BOOL, &[is_same]));
        }
        let word = if ty == model.ty { word } else { add(body, Inst::new(Opcode::Bitcast, model.ty, &[word])) };
        value = add(body, Inst::new(Opcode::Select, model.ty, &[is_same, word, value]));
    }
    twins.insert_before(body, load, added);
    value
}
