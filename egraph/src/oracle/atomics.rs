//! Whether the atomics of a loop may run as one.
//!
//! Running them back to back when the loop ends is one of the schedules that the input allows, as long as nothing in
//! the loop can tell, and the loop does end.

use super::{Across, Answer, Obstacle, Oracle, Proof, forbid};
use warpsat_ir::analysis::LoopId;
use warpsat_ir::{Op, Ordering, Safeguard, Update, Value};

impl Oracle<'_> {
    fn is_used(self, value: Value) -> bool {
        let used = self.facts.used_atomics.get_or_init(|| {
            let users = self.body.insts().filter(|&(_, user)| !matches!(self.body[user].op, Op::Debug(_)));
            let args = users.flat_map(|(_, user)| self.body[user].args.iter().copied());
            args.filter(|&arg| matches!(self.body[arg].op, Op::Atomic(..))).collect()
        });
        used.contains(&value)
    }

    /// Whether it is a relaxed atomic that only writes, since nothing uses its result.
    fn is_blind(self, value: Value) -> bool {
        matches!(self.body[value].op, Op::Atomic(_, access) if !access.volatile && access.sync.ordering == Ordering::Relaxed)
            && !Safeguard::UsedResult.stops(self.is_used(value))
    }

    /// Whether an atomic's operands can be gathered in a register, and applied to memory at once.
    pub fn accumulates(self, atomic: Value) -> Answer {
        let Op::Atomic(update, _) = self.body[atomic].op else { return Err(Obstacle::Absent) };
        self.body[atomic].ty.word_bits().and(update.accumulator()).ok_or(Obstacle::Absent)?;
        if self.is_blind(atomic) { Ok(Proof::Evident) } else { Err(Obstacle::ResultUsed) }
    }

    /// Whether two atomics give the same in either order, wherever they point. Aligned words of one size are equal or apart.
    pub fn commute(self, a: Value, b: Value) -> bool {
        let key = |value: Value| match self.body[value].op {
            Op::Atomic(update, access)
                if access.align.bytes() >= self.facts.context.effects.module.store_size(self.body[value].ty) =>
            {
                Some((if update == Update::Sub { Update::Add } else { update }, self.body[value].ty))
            }
            _ => None,
        };
        a == b || self.is_blind(b) && !Safeguard::OtherUpdate.stops(key(a).is_none() || key(a) != key(b))
    }

    pub(super) fn polls(self, value: Value) -> bool {
        self.effects(value).sync.is_atomic() && !self.is_blind(value)
    }

    /// Whether an atomic may run just before a later instruction of its block instead.
    pub fn may_wait(self, atomic: Value, until: Value) -> Answer {
        let footprint = self.accessed(atomic);
        self.effects_after(atomic)?.take_while(|&later| later != until).try_fold(Proof::Undisturbed, |proof, later| {
            forbid(Safeguard::Polling, self.polls(later), Obstacle::Observer(later))?;
            self.overlooks(later, footprint, Across::Nothing)?;
            self.writes_miss(later, footprint, Across::Nothing).map(|_| proof)
        })
    }

    /// Whether nothing in a loop waits for other threads or shows them anything.
    pub fn is_silent(self, id: LoopId) -> Answer {
        self.loop_insts(id).try_fold(Proof::Undisturbed, |proof, value| {
            self.publishes_nothing(value)?;
            forbid(Safeguard::Polling, self.polls(value), Obstacle::Observer(value)).map(|_| proof)
        })
    }

    /// Whether an atomic's loop ends, and nothing in it can tell when the atomic runs.
    pub fn is_unwatched_in_loop(self, atomic: Value) -> Answer {
        let ((id, across), footprint) = (self.steady_loop(atomic)?, self.accessed(atomic));
        self.is_silent(id)?;
        let loops = &self.facts.flow.loops;
        let mut nest = loops[id].blocks.iter().filter_map(|&block| loops.headed_by(block));
        let endless =
            nest.find(|&inner| !(self.is_finite(inner) || inner == id && self.is_counted_by_guard(footprint, across)));
        if let Some(inner) = Safeguard::EndlessAtomics.finds(endless) {
            return Err(Obstacle::MayNotEnd(self.loop_branch(loops[inner].header)));
        }
        self.loop_insts(id).filter(|&other| !self.commute(atomic, other)).try_fold(
            Proof::Undisturbed,
            |proof, other| {
                Ok(proof
                    .or_guard(self.overlooks(other, footprint, across)?)
                    .or_guard(self.writes_miss(other, footprint, across)?))
            },
        )
    }
}
