//! Whether a store may be left out, or done later.

use super::{Across, Answer, Footprint, MAX_EFFECTS, Obstacle, Oracle, Proof};
use warpsat_ir::Value;
use warpsat_ir::analysis::Place;

impl Oracle<'_> {
    /// Whether an instruction neither reads the footprint nor lets anyone else see it.
    pub fn overlooks(self, value: Value, footprint: Footprint, across: Across) -> Answer {
        let effects = self.effects(value);
        // A volatile flag with no fence publishes nothing by the rules, but real code relies on it.
        if effects.synchronizes() || effects.may_not_return || effects.sequenced && effects.touches_memory() {
            return Err(Obstacle::Observer(value));
        }
        self.misses(value, effects.reads, footprint, across)
    }

    fn written_by(self, store: Value) -> Result<Footprint, Obstacle> {
        self.footprint(store, self.effects(store).writes).ok_or(Obstacle::Absent)
    }

    /// Whether a later store of the same block overwrites the store at `place` unseen.
    pub fn is_overwritten(self, place: Place) -> Answer {
        let insts = &self.body[place.block].insts[place.index as usize..];
        let footprint @ Footprint::At { pointer, bytes } = self.written_by(insts[0])? else {
            return Err(Obstacle::Absent);
        };
        if self.graph.data(pointer).accesses.len() < 2 {
            return Err(Obstacle::Absent);
        }
        for &later in insts[1..].iter().take(MAX_EFFECTS).filter(|later| !self.facts.removed.contains(*later)) {
            self.overlooks(later, footprint, Across::Nothing)?;
            if self.body[later].op.is_plain_store()
                && matches!(self.written_by(later)?, Footprint::At { pointer: p, bytes: b } if p == pointer && b >= bytes)
            {
                return Ok(Proof::Overwritten(later));
            }
        }
        Err(Obstacle::Absent)
    }

    /// Whether the store at `place` has one address throughout its loop, and runs before every exit.
    pub fn runs_before_every_exit(self, place: Place) -> Answer {
        let (dominators, loops) = (&self.facts.flow.dominators, &self.facts.flow.loops);
        let id = loops.innermost(place.block).filter(|_| !loops.irreducible).ok_or(Obstacle::Absent)?;
        let top = loops.preheader(self.body, id).ok_or(Obstacle::Absent)?;
        let store = self.body[place.block].insts[place.index as usize];
        if !self.is_stable(self.graph.class(self.body[store].args[0]), Across::CodeBelow(top)) {
            return Err(Obstacle::AddressVaries);
        }
        self.region(loops[id].header)?;
        let exits = loops.exits(self.body, id);
        match exits
            .iter()
            .find(|&&(from, to)| !dominators.dominates(place.block, from) || self.body[to].preds.len() > 1)
        {
            Some(&(from, _)) => Err(Obstacle::MayNotRun(self.body.terminator(from))),
            None if exits.is_empty() => Err(Obstacle::Absent),
            None => Ok(Proof::RunsAnyway),
        }
    }

    /// Whether nothing else in its loop reads, writes or publishes what the store at `place` writes.
    pub fn is_alone_in_loop(self, place: Place) -> Answer {
        let loops = &self.facts.flow.loops;
        let id = loops.innermost(place.block).ok_or(Obstacle::Absent)?;
        let across = Across::CodeBelow(self.region(loops[id].header)?.top);
        let store = self.body[place.block].insts[place.index as usize];
        let footprint = self.written_by(store)?;
        let mut proof = Proof::Undisturbed;
        for other in self
            .facts
            .view(self.body, id)
            .insts()
            .filter(|other| *other != store && !self.facts.removed.contains(other))
        {
            let answers = [self.overlooks(other, footprint, across)?, self.writes_miss(other, footprint, across)?];
            proof = answers.into_iter().find(|proof| matches!(proof, Proof::Guarded(_))).unwrap_or(proof);
        }
        Ok(proof)
    }
}
