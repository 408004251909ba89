//! The meaning of each opcode on scalars of at most 64 bits, given and returned as zero-extended bits.

use crate::{Float, Opcode, Shape, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as Ieee, FloatConvert, Status};
use std::cmp::Ordering;

/// The low `bits` bits.
pub fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

macro_rules! with_format {
    ($float:expr, $function:ident($($argument:expr),*)) => {
        match $float {
            Float::Half => $function::<Half>($($argument),*),
            Float::BFloat => $function::<BFloat>($($argument),*),
            Float::Single => $function::<Single>($($argument),*),
            Float::Double => $function::<Double>($($argument),*),
        }
    };
}

/// The result of an opcode with no flags, whose first operand has type `from`.
///
/// `None` where there is not exactly one answer on every GPU: poison, undefined behaviour, a NaN, a subnormal number
/// (which a kernel may flush), a pointer.
pub fn evaluate(opcode: Opcode, from: Type, to: Type, args: &[u64]) -> Option<u64> {
    match (opcode, from, to) {
        (Opcode::Select, ..) => Some(if args[0] != 0 { args[1] } else { args[2] }),
        (Opcode::Freeze, ..) => Some(args[0]),
        (Opcode::Bitcast, Type::Int(_) | Type::Float(_), Type::Int(_) | Type::Float(_)) => Some(args[0]),
        (_, Type::Int(from @ ..=64), Type::Int(to @ ..=64)) => Some(integer(opcode, from, args)? & mask(to)),
        (_, Type::Int(from @ ..=64), Type::Float(to)) => with_format!(to, from_integer(opcode, from, args[0])),
        (_, Type::Float(from), _) => with_format!(from, float(opcode, to, args)),
        _ => None,
    }
}

fn integer(opcode: Opcode, bits: u32, args: &[u64]) -> Option<u64> {
    use Opcode::*;
    let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
    let (sa, sb) = (sign_extend(a, bits), sign_extend(b, bits));
    let overflows = sb == -1 && a == 1 << (bits - 1);
    let funnel = || ((u128::from(a) << bits) | u128::from(b), (args[2] % u64::from(bits)) as u32);
    Some(match opcode {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv | SRem if overflows => return None,
        SDiv => sa.checked_div(sb)? as u64,
        SRem => sa.checked_rem(sb)? as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | LShr | AShr if b >= u64::from(bits) => return None,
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
        _ => return None,
    })
}

fn portable<F: Ieee>(value: F) -> Option<u64> {
    (!value.is_nan() && !value.is_denormal()).then(|| value.to_bits() as u64)
}

fn from_integer<F: Ieee>(opcode: Opcode, bits: u32, value: u64) -> Option<u64> {
    match opcode {
        Opcode::UiToFp => portable(F::from_u128(value.into()).value),
        Opcode::SiToFp => portable(F::from_i128(sign_extend(value, bits).into()).value),
        _ => None,
    }
}

fn from_double<F: Ieee>(value: Double) -> Option<u64>
where
    Double: FloatConvert<F>,
{
    portable(value.convert(&mut false).value)
}

/// The bits of a double in another format, if that holds it exactly.
pub fn exact_float(format: Float, value: f64) -> Option<u64> {
    let bits = with_format!(format, from_double(Double::from_bits(value.to_bits().into())))?;
    (evaluate(Opcode::FpExt, Type::Float(format), Type::F64, &[bits]) == Some(value.to_bits())).then_some(bits)
}

fn float<F: FloatConvert<Double>>(opcode: Opcode, to: Type, args: &[u64]) -> Option<u64> {
    use Opcode::*;
    let arg = |index: usize| F::from_bits(args.get(index).copied().unwrap_or(0).into());
    let (a, b, c) = (arg(0), arg(1), arg(2));
    if [a, b, c].iter().any(|value| value.is_denormal()) {
        return None;
    }
    if opcode.shape() == Shape::FloatCompare {
        return Some(u64::from(compare(opcode, a.partial_cmp(&b))));
    }
    let in_range = |status: Status| !status.contains(Status::INVALID_OP);
    portable(match (opcode, to) {
        (FNeg, _) => -a,
        (FAbs, _) => a.abs(),
        (CopySign, _) => a.copy_sign(b),
        (FAdd, _) => (a + b).value,
        (FSub, _) => (a - b).value,
        (FMul, _) => (a * b).value,
        (FDiv, _) => (a / b).value,
        (Fma | FMulAdd, _) => a.mul_add(b, c).value,
        (MinNum | MaxNum, _) if a.is_zero() && b.is_zero() || a.is_nan() || b.is_nan() => return None,
        (MinNum, _) => a.min(b),
        (MaxNum, _) => a.max(b),
        (FpExt | FpTrunc, Type::Float(to)) => return with_format!(to, from_double(a.convert(&mut false).value)),
        (FpToUi, Type::Int(bits @ ..=64)) => {
            let result = a.to_u128(bits as usize);
            return in_range(result.status).then_some(result.value as u64);
        }
        (FpToSi, Type::Int(bits @ ..=64)) => {
            let result = a.to_i128(bits as usize);
            return in_range(result.status).then_some(result.value as u64 & mask(bits));
        }
        _ => return None,
    })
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
