//! Linear values in a form that shows which of them move together.
//!
//! `a[k * n + j]` and `a[(k + 1) * n + j]` have one [`Walk`], a row apart. So the accesses that a producer's unrolling
//! or a stencil has spread out share one range test and one pointer.

use super::gate::offset_by;
use super::polynomial::Polynomial;
use super::streams::Linear;
use super::terms::{Term, Terms};
use warpsat_ir::{Body, Inst, Opcode, Type, Value};

/// Rows and strides stay below this, so that sums of them cannot wrap.
pub(super) const MAX_UNITS: i64 = 1 << 24;

/// `start + iteration * stride * unit`, under wrapping arithmetic. For a constant step, the unit is 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Walk {
    pub start: Term,
    pub unit: Term,
    pub stride: i64,
}

/// `row * unit + offset` away from a walk. For a constant step, the row is 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Position {
    pub row: i64,
    pub offset: i64,
}

impl Walk {
    pub fn of(terms: &mut Terms, body: &Body, Linear { start, step, offset }: Linear) -> (Self, Position) {
        let plain = Position { row: 0, offset };
        if let Some(stride) = terms.constant(step) {
            return (Self { start, unit: terms.int(terms.ty(step), 1), stride }, plain);
        }
        let Some((stride, unit)) = Polynomial::of(terms, body, step).factor(MAX_UNITS) else {
            return (Self { start, unit: step, stride: 1 }, plain);
        };
        let start = terms.with(Opcode::Add, start, offset);
        let (row, rest) = Polynomial::of(terms, body, start).divide(&unit, MAX_UNITS);
        let (offset, rest) = rest.split_constant();
        (Self { start: rest.term(terms), unit: unit.term(terms), stride }, Position { row, offset })
    }

    pub fn constant_step(self, terms: &Terms) -> Option<i64> {
        terms.constant(self.unit).map(|unit| unit.wrapping_mul(self.stride))
    }

    /// Where something at `position` is some iterations later.
    pub fn advance(self, terms: &Terms, position: Position, iterations: u64) -> Position {
        match self.constant_step(terms) {
            Some(step) => {
                Position { offset: position.offset.wrapping_add(step.wrapping_mul(iterations as i64)), ..position }
            }
            None => Position { row: position.row + self.stride * iterations as i64, ..position },
        }
    }

    /// The same walk, with its start and its unit sign-extended.
    pub fn extended(self, terms: &mut Terms, ty: Type) -> Self {
        let [start, unit] = [self.start, self.unit].map(|term| terms.cast(Opcode::SExt, term, ty));
        Self { start, unit, ..self }
    }

    pub fn linear(self, terms: &mut Terms, Position { row, offset }: Position) -> Linear {
        let rows = terms.with(Opcode::Mul, self.unit, row);
        let start = terms.binary(Opcode::Add, self.start, rows);
        Linear { start, step: terms.with(Opcode::Mul, self.unit, self.stride), offset }
    }
}

/// The pointers to a walk's rows. Each comes from the one before, so that few distances need registers.
pub(super) struct Rows {
    pointer: Value,
    row: i64,
    unit: Value,
}

impl Rows {
    /// `pointer` is at row 0.
    pub fn new(pointer: Value, unit: Value) -> Self {
        Self { pointer, row: 0, unit }
    }

    /// The instructions that it takes go to `added`.
    pub fn go_to(&mut self, body: &mut Body, row: i64, site: &Inst, added: &mut Vec<Value>) -> Value {
        if row != self.row {
            let rows = body.int(Type::I64, row - self.row);
            let bytes = body.values.push(Inst::new(Opcode::Mul, Type::I64, &[self.unit, rows]).at(site));
            (self.pointer, self.row) = (body.values.push(offset_by(body, self.pointer, bytes).at(site)), row);
            added.extend([bytes, self.pointer]);
        }
        self.pointer
    }
}
