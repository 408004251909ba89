//! The run-time test of a guard. It cannot trap, and it fails wherever its own arithmetic could wrap.

use super::count::Count;
use super::streams::Fit;
use super::terms::{Term, Terms};
use warpsat_ir::analysis::LoopView;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Opcode, Type};

/// Iteration numbers and steps are tested to be below this, so that their product fits 64 bits with room to spare.
const LIMIT: i64 = 1 << 31;

/// The bytes from `low` on, `length` of them, modulo the pointer's width.
#[derive(Clone, Copy)]
pub(super) struct Range {
    low: Term,
    length: Term,
}

pub(super) struct Test<'a> {
    pub terms: &'a mut Terms,
    /// No iteration has a higher number, as an `i64`. Absent if the loop is not counted.
    last: Option<Term>,
    /// What has to hold for `last` to be right.
    counting: Vec<Term>,
    conditions: Vec<Term>,
    fits: Vec<Fit>,
}

impl<'a> Test<'a> {
    pub fn new(terms: &'a mut Terms, view: LoopView) -> Self {
        let count = view.exit_tests().into_iter().find_map(|exit| Count::of(terms, view, exit));
        let last = count.as_ref().map(|count| count.last);
        let (counting, fits) = count
            .map(|count| (vec![count.is_right, terms.with(Opcode::Ult, count.last, LIMIT)], count.fits))
            .unwrap_or_default();
        Self { terms, last, counting, conditions: Vec::new(), fits }
    }

    /// How far a value with this step gets below and above its start.
    fn reach(&mut self, step: Term) -> Option<(Term, Term)> {
        let terms = &mut *self.terms;
        let (zero, known) = (terms.int(Type::I64, 0), terms.constant(step));
        if known == Some(0) {
            return Some((zero, zero));
        }
        self.conditions.append(&mut self.counting);
        let span = terms.binary(Opcode::Mul, self.last?, step);
        Some(match known {
            Some(1..) => (zero, span),
            Some(_) => (span, zero),
            None => (terms.binary(Opcode::SMin, span, zero), terms.binary(Opcode::SMax, span, zero)),
        })
    }

    /// The bytes that accesses at `address + offsets` touch over the whole loop, if `address` advances by `step`.
    pub fn range(&mut self, address: Term, step: Term, offsets: std::ops::Range<i64>) -> Option<Range> {
        let (below, above) = self.reach(step)?;
        let terms = &mut *self.terms;
        let shifted = terms.with(Opcode::Add, step, LIMIT);
        self.conditions.push(terms.with(Opcode::Ult, shifted, 2 * LIMIT));
        let (low, span) = (terms.binary(Opcode::Add, address, below), terms.binary(Opcode::Sub, above, below));
        Some(Range {
            low: terms.with(Opcode::Add, low, offsets.start),
            length: terms.with(Opcode::Add, span, offsets.end - offsets.start),
        })
    }

    /// Two ranges on the circle of addresses meet exactly if the last byte of one is within both lengths after the
    /// first byte of the other.
    pub fn require_apart(&mut self, a: Range, b: Range, pointer_bits: u32) {
        let terms = &mut *self.terms;
        let (distance, tail) = (terms.binary(Opcode::Sub, b.low, a.low), terms.with(Opcode::Add, b.length, -1));
        let (distance, needed) = (terms.binary(Opcode::Add, distance, tail), terms.binary(Opcode::Add, a.length, tail));
        let distance = terms.with(Opcode::And, distance, mask(pointer_bits) as i64);
        self.conditions.push(terms.binary(Opcode::Uge, distance, needed));
    }

    /// Has the guard show that the loop ends, if it can.
    pub fn require_end(&mut self) -> Option<()> {
        self.conditions.append(&mut self.counting);
        self.last.map(|_| ())
    }

    pub fn require_fits(&mut self, fits: &[Fit]) {
        self.fits.extend(fits);
    }

    /// The conjunction of all that was required.
    pub fn finish(mut self) -> Option<Term> {
        let mut fits = std::mem::take(&mut self.fits);
        while let Some(&Fit { value, non_negative }) = fits.first() {
            // Neighbours differ only in their offsets, so the outermost two stand for all.
            let is_neighbour = |fit: &Fit| {
                (fit.value.start, fit.value.step, fit.non_negative) == (value.start, value.step, non_negative)
            };
            let offsets: Vec<i64> = fits.extract_if(.., |fit| is_neighbour(fit)).map(|fit| fit.value.offset).collect();
            let top = 1 << (self.terms.bits(value.start) - 1);
            let [start, step] = [value.start, value.step].map(|term| self.terms.cast(Opcode::SExt, term, Type::I64));
            let (below, above) = self.reach(step)?;
            let terms = &mut *self.terms;
            let (low, high) = (terms.binary(Opcode::Add, start, below), terms.binary(Opcode::Add, start, above));
            self.conditions.push(terms.with(
                Opcode::Sge,
                low,
                if non_negative { 0 } else { -top } - offsets.iter().min()?,
            ));
            self.conditions.push(terms.with(Opcode::Slt, high, top - offsets.iter().max()?));
        }
        self.conditions.sort_by_key(|term| term.as_u32());
        self.conditions.dedup();
        self.conditions.into_iter().reduce(|all, condition| self.terms.binary(Opcode::And, all, condition))
    }
}
