//! Floating-point arithmetic and comparison.

use super::value::mask;
use super::{Code, Ty, Val, Vals};
use warpsat_ir::Float::{self, *};
use warpsat_ir::Opcode::{self, *};
use warpsat_ir::{Flags, Shape};

impl Val {
    /// A constant that is zero or a normal number in the format, with no more digits than that has.
    pub fn float(kind: Float, value: f64) -> Self {
        let single = (value as f32).to_bits();
        let bits = match kind {
            Double => value.to_bits(),
            Single => single.into(),
            BFloat => (single >> 16).into(),
            Half => (single >> 31 << 15 | ((single & !(1 << 31)) >> 13).saturating_sub((127 - 15) << 10)).into(),
        };
        Self::int(kind.bits(), bits.into())
    }

    pub(super) fn infinity(kind: Float) -> Self {
        Self::int(kind.bits(), (mask(kind.bits() - 1) & !mask(fraction_bits(kind))) as i128)
    }

    pub(super) fn nan(kind: Float) -> Self {
        Self::int(kind.bits(), mask(kind.bits() - 1) as i128)
    }
}

pub(super) fn fraction_bits(kind: Float) -> u32 {
    match kind {
        Half => 10,
        BFloat => 7,
        Single => 23,
        Double => 52,
    }
}

impl Code {
    /// The modifier that the function's denormal mode asks of this type's instructions.
    pub fn ftz(&self, kind: Float) -> &'static str {
        if kind == Single && self.flush.get() { ".ftz" } else { "" }
    }

    pub(super) fn keeping_subnormals<T>(&self, build: impl FnOnce() -> T) -> T {
        let flush = self.flush.replace(false);
        let result = build();
        self.flush.set(flush);
        result
    }

    /// Computes in single precision what PTX lacks for a 16-bit type. That has more than twice the digits, so
    /// rounding twice gives what rounding once would.
    pub(super) fn in_single(&self, kind: Float, operands: &[Val], compute: impl FnOnce(&[Val]) -> Val) -> Val {
        self.keeping_subnormals(|| {
            let widened: Vals = operands.iter().map(|&x| self.convert_float(x, kind, Single)).collect();
            let result = compute(&widened);
            if result.bits == 1 { result } else { self.convert_float(result, Single, kind) }
        })
    }

    /// Whether one instruction does it, for one value and for a pair alike.
    pub fn has_float_instruction(&self, op: Opcode, kind: Float) -> bool {
        match (op, kind) {
            (FRem | CopySign, _) => false,
            (_, Single | Double) => true,
            (FDiv | Sqrt, _) => false,
            (MinNum | MaxNum, _) | (Fma | FMulAdd | FNeg | FAbs, BFloat) => self.sm >= 80,
            (_, BFloat) => self.sm >= 90,
            (_, Half) => true,
        }
    }

    /// Any opcode whose operands are floats, other than a cast.
    pub fn float(&self, op: Opcode, kind: Float, flags: Flags, operands: &[Val]) -> Val {
        let sign = 1 << (kind.bits() - 1);
        match op {
            FFalse | FTrue => Val::int(1, (op == FTrue).into()),
            _ if self.has_float_instruction(op, kind) => self.float_instruction(op, kind, false, flags, operands),
            CopySign if kind.bits() > 16 => self.op("copysign", Ty::Float(kind), &[operands[1], operands[0]]),
            CopySign => self.int(Or, self.with(And, operands[0], !sign), self.with(And, operands[1], sign)),
            FNeg => self.with(Xor, operands[0], sign),
            FAbs => self.with(And, operands[0], !sign),
            FRem if kind.bits() > 16 => self.remainder(kind, flags, operands[0], operands[1]),
            _ => {
                // The argument about rounding twice does not hold for three operands.
                if op == Fma {
                    self.require(80, 0);
                }
                self.in_single(kind, operands, |widened| self.float(op, Single, flags, widened))
            }
        }
    }

    /// An operation with no fast-math flags.
    pub(super) fn exact(&self, op: Opcode, kind: Float, operands: &[Val]) -> Val {
        self.float(op, kind, Flags::empty(), operands)
    }

    pub fn float_instruction(&self, op: Opcode, kind: Float, pair: bool, flags: Flags, operands: &[Val]) -> Val {
        let (ty, ftz) = (if pair { Ty::Pair(kind) } else { Ty::Float(kind) }, self.ftz(kind));
        if op.shape() == Shape::FloatCompare {
            let (relation, unordered) = match op {
                FOrd => ("num", ""),
                FUno => ("nan", ""),
                _ => (&op.name()[2..], if op.name().starts_with("fu") { "u" } else { "" }),
            };
            return self.op_to(1, format_args!("setp.{relation}{unordered}{ftz}"), ty, operands);
        }
        // `ptxas` may fuse a product and a sum only if neither names its rounding.
        let fusible = if flags.contains(Flags::CONTRACT) { "" } else { ".rn" };
        let rounding = if flags.contains(Flags::AFN) && kind == Single { ".approx" } else { ".rn" };
        let (name, modifier, operands) = match op {
            FAdd | FSub | FMul => (&op.name()[1..], fusible, operands),
            FDiv if operands[0] == Val::float(kind, 1.0) => ("rcp", rounding, &operands[1..]),
            FDiv if operands[0] == Val::float(kind, -1.0) => {
                ("rcp", rounding, &[self.exact(FNeg, kind, &operands[1..])][..])
            }
            FDiv => ("div", rounding, operands),
            Sqrt => ("sqrt", rounding, operands),
            Fma | FMulAdd => ("fma", ".rn", operands),
            MinNum | MaxNum => (&op.name()[..3], "", operands),
            _ => (&op.name()[1..], "", operands),
        };
        self.op(format_args!("{name}{modifier}{ftz}"), ty, operands)
    }

    /// `select`, typed so that `ptxas` can merge it with a float comparison.
    pub fn select_float(&self, kind: Float, condition: Val, a: Val, b: Val) -> Val {
        if kind.bits() == 16 || condition.constant().is_some() {
            return self.select(condition, a, b);
        }
        self.op("selp", Ty::Float(kind), &[a, b, condition])
    }

    /// One of the `.approx` instructions, all of which have a single-precision form.
    pub fn approximate(&self, name: &str, kind: Float, x: Val) -> Val {
        if kind.bits() == 16 {
            return self.in_single(kind, &[x], |widened| self.approximate(name, Single, widened[0]));
        }
        let ftz = if name == "tanh" { "" } else { self.ftz(kind) };
        self.op(format_args!("{name}.approx{ftz}"), Ty::Float(kind), &[x])
    }

    /// `minnum` or `maxnum`, but NaN if either operand is.
    pub fn extremum_or_nan(&self, op: Opcode, kind: Float, a: Val, b: Val) -> Val {
        if kind != Double && self.sm >= 80 {
            return self.op(format_args!("{}.NaN{}", &op.name()[..3], self.ftz(kind)), Ty::Float(kind), &[a, b]);
        }
        self.select(self.exact(FUno, kind, &[a, b]), Val::nan(kind), self.exact(op, kind, &[a, b]))
    }

    /// C's `fmod`: long division, in which every step is exact.
    fn remainder(&self, kind: Float, flags: Flags, a: Val, b: Val) -> Val {
        let op = |op, x, y| self.exact(op, kind, &[x, y]);
        let divisor = self.exact(FAbs, kind, &[b]);
        if flags.contains(Flags::AFN) {
            let quotient = self.round_to_integer("rzi", kind, self.float(FDiv, kind, flags, &[a, b]));
            let rest = self.exact(Fma, kind, &[self.exact(FNeg, kind, &[quotient]), b, a]);
            return self.select(op(FOeq, divisor, Val::infinity(kind)), a, rest);
        }
        let dividend = self.exact(FAbs, kind, &[a]);
        let defined = self.int(And, op(FOlt, dividend, Val::infinity(kind)), op(FOgt, divisor, b.like(0)));
        // With a NaN as the step, neither loop runs.
        let (rest, step) = (self.variable(dividend), self.variable(self.select(defined, divisor, Val::nan(kind))));
        self.keeping_subnormals(|| {
            self.repeat(|| op(FOle, op(FAdd, step, step), rest), || self.assign(step, op(FAdd, step, step)));
            self.repeat(
                || op(FOge, rest, self.select(defined, divisor, Val::nan(kind))),
                || {
                    self.assign(rest, self.select(op(FOge, rest, step), op(FSub, rest, step), rest));
                    self.assign(step, op(FMul, step, Val::float(kind, 0.5)));
                },
            );
        });
        self.select(defined, op(CopySign, rest, a), Val::nan(kind))
    }

    /// `llvm.is.fpclass`, whose mask has two bits for NaNs and then eight from negative to positive infinity.
    pub fn is_in_class(&self, kind: Float, x: Val, classes: u128) -> Val {
        let (normal, infinity) = (1i128 << fraction_bits(kind), Val::infinity(kind).constant().unwrap_or(0) as i128);
        let (sign, quiet) = (1 << (kind.bits() - 1), infinity + normal / 2);
        let within = |x, from, to| self.with(Ult, self.with(Sub, x, from), to - from);
        let (has, magnitude) = (|bit: usize| classes >> bit & 1 == 1, self.with(And, x, sign - 1));
        let ranges = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
        let numbers = ranges.into_iter().enumerate().filter_map(|(i, (from, to))| match (has(6 + i), has(5 - i)) {
            (true, true) => Some(within(magnitude, from, to)),
            (true, false) => Some(within(x, from, to)),
            (false, true) => Some(within(x, sign + from, sign + to)),
            (false, false) => None,
        });
        let (from, to) = (if has(0) { infinity + 1 } else { quiet }, if has(1) { sign } else { quiet });
        let nans = (from < to).then(|| within(magnitude, from, to));
        numbers.chain(nans).fold(Val::int(1, 0), |any, test| self.int(Or, test, any))
    }
}
