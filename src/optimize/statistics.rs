//! Figures about the search in one function, for experiments.

use std::time::Duration;
use warpsat_extract::Refinement;
use warpsat_rewrites::{Saturated, Stop, Work};

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Before and after.
    pub instructions: (usize, usize),
    /// For each round, the e-graph's nodes and classes at first, and after each pass that changed it.
    pub rounds: Vec<Vec<(usize, usize)>>,
    /// The first budget that ended a saturation, and the position of the rule that had added the most nodes to it.
    pub(super) stop: Option<(Stop, usize)>,
    /// By each rule's position.
    pub(super) work: Vec<Work>,
    /// Zero unless [`Options::timed`](crate::Options::timed) is set.
    pub time: Duration,
    /// Absent unless [`Options::extractor`](crate::Options::extractor) is given.
    pub refinement: Option<Refinement>,
}

impl Statistics {
    pub(super) fn note(&mut self, Saturated { sizes, stop }: Saturated) {
        self.rounds.push(sizes);
        self.stop = self.stop.or(stop);
    }

    /// The nodes and classes of the largest e-graph.
    pub fn largest_graph(&self) -> (usize, usize) {
        self.rounds.iter().filter_map(|sizes| sizes.last()).copied().max().unwrap_or_default()
    }
}
