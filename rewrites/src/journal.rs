//! What the rules did, and what stopped them.

use warpsat_egraph::Answer;
use warpsat_ir::Value;

/// Sees each answer that a rule about effects gets: the rule's position, the instruction, and the answer.
pub type Listener<'a> = &'a mut dyn FnMut(usize, Value, Answer);

pub struct Journal<'a> {
    /// How often each rule has fired, by its position in [`Rules::all`](crate::Rules::all).
    pub firings: &'a mut [u32],
    pub listener: Option<Listener<'a>>,
}

impl Journal<'_> {
    pub(crate) fn tell(&mut self, rule: usize, subject: Value, answer: Answer) {
        if let Some(listener) = &mut self.listener {
            listener(rule, subject, answer);
        }
    }

    /// Like [`Self::tell`], for a rule that fires whenever it may.
    pub(crate) fn note(&mut self, rule: usize, subject: Value, answer: Answer) {
        self.firings[rule] += u32::from(answer.is_ok());
        self.tell(rule, subject, answer);
    }
}
