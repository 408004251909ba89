//! Integer division. `ptxas` expands `div` in full even for a constant divisor, so the shortcuts are taken here.

use super::value::container;
use super::{Code, Ty, Val};
use crate::scalars::*;
use warpsat_ir::Opcode::{self, *};

impl Code {
    pub(super) fn divide(&self, op: Opcode, a: Val, b: Val) -> Val {
        let (signed, remainder) = (is_signed(op), matches!(op, URem | SRem));
        let bits = container(a.bits).max(32);
        let (x, y) = (self.resize(a, bits, Extend::by_sign(signed)), self.resize(b, bits, Extend::by_sign(signed)));
        // PTX may divide by zero and use what comes, but the optimizer has taken that to be at most the dividend.
        let y = if self.is_lowered && !signed { self.with(UMax, y, 1) } else { y };
        let result = match self.divide_by_constant(op, x, y, a.bits) {
            Some(result) => result,
            None if bits == 128 => self.divide_magnitudes(op, x, y, |x, y| self.long_divide(x, y)),
            None => self.divide_natively(if remainder { "rem" } else { "div" }, signed, x, y),
        };
        self.fit(result, a.bits)
    }

    fn divide_natively(&self, name: &str, signed: bool, x: Val, y: Val) -> Val {
        let whole = || self.op(name, Ty::int(signed, x.bits), &[x, y]);
        if x.bits == 32 || self.is_lowered {
            return whole();
        }
        // Most 64-bit operands fit 32 bits, where division takes a fraction of the time.
        let large = self.with(Ne, self.with(And, self.int(Or, x, y), -1 << 32), 0);
        let narrow = || self.fit(self.op(name, Ty::Unsigned(32), &[self.fit(x, 32), self.fit(y, 32)]), 64);
        let result = self.fresh(64);
        self.either(large, || self.assign(result, whole()), || self.assign(result, narrow()));
        result
    }
}
