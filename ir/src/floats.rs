//! Conversions between the float formats. They keep a NaN's payload and its quiet bit.

use crate::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float as Format, FloatConvert};

fn convert<From: FloatConvert<To>, To: Format>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

impl Float {
    #[inline]
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of positive infinity.
    #[inline]
    pub fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    /// The bits of the positive quiet NaN with no payload.
    pub fn quiet_nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction_bits()).contains(&(bits & !self.sign_bit()))
    }

    /// The bits of the nearest value of this format.
    #[inline]
    pub fn narrow(self, value: f64) -> u64 {
        let bits = value.to_bits();
        match self {
            Self::Double => bits,
            _ if value.is_nan() => self.moved_nan(Self::Double, bits),
            Self::Half => convert::<Double, Half>(bits),
            Self::BFloat => convert::<Double, BFloat>(bits),
            Self::Single => (value as f32).to_bits().into(),
        }
    }

    /// The value of these bits.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        f64::from_bits(match self {
            Self::Double => bits,
            _ if bits & !self.sign_bit() > self.infinity() => Self::Double.moved_nan(self, bits),
            Self::Half => convert::<Half, Double>(bits),
            Self::BFloat => convert::<BFloat, Double>(bits),
            Self::Single => f64::from(f32::from_bits(bits as u32)).to_bits(),
        })
    }

    /// The bits of the value nearest to a decimal number.
    pub fn parse_decimal(self, text: &str) -> Option<u64> {
        match self {
            // Going through a double would round twice.
            Self::Single => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            _ => text.parse().ok().map(|value| self.narrow(value)),
        }
    }

    fn moved_nan(self, from: Self, bits: u64) -> u64 {
        let fraction = bits << (64 - from.fraction_bits()) >> (64 - self.fraction_bits());
        let sign = if bits & from.sign_bit() == 0 { 0 } else { self.sign_bit() };
        sign | if fraction == 0 { self.quiet_nan() } else { self.infinity() | fraction }
    }
}
