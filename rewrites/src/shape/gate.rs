//! The run-time test before a fast version. It cannot trap, and it fails wherever its own arithmetic could wrap.

use super::count::Count;
use super::streams::{Fit, Follower, Linear, Stream};
use super::terms::{Emitter, Term, Terms};
use super::{Cost, Machine};
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::LoopView;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Block, Body, Inst, Op, Opcode, Type, Value};

/// Iteration numbers and steps are tested to be below this, so that their product fits 64 bits with room to spare.
const LIMIT: i64 = 1 << 31;
/// [`Op::Given`] has one bit for each group.
pub(super) const MAX_GROUPS: usize = 64;
/// The largest access that is tested, in bytes.
const MAX_ACCESS: u64 = 1 << 16;
/// The widest access, in bytes, and so the alignment that is tested for.
pub(super) const WIDEST: i64 = 16;

/// Accesses at constant distances from `base + start + iteration * step`.
pub(super) struct Group {
    pub base: Value,
    pub start: Term,
    pub step: Term,
    /// Each access, with its offset.
    pub members: Vec<(Value, i64)>,
    /// The offsets of the bytes that they touch.
    pub extent: std::ops::Range<i64>,
    fits: Vec<Fit>,
    /// The groups that it is tested against.
    pub apart: u64,
    /// Whether the test shows that its address is what the terms say.
    pub is_tested: bool,
    /// Whether the test shows that `base + start` is a multiple of [`WIDEST`].
    pub is_aligned: bool,
}

#[derive(Default)]
pub(super) struct Gate {
    pub terms: Terms,
    pub groups: Vec<Group>,
    /// Absent if the code is no counted loop.
    pub count: Option<Count>,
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
    pub fn for_loop(view: LoopView) -> Self {
        let mut gate = Self::default();
        gate.count = view.exit_tests().into_iter().find_map(|exit| Count::of(&mut gate.terms, view, exit));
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
        self.join(oracle, access, stream)
    }

    pub fn join(&mut self, oracle: Oracle, access: Value, stream: Stream) -> Option<usize> {
        let size = oracle.facts.context.effects.module.store_size(oracle.accessed_type(access));
        let (Stream { base, bytes: Linear { start, step, offset }, fits }, end) =
            (stream, (size <= MAX_ACCESS).then_some(size as i64)?);
        let known = self.groups.iter().position(|group| (group.base, group.start, group.step) == (base, start, step));
        let index = known.or((self.groups.len() < MAX_GROUPS).then_some(self.groups.len()))?;
        if known.is_none() {
            let (members, fits, extent) = (Vec::new(), Vec::new(), offset..offset);
            self.groups.push(Group {
                base,
                start,
                step,
                members,
                extent,
                fits,
                apart: 0,
                is_tested: false,
                is_aligned: false,
            });
        }
        let group = &mut self.groups[index];
        assert!(!group.is_tested, "a group is complete before anything is required of it");
        group.members.push((access, offset));
        group.extent = group.extent.start.min(offset)..group.extent.end.max(offset + end);
        group.fits.extend(fits);
        Some(index)
    }

    pub fn constant_step(&self, group: usize) -> Option<i64> {
        self.terms.constant(self.groups[group].step)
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

    /// How far a value with this `i64` step gets below and above its start.
    fn reach(&mut self, step: Term) -> Option<(Term, Term)> {
        let (zero, known) = (self.terms.int(Type::I64, 0), self.terms.constant(step));
        if known == Some(0) {
            return Some((zero, zero));
        }
        let (last, shifted) = (self.require_end()?, self.terms.with(Opcode::Add, step, LIMIT));
        self.require(Opcode::Ult, shifted, 2 * LIMIT);
        let span = self.terms.binary(Opcode::Mul, last, step);
        Some(match known {
            Some(1..) => (zero, span),
            Some(_) => (span, zero),
            None => (self.terms.binary(Opcode::SMin, span, zero), self.terms.binary(Opcode::SMax, span, zero)),
        })
    }

    /// Has the test show that a value of the loop stays in `0..2^31`.
    pub fn require_small(&mut self, view: LoopView, value: Value) -> Option<()> {
        let mut follower = Follower::new(view, &mut self.terms);
        let linear = follower.integer(value)?;
        let start = follower.whole_start(linear);
        self.fits.append(&mut follower.fits);
        self.fits.push(Fit { value: Linear { start, offset: 0, ..linear }, non_negative: true });
        // In 64 bits, the sums of the fit could wrap unless the start is small already.
        if self.terms.bits(start) > 32 {
            self.require(Opcode::Ult, start, LIMIT);
        }
        self.count.as_ref().map(|_| ())
    }

    /// Has the test show that a group's address is what its terms say.
    pub fn require_linear(&mut self, group: usize) {
        self.groups[group].is_tested = true;
        self.fits.append(&mut self.groups[group].fits);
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
        self.terms.binary(Opcode::Add, base, self.groups[group].start)
    }

    pub fn require_aligned(&mut self, body: &Body, group: usize) {
        let address = self.address(body, group, false);
        let low_bits = self.terms.with(Opcode::And, address, WIDEST - 1);
        self.require(Opcode::Eq, low_bits, 0);
        self.groups[group].is_aligned = true;
    }

    /// Has the test show that two groups touch no common byte in the whole loop.
    pub fn require_apart(&mut self, oracle: Oracle, a: usize, b: usize) -> Option<()> {
        use Opcode::*;
        let (bits, as_generic) = self.common_space(oracle, a, b)?;
        let [first, second] = [a.min(b), a.max(b)].map(|group| {
            let (address, extent) = (self.address(oracle.body, group, as_generic), self.groups[group].extent.clone());
            let (below, above) = self.reach(self.groups[group].step)?;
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
        while let Some(&Fit { value, non_negative }) = self.fits.first() {
            // Neighbours differ only in their offsets, so the outermost two stand for all.
            let is_neighbour = |fit: &Fit| {
                (fit.value.start, fit.value.step, fit.non_negative) == (value.start, value.step, non_negative)
            };
            let offsets: Vec<i64> =
                self.fits.extract_if(.., |fit| is_neighbour(fit)).map(|fit| fit.value.offset).collect();
            let top = 1 << (self.terms.bits(value.start).min(32) - 1);
            let [start, step] = [value.start, value.step].map(|term| self.terms.cast(Opcode::SExt, term, Type::I64));
            let (below, above) = self.reach(step)?;
            let (low, high) =
                (self.terms.binary(Opcode::Add, start, below), self.terms.binary(Opcode::Add, start, above));
            self.require(Opcode::Sge, low, if non_negative { 0 } else { -top } - offsets.iter().min()?);
            self.require(Opcode::Slt, high, top - offsets.iter().max()?);
        }
        self.conditions.sort_by_key(|term| term.as_u32());
        self.conditions.dedup();
        let all = self.conditions.drain(..).reduce(|all, condition| self.terms.binary(Opcode::And, all, condition))?;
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

    /// Emits a group's pointer for the first iteration.
    pub fn first_pointer(&self, body: &mut Body, emitter: &mut Emitter, group: &Group) -> Value {
        let start = emitter.value(body, group.start);
        emitter.push(body, offset_by(body, group.base, start))
    }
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
