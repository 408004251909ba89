//! Guarded versions of loops, in which loads, stores and atomics can leave the loop, and divisions are cheap.

use super::divide::Divisions;
use super::gate::{Gate, MAX_GROUPS, jump_in, offset_by, redirect};
use super::{Cost, MAX_VERSIONS, can_guard};
use crate::ssa::{Twins, join_twins};
use std::collections::BTreeSet;
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::{LoopId, LoopView};
use warpsat_ir::{Block, Body, Flags, Inst, Op, Opcode, Replacements, Set, Type, Value};

/// The largest loop that is copied, in instructions.
const MAX_LOOP: usize = 2000;
/// The number of iterations that a loop is taken to run, if nothing bounds it.
const TYPICAL_ITERATIONS: u64 = 64;
/// A loop that repeats this often always gets to take its test.
const MAX_PRETEST: f64 = 8.0;
/// How many promoted words one gathered address is compared with.
const MAX_COMPARISONS: usize = 2;

pub struct GuardPlan {
    preheader: Block,
    /// The header comes first.
    blocks: Vec<Block>,
    gate: Gate,
    /// Whether the test shows that the loop ends.
    counted: bool,
    /// Loads whose addresses have no range, each with the stores that it is compared with as the loop runs.
    gathers: Vec<(Value, Vec<Value>)>,
    divisions: Divisions,
}

impl GuardPlan {
    pub fn header(&self) -> Block {
        self.blocks[0]
    }
}

/// A loop's instructions, without debug info, which must not change what is optimized.
pub(super) fn loop_length(view: LoopView) -> usize {
    view.insts().filter(|&value| !matches!(view.body[value].op, Op::Debug(_))).count()
}

/// The innermost loops that can be copied, those that run most first.
pub(super) fn candidates(oracle: Oracle<'_>) -> impl Iterator<Item = (LoopView<'_>, Block)> {
    let Oracle { facts, body, .. } = oracle;
    let loops = &facts.flow.loops;
    let outer: Set<LoopId> = loops.ids().filter_map(|id| loops[id].parent).collect();
    let mut innermost: Vec<LoopId> = loops.ids().rev().filter(|id| !outer.contains(id) && !loops.irreducible).collect();
    let frequencies = loops.frequencies(body, &facts.flow.dominators);
    innermost.sort_by(|&a, &b| frequencies[loops[b].header].total_cmp(&frequencies[loops[a].header]));
    innermost.into_iter().filter_map(move |id| {
        let view = facts.view(body, id);
        let can_copy = loop_length(view) <= MAX_LOOP && view.insts().all(|value| can_guard(facts.context, body, value));
        loops.latch(body, id).filter(|_| can_copy).and(loops.preheader(body, id)).map(|preheader| (view, preheader))
    })
}

/// How many iterations to expect: few for the remainder of an unrolled loop, whose bound has few bits.
pub(super) fn expected_iterations(oracle: Oracle, view: LoopView) -> u64 {
    let Oracle { body, graph, .. } = oracle;
    let bounded = view.exit_tests().into_iter().filter_map(|exit| {
        let counter = [exit.tested].iter().chain(body[exit.tested].args.first()).find_map(|&phi| view.counter(phi))?;
        let step = body.signed(counter.step).filter(|&step| step > 0)?;
        body.signed(counter.start).filter(|&start| start >= 0)?;
        let bound = graph.data(graph.class(exit.bound)).bits;
        (bound.width > 0).then(|| bound.constant().unwrap_or(bound.max() / 2) / step as u64)
    });
    bounded.fold(TYPICAL_ITERATIONS, u64::min)
}

/// Plans a guard for each innermost loop where it saves more than it takes.
pub fn plan_guards(oracle: Oracle, cost: Cost) -> Vec<GuardPlan> {
    let plan = |(view, preheader)| {
        let mut gate = Gate::for_loop(view);
        let accesses = gate.follow_all(oracle, view);
        Planner { oracle, view, preheader, gate, accesses }.plan(cost)
    };
    candidates(oracle).filter_map(plan).take(MAX_VERSIONS).collect()
}

struct Planner<'a> {
    oracle: Oracle<'a>,
    view: LoopView<'a>,
    preheader: Block,
    gate: Gate,
    /// The loop's accesses to memory, each with its group if it has one.
    accesses: Vec<(Value, Option<usize>)>,
}

/// What keeps an access in its loop.
#[derive(Default)]
struct Obstacles {
    groups: BTreeSet<usize>,
    gathers: Vec<Value>,
}

impl Planner<'_> {
    fn runs_anyway(&self, value: Value) -> bool {
        let header = self.view.flow.loops[self.view.id].header;
        self.oracle.place(value).and_then(|place| self.oracle.runs_anyway(header, place)).is_ok()
    }

    /// Whether an access's address can be loaded before the loop.
    fn can_preload(&self, access: Value) -> bool {
        let (oracle, inst) = (self.oracle, &self.oracle.body[access]);
        let (pointer, align) = (oracle.graph.class(inst.args[0]), inst.op.access().unwrap_or_default().align);
        inst.op.is_plain_load() && self.runs_anyway(access)
            || oracle.is_safe_to_load(pointer, oracle.accessed_type(access), align, self.preheader).is_ok()
    }

    /// Whether a load reads either exactly the word that a store writes or none of it, and can take its value instead.
    fn can_compare(&self, store: Value, load: Value) -> bool {
        let (oracle, body) = (self.oracle, self.oracle.body);
        let size = oracle.facts.context.effects.module.store_size(body[load].ty);
        let is_natural = |access: Value| body[access].op.access().is_some_and(|access| access.align.bytes() >= size);
        body[store].op.is_plain_store()
            && body[load].op.is_plain_load()
            && body[load].ty == oracle.accessed_type(store)
            && body[body[load].args[0]].ty == body[body[store].args[0]].ty
            && size.is_power_of_two()
            && is_natural(store)
            && is_natural(load)
            && self.runs_anyway(store)
            && self.can_preload(store)
    }

    /// `None` if it takes more than a guard for the access to leave the loop.
    fn obstacles(&self, value: Value, own: usize) -> Option<Obstacles> {
        let (oracle, body) = (self.oracle, self.oracle.body);
        self.gate.constant_step(own).filter(|&step| step == 0)?;
        let (op, (_, across), footprint) = (body[value].op, oracle.steady_loop(value).ok()?, oracle.accessed(value));
        let is_plain = |value: Value| body[value].op.access().is_some_and(|access| access.is_plain());
        let is_twin_load = |&other: &Value| body[other].op.is_plain_load() && oracle.are_twins(value, other);
        let mut twin_loads = self.accesses.iter().map(|entry| entry.0).filter(is_twin_load);
        let can_leave = if is_plain(value) {
            twin_loads.clone().next().is_none() || twin_loads.any(|load| self.can_preload(load))
        } else {
            oracle.accumulates(value).and_then(|_| oracle.is_silent(self.view.id)).is_ok()
        };
        let mut obstacles = can_leave.then(Obstacles::default)?;
        for &(other, group) in self.accesses.iter().filter(|entry| entry.0 != value) {
            let reads_miss =
                op.is_plain_load() || oracle.misses(other, oracle.effects(other).reads, footprint, across).is_ok();
            // Plain accesses of the very same bytes are forwarded and merged.
            let is_harmless = if is_plain(value) {
                is_plain(other) && oracle.are_twins(value, other)
            } else {
                oracle.commute(value, other)
            };
            match group {
                _ if is_harmless || reads_miss && oracle.writes_miss(other, footprint, across).is_ok() => {}
                Some(group) => {
                    _ = obstacles
                        .groups
                        .insert(self.gate.common_space(oracle, own, group).filter(|_| group != own).and(Some(group))?)
                }
                None => obstacles.gathers.push(self.can_compare(value, other).then_some(other)?),
            }
        }
        Some(obstacles)
    }

    fn plan(mut self, cost: Cost) -> Option<GuardPlan> {
        let (oracle, body) = (self.oracle, self.oracle.body);
        let (mut saving, mut counted, mut gathers) = (0.0, false, Vec::<(Value, Vec<Value>)>::new());
        for (value, own) in self.accesses.clone().into_iter().filter_map(|(value, group)| Some((value, group?))) {
            let Some(obstacles) = self.obstacles(value, own) else { continue };
            // Atomics also need to know that the loop ends.
            let needs_end = matches!(body[value].op, Op::Atomic(..)) && !oracle.is_finite(self.view.id);
            let needs_count =
                needs_end || obstacles.groups.iter().any(|&group| self.gate.constant_step(group) != Some(0));
            if needs_count && self.gate.count.is_none()
                || !needs_end && obstacles.groups.is_empty() && obstacles.gathers.is_empty()
            {
                continue;
            }
            saving += cost(body[value].op, oracle.accessed_type(value));
            counted |= needs_end;
            self.gate.require_linear(own);
            obstacles.groups.into_iter().try_for_each(|other| self.gate.require_apart(oracle, own, other))?;
            for load in obstacles.gathers {
                let index = gathers.iter().position(|entry| entry.0 == load).unwrap_or_else(|| {
                    gathers.push((load, Vec::new()));
                    gathers.len() - 1
                });
                if !gathers[index].1.iter().any(|&store| oracle.are_twins(store, value)) {
                    gathers[index].1.push(value);
                    saving -= cost(Opcode::Select.into(), Type::I64);
                }
            }
        }
        let divisions = Divisions::plan(oracle, self.view, &mut self.gate);
        let (division_saving, setup) = divisions.balance(body, cost);
        if counted || !gathers.is_empty() {
            self.gate.require_end()?;
        }
        // A gather counts as apart from whole groups, so it has to be compared with all that they write.
        let is_complete = |stores: &[Value]| {
            let mut groups =
                self.gate.groups.iter().filter(|group| group.members.iter().any(|member| stores.contains(&member.0)));
            let is_compared = |access: Value| {
                body[access].op.is_plain_load() || stores.iter().any(|&store| oracle.are_twins(store, access))
            };
            stores.len() <= MAX_COMPARISONS
                && groups.all(|group| group.members.iter().all(|member| is_compared(member.0)))
        };
        let fits =
            gathers.iter().all(|entry| is_complete(&entry.1)) && gathers.len() + self.gate.groups.len() <= MAX_GROUPS;
        saving += division_saving;
        let price = self.gate.close(cost).filter(|_| fits && saving > 0.0)? + setup;
        if saving * (expected_iterations(oracle, self.view) as f64 - 1.0) <= price {
            return None;
        }
        self.gate.require_repeats((price / saving).clamp(1.0, MAX_PRETEST) as u64);
        let blocks = self.view.flow.loops[self.view.id].blocks.clone();
        Some(GuardPlan { preheader: self.preheader, blocks, gate: self.gate, counted, gathers, divisions })
    }
}

/// Carries out the plans, which were all made for the body as it is. Gives the headers of the fast loops.
pub fn add_guards(body: &mut Body, plans: &[GuardPlan]) -> Vec<Block> {
    let mut replacements = Replacements::default();
    let twins: Vec<Twins> = plans.iter().map(|plan| add_guard(body, plan, &mut replacements)).collect();
    join_twins(body, &twins);
    body.replace(&replacements);
    plans.iter().zip(&twins).map(|(plan, twins)| twins.copies.block(plan.header())).collect()
}

fn add_guard(body: &mut Body, plan: &GuardPlan, replacements: &mut Replacements) -> Twins {
    let (gate, header, entry_edge) = (&plan.gate, plan.header(), body.edge(plan.preheader, plan.header()));
    let site = body[body.terminator(header)].clone();
    let twins = Twins::new(body, plan.blocks.clone());
    let fast_header = twins.copies.block(header);
    let (arms, mut emitter) = gate.open(body, plan.preheader, &site, None);
    let guard = emitter.push(body, Inst::new(Op::Guard, Type::Void, &[]));
    let given = |body: &mut Body, group: usize, apart, pointer: Value| {
        let op = Op::Given { group: group as u8, apart, counted: plan.counted };
        body.values.push(Inst::new(op, body[pointer].ty, &[guard, pointer]).at(&site))
    };
    let group_of = |store| gate.groups.iter().position(|group| group.members.iter().any(|member| member.0 == store));
    let compared =
        |stores: &[Value]| stores.iter().filter_map(|&store| group_of(store)).fold(0, |bits, group| bits | 1 << group);

    // The test has shown that each group's address advances evenly, so one pointer can walk it.
    for (number, group) in gate.groups.iter().enumerate().filter(|(_, group)| group.is_tested) {
        let mut pointer = gate.first_pointer(body, &mut emitter, group);
        if gate.constant_step(number) != Some(0) {
            let step = emitter.value(body, group.step);
            pointer = body.insert_at_start(fast_header, Inst::new(Op::Phi, body[pointer].ty, &[pointer; 2]).at(&site));
            let latch = body[fast_header].preds[1 - entry_edge];
            // A latch that only jumps would cost a branch, so the step goes before the loop's test.
            let at = if let (1, &[only]) = (body[latch].insts.len(), &body[latch].preds[..]) { only } else { latch };
            body[pointer].args[1 - entry_edge] =
                body.insert_before_terminator(at, offset_by(body, pointer, step).at(&site));
        }
        let gathers =
            (gate.groups.len()..).zip(&plan.gathers).filter(|(_, entry)| compared(&entry.1) >> number & 1 == 1);
        let mut added =
            vec![given(body, number, gathers.fold(group.apart, |bits, (gather, _)| bits | 1 << gather), pointer)];
        for &(access, offset) in &group.members {
            added.push(redirect(body, twins.copies.value(access), added[0], offset, None));
        }
        let top = body.phis(fast_header).len();
        body[fast_header].insts.splice(top..top, added);
    }
    for (number, (load, stores)) in (gate.groups.len()..).zip(&plan.gathers) {
        let load = twins.copies.value(*load);
        let apart = given(body, number, compared(stores), body[load].args[0]);
        replacements.insert(load, compare_gather(body, &twins, load, apart, stores));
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

/// Reads a gathered word through `apart`, which claims to be apart from the stores. Where that is false, the word is
/// not used: the value comes from the store's own address, which the rules then keep in a register.
fn compare_gather(body: &mut Body, twins: &Twins, load: Value, apart: Value, stores: &[Value]) -> Value {
    let model = body[load].clone();
    let mut added = vec![apart];
    let mut add = |body: &mut Body, inst: Inst| *added.push_mut(body.values.push(inst.at(&model)));
    let mut value = add(body, Inst::new(model.op, model.ty, &[apart]));
    for &store in stores {
        let store = body[twins.copies.value(store)].clone();
        let word = add(body, Inst::new(Op::Load(store.op.access().unwrap_or_default()), model.ty, &store.args[..1]));
        let is_same = add(body, Inst::new(Opcode::Eq, Type::BOOL, &[model.args[0], store.args[0]]));
        value = add(body, Inst::new(Opcode::Select, model.ty, &[is_same, word, value]));
    }
    twins.insert_before(body, load, added);
    value
}
