//! Integer arithmetic at any width, by way of the widths that PTX has.

use super::value::{container, mask};
use super::{Code, Extend, Ty, Val};
use warpsat_ir::Opcode::{self, *};
use warpsat_ir::Shape;

pub(super) fn is_signed(op: Opcode) -> bool {
    matches!(op, SDiv | SRem | AShr | SMin | SMax | Slt | Sle | Sgt | Sge)
}

/// Keeps the constant parts of an expansion, such as a rotation's counts, out of the output.
fn simplified(op: Opcode, a: Val, b: Val) -> Option<Val> {
    let y = b.constant()?;
    match (op, y) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv, 1) => return Some(a),
        (And | Mul, 0) => return Some(b),
        _ => {}
    }
    let x = a.constant()?;
    let value = match op {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        URem => x.checked_rem(y)?,
        Ult => return Some(Val::int(1, (x < y).into())),
        _ => return None,
    };
    Some(a.like(value as i128))
}

impl Code {
    /// Any opcode whose operands are integers, other than a cast.
    pub fn integer(&self, op: Opcode, operands: &[Val]) -> Val {
        match *operands {
            [x] => self.unary(op, x),
            [a, b] => self.int(op, a, b),
            _ => self.funnel_shift(op == Fshl, operands[0], operands[1], operands[2]),
        }
    }

    /// An operation of two operands, the second a constant.
    pub fn with(&self, op: Opcode, a: Val, b: i128) -> Val {
        self.int(op, a, a.like(b))
    }

    /// An operation or comparison of two operands.
    pub fn int(&self, op: Opcode, a: Val, b: Val) -> Val {
        if let Some(simple) = simplified(op, a, b) {
            return simple;
        }
        match op {
            And | Or | Xor if a.bits == 1 => return self.native(op, a, b),
            Add | Sub | Ne if a.bits == 1 => return self.int(Xor, a, b),
            Shl | LShr | AShr => return self.shift(op, a, b),
            UDiv | SDiv | URem | SRem => return self.divide(op, a, b),
            _ => {}
        }
        let wraps = matches!(op, Add | Sub | Mul | And | Or | Xor);
        let how = if wraps { Extend::Any } else { Extend::by_sign(is_signed(op)) };
        let (x, y) = (self.promote(a, how), self.promote(b, how));
        let result = if x.bits > 64 { self.wide(op, x, y) } else { self.native(op, x, y) };
        if op.shape() == Shape::IntCompare { result } else { self.fit(result, a.bits) }
    }

    fn native(&self, op: Opcode, a: Val, b: Val) -> Val {
        let (bits, by_sign) = (a.bits, Ty::int(is_signed(op), a.bits));
        match op {
            Xor if b.constant() == Some(mask(bits)) => self.op("not", Ty::Bits(bits), &[a]),
            Sub if a.constant() == Some(0) => self.op("neg", Ty::Signed(bits), &[b]),
            And | Or | Xor => self.op(op.name(), Ty::Bits(bits), &[a, b]),
            Add | Sub => self.op(op.name(), Ty::Signed(bits), &[a, b]),
            Mul => match b.constant() {
                Some(factor) if factor.is_power_of_two() => self.with(Shl, a, factor.ilog2().into()),
                _ => self.op("mul.lo", Ty::Signed(bits), &[a, b]),
            },
            SMin | SMax | UMin | UMax => self.op(&op.name()[1..], by_sign, &[a, b]),
            _ => self.op_to(1, format_args!("setp.{}", op.name().trim_start_matches(['s', 'u'])), by_sign, &[a, b]),
        }
    }

    fn shift(&self, op: Opcode, x: Val, count: Val) -> Val {
        let how = if op == Shl { Extend::Any } else { Extend::by_sign(op == AShr) };
        let (promoted, count) = (self.promote(x, how), self.fit(count, 32));
        let shifted = match promoted.bits {
            128 => self.wide_shift(op, promoted, count),
            _ => self.clamped_shift(op, promoted, count),
        };
        self.fit(shifted, x.bits)
    }

    /// PTX's own shifts: the 32-bit count may be the register's width or more, which shifts everything out.
    pub(super) fn clamped_shift(&self, op: Opcode, x: Val, count: Val) -> Val {
        match (op, count.constant()) {
            (_, Some(0)) => x,
            (Shl | LShr, Some(count)) if count >= x.bits.into() => x.like(0),
            (Shl, _) => self.op("shl", Ty::Bits(x.bits), &[x, count]),
            _ => self.op("shr", Ty::int(op == AShr, x.bits), &[x, count]),
        }
    }

    pub fn not(&self, x: Val) -> Val {
        self.with(Xor, x, -1)
    }

    pub fn negate(&self, x: Val) -> Val {
        self.int(Sub, x.like(0), x)
    }

    pub fn select(&self, condition: Val, a: Val, b: Val) -> Val {
        match condition.constant() {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None if a.bits > 64 => {
                let (low, high) =
                    (self.select(condition, a.low(), b.low()), self.select(condition, a.high(), b.high()));
                Val::wide(low, high).viewed(a.bits)
            }
            None if a.bits > 1 => self.op("selp", Ty::Bits(a.bits), &[a, b, condition]),
            None if a.constant() == Some(1) => self.int(Or, condition, b),
            None if b.constant() == Some(0) => self.int(And, condition, a),
            None => self.int(Or, self.int(And, condition, a), self.int(And, self.not(condition), b)),
        }
    }

    /// `a * b + c`, all of 16, 32 or 64 bits.
    pub fn multiply_add(&self, a: Val, b: Val, c: Val) -> Val {
        self.op("mad.lo", Ty::Signed(a.bits), &[a, b, c])
    }

    /// The whole product of two values of 16 or 32 bits.
    pub fn multiply_wide(&self, signed: bool, a: Val, b: Val) -> Val {
        self.op_to(2 * a.bits, "mul.wide", Ty::int(signed, a.bits), &[a, b])
    }

    /// The upper half of the product of two values of 16, 32 or 64 bits.
    pub fn multiply_high(&self, signed: bool, a: Val, b: Val) -> Val {
        self.op("mul.hi", Ty::int(signed, a.bits), &[a, b])
    }

    fn unary(&self, op: Opcode, x: Val) -> Val {
        match op {
            Abs if x.bits > 64 => self.select(self.with(Slt, x, 0), self.negate(x), x),
            Abs => self.fit(self.op("abs", Ty::Signed(container(x.bits)), &[self.promote(x, Extend::Sign)]), x.bits),
            Bswap => self.swap_bytes(x),
            BitReverse => self.reverse_bits(x),
            Cttz => self.unary(Ctlz, self.reverse_bits(x)),
            _ => self.fit(self.count_bits(op, x), x.bits),
        }
    }

    /// `ctlz` or `ctpop`, as a 32-bit number.
    pub(super) fn count_bits(&self, op: Opcode, x: Val) -> Val {
        let whole = self.fit(x, container(x.bits).max(32));
        let count = |word: Val| self.op_to(32, if op == Ctlz { "clz" } else { "popc" }, Ty::Bits(word.bits), &[word]);
        let total = match (whole.bits, op) {
            (128, Ctlz) => {
                self.select(self.with(Eq, whole.high(), 0), self.with(Add, count(whole.low()), 64), count(whole.high()))
            }
            (128, _) => self.int(Add, count(whole.low()), count(whole.high())),
            _ => count(whole),
        };
        if op == Ctlz { self.with(Sub, total, (whole.bits - x.bits).into()) } else { total }
    }

    fn reverse_bits(&self, x: Val) -> Val {
        let whole = self.resize(x, container(x.bits).max(32), Extend::Any);
        let reverse = |word: Val| self.op("brev", Ty::Bits(word.bits), &[word]);
        let reversed =
            if x.bits > 64 { Val::wide(reverse(whole.high()), reverse(whole.low())) } else { reverse(whole) };
        self.slice(reversed, whole.bits - x.bits, x.bits)
    }

    fn swap_bytes(&self, x: Val) -> Val {
        let unit = if x.bits.is_multiple_of(32) { 32 } else { 8 };
        let mut pieces = self.regroup(&[x], (0..x.bits.div_ceil(unit)).map(|_| unit));
        pieces.reverse();
        if unit == 32 {
            pieces.iter_mut().for_each(|word| *word = self.permute(*word, word.like(0), 0x0123));
        }
        self.fit(self.join(&pieces), x.bits)
    }

    fn funnel_shift(&self, left: bool, high: Val, low: Val, count: Val) -> Val {
        if high.bits == 32 {
            return self.op(if left { "shf.l.wrap" } else { "shf.r.wrap" }, Ty::Bits(32), &[low, high, count]);
        }
        let (kept, filler, toward, away) = if left { (high, low, Shl, LShr) } else { (low, high, LShr, Shl) };
        let count = self.with(URem, count, high.bits.into());
        let filled = match count.constant() {
            Some(0) => return kept,
            Some(count) => self.with(away, filler, i128::from(high.bits) - count as i128),
            // In two steps, since a count of zero would need a shift by the whole width.
            None => self.int(away, self.with(away, filler, 1), self.int(Sub, high.like((high.bits - 1).into()), count)),
        };
        self.int(Or, self.int(toward, kept, count), filled)
    }

    /// The wrapped result of `add`, `sub` or `mul`, and whether it overflowed.
    pub fn overflowing(&self, op: Opcode, signed: bool, a: Val, b: Val) -> (Val, Val) {
        let (result, how) = (self.int(op, a, b), Extend::by_sign(signed));
        let overflow = match (op, signed) {
            (Add, false) => self.int(Ult, result, a),
            (Sub, false) => self.int(Ult, a, b),
            (Add, true) => self.int(Xor, self.int(Slt, result, a), self.with(Slt, b, 0)),
            (Sub, true) => self.int(Xor, self.int(Slt, result, a), self.with(Sgt, b, 0)),
            _ => {
                let (x, y) = (self.promote(a, how), self.promote(b, how));
                let low = if x.bits == a.bits { result } else { self.int(Mul, x, y) };
                let high = if x.bits > 64 { self.wide_high(signed, x, y) } else { self.multiply_high(signed, x, y) };
                let expected = if signed { self.with(AShr, low, (low.bits - 1).into()) } else { low.like(0) };
                let beyond_register = self.int(Ne, high, expected);
                match x.bits == a.bits {
                    true => beyond_register,
                    false => self.int(Or, beyond_register, self.int(Ne, low, self.promote(result, how))),
                }
            }
        };
        (result, overflow)
    }

    /// `add`, `sub` or `shl` that stops at the ends of the type.
    pub fn saturating(&self, op: Opcode, signed: bool, a: Val, b: Val) -> Val {
        let (result, overflow) = match op {
            Shl => {
                let shifted = self.int(Shl, a, b);
                (shifted, self.int(Ne, self.int(if signed { AShr } else { LShr }, shifted, b), a))
            }
            _ => self.overflowing(op, signed, a, b),
        };
        let largest = (mask(a.bits) >> 1) as i128;
        let limit = match signed {
            true => self.select(self.with(Slt, a, 0), a.like(!largest), a.like(largest)),
            false => a.like(if op == Sub { 0 } else { -1 }),
        };
        self.select(overflow, limit, result)
    }
}
