//! Whether a barrier orders anything that the barriers around it do not.
//!
//! Those order all that comes before the last one with all that comes after this one, and likewise forwards. What is
//! left are the pairs from the phase just before and the phase just after.

use super::{Answer, MAX_BLOCKS, Obstacle, Oracle, Proof, forbid};
use warpsat_ir::analysis::{Origin, Place};
use warpsat_ir::effects::{Lanes, Spaces};
use warpsat_ir::{Block, Op, Safeguard, Set, Value};

/// How many instructions of a phase are looked at.
const MAX_PHASE: usize = 2048;

/// What threads may do between a barrier and the next ones in one direction.
#[derive(Default)]
struct Phase {
    /// For each object, the first read and the first write of it.
    accesses: Vec<(Origin, bool, Value)>,
    /// Something that may pass on, or bring in, the accesses of other threads.
    relay: Option<Value>,
    /// Something whose result depends on when it runs.
    timed: Option<Value>,
    /// Something that depends on which lanes run together.
    cross_lane: Option<Value>,
    blocks: Set<Block>,
    length: usize,
}

impl Phase {
    fn is_empty(&self) -> bool {
        self.accesses.is_empty() && self.relay.is_none()
    }
}

impl Oracle<'_> {
    pub fn orders_nothing(self, barrier: Value) -> Answer {
        let place =
            self.place(barrier).ok().filter(|_| self.body[barrier].op == Op::Barrier).ok_or(Obstacle::Absent)?;
        let (mut before, mut after) = (Phase::default(), Phase::default());
        self.walk(&mut before, barrier, vec![place], false)?;
        self.walk(&mut after, barrier, vec![place], true)?;
        // A thread that leaves on the way counts as arrived, and real code relies on seeing its writes.
        let is_straight = before.blocks.is_empty();
        let side_exits = before.blocks.iter().flat_map(|&block| self.body[block].succs.iter().copied());
        let is_new =
            |block: &Block| *block != place.block && !before.blocks.contains(block) && !after.blocks.contains(block);
        let mut side_exits: Vec<Block> =
            side_exits.filter(|block| Safeguard::ExitedWriter.stops(is_new(block))).collect();
        side_exits.sort_unstable();
        self.walk(&mut before, barrier, side_exits.into_iter().map(|block| Place { block, index: 0 }).collect(), true)?;

        for &(origin, writes, earlier) in &before.accesses {
            let conflict = after
                .accesses
                .iter()
                .find(|other| (writes || other.1) && self.facts.origins.may_alias(origin, other.0));
            if let Some(&(_, _, later)) = Safeguard::BarrierConflict.finds(conflict) {
                return Err(Obstacle::Orders(earlier, later));
            }
        }
        let timing =
            before.timed.or(after.timed).or(after.cross_lane.filter(|_| !is_straight || before.cross_lane.is_some()));
        if let Some(observer) = Safeguard::BarrierTiming.finds(timing) {
            return Err(Obstacle::Observer(observer));
        }
        if let Some(relay) = before.relay.or(after.relay) {
            forbid(Safeguard::BarrierRelay, !before.is_empty() && !after.is_empty(), Obstacle::Observer(relay))?;
        }
        if let Some(other) = Safeguard::SiblingBarrier.finds(self.sibling(barrier, place.block)?) {
            return Err(Obstacle::Observer(other));
        }
        Ok(Proof::OrdersNothing)
    }

    /// Another barrier at which other warps may wait meanwhile. That is undefined for an aligned barrier, but warps with
    /// different jobs meet so.
    fn sibling(self, barrier: Value, block: Block) -> Result<Option<Value>, Obstacle> {
        let dominators = &self.facts.flow.dominators;
        let is_unordered = |other| !dominators.dominates(other, block) && !dominators.dominates(block, other);
        let is_sibling = |other| {
            let fork = Some(dominators.common(block, other));
            !self.body.reachable(&[block], fork).contains(&other)
                && !self.body.reachable(&[other], fork).contains(&block)
        };
        if self.facts.barriers.len() > MAX_BLOCKS {
            return Err(Obstacle::TooFar);
        }
        let in_other_arm = self.facts.barriers.iter().find(|entry| is_unordered(entry.0) && is_sibling(entry.0));
        let in_caller = (!self.facts.context.function.kernel).then_some(barrier);
        Ok(in_other_arm.map(|entry| entry.1).or(in_caller).or(self.facts.visibility.skipped_barrier()))
    }

    /// Collects what can run from some places on, forwards or backwards, up to any barrier but `barrier`.
    fn walk(self, phase: &mut Phase, barrier: Value, mut work: Vec<Place>, forwards: bool) -> Result<(), Obstacle> {
        'paths: while let Some(Place { block, index }) = work.pop() {
            let (data, index) = (&self.body[block], index as usize);
            for step in 0..if forwards { data.insts.len() - index } else { index } {
                let value = data.insts[if forwards { index + step } else { index - 1 - step }];
                phase.length += 1;
                match self.body[value].op {
                    _ if phase.length > MAX_PHASE || phase.blocks.len() > MAX_BLOCKS => return Err(Obstacle::TooFar),
                    _ if value == barrier || self.facts.removed.contains(&value) => {}
                    Op::Barrier => continue 'paths,
                    _ => self.note(phase, value),
                }
            }
            let next = if forwards { &data.succs } else { &data.preds };
            if next.is_empty() && Safeguard::UnknownPeers.stops(!self.facts.context.function.kernel) {
                // The caller may do anything.
                (phase.relay, phase.cross_lane) = (Some(barrier), Some(barrier));
            }
            let start = |block| if forwards { Place { block, index: 0 } } else { Place::end(self.body, block) };
            work.extend(next.iter().copied().filter(|&block| phase.blocks.insert(block)).map(start));
        }
        Ok(())
    }

    fn note(self, phase: &mut Phase, value: Value) {
        let effects = self.effects(value);
        let is_masked = effects.lanes == Lanes::Masked && !effects.unique;
        phase.timed = phase.timed.or((effects.sequenced && !is_masked || effects.may_not_return).then_some(value));
        phase.cross_lane = phase.cross_lane.or((effects.lanes == Lanes::Active).then_some(value));
        phase.relay = phase.relay.or(effects.synchronizes().then_some(value));
        // Two atomic reads are ordered too: the later one may not see an older value.
        for (reach, writes) in [(effects.reads, effects.polls()), (effects.writes, true)] {
            let origin = self.footprint(value, reach).map(|footprint| self.origin(footprint));
            let Some(origin) = origin.filter(|origin| !origin.is_private() && origin.spaces != Spaces::CONSTANT) else {
                continue;
            };
            if effects.sync.is_atomic() && origin.spaces.contains(Spaces::GLOBAL) {
                phase.relay = phase.relay.or(Some(value));
            }
            if !phase.accesses.iter().any(|access| (access.0, access.1) == (origin, writes)) {
                phase.accesses.push((origin, writes, value));
            }
        }
    }
}
