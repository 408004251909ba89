//! What the rules did, and what stopped them.

use warpsat_egraph::{Answer, Oracle};
use warpsat_ir::Value;

/// Sees each answer that a rule about effects gets: the rule's position, the instruction, and the answer.
pub type Listener<'a> = &'a mut dyn FnMut(Oracle, usize, Value, Answer);

pub struct Journal<'a> {
    /// How often each rule has fired, by its position in [`Rules::all`](crate::Rules::all).
    pub firings: &'a mut [u32],
    pub listener: Option<Listener<'a>>,
}

impl Journal<'_> {
    pub(crate) fn tell(&mut self, oracle: Oracle, rule: usize, subject: Value, answer: Answer) {
        if let Some(listener) = &mut self.listener {
            listener(oracle, rule, subject, answer);
        }
    }

    /// Like [`Self::tell`], for a rule that fires whenever it may.
    pub(crate) fn note(&mut self, oracle: Oracle, rule: usize, subject: Value, answer: Answer) {
        self.firings[rule] += u32::from(answer.is_ok());
        self.tell(oracle, rule, subject, answer);
    }
}
