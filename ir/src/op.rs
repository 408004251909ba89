//! What an instruction does, apart from its operands. Each variant lists those.

use crate::{Align, AsmId, FunctionId, Opcode, Ordering, Synchronization, TemplateId, Type, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// The function's parameter of this position.
    Param(u32),

    // Constants stand in no block, and can be used anywhere in their body.
    /// An integer, zero-extended; a float's bits; or 0, the null pointer.
    Bits(u64),
    /// A vector or aggregate of zeros.
    Zeros,
    Undef,
    Poison,
    /// A vector or aggregate of constant operands; or an integer too wide for `Bits`, in `i64` parts from the lowest.
    Composite,
    /// A variable's address.
    Variable(VariableId),
    /// A function's address.
    Function(FunctionId),

    /// One operand for each of the block's predecessors, in their order.
    Phi,
    Math(Opcode),
    /// `pointer, index`: adds `index * scale` bytes. The index is sign-extended or truncated to the pointer's width.
    PtrAdd {
        scale: u64,
    },
    /// `aggregate`: one field or element.
    Extract(u32),
    /// `aggregate, value`
    Insert(u32),
    /// `vector, index`
    ExtractLane,
    /// `vector, value, index`
    InsertLane,
    /// `first, second, mask`: LLVM's `shufflevector`. The mask is a constant.
    PickLanes,
    /// An `i32` that places the thread in its launch.
    Index(Index, Axis),

    /// A stack slot for one `ty`, or for as many as the optional operand says.
    Alloca {
        ty: Type,
        align: Align,
    },
    /// `pointer`
    Load(Access),
    /// `pointer, value`
    Store(Access),
    /// `pointer, value`: gives the old value.
    Atomic(Update, Access),
    /// `pointer, expected, new`: gives `{ old, i1 success }`.
    CompareExchange {
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    Fence(Synchronization),
    /// `__syncthreads()`: all threads of the block run this same instruction, and see each other's writes after it.
    Barrier,

    /// `arguments...`. Intrinsics with no operation of their own are calls of their declarations.
    Call(FunctionId),
    /// `arguments..., callee`
    CallIndirect,
    /// `inputs...`. Several outputs come as a struct.
    Asm(AsmId),
    /// An instruction that only passes through, with the most cautious effects.
    Opaque(TemplateId),
    /// Debug information about its operands. It keeps none of them alive, and they need not dominate it.
    Debug(TemplateId),

    /// Opens the arm of a run-time test that passed. Only the optimizer makes it, and removes it again.
    Guard,
    /// `guard, pointer`: the pointer, as a member of one group of accesses that the guard has tested.
    /// Bit `n` of `apart` says that this group does not overlap group `n`. With `counted`, the guard has
    /// also shown that its loop ends. Optimizer only, like `Guard`.
    Given {
        group: u8,
        apart: u64,
        counted: bool,
    },

    // Terminators. Their targets are the block's successors.
    Jump,
    /// `condition`: the first target if true, else the second.
    Branch,
    /// `value, cases...`: the first target is the default, then one for each constant case.
    Switch,
    /// An optional value.
    Return,
    Unreachable,
}

impl Op {
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Bits(_) | Zeros | Undef | Poison | Composite | Variable(_) | Function(_))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable)
    }

    /// How a load, store or atomic accesses the memory at its first operand.
    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareExchange { access, .. } => {
                Some(access)
            }
            _ => None,
        }
    }

    pub fn is_plain_load(self) -> bool {
        matches!(self, Op::Load(access) if access.is_plain())
    }

    pub fn is_plain_store(self) -> bool {
        matches!(self, Op::Store(access) if access.is_plain())
    }
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Op::Math(opcode)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub sync: Synchronization,
}

impl Access {
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }

    /// Neither volatile nor atomic.
    pub fn is_plain(self) -> bool {
        !self.volatile && !self.sync.is_atomic()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Index {
    ThreadId,
    BlockDim,
    BlockId,
    GridDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// How an atomic changes its word: the operations of LLVM's `atomicrmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Update {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    IncWrap,
    DecWrap,
    SubIfAbove,
    SubSaturating,
}

impl Update {
    /// The operation that joins two operands of this update into one with the effect of both, in any order.
    pub fn accumulator(self) -> Option<Opcode> {
        Some(match self {
            Self::Add | Self::Sub => Opcode::Add,
            Self::And => Opcode::And,
            Self::Or => Opcode::Or,
            Self::Xor => Opcode::Xor,
            Self::SMax => Opcode::SMax,
            Self::SMin => Opcode::SMin,
            Self::UMax => Opcode::UMax,
            Self::UMin => Opcode::UMin,
            _ => return None,
        })
    }
}
