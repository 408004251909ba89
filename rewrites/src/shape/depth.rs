//! How many loads a batch keeps in flight.
//!
//! A thread waits once for all the loads of a batch, so a loop that few threads run is about as much faster as the
//! batch is deeper. Where many threads run, they hide each other's waits, and registers cost occupancy instead. That is
//! risked only for a loop that has gained more from a guard.

use warpsat_egraph::Oracle;
use warpsat_ir::analysis::{Context, LoopView};
use warpsat_ir::effects::Spaces;
use warpsat_ir::{Axis, Body, Index, Op, Opcode, Value};

/// Of the 32 registers that give full occupancy, those that a kernel's own values and a batch can share.
const FREE_REGISTERS: u64 = 28;
/// The most of them that a batch's loads get.
pub(super) const SHALLOW_REGISTERS: u64 = 16;
/// So many, `ptxas` still keeps mostly in flight with no limit of ours.
const MODEST_REGISTERS: u64 = 24;
/// And these under a limit of 64. With more, it would move some of the loads back to their uses.
const DEEP_REGISTERS: u64 = 32;
const DEEPEST_REGISTERS: u64 = 40;
/// Estimates of a kernel's own registers: above the first only guarded loops get batches, and above the second none.
const TIGHT_REGISTERS: u32 = 36;
const MAX_OWN_REGISTERS: u32 = 48;
/// So many loads in flight keep the memory busy, if the GPU is full of threads.
const ENOUGH_LOADS: usize = 8;
/// How far into an address `tid.x` is looked for.
const MAX_DEPTH: u32 = 12;

/// What a kernel leaves to its batches.
#[derive(Clone, Copy)]
pub struct Room {
    pub threads: Threads,
    /// An estimate of the registers that it needs without them.
    pub own_registers: u32,
    /// Whether it can have 64 registers, and is sure to get no more.
    pub can_grow: bool,
}

impl Room {
    /// Whether more registers might take the kernel past 64, with which it could no longer launch every block.
    pub fn is_tight(self) -> bool {
        self.own_registers > TIGHT_REGISTERS
    }
}

/// What decides a batch's depth.
pub(super) struct Traits {
    pub room: Room,
    /// Whether few threads are likely to run the loop, each for long.
    pub is_sparse: bool,
    pub is_promoted: bool,
    pub stores_globally: bool,

    /// Whether there is a loop around it. With many threads, such a loop is most often too short for a deep batch.
    pub is_inner: bool,
    /// Whether it has only one accumulator, and so needs few registers of its own.
    pub is_lean: bool,
    pub pointers: u64,
}

impl Traits {
    pub fn registers(&self) -> u64 {
        let spare = FREE_REGISTERS.saturating_sub(u64::from(self.room.own_registers) + self.pointers);
        match self {
            _ if self.room.own_registers > MAX_OWN_REGISTERS || self.room.is_tight() && !self.is_promoted => 0,
            Self { room: Room { can_grow: false, .. }, .. } | Self { is_sparse: false, is_promoted: false, .. } => {
                spare.min(SHALLOW_REGISTERS)
            }
            Self { stores_globally: true, is_sparse: true, .. } => DEEP_REGISTERS,

            Self { stores_globally: true, .. } | Self { is_sparse: false, is_inner: true, .. } => MODEST_REGISTERS,
            Self { is_sparse: true, is_lean: true, is_inner: false, .. } => DEEPEST_REGISTERS,
            _ => DEEP_REGISTERS,
        }
    }

    /// Whether a batch may need more registers than `ptxas` takes unasked.
    pub fn may_be_deep(&self) -> bool {
        self.registers() > MODEST_REGISTERS
    }
}

/// How many threads a kernel is launched with. Any launch gives the right results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// Too few to hide each other's waits for memory.
    Few,
    /// Enough to fill the GPU.
    Many,
}

impl Threads {
    /// A kernel most often fills the GPU if its grid has several dimensions, or if threads share the work of a loop.
    /// Otherwise a loop is most often the second dimension of the problem.
    pub fn guess(context: Context, body: &Body) -> Self {
        let is_block_size = |value: Value| {
            let narrow = if body[value].args.len() == 1 { body[value].args[0] } else { value };
            matches!(body[narrow].op, Op::Index(Index::BlockDim, _))
        };
        let shows_many = |value: Value| match (body[value].op, &body[value].args[..]) {
            (Op::Index(Index::GridDim, _) | Op::Index(Index::BlockId, Axis::Y | Axis::Z), _) => true,
            (Op::Math(Opcode::Add), &[a, b]) => {
                [(a, b), (b, a)].iter().any(|&(a, b)| body[a].op == Op::Phi && is_block_size(b))
            }
            _ => context.effects.of(body, value).is_convergent(),
        };
        if body.insts().any(|(_, value)| shows_many(value)) { Self::Many } else { Self::Few }
    }
}

/// The branches of inner loops that keep enough loads in flight for a full GPU. `ptxas` would unroll them further, at a
/// price for each run that short ones, such as over a filter's taps, never win back.
pub fn unrolled_enough(oracle: Oracle) -> Vec<Value> {
    let (body, loops) = (oracle.body, &oracle.facts.flow.loops);
    let is_unrolled = |id| {
        let (&[header, _], view) = (&loops[id].blocks[..], oracle.facts.view(body, id)) else { return None };
        let loads = view.insts().filter(|&value| body[value].op.is_plain_load());
        let loads = loads.filter(|&load| oracle.origin(oracle.accessed(load)).spaces.contains(Spaces::GLOBAL));
        let has_open_count = view.only_exit_test().is_some_and(|test| !body[test.bound].op.is_constant());
        (loops[id].parent.is_some() && has_open_count && loads.count() >= ENOUGH_LOADS).then(|| body.terminator(header))
    };
    loops.ids().filter_map(is_unrolled).collect()
}

/// The distance between neighbouring lanes' values, as far as `tid.x` shows it. `None` if it is not a constant.
pub(super) fn lane_stride(view: LoopView, value: Value) -> Option<i64> {
    stride_within(view, value, MAX_DEPTH)
}

fn stride_within(view: LoopView, value: Value, depth: u32) -> Option<i64> {
    let inst = &view.body[value];
    let of = |value| if depth == 0 { Some(0) } else { stride_within(view, value, depth - 1) };
    let scaled =
        |value, by: Option<i64>| of(value).and_then(|own| if own == 0 { Some(0) } else { by?.checked_mul(own) });
    match (inst.op, &inst.args[..]) {
        (Op::Index(Index::ThreadId, Axis::X), _) => Some(1),
        (Op::PtrAdd { scale }, &[base, index]) => of(base)?.checked_add(scaled(index, Some(scale as i64))?),
        (Op::Math(Opcode::Add), &[a, b]) => of(a)?.checked_add(of(b)?),
        (Op::Math(Opcode::Sub), &[a, b]) => of(a)?.checked_sub(of(b)?),
        (Op::Math(Opcode::Mul), &[a, b]) => {
            scaled(a, view.body.signed(b))?.checked_add(scaled(b, view.body.signed(a))?)
        }
        (Op::Math(Opcode::Shl), &[a, b]) => scaled(a, view.body.signed(b).and_then(|by| 1i64.checked_shl(by as u32))),
        (Op::Math(Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::Freeze | Opcode::SpaceCast), &[a]) => of(a),
        (Op::Load(_) | Op::Math(_), args) => args.iter().all(|&arg| of(arg) == Some(0)).then_some(0),
        (Op::Phi, _) => view.steps(value).map_or(Some(0), |(start, _)| of(start)),
        _ => Some(0),
    }
}
