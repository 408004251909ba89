//! Keeping poison from spreading.
//!
//! The graph knows that two values are equal when neither is poison. One may stand in for the other only if it is
//! poison no more often: if it is made of the same things, by operations that add no poison of their own.

use smallvec::SmallVec;
use std::cell::OnceCell;
use warpsat_egraph::Graph;
use warpsat_ir::{Body, Flags, Op, Opcode, Value};

const MAX_VALUES: usize = 48;
const MAX_DEPTH: u32 = 4;

/// An instruction, and the nearest of the values that it is computed from.
pub(crate) struct Cone {
    pub subject: Value,
    values: OnceCell<Vec<Value>>,
}

impl Cone {
    pub fn of(subject: Value) -> Self {
        Self { subject, values: OnceCell::new() }
    }

    fn contains(&self, body: &Body, value: Value) -> bool {
        let values = self.values.get_or_init(|| {
            let mut values: Vec<Value> = body[self.subject].args.iter().take(MAX_VALUES).copied().collect();
            let mut next = 0;
            while next < values.len() && values.len() < MAX_VALUES {
                let inst = &body[values[next]];
                if inst.op != Op::Math(Opcode::Freeze) && inst.op.access().is_none() {
                    values
                        .extend(inst.args.iter().take(MAX_VALUES).filter(|&&arg| !matches!(body[arg].op, Op::Bits(_))));
                }
                next += 1;
            }
            values
        });
        values.contains(&value)
    }

    /// If the subject may be computed from `value`: the instructions that have to lose their flags for it.
    pub fn admits(&self, body: &Body, graph: &Graph, value: Value) -> Option<SmallVec<[Value; 2]>> {
        let (theirs, ours) = (&body[value], &body[self.subject]);
        // Twins already have the same flags.
        let is_twin = theirs.op == ours.op
            && graph.class(value) == graph.class(self.subject)
            && (ours.op == Op::Phi
                || theirs.args.iter().all(|arg| ours.args.contains(arg)) && ours.flags.contains(theirs.flags));
        let mut weakened = SmallVec::new();
        (is_twin || self.covers(body, value, MAX_DEPTH, &mut weakened)).then_some(weakened)
    }

    fn covers(&self, body: &Body, value: Value, depth: u32, weakened: &mut SmallVec<[Value; 2]>) -> bool {
        use Opcode::*;
        let inst = &body[value];
        if matches!(inst.op, Op::Bits(_) | Op::Variable(_) | Op::Index(..)) || self.contains(body, value) {
            return true;
        }
        let adds_none = match inst.op {
            Op::Math(Shl | LShr | AShr) => {
                matches!(body[inst.args[1]].op, Op::Bits(by) if Some(by) < inst.ty.word_bits().map(u64::from))
            }
            Op::Math(FpToUi | FpToSi | Freeze) => false,
            Op::Math(_) | Op::PtrAdd { .. } | Op::Extract(_) => {
                !inst.flags.intersects(Flags::FAST) && inst.notes.is_none()
            }
            _ => false,
        };
        weakened.push(value);
        adds_none && depth > 0 && inst.args.iter().all(|&arg| self.covers(body, arg, depth - 1, weakened))
    }
}
