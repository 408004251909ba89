//! What operations cost on each vendor's GPUs.

use std::fmt::Debug;
use warpsat_ir::analysis::Flow;
use warpsat_ir::{Block, Body, Float, Map, Named, Op, Opcode, Scalar, Shape, Type, Value, Vendor};

/// Other warps hide most of an operation's latency. This share of it is charged.
const EXPOSED_LATENCY: f64 = 0.125;
const HOISTING_REGISTERS: u32 = 48;

/// Prices operations, for the extractor and for the steps that decide whether a second version pays.
pub trait CostModel: Debug + Send + Sync {
    /// The cost of running an operation once, in cycles. `ty` is its result's type, or that of the value it stores.
    fn operation(&self, vendor: Vendor, op: Op, ty: Type) -> f64;

    /// How many registers the values hoisted out of one loop may take.
    fn hoisting_registers(&self) -> u32 {
        HOISTING_REGISTERS
    }
}

/// Cycles until the result is there, and cycles of a multiprocessor's time for one warp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub latency: f64,
    pub issue: f64,
}

/// Operations that take alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Simple,
    Multiply,
    Double,
    Divide,
    DivideWide,
    DivideFloat,
    /// A hit in the first-level cache.
    Memory,
    Atomic,
    /// A call that stays a call, an intrinsic, or asm.
    Other,
}

impl Named for Class {
    const NAMES: &[(Self, &str)] = &[
        (Self::Simple, "simple"),
        (Self::Multiply, "multiply"),
        (Self::Double, "double"),
        (Self::Divide, "divide"),
        (Self::DivideWide, "divide-wide"),
        (Self::DivideFloat, "divide-float"),
        (Self::Memory, "memory"),
        (Self::Atomic, "atomic"),
        (Self::Other, "other"),
    ];
}

impl Class {
    /// Measured on an H100. AMD's are not measured: they are NVIDIA's, with AMD's quarter-rate integer multiply.
    pub fn timing(self, vendor: Vendor) -> Timing {
        let (latency, issue) = match self {
            Self::Simple => (4.0, 0.3),
            Self::Multiply if vendor == Vendor::Amd => (16.0, 1.2),
            Self::Multiply => (4.0, 0.5),
            Self::Double => (8.0, 0.5),
            Self::Divide => (131.0, 7.2),
            Self::DivideWide => (313.0, 32.0),
            Self::DivideFloat => (58.0, 4.3),
            Self::Memory => (39.0, 2.0),
            Self::Atomic => (278.0, 16.0),
            Self::Other => (17.0, 2.0),
        };
        Timing { latency, issue }
    }

    /// An operation's class, and how many of that it takes. Those that are free have none.
    fn of(op: Op, ty: Type) -> Option<(Self, f64)> {
        use Opcode::*;
        let words = f64::from(registers(ty));
        Some(match op {
            // A flag lives in a predicate, which takes a mask and a comparison.
            Op::Math(Trunc) if ty == Type::BOOL => (Self::Simple, 2.0),
            Op::Math(Freeze | Bitcast | Trunc | PtrToInt | IntToPtr | SpaceCast) => return None,
            Op::Extract(_) | Op::Insert(_) | Op::ExtractLane | Op::InsertLane | Op::Given { .. } => return None,
            Op::Math(UDiv | SDiv | URem | SRem) => (if words > 1.0 { Self::DivideWide } else { Self::Divide }, 1.0),
            Op::Math(FDiv | FRem | Sqrt) => (Self::DivideFloat, words),
            Op::Math(Mul) => (Self::Multiply, words * words),
            Op::Math(opcode)
                if matches!(opcode.shape(), Shape::Float(_)) && ty.lane() == Some(Scalar::Float(Float::Double)) =>
            {
                (Self::Double, words / 2.0)
            }
            Op::Math(_) | Op::PtrAdd { .. } | Op::Phi | Op::PickLanes | Op::Index(..) => (Self::Simple, words),
            Op::Atomic(..) | Op::CompareExchange { .. } => (Self::Atomic, 1.0),
            _ if op.access().is_some() => (Self::Memory, (words / 4.0).ceil()),
            _ => (Self::Other, 1.0),
        })
    }
}

/// The built-in costs, with changes. The default has none.
#[derive(Clone, Debug, Default)]
pub struct CostTable {
    pub exposed_latency: Option<f64>,
    pub hoisting_registers: Option<u32>,
    pub classes: Map<Class, Timing>,
    /// The whole timing of an opcode, with results of one type or of any.
    pub operations: Map<(Opcode, Option<Type>), Timing>,
}

impl CostModel for CostTable {
    fn operation(&self, vendor: Vendor, op: Op, ty: Type) -> f64 {
        let own = |opcode| [Some(ty), None].into_iter().find_map(|ty| self.operations.get(&(opcode, ty)));
        let (timing, count) = match (if let Op::Math(opcode) = op { own(opcode) } else { None }, Class::of(op, ty)) {
            (Some(&timing), _) => (timing, 1.0),
            (_, Some((class, count))) => (self.classes.get(&class).copied().unwrap_or(class.timing(vendor)), count),
            _ => return 0.0,
        };
        count * (timing.issue + timing.latency * self.exposed_latency.unwrap_or(EXPOSED_LATENCY))
    }

    fn hoisting_registers(&self) -> u32 {
        self.hoisting_registers.unwrap_or(HOISTING_REGISTERS)
    }
}

/// A cost model, for one vendor's GPUs.
#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub model: &'a dyn CostModel,
    pub vendor: Vendor,
}

impl Costs<'_> {
    pub fn operation(self, op: Op, ty: Type) -> f64 {
        self.model.operation(self.vendor, op, ty)
    }

    /// The cost of running an instruction once. Phis become registers, and constant offsets parts of accesses.
    pub fn instruction(self, body: &Body, value: Value) -> f64 {
        let inst = &body[value];
        match (inst.op, &inst.args[..]) {
            (Op::Phi | Op::Debug(_) | Op::Jump | Op::Return | Op::Unreachable | Op::Alloca { .. }, _) => 0.0,
            (Op::PtrAdd { .. }, &[_, index]) if body[index].op.is_constant() => 0.0,
            (Op::Store(_), &[_, stored]) => self.operation(inst.op, body[stored].ty),
            _ => self.operation(inst.op, inst.ty),
        }
    }

    pub fn block(self, body: &Body, block: Block) -> f64 {
        body[block].insts.iter().map(|&value| self.instruction(body, value)).sum()
    }

    /// The cost of one run of a body, if branches go either way and all loops repeat alike.
    pub fn estimate(self, body: &Body) -> f64 {
        let Flow { dominators, loops } = Flow::new(body);
        let frequencies = loops.frequencies(body, &dominators);
        body.order.iter().map(|&block| frequencies[block] * self.block(body, block)).sum()
    }
}

/// How many 32-bit registers a value takes. An aggregate counts as four.
pub(crate) fn registers(ty: Type) -> u32 {
    let lanes = if let Type::Vector(_, lanes) = ty { u32::from(lanes) } else { 1 };
    let bits = match ty.lane() {
        Some(Scalar::Int(bits)) => bits,
        Some(Scalar::Float(format)) => format.bits(),
        Some(Scalar::Ptr(_)) => 64,
        None => 128,
    };
    bits.saturating_mul(lanes).div_ceil(32)
}
