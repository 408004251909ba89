//! Branches and phis.
//!
//! A block sets the phis of its successors before it leaves, even on the way to another successor, so no edge is
//! split. That harms nothing unless the phi is still alive there, which it can be only in a block that its own
//! dominates. Such phis, those of loop headers, are set through a second register, and so all change at once.

use super::super::code::{Val, Vals, put};
use super::coalesce::Move;
use super::{Lowering, label};
use crate::scalars::*;
use warpsat_ir::{Block, Op, Opcode, Value};

/// A `switch` with more cases than this is searched by halves.
const MOST_CHAINED_CASES: usize = 4;
const FEWEST_TABLED_CASES: usize = 10;

impl Lowering<'_> {
    fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        let dominators = &self.facts.dominators;
        let closes = move |pred: &Block| dominators.is_reachable(*pred) && dominators.dominates(header, *pred);
        self.body[header].preds.iter().copied().filter(closes)
    }

    pub(super) fn stays_rolled(&self, header: Block) -> bool {
        self.latches(header).any(|latch| self.unit.rolled_loops.closed_by(&self.body[self.body.terminator(latch)]))
    }

    pub(super) fn allocate_phis(&mut self) {
        for &block in &self.facts.layout {
            let is_header = self.latches(block).next().is_some();
            for &phi in self.body.phis(block) {
                self.parts[phi] = self.fresh(self.body[phi].ty);
                if is_header {
                    self.incoming.insert(phi, self.fresh(self.body[phi].ty));
                }
            }
        }
    }

    /// Moves values, or undefined ones, into registers of a phi or an asm. Each move is a chunk, so that it can be dropped.
    pub(super) fn move_into(&mut self, owner: Value, targets: &[Val], values: Option<Vals>, repeats: bool) {
        let mut sources = values.into_iter().flatten().flat_map(Val::words);
        for target in targets.iter().flat_map(|target| target.words()) {
            let source = sources.next();
            source.inspect(|&source| self.code.assign(target, source));
            let copy = target.as_register().map(|to| Move { to, from: source.and_then(Val::as_register), repeats });
            self.end_chunk(owner, copy, Vec::new());
        }
    }

    pub(super) fn take_incoming(&mut self, phi: Value) {
        if let Some(incoming) = self.incoming.get(&phi).cloned() {
            self.move_into(phi, &self.parts[phi].clone(), Some(incoming), true);
        }
    }

    /// Sets the phis of those successors that `wanted` accepts.
    fn set_phis(&mut self, block: Block, wanted: impl Fn(Block) -> bool) {
        for &(successor, position) in self.facts.phi_edges[block].iter().filter(|edge| wanted(edge.0)) {
            for &phi in self.body.phis(successor) {
                let value = self.body[phi].args[position];
                let is_defined = !matches!(self.body[value].op, Op::Undef | Op::Poison);
                let values = is_defined.then(|| self.chunk(phi, |this| this.parts(value)));
                let targets = self.incoming.get(&phi).unwrap_or(&self.parts[phi]).clone();
                self.move_into(phi, &targets, values, self.facts.dominators.dominates(successor, block));
            }
        }
    }

    /// Whether entering the block is undefined behaviour, so that no test has to lead there.
    fn is_dead_end(&self, block: Block) -> bool {
        self.body[self.body[block].insts[0]].op == Op::Unreachable
    }

    /// Writes a `Jump`, `Branch` or `Switch`.
    pub(super) fn leave(&mut self, block: Block) {
        let (terminator, next) = (self.body.terminator(block), self.facts.next[block]);
        let (inst, successors) = (&self.body[terminator], &self.body[block].succs[..]);
        // The successor that is left when every test has failed.
        let last = match *successors {
            [yes, no] if inst.op == Op::Branch && yes != no => {
                let is_back_edge = |to| self.facts.dominators.dominates(to, block);
                let when = next != Some(yes) && (next == Some(no) || !is_back_edge(no));
                let (taken, other) = if when { (yes, no) } else { (no, yes) };
                self.set_phis(block, |successor| successor == taken);
                self.chunk(terminator, |this| this.branch(inst.args[0], when, taken));
                self.set_phis(block, |successor| successor == other);
                other
            }
            _ => {
                self.set_phis(block, |_| true);
                match inst.op {
                    Op::Switch => self.chunk(terminator, |this| this.switch(successors)),
                    _ => successors[0],
                }
            }
        };
        if next != Some(last) {
            self.chunk(terminator, |this| this.code.jump(label(last)));
        }
    }

    /// `ptxas` unrolls a loop only if its back edge is taken when a comparison is true, so one is turned round.
    fn branch(&self, condition: Value, when: bool, to: Block) {
        let test = &self.body[condition];
        if let Op::Math(opcode) = test.op
            && let Some(opposite) = opcode.negated().filter(|_| !when && self.is_nearby(condition))
        {
            let [a, b] = [test.args[0], test.args[1]].map(|arg| self.scalar(arg));
            return self.code.branch(self.code.int(opposite, a, b), true, label(to));
        }
        self.code.branch(self.scalar(condition), when, label(to));
    }

    fn switch(&self, targets: &[Block]) -> Block {
        let args = &self.inst().args;
        let widen = |value| self.code.promote(self.scalar(value), Extend::Zero);
        let mut cases: Vec<_> = args[1..].iter().map(|&case| widen(case)).zip(targets[1..].iter().copied()).collect();
        cases.sort_by_key(|case| case.0.constant());
        let value = widen(args[0]);
        self.jump_table(value, &cases, targets[0]).unwrap_or_else(|| self.search(value, &cases, targets[0]))
    }

    /// The same as `search` by one indexed branch, if the cases are many and fill a third of their range.
    fn jump_table(&self, value: Val, cases: &[(Val, Block)], default: Block) -> Option<Block> {
        let (code, first) = (self.code, cases.first()?.0);
        let position = |case: Val| code.int(Opcode::Sub, case, first).constant();
        let last = position(cases.last()?.0)
            .filter(|&last| cases.len() >= FEWEST_TABLED_CASES && last < 3 * cases.len() as u128)?;
        let mut table = vec![label(default).to_string(); last as usize + 1];
        for &(case, target) in cases {
            table[position(case)? as usize] = label(target).to_string();
        }
        let (index, name, outside) = (code.int(Opcode::Sub, value, first), code.label(), code.label());
        code.branch(code.with(Opcode::Ugt, index, last as i128), true, outside);
        put!(code, "{name}: .branchtargets {}", table.join(", "));
        put!(code, "brx.idx {}, {name}", code.register(code.fit(index, 32)));
        code.place(outside);
        Some(default)
    }

    /// Branches to the case that matches, and gives the block to go on to otherwise.
    fn search(&self, value: Val, cases: &[(Val, Block)], default: Block) -> Block {
        let code = self.code;
        if cases.len() > MOST_CHAINED_CASES {
            let ((lower, upper), second) = (cases.split_at(cases.len() / 2), code.label());
            code.branch(code.int(Opcode::Uge, value, upper[0].0), true, second);
            code.jump(label(self.search(value, lower, default)));
            code.place(second);
            return self.search(value, upper, default);
        }
        let (last, tested) = match cases.split_last() {
            Some((last, others)) if self.is_dead_end(default) => (last.1, others),
            _ => (default, cases),
        };
        tested.iter().for_each(|&(case, target)| code.branch(code.int(Opcode::Eq, value, case), true, label(target)));
        last
    }
}
