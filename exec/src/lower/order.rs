//! The order of a function's blocks in the code: each cycle in one piece, and every other edge leading forward.

use warpsat_ir::analysis::Dominators;
use warpsat_ir::{Block, Body, Set};

#[derive(Clone, Copy)]
pub(super) enum Item {
    Block {
        block: Block,
        is_irreducible: bool,
    },
    /// Ends the cycle of this header.
    Repeat(Block),
}

/// Splits the blocks into strongly connected components, and each of those again without its first block.
pub(super) fn arrange(body: &Body) -> Vec<Item> {
    enum Task {
        Split(Vec<Block>, bool),
        Place(Item),
    }
    let dominators = Dominators::new(body);
    let (mut items, mut tasks) = (Vec::new(), vec![Task::Split(dominators.order().to_vec(), false)]);
    while let Some(task) = tasks.pop() {
        let (blocks, is_irreducible) = match task {
            Task::Split(blocks, is_irreducible) => (blocks, is_irreducible),
            Task::Place(item) => {
                items.push(item);
                continue;
            }
        };
        for mut component in components(body, &blocks).into_iter().rev() {
            component.sort_by_key(|&block| dominators.rank(block));
            let block = component.remove(0);
            let is_irreducible = is_irreducible || component.iter().any(|&inner| !dominators.dominates(block, inner));
            if !component.is_empty() || body[block].succs.contains(&block) {
                tasks.extend([Task::Place(Item::Repeat(block)), Task::Split(component, is_irreducible)]);
            }
            tasks.push(Task::Place(Item::Block { block, is_irreducible }));
        }
    }
    items
}

/// Kosaraju's second pass. Given blocks in reverse postorder, it finds their components in topological order.
fn components(body: &Body, blocks: &[Block]) -> Vec<Vec<Block>> {
    let mut unplaced: Set<Block> = blocks.iter().copied().collect();
    let mut components = Vec::new();
    for &first in blocks {
        let (mut component, mut next) = (Vec::new(), vec![first]);
        while let Some(block) = next.pop() {
            if unplaced.remove(&block) {
                component.push(block);
                next.extend(&body[block].preds);
            }
        }
        components.extend((!component.is_empty()).then_some(component));
    }
    components
}
