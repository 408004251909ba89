//! The choices that a kernel leaves open: undefined values, and the last digits of some floating-point results.
//!
//! A plain run makes the plainest choice. Runs with other choices show which outputs depend on them.

use warpsat_ir::{Flags, Float, Opcode};

/// SplitMix64 of a seed and a position. Stored launches depend on these numbers, so they never change.
pub(crate) fn mix(seed: u64, position: u64) -> u64 {
    let mut bits = seed.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// How far an inexact result may move, in units of its last place.
const ULPS: f64 = 3.0;

pub(crate) struct Liberties {
    /// 0 is the plain run.
    pub variant: u64,
    drawn: u64,
}

impl Liberties {
    pub fn new(variant: u64) -> Self {
        Self { variant, drawn: 0 }
    }

    pub fn are_taken(&self) -> bool {
        self.variant != 0
    }

    fn draw(&mut self) -> u64 {
        self.drawn += 1;
        mix(self.variant, self.drawn)
    }

    /// The bits of `undef`, of frozen poison, or of memory that nothing has written.
    pub fn garbage(&mut self) -> u64 {
        match self.variant {
            0 => 0xa5a5_a5a5_a5a5_a5a5,
            1 => 0,
            2 => u64::MAX,
            3 => 1,
            _ => self.draw() >> (self.draw() % 4 * 20),
        }
    }

    /// A result after rounding errors of the size that they have in numbers near `scale`.
    pub fn blur(&mut self, format: Float, bits: u64, scale: f64) -> u64 {
        let value = format.widen(bits);
        if !value.is_finite() || !scale.is_finite() || scale == 0.0 {
            return bits;
        }
        let ulp = (scale.abs() / (1u64 << format.fraction_bits()) as f64).max(format.widen(1));
        format.narrow(value + ulp * ULPS * (self.draw() as i64 as f64 / i64::MAX as f64))
    }

    /// Another result that a floating-point operation may give. `None` if it may give any.
    pub fn vary(&mut self, opcode: Opcode, flags: Flags, format: Float, args: [f64; 3], bits: u64) -> Option<u64> {
        use Opcode::*;
        let ([a, b, c], value) = (args, format.widen(bits));
        let only_signs = matches!(opcode, FNeg | FAbs | CopySign);
        if value.is_nan() && !only_signs {
            return Some(format.quiet_nan() | self.draw() & (format.sign_bit() | (format.sign_bit() - 1)));
        }
        let open_zero = flags.contains(Flags::NSZ) || matches!(opcode, MinNum | MaxNum) && a == b;
        let from_zero = flags.contains(Flags::NSZ) && matches!(opcode, FDiv | CopySign) && b == 0.0;
        if (value == 0.0 && open_zero || from_zero) && self.draw() & 1 == 0 {
            return Some(bits ^ format.sign_bit());
        }
        let inexact = Flags::CONTRACT | Flags::REASSOC | Flags::ARCP | Flags::AFN;
        if only_signs || matches!(opcode, MinNum | MaxNum) || !flags.intersects(inexact) && opcode != FMulAdd {
            return Some(bits);
        }
        if value.is_infinite() && args.iter().all(|arg| arg.is_finite()) && !(opcode == FDiv && b == 0.0) {
            // In another order, or fused, it might not have overflowed.
            return None;
        }
        let scale = match opcode {
            FAdd | FSub if flags.contains(Flags::REASSOC) => a.abs() + b.abs(),
            Fma | FMulAdd => (a * b).abs() + c.abs(),
            _ => value,
        };
        Some(self.blur(format, bits, scale))
    }
}
