//! Bounds on the addresses in a loop and its inner loops, for those that do not advance evenly.
//!
//! An [`Interval`] is of whole numbers, and holds one that equals the value modulo the value's width. Sums and products
//! keep that true. Extensions and comparisons need the number itself, so there the test shows that the interval fits.

use super::count::Count;
use super::terms::{Term, Terms};
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::{Counter, LoopView};
use warpsat_ir::{Block, Flags, Map, Op, Opcode, Type, Value};

/// How many instructions of one address are looked at.
const MAX_PARTS: u32 = 64;
/// A value with more unknown bits than these is too vague to be worth a test.
const MAX_UNKNOWN: u64 = 1 << 16;
/// The ends of intervals have at most this many bits, so that a sum of two fits an `i64`.
const MAX_BITS: u32 = 60;
const SMALL_BITS: u32 = 31;

/// An `i64` term plus a constant, which stays apart so that neighbours have equal terms.
pub(super) type End = (Term, i64);

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: End,
    pub high: End,
    /// Neither end, nor its constant, is further from zero than `2^bits`.
    bits: u32,
}

pub(super) struct Bounds<'a> {
    oracle: Oracle<'a>,
    view: LoopView<'a>,
    terms: &'a mut Terms,
    /// What the intervals take for granted.
    pub conditions: Vec<Term>,
    known: Map<Value, Interval>,
    budget: u32,
}

impl<'a> Bounds<'a> {
    pub fn new(oracle: Oracle<'a>, view: LoopView<'a>, terms: &'a mut Terms) -> Self {
        Self { oracle, view, terms, conditions: Vec::new(), known: Map::default(), budget: MAX_PARTS }
    }

    /// A pointer from before the loop, and how many bytes past it the address is.
    pub fn pointer(&mut self, pointer: Value) -> Option<(Value, Interval)> {
        if self.view.is_outside(pointer) {
            return Some((pointer, self.constants(0, 0)));
        }
        self.budget = self.budget.checked_sub(1)?;
        let inst = &self.view.body[pointer];
        let (scale, (base, before), index) = match (inst.op, &inst.args[..]) {
            (Op::PtrAdd { scale }, &[inner, index]) => (scale, self.pointer(inner)?, self.signed(index)?),
            (Op::Phi, _) => {
                let id = self.view.flow.loops.headed_by(self.view.places.block(pointer)?)?;
                return self.walking_pointer(LoopView { id, ..self.view }, pointer);
            }
            _ => return None,
        };
        let bytes = self.scaled(index, scale.try_into().ok()?)?;
        Some((base, self.sum(before, bytes)))
    }

    /// A pointer that a loop steps on, as strength reduction leaves them.
    fn walking_pointer(&mut self, inner: LoopView, phi: Value) -> Option<(Value, Interval)> {
        let (start, steps) = inner.steps(phi)?;
        let iterations = self.iterations(inner).or_else(|| self.most_iterations(inner))?;
        let (base, mut bytes) = self.pointer(start)?;
        for (sum, step) in steps {
            (inner.body[sum].op == Op::PtrAdd { scale: 1 } && inner.body[step].ty == Type::I64).then_some(())?;
            bytes = self.product(iterations, step).map(|travel| self.sum(bytes, travel))?;
        }
        Some((base, bytes))
    }

    fn constants(&mut self, low: i64, high: i64) -> Interval {
        let zero = self.terms.int(Type::I64, 0);
        let bits = 64 - (low.unsigned_abs() | high.unsigned_abs()).leading_zeros();
        Interval { low: (zero, low), high: (zero, high), bits }
    }

    fn integer(&mut self, value: Value) -> Option<Interval> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        self.budget = self.budget.checked_sub(1)?;
        let interval = self.derive(value).or_else(|| {
            let bits = self.oracle.graph.data(self.oracle.graph.class(value)).bits;
            (bits.width > 0 && bits.max() < MAX_UNKNOWN).then(|| self.constants(0, bits.max() as i64))
        })?;
        self.known.insert(value, interval);
        Some(interval)
    }

    fn derive(&mut self, value: Value) -> Option<Interval> {
        use Opcode::*;
        let (body, inst) = (self.view.body, &self.view.body[value]);
        let width = inst.ty.word_bits().filter(|&width| width >= 32)?;
        if let Some(constant) = body.signed(value) {
            return i32::try_from(constant).is_ok().then(|| self.constants(constant, constant));
        }
        if self.view.is_outside(value) {
            let input = self.terms.input(body, value);
            let end = (self.terms.cast(SExt, input, Type::I64), 0);
            return Some(self.within(Interval { low: end, high: end, bits: width - 1 }, SMALL_BITS));
        }
        match (inst.op, &inst.args[..]) {
            (Op::Math(Add), &[a, b]) => self.integer(a).zip(self.integer(b)).map(|(a, b)| self.sum(a, b)),
            (Op::Math(Sub), &[a, b]) => {
                let (a, b) = (self.integer(a)?, self.integer(b)?);
                self.scaled(b, -1).map(|b| self.sum(a, b))
            }
            (Op::Math(Mul), &[a, b]) => self.integer(a).and_then(|a| self.product(a, b)),
            (Op::Math(Shl), &[a, b]) => {
                let by = body.signed(b).filter(|by| (0..31).contains(by))?;
                self.integer(a).and_then(|a| self.scaled(a, 1 << by))
            }
            (Op::Math(Trunc), &[a]) => self.integer(a),
            (Op::Math(SExt), &[a]) => self.signed(a),
            (Op::Math(ZExt), &[a]) if inst.flags.contains(Flags::NNEG) => self.signed(a),
            (Op::Math(ZExt), &[a]) if body[a].ty == Type::I32 => self.integer(a).map(|a| self.natural(a)),
            (Op::Math(opcode @ (SMin | SMax)), &[a, b]) => {
                self.signed(a).zip(self.signed(b)).map(|(a, b)| self.ends(a, b, [opcode; 2]))
            }
            (Op::Math(Select), &[_, a, b]) => self.union(&[a, b]),
            (Op::Phi, args) => match self.view.flow.loops.headed_by(self.view.places.block(value)?) {
                Some(id) => self.counter(LoopView { id, ..self.view }, value),
                None => self.union(args),
            },
            _ => None,
        }
    }

    /// An interval that holds the signed value itself.
    fn signed(&mut self, value: Value) -> Option<Interval> {
        let (interval, width) = (self.integer(value)?, self.view.body[value].ty.word_bits()?);
        if width == 64 { Some(interval) } else { (width >= 32).then(|| self.within(interval, SMALL_BITS)) }
    }

    /// Has the test show that an interval lies in `-2^bits..2^bits`.
    fn within(&mut self, interval: Interval, bits: u32) -> Interval {
        let is_input =
            interval.bits == bits && interval.low == interval.high && self.terms.narrow(interval.low.0).is_some();
        if interval.bits < bits || is_input && interval.low.1 == 0 {
            return interval;
        }
        self.conditions.push(self.terms.with(Opcode::Sge, interval.low.0, -(1 << bits) - interval.low.1));
        self.conditions.push(self.terms.with(Opcode::Slt, interval.high.0, (1 << bits) - interval.high.1));
        let offsets = self.constants(interval.low.1, interval.high.1);
        Interval { bits: bits.max(offsets.bits), ..interval }
    }

    /// Has the test show that an interval lies in `0..2^31`.
    fn natural(&mut self, interval: Interval) -> Interval {
        self.conditions.push(self.terms.with(Opcode::Sge, interval.low.0, -interval.low.1));
        self.within(interval, SMALL_BITS)
    }

    fn whole(&mut self, (term, constant): End) -> Term {
        self.terms.with(Opcode::Add, term, constant)
    }

    /// Brings the constants into the terms and tests the result, where an interval has more bits than an operation takes.
    fn limited(&mut self, interval: Interval, bits: u32) -> Interval {
        if interval.bits <= bits {
            return interval;
        }
        let [low, high] = [interval.low, interval.high].map(|end| (self.whole(end), 0));
        self.within(Interval { low, high, bits: 63 }, bits)
    }

    fn sum(&mut self, a: Interval, b: Interval) -> Interval {
        let [a, b] = [a, b].map(|interval| self.limited(interval, MAX_BITS));
        let [low, high] =
            [(a.low, b.low), (a.high, b.high)].map(|(a, b)| (self.terms.binary(Opcode::Add, a.0, b.0), a.1 + b.1));
        Interval { low, high, bits: a.bits.max(b.bits) + 1 }
    }

    fn scaled(&mut self, interval: Interval, by: i64) -> Option<Interval> {
        let more = Some(self.constants(by, by).bits).filter(|&more| more < MAX_BITS - SMALL_BITS)?;
        let interval = self.limited(interval, MAX_BITS - more);
        let ends = if by < 0 { [interval.high, interval.low] } else { [interval.low, interval.high] };
        let [low, high] = ends.map(|end| (self.terms.with(Opcode::Mul, end.0, by), end.1 * by));
        Some(Interval { low, high, bits: interval.bits + more })
    }

    fn product(&mut self, interval: Interval, factor: Value) -> Option<Interval> {
        if let Some(by) = self.view.body.signed(factor) {
            return self.scaled(interval, by);
        }
        let factor = self.integer(factor)?;
        // One of the two has to keep its sign. Most often that is an invariant, the length of a row.
        let (any, natural) = if interval.low == interval.high { (factor, interval) } else { (interval, factor) };
        let [any, natural] = [any, natural].map(|interval| self.limited(interval, SMALL_BITS - 1));
        let natural = self.natural(natural);
        let any = if natural.low == natural.high { any } else { self.natural(any) };
        let [low, high] = [(any.low, natural.low), (any.high, natural.high)].map(|(a, b)| {
            let (a, b) = (self.whole(a), self.whole(b));
            (self.terms.binary(Opcode::Mul, a, b), 0)
        });
        Some(Interval { low, high, bits: any.bits + natural.bits })
    }

    /// The smaller or the larger of the low ends, and of the high ends.
    fn ends(&mut self, a: Interval, b: Interval, choices: [Opcode; 2]) -> Interval {
        let [low, high] = [(a.low, b.low, choices[0]), (a.high, b.high, choices[1])].map(|(a, b, choice)| {
            if a.0 == b.0 {
                return (a.0, if choice == Opcode::SMin { a.1.min(b.1) } else { a.1.max(b.1) });
            }
            let (a, b) = (self.whole(a), self.whole(b));
            (self.terms.binary(choice, a, b), 0)
        });
        Interval { low, high, bits: a.bits.max(b.bits) }
    }

    fn union(&mut self, values: &[Value]) -> Option<Interval> {
        // An address that depends on poison is not accessed.
        let body = self.view.body;
        let parts = values.iter().filter(|&&value| body[value].op != Op::Poison).map(|&value| self.integer(value));
        let parts: Vec<Interval> = parts.collect::<Option<_>>()?;
        parts.into_iter().reduce(|a, b| self.ends(a, b, [Opcode::SMin, Opcode::SMax]))
    }

    fn counter(&mut self, inner: LoopView, phi: Value) -> Option<Interval> {
        let counter = inner.counter(phi)?;
        let iterations = match self.iterations(inner) {
            Some(iterations) => iterations,
            None if let Some(range) = self.up_to_bound(inner, phi, counter) => return Some(range),
            None => self.most_iterations(inner)?,
        };
        let (start, travel) = (self.integer(counter.start)?, self.product(iterations, counter.step)?);
        Some(self.sum(start, travel))
    }

    /// The numbers of a loop's iterations, if it has as many each time that it runs.
    fn iterations(&mut self, inner: LoopView) -> Option<Interval> {
        self.steady_count(inner, true).map(|count| self.up_to(count.last))
    }

    /// The same for a loop whose length varies, from the range of the counter that ends it.
    fn most_iterations(&mut self, inner: LoopView) -> Option<Interval> {
        let (range, step) = inner.body.phis(inner.flow.loops[inner.id].header).iter().find_map(|&phi| {
            let counter = inner.counter(phi)?;
            Some((self.up_to_bound(inner, phi, counter)?, inner.body.signed(counter.step)?))
        })?;
        let (low, high) = (self.whole(range.low), self.whole(range.high));
        let distance = self.terms.binary(Opcode::Sub, high, low);
        let last = self.terms.with(Opcode::UDiv, distance, step.abs());
        self.conditions.push(self.terms.with(Opcode::Ult, last, 1 << (SMALL_BITS - 1)));
        Some(self.up_to(last))
    }

    /// From zero to a number that the test shows to be small.
    fn up_to(&mut self, last: Term) -> Interval {
        Interval { low: (self.terms.int(Type::I64, 0), 0), high: (last, 0), bits: SMALL_BITS - 1 }
    }

    fn varying_inputs(&self, terms: [Term; 2]) -> Vec<Value> {
        terms
            .into_iter()
            .flat_map(|term| self.terms.inputs(term))
            .filter(|&input| !self.view.is_outside(input))
            .collect()
    }

    /// With `may_resume`, the loop may also go on from where another one has stopped, as an unrolled one does.
    fn steady_count(&mut self, inner: LoopView, may_resume: bool) -> Option<Count> {
        let mut count = inner.exit_tests().into_iter().find_map(|exit| Count::of(self.terms, inner, exit, None))?;
        let varying = self.varying_inputs([count.last, count.is_right]);
        if !varying.is_empty() {
            for input in may_resume.then_some(varying)? {
                let term = self.steady(input, inner.flow.loops[inner.id].header)?;
                self.terms.known.insert(input, term);
            }
            return self.steady_count(inner, false);
        }
        count.fits.is_empty().then_some(())?;
        // The count means nothing for a loop that is skipped, as an unrolled one or its remainder often is.
        let entered = self.entered(inner.flow.loops[inner.id].header);
        let (zero, always) = (self.terms.int(Type::I64, 0), self.terms.int(Type::BOOL, 1));
        self.conditions.push(self.terms.select(entered, count.is_right, always));
        let last = self.terms.select(entered, count.last, zero);
        self.conditions.push(self.terms.with(Opcode::Ult, last, 1 << (SMALL_BITS - 1)));
        count.last = last;
        Some(count)
    }

    /// A value of the nest that is the same whenever a block sees it.
    fn steady(&mut self, value: Value, seen_from: Block) -> Option<Term> {
        let LoopView { body, flow, places, .. } = self.view;
        self.budget = self.budget.checked_sub(1)?;
        if self.view.is_outside(value) {
            return Some(self.terms.input(body, value));
        }
        let (block, id) = places.block(value).and_then(|block| Some((block, flow.loops.innermost(block)?)))?;
        if !flow.loops.contains(id, seen_from) {
            let earlier = LoopView { id, ..self.view };
            let count = earlier.only_exit_test().and_then(|_| self.steady_count(earlier, false))?;
            let term = count.final_value(self.terms, earlier, value)?;
            return self.varying_inputs([term; 2]).is_empty().then_some(term);
        }
        let fork =
            flow.dominators.parent(block).filter(|_| body[value].op == Op::Phi && body[block].preds.len() == 2)?;
        let edges = [0, 1].map(|edge| {
            let (pred, arms) = (body[block].preds[edge], body[fork].succs.iter());
            let arm = arms.copied().find(|&arm| flow.dominators.dominates(arm, pred))?;
            let (condition, holds) = body.branch_into(arm).filter(|entry| self.view.is_outside(entry.0))?;
            Some((self.terms.input(body, condition), holds, self.steady(body[value].args[edge], pred)?))
        });
        match edges {
            [Some((condition, true, yes)), Some((_, false, no))]
            | [Some((condition, false, no)), Some((_, true, yes))] => Some(self.terms.select(condition, yes, no)),
            _ => None,
        }
    }

    /// What the branches on invariants say has to hold for a block of the loop to run.
    fn entered(&mut self, block: Block) -> Term {
        let LoopView { body, flow, id, .. } = self.view;
        let above = std::iter::successors(Some(block), |&block| flow.dominators.parent(block));
        let mut all = self.terms.int(Type::BOOL, 1);
        for arm in above.take_while(|&arm| arm != flow.loops[id].header) {
            if let Some((condition, holds)) = body.branch_into(arm).filter(|entry| self.view.is_outside(entry.0)) {
                let condition = self.terms.input(body, condition);
                let passes = if holds { condition } else { self.terms.with(Opcode::Xor, condition, 1) };
                all = self.terms.binary(Opcode::And, all, passes);
            }
        }
        all
    }

    /// A counter that does not wrap stays between its start and the bound that ends its loop, wherever those are.
    fn up_to_bound(&mut self, inner: LoopView, phi: Value, counter: Counter) -> Option<Interval> {
        use Opcode::*;
        let LoopView { body, flow, id, .. } = inner;
        let small = |value| body.signed(value).filter(|&step| step != 0 && i32::try_from(step).is_ok());
        let (step, is_promised) =
            (small(counter.step)?, |value: Value| value == phi || body[value].flags.contains(Flags::NSW));
        let is_innermost = flow.loops[id].blocks.iter().all(|&block| flow.loops.innermost(block) == Some(id));
        // With no other way out, a counter that missed its bound would wrap, and the branch on it would be undefined.
        let cannot_miss = is_innermost && inner.only_exit_test().is_some() && is_promised(counter.next);
        let lead = |tested: Value| match (body[tested].op, &body[tested].args[..]) {
            (Op::Math(Add), &[from, by]) if from == phi => small(by).filter(|by| by.signum() == step.signum()),
            _ => (tested == phi).then_some(0),
        };
        let (exit, lead) = inner.exit_tests().into_iter().find_map(|exit| {
            let stops = if step > 0 { [Slt, Sle] } else { [Sgt, Sge] }.contains(&exit.stays_while);
            let ends = stops || exit.stays_while == Ne && cannot_miss && is_promised(exit.tested);
            Some((exit, lead(exit.tested).filter(|_| ends)?))
        })?;
        let (start, bound, step) = (self.signed(counter.start)?, self.signed(exit.bound)?, self.constants(step, step));
        let beyond = self.sum(bound, step);
        let range = self.ends(start, beyond, [SMin, SMax]);
        if !is_promised(counter.next) || !is_promised(exit.tested) {
            let lead = self.constants(lead.min(0), lead.max(0));
            let tested = self.sum(range, lead);
            self.within(tested, SMALL_BITS);
        }
        Some(range)
    }
}
