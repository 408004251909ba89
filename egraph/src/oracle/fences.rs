//! Whether a fence or an atomic orders more than anyone can observe.

use super::{Answer, Obstacle, Oracle, Proof, forbid};
use warpsat_ir::effects::{Reach, Spaces};
use warpsat_ir::{Op, Ordering, Safeguard, Synchronization, Value};

/// How far from a fence its neighbour is looked for, in instructions.
const MAX_GAP: usize = 64;

impl Oracle<'_> {
    /// The scope and ordering of an operation that is a fence and nothing else.
    pub fn fence(self, value: Value) -> Option<Synchronization> {
        let effects = self.effects(value);
        let only_orders =
            effects.reads == Reach::Nothing && effects.writes == Reach::Nothing && !effects.is_convergent();
        // Metadata can limit a fence to some address spaces.
        let is_whole = self.body[value].notes.as_ref().is_none_or(|notes| notes.attachments.is_empty());
        (effects.synchronizes() && only_orders && is_whole && !effects.sequenced).then_some(effects.sync)
    }

    /// The fences that follow or precede one with no other effect between, nearest first.
    fn neighbours(self, fence: Value, later: bool) -> Vec<(Value, Synchronization)> {
        let Ok(place) = self.place(fence) else { return Vec::new() };
        let (before, after) = self.body[place.block].insts.split_at(place.index as usize);
        let near: Vec<Value> = if later {
            after[1..].iter().take(MAX_GAP).copied().collect()
        } else {
            before.iter().rev().take(MAX_GAP).copied().collect()
        };
        let separates = |value| {
            self.fence(value).is_none()
                && Safeguard::FenceGap.stops(self.effects(value).touches_memory() || self.effects(value).sequenced)
        };
        let present = near.into_iter().filter(|value| !self.facts.removed.contains(value));
        present.take_while(|&value| !separates(value)).filter_map(|value| Some((value, self.fence(value)?))).collect()
    }

    /// Whether a neighbouring fence does all that this one does.
    pub fn is_covered(self, fence: Value) -> Answer {
        let own = self.fence(fence).ok_or(Obstacle::Absent)?;
        let covers = |other: Synchronization| {
            !Safeguard::FenceScope.stops(other.scope < own.scope || other.one_space && !own.one_space)
                && !Safeguard::FenceOrdering.stops(other.ordering.with(own.ordering) != other.ordering)
        };
        let mut neighbours = [false, true].into_iter().flat_map(|later| self.neighbours(fence, later));
        neighbours.find(|entry| covers(entry.1)).map(|entry| Proof::Covered(entry.0)).ok_or(Obstacle::Absent)
    }

    /// The ordering with which a fence would cover the next one, which has its scope.
    pub fn ordering_with_next(self, fence: Value) -> Result<Ordering, Obstacle> {
        let own = self.fence(fence).ok_or(Obstacle::Absent)?;
        let next = self
            .neighbours(fence, true)
            .into_iter()
            .find(|entry| Synchronization { ordering: own.ordering, ..entry.1 } == own);
        next.map(|entry| own.ordering.with(entry.1.ordering))
            .filter(|&both| both != own.ordering)
            .ok_or(Obstacle::Absent)
    }

    /// Whether only threads of the block can synchronize with a fence or an atomic.
    pub fn has_no_wider_observer(self, effect: Value) -> Answer {
        let (facts, op) = (self.facts, self.body[effect].op);
        if !facts.context.function.kernel
            || op.access().map_or(self.fence(effect).is_none(), |access| !access.sync.is_atomic())
        {
            return Err(Obstacle::Absent);
        }
        let observer = match op.access() {
            // All sequentially consistent operations are in one order, whatever they access.
            Some(_)
                if self.effects(effect).sync.ordering == Ordering::SeqCst
                    || matches!(op, Op::CompareExchange { failure: Ordering::SeqCst, .. }) =>
            {
                Some(effect)
            }
            Some(_) if self.origin(self.accessed(effect)).spaces != Spaces::SHARED => Some(effect),
            // Only an operation that we do not know can open shared memory to the cluster.
            Some(_) => facts.visibility.unknown_operation(),
            None => facts.visibility.global_signal(effect),
        };
        forbid(Safeguard::WiderObserver, observer.is_some(), Obstacle::Observer(observer.unwrap_or(effect)))
            .map(|_| Proof::NoWiderObserver)
    }
}
