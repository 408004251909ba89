//! Guarded versions of loops and nests, in which loads, stores and atomics can leave them, and divisions are cheap.

use super::divide::Divisions;
use super::gate::{Gate, MAX_GROUPS};
use super::loops::{copyable, expected_iterations, innermost};
use super::{Cost, MAX_VERSIONS};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use warpsat_egraph::{Across, Oracle};
use warpsat_ir::analysis::{LoopId, LoopView};
use warpsat_ir::effects::Spaces;
use warpsat_ir::{Block, Body, Op, Opcode, Type, Value};

/// A loop that repeats this often always gets to take its test.
const MAX_PRETEST: f64 = 8.0;
/// How many promoted words one gathered address is compared with.
const MAX_COMPARISONS: usize = 2;
/// The most loops around each other that get one test.
const MAX_NEST: usize = 4;
/// How often an inner loop is taken to run when its nest is guarded, which matters most for short ones.
const INNER_ITERATIONS: f64 = 4.0;

pub struct GuardPlan {
    pub(super) preheader: Block,
    /// The header comes first.
    pub(super) blocks: Vec<Block>,
    /// Of the loop and its inner loops.
    pub(super) headers: Vec<Block>,
    pub(super) gate: Gate,
    /// Whether the test shows that the loop ends.
    pub(super) counted: bool,
    /// Loads whose addresses have no range, each with the stores that it is compared with as the loop runs.
    pub(super) gathers: Vec<(Value, Vec<Value>)>,
    pub(super) shadowed: Vec<Word>,
    pub(super) divisions: Divisions,
    /// The accesses that the test lets leave.
    freed: Vec<Value>,
}

/// A word that the loop reads and writes only under conditions, so that it cannot be loaded beforehand.
pub(super) struct Word {
    pub group: usize,
    pub offset: i64,
    pub accesses: Vec<Value>,
}

impl GuardPlan {
    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn is_nest(&self) -> bool {
        self.headers.len() > 1
    }

    /// Whether the loop has no count yet, but may have one once the loads that it frees have left it.
    pub fn may_gain_count(&self, body: &Body) -> bool {
        self.gate.count.is_none() && self.freed.iter().any(|&access| body[access].op.is_plain_load())
    }

    /// The numbers of [`Op::Given`] go to the groups, then to the gathers, and then to the shadowed words.
    pub(super) fn shadow_number(&self, word: usize) -> usize {
        self.gate.groups.len() + self.gathers.len() + word
    }

    /// For each number, those that it is apart from.
    pub(super) fn apart(&self) -> Vec<u64> {
        let groups = &self.gate.groups;
        let mut apart: Vec<u64> = groups.iter().map(|group| group.apart).collect();
        apart.resize(self.shadow_number(self.shadowed.len()), 0);
        let mut separate = |number: usize, is_apart: &dyn Fn(usize) -> bool| {
            for group in (0..groups.len()).filter(|&group| is_apart(group)) {
                apart[number] |= 1 << group;
                apart[group] |= 1 << number;
            }
        };
        for (number, (_, stores)) in (groups.len()..).zip(&self.gathers) {
            separate(number, &|group| groups[group].members.iter().any(|member| stores.contains(&member.0)));
        }
        for (index, word) in self.shadowed.iter().enumerate() {
            separate(self.shadow_number(index), &|group| {
                group == word.group || groups[word.group].apart >> group & 1 == 1
            });
        }
        apart
    }
}

/// Plans a guard for each loop where it saves more than it takes: for the outermost one that frees as much as guards on
/// its inner loops would.
pub fn plan_guards(oracle: Oracle, cost: Cost) -> Vec<GuardPlan> {
    let plan = |(view, preheader)| Planner::new(oracle, view, preheader).plan(cost);
    let mut plans: Vec<GuardPlan> = innermost(oracle).filter_map(plan).take(MAX_VERSIONS).collect();
    let (body, loops) = (oracle.body, &oracle.facts.flow.loops);
    let mut heights = SecondaryMap::<LoopId, usize>::new();
    for (id, parent) in loops.ids().filter_map(|id| Some((id, loops[id].parent?))) {
        heights[parent] = heights[parent].max(heights[id] + 1);
    }
    let nests = loops.ids().rev().filter(|&id| (1..MAX_NEST).contains(&heights[id]) && !loops.irreducible);
    for id in nests.take(MAX_VERSIONS) {
        let (view, header) = (oracle.facts.view(body, id), loops[id].header);
        let is_inside = |plan: &GuardPlan| loops.contains(id, plan.header());
        let stands_still = |value: Value| body[value].op.access().is_some() && view.is_outside(body[value].args[0]);
        let can_cover = |inner: &GuardPlan| inner.divisions.is_empty() && inner.freed.iter().copied().all(stands_still);
        if plans.iter().any(|plan| plan.blocks.contains(&header))
            || !plans.iter().filter(|plan| is_inside(plan)).all(can_cover)
            || !view.insts().any(stands_still)
        {
            continue;
        }
        let covers = |nest: &GuardPlan| {
            plans.iter().filter(|plan| is_inside(plan)).all(|inner| {
                let compares = |load: Value| nest.gathers.iter().any(|gather| gather.0 == load);

                let tested = inner.gate.groups.iter().filter(|group| group.is_tested).flat_map(|group| &group.members);
                inner.freed.iter().all(|value| nest.freed.contains(value))
                    && !tested.map(|member| member.0).any(compares)
            })
        };
        if let Some(nest) = copyable(oracle, id).and_then(plan).filter(covers) {
            plans.retain(|plan| !is_inside(plan));
            plans.push(nest);
        }
    }
    plans.truncate(MAX_VERSIONS);
    plans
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
    /// Whether its word is read, but cannot be before the loop.
    needs_shadow: bool,
}

impl<'a> Planner<'a> {
    fn new(oracle: Oracle<'a>, view: LoopView<'a>, preheader: Block) -> Self {
        let mut gate = Gate::for_loop(oracle, view);
        let mut accesses = gate.follow_all(oracle, view);
        if accesses.iter().any(|entry| entry.1.is_some_and(|group| gate.constant_step(group) == Some(0))) {
            accesses
                .iter_mut()
                .for_each(|(access, group)| *group = group.or_else(|| gate.bound(oracle, view, *access)));
        }
        Self { oracle, view, preheader, gate, accesses }
    }

    /// The loop, and its inner loops.
    fn loops(&self) -> impl Iterator<Item = LoopId> {
        let loops = &self.view.flow.loops;
        loops[self.view.id].blocks.iter().filter_map(|&block| loops.headed_by(block))
    }

    fn twins(&self, access: Value) -> impl Iterator<Item = Value> + Clone {
        self.accesses.iter().map(|entry| entry.0).filter(move |&other| self.oracle.are_twins(access, other))
    }

    /// Whether a range test would most likely fail, since the bounds cover a good part of the access's own array.
    fn is_hopeless(&self, own: Value, other: Value, group: usize) -> bool {
        let object = |access| self.oracle.origin(self.oracle.accessed(access)).object;
        self.gate.groups[group].spread.is_some() && object(own).is_some() && object(own) == object(other)
    }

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
        let (module, stored) = (oracle.facts.context.effects.module, oracle.accessed_type(store));
        let size = module.store_size(body[load].ty);
        let is_number = |ty| matches!(ty, Type::Float(_) | Type::Int(16 | 32 | 64));
        let is_natural = |access: Value| body[access].op.access().is_some_and(|access| access.align.bytes() >= size);
        body[store].op.is_plain_store()
            && body[load].op.is_plain_load()
            && (body[load].ty == stored
                || is_number(body[load].ty) && is_number(stored) && module.store_size(stored) == size)
            && body[body[load].args[0]].ty == body[body[store].args[0]].ty
            && size.is_power_of_two()
            && is_natural(store)
            && is_natural(load)
    }

    /// `None` if it takes more than a guard for the access to leave the loop.
    fn obstacles(&self, value: Value, own: usize) -> Option<Obstacles> {
        let (oracle, body) = (self.oracle, self.oracle.body);
        self.gate.constant_step(own).filter(|&step| step == 0)?;
        oracle.steady_loop(value).ok()?;
        let (op, across, footprint) = (body[value].op, Across::CodeBelow(self.preheader), oracle.accessed(value));
        let is_plain = |value: Value| body[value].op.access().is_some_and(|access| access.is_plain());
        let is_shared = |access| oracle.origin(oracle.accessed(access)).spaces == Spaces::SHARED;
        let mut twin_loads = self.twins(value).filter(|&other| body[other].op.is_plain_load());
        let needs_shadow = twin_loads.clone().next().is_some() && !twin_loads.any(|load| self.can_preload(load));
        let can_leave = if is_plain(value) {
            op.is_plain_store() || !needs_shadow
        } else {
            oracle.accumulates(value).and_then(|_| oracle.is_silent(self.view.id)).is_ok()
        };
        let mut obstacles = can_leave.then(|| Obstacles { needs_shadow, ..Obstacles::default() })?;
        for &(other, group) in self.accesses.iter().filter(|entry| entry.0 != value) {
            let reads_miss =
                op.is_plain_load() || oracle.misses(other, oracle.effects(other).reads, footprint, across).is_ok();
            // Plain accesses of the very same bytes are forwarded and merged.
            let is_harmless = if is_plain(value) {
                is_plain(other) && oracle.are_twins(value, other)
            } else {
                oracle.commute(value, other)
            };
            match group.filter(|&group| !self.is_hopeless(value, other, group)) {
                _ if is_harmless || reads_miss && oracle.writes_miss(other, footprint, across).is_ok() => {}
                // Old code lets a warp's lanes pass values through a shared array with no barrier. A test sees one lane only.
                _ if [value, other].into_iter().all(|access| is_plain(access) && is_shared(access)) => return None,

                Some(group) => {
                    _ = obstacles
                        .groups
                        .insert(self.gate.common_space(oracle, own, group).filter(|_| group != own).and(Some(group))?)
                }
                None => obstacles.gathers.push(self.can_compare(value, other).then_some(other)?),
            }
        }
        // A gather that is compared with the word reads the word too.
        let can_compare = obstacles.gathers.is_empty() || self.runs_anyway(value) && self.can_preload(value);
        obstacles.needs_shadow |= !can_compare;
        Some(obstacles)
    }

    fn plan(mut self, cost: Cost) -> Option<GuardPlan> {
        let (oracle, body) = (self.oracle, self.oracle.body);
        let (mut saving, mut counted, mut gathers) = (0.0, false, Vec::<(Value, Vec<Value>)>::new());
        let (mut freed, mut shadowed) = (Vec::new(), Vec::<Word>::new());
        let (loops, is_nest) = (&self.view.flow.loops, self.loops().count() > 1);
        let view = self.view;
        let is_inner = |value: Value| view.places.block(value).and_then(|at| loops.innermost(at)) != Some(view.id);
        for (value, own) in self.accesses.clone().into_iter().filter_map(|(value, group)| Some((value, group?))) {
            let Some(obstacles) = self.obstacles(value, own) else { continue };
            // Atomics also need to know that the loop ends. A test can show that of one loop only.
            let needs_end = matches!(body[value].op, Op::Atomic(..)) && !self.loops().all(|id| oracle.is_finite(id));
            let needs_count =
                needs_end || obstacles.groups.iter().any(|&group| self.gate.groups[group].walk.stride != 0);
            let needs_test =
                needs_end || obstacles.needs_shadow || !obstacles.groups.is_empty() || !obstacles.gathers.is_empty();
            if !needs_test || needs_count && self.gate.count.is_none() || needs_end && is_nest {
                continue;
            }
            saving += cost(body[value].op, oracle.accessed_type(value))
                * if is_inner(value) { INNER_ITERATIONS } else { 1.0 };
            counted |= needs_end;
            freed.push(value);
            if obstacles.needs_shadow && !shadowed.iter().any(|word| word.accesses.contains(&value)) {
                let is_loadable = self.twins(value).any(|twin| body[twin].op.is_plain_load() && self.can_preload(twin));
                let offset = self.gate.groups[own].members.iter().find(|member| member.0 == value)?.1.offset;
                shadowed.push(Word {
                    group: own,
                    offset,
                    accesses: self
                        .twins(value)
                        .filter(|&twin| !(body[twin].op.is_plain_load() && is_loadable))
                        .collect(),
                });
            }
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
        // A nest whose inner loops keep their accesses gains too little for a second copy.
        if is_nest && !freed.iter().copied().any(is_inner) {
            return None;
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
        let fits = gathers.iter().all(|entry| is_complete(&entry.1))
            && gathers.len() + shadowed.len() + self.gate.groups.len() <= MAX_GROUPS;
        saving += division_saving;
        let price = self.gate.close(cost).filter(|_| fits && saving > 0.0)? + setup;
        if saving * (expected_iterations(oracle, self.view) as f64 - 1.0) <= price {
            return None;
        }
        if price > 0.0 && !is_nest {
            self.gate.require_repeats((price / saving).clamp(1.0, MAX_PRETEST) as u64);
        }
        let (blocks, headers) = (loops[self.view.id].blocks.clone(), self.loops().map(|id| loops[id].header).collect());
        let Self { preheader, gate, .. } = self;
        Some(GuardPlan { preheader, blocks, headers, gate, counted, gathers, shadowed, divisions, freed })
    }
}
