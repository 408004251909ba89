//! Whether the lanes that run one place together are those that run another.

use super::{Answer, Obstacle, Oracle, Proof};
use warpsat_ir::Block;

impl Oracle<'_> {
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
