//! Integers and addresses as linear functions of a loop's iteration number.
//!
//! Sums and products of linear values are linear under wrapping arithmetic. Extending one is linear only if it does
//! not wrap while the loop runs, which becomes a [`Fit`] for the guard to test. No `nsw` flag is trusted.

use super::polynomial::Polynomial;
use super::terms::{Term, Terms};
use super::walk::{MAX_UNITS, Position, Walk};
use warpsat_ir::analysis::LoopView;
use warpsat_ir::evaluate::sign_extend;
use warpsat_ir::{Flags, Op, Opcode, Space, Type, Value};

/// How many instructions of one address are looked at.
const MAX_PARTS: u32 = 64;

/// `start + offset + iteration * step`. The constant stays apart so that neighbours have equal terms.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub start: Term,
    pub step: Term,
    pub offset: i64,
}

/// The claim that a value stays in the signed range of its type, or in the non-negative part of that.
/// For 64 bits, it is the range of 32.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fit {
    pub walk: Walk,
    pub position: Position,
    pub non_negative: bool,
}

/// `base` plus the bytes of a walk and a position, if all `fits` hold.
pub(super) struct Stream {
    pub base: Value,
    pub walk: Walk,
    pub position: Position,
    pub fits: Vec<Fit>,
}

pub(super) struct Follower<'a> {
    view: LoopView<'a>,
    terms: &'a mut Terms,
    pub fits: Vec<Fit>,
    budget: u32,
}

impl<'a> Follower<'a> {
    pub fn new(view: LoopView<'a>, terms: &'a mut Terms) -> Self {
        Self { view, terms, fits: Vec::new(), budget: MAX_PARTS }
    }

    pub fn stream(mut self, pointer: Value) -> Option<Stream> {
        let (base, bytes) = self.pointer(pointer, false)?;
        let bytes = self.with_whole_rows(bytes).unwrap_or(bytes);

        let (walk, position) = Walk::of(self.terms, self.view.body, bytes);
        i32::try_from(position.offset).is_ok().then_some(Stream { base, walk, position, fits: self.fits })
    }

    /// Takes rows out of the extensions in a step and a start: `sext(4 * n)` becomes `4 * sext(n)`, and `sext(i - n)`
    /// becomes `sext(i) - sext(n)`. Strength reduction leaves those, and they hide that accesses are rows apart.
    fn with_whole_rows(&mut self, bytes: Linear) -> Option<Linear> {
        let (body, terms) = (self.view.body, &mut *self.terms);
        let step = Polynomial::of(terms, body, bytes.step);
        let narrow = terms.narrow(step.only_term()?).filter(|&narrow| terms.ty(narrow) == Type::I32)?;
        let (_, unit) = Polynomial::of(terms, body, narrow).factor(MAX_UNITS)?;
        let narrow_unit = unit.term(terms);
        let mut split = |terms: &mut Terms, extended: Term| {
            let narrow = terms.narrow(extended).filter(|&own| terms.ty(own) == Type::I32 && own != narrow_unit)?;
            let (row, rest) = Polynomial::of(terms, body, narrow).divide(&unit, MAX_UNITS);
            let (offset, rest) = (row != 0).then(|| rest.split_constant())?;
            let [start, unit] = [rest.term(terms), narrow_unit].map(|term| terms.cast(Opcode::SExt, term, Type::I64));
            let Linear { start, .. } = Walk { start, unit, stride: 0 }.linear(terms, Position { row, offset });
            let walk = Walk { start, unit: terms.int(Type::I64, 1), stride: 0 };
            self.fits.push(Fit { walk, position: Position { row: 0, offset }, non_negative: false });
            Some(terms.with(Opcode::Add, start, offset))
        };
        let step = step.replacing(terms, &mut split);
        let start = Polynomial::of(terms, body, bytes.start).replacing(terms, split);
        Some(Linear { start, step, ..bytes })
    }

    /// A pointer of 64 bits, as a number.
    pub fn address(&mut self, pointer: Value) -> Option<Linear> {
        let (body, (base, bytes)) = (self.view.body, self.pointer(pointer, true)?);
        let base = self.terms.address(body, base, body[base].ty != body[pointer].ty);
        Some(Linear { start: self.terms.binary(Opcode::Add, base, bytes.start), ..bytes })
    }

    /// A pointer from before the loop, and the bytes that are added to it.
    /// With `may_be_global`, it may be the global pointer that a generic one is made of.
    fn pointer(&mut self, mut pointer: Value, may_be_global: bool) -> Option<(Value, Linear)> {
        let body = self.view.body;
        let mut bytes = self.constant(Type::I64, 0);
        loop {
            self.budget = self.budget.checked_sub(1)?;
            let (inst, is_outside) = (&body[pointer], self.view.is_outside(pointer));
            // Accesses that are rows apart may start from pointers that are.
            let may_hold_rows = self.terms.constant(bytes.step).is_none() && self.budget > MAX_PARTS / 2;
            let part;
            (pointer, part) = match inst.op {
                Op::PtrAdd { scale } if !is_outside || may_hold_rows || self.holds_constant(inst.args[1]) => {
                    (inst.args[0], self.scaled(inst.args[1], scale)?)
                }
                _ if is_outside => break,
                Op::Math(Opcode::SpaceCast)
                    if may_be_global && inst.ty == Type::PTR && body[inst.args[0]].ty == Type::Ptr(Space::GLOBAL) =>
                {
                    (inst.args[0], self.constant(Type::I64, 0))
                }
                _ => {
                    let ((start, steps), mut total) = (self.view.steps(pointer)?, self.constant(Type::I64, 0));
                    for (sum, step) in steps {
                        let Op::PtrAdd { scale } = body[sum].op else { return None };
                        total = self.scaled(step, scale).map(|step| self.combine(Opcode::Add, total, step))?;
                    }
                    (start, Linear { step: self.whole_start(total), ..self.constant(Type::I64, 0) })
                }
            };
            bytes = self.combine(Opcode::Add, bytes, part);
        }
        Some((pointer, bytes))
    }

    /// Whether a value is a constant, or a sum with one. A producer may have hoisted the sums that tell neighbours
    /// apart, or moved a pointer to the middle of those that it serves.
    fn holds_constant(&self, value: Value) -> bool {
        let (body, inst) = (self.view.body, &self.view.body[value]);
        let is_sum = inst.op == Opcode::Add.into() && self.budget > MAX_PARTS / 2;
        body.signed(value).is_some() || is_sum && inst.args.iter().any(|&arg| body.signed(arg).is_some())
    }

    fn scaled(&mut self, index: Value, scale: u64) -> Option<Linear> {
        let (index, scale) = (self.widened(index, Opcode::SExt, Type::I64)?, self.constant(Type::I64, scale as i64));
        self.product(index, scale)
    }

    fn constant(&mut self, ty: Type, offset: i64) -> Linear {
        let zero = self.terms.int(ty, 0);
        Linear { start: zero, step: zero, offset }
    }

    /// The value in the first iteration.
    pub fn whole_start(&mut self, value: Linear) -> Term {
        self.terms.with(Opcode::Add, value.start, value.offset)
    }

    pub fn integer(&mut self, value: Value) -> Option<Linear> {
        let (body, inst) = (self.view.body, &self.view.body[value]);
        let bits = inst.ty.word_bits()?;
        self.budget = self.budget.checked_sub(1)?;
        if let Some(constant) = body.signed(value) {
            return Some(self.constant(inst.ty, constant));
        }
        if self.view.is_outside(value) && !self.holds_constant(value) {
            return Some(Linear { start: self.terms.input(body, value), ..self.constant(inst.ty, 0) });
        }
        let linear = match (inst.op, &inst.args[..]) {
            (Op::Phi, _) => match self.view.steps(value) {
                Some((start, steps)) => {
                    let zero = self.terms.int(inst.ty, 0);
                    let step = steps.iter().fold(zero, |total, &(sum, step)| {
                        let step = self.terms.input(body, step);
                        let opcode = if body[sum].op == Opcode::Sub.into() { Opcode::Sub } else { Opcode::Add };
                        self.terms.binary(opcode, total, step)
                    });
                    Linear { step, ..self.integer(start)? }
                }
                None => self.trailing(value)?,
            },
            (Op::Math(opcode @ (Opcode::Add | Opcode::Sub)), &[a, b]) => {
                let (a, b) = (self.integer(a)?, self.integer(b)?);
                self.combine(opcode, a, b)
            }
            (Op::Math(Opcode::Xor), &[a, b]) if body.signed(b) == Some(-1) => {
                let (ones, a) = (self.integer(b)?, self.integer(a)?);
                self.combine(Opcode::Sub, ones, a)
            }
            (Op::Math(Opcode::Mul), &[a, b]) => {
                let (a, b) = (self.integer(a)?, self.integer(b)?);
                self.product(a, b).or_else(|| self.product(b, a))?
            }
            (Op::Math(Opcode::Shl), &[a, b]) => {
                let by = body.signed(b).filter(|by| (0..i64::from(bits)).contains(by))?;
                let (a, factor) = (self.integer(a)?, self.constant(inst.ty, 1 << by));
                self.product(a, factor)?
            }
            // A counter that the exit test branches on is not poison.
            (Op::Math(Opcode::Freeze), &[a]) if self.is_tested(a) => self.integer(a)?,
            (Op::Math(Opcode::Trunc), &[a]) => {
                let wide = self.integer(a)?;
                let [start, step] = [wide.start, wide.step].map(|term| self.terms.cast(Opcode::Trunc, term, inst.ty));
                Linear { start, step, ..wide }
            }
            (Op::Math(Opcode::ZExt), &[a]) if inst.flags.contains(Flags::NNEG) => {
                self.widened(a, Opcode::SExt, inst.ty)?
            }
            (Op::Math(opcode @ (Opcode::SExt | Opcode::ZExt)), &[a]) => self.widened(a, opcode, inst.ty)?,
            _ => return None,
        };
        Some(Linear { offset: sign_extend(linear.offset as u64, bits), ..linear })
    }

    /// A phi that has what a linear value had one iteration before, as turning a loop leaves them.
    fn trailing(&mut self, phi: Value) -> Option<Linear> {
        let (start, next) = self.view.around(phi)?;
        let (start, next) = (self.integer(start)?, self.integer(next)?);
        let earlier = Linear { start: self.terms.binary(Opcode::Sub, next.start, next.step), ..next };
        let difference = self.combine(Opcode::Sub, start, earlier);
        let difference = self.whole_start(difference);
        Polynomial::of(self.terms, self.view.body, difference).is_zero().then_some(Linear { step: next.step, ..start })
    }

    fn is_tested(&self, phi: Value) -> bool {
        self.view.counter(phi).is_some_and(|counter| {
            self.view.exit_tests().iter().any(|test| test.is_alone && test.tested == counter.next)
        })
    }

    fn widened(&mut self, value: Value, opcode: Opcode, ty: Type) -> Option<Linear> {
        let narrow = self.integer(value)?;
        if self.terms.ty(narrow.start) == ty {
            return Some(narrow);
        }
        if self.terms.constant(narrow.step) == Some(0) {
            let start = self.whole_start(narrow);
            let start = self.terms.cast(opcode, start, ty);
            let constant = self.terms.constant(start);
            let zero = self.constant(ty, constant.unwrap_or(0));
            return Some(if constant.is_some() { zero } else { Linear { start, ..zero } });
        }
        let (walk, position) = Walk::of(self.terms, self.view.body, narrow);
        self.fits.push(Fit { walk, position, non_negative: opcode == Opcode::ZExt });
        (self.terms.bits(narrow.start) <= 32).then(|| walk.extended(self.terms, ty).linear(self.terms, position))
    }

    fn combine(&mut self, opcode: Opcode, a: Linear, b: Linear) -> Linear {
        let offset =
            if opcode == Opcode::Add { a.offset.wrapping_add(b.offset) } else { a.offset.wrapping_sub(b.offset) };
        Linear {
            start: self.terms.binary(opcode, a.start, b.start),
            step: self.terms.binary(opcode, a.step, b.step),
            offset,
        }
    }

    /// `None` if the factor varies.
    fn product(&mut self, value: Linear, factor: Linear) -> Option<Linear> {
        self.terms.constant(factor.step).filter(|&step| step == 0)?;
        let factor = self.whole_start(factor);
        let (start, offset) = match self.terms.constant(factor) {
            Some(by) => (value.start, value.offset.wrapping_mul(by)),
            None => (self.whole_start(value), 0),
        };
        Some(Linear {
            start: self.terms.binary(Opcode::Mul, start, factor),
            step: self.terms.binary(Opcode::Mul, value.step, factor),
            offset,
        })
    }
}
