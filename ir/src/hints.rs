//! What the source says about unrolling.

use crate::{Flags, Inst, Metadata, MetadataId, Set};

/// The `!llvm.loop` nodes that forbid unrolling.
pub struct RolledLoops(Set<MetadataId>);

impl RolledLoops {
    pub fn new(metadata: &Metadata) -> Self {
        let forbids = |text: &str| {
            let once = text.contains("\"llvm.loop.unroll.count\"") && text.trim_end_matches(['}', ' ']).ends_with(" 1");
            once || text.contains("\"llvm.loop.unroll.disable\"")
        };
        let hints: Set<_> = metadata.nodes.iter().filter(|node| forbids(&node.1)).map(|node| node.0).collect();
        let names_a_hint = |text: &str| {
            let operands = text.split(['{', '}', ',']).filter_map(|part| part.trim().strip_prefix('!')?.parse().ok());
            operands.map(MetadataId).any(|id| hints.contains(&id))
        };
        Self(metadata.nodes.iter().filter(|n| !hints.is_empty() && names_a_hint(&n.1)).map(|node| node.0).collect())
    }

    /// Whether a terminator is the back edge of such a loop.
    pub fn closed_by(&self, terminator: &Inst) -> bool {
        let mut attachments = terminator.notes.iter().flat_map(|notes| &notes.attachments);
        terminator.flags.contains(Flags::ROLLED)
            || attachments.any(|attachment| &*attachment.kind == "llvm.loop" && self.0.contains(&attachment.node))
    }
}
