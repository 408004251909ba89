//! The warpsat e-graph with effect nodes, and the legality oracle.
