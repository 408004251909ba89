//! Which accesses of a loop can gain from a batch, what that takes of the test, and how many registers it costs.

use super::Machine;
use super::batch::Level;
use super::broadcast;
use super::depth::lane_stride;
use super::gate::{Gate, MAX_GROUPS, WIDEST};
use super::polynomial::gcd;
use super::terms::Term;
use super::walk::Position;
use std::collections::BTreeSet;
use warpsat_egraph::{Across, Oracle};
use warpsat_ir::analysis::LoopView;
use warpsat_ir::effects::{Reach, Spaces};
use warpsat_ir::{Block, Opcode, Set, Type, Value};

/// Lanes that are this many bytes apart share no line of the cache.
const LINE: u64 = 128;

pub(super) struct Survey<'a> {
    oracle: Oracle<'a>,
    view: LoopView<'a>,
    machine: &'a Machine,
    pub gate: Gate,
    accesses: Vec<(Value, Option<usize>)>,
    /// The loads that can join a batch, each with its group.
    pub loads: Vec<(Value, Option<usize>)>,
    /// What the test has to show for that: pairs of groups that are apart, and groups whose rows are.
    pairs: BTreeSet<(usize, usize)>,
    pub striding: BTreeSet<usize>,
    /// The groups whose accesses can be wide.
    dense: Vec<usize>,
    /// For each group.
    lane_strides: Vec<Option<i64>>,
}

impl<'a> Survey<'a> {
    pub fn new(oracle: Oracle<'a>, view: LoopView<'a>, machine: &'a Machine, mut gate: Gate, preheader: Block) -> Self {
        let (body, accesses) = (oracle.body, gate.follow_all(oracle, view));
        let lane_strides =
            gate.groups.iter().map(|group| lane_stride(view, body[group.members[0].0].args[0])).collect();
        let (loads, pairs, striding, dense) = Default::default();
        let mut survey = Self { oracle, view, machine, gate, accesses, loads, pairs, striding, dense, lane_strides };
        for (load, own) in survey.accesses.clone() {
            if body[load].op.is_plain_load() && survey.is_global(load) {
                survey.admit(load, own, preheader);
            }
        }
        survey.dense = (0..survey.gate.groups.len()).filter(|&group| survey.is_dense(group)).collect();
        survey
    }

    pub fn stores_globally(&self) -> bool {
        self.writes().any(|write| self.is_global(write.0))
    }

    /// The groups in which each lane walks a row of its own.
    pub fn rows(&self) -> Vec<usize> {
        let is_row = |&group: &usize| self.lane_strides[group].is_none_or(|stride| stride.unsigned_abs() >= LINE);
        self.dense.iter().copied().filter(is_row).collect()
    }

    /// The fewest iterations after which all wide accesses are aligned again.
    pub fn aligned_factor(&self) -> u64 {
        let keeps = |&factor: &u64| self.dense.iter().all(|&group| self.keeps_alignment(group, factor));
        (1..WIDEST as u64).find(keeps).unwrap_or(WIDEST as u64)
    }

    /// Gives up the wide accesses that a batch of this size rules out. Tells whether a single iteration gains anything.
    pub fn settle_for(&mut self, factor: u64) -> bool {
        self.dense = self.dense.iter().copied().filter(|&group| self.keeps_alignment(group, factor)).collect();
        !(self.dense.is_empty() && self.pairs.is_empty() && self.striding.is_empty())
    }

    pub fn size(&self, access: Value) -> u64 {
        self.oracle.facts.context.effects.module.store_size(self.oracle.accessed_type(access))
    }

    fn is_global(&self, access: Value) -> bool {
        self.oracle.body[access].op.access().is_none()
            || self.oracle.origin(self.oracle.accessed(access)).spaces.contains(Spaces::GLOBAL)
    }

    pub fn always_runs(&self, access: Value) -> bool {
        let (flow, block) = (self.view.flow, self.view.places.block(access));
        block.zip(flow.loops.latch(self.view.body, self.view.id)).is_some_and(|(a, b)| flow.dominators.dominates(a, b))
    }

    pub fn writes(&self) -> impl Iterator<Item = (Value, Option<usize>)> {
        self.accesses.iter().copied().filter(|entry| self.oracle.effects(entry.0).writes != Reach::Nothing)
    }

    /// A load can join the batch if every write is apart from it, or can be tested to be.
    fn admit(&mut self, load: Value, own: Option<usize>, preheader: Block) -> Option<()> {
        let (oracle, gate) = (self.oracle, &self.gate);
        let may_clobber =
            |write| oracle.writes_miss(write, oracle.accessed(load), Across::CodeBelow(preheader)).is_err();
        let test = |group| own.zip(group).filter(|&(a, b)| gate.common_space(oracle, a, b).is_some());
        let clobbers = self.writes().filter(|write| may_clobber(write.0));
        let tests: Vec<(usize, usize)> = clobbers.map(|write| test(write.1)).collect::<Option<_>>()?;
        if tests.iter().any(|&(a, b)| a == b && gate.constant_step(a) == Some(0)) {
            return None;
        }
        self.pairs.extend(tests.iter().filter(|(a, b)| a != b));
        self.striding
            .extend(tests.iter().filter(|&&(a, b)| a == b && gate.constant_step(a).is_none()).map(|pair| pair.0));
        self.loads.push((load, own));
        Some(())
    }

    /// Where the chosen members of a group are in a batch, each with its size.
    fn positions(&self, group: usize, factor: u64, is_chosen: impl Fn(Value) -> bool) -> BTreeSet<(Position, u64)> {
        let group = &self.gate.groups[group];
        let copies = |&(access, at): &(Value, Position)| {
            (0..factor).map(move |copy| (group.walk.advance(&self.gate.terms, at, copy), self.size(access)))
        };
        group.members.iter().filter(|member| is_chosen(member.0)).flat_map(copies).collect()
    }

    /// Whether every access of a group has a neighbour in a batch, and all lanes may be aligned alike.
    fn is_dense(&self, index: usize) -> bool {
        let (body, group) = (self.oracle.body, &self.gate.groups[index]);
        // Accesses under conditions can join only those of their own iteration.
        let iterations = if group.members.iter().all(|member| self.always_runs(member.0)) { 2 } else { 1 };
        let positions = self.positions(index, iterations, |_| true);
        let gains = |&(access, at): &(Value, Position)| {
            let size = self.size(access);
            let is_narrow = body[access].op.access().is_some_and(|known| known.is_plain()) && size < WIDEST as u64;
            let has =
                |side: i64| positions.contains(&(Position { offset: at.offset + side * size as i64, ..at }, size));
            is_narrow && self.is_global(access) && (has(1) || has(-1))
        };
        self.gate.constant_step(index).is_some_and(|step| step != 0)
            && (self.is_aligned(index) || self.lane_strides[index].is_none_or(|stride| stride % WIDEST == 0))
            && group.members.iter().all(gains)
    }

    /// Whether a group's accesses can be wide with no test.
    fn is_aligned(&self, group: usize) -> bool {
        let needed = self.machine.global_alignment(WIDEST);
        needed < WIDEST as u64
            && self.gate.groups[group].members.iter().all(|member| self.oracle.alignment(member.0).bytes() >= needed)
    }

    pub fn is_uniform(&self, group: usize) -> bool {
        let can_share = |&(load, _): &(Value, Position)| {
            let can_carry = broadcast::can_carry(self.oracle.body[load].ty, self.size(load));
            // A stack slot has the same address in every lane, and other words.
            let spaces = self.oracle.origin(self.oracle.accessed(load)).spaces;
            can_carry
                && !spaces.intersects(Spaces::LOCAL | Spaces::PARAM)
                && self.loads.contains(&(load, Some(group)))
                && self.always_runs(load)
        };
        self.lane_strides[group] == Some(0) && self.gate.groups[group].members.iter().all(can_share)
    }

    /// The numbers of parts, each like the one before and as well aligned, that an iteration's accesses can be cut into.
    /// A producer's unrolling leaves such parts.
    pub fn repeats(&self, index: usize) -> Vec<u64> {
        let (group, positions) = (&self.gate.groups[index], self.positions(index, 1, |_| true));
        let step = self
            .gate
            .constant_step(index)
            .filter(|&step| step == group.walk.stride && positions.len() == group.members.len());
        let Some(step) = step.filter(|&step| step > 0) else { return Vec::new() };
        let repeat = |&parts: &i64| {
            let first = positions.iter().filter(|entry| entry.0.offset < group.extent.start + step / parts);
            let copies = |&(at, size): &(Position, u64)| {
                (0..parts).map(move |part| (Position { offset: at.offset + part * (step / parts), ..at }, size))
            };
            step % (parts * WIDEST) == 0 && first.flat_map(copies).collect::<BTreeSet<_>>() == positions
        };
        let is_plain = positions.iter().map(|entry| entry.0).collect::<BTreeSet<_>>().len() == positions.len();
        (2..=broadcast::LANES as i64).filter(|parts| is_plain && repeat(parts)).map(|parts| parts as u64).collect()
    }

    fn keeps_alignment(&self, group: usize, factor: u64) -> bool {
        self.gate.constant_step(group).is_some_and(|step| step.wrapping_mul(factor as i64) % WIDEST == 0)
    }

    /// The registers that the loads of a batch take. Those that two iterations share count once.
    pub fn registers(&self, Level { factor, broadcasts }: Level) -> u64 {
        let gathered = self.loads.iter().filter(|load| load.1.is_none()).map(|load| self.size(load.0).div_ceil(4));
        let of_group = |group: usize| {
            let factor = if broadcasts && self.is_uniform(group) { 1 } else { factor };
            let sizes = self.positions(group, factor, |access| self.loads.contains(&(access, Some(group))));
            let is_packed = self.dense.contains(&group) && self.keeps_alignment(group, factor);
            // A row that is loaded and then stored keeps its pointer meanwhile, unless `ptxas` computes that again.
            let pointer = if self.striding.contains(&group) { 4 } else { 0 };
            sizes
                .iter()
                .map(|entry| entry.1.next_multiple_of(if is_packed { 1 } else { 4 }) + pointer)
                .sum::<u64>()
                .div_ceil(4)
        };
        gathered.sum::<u64>() * factor + (0..self.gate.groups.len()).map(of_group).sum::<u64>()
    }

    /// The most iterations whose loads fit so many registers. An odd size has to leave wide accesses aligned.
    pub fn level(&self, registers: u64, most: u64, allows_odd: bool, broadcasts: bool) -> Option<Level> {
        let fits = |level @ &Level { factor, .. }: &Level| {
            let rows = |&group: &usize| self.positions(group, factor, |_| true).len();
            (factor.is_power_of_two() || allows_odd && factor % self.aligned_factor() == 0)
                && self.registers(*level) <= registers
                && self.gate.groups.len() + self.striding.iter().map(rows).sum::<usize>() <= MAX_GROUPS
        };
        (1..=most).rev().map(|factor| Level { factor, broadcasts }).find(fits)
    }

    /// Has the test show all that the batches rely on. Gives the number of iterations that they may take:
    /// with `ends_in_test` all, and else all but the last, which ends halfway.
    pub fn require(&mut self, levels: &[Level], ends_in_test: bool) -> Option<Term> {
        let unaligned: Set<usize> = self.dense.iter().copied().filter(|&group| !self.is_aligned(group)).collect();
        let (oracle, gate) = (self.oracle, &mut self.gate);
        self.pairs.iter().try_for_each(|&(a, b)| gate.require_apart(oracle, a, b))?;
        for group in 0..gate.groups.len() {
            gate.require_linear(group);
            if unaligned.contains(&group) {
                gate.require_aligned(oracle, group);
            }
        }
        for &group in &self.striding {
            // The nearest two rows clear the extent, and a batch's rows are too few to wrap.
            let group = &gate.groups[group];
            let (walk, length, first) = (group.walk, group.extent.end - group.extent.start, group.members[0].1.row);
            let distances = group.members.iter().map(|member| member.1.row.abs_diff(first));
            let nearest = distances.clone().fold(walk.stride.unsigned_abs(), gcd);
            let furthest = distances.max()? + walk.stride.unsigned_abs() * levels[0].factor;
            let least = (length as u64).div_ceil(nearest);
            gate.require(Opcode::Uge, walk.unit, least as i64);
            gate.require(Opcode::Ult, walk.unit, ((1 << 30) / furthest) as i64);
        }
        let (last, least) = (gate.require_end()?, levels.last()?.factor);
        gate.require(Opcode::Uge, last, least as i64 - i64::from(ends_in_test));
        gate.require_repeats((least / 2).max(1));
        let last = gate.terms.cast(Opcode::Trunc, last, Type::I32);
        Some(gate.terms.with(Opcode::Add, last, ends_in_test.into()))
    }
}
