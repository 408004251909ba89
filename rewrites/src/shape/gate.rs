//! The run-time test before a fast version. It cannot trap, and it fails wherever its own arithmetic could wrap.

use super::bounds::Bounds;
use super::count::Count;
use super::streams::{Fit, Follower, Linear, Stream};
use super::terms::{Emitter, Term, Terms, constant_part};
use super::walk::{Position, Walk};
use super::{Cost, Machine};
use std::ops::{Range, RangeInclusive};
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::LoopView;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Block, Body, Inst, Op, Opcode, Type, Value};

/// Iteration numbers and steps are tested to be below this, so that their product fits 64 bits with room to spare.
const LIMIT: i64 = 1 << 31;
/// [`Op::Given`] has one bit for each group.
pub(super) const MAX_GROUPS: usize = 64;
/// How far into an address its constant is looked for.
const MAX_DEPTH: u32 = 8;
/// The largest access that is tested, in bytes.
const MAX_ACCESS: u64 = 1 << 16;
/// The widest access, in bytes, and so the alignment that is tested for.
pub(super) const WIDEST: i64 = 16;

/// Accesses at fixed positions from `base` plus a walk.
pub(super) struct Group {
    pub base: Value,
    pub walk: Walk,
    /// For accesses that have only bounds: how far past their positions they may be. The walk then stands still.
    pub spread: Option<Term>,
    pub members: Vec<(Value, Position)>,
    /// The offsets of the bytes that they touch, in any row.
    pub extent: Range<i64>,
    /// What the addresses take for granted.
    fits: Vec<Fit>,
    conditions: Vec<Term>,
    /// The groups that it is tested against.
    pub apart: u64,
    /// Whether the test shows that its address is what the terms say.
    pub is_tested: bool,
    /// How far past a multiple of [`WIDEST`] the test shows the start of its walk to be.
    pub phase: Option<i64>,
}

#[derive(Default)]
pub(super) struct Gate {
    pub terms: Terms,
    pub groups: Vec<Group>,
    /// Absent if the code is no counted loop.
    pub count: Option<Count>,
    /// Whether the test can fail for an address that is not aligned.
    pub tests_alignment: bool,
    /// A cheap test that spares short loops the real one.
    pretest: Option<Term>,
    conditions: Vec<Term>,
    fits: Vec<Fit>,
}

/// The blocks that a test leads to. Neither has a terminator yet.
pub(super) struct Arms {
    pub fast: Block,
    pub slow: Block,
}

impl Gate {
    pub fn for_loop(oracle: Oracle, view: LoopView) -> Self {
        let mut gate = Self::default();
        let module = Some(oracle.facts.context.effects.module);
        gate.count = view.exit_tests().into_iter().find_map(|exit| Count::of(&mut gate.terms, view, exit, module));
        gate
    }

    /// A loop's accesses to memory, each with its group if it has one.
    pub fn follow_all(&mut self, oracle: Oracle, view: LoopView) -> Vec<(Value, Option<usize>)> {
        let accesses = view.insts().filter(|&value| oracle.effects(value).touches_memory());
        accesses.map(|access| (access, self.follow(oracle, view, access))).collect()
    }

    /// Puts an access of a loop in a group, if its address advances evenly.
    fn follow(&mut self, oracle: Oracle, view: LoopView, access: Value) -> Option<usize> {
        let pointer = oracle.body[access].op.access().map(|_| oracle.body[access].args[0])?;
        let stream = Follower::new(view, &mut self.terms).stream(pointer)?;
        self.join(oracle, access, stream, None)
    }

    /// The group whose own pointer a phi of the loop is.
    pub fn walked_by(&mut self, view: LoopView, phi: Value) -> Option<usize> {
        view.body[phi].ty.space()?;
        let stream = Follower::new(view, &mut self.terms).stream(phi)?;
        self.groups.iter().position(|group| {
            (group.base, group.walk, group.spread, Position::default())
                == (stream.base, stream.walk, None, stream.position)
                && stream.fits.iter().all(|fit| group.is_tested && group.fits.contains(fit))
        })
    }

    /// Puts an access of a loop in a group, if its address has bounds.
    pub fn bound(&mut self, oracle: Oracle, view: LoopView, access: Value) -> Option<usize> {
        let pointer = oracle.body[access].op.access().map(|_| oracle.body[access].args[0])?;
        let mut bounds = Bounds::new(oracle, view, &mut self.terms);
        let ((base, bytes), conditions) = (bounds.pointer(pointer)?, bounds.conditions);
        let [low, high] = [bytes.low.1, bytes.high.1].map(|offset| i32::try_from(offset).ok().map(i64::from));
        let spread = self.terms.binary(Opcode::Sub, bytes.high.0, bytes.low.0);
        let spread = self.terms.with(Opcode::Add, spread, high? - low?);
        let stream = self.standing(base, bytes.low.0, low?);
        let group = self.join(oracle, access, stream, Some(spread))?;
        self.groups[group].conditions.extend(conditions);
        Some(group)
    }

    /// The address `base + start + offset`, in every iteration.
    pub fn standing(&mut self, base: Value, start: Term, offset: i64) -> Stream {
        let walk = Walk { start, unit: self.terms.int(Type::I64, 1), stride: 0 };
        Stream { base, walk, position: Position { row: 0, offset }, fits: Vec::new() }
    }

    pub fn join(&mut self, oracle: Oracle, access: Value, stream: Stream, spread: Option<Term>) -> Option<usize> {
        let size = oracle.facts.context.effects.module.store_size(oracle.accessed_type(access));
        let Stream { base, walk, position, fits } = stream;
        let extent = position.offset..position.offset + (size <= MAX_ACCESS).then_some(size as i64)?;
        let known = self.groups.iter().position(|group| (group.base, group.walk, group.spread) == (base, walk, spread));
        let index = known.or((self.groups.len() < MAX_GROUPS).then_some(self.groups.len()))?;
        if known.is_none() {
            let (members, fits, conditions, apart, is_tested, phase) = Default::default();
            let extent = extent.clone();
            self.groups.push(Group { base, walk, spread, members, extent, fits, conditions, apart, is_tested, phase });
        }
        let group = &mut self.groups[index];
        assert!(!group.is_tested, "a group is complete before anything is required of it");
        group.members.push((access, position));
        group.extent = group.extent.start.min(extent.start)..group.extent.end.max(extent.end);
        group.fits.extend(fits);
        Some(index)
    }

    pub fn constant_step(&self, group: usize) -> Option<i64> {
        let group = &self.groups[group];
        group.walk.constant_step(&self.terms).filter(|_| group.spread.is_none())
    }

    pub fn require(&mut self, opcode: Opcode, term: Term, constant: i64) {
        self.conditions.push(self.terms.with(opcode, term, constant));
    }

    /// Has the test show that the loop ends, and gives the number of its last iteration.
    pub fn require_end(&mut self) -> Option<Term> {
        let count = self.count.as_mut()?;
        let last = count.last;
        self.conditions.push(count.is_right);
        self.fits.append(&mut count.fits);
        self.require(Opcode::Ult, last, LIMIT);
        Some(last)
    }

    /// Sends a loop to the slow version at once unless it repeats about this often.
    pub fn require_repeats(&mut self, times: u64) {
        self.pretest = self.count.as_ref().map(|count| count.repeats(&mut self.terms, times));
    }

    /// The least and the most that is added to the start of an `i64` walk, over the loop and some rows.
    fn reach(&mut self, walk: Walk, rows: RangeInclusive<i64>) -> Option<(Term, Term)> {
        let mut ends = [*rows.start(), *rows.end()].map(|row| self.terms.int(Type::I64, row));
        if walk.stride != 0 {
            // A unit that turns out negative is too rare to be worth a longer test.
            let largest = [walk.stride, *rows.start(), *rows.end()].map(i64::saturating_abs).into_iter().max()?;
            self.require(Opcode::Ult, walk.unit, LIMIT / largest);
            let last = self.require_end()?;
            let (travel, end) =
                (self.terms.with(Opcode::Mul, last, walk.stride), &mut ends[usize::from(walk.stride > 0)]);
            *end = self.terms.binary(Opcode::Add, *end, travel);
        }
        Some(ends.map(|end| self.terms.binary(Opcode::Mul, end, walk.unit)).into())
    }

    /// Has the test show that a value of the loop stays in `0..2^31`.
    pub fn require_small(&mut self, view: LoopView, value: Value) -> Option<()> {
        let mut follower = Follower::new(view, &mut self.terms);
        let linear = follower.integer(value)?;
        let start = follower.whole_start(linear);
        self.fits.append(&mut follower.fits);
        let (walk, position) = Walk::of(&mut self.terms, view.body, Linear { start, offset: 0, ..linear });
        self.fits.push(Fit { walk, position, non_negative: true });
        // In 64 bits, the sums of the fit could wrap unless the start is small already.
        if self.terms.bits(start) > 32 {
            i32::try_from(position.offset).ok()?;
            let shifted = self.terms.with(Opcode::Add, walk.start, LIMIT);
            self.require(Opcode::Ult, shifted, 2 * LIMIT);
        }
        self.count.as_ref().map(|_| ())
    }

    /// Has the test show that a group's address is what its terms say.
    pub fn require_linear(&mut self, group: usize) {
        let group = &mut self.groups[group];
        if !std::mem::replace(&mut group.is_tested, true) {
            self.fits.extend(&group.fits);
            self.conditions.append(&mut group.conditions);
        }
    }

    /// The width in which two groups' addresses can be compared, and whether they must be made generic for it.
    pub fn common_space(&self, oracle: Oracle, a: usize, b: usize) -> Option<(u32, bool)> {
        let module = oracle.facts.context.effects.module;
        let [a, b] = [a, b].map(|group| oracle.body[self.groups[group].base].ty.space());
        let widths = (module.pointer_bits(a?), module.pointer_bits(b?));
        (widths == (64, 64) || a == b && widths.0 <= 64).then_some((widths.0, a != b))
    }

    /// The address of a group's offset 0 in the first iteration.
    fn address(&mut self, body: &Body, group: usize, as_generic: bool) -> Term {
        self.require_linear(group);
        let base = self.terms.address(body, self.groups[group].base, as_generic);
        self.terms.binary(Opcode::Add, base, self.groups[group].walk.start)
    }

    pub fn require_aligned(&mut self, oracle: Oracle, group: usize) {
        let (address, Group { base, walk, .. }) = (self.address(oracle.body, group, false), &self.groups[group]);
        let is_base_aligned = oracle.pointer_alignment(*base).bytes() >= WIDEST as u64;
        // An array and its rows are likely to be aligned, so a constant in the index is taken to move off that.
        let in_base = if is_base_aligned { 0 } else { constant_part(oracle.body, *base, MAX_DEPTH) };
        let phase = in_base.wrapping_add(self.terms.constant_part(oracle.body, walk.start, MAX_DEPTH)) & (WIDEST - 1);
        let address = if is_base_aligned { walk.start } else { address };
        let low_bits = self.terms.with(Opcode::And, address, WIDEST - 1);
        self.require(Opcode::Eq, low_bits, phase);
        self.tests_alignment |= self.terms.constant(low_bits).is_none();
        self.groups[group].phase = Some(phase);
    }

    /// Has the test show that two groups touch no common byte in the whole loop.
    pub fn require_apart(&mut self, oracle: Oracle, a: usize, b: usize) -> Option<()> {
        use Opcode::*;
        let (bits, as_generic) = self.common_space(oracle, a, b)?;
        let [first, second] = [a.min(b), a.max(b)].map(|group| {
            let (address, extent) = (self.address(oracle.body, group, as_generic), self.groups[group].extent.clone());
            let Group { walk, spread, ref members, .. } = self.groups[group];
            let (below, above) = self.reach(walk, span(members.iter().map(|member| member.1.row))?)?;
            let above = spread.map_or(above, |spread| self.terms.binary(Add, above, spread));
            let (low, span) = (self.terms.binary(Add, address, below), self.terms.binary(Sub, above, below));
            Some((self.terms.with(Add, low, extent.start), self.terms.with(Add, span, extent.end - extent.start)))
        });
        let ((a_low, a_length), (b_low, b_length), terms) = (first?, second?, &mut self.terms);
        // On the circle of addresses, two ranges meet exactly if the last byte of one is within both lengths after
        // the first byte of the other.
        let (distance, tail) = (terms.binary(Sub, b_low, a_low), terms.with(Add, b_length, -1));
        let (distance, needed) = (terms.binary(Add, distance, tail), terms.binary(Add, a_length, tail));
        let distance = terms.with(And, distance, mask(bits) as i64);
        self.conditions.push(terms.binary(Uge, distance, needed));
        self.groups[a].apart |= 1 << b;
        self.groups[b].apart |= 1 << a;
        Some(())
    }

    /// Joins all that was required into one condition, and gives what computing it costs. `None` if it cannot hold.
    pub fn close(&mut self, cost: Cost) -> Option<f64> {
        while let Some(&Fit { walk, non_negative, .. }) = self.fits.first() {
            // Neighbours differ only in their positions, so the outermost two stand for all.
            let neighbours = self.fits.extract_if(.., |fit| (fit.walk, fit.non_negative) == (walk, non_negative));
            let (rows, offsets): (Vec<i64>, Vec<i64>) =
                neighbours.map(|fit| (fit.position.row, fit.position.offset)).unzip();
            let (top, offsets) = (1 << (self.terms.bits(walk.start).min(32) - 1), span(offsets)?);
            let walk = walk.extended(&mut self.terms, Type::I64);
            let (below, above) = self.reach(walk, span(rows)?)?;
            let [low, high] = [below, above].map(|end| self.terms.binary(Opcode::Add, walk.start, end));
            self.require(Opcode::Sge, low, if non_negative { 0 } else { -top } - offsets.start());
            self.require(Opcode::Slt, high, top - offsets.end());
        }
        self.conditions.sort_unstable();
        self.conditions.dedup();
        let always = self.terms.int(Type::BOOL, 1);
        let all =
            self.conditions.drain(..).fold(always, |all, condition| self.terms.binary(Opcode::And, all, condition));
        self.conditions.push(all);
        let never = [Some(all), self.pretest].into_iter().flatten().any(|term| self.terms.constant(term) == Some(0));
        (!never).then(|| self.terms.operations(all).into_iter().map(|(opcode, ty)| cost(opcode.into(), ty)).sum())
    }

    /// Replaces the jump that ends `block` by the test. Its old target has to get another predecessor.
    ///
    /// With `voters`, the lanes that run together take the fast version only if all of them pass, so that a warp does
    /// not pay for both.
    pub fn open<'a>(
        &'a self,
        body: &mut Body,
        block: Block,
        site: &'a Inst,
        voters: Option<&Machine>,
    ) -> (Arms, Emitter<'a>) {
        let arms = Arms { fast: body.add_block(Some("guarded".into())), slow: body.add_block(None) };
        let mut emitter = Emitter::new(&self.terms, block, site);
        body[block].insts.pop();
        let branch = |body: &mut Body, from, condition, passed| {
            body.terminate(from, Inst::new(Op::Branch, Type::Void, &[condition]).at(site), &[passed, arms.slow]);
        };
        if let Some(pretest) = self.pretest {
            let (condition, next) = (emitter.value(body, pretest), body.add_block(None));
            branch(body, std::mem::replace(&mut emitter.block, next), condition, next);
        }
        let mut passes = emitter.value(body, self.conditions[0]);
        if let Some((machine, lanes)) = voters.and_then(|machine| Some((machine, machine.call("activemask", &[])?))) {
            let lanes = emitter.push(body, lanes);
            passes = machine.call("vote.all.sync", &[lanes, passes]).map_or(passes, |vote| emitter.push(body, vote));
        }
        branch(body, std::mem::replace(&mut emitter.block, arms.fast), passes, arms.fast);
        (arms, emitter)
    }

    /// Emits the pointer to a group's row 0 and offset 0 in the first iteration.
    pub fn first_pointer(&self, body: &mut Body, emitter: &mut Emitter, group: &Group) -> Value {
        let start = emitter.value(body, group.walk.start);
        emitter.push(body, offset_by(body, group.base, start))
    }
}

fn span(numbers: impl IntoIterator<Item = i64>) -> Option<RangeInclusive<i64>> {
    numbers.into_iter().map(|n| (n, n)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map(|(low, high)| low..=high)
}

pub(super) fn offset_by(body: &Body, pointer: Value, bytes: Value) -> Inst {
    Inst::new(Op::PtrAdd { scale: 1 }, body[pointer].ty, &[pointer, bytes])
}

/// Ends `from` with a jump to `to`, as the predecessor that `to` has at `edge`.
pub(super) fn jump_in(body: &mut Body, from: Block, to: Block, edge: usize, site: &Inst) {
    body.push(from, Inst::new(Op::Jump, Type::Void, &[]).at(site));
    body[from].succs = [to][..].into();
    body[to].preds[edge] = from;
}

/// Points an access at `pointer + offset`, and gives the instruction that adds the two. With `aligned_at`, the address
/// is that many bytes past a multiple of [`WIDEST`].
pub(super) fn redirect(body: &mut Body, access: Value, pointer: Value, offset: i64, aligned_at: Option<i64>) -> Value {
    let bytes = body.int(Type::I64, offset);
    let address = body.values.push(offset_by(body, pointer, bytes).at(&body[access]));
    body[access].args[0] = address;
    if let (Op::Load(access) | Op::Store(access), Some(past)) = (&mut body[access].op, aligned_at) {
        access.align =
            access.align.max(warpsat_ir::Align::new(WIDEST as u64).unwrap_or_default().at_offset(past as u64));
    }
    address
}
