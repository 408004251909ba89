//! Keeping loads in flight: a loop runs its iterations in batches, with no exit test inside a batch, so that all of a
//! batch's loads can be issued together and neighbours can be wide. The original loop runs what is left over.

use super::gate::{Gate, MAX_GROUPS, WIDEST, jump_in, offset_by, redirect};
use super::guard::{candidates, expected_iterations, loop_length};
use super::terms::Term;
use super::{Cost, MAX_VERSIONS, Machine};
use crate::ssa::Twins;
use warpsat_egraph::{Across, Oracle};
use warpsat_ir::analysis::LoopView;
use warpsat_ir::effects::{Reach, Spaces};
use warpsat_ir::{Axis, Block, Body, Copies, Flags, Index, Inst, Map, Op, Opcode, Set, Type, Value};

/// The registers for a batch's loads in a loop that has no stores and is likely to be long.
const DEEP_REGISTERS: u64 = 32;
/// And in any other loop. These fit beside the rest in the 32 registers that give full occupancy.
const SHALLOW_REGISTERS: u64 = 16;
const MAX_FACTOR: u64 = 8;
/// How far into an address `tid.x` is looked for.
const MAX_DEPTH: u32 = 12;
/// The largest batch, in instructions.
const MAX_BATCH: u64 = 640;

pub struct BatchPlan {
    /// Which of the header's edges comes from outside.
    entry_edge: usize,
    header: Block,
    gate: Gate,
    factor: u64,
    /// How many batches run, as an `i32`, and whether iterations are left after them.
    rounds: Term,
    has_rest: Term,
    /// The groups that are written at a step that is not constant, and that the test shows to clear their extent.
    striding: Vec<usize>,
    /// How many registers a batch's loads take.
    pub registers: u64,
}

impl BatchPlan {
    pub fn header(&self) -> Block {
        self.header
    }

    /// Whether the loads need more registers than `ptxas` takes unasked.
    pub fn is_deep(&self) -> bool {
        self.registers > SHALLOW_REGISTERS
    }
}

/// Plans batches for the innermost loops of one block. `promoted` are the headers of guarded loops.
pub fn plan_batches(oracle: Oracle, machine: &Machine, cost: Cost, promoted: &[Block]) -> Vec<BatchPlan> {
    let body = oracle.body;
    let plan = |(view, preheader): (LoopView, Block)| {
        let the_loop = &view.flow.loops[view.id];
        let &[header, latch] = &the_loop.blocks[..] else { return None };
        let branch = &body[body.terminator(header)];
        let stays_rolled = machine.rolled_loops.closed_by(branch);
        if body[latch].insts.len() > 1 || branch.op != Op::Branch || stays_rolled {
            return None;
        }
        // An inner loop that needed no guard is most often a short one, such as over a filter's taps.
        let is_long = || {
            let gate = Gate::for_loop(view);
            gate.count.as_ref().and_then(|count| gate.terms.constant(count.last)) >= Some(2 * MAX_FACTOR as i64)
        };
        (the_loop.parent.is_none() || promoted.contains(&header) || is_long())
            .then(|| plan(oracle, view, preheader, cost))?
    };
    candidates(oracle).filter_map(plan).take(MAX_VERSIONS).collect()
}

/// The distance between neighbouring lanes' values, as far as `tid.x` shows it. Lanes that are a few bytes apart
/// cannot all be aligned.
fn lane_stride(view: LoopView, value: Value, depth: u32) -> i64 {
    let inst = &view.body[value];
    let of = |value| if depth == 0 { 0 } else { lane_stride(view, value, depth - 1) };
    let constant = |value| view.body.signed(value).unwrap_or(0);
    match (inst.op, &inst.args[..]) {
        (Op::Index(Index::ThreadId, Axis::X), _) => 1,
        (Op::PtrAdd { scale }, &[base, index]) => of(base).wrapping_add(of(index).wrapping_mul(scale as i64)),
        (Op::Math(Opcode::Add), &[a, b]) => of(a).wrapping_add(of(b)),
        (Op::Math(Opcode::Mul), &[a, b]) => of(a).wrapping_mul(constant(b)),
        (Op::Math(Opcode::Shl), &[a, b]) => view.body.signed(b).map_or(0, |by| of(a).wrapping_shl(by as u32)),
        (Op::Math(Opcode::SExt | Opcode::ZExt | Opcode::Freeze), &[a]) => of(a),
        (Op::Phi, _) => view.counter(value).map_or(0, |counter| of(counter.start)),
        _ => 0,
    }
}

fn plan(oracle: Oracle, view: LoopView, preheader: Block, cost: Cost) -> Option<BatchPlan> {
    let (body, module) = (oracle.body, oracle.facts.context.effects.module);
    let size = |access| module.store_size(oracle.accessed_type(access));
    let is_global = |access| oracle.origin(oracle.accessed(access)).spaces.contains(Spaces::GLOBAL);
    let mut gate = Gate::for_loop(view);
    let accesses = gate.follow_all(oracle, view);
    let writes: Vec<_> =
        accesses.iter().copied().filter(|entry| oracle.effects(entry.0).writes != Reach::Nothing).collect();

    // A load can join the batch if every write is apart from it, or can be tested to be.
    let (mut registers, mut pairs, mut striding) = (0, Set::default(), Vec::new());
    for &(load, own) in accesses.iter().filter(|entry| body[entry.0].op.is_plain_load() && is_global(entry.0)) {
        let clobbers = writes
            .iter()
            .filter(|write| oracle.writes_miss(write.0, oracle.accessed(load), Across::CodeBelow(preheader)).is_err());
        let tests: Option<Vec<(usize, usize)>> = clobbers
            .map(|write| own.zip(write.1).filter(|&(a, b)| gate.common_space(oracle, a, b).is_some()))
            .collect();
        let Some(tests) = tests.filter(|tests| !tests.iter().any(|&(a, b)| a == b && gate.constant_step(a) == Some(0)))
        else {
            continue;
        };
        registers += size(load).div_ceil(4);
        pairs.extend(tests.iter().copied().filter(|(a, b)| a != b));
        striding.extend(tests.iter().filter(|&&(a, b)| a == b && gate.constant_step(a).is_none()).map(|pair| pair.0));
    }
    striding.sort_unstable();
    striding.dedup();

    let stores_globally = writes.iter().any(|write| body[write.0].op.access().is_none() || is_global(write.0));
    let length = loop_length(view) as u64;
    let spare_groups =
        (MAX_GROUPS - gate.groups.len()).checked_div(striding.len()).map_or(MAX_FACTOR, |each| each as u64);
    let room = if stores_globally { SHALLOW_REGISTERS } else { DEEP_REGISTERS }.checked_div(registers)?;
    let factor = 1
        << room
            .min(MAX_FACTOR)
            .min(MAX_BATCH / length)
            .min(spare_groups)
            .min(expected_iterations(oracle, view) / 2)
            .checked_ilog2()?;

    let is_dense = |index: usize| {
        let group = &gate.groups[index];
        let step = gate.constant_step(index).filter(|&step| step != 0 && step * factor as i64 % WIDEST == 0);
        let offsets: Set<i64> = (0..factor as i64)
            .flat_map(|copy| group.members.iter().map(move |member| member.1 + copy * step.unwrap_or(0)))
            .collect();
        let gains = |&(access, offset): &(Value, i64)| {
            let is_narrow =
                body[access].op.access().is_some_and(|known| known.is_plain() && known.align.bytes() < WIDEST as u64);
            is_narrow
                && is_global(access)
                && size(access) < WIDEST as u64
                && [1, -1].iter().any(|side| offsets.contains(&(offset + side * size(access) as i64)))
        };
        step.is_some()
            && lane_stride(view, body[group.members[0].0].args[0], MAX_DEPTH) % WIDEST == 0
            && group.members.iter().all(gains)
    };
    let dense: Vec<usize> = (0..gate.groups.len()).filter(|&index| is_dense(index)).collect();
    if factor == 1 && dense.is_empty() && pairs.is_empty() {
        return None;
    }

    let mut pairs: Vec<_> = pairs.into_iter().collect();
    pairs.sort_unstable();
    pairs.into_iter().try_for_each(|(a, b)| gate.require_apart(oracle, a, b))?;
    dense.into_iter().for_each(|group| gate.require_aligned(body, group));
    (0..gate.groups.len()).for_each(|group| gate.require_linear(group));
    for &group in &striding {
        // A step of at least the extent, and too small to wrap within a batch.
        let (extent, step) = (gate.groups[group].extent.clone(), gate.groups[group].step);
        let beyond = gate.terms.with(Opcode::Sub, step, extent.end - extent.start);
        gate.require(Opcode::Ult, beyond, 1 << 28);
    }
    let last = gate.require_end()?;
    gate.require(Opcode::Uge, last, factor as i64 - 1);
    gate.require_repeats((factor / 2).max(1));
    let last = gate.terms.cast(Opcode::Trunc, last, Type::I32);
    let count = gate.terms.with(Opcode::Add, last, 1);
    let (rounds, rest) = (
        gate.terms.with(Opcode::LShr, count, factor.ilog2().into()),
        gate.terms.with(Opcode::And, count, factor as i64 - 1),
    );
    let has_rest = gate.terms.with(Opcode::Ne, rest, 0);
    gate.close(cost)?;
    let header = view.flow.loops[view.id].header;
    Some(BatchPlan {
        entry_edge: body.edge(preheader, header),
        header,
        gate,
        factor,
        rounds,
        has_rest,
        striding,
        registers: registers * factor,
    })
}

pub(super) fn add_batch(body: &mut Body, machine: &Machine, plan: &BatchPlan) -> Twins {
    let (gate, header, entry_edge) = (&plan.gate, plan.header, plan.entry_edge);
    let site = Inst { notes: None, ..body[body.terminator(header)].clone() };
    let latch = body[header].preds[1 - entry_edge];
    let exit = body[header].succs[usize::from(body[header].succs[0] == latch)];
    let phis = body.phis(header).to_vec();
    let work = body[header].insts[phis.len()..body[header].insts.len() - 1].to_vec();
    // Rows of a matrix may differ in their alignment.
    let voters = gate.groups.iter().any(|group| group.is_aligned).then_some(machine);
    let (arms, mut emitter) = gate.open(body, body[header].preds[entry_edge], &site, voters);
    let firsts: Vec<Value> = gate.groups.iter().map(|group| gate.first_pointer(body, &mut emitter, group)).collect();
    let steps: Vec<Value> = gate.groups.iter().map(|group| emitter.value(body, group.step)).collect();
    let [rounds, has_rest] = [plan.rounds, plan.has_rest].map(|term| emitter.value(body, term));

    let (batch, done) = (body.add_block(Some("batch".into())), body.add_block(None));
    body.terminate(arms.fast, Inst::new(Op::Jump, Type::Void, &[]).at(&site), &[batch]);
    emitter.block = batch;
    let carry = |body: &mut Body, first: Value| emitter.push(body, Inst::new(Op::Phi, body[first].ty, &[first]));
    let carried: Vec<Value> = phis.iter().map(|&phi| carry(body, body[phi].args[entry_edge])).collect();
    let bases: Vec<Value> = firsts.iter().map(|&first| carry(body, first)).collect();
    let left = carry(body, rounds);
    // Inside the loop, so that the facts about one batch say nothing about the next.
    let guard = emitter.push(body, Inst::new(Op::Guard, Type::Void, &[]));

    let (mut copies, mut incoming, mut pointers) = (Copies::default(), carried.clone(), bases.clone());
    for copy in 0..plan.factor {
        let mut targets = Map::default();
        for (index, group) in gate.groups.iter().enumerate() {
            let (number, apart) = plan.facts(index, copy);
            let given = Inst::new(
                Op::Given { group: number, apart, counted: false },
                body[pointers[index]].ty,
                &[guard, pointers[index]],
            );
            let (given, travelled) =
                (emitter.push(body, given), gate.constant_step(index).unwrap_or(0).wrapping_mul(copy as i64));
            targets.extend(
                group
                    .members
                    .iter()
                    .map(|&(access, offset)| (access, (given, offset.wrapping_add(travelled), group.is_aligned))),
            );
            if gate.constant_step(index).is_none() {
                pointers[index] = emitter.push(body, offset_by(body, pointers[index], steps[index]));
            }
        }
        phis.iter().zip(&incoming).for_each(|(&phi, &value)| copies.insert(phi, value));
        for &original in &work {
            let inst = Inst {
                args: body[original].args.iter().map(|&arg| copies.value(arg)).collect(),
                ..body[original].clone()
            };
            let value = body.values.push(inst);
            // Alias scopes that are declared in the loop hold within one iteration only.
            body[value].drop_local_promises();
            if let Some(&(given, offset, is_aligned)) = targets.get(&original) {
                let address = redirect(body, value, given, offset, is_aligned.then_some(offset));
                body[batch].insts.push(address);
            }
            body[batch].insts.push(value);
            copies.insert(original, value);
        }
        incoming = phis.iter().map(|&phi| copies.value(body[phi].args[1 - entry_edge])).collect();
    }
    for (index, pointer) in pointers.iter_mut().enumerate() {
        if let Some(step) = gate.constant_step(index) {
            let travelled = body.int(Type::I64, step.wrapping_mul(plan.factor as i64));
            *pointer = emitter.push(body, offset_by(body, *pointer, travelled));
        }
    }
    let (minus_one, zero) = (body.int(Type::I32, -1), body.int(Type::I32, 0));
    let fewer = emitter.push(body, Inst::new(Opcode::Add, Type::I32, &[left, minus_one]));
    let more = emitter.push(body, Inst::new(Opcode::Ne, Type::BOOL, &[fewer, zero]));
    let around = carried.iter().chain(&bases).chain([&left]).zip(incoming.iter().chain(&pointers).chain([&fewer]));
    around.for_each(|(&phi, &next)| body[phi].args.push(next));
    let branch = |condition| Inst::new(Op::Branch, Type::Void, &[condition]).at(&site);
    body.terminate(batch, branch(more), &[batch, done]);
    body.terminate(done, branch(has_rest), &[arms.slow, exit]);

    for (&phi, &next) in phis.iter().zip(&incoming) {
        let mut args = vec![body[phi].args[entry_edge]; body[arms.slow].preds.len() - 1];
        args.push(next);
        body[phi].args[entry_edge] = body.push(arms.slow, Inst::new(Op::Phi, body[phi].ty, &args).at(&site));
    }
    jump_in(body, arms.slow, header, entry_edge, &site);
    if !gate.groups.iter().any(|group| group.is_aligned || group.apart != 0) {
        // Nothing but a short count sends a thread to the original loop.
        let branch = body.terminator(header);
        body[branch].flags |= Flags::ROLLED;
    }
    copies.insert_block(header, done);
    Twins { blocks: vec![header], copies }
}

impl BatchPlan {
    /// The number of a group in one copy of the loop's body, and the numbers that it is apart from.
    fn facts(&self, group: usize, copy: u64) -> (u8, u64) {
        let all = |group: usize| match self.striding.iter().position(|&striding| striding == group) {
            Some(position) => {
                ((1 << self.factor) - 1) << (self.gate.groups.len() as u64 + position as u64 * self.factor)
            }
            None => 1u64 << group,
        };
        let others = (0..self.gate.groups.len())
            .filter(|other| self.gate.groups[group].apart >> other & 1 == 1)
            .fold(0, |bits, other| bits | all(other));
        let number = all(group).trailing_zeros() + if self.striding.contains(&group) { copy as u32 } else { 0 };
        (number as u8, others | all(group) & !(1 << number))
    }
}
