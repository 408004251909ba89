//! Dominator and post-dominator trees, and the places of instructions.

use crate::{Block, Body, Set, Value};
use cranelift_entity::{EntityRef, SecondaryMap};

#[derive(Clone, Copy, Default)]
struct Entry {
    parent: Option<Block>,
    /// One more than the position in reverse postorder; 0 if unreachable.
    rank: u32,
    depth: u32,
    /// The subtree is numbered `first..first + size`.
    first: u32,
    size: u32,
}

pub struct Dominators {
    entries: SecondaryMap<Block, Entry>,
    order: Vec<Block>,
}

impl Dominators {
    pub fn new(body: &Body) -> Self {
        Self::of_graph(body.entry(), |block| &body[block].succs, |block| &body[block].preds)
    }

    /// Post-dominators. The root is an extra block that follows every block without successors.
    pub fn reversed(body: &Body) -> Self {
        let root = [Block::new(body.blocks.len())];
        let exits: Vec<Block> = body.order.iter().copied().filter(|&block| body[block].succs.is_empty()).collect();
        Self::of_graph(
            root[0],
            |block| if block == root[0] { &exits } else { &body[block].preds },
            |block| if body[block].succs.is_empty() { &root } else { &body[block].succs },
        )
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn of_graph<'a>(root: Block, succs: impl Fn(Block) -> &'a [Block], preds: impl Fn(Block) -> &'a [Block]) -> Self {
        let order = reverse_postorder(root, succs);
        let mut tree = Self { entries: SecondaryMap::new(), order: Vec::new() };
        for (rank, &block) in (1..).zip(&order) {
            tree.entries[block] = Entry { rank, ..Entry::default() };
        }
        tree.order = order;
        // Without its back edges, a graph has the same dominators, and one sweep finds them.
        tree.sweep(&preds);
        tree.number();
        let is_back_edge = |pred, block| tree.rank(pred) < tree.rank(block) || tree.dominates(block, pred);
        if !tree.order[1..].iter().all(|&block| preds(block).iter().all(|&pred| is_back_edge(pred, block))) {
            while tree.sweep(&preds) {}
            tree.number();
        }
        tree
    }

    /// Tells whether a parent changed.
    fn sweep<'a>(&mut self, preds: impl Fn(Block) -> &'a [Block]) -> bool {
        let (mut changed, mut known) = (false, Vec::new());
        for &block in &self.order[1..] {
            known.clear();
            known.extend(preds(block).iter().filter(|&&pred| pred == self.order[0] || self.parent(pred).is_some()));
            // Latest first: a ladder of exits to one block then climbs the tree only once.
            known.sort_unstable_by_key(|&pred| std::cmp::Reverse(self.rank(pred)));
            let parent = known.iter().copied().reduce(|a, b| self.common(a, b));
            changed |= std::mem::replace(&mut self.entries[block].parent, parent) != parent;
        }
        changed
    }

    fn number(&mut self) {
        self.order.iter().for_each(|&block| self.entries[block].size = 1);
        let edges: Vec<_> = self.order.iter().filter_map(|&block| Some((self.parent(block)?, block))).collect();
        for &(parent, block) in edges.iter().rev() {
            self.entries[block].first = self.entries[parent].size;
            self.entries[parent].size += self.entries[block].size;
        }
        for (parent, block) in edges {
            self.entries[block].first += self.entries[parent].first;
            self.entries[block].depth = self.entries[parent].depth + 1;
        }
    }

    /// The reachable blocks in reverse postorder.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != 0
    }

    /// Grows along [`Self::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.entries[block].rank
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.entries[block].parent
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.entries[block].depth
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (&self.entries[above], &self.entries[below]);
        below.rank != 0 && below.first.wrapping_sub(above.first) < above.size
    }

    /// Whether an edge leads back to a block, from itself or from a later one.
    pub fn is_on_cycle(&self, body: &Body, block: Block) -> bool {
        body[block].preds.iter().any(|&pred| self.rank(pred) >= self.rank(block))
    }

    pub fn strictly_dominates(&self, above: Block, below: Block) -> bool {
        above != below && self.dominates(above, below)
    }

    /// Whether every path to `later` has been at `earlier` before.
    pub fn precedes(&self, earlier: Place, later: Place) -> bool {
        if earlier.block == later.block {
            earlier.index < later.index
        } else {
            self.dominates(earlier.block, later.block)
        }
    }

    /// How deep the loops nest.
    pub fn nesting(&self, body: &Body) -> usize {
        // Inner loops first. Each loop is folded into its header, so no block is walked twice.
        let (mut folded_into, mut heights) =
            (SecondaryMap::<Block, Option<Block>>::new(), SecondaryMap::<Block, usize>::new());
        for &header in self.order.iter().rev() {
            let mut work: Vec<Block> =
                body[header].preds.iter().copied().filter(|&pred| self.dominates(header, pred)).collect();
            heights[header] = usize::from(!work.is_empty());
            while let Some(mut block) = work.pop() {
                while let Some(outer) = folded_into[block].filter(|_| block != header) {
                    folded_into[block] = Some(header);
                    block = outer;
                }
                if block != header && self.is_reachable(block) {
                    folded_into[block] = Some(header);
                    heights[header] = heights[header].max(heights[block] + 1);
                    work.extend(&body[block].preds);
                }
            }
        }
        heights.values().copied().max().unwrap_or(0)
    }

    /// For each block, the joins that it reaches and does not strictly dominate.
    pub fn frontiers(&self, body: &Body) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in self.order.iter().filter(|&&block| body[block].preds.len() > 1) {
            for &pred in &body[join].preds {
                let mut above = Some(pred);
                while let Some(block) =
                    above.filter(|&block| above != self.parent(join) && frontiers[block].last() != Some(&join))
                {
                    frontiers[block].push(join);
                    above = self.parent(block);
                }
            }
        }
        frontiers
    }

    /// The nearest block that dominates two reachable blocks.
    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.parent(*later).expect("only the root has no parent");
        }
        a
    }
}

/// Visits successors last to first, so that the first successor comes first in the result.
fn reverse_postorder<'a>(root: Block, succs: impl Fn(Block) -> &'a [Block]) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    seen[root] = true;
    let mut stack = vec![(root, succs(root).iter())];
    let mut order = Vec::new();
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => stack.push((next, succs(next).iter())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Body {
    /// The blocks on paths that start at one of `from` and stop short of `end`.
    pub fn reachable(&self, from: &[Block], end: Option<Block>) -> Set<Block> {
        let mut seen = Set::default();
        let mut work = from.to_vec();
        while let Some(block) = work.pop() {
            if Some(block) != end && seen.insert(block) {
                work.extend(&self[block].succs);
            }
        }
        seen
    }
}

/// A position among a block's instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub block: Block,
    pub index: u32,
}

impl Place {
    /// The place of the block's terminator.
    pub fn end(body: &Body, block: Block) -> Self {
        Self { block, index: body[block].insts.len() as u32 - 1 }
    }
}

/// Where each instruction stands. Parameters and constants stand nowhere.
#[derive(Clone)]
pub struct Places(SecondaryMap<Value, Option<Place>>);

impl Places {
    pub fn new(body: &Body) -> Self {
        let mut places = Self(SecondaryMap::new());
        places.0.resize(body.values.len());
        body.order.iter().for_each(|&block| places.renumber(body, block));
        places
    }

    /// Catches up with a change to one block.
    pub fn renumber(&mut self, body: &Body, block: Block) {
        for (index, &value) in (0..).zip(&body[block].insts) {
            self.0[value] = Some(Place { block, index });
        }
    }

    pub fn get(&self, value: Value) -> Option<Place> {
        self.0[value]
    }

    pub fn block(&self, value: Value) -> Option<Block> {
        self.get(value).map(|place| place.block)
    }
}
