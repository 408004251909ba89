//! Guarded versions of straight-line code, in which loads can go before stores and neighbours can be wide.

use super::gate::{Gate, WIDEST, jump_in, redirect};
use super::schedule::pure_cone;

use super::walk::Position;
use super::{Cost, MAX_VERSIONS, Machine, can_guard, split_offset};
use crate::twins::Twins;
use warpsat_egraph::{Across, Oracle};
use warpsat_ir::effects::{Reach, Spaces};
use warpsat_ir::{Block, Body, Inst, Map, Op, Set, Type, Value};

/// The longest run of instructions that is copied.
const MAX_RUN: usize = 400;
/// A guard has to save this many times what it costs, since it has no loop to pay for it.
const MIN_GAIN: f64 = 2.0;
/// A load that waits for a store waits for the load before it too. That costs about this many loads.
const STALL: f64 = 2.0;

pub struct StraightPlan {
    block: Block,
    /// The instructions that the test needs first, and then those that are copied.
    addresses: Vec<Value>,
    run: Vec<Value>,
    gate: Gate,
}

impl StraightPlan {
    pub fn first_access(&self) -> Value {
        self.run[0]
    }
}

/// Plans a guard for the longest run of each block outside loops, where it pays.
pub fn plan_straight_guards(oracle: Oracle, machine: &Machine, cost: Cost) -> Vec<StraightPlan> {
    let Oracle { body, facts, .. } = oracle;
    let plan = |&block: &Block| {
        let insts = &body[block].insts[body.phis(block).len()..body[block].insts.len() - 1];
        let is_access = |value: &Value| body[*value].op.access().is_some();
        let runs = insts.split(|&value| !can_guard(facts.context, body, value));
        let run = runs.max_by_key(|run| run.iter().copied().filter(is_access).count())?;
        let run = &run[run.iter().position(is_access)?..=run.iter().rposition(is_access)?];
        (run.len() <= MAX_RUN).then(|| plan(oracle, machine, block, run, cost))?
    };
    body.order
        .iter()
        .filter(|&&block| facts.flow.loops.innermost(block).is_none())
        .filter_map(plan)
        .take(MAX_VERSIONS)
        .collect()
}

fn plan(oracle: Oracle, machine: &Machine, block: Block, run: &[Value], cost: Cost) -> Option<StraightPlan> {
    let Oracle { body, graph, facts } = oracle;
    let inside: Set<Value> = run.iter().copied().collect();
    let mut gate = Gate::default();
    let zero = gate.terms.int(Type::I64, 0);
    let (mut groups, mut writes, mut saving) = (Map::<Value, usize>::default(), Vec::new(), 0.0);
    let load_cost = cost(Op::Load(Default::default()), Type::I32);
    for &value in run.iter().filter(|&&value| oracle.effects(value).touches_memory()) {
        let is_global =
            body[value].op.access().is_some() && oracle.origin(oracle.accessed(value)).spaces == Spaces::GLOBAL;
        if let Some((base, offset)) = is_global.then(|| split_offset(body, body[value].args[0]))
            && pure_cone(oracle, base, |value| inside.contains(&value)).is_some()
        {
            let stream = gate.standing(base, zero, offset);
            groups.extend(gate.join(oracle, value, stream, None).map(|group| (value, group)));
        }
    }
    // Only now are the groups' extents whole.
    for &value in run {
        if oracle.effects(value).writes != Reach::Nothing {
            writes.push(value);
        } else if let (Some(&own), true) = (groups.get(&value), body[value].op.is_plain_load()) {
            let clobbers = writes
                .iter()
                .filter(|&&write| oracle.writes_miss(write, oracle.accessed(value), Across::Nothing).is_err());
            let tests: Option<Vec<usize>> =
                clobbers.map(|write| groups.get(write).copied().filter(|&other| other != own)).collect();
            if let Some(tests) = tests.filter(|tests| !tests.is_empty()) {
                tests.into_iter().try_for_each(|other| gate.require_apart(oracle, own, other))?;
                // On AMD GPUs, a uniform load that no store precedes leaves the vector unit altogether.
                let turns_scalar = !machine.is_nvidia && matches!(body[gate.groups[own].base].op, Op::Param(_));
                saving += (STALL + f64::from(turns_scalar)) * load_cost;
            }
        }
    }
    for index in 0..gate.groups.len() {
        let group = &gate.groups[index];
        let size = |access| facts.context.effects.module.store_size(oracle.accessed_type(access)) as i64;
        let is_narrow = |access: Value| {
            body[access].op.access().is_some_and(|known| known.is_plain())
                && oracle.alignment(access).bytes() < machine.global_alignment(WIDEST)
        };
        let chunks: Set<(bool, i64)> = group
            .members
            .iter()
            .map(|&(access, at)| (body[access].op.is_plain_load(), at.offset.div_euclid(WIDEST)))
            .collect();
        let bytes: i64 = group.members.iter().map(|member| size(member.0)).sum();
        // All lanes agree on the alignment only if their addresses differ by multiples of it.
        let is_wide =
            oracle.strides_by(graph.class(group.base), WIDEST as u64) && 4 * bytes >= 3 * WIDEST * chunks.len() as i64;
        if is_wide && group.members.len() > chunks.len() && group.members.iter().all(|member| is_narrow(member.0)) {
            saving += (group.members.len() - chunks.len()) as f64 * load_cost;
            gate.require_aligned(oracle, index);
        }
    }
    gate.close(cost).filter(|&price| saving > MIN_GAIN * price.max(load_cost))?;
    let bases = gate.groups.iter().filter(|group| group.is_tested).map(|group| group.base);
    let needed: Set<Value> =
        bases.flat_map(|base| pure_cone(oracle, base, |value| inside.contains(&value))).flatten().collect();
    let (addresses, run) = run.iter().partition(|&value| needed.contains(value));
    Some(StraightPlan { block, addresses, run, gate })
}

pub(super) fn add_guard(body: &mut Body, plan: &StraightPlan) -> Twins {
    let (block, site) = (plan.block, body[plan.first_access()].clone());
    let jump = || Inst::new(Op::Jump, Type::Void, &[]).at(&site);
    let start =
        body[block].insts.iter().position(|&value| value == plan.first_access()).expect("the run is in its block");
    let rest = body.split_block(block, start + plan.addresses.len() + plan.run.len());
    body[block].insts.splice(start.., plan.addresses.iter().copied());
    let original = body.add_block(None);
    body[original].insts = plan.run.clone();
    body.terminate(block, jump(), &[original]);
    body.terminate(original, jump(), &[rest]);

    let twins = Twins::new(body, vec![original]);
    let (arms, emitter) = plan.gate.open(body, block, &site, None);
    let guard = emitter.push(body, Inst::new(Op::Guard, Type::Void, &[]));
    for (number, group) in (0..=u8::MAX).zip(&plan.gate.groups).filter(|(_, group)| group.is_tested) {
        let op = Op::Given { group: number, apart: group.apart, counted: false };
        let given = emitter.push(body, Inst::new(op, body[group.base].ty, &[guard, group.base]));
        for &(access, Position { offset, .. }) in &group.members {
            let address =
                redirect(body, twins.copies.value(access), given, offset, group.phase.map(|phase| phase + offset));
            body[arms.fast].insts.push(address);
        }
    }
    jump_in(body, arms.fast, twins.copies.block(original), 0, &site);
    jump_in(body, arms.slow, original, 0, &site);
    twins
}
