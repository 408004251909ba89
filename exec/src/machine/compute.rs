//! The steps that only compute.

use super::warp::Warp;
use super::{Machine, coordinates};
use crate::FaultKind;
use crate::code::{Formula, Math, Offset, Reg, Special, lanes};
use crate::fault::Result;
use crate::liberties::mix;
use crate::memory::window;
use warpsat_ir::evaluate::{NoValue, apply, mask, sign_extend};
use warpsat_ir::{Flags, Float, Index, Opcode, Type};

/// Applies an operation in the active lanes. Gives the first lane in which it is undefined.
#[inline(always)]
fn each_lane(warp: &mut Warp, to: Reg, math: Math) -> Option<usize> {
    let mut undefined = None;
    let [a, b, c] = math.args;
    let mut poison = warp.poison(a) | warp.poison(b) | warp.poison(c);
    let (a, b, c, row) = (warp.row(a), warp.row(b), warp.row(c), warp.row(to));
    let values = &mut warp.values[..];
    for lane in lanes(warp.active) {
        match apply(math.opcode, math.flags, math.from, math.to, [values[a + lane], values[b + lane], values[c + lane]])
        {
            Ok(result) => values[row + lane] = result,
            Err(why) => {
                undefined = undefined.or((why == NoValue::Undefined).then_some(lane));
                values[row + lane] = 0;
                poison |= 1 << lane;
            }
        }
    }
    warp.set_poison(to, poison);
    undefined
}

/// Gives each of the commonest operations a loop of its own, in which the compiler has decided what it is.
macro_rules! specialized {
    ($warp:expr, $to:expr, $math:expr; $($from:ident => $result:ident: $($opcode:ident)*;)*) => {
        match ($math.opcode, $math.from, $math.to) {
            $($((Opcode::$opcode, Type::$from, Type::$result) => {
                each_lane($warp, $to, Math { opcode: Opcode::$opcode, from: Type::$from, to: Type::$result, ..$math })
            })*)*
            _ => each_lane($warp, $to, $math),
        }
    };
}

impl Machine<'_> {
    pub(super) fn math(&mut self, warp: &mut Warp, to: Reg, math: Math) -> Result<()> {
        // In PTX, a division by zero only gives any value, and `llc` runs divisions early.
        let can_fault = math.opcode.may_fault() && self.program.module.listing.is_none();
        if can_fault {
            self.require_value(warp, math.args[1], "a divisor")?;
        }
        let undefined = specialized!(warp, to, math;
            I32 => I32: Add Sub Mul And Or Xor Shl LShr;
            I32 => BOOL: Eq Ne Slt Ult;
            I32 => I64: SExt ZExt;
            I64 => I64: Add Mul;
            F32 => F32: FAdd FSub FMul;
        );
        if let Some(lane) = undefined.filter(|_| can_fault) {
            return Err(self.fault(warp, lane, FaultKind::Undefined, "a division by zero, or one that overflows"));
        }
        if let (true, Type::Float(from), Type::Float(format)) = (self.liberties.are_taken(), math.from, math.to) {
            for lane in lanes(warp.active & !warp.poison(to)) {
                let args = math.args.map(|arg| from.widen(warp.get(arg, lane)));
                let varied = self.liberties.vary(math.opcode, math.flags, format, args, warp.get(to, lane));
                warp.set(to, lane, varied);
            }
        }
        Ok(())
    }

    pub(super) fn select(warp: &mut Warp, to: Reg, [condition, first, second]: [Reg; 3]) {
        let chosen = lanes(warp.active).fold(0, |mask, lane| mask | u64::from(warp.get(condition, lane) != 0) << lane);
        let poison = warp.poison(condition) | warp.poison(first) & chosen | warp.poison(second) & !chosen;
        warp.fill(to, poison, |warp, lane| warp.get(if chosen >> lane & 1 == 1 { first } else { second }, lane));
    }

    pub(super) fn formula(
        &mut self,
        warp: &mut Warp,
        to: Reg,
        args: [Reg; 4],
        formula: &Formula,
        inexact: Option<Float>,
    ) {
        let poison = args.iter().fold(0, |poison, &arg| poison | warp.poison(arg));
        let inexact = inexact.filter(|_| self.liberties.are_taken());
        warp.fill(to, poison, |warp, lane| {
            let bits = formula(args.map(|arg| warp.get(arg, lane)));
            inexact.map_or(bits, |format| self.liberties.blur(format, bits, format.widen(bits)))
        });
    }

    pub(super) fn offset(&self, warp: &mut Warp, to: Reg, offset: Offset) {
        let Offset { pointer, pointer_bits: bits, index, index_bits, scale, flags } = offset;
        let mut poison = warp.poison(pointer.address) | warp.poison(index);
        let shared = &self.blocks[warp.block as usize].shared;
        warp.fill(to, 0, |warp, lane| {
            let (base, index) = (warp.get(pointer.address, lane), sign_extend(warp.get(index, lane), index_bits));
            let distance = i128::from(index) * i128::from(scale as i64);
            let unsigned = u128::from(index as u64 & mask(bits)) * u128::from(scale) + u128::from(base);
            let stays_in_object = || {
                let found = self.memory.locate(base.wrapping_add(window(pointer.space)), shared, &warp.stacks[lane]);
                found.is_some_and(|(object, start)| {
                    let inside = 0..=self.memory.objects[object].bytes.len() as i128;
                    inside.contains(&start.into()) && inside.contains(&(i128::from(start) + distance))
                })
            };
            let broken = flags.contains(Flags::NUW) && unsigned >> bits != 0
                || flags.contains(Flags::NUSW) && (i128::from(base) + distance) >> bits != 0
                || flags.contains(Flags::INBOUNDS) && distance != 0 && !stays_in_object();
            poison |= u64::from(broken) << lane;
            base.wrapping_add(distance as u64) & mask(bits)
        });
        warp.set_poison(to, poison);
    }

    pub(super) fn special(&self, warp: &mut Warp, to: Reg, special: Special) {
        let (launch, first) = (self.launch, self.rank(warp.id, 0));
        let uniform = match special {
            Special::Index(Index::ThreadId, axis) => {
                return warp
                    .fill(to, 0, |_, lane| coordinates(first + lane as u32, launch.block)[axis as usize].into());
            }
            Special::Lane => return warp.fill(to, 0, |_, lane| lane as u64),
            // A clock is an input: each read by a thread gives that thread's next time, whatever ran in between.
            Special::Clock => {
                warp.effects += 1;
                lanes(warp.active).for_each(|lane| warp.clock_reads[lane] += 1);
                let time = |reads: u64| reads * 16 + mix(launch.seed, reads) % 16;
                return warp.fill(to, 0, |warp, lane| time(warp.clock_reads[lane]));
            }
            Special::Index(Index::BlockDim, axis) => launch.block[axis as usize].into(),
            Special::Index(Index::BlockId, axis) => coordinates(warp.block, launch.grid)[axis as usize].into(),
            Special::Index(Index::GridDim, axis) => launch.grid[axis as usize].into(),
            Special::Warp => (warp.id % self.warps_per_block).into(),
            Special::SharedBytes => launch.shared_bytes.into(),
            Special::ImplicitArguments => self.layout.implicit_arguments,
            Special::DispatchPacket => self.layout.dispatch_packet,
        };
        warp.fill(to, 0, |_, _| uniform);
    }
}

/// The value that an atomic update leaves.
pub(super) fn updated(update: warpsat_ir::Update, ty: Type, old: u64, operand: u64) -> u64 {
    use warpsat_ir::Update::*;
    let with = |opcode| apply(opcode, Flags::empty(), ty, ty, [old, operand, 0]).unwrap_or(0);
    let all_ones = ty.word_bits().map_or(0, mask);
    match update {
        Exchange => operand,
        Add => with(Opcode::Add),
        Sub => with(Opcode::Sub),
        And => with(Opcode::And),
        Nand => with(Opcode::And) ^ all_ones,
        Or => with(Opcode::Or),
        Xor => with(Opcode::Xor),
        SMax => with(Opcode::SMax),
        SMin => with(Opcode::SMin),
        UMax => with(Opcode::UMax),
        UMin => with(Opcode::UMin),
        FAdd => with(Opcode::FAdd),
        FSub => with(Opcode::FSub),
        // The sum is the NaN.
        FMaximum | FMinimum if with(Opcode::FUno) == 1 => with(Opcode::FAdd),
        FMax | FMaximum => with(Opcode::MaxNum),
        FMin | FMinimum => with(Opcode::MinNum),
        IncWrap if old >= operand => 0,
        IncWrap => old + 1,
        DecWrap if old == 0 || old > operand => operand,
        DecWrap => old - 1,
        SubIfAbove => old.checked_sub(operand).unwrap_or(old),
        SubSaturating => old.saturating_sub(operand),
    }
}
