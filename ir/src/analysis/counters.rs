//! Loop counters, and the test that ends a counted loop.

use super::{Flow, LoopId, Places};
use crate::{Body, Flags, Op, Opcode, Value};
use smallvec::SmallVec;

type Steps = SmallVec<[(Value, Value); 4]>;
const MAX_STEPS: usize = 16;

/// A header phi that grows by the same amount in every iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Value,
    /// The `add` or `ptradd` that gives the next iteration's value.
    pub next: Value,
    /// Defined outside the loop. For a pointer it counts in the units of `next`.
    pub step: Value,
}

/// A comparison that every iteration makes before it goes round again.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub tested: Value,
    /// The loop goes on while this holds of `tested` and `bound`.
    pub stays_while: Opcode,
    /// Defined outside the loop.
    pub bound: Value,
    /// Whether its branch depends on nothing else.
    pub is_alone: bool,
}

/// One loop with a preheader and a single latch.
#[derive(Clone, Copy)]
pub struct LoopView<'a> {
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub places: &'a Places,
    pub id: LoopId,
}

impl<'a> LoopView<'a> {
    pub fn is_outside(self, value: Value) -> bool {
        self.places.block(value).is_none_or(|block| !self.flow.loops.contains(self.id, block))
    }

    pub fn insts(self) -> impl Iterator<Item = Value> + 'a {
        self.flow.loops[self.id].blocks.iter().flat_map(move |&block| self.body[block].insts.iter().copied())
    }

    /// What a phi of the header starts with, and what it takes from each iteration to the next.
    pub fn around(self, phi: Value) -> Option<(Value, Value)> {
        let (body, header) = (self.body, self.flow.loops[self.id].header);
        let back = body.edge(self.flow.loops.latch(body, self.id)?, header);
        if body[phi].op != Op::Phi || self.places.block(phi) != Some(header) || body[phi].args.len() != 2 {
            return None;
        }
        Some((body[phi].args[1 - back], body[phi].args[back]))
    }

    /// A phi that grows in one step.
    pub fn counter(self, phi: Value) -> Option<Counter> {
        let (start, steps) = self.steps(phi)?;
        let [(next, step)] = steps[..] else { return None };
        (self.body[next].op != Opcode::Sub.into()).then_some(Counter { start, next, step })
    }

    /// A phi that grows by the same amount in every iteration: its start, and each sum with what it adds or subtracts,
    /// from the last. There are several where a producer has unrolled the loop, and goes from each access to the next.
    pub fn steps(self, phi: Value) -> Option<(Value, Steps)> {
        let (body, (start, mut sum), mut steps) = (self.body, self.around(phi)?, SmallVec::new());
        while steps.len() < MAX_STEPS {
            let (from, step) = match (body[sum].op, &body[sum].args[..]) {
                (Op::Math(Opcode::Add | Opcode::Sub) | Op::PtrAdd { .. }, &[from, step]) if self.is_outside(step) => {
                    (from, step)
                }
                (Op::Math(Opcode::Add), &[step, from]) if self.is_outside(step) => (from, step),
                _ => return None,
            };
            steps.push((sum, step));
            if from == phi {
                return Some((start, steps));
            }
            sum = from;
        }
        None
    }

    pub fn exit_tests(self) -> Vec<ExitTest> {
        let (body, loops) = (self.body, &self.flow.loops);
        let Some(latch) = loops.latch(body, self.id) else { return Vec::new() };
        let mut tests = Vec::new();
        for (from, to) in loops.exits(body, self.id) {
            let branch = &body[body.terminator(from)];
            if branch.op == Op::Branch && self.flow.dominators.dominates(from, latch) {
                let (condition, stays_if) = (branch.args[0], body[from].succs[0] != to);
                let parts = self.all_of(condition, stays_if);
                tests.extend(parts.iter().filter_map(|&part| self.exit_test(part, stays_if, parts.len() == 1)));
            }
        }
        tests
    }

    /// Conditions that all have the value `holds` where this one has. A `break` is often merged with the loop's test.
    fn all_of(self, condition: Value, holds: bool) -> Vec<Value> {
        let (inst, is) =
            (&self.body[condition], |value: Value, flag: bool| self.body[value].op == Op::Bits(flag.into()));
        match (inst.op, &inst.args[..], holds) {
            (Op::Math(Opcode::And), &[a, b], true) | (Op::Math(Opcode::Or), &[a, b], false) => vec![a, b],
            (Op::Math(Opcode::Select), &[a, b, no], true) if is(no, false) => vec![a, b],
            (Op::Math(Opcode::Select), &[a, yes, b], false) if is(yes, true) => vec![a, b],
            _ => vec![condition],
        }
    }

    fn exit_test(self, condition: Value, stays_if: bool, is_alone: bool) -> Option<ExitTest> {
        let (Op::Math(compare), &[left, right]) = (self.body[condition].op, &self.body[condition].args[..]) else {
            return None;
        };
        let stays_while = if stays_if { compare } else { compare.negated()? };
        let mirrored = stays_while.mirrored()?;
        match (self.is_outside(left), self.is_outside(right)) {
            (false, true) => Some(ExitTest { tested: left, stays_while, bound: right, is_alone }),
            (true, false) => Some(ExitTest { tested: right, stays_while: mirrored, bound: left, is_alone }),
            _ => None,
        }
    }

    /// The test that is the loop's only way out.
    pub fn only_exit_test(self) -> Option<ExitTest> {
        let has_one_exit = self.flow.loops.exits(self.body, self.id).len() == 1;
        self.exit_tests().pop().filter(|test| test.is_alone && has_one_exit)
    }

    /// Whether a counter is sure to end the loop.
    pub fn is_counted(self) -> bool {
        let phis = self.body.phis(self.flow.loops[self.id].header);
        let counters: Vec<_> = phis.iter().filter_map(|&phi| Some((phi, self.counter(phi)?))).collect();
        let ends = |test: &ExitTest, phi: Value, counter: &Counter| {
            let Some(step) = self.body.signed(counter.step).filter(|_| self.body[phi].ty.word_bits().is_some()) else {
                return false;
            };
            // A branch on a counter that wrapped against its flags is undefined behaviour.
            let cannot_wrap = step != 0 && self.body[counter.next].flags.intersects(Flags::NSW | Flags::NUW);
            // An odd step visits every value, and some value fails a strict comparison.
            let is_strict =
                matches!(test.stays_while, Opcode::Ne | Opcode::Ult | Opcode::Slt | Opcode::Ugt | Opcode::Sgt);
            [phi, counter.next].contains(&test.tested) && (cannot_wrap || is_strict && step % 2 != 0)
        };
        self.exit_tests().iter().any(|test| counters.iter().any(|(phi, counter)| ends(test, *phi, counter)))
    }
}
