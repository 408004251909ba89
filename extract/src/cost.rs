//! What operations cost on each vendor's GPUs.

use warpsat_ir::{Float, Op, Opcode, Scalar, Shape, Type, Vendor};

/// Other warps hide most of an operation's latency. This share of it is charged.
const EXPOSED_LATENCY: f64 = 0.125;

/// Cycles until the result is there, and cycles of a multiprocessor's time for one warp.
#[derive(Clone, Copy)]
struct Timing {
    latency: f64,
    issue: f64,
}

const fn timing(latency: f64, issue: f64) -> Timing {
    Timing { latency, issue }
}

pub struct Costs {
    simple: Timing,
    multiply: Timing,
    double: Timing,
    divide: Timing,
    divide_wide: Timing,
    divide_float: Timing,
    /// A call that stays a call, an intrinsic, or asm.
    other: Timing,
    /// A hit in the first-level cache.
    memory: Timing,
    atomic: Timing,
    /// How many registers the values hoisted out of one loop may take.
    pub(crate) hoisting_registers: u32,
}

impl Costs {
    /// Measured on an H100.
    const NVIDIA: Self = Self {
        simple: timing(4.0, 0.3),
        multiply: timing(4.0, 0.5),
        double: timing(8.0, 0.5),
        divide: timing(131.0, 7.2),
        divide_wide: timing(313.0, 32.0),
        divide_float: timing(58.0, 4.3),
        other: timing(17.0, 2.0),
        memory: timing(39.0, 2.0),
        atomic: timing(278.0, 16.0),
        hoisting_registers: 48,
    };
    /// Not measured: NVIDIA's table, with AMD's quarter-rate integer multiply.
    const AMD: Self = Self { multiply: timing(16.0, 1.2), ..Self::NVIDIA };

    pub fn of(vendor: Vendor) -> &'static Self {
        match vendor {
            Vendor::Nvidia => &Self::NVIDIA,
            Vendor::Amd => &Self::AMD,
        }
    }

    /// The cost of running an operation once. `ty` is its result's type, or that of the value it stores.
    pub fn operation(&self, op: Op, ty: Type) -> f64 {
        use Opcode::*;
        let words = f64::from(registers(ty));
        let (timing, count) = match op {
            Op::Math(Freeze | Bitcast | Trunc | PtrToInt | IntToPtr | SpaceCast) => return 0.0,
            Op::Extract(_) | Op::Insert(_) | Op::ExtractLane | Op::InsertLane | Op::Given { .. } => return 0.0,
            Op::Math(UDiv | SDiv | URem | SRem) => (if words > 1.0 { self.divide_wide } else { self.divide }, 1.0),
            Op::Math(FDiv | FRem | Sqrt) => (self.divide_float, words),
            Op::Math(Mul) => (self.multiply, words * words),
            Op::Math(opcode)
                if matches!(opcode.shape(), Shape::Float(_)) && ty.lane() == Some(Scalar::Float(Float::Double)) =>
            {
                (self.double, words / 2.0)
            }
            Op::Math(_) | Op::PtrAdd { .. } | Op::Phi | Op::PickLanes | Op::Index(..) => (self.simple, words),
            Op::Atomic(..) | Op::CompareExchange { .. } => (self.atomic, 1.0),
            _ if op.access().is_some() => (self.memory, (words / 4.0).ceil()),
            _ => (self.other, 1.0),
        };
        count * (timing.issue + timing.latency * EXPOSED_LATENCY)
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
