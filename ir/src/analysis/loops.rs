//! Natural loops, and an estimate of how often each block runs.

use super::Dominators;
use crate::{Block, Body};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use std::ops::Index;

/// How many iterations the estimate gives every loop.
const ITERATIONS: f64 = 16.0;
/// Keeps the estimate finite in absurdly deep nests.
const MAX_FREQUENCY: f64 = 1e30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// With those of inner loops, in reverse postorder.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, Option<LoopId>>,
    /// Whether there is a cycle with several entries, which is no loop here.
    pub irreducible: bool,
}

impl Loops {
    pub fn new(body: &Body, dominators: &Dominators) -> Self {
        let mut all = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), irreducible: false };
        for &header in dominators.order().iter().rev() {
            let later = body[header].preds.iter().filter(|&&pred| dominators.rank(pred) >= dominators.rank(header));
            let (mut work, others): (Vec<Block>, Vec<Block>) =
                later.partition(|&&pred| dominators.dominates(header, pred));
            all.irreducible |= !others.is_empty();
            if work.is_empty() {
                continue;
            }
            let id = all.loops.push(Loop { header, parent: None, blocks: Vec::new() });
            all.innermost[header] = Some(id);
            while let Some(block) = work.pop() {
                match all.around(block).last() {
                    Some(outermost) if outermost == id => {}
                    Some(inner) => {
                        all.loops[inner].parent = Some(id);
                        work.extend(&body[all.loops[inner].header].preds);
                    }
                    None => {
                        all.innermost[block] = Some(id);
                        work.extend(&body[block].preds);
                    }
                }
            }
        }
        for &block in dominators.order() {
            let mut next = all.innermost[block];
            while let Some(id) = next {
                all.loops[id].blocks.push(block);
                next = all.loops[id].parent;
            }
        }
        all
    }

    /// Inner loops first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops that contain a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).find(|&around| around >= id) == Some(id)
    }

    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    /// The loop's only predecessor, if that has no other successor.
    pub fn preheader(&self, body: &Body, id: LoopId) -> Option<Block> {
        let entries = body[self[id].header].preds.iter().filter(|&&pred| !self.contains(id, pred));
        only(entries.copied()).filter(|&block| body[block].succs.len() == 1)
    }

    /// The only block that goes back to the header.
    pub fn latch(&self, body: &Body, id: LoopId) -> Option<Block> {
        only(body[self[id].header].preds.iter().copied().filter(|&pred| self.contains(id, pred)))
    }

    /// The edges that leave the loop, each once.
    pub fn exits(&self, body: &Body, id: LoopId) -> Vec<(Block, Block)> {
        let edges = self[id].blocks.iter().flat_map(|&from| body[from].succs.iter().map(move |&to| (from, to)));
        let mut exits: Vec<_> = edges.filter(|&(_, to)| !self.contains(id, to)).collect();
        exits.sort_unstable();
        exits.dedup();
        exits
    }

    /// How often each block runs for one run of the function, if branches go either way and loops repeat.
    pub fn frequencies(&self, body: &Body, dominators: &Dominators) -> SecondaryMap<Block, f64> {
        let mut frequency = SecondaryMap::<Block, f64>::new();
        frequency[body.entry()] = 1.0;
        for &block in dominators.order() {
            if self.headed_by(block).is_some() {
                frequency[block] = (frequency[block] * ITERATIONS).min(MAX_FREQUENCY);
            }
            let leaves = |to| self.innermost[block].is_some_and(|id| !self.contains(id, to));
            let weight = |to| if leaves(to) { 1.0 } else { ITERATIONS - 1.0 };
            let total: f64 = body[block].succs.iter().map(|&to| weight(to)).sum();
            for &to in body[block].succs.iter().filter(|&&to| dominators.rank(to) > dominators.rank(block)) {
                frequency[to] += frequency[block] * weight(to) / total;
            }
        }
        frequency
    }
}

impl Index<LoopId> for Loops {
    type Output = Loop;
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
