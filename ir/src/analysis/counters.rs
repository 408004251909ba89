//! Loop counters, and the test that ends a counted loop.

use super::{Flow, LoopId, Places};
use crate::{Body, Flags, Op, Opcode, Value};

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

    pub fn counter(self, phi: Value) -> Option<Counter> {
        let (body, header) = (self.body, self.flow.loops[self.id].header);
        let back = body.edge(self.flow.loops.latch(body, self.id)?, header);
        if body[phi].op != Op::Phi || self.places.block(phi) != Some(header) || body[phi].args.len() != 2 {
            return None;
        }
        let (start, next) = (body[phi].args[1 - back], body[phi].args[back]);
        let step = match (body[next].op, &body[next].args[..]) {
            (Op::Math(Opcode::Add) | Op::PtrAdd { .. }, &[from, step]) if from == phi => step,
            (Op::Math(Opcode::Add), &[step, from]) if from == phi => step,
            _ => return None,
        };
        self.is_outside(step).then_some(Counter { start, next, step })
    }

    pub fn exit_tests(self) -> Vec<ExitTest> {
        let (body, loops) = (self.body, &self.flow.loops);
        let Some(latch) = loops.latch(body, self.id) else { return Vec::new() };
        let tests = loops.exits(body, self.id).into_iter().filter_map(|(from, to)| {
            let branch = &body[body.terminator(from)];
            if branch.op != Op::Branch || !self.flow.dominators.dominates(from, latch) {
                return None;
            }
            let (Op::Math(compare), &[left, right]) = (body[branch.args[0]].op, &body[branch.args[0]].args[..]) else {
                return None;
            };
            let stays_while = if body[from].succs[0] == to { compare.negated()? } else { compare };
            let mirrored = stays_while.mirrored()?;
            match (self.is_outside(left), self.is_outside(right)) {
                (false, true) => Some(ExitTest { tested: left, stays_while, bound: right }),
                (true, false) => Some(ExitTest { tested: right, stays_while: mirrored, bound: left }),
                _ => None,
            }
        });
        tests.collect()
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
