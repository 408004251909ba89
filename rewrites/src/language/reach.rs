//! The types at which a user's value rule has passed its check. It applies at no others.

use super::Rule;
use warpsat_egraph::Head;
use warpsat_ir::{Opcode, Scalar, Type};

#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// Bit `n - 1` stands for the scalars of `n` bits.
    widths: u128,
    /// A bitcast moves bits between lanes, so one vector does not stand for another.
    has_bitcast: bool,
}

impl Reach {
    /// The vectors at which a rule with a bitcast is proved.
    pub const LENGTHS: [u16; 2] = [2, 4];
    pub const LANE_BITS: [u32; 5] = [1, 8, 16, 32, 64];

    pub fn new(rule: &Rule, widths: u128) -> Self {
        Self { widths, has_bitcast: rule.heads().any(|head| head == Head::Math(Opcode::Bitcast)) }
    }

    pub(super) fn covers(self, ty: Type) -> bool {
        let bits = match ty.lane() {
            Some(Scalar::Int(bits)) => bits,
            Some(Scalar::Float(format)) => format.bits(),
            Some(Scalar::Ptr(_)) => 64,
            None => return true,
        };
        let is_usual = |lanes| Self::LENGTHS.contains(&lanes) && Self::LANE_BITS.contains(&bits);
        self.widths.checked_shr(bits - 1).is_some_and(|rest| rest & 1 == 1)
            && !matches!(ty, Type::Vector(_, lanes) if self.has_bitcast && !is_usual(lanes))
    }
}
