//! Which summand of an address is the pointer.

use cranelift_entity::SecondaryMap;
use warpsat_ir::analysis::Dominators;
use warpsat_ir::{Body, Inst, Op, Opcode, Type, Value};

/// How much an integer looks like an address. In a sum, the greater is the pointer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    #[default]
    Constant,
    /// Scaled or extended, as an offset is.
    Offset,
    /// Scaled from an unknown value of 64 bits: most often an offset, but perhaps a pointer that has lost its tag.
    Scaled,

    /// A parameter or a loaded value, perhaps with offsets added.
    Unknown,
    /// The address of a variable or the result of `cvta`, perhaps with offsets added.
    Pointer,
    /// Any other function of such an address. Added to a pointer, it may lead into another object.
    Mixed,
}

/// Whether an integer holds unknown values, which could be addresses, with each sign.
#[derive(Clone, Copy, Default, PartialEq)]
struct Unknowns {
    added: bool,
    subtracted: bool,
}

impl Unknowns {
    const ONE: Self = Self { added: true, subtracted: false };

    fn and(self, other: Self) -> Self {
        Self { added: self.added || other.added, subtracted: self.subtracted || other.subtracted }
    }

    fn negated(self) -> Self {
        Self { added: self.subtracted, subtracted: self.added }
    }
}

#[derive(Default)]
pub struct Ranks {
    ranks: SecondaryMap<Value, Rank>,
    unknowns: SecondaryMap<Value, Unknowns>,
}

impl Ranks {
    pub fn new(body: &Body) -> Self {
        let mut all = Self::default();
        body.params.iter().for_each(|&param| (all.ranks[param], all.unknowns[param]) = (Rank::Unknown, Unknowns::ONE));
        let (dominators, mut changed) = (Dominators::new(body), true);
        while std::mem::take(&mut changed) {
            for &value in dominators.order().iter().flat_map(|&block| &body[block].insts) {
                let rank = all.rank(body, &body[value]).max(Rank::Offset).max(all.ranks[value]);
                let unknowns = all.unknowns(body, &body[value]).and(all.unknowns[value]);
                changed |= std::mem::replace(&mut all.ranks[value], rank) != rank;
                changed |= std::mem::replace(&mut all.unknowns[value], unknowns) != unknowns;
            }
        }
        all
    }

    pub fn of(&self, value: Value) -> Rank {
        self.ranks[value]
    }

    /// Whether the sum or difference of `base` and `offset` points into the object that `base` points into.
    pub fn leads(&self, sum: Value, base: Value, offset: Value) -> bool {
        // In `to + (known - from)`, the known address cancels, however the sum is bracketed.
        let Unknowns { added, subtracted } = self.unknowns[sum];
        let may_cancel =
            self.of(base) >= Rank::Pointer && added && subtracted && self.unknowns[offset] != Unknowns::default();
        self.of(base) > self.of(offset) && self.of(offset) < Rank::Pointer && !may_cancel
    }

    /// Whether the one that leads could be the offset after all.
    pub fn is_guess(&self, base: Value, offset: Value) -> bool {
        (self.of(base), self.of(offset)) == (Rank::Unknown, Rank::Scaled)
    }

    fn rank(&self, body: &Body, inst: &Inst) -> Rank {
        use Opcode::*;
        let operands = inst.args.iter().filter(|&&arg| body[arg].ty != Type::BOOL).map(|&arg| self.of(arg));
        let (highest, addresses) =
            (operands.clone().max().unwrap_or_default(), operands.filter(|&rank| rank >= Rank::Pointer).count());
        match inst.op {
            Op::Math(PtrToInt) => Rank::Pointer,
            Op::Load(_) | Op::Atomic(..) | Op::CompareExchange { .. } => Rank::Unknown,
            Op::Phi | Op::Math(Select) => highest,
            Op::Math(Add) if addresses < 2 => highest,
            Op::Math(Sub) if self.of(inst.args[1]) < Rank::Pointer => highest,
            Op::Math(ZExt | SExt | Trunc) if addresses > 0 => highest,
            _ if addresses > 0 => Rank::Mixed,
            // The upper half of a pointer that was taken apart.
            Op::Math(Shl) if body.signed(inst.args[1]) >= Some(32) => Rank::Unknown,
            Op::Math(And | Or | Xor | UMin | UMax | SMin | SMax) => highest,
            Op::Math(Mul | Shl | LShr | AShr | UDiv | SDiv) if inst.ty == Type::I64 && highest >= Rank::Scaled => {
                Rank::Scaled
            }
            Op::Index(..) | Op::Math(Mul | Shl | LShr | AShr | ZExt | SExt | Trunc | UDiv | SDiv | URem | SRem) => {
                Rank::Offset
            }
            _ => Rank::Unknown,
        }
    }

    fn unknowns(&self, body: &Body, inst: &Inst) -> Unknowns {
        use Opcode::*;
        let operands = inst.args.iter().filter(|&&arg| body[arg].ty != Type::BOOL);
        let all = operands.fold(Unknowns::default(), |all, &arg| all.and(self.unknowns[arg]));
        match inst.op {
            Op::Math(Sub) => self.unknowns[inst.args[0]].and(self.unknowns[inst.args[1]].negated()),
            Op::Math(Mul | Xor) if inst.args.iter().any(|&arg| body.signed(arg) == Some(-1)) => all.negated(),
            Op::Phi | Op::Math(Add | Select | And | Or | Xor | UMin | UMax | SMin | SMax | ZExt | Trunc) => all,
            Op::Math(SExt) if self.of(inst.args[0]) >= Rank::Pointer => all,
            Op::Math(LShr | AShr) if self.rank(body, inst) == Rank::Scaled => Unknowns::ONE,
            _ if self.rank(body, inst) == Rank::Unknown => Unknowns::ONE,
            _ => Unknowns::default(),
        }
    }
}
