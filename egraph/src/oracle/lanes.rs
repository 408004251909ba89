//! Whether the lanes that run one place together are those that run another.

use super::{Answer, Obstacle, Oracle, Proof};
use crate::{Kind, Node};
use egg::Id;
use warpsat_ir::effects::selected_operand;
use warpsat_ir::{Block, Op};

impl Oracle<'_> {
    /// Whether a cross-lane operation gives `operand` if that is the same in all lanes.
    pub fn selects_among(self, node: &Node, operand: Id) -> bool {
        let Kind::Convergent(Op::Call(callee)) = node.kind else { return false };
        let index = selected_operand(&self.facts.context.effects.module.functions[callee]);
        let selected = index.and_then(|index| self.graph.definition(node.args[1]).args.get(index));
        selected.is_some_and(|&selected| self.graph.find(selected) == self.graph.find(operand))
            && self.graph.data(operand).ty == node.ty
    }

    /// Whether the lanes at the top of a block are exactly those at the end of its immediate dominator.
    pub fn same_lanes(self, block: Block) -> Answer {
        let uniformity = self.facts.uniformity.as_ref().ok_or(Obstacle::Absent)?;
        let region = self.region(block)?;
        let splits = region.blocks.iter().chain([&region.top]).filter(|&&block| !uniformity.branches_alike(block));
        let regroups = region.blocks.iter().filter(|&&block| self.graph.regroups[block]);
        splits
            .chain(regroups)
            .min()
            .map_or(Ok(Proof::SameLanes), |&block| Err(Obstacle::Divergence(self.body.terminator(block))))
    }
}
