//! The code that the machine runs: steps on registers that each hold one scalar for every lane.
//!
//! Steps lie in an order in which every edge leads forward, except that of a [`Action::Repeat`] at the end of each
//! cycle. Running the lanes that are furthest behind therefore joins lanes as early as their paths meet.

use crate::Place;
use smallvec::SmallVec;
use std::rc::Rc;
use warpsat_ir::{
    Access, Axis, Block, Flags, Float, FunctionId, Index, Map, Module, Opcode, Ordering, Space, Synchronization, Text,
    Type, Update, Value, VariableId,
};

/// A register's number in its call frame.
pub(crate) type Reg = u32;
pub(crate) type Regs = SmallVec<[Reg; 4]>;
/// A step's position.
pub(crate) type Pc = u32;

/// A kernel and the functions that it calls, ready to run.
pub struct Program<'m> {
    pub module: &'m Module,
    pub kernel: FunctionId,
    pub warp_size: u32,
    pub(crate) steps: Vec<Step>,
    pub(crate) routines: Map<FunctionId, Routine>,
    /// The variables that the code can reach.
    pub(crate) variables: Vec<VariableId>,
}

#[derive(Default)]
pub(crate) struct Routine {
    pub entry: Pc,
    pub registers: u32,
    pub params: Vec<Regs>,
    /// Set on entry.
    pub constants: Vec<(Reg, Constant)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Bits(u64),
    Poison,
    /// Of this many bits.
    Undef(u32),
    Variable(VariableId),
}

pub(crate) struct Step {
    pub action: Action,
    /// How many instructions of the IR this step accounts for.
    pub instructions: u32,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub function: FunctionId,
    pub block: Block,
    pub value: Value,
    /// Whether it lies in a cycle with several entries, where no rule says which lanes run together.
    pub is_irreducible: bool,
}

/// Pointers are integers of their width.
#[derive(Clone, Copy)]
pub(crate) struct Math {
    pub opcode: Opcode,
    pub flags: Flags,
    pub from: Type,
    pub to: Type,
    pub args: [Reg; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct Offset {
    pub pointer: Pointer,
    pub pointer_bits: u32,
    pub index: Reg,
    pub index_bits: u32,
    pub scale: u64,
    pub flags: Flags,
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub address: Reg,
    pub space: Space,
    /// The kernel parameter that it comes from, if only one can be.
    pub parameter: Option<u32>,
}

/// A total function of up to four registers.
pub(crate) type Formula = Rc<dyn Fn([u64; 4]) -> u64>;

pub(crate) enum Action {
    Math(Reg, Math),
    /// The condition, then the two choices.
    Select(Reg, [Reg; 3]),
    Freeze {
        to: Reg,
        from: Reg,
        bits: u32,
    },
    Copy {
        to: Reg,
        from: Reg,
    },
    /// `inexact` has the format of a result that the hardware only approximates.
    Formula {
        to: Reg,
        args: [Reg; 4],
        formula: Formula,
        inexact: Option<Float>,
    },
    Offset(Reg, Offset),
    Special(Reg, Special),
    /// Gives a generic address.
    Alloca {
        to: Reg,
        size: u64,
        count: Reg,
        align: u64,
    },
    Access(Box<MemoryAccess>),
    /// `memmove`, or `memset` if the source is a byte.
    Fill {
        to: Pointer,
        from: Source,
        size: Reg,
    },
    Fence(Synchronization),
    Barrier(Barrier),
    Exchange(Box<Exchange>),
    Print {
        format: Reg,
        arguments: Reg,
    },
    /// A signal to a profiler, which a warp gives once for all its active lanes.
    Event,
    /// Stops the launch in lanes where the condition is false.
    Require {
        condition: Reg,
        kind: crate::FaultKind,
        message: Text,
    },
    /// `callee` holds a function's address.
    Call {
        callee: Reg,
        args: Regs,
        results: Regs,
    },
    Jump(Pc),
    /// Goes to the target of the first case that equals the value.
    Switch {
        value: Reg,
        cases: Vec<(u64, Pc)>,
        default: Pc,
    },
    /// The way back to a cycle's header. `carried` are the header's phis.
    Repeat {
        header: Pc,
        carried: Regs,
    },
    Return(Regs),
    Exit,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Memory(Pointer),
    Byte(Reg),
}

#[derive(Clone, Copy)]
pub(crate) enum Special {
    Index(Index, Axis),
    Lane,
    Warp,
    Clock,
    SharedBytes,
    /// The addresses of AMDGPU's two descriptions of the launch.
    ImplicitArguments,
    DispatchPacket,
}

/// A scalar of a value in memory.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub offset: u64,
    /// An integer or a float.
    pub ty: Type,
    pub bits: u32,
}

pub(crate) struct MemoryAccess {
    pub kind: AccessKind,
    pub pointer: Pointer,
    pub access: Access,
    pub flags: Flags,
    pub size: u64,
    pub parts: Vec<Part>,
    /// For each part, what is written and where the old value goes.
    pub operands: Regs,
    pub results: Regs,
    /// Whether anything depends on the value that it reads.
    pub used: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AccessKind {
    Load,
    Store,
    Update(Update),
    CompareExchange { expected: Reg, failure: Ordering },
}

#[derive(Clone, Copy)]
pub(crate) struct Barrier {
    pub id: Reg,
    /// How many threads take part, if not the whole block.
    pub threads: Option<Reg>,
    pub waits: bool,
    pub alignment: Alignment,
    /// Whether it orders memory only together with fences, as AMDGPU's does.
    pub needs_fences: bool,
    /// A predicate, and the registers that get the numbers of threads with it true and with it false.
    pub tally: Option<(Reg, [Reg; 2])>,
}

/// Which threads have to arrive at a barrier through the same instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alignment {
    None,
    Warp,
    Block,
}

/// An operation across the lanes of a warp.
pub(crate) struct Exchange {
    pub kind: ExchangeKind,
    /// Only operations of one name pair up.
    pub name: Text,
    /// The lanes to wait for. Without it, those that happen to be active take part.
    pub mask: Option<Reg>,
    pub value: Reg,
    pub result: Reg,
    /// Gets the mask of the lanes that took part.
    pub members: Reg,
}

#[derive(Clone, Copy)]
pub(crate) enum ExchangeKind {
    /// The value of the lane that this register names.
    Read(Reg),
    Ballot,
    /// The lanes that have the same value.
    Match,
    Reduce(Opcode, Type),
    /// Orders memory among the lanes.
    Synchronize {
        needs_fences: bool,
    },
}

impl Program<'_> {
    pub fn name(&self) -> &str {
        &self.module.functions[self.kernel].symbol.name
    }

    pub(crate) fn place(&self, pc: Pc, action: String) -> Place {
        let origin = self.steps[pc as usize].origin;
        let inst = self.module.functions[origin.function].body.as_ref().map(|body| &body[origin.value]);
        let source = inst.and_then(|inst| self.module.metadata.locations.get(&inst.location?).cloned());
        Place { action, span: inst.map(|inst| inst.span).unwrap_or_default(), source }
    }
}

/// The lanes of a mask, from the lowest.
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
