//! The meaning of each opcode on scalars of at most 64 bits, given and returned as zero-extended bits.

use crate::{Flags, Float, Opcode, Shape, Type};
use rustc_apfloat::Float as Ieee;
use rustc_apfloat::ieee::{BFloat, Half};
use std::cmp::Ordering;

/// The low `bits` bits.
#[inline]
pub fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

#[inline]
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Why an operation gives no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoValue {
    Poison,
    /// Undefined behaviour, or types that the opcode does not take.
    Undefined,
}

/// The result of an opcode whose first operand has type `from`, on operands that are not poison.
///
/// Where several results are allowed, this is the plainest: no fast-math liberty is taken, subnormal numbers are kept,
/// `fmuladd` is fused, and arithmetic gives the positive quiet NaN.
#[inline(always)]
pub fn apply(opcode: Opcode, flags: Flags, from: Type, to: Type, args: [u64; 3]) -> Result<u64, NoValue> {
    match (opcode, from, to) {
        (Opcode::Select, ..) => Ok(if args[0] != 0 { args[1] } else { args[2] }),
        (Opcode::Freeze, ..) => Ok(args[0]),
        (Opcode::Bitcast, Type::Int(_) | Type::Float(_), Type::Int(_) | Type::Float(_)) => Ok(args[0]),
        (_, Type::Int(from @ ..=64), Type::Int(to @ ..=64)) => {
            let result = integer(opcode, from, args)? & mask(to);
            let broken = !flags.is_empty() && breaks_promise(opcode, flags, (from, to), args, result);
            if broken { Err(NoValue::Poison) } else { Ok(result) }
        }
        (_, Type::Int(from @ ..=64), Type::Float(to)) => match (opcode, sign_extend(args[0], from)) {
            (Opcode::UiToFp, ..0) if flags.contains(Flags::NNEG) => Err(NoValue::Poison),
            (Opcode::UiToFp, _) => Ok(from_integer(to, args[0].into())),
            (Opcode::SiToFp, signed) => Ok(from_integer(to, signed.into())),
            _ => Err(NoValue::Undefined),
        },
        (_, Type::Float(from), _) => {
            let result = float(opcode, from, to, args)?;
            let excluded = |format: Float, bits: u64| match (bits & !format.sign_bit()).cmp(&format.infinity()) {
                Ordering::Less => false,
                Ordering::Equal => flags.contains(Flags::NINF),
                Ordering::Greater => flags.contains(Flags::NNAN),
            };
            let broken = flags.intersects(Flags::NNAN | Flags::NINF)
                && (args[..opcode.shape().arity()].iter().any(|&arg| excluded(from, arg))
                    || matches!(to, Type::Float(to) if excluded(to, result)));
            if broken { Err(NoValue::Poison) } else { Ok(result) }
        }
        _ => Err(NoValue::Undefined),
    }
}

/// The result of an opcode with no flags, whose first operand has type `from`.
///
/// `None` where there is not exactly one answer on every GPU: poison, undefined behaviour, a NaN, a subnormal number
/// (which a kernel may flush), a pointer.
pub fn evaluate(opcode: Opcode, from: Type, to: Type, args: &[u64]) -> Option<u64> {
    use Opcode::*;
    let padded = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
    let result = apply(opcode, Flags::empty(), from, to, padded).ok()?;
    if matches!(opcode, Select | Freeze | Bitcast) {
        return Some(result);
    }
    if let Type::Float(from) = from {
        let [a, b, _] = padded.map(|bits| from.widen(bits));
        let open_choice = matches!(opcode, MinNum | MaxNum) && (a == 0.0 && b == 0.0 || a.is_nan() || b.is_nan());
        if open_choice || matches!(opcode, Sqrt | FRem) || args.iter().any(|&arg| from.is_subnormal(arg)) {
            return None;
        }
    }
    let portable = !matches!(to, Type::Float(to) if to.is_subnormal(result) || to.widen(result).is_nan());
    portable.then_some(result)
}

/// The bits of a double in another format, if that holds it exactly.
pub fn exact_float(format: Float, value: f64) -> Option<u64> {
    let bits = format.narrow(value);
    (evaluate(Opcode::FpExt, Type::Float(format), Type::F64, &[bits]) == Some(value.to_bits())).then_some(bits)
}

#[inline(always)]
fn integer(opcode: Opcode, bits: u32, [a, b, c]: [u64; 3]) -> Result<u64, NoValue> {
    use Opcode::*;
    let (sa, sb) = (sign_extend(a, bits), sign_extend(b, bits));
    let overflows = sb == -1 && a == 1 << (bits - 1);
    let funnel = || ((u128::from(a) << bits) | u128::from(b), (c % u64::from(bits)) as u32);
    Ok(match opcode {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv | URem | SDiv | SRem if b == 0 => return Err(NoValue::Undefined),
        SDiv | SRem if overflows => return Err(NoValue::Undefined),
        UDiv => a / b,
        URem => a % b,
        SDiv => (sa / sb) as u64,
        SRem => (sa % sb) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | LShr | AShr if b >= u64::from(bits) => return Err(NoValue::Poison),
        Shl => a << b,
        LShr => a >> b,
        AShr => (sa >> b) as u64,
        SMin => sa.min(sb) as u64,
        SMax => sa.max(sb) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        Abs => sa.unsigned_abs(),
        Ctlz => u64::from(a.leading_zeros() - (64 - bits)),
        Cttz => u64::from(a.trailing_zeros().min(bits)),
        Ctpop => u64::from(a.count_ones()),
        Bswap => a.swap_bytes() >> (64 - bits),
        BitReverse => a.reverse_bits() >> (64 - bits),
        Fshl => (funnel().0 >> (bits - funnel().1)) as u64,
        Fshr => (funnel().0 >> funnel().1) as u64,
        Eq => u64::from(a == b),
        Ne => u64::from(a != b),
        Ult => u64::from(a < b),
        Ule => u64::from(a <= b),
        Ugt => u64::from(a > b),
        Uge => u64::from(a >= b),
        Slt => u64::from(sa < sb),
        Sle => u64::from(sa <= sb),
        Sgt => u64::from(sa > sb),
        Sge => u64::from(sa >= sb),
        Trunc | ZExt => a,
        SExt => sa as u64,
        _ => return Err(NoValue::Undefined),
    })
}

/// Whether an integer operation's flags make its result poison.
#[inline(always)]
fn breaks_promise(opcode: Opcode, flags: Flags, (from, to): (u32, u32), [a, b, _]: [u64; 3], result: u64) -> bool {
    use Opcode::*;
    let (sa, sb) = (i128::from(sign_extend(a, from)), i128::from(sign_extend(b, from)));
    let (wide_a, wide_b) = (u128::from(a), u128::from(b));
    let wraps = |signed: i128, unsigned: u128| {
        flags.contains(Flags::NSW) && signed != sign_extend(result, to).into()
            || flags.contains(Flags::NUW) && unsigned != result.into()
    };
    match opcode {
        Add => wraps(sa + sb, wide_a + wide_b),
        Sub => wraps(sa - sb, wide_a.wrapping_sub(wide_b)),
        Mul => wraps(sa * sb, wide_a * wide_b),
        Shl => wraps(sa << b, wide_a << b),
        Trunc => wraps(sa, wide_a),
        UDiv => flags.contains(Flags::EXACT) && a % b != 0,
        SDiv => flags.contains(Flags::EXACT) && sa % sb != 0,
        LShr | AShr => flags.contains(Flags::EXACT) && a & mask(b as u32) != 0,
        Or => flags.contains(Flags::DISJOINT) && a & b != 0,
        ZExt => flags.contains(Flags::NNEG) && sa < 0,
        Ctlz | Cttz => flags.contains(Flags::EDGE_IS_POISON) && a == 0,
        Abs => flags.contains(Flags::EDGE_IS_POISON) && a == 1 << (from - 1),
        _ => flags.contains(Flags::SAMESIGN) && (sa < 0) != (sb < 0),
    }
}

fn from_integer(to: Float, value: i128) -> u64 {
    match to {
        Float::Half => Half::from_i128(value).value.to_bits() as u64,
        Float::BFloat => BFloat::from_i128(value).value.to_bits() as u64,
        Float::Single => (value as f32).to_bits().into(),
        Float::Double => (value as f64).to_bits(),
    }
}

fn fused<F: Ieee>(args: [u64; 3]) -> u64 {
    let [a, b, c] = args.map(|bits| F::from_bits(bits.into()));
    a.mul_add(b, c).value.to_bits() as u64
}

/// Computes in doubles. They have more than twice the digits of the narrower formats, so rounding a second time is
/// harmless, except after a fused multiply-add.
#[inline(always)]
fn float(opcode: Opcode, from: Float, to: Type, args: [u64; 3]) -> Result<u64, NoValue> {
    use Opcode::*;
    let (a, b, c) = (from.widen(args[0]), from.widen(args[1]), from.widen(args[2]));
    if opcode.shape() == Shape::FloatCompare {
        return Ok(u64::from(compare(opcode, a.partial_cmp(&b))));
    }
    let sign = from.sign_bit();
    let value = match (opcode, to) {
        (FNeg, _) => return Ok(args[0] ^ sign),
        (FAbs, _) => return Ok(args[0] & !sign),
        (CopySign, _) => return Ok(args[0] & !sign | args[1] & sign),
        (FAdd, _) => a + b,
        (FSub, _) => a - b,
        (FMul, _) => a * b,
        (FDiv, _) => a / b,
        (FRem, _) => a % b,
        (Sqrt, _) => a.sqrt(),
        (Fma | FMulAdd, _) => match from {
            Float::Half => from.widen(fused::<Half>(args)),
            Float::BFloat => from.widen(fused::<BFloat>(args)),
            Float::Single => (a as f32).mul_add(b as f32, c as f32).into(),
            Float::Double => a.mul_add(b, c),
        },
        (MinNum | MaxNum, _) if a.is_nan() => b,
        (MinNum | MaxNum, _) if b.is_nan() || a.total_cmp(&b).is_lt() == (opcode == MinNum) => a,
        (MinNum | MaxNum, _) => b,
        (FpExt | FpTrunc, _) => a,
        (FpToUi | FpToSi, Type::Int(bits @ ..=64)) => {
            let lowest = if opcode == FpToSi { -1 << (bits - 1) } else { 0 };
            let fits = !a.is_nan() && (lowest..lowest + (1 << bits)).contains(&(a as i128));
            return if fits { Ok(a as i128 as u64 & mask(bits)) } else { Err(NoValue::Poison) };
        }
        _ => return Err(NoValue::Undefined),
    };
    let Type::Float(to) = to else { return Err(NoValue::Undefined) };
    Ok(if value.is_nan() { to.quiet_nan() } else { to.narrow(value) })
}

fn compare(opcode: Opcode, order: Option<Ordering>) -> bool {
    use Opcode::*;
    match order {
        None => matches!(opcode, FUno | FUeq | FUgt | FUge | FUlt | FUle | FUne | FTrue),
        Some(Ordering::Less) => matches!(opcode, FOlt | FOle | FOne | FOrd | FUlt | FUle | FUne | FTrue),
        Some(Ordering::Equal) => matches!(opcode, FOeq | FOge | FOle | FOrd | FUeq | FUge | FUle | FTrue),
        Some(Ordering::Greater) => matches!(opcode, FOgt | FOge | FOne | FOrd | FUgt | FUge | FUne | FTrue),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn single(opcode: Opcode, to: Type, args: &[f32]) -> Option<u64> {
        evaluate(opcode, Type::F32, to, &args.iter().map(|x| x.to_bits().into()).collect::<Vec<_>>())
    }

    #[test]
    fn integers_wrap_at_their_width() {
        let byte = |opcode, args: &[u64]| evaluate(opcode, Type::I8, Type::I8, args);
        assert_eq!(byte(Opcode::Add, &[200, 100]), Some(44));
        assert_eq!(byte(Opcode::AShr, &[0x80, 7]), Some(0xff));
        assert_eq!(byte(Opcode::Fshl, &[0x12, 0x34, 12]), Some(0x23));
        assert_eq!(byte(Opcode::Ctlz, &[0]), Some(8));
        assert_eq!(byte(Opcode::Shl, &[1, 8]), None);
        assert_eq!(byte(Opcode::SDiv, &[0x80, 0xff]), None);
        assert_eq!(byte(Opcode::URem, &[1, 0]), None);
    }

    #[test]
    fn broken_flags_give_poison() {
        use Opcode::*;
        let cases = [
            (Add, Flags::NSW, [126, 1], [127, 1]),
            (Add, Flags::NUW, [127, 1], [255, 1]),
            (Sub, Flags::NUW, [1, 1], [0, 1]),
            (Mul, Flags::NSW, [0xc0, 2], [0x40, 2]),
            (Shl, Flags::NSW, [0xff, 7], [1, 7]),
            (AShr, Flags::EXACT, [4, 2], [6, 2]),
            (Or, Flags::DISJOINT, [1, 2], [3, 2]),
            (Ult, Flags::SAMESIGN, [1, 2], [1, 0x80]),
        ];
        for (opcode, flags, kept, broken) in cases {
            let byte = |[a, b]: [u64; 2]| apply(opcode, flags, Type::I8, opcode.shape().result(Type::I8), [a, b, 0]);
            assert!(byte(kept).is_ok() && byte(broken) == Err(NoValue::Poison), "{opcode:?}");
        }
        let infinities = [Float::Single.infinity(); 3];
        assert_eq!(apply(FSub, Flags::NNAN, Type::F32, Type::F32, infinities), Err(NoValue::Poison));
        assert_eq!(apply(FAdd, Flags::NNAN, Type::F32, Type::F32, infinities), Ok(infinities[0]));
    }

    #[test]
    fn floats_fold_only_where_all_gpus_agree() {
        assert_eq!(single(Opcode::FAdd, Type::F32, &[0.1, 0.2]), Some((0.1f32 + 0.2).to_bits().into()));
        assert_eq!(single(Opcode::FpToSi, Type::I8, &[-3.9]), Some(0xfd));
        assert_eq!(single(Opcode::FUne, Type::BOOL, &[f32::NAN, 1.0]), Some(1));
        assert_eq!(single(Opcode::FpToUi, Type::I8, &[256.0]), None);
        assert_eq!(single(Opcode::FMul, Type::F32, &[1e-30, 1e-10]), None);
        assert_eq!(single(Opcode::FDiv, Type::F32, &[0.0, 0.0]), None);
        assert_eq!(exact_float(Float::Half, -2.0), Some(0xc000));
        assert_eq!(exact_float(Float::Single, 0.1), None);
    }
}
