//! Which bits of an integer are known, unless it is poison. No flag of an instruction is relied on.

use super::Dominators;
use crate::evaluate::{evaluate, mask, sign_extend};
use crate::{Body, Index, Op, Opcode, Type, Value};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// After this many sweeps over the body, a phi that still changes is unknown.
const PATIENT_SWEEPS: usize = 3;

/// A width of 0 marks a value that is no integer of at most 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    pub width: u32,
    pub zeros: u64,
    pub ones: u64,
}

impl KnownBits {
    pub fn unknown(ty: Type) -> Self {
        Self { width: ty.word_bits().unwrap_or(0), zeros: 0, ones: 0 }
    }

    fn exactly(width: u32, value: u64) -> Self {
        Self { width, zeros: !value & mask(width), ones: value }
    }

    fn at_most(width: u32, max: u64) -> Self {
        Self { width, zeros: mask(width) & !mask(64 - max.leading_zeros()), ones: 0 }
    }

    pub fn constant(self) -> Option<u64> {
        (self.width != 0 && self.zeros ^ self.ones == mask(self.width)).then_some(self.ones)
    }

    /// The bits that may be set, which is also the largest unsigned value.
    pub fn max(self) -> u64 {
        !self.zeros & mask(self.width)
    }

    pub fn is_non_negative(self) -> bool {
        self.width != 0 && self.zeros >> (self.width - 1) == 1
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// What holds for a value that is one or the other.
    fn either(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, ..self }
    }

    /// What holds for a value that is both.
    pub fn both(self, other: Self) -> Self {
        Self { zeros: self.zeros | other.zeros, ones: self.ones | other.ones, ..self }
    }

    fn not(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// Maps signed order to unsigned order.
    fn with_sign_flipped(self) -> Self {
        let changed = (self.zeros | self.ones) & 1 << (self.width - 1);
        Self { zeros: self.zeros ^ changed, ones: self.ones ^ changed, ..self }
    }

    /// A bit of the sum is known where both operands' bits are, and the least and greatest sums carry alike into it.
    fn sum(self, other: Self, carry: u64) -> Self {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Self { zeros: !least & known, ones: least & known, ..self }
    }

    fn less(self, other: Self) -> Self {
        let (always, never) = (self.max() < other.ones, self.ones >= other.max());
        Self { width: 1, zeros: u64::from(never && !always), ones: u64::from(always) }
    }

    /// The bits of an operation's result.
    pub fn of(op: Op, ty: Type, args: &[Self]) -> Self {
        let unknown = Self::unknown(ty);
        match op {
            _ if unknown.width == 0 => unknown,
            Op::Bits(value) => Self::exactly(unknown.width, value),
            Op::Index(Index::ThreadId, _) => Self::at_most(32, 1023),
            Op::Index(Index::BlockDim, _) => Self::at_most(32, 1024),
            Op::Phi => args.iter().copied().reduce(Self::either).unwrap_or(unknown),
            // A frozen poison can be anything.
            Op::Math(opcode) if opcode != Opcode::Freeze && args.iter().all(|arg| arg.width != 0) => {
                let constants: Option<SmallVec<[u64; 3]>> = args.iter().map(|arg| arg.constant()).collect();
                let value = constants.and_then(|values| evaluate(opcode, Type::Int(args[0].width), ty, &values));
                value
                    .map(|value| Self::exactly(unknown.width, value))
                    .or(Self::math(opcode, unknown.width, args))
                    .unwrap_or(unknown)
            }
            _ => unknown,
        }
    }

    fn math(opcode: Opcode, width: u32, args: &[Self]) -> Option<Self> {
        use Opcode::*;
        let (a, b) = (args[0], *args.get(1).unwrap_or(&args[0]));
        let new = |zeros: u64, ones: u64| Self { width, zeros: zeros & mask(width), ones: ones & mask(width) };
        let shift = b.constant().filter(|&shift| shift < u64::from(width));
        let extended = |bits| sign_extend(bits, a.width);
        Some(match opcode {
            And => new(a.zeros | b.zeros, a.ones & b.ones),
            Or => new(a.zeros & b.zeros, a.ones | b.ones),
            Xor => new(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            Add => a.sum(b, 0),
            Sub => a.sum(b.not(), 1),
            Mul => Self::at_most(width, a.max().saturating_mul(b.max()))
                .both(new(mask((a.trailing_zeros() + b.trailing_zeros()).min(64)), 0)),
            Shl => shift.map_or(new(mask(a.trailing_zeros()), 0), |by| new(!(a.max() << by), a.ones << by)),
            LShr => shift.map_or(Self::at_most(width, a.max()), |by| new(!(a.max() >> by), a.ones >> by)),
            AShr => new((extended(a.zeros) >> shift?) as u64, (extended(a.ones) >> shift?) as u64),
            UDiv => Self::at_most(width, a.max() / b.ones.max(1)),
            URem => Self::at_most(width, a.max().min(b.max().saturating_sub(1))),
            UMin => Self::at_most(width, a.max().min(b.max())).both(a.either(b)),
            SMax if a.is_non_negative() || b.is_non_negative() => a.either(b).both(new(1 << (width - 1), 0)),
            UMax | SMin | SMax => a.either(b),
            Ctlz | Cttz | Ctpop => Self::at_most(width, u64::from(width)),
            Trunc | ZExt => new(!a.max(), a.ones),
            SExt => new(extended(a.zeros) as u64, extended(a.ones) as u64),
            Select => b.either(args[2]),
            Eq => new(u64::from(a.zeros & b.ones | a.ones & b.zeros != 0), 0),
            Ult => a.less(b),
            Ugt => b.less(a),
            Slt | Sgt => {
                let unsigned = if opcode == Slt { Ult } else { Ugt };
                Self::math(unsigned, 1, &[a.with_sign_flipped(), b.with_sign_flipped()])?
            }
            Ne | Ule | Uge | Sle | Sge => Self::math(opcode.negated()?, 1, args)?.not(),
            _ => return None,
        })
    }
}

/// The known bits of every value. A loop's phis start out hopeful, and lose bits until all of them hold.
pub fn known_bits(body: &Body, dominators: &Dominators) -> SecondaryMap<Value, KnownBits> {
    let mut known = SecondaryMap::<Value, KnownBits>::new();
    for (value, inst) in body.values.iter().filter(|(_, inst)| inst.op.is_constant() || matches!(inst.op, Op::Param(_)))
    {
        known[value] = KnownBits::of(inst.op, inst.ty, &[]);
    }
    for sweep in 0.. {
        let mut changed = false;
        for &value in dominators.order().iter().flat_map(|&block| &body[block].insts) {
            let inst = &body[value];
            if inst.ty.word_bits().is_none() {
                continue;
            }
            let mut args: SmallVec<[KnownBits; 4]> = inst.args.iter().map(|&arg| known[arg]).collect();
            if inst.op == Op::Phi {
                args.retain(|arg| arg.width != 0);
                changed |= args.len() < inst.args.len();
            }
            let mut bits = KnownBits::of(inst.op, inst.ty, &args);
            if inst.op == Op::Phi && sweep > 0 {
                bits = bits.either(known[value]);
                if bits != known[value] {
                    changed = true;
                    // A counter would lose one high bit a sweep, so only its low bits are kept.
                    let low = if sweep < PATIENT_SWEEPS { mask((bits.zeros | bits.ones).trailing_ones()) } else { 0 };
                    bits = KnownBits { zeros: bits.zeros & low, ones: bits.ones & low, ..bits };
                }
            }
            known[value] = bits;
        }
        if !changed {
            break;
        }
    }
    known
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn every_claim_holds_for_all_three_bit_operands() {
        let patterns = || (0..8).flat_map(|zeros| (0..8).map(move |ones| KnownBits { width: 3, zeros, ones }));
        let patterns: Vec<_> = patterns().filter(|bits| bits.zeros & bits.ones == 0).collect();
        let values = |bits: KnownBits| (0..8).filter(move |x| x & bits.zeros == 0 && x & bits.ones == bits.ones);
        for &opcode in Opcode::ALL {
            let ty = match (opcode, opcode.shape()) {
                (Opcode::Trunc, _) => Type::Int(2),
                (Opcode::ZExt | Opcode::SExt, _) => Type::Int(5),
                (_, Shape::Int(1 | 2)) => Type::Int(3),
                (_, Shape::IntCompare) => Type::BOOL,
                _ => continue,
            };
            let arity = opcode.shape().arity();
            for (a, b) in patterns.iter().flat_map(|&a| patterns.iter().map(move |&b| (a, b))) {
                let claim = KnownBits::of(opcode.into(), ty, &[a, b][..arity]);
                for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                    if let Some(result) = evaluate(opcode, Type::Int(3), ty, &[x, y][..arity]) {
                        assert_eq!((result & claim.zeros, !result & claim.ones), (0, 0), "{opcode:?} {x} {y}");
                    }
                }
            }
        }
    }
}
