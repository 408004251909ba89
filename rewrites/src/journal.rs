//! What the rules did, and what stopped them.

use crate::Rule;
use crate::language::Match;
use std::time::{Duration, Instant};
use warpsat_egraph::{Answer, Graph, Id, Node, Oracle, Proof};
use warpsat_ir::{Body, Span, Value};

/// Watches the rules at work.
pub trait Listener {
    /// A rule about effects, by its position, has got an answer for an instruction.
    fn hear(&mut self, _rule: usize, _subject: Value, _answer: Answer) {}
    /// A rule has shown the matched node to be equal to `result`. The two are not in one class yet.
    fn see_equality(&mut self, _graph: &Graph, _rule: &Rule, _matched: &Match, _result: Outcome) {}
    /// A pass over the graph has changed it.
    fn see_pass(&mut self, _oracle: Oracle) {}
}

/// The right side of a rule that has fired.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Class(Id),
    /// That of a step, which is not in the graph.
    Node(&'a Node),
}

/// What one rule has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// How often its pattern fitted.
    pub matches: u32,
    /// How often its conditions held too, and it changed something.
    pub firings: u32,
    /// The nodes that it added.
    pub nodes: u32,
    /// Zero unless the run is timed.
    pub time: Duration,
}

pub struct Journal<'a> {
    /// By the rule's position in [`Rules::all`](crate::Rules::all).
    pub work: &'a mut [Work],
    /// Whether to read the clock, which WebAssembly does not have.
    pub is_timed: bool,
    pub listener: Option<&'a mut dyn Listener>,
    /// A rule that applies to the instruction at this place of the input whatever the oracle says, to show why not.
    pub forced: Option<(usize, Span)>,
}

impl Journal<'_> {
    pub(crate) fn start(&self) -> Option<Instant> {
        self.is_timed.then(Instant::now)
    }

    /// Charges a rule with the time since [`Self::start`].
    pub(crate) fn charge(&mut self, rule: usize, start: Option<Instant>) {
        start.into_iter().for_each(|start| self.work[rule].time += start.elapsed());
    }

    /// Gives the answer that counts.
    pub(crate) fn tell(&mut self, body: &Body, rule: usize, subject: Value, answer: Answer) -> Answer {
        if let Some(listener) = &mut self.listener {
            listener.hear(rule, subject, answer);
        }
        if self.forced == Some((rule, body[subject].span)) { Ok(Proof::Evident) } else { answer }
    }
}
