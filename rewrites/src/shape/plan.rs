//! Which loops get a guard, and what it tests.

use super::can_copy;
use super::streams::{Follower, Stream};
use super::terms::{Term, Terms};
use super::test::Test;
use std::collections::BTreeSet;
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::{LoopId, LoopView};
use warpsat_ir::effects::Reach;
use warpsat_ir::{Block, Op, Set, Type, Value};

/// The largest loop that is copied, in instructions.
const MAX_LOOP: usize = 2000;
/// The largest access that is tested, in bytes.
const MAX_ACCESS: u64 = 1 << 16;
/// [`Op::Given`] has one bit for each group.
const MAX_GROUPS: usize = 64;
/// The number of iterations that a loop is taken to run, if nothing bounds it.
const TYPICAL_ITERATIONS: u64 = 64;

/// Accesses at constant distances from `base + start + iteration * step`.
pub(super) struct Group {
    pub base: Value,
    pub start: Term,
    pub step: Term,
    pub members: Vec<(Value, i64)>,
    /// The groups that it is tested against.
    pub apart: u64,
    /// Whether the guard says anything about it.
    pub is_tested: bool,
}

pub struct Plan {
    pub(super) preheader: Block,
    /// The header comes first.
    pub(super) blocks: Vec<Block>,
    pub(super) terms: Terms,
    pub(super) test: Term,
    /// Whether the test shows that the loop ends.
    pub(super) counted: bool,
    pub(super) groups: Vec<Group>,
}

impl Plan {
    pub fn header(&self) -> Block {
        self.blocks[0]
    }
}

/// Plans a guard for each innermost loop where, by `cost`, it saves more than it takes.
pub fn plan_guards(oracle: Oracle, cost: &dyn Fn(Op, Type) -> f64) -> Vec<Plan> {
    let loops = &oracle.facts.flow.loops;
    let outer: Set<LoopId> = loops.ids().filter_map(|id| loops[id].parent).collect();
    let innermost = loops.ids().filter(|id| !outer.contains(id) && !loops.irreducible);
    innermost.filter_map(|id| Planner::new(oracle, id)?.plan(cost)).collect()
}

struct Planner<'a> {
    oracle: Oracle<'a>,
    view: LoopView<'a>,
    preheader: Block,
    terms: Terms,
    groups: Vec<Group>,
    /// The loop's accesses to memory, each with its stream and group if it has them.
    accesses: Vec<(Value, Option<(Stream, usize)>)>,
}

impl<'a> Planner<'a> {
    fn new(oracle: Oracle<'a>, id: LoopId) -> Option<Self> {
        let (body, view) = (oracle.body, oracle.facts.view(oracle.body, id));
        let preheader = view.flow.loops.preheader(body, id)?;
        let can_split = |value| {
            let effects = oracle.effects(value);
            can_copy(oracle.facts.context, body, value) && !effects.sequenced && !effects.synchronizes()
        };
        let writes = |value| oracle.effects(value).writes != Reach::Nothing;
        let size = view.insts().filter(|&value| !matches!(body[value].op, Op::Debug(_))).count();
        if size > MAX_LOOP || !view.insts().any(writes) || !view.insts().all(can_split) {
            return None;
        }
        view.flow.loops.latch(body, id)?;
        let mut planner =
            Self { oracle, view, preheader, terms: Terms::default(), groups: Vec::new(), accesses: Vec::new() };
        for value in view.insts().filter(|&value| oracle.effects(value).touches_memory()) {
            let access = body[value].op.access().filter(|_| planner.size(value) <= MAX_ACCESS);
            let stream = access.and_then(|_| Follower::new(view, &mut planner.terms).stream(body[value].args[0]));
            let grouped = stream.map(|stream| (planner.join_group(value, &stream), stream));
            planner.accesses.push((value, grouped.map(|(group, stream)| (stream, group))));
        }
        Some(planner)
    }

    fn join_group(&mut self, access: Value, stream: &Stream) -> usize {
        let (base, start, step) = (stream.base, stream.bytes.start, stream.bytes.step);
        let index = self.groups.iter().position(|group| (group.base, group.start, group.step) == (base, start, step));
        let index = index.unwrap_or_else(|| {
            self.groups.push(Group { base, start, step, members: Vec::new(), apart: 0, is_tested: false });
            self.groups.len() - 1
        });
        self.groups[index].members.push((access, stream.bytes.offset));
        index
    }

    /// The width in which two groups' addresses can be compared, and whether they must be made generic for it.
    fn common_space(&self, a: usize, b: usize) -> Option<(u32, bool)> {
        let module = self.oracle.facts.context.effects.module;
        let [a, b] = [a, b].map(|group| self.oracle.body[self.groups[group].base].ty.space());
        let widths = (module.pointer_bits(a?), module.pointer_bits(b?));
        (widths == (64, 64) || a == b && widths.0 <= 64).then_some((widths.0, a != b))
    }

    /// Whether a load that the loop may skip can be made before the loop.
    fn can_hoist(&self, load: Value) -> bool {
        let (oracle, inst) = (self.oracle, &self.oracle.body[load]);
        let (header, align) = (self.view.flow.loops[self.view.id].header, inst.op.access().unwrap_or_default().align);
        oracle.place(load).and_then(|place| oracle.runs_anyway(header, place)).is_ok()
            || oracle.is_safe_to_load(oracle.graph.class(inst.args[0]), inst.ty, align, self.preheader).is_ok()
    }

    /// The groups that have to be apart from an access's own for it to leave the loop, if that is all it takes.
    fn obstacles(&self, value: Value, own: usize) -> Option<BTreeSet<usize>> {
        let (oracle, body) = (self.oracle, self.oracle.body);
        let (op, (_, across), footprint) = (body[value].op, oracle.steady_loop(value).ok()?, oracle.accessed(value));
        let is_plain = |value: Value| body[value].op.access().is_some_and(|access| access.is_plain());
        let mut twin_loads = self
            .accesses
            .iter()
            .map(|entry| entry.0)
            .filter(|&other| body[other].op.is_plain_load() && oracle.are_twins(value, other));
        let can_leave = if is_plain(value) {
            twin_loads.clone().next().is_none() || twin_loads.any(|load| self.can_hoist(load))
        } else {
            oracle.accumulates(value).and_then(|_| oracle.is_silent(self.view.id)).is_ok()
        };
        self.terms.constant(self.groups[own].step).filter(|&step| step == 0 && can_leave && own < MAX_GROUPS)?;
        let mut obstacles = BTreeSet::new();
        for &(other, ref stream) in self.accesses.iter().filter(|entry| entry.0 != value) {
            let reads_miss =
                op.is_plain_load() || oracle.misses(other, oracle.effects(other).reads, footprint, across).is_ok();
            // Plain accesses of the very same bytes are forwarded and merged.
            let is_harmless = if is_plain(value) {
                is_plain(other) && oracle.are_twins(value, other)
            } else {
                oracle.commute(value, other)
            };
            if !is_harmless && !(reads_miss && oracle.writes_miss(other, footprint, across).is_ok()) {
                let group = stream.as_ref()?.1;
                self.common_space(own, group).filter(|_| group != own && group < MAX_GROUPS)?;
                obstacles.insert(group);
            }
        }
        Some(obstacles)
    }

    fn size(&self, access: Value) -> u64 {
        self.oracle.facts.context.effects.module.store_size(self.oracle.accessed_type(access))
    }

    /// How many iterations to expect: few for the remainder of an unrolled loop, whose bound has few bits.
    fn expected_iterations(&self) -> u64 {
        let graph = self.oracle.graph;
        let bounded = self.view.exit_tests().into_iter().filter_map(|exit| {
            let inst = &self.oracle.body[exit.tested];
            let counter = [exit.tested].iter().chain(inst.args.first()).find_map(|&phi| self.view.counter(phi))?;
            let step = self.oracle.body.signed(counter.step).filter(|&step| step > 0)?;
            self.oracle.body.signed(counter.start).filter(|&start| start >= 0)?;
            let bound = graph.data(graph.class(exit.bound)).bits;
            Some(bound.constant().unwrap_or(bound.max() / 2) / step as u64)
        });
        bounded.fold(TYPICAL_ITERATIONS, u64::min)
    }

    fn plan(mut self, cost: &dyn Fn(Op, Type) -> f64) -> Option<Plan> {
        let body = self.oracle.body;
        let (mut pairs, mut saving, mut counted) = (BTreeSet::new(), 0.0, false);
        for (value, stream) in &self.accesses {
            let Some((own, obstacles)) =
                stream.as_ref().and_then(|entry| Some((entry.1, self.obstacles(*value, entry.1)?)))
            else {
                continue;
            };
            // Atomics also need to know that the loop ends.
            let needs_end = matches!(body[*value].op, Op::Atomic(..)) && !self.oracle.is_finite(self.view.id);
            if needs_end || !obstacles.is_empty() {
                saving += cost(body[*value].op, self.oracle.accessed_type(*value));
                (counted, self.groups[own].is_tested) = (counted || needs_end, true);
            }
            pairs.extend(obstacles.into_iter().map(|other| (own.min(other), own.max(other))));
        }
        let mut terms = std::mem::take(&mut self.terms);
        let mut test = Test::new(&mut terms, self.view);
        if counted {
            test.require_end()?;
        }
        for &(a, b) in &pairs {
            let (bits, as_generic) = self.common_space(a, b)?;
            let [first, second] = [a, b].map(|index| {
                let group = &self.groups[index];
                let end = group.members.iter().map(|&(access, offset)| offset + self.size(access) as i64).max()?;
                let base = test.terms.address(body, group.base, as_generic);
                let address = test.terms.binary(warpsat_ir::Opcode::Add, base, group.start);
                test.range(address, group.step, group.members.iter().map(|member| member.1).min()?..end)
            });
            test.require_apart(first?, second?, bits);
            for (one, other) in [(a, b), (b, a)] {
                self.groups[one].apart |= 1 << other;
                self.groups[one].is_tested = true;
            }
        }
        for (stream, group) in self.accesses.iter().filter_map(|entry| entry.1.as_ref()) {
            if self.groups[*group].is_tested {
                test.require_fits(&stream.fits);
            }
        }
        let test = test.finish()?;
        let price: f64 = terms.operations(test).into_iter().map(|(opcode, ty)| cost(opcode.into(), ty)).sum();
        if saving * (self.expected_iterations() as f64 - 1.0) <= price || terms.constant(test) == Some(0) {
            return None;
        }
        let blocks = self.view.flow.loops[self.view.id].blocks.clone();
        Some(Plan { preheader: self.preheader, blocks, terms, test, counted, groups: self.groups })
    }
}
