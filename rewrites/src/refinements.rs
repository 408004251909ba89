//! `nnan`, `ninf` and `nsz` leave a node's value open, and a rule that rewrites the node settles it. Two rules could
//! settle it differently, and would then join values that differ. So such a node is rewritten once, and no pattern
//! looks into it: its class may stand for the settled value by now.

use warpsat_egraph::{Graph, Kind, Node};
use warpsat_ir::{Flags, Map};

pub(crate) const OPEN_FLAGS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);

pub(crate) fn is_open(node: &Node) -> bool {
    matches!(node.kind, Kind::Pure(_, flags) if flags.intersects(OPEN_FLAGS))
}

/// The open nodes that have been rewritten, each with the position of a user's rule, or none for a built-in one. The
/// built-in rules agree with each other.
#[derive(Default)]
pub(crate) struct Refinements(pub Vec<(Node, Option<usize>)>);

impl Refinements {
    /// Whether two nodes that different rules have settled have since turned out to be one.
    pub fn conflict(&self, graph: &Graph) -> bool {
        let mut first = Map::default();
        self.0.iter().any(|(node, rule)| *first.entry(graph.canonical(node.clone())).or_insert(rule) != rule)
    }
}
