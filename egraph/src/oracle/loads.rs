//! Whether memory keeps its value across an effect, a join or a loop.

use super::{Across, Answer, Footprint, MAX_ACCESSES, Obstacle, Oracle, Proof, forbid};
use egg::Id;
use warpsat_ir::{Block, Op, Safeguard, Value};

/// Load-PRE is not tried at a join with more edges.
const MAX_EDGES: usize = 8;

impl Oracle<'_> {
    /// Whether an instruction's own writes miss the footprint.
    pub fn writes_miss(self, effect: Value, footprint: Footprint, across: Across) -> Answer {
        self.misses(effect, self.effects(effect).writes, footprint, across)
    }

    /// Whether an instruction makes no other thread's write to the footprint visible.
    pub fn imports_nothing(self, effect: Value, footprint: Footprint) -> Answer {
        if !self.effects(effect).sync.ordering.acquires() || self.facts.removed.contains(&effect) {
            return Ok(Proof::NoAcquire);
        }
        let facts = self.facts;
        let import = facts.visibility.imported_at(&facts.flow, &facts.origins, effect, self.origin(footprint));
        import.map_or(Ok(Proof::NothingImported), |clobber| Err(Obstacle::Import(effect, clobber)))
    }

    /// Whether a read of the footprint gives the same before and after an instruction.
    pub fn keeps(self, effect: Value, footprint: Footprint, across: Across) -> Answer {
        self.imports_nothing(effect, footprint)?;
        self.writes_miss(effect, footprint, across)
    }

    /// Whether this thread has stored the whole footprint since it last released anything, before a barrier.
    pub fn just_stored(self, barrier: Value, footprint: Footprint) -> Answer {
        let Footprint::At { pointer, bytes } = footprint else { return Err(Obstacle::Absent) };
        // All threads storing to one word, to see whose store wins, is a race that real code relies on.
        forbid(Safeguard::WinningStore, !self.is_indexed_by_thread(pointer), Obstacle::Absent)?;
        let place =
            self.place(barrier).ok().filter(|_| self.body[barrier].op == Op::Barrier).ok_or(Obstacle::Absent)?;
        let effects = self.graph.effects(place.block);
        let earlier =
            &effects[..effects.partition_point(|entry| self.place(entry.0).is_ok_and(|at| at.index < place.index))];
        for &(effect, _) in
            earlier.iter().rev().take(MAX_ACCESSES).filter(|entry| !self.facts.removed.contains(&entry.0))
        {
            if self.body[effect].op.is_plain_store()
                && self.accessed(effect) == (Footprint::At { pointer: self.graph.find(pointer), bytes })
            {
                return Ok(Proof::OwnStore(effect));
            }
            forbid(Safeguard::ReleasedStore, self.effects(effect).sync.ordering.releases(), Obstacle::Absent)?;
        }
        Err(Obstacle::Absent)
    }

    pub fn never_written(self, footprint: Footprint) -> Answer {
        let write = self.facts.visibility.written_ever(&self.facts.origins, self.origin(footprint));
        write.map_or(Ok(Proof::NeverWritten), |clobber| Err(Obstacle::Written(clobber)))
    }

    /// Whether every path from a block's immediate dominator to its top keeps the footprint, however often it loops.
    pub fn paths_keep(self, join: Block, footprint: Footprint) -> Answer {
        self.never_written(footprint).or_else(|_| {
            let region = self.region(join)?;
            let across = Across::CodeBelow(region.top);
            region.clobbers.iter().try_fold(Proof::Undisturbed, |proof, &effect| {
                Ok(proof.or_guard(self.keeps(effect, footprint, across)?))
            })
        })
    }

    /// Whether a load at the top of `join` may be known on some edges only. This is about gain, not legality.
    pub fn is_partly_known(self, join: Block, pointer: Id, footprint: Footprint) -> bool {
        let (flow, preds) = (&self.facts.flow, &self.body[join].preds);
        let is_loop = preds.iter().any(|&pred| flow.dominators.rank(pred) >= flow.dominators.rank(join));
        if preds.len() > MAX_EDGES || is_loop && (flow.loops.irreducible || preds.len() != 2) {
            return false;
        }
        let accesses = |pointer| &self.graph.data(pointer).accesses;
        let kept = || self.paths_keep(join, footprint).is_ok();
        (0..preds.len()).any(|edge| {
            let Some(incoming) = self.graph.find_incoming(self.facts, self.body, pointer, join, edge) else {
                return false;
            };
            let is_same = incoming == self.graph.find(pointer);
            if accesses(incoming).len() <= usize::from(is_same)
                || is_loop && !flow.dominators.dominates(join, preds[edge])
            {
                return false;
            }
            let Ok(region) = self.region(join) else { return false };
            let mut blocks =
                accesses(incoming).iter().take(MAX_ACCESSES).filter_map(|&access| self.facts.places.block(access));
            match (is_loop, is_same) {
                (true, true) => blocks.any(|block| region.blocks.contains(&block)) && !kept(),
                (true, false) => blocks.any(|block| region.blocks.contains(&block)),
                (false, true) => blocks.any(|block| region.blocks.contains(&block)) || !kept(),
                (false, false) => true,
            }
        })
    }
}
