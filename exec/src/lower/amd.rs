//! AMDGPU's intrinsics.

use super::intrinsics::{class, transcendental};
use super::{Lowered, Lowering};
use crate::code::{Action, Alignment, Barrier, ExchangeKind, Reg, Regs, Special};
use crate::memory::space_of;
use smallvec::smallvec;
use std::f64::consts::TAU;
use warpsat_ir::evaluate::{mask, sign_extend};
use warpsat_ir::{Float, Inst, Opcode, Space, Type};

impl Lowering<'_> {
    /// `None` for one that the executor does not know.
    pub(super) fn amdgcn(&mut self, words: &[&str], inst: &Inst) -> Lowered<Option<Regs>> {
        let args = self.all(&inst.args)?;
        let (name, last_lane) = (&words.join("."), u64::from(self.warp_size - 1));
        let bits = inst.ty.word_bits().unwrap_or(64);
        let result = match (words, &args[..]) {
            (["s", "barrier"], []) => {
                let barrier = Barrier { needs_fences: true, ..self.barrier(Alignment::Warp) };
                return Ok(Some(self.effect(Action::Barrier(barrier))));
            }
            (["wave", "barrier"], []) => {
                let nothing = self.bits(0);
                self.exchange(name, ExchangeKind::Synchronize { needs_fences: true }, None, nothing);
                return Ok(Some(Regs::new()));
            }
            (["s", "sleep" | "waitcnt" | "setprio" | "nop"] | ["sched", .., "barrier"], _) => {
                return Ok(Some(Regs::new()));
            }
            (["implicitarg", "ptr"], []) => self.special(Special::ImplicitArguments),
            (["dispatch", "ptr"], []) => self.special(Special::DispatchPacket),
            (["s", "memtime" | "memrealtime"], []) => self.special(Special::Clock),
            (["wavefrontsize"], []) => self.bits(self.warp_size.into()),
            (["is", space @ ("shared" | "private")], [_]) => {
                let space = if *space == "shared" { Space::SHARED } else { Space::LOCAL };
                self.formula(&args, move |[address, ..]| (space_of(address) == space).into())
            }
            (["ballot", ..], &[predicate]) => {
                let [votes, _] = self.exchange(name, ExchangeKind::Ballot, None, predicate);
                self.repack(&[(votes, 64)], [bits])[0]
            }
            (["wave", "reduce", operation, ..], &[value, _]) => {
                let operation = if matches!(*operation, "min" | "max") { &format!("s{operation}") } else { *operation };
                let opcode =
                    Opcode::from_name(operation).filter(|opcode| opcode.commutes() && inst.ty.word_bits().is_some());
                let Some(opcode) = opcode else { return Ok(None) };
                self.exchange(name, ExchangeKind::Reduce(opcode, inst.ty), None, value)[0]
            }
            (["readfirstlane", ..], values) => {
                let active = self.active_lanes();
                let first = self.plain(Opcode::Cttz, Type::I64, &[active]);
                return Ok(Some(self.read_lane(name, values, first)));
            }
            (["readlane", ..], &[ref values @ .., lane]) => {
                let lane = self.formula(&[lane], move |[lane, ..]| lane & last_lane);
                return Ok(Some(self.read_lane(name, values, lane)));
            }
            (["ds", "bpermute"], &[address, value]) => {
                let lane = self.formula(&[address], move |[address, ..]| address >> 2 & last_lane);
                return Ok(Some(self.read_lane(name, &[value], lane)));
            }
            (["mbcnt", half @ ("lo" | "hi")], &[lanes, base]) => {
                let (shift, lane) = (if *half == "hi" { 32 } else { 0 }, self.special(Special::Lane));
                self.formula(&[lanes, base, lane], move |[lanes, base, lane, _]| {
                    (base + u64::from((lanes << shift & mask(lane as u32)).count_ones())) & mask(32)
                })
            }
            (["mul", "u24", ..], [_, _]) => {
                self.formula(&args, move |[a, b, ..]| ((a & mask(24)) * (b & mask(24))) & mask(bits))
            }
            (["mul", "i24", ..], [_, _]) => {
                self.formula(&args, move |[a, b, ..]| (sign_extend(a, 24) * sign_extend(b, 24)) as u64 & mask(bits))
            }
            _ => match inst.args.first().map(|&arg| self.body[arg].ty) {
                Some(Type::Float(format)) => {
                    return Ok(self.amd_float(words, format, &args).map(|result| smallvec![result]));
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(smallvec![result]))
    }

    fn read_lane(&mut self, name: &str, values: &[Reg], lane: Reg) -> Regs {
        values.iter().map(|&value| self.exchange(name, ExchangeKind::Read(lane), None, value)[0]).collect()
    }

    fn amd_float(&mut self, words: &[&str], format: Float, args: &[Reg]) -> Option<Reg> {
        let function: fn(f64) -> f64 = match *words {
            ["class", ..] => return Some(self.formula(args, move |[a, classes, ..]| classes >> class(format, a) & 1)),
            ["fmed3", ..] => {
                return Some(self.real(format, true, args, |[a, b, c, _], _| a.min(b).max(a.max(b).min(c))));
            }
            ["fract", ..] => return Some(self.real(format, true, args, |[a, ..], _| a - libm::floor(a))),
            ["frexp", "mant", ..] => return Some(self.real(format, true, args, |[a, ..], _| libm::frexp(a).0)),
            ["frexp", "exp", "i32", ..] => {
                return Some(self.formula(args, move |[a, ..]| (libm::frexp(format.widen(a)).1 as u32).into()));
            }
            ["rcp", _] => |a| 1.0 / a,
            ["sqrt", _] => libm::sqrt,
            ["log", _] => libm::log2,
            // These take whole turns.
            ["sin", _] => |a| libm::sin(a * TAU),
            ["cos", _] => |a| libm::cos(a * TAU),
            [name @ ("rsq" | "exp2"), _] => transcendental(name)?,
            _ => return None,
        };
        Some(self.real(format, false, args, move |[a, ..], _| function(a)))
    }
}
