//! Number literals that both formats have.

use crate::limits;
use smallvec::{SmallVec, smallvec};
use warpsat_ir::{Align, Body, Initializer, Op, Type, Value};

/// An integer's bits, 64 at a time from the lowest.
pub type Words = SmallVec<[u64; 2]>;

/// A decimal or `0x` integer that fits `bits`, as a signed or an unsigned number.
pub fn integer(text: &str, bits: u32) -> Option<Words> {
    let (negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (radix, digits) = text.strip_prefix("0x").map_or((10, text), |rest| (16, rest));
    if digits.is_empty() || digits.len() > limits::INTEGER_BITS as usize {
        return None;
    }
    let mut words: Words = smallvec![0; bits.div_ceil(64) as usize];
    for digit in digits.chars() {
        if multiply_add(&mut words, radix.into(), digit.to_digit(radix)?.into()) != 0 {
            return None;
        }
    }
    let (top, mask) = (words.len() - 1, u64::MAX >> (words.len() as u32 * 64 - bits));
    if words[top] > mask {
        return None;
    }
    if negative && words.iter().any(|&word| word != 0) {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_add(&mut words, 1, 1);
        words[top] &= mask;
        return (words[top] > mask >> 1).then_some(words);
    }
    Some(words)
}

/// Gives what carries out of the last word.
fn multiply_add(words: &mut [u64], factor: u128, mut carry: u128) -> u128 {
    for word in words {
        carry += u128::from(*word) * factor;
        *word = carry as u64;
        carry >>= 64;
    }
    carry
}

/// The constant with these bits.
pub fn value(body: &mut Body, ty: Type, words: &[u64]) -> Value {
    if let [bits] = words {
        return body.constant(Op::Bits(*bits), ty, &[]);
    }
    let parts: Vec<_> = words.iter().map(|&word| body.constant(Op::Bits(word), Type::I64, &[])).collect();
    body.constant(Op::Composite, ty, &parts)
}

/// The initializer with these bits, if it has room for them.
pub fn initializer(words: &[u64]) -> Option<Initializer> {
    let fits = words.iter().skip(2).all(|&word| word == 0);
    fits.then(|| Initializer::Bits(words.iter().take(2).rev().fold(0, |high, &word| high << 64 | u128::from(word))))
}

pub const AN_ALIGNMENT: &str = "an alignment (a power of two, up to 2^32)";

pub fn alignment(text: &str) -> Option<Align> {
    text.parse().ok().filter(|&bytes| bytes <= limits::ALIGNMENT).and_then(Align::new)
}

pub const AN_ADDRESS_SPACE: &str = "an address space (a number below 2^24)";

pub fn address_space(text: &str) -> Option<warpsat_ir::Space> {
    text.parse().ok().filter(|&number| number < 1 << 24).map(warpsat_ir::Space)
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn integers_fit_as_signed_or_unsigned() {
        let read = |text, bits| integer(text, bits).map(|words| words.to_vec());
        assert_eq!(read("255", 8), Some(vec![255]));
        assert_eq!(read("-128", 8), Some(vec![128]));
        assert_eq!(read("-1", 1), Some(vec![1]));
        assert_eq!(read("-0", 8), Some(vec![0]));
        assert_eq!(read("-2", 65), Some(vec![u64::MAX - 1, 1]));
        assert_eq!(read("0x10000000000000000", 128), Some(vec![0, 1]));
        for (text, bits) in [("256", 8), ("-129", 8), ("18446744073709551616", 64), ("1.0", 32), ("-", 32)] {
            assert_eq!(read(text, bits), None, "{text}");
        }
    }
}
