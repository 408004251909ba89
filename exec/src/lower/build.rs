//! Registers, and the steps that several kinds of instruction are made of.

use super::{Lowered, Lowering, parts_of};
use crate::FaultKind;
use crate::code::{Action, Constant, Exchange, ExchangeKind, Math, Pc, Pointer, Reg, Regs, Special, Step};
use crate::memory::{function_address, space_of, window};
use std::rc::Rc;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Flags, Float, Op, Opcode, Referent, Space, Type, Value, Vendor};

impl Lowering<'_> {
    pub(super) fn here(&self) -> Pc {
        self.steps.len() as Pc
    }

    pub(super) fn emit(&mut self, action: Action) {
        self.steps.push(Step { action, instructions: std::mem::take(&mut self.uncounted), origin: self.origin });
    }

    pub(super) fn fresh(&mut self) -> Reg {
        self.routine.registers += 1;
        self.routine.registers - 1
    }

    /// Emits a step that sets a new register.
    pub(super) fn define(&mut self, action: impl FnOnce(Reg) -> Action) -> Reg {
        let register = self.fresh();
        self.emit(action(register));
        register
    }

    pub(super) fn stop(&mut self, kind: FaultKind, message: &str) {
        let condition = self.bits(0);
        self.emit(Action::Require { condition, kind, message: message.into() });
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Reg {
        self.constants.get(&constant).copied().unwrap_or_else(|| {
            let register = self.fresh();
            self.constants.insert(constant, register);
            self.routine.constants.push((register, constant));
            register
        })
    }

    pub(super) fn bits(&mut self, bits: u64) -> Reg {
        self.constant(Constant::Bits(bits))
    }

    /// A value's registers.
    pub(super) fn get(&mut self, value: Value) -> Lowered {
        if let Some(registers) = self.registers.get(&value) {
            return Ok(registers.clone());
        }
        let inst = &self.body[value];
        let parts = parts_of(self.module, inst.ty)?;
        let each = parts.iter().enumerate();
        let registers: Regs = match inst.op {
            Op::Bits(bits) => each.map(|(index, _)| self.bits(if index == 0 { bits } else { 0 })).collect(),
            Op::Zeros => each.map(|_| self.bits(0)).collect(),
            Op::Undef => parts.iter().map(|part| self.constant(Constant::Undef(part.bits))).collect(),
            Op::Poison => each.map(|_| self.constant(Constant::Poison)).collect(),
            Op::Composite => self.all(&inst.args)?,
            Op::Variable(id) => {
                self.referents.push(Referent::Variable(id));
                [self.constant(Constant::Variable(id))][..].into()
            }
            Op::Function(id) => {
                self.referents.push(Referent::Function(id));
                [self.bits(function_address(id))][..].into()
            }
            // A parameter, a phi, or the result of an instruction that cannot run.
            _ => each.map(|_| self.fresh()).collect(),
        };
        self.registers.insert(value, registers.clone());
        Ok(registers)
    }

    pub(super) fn all(&mut self, values: &[Value]) -> Lowered {
        let mut registers = Regs::new();
        for &value in values {
            registers.extend(self.get(value)?);
        }
        Ok(registers)
    }

    pub(super) fn scalar(&mut self, value: Value) -> Lowered<Reg> {
        match self.get(value)?[..] {
            [register] => Ok(register),
            _ => Err(format!("this operation on the type {}", self.module.type_name(self.body[value].ty))),
        }
    }

    pub(super) fn pointer(&mut self, value: Value) -> Lowered<Pointer> {
        let space = self.body[value].ty.space().ok_or("an address that is no pointer")?;
        Ok(Pointer { address: self.scalar(value)?, space, parameter: self.parameters.get(&value).copied() })
    }

    /// Each register of a value with its width.
    pub(super) fn pieces(&mut self, value: Value) -> Lowered<Vec<(Reg, u32)>> {
        let parts = parts_of(self.module, self.body[value].ty)?;
        Ok(self.get(value)?.into_iter().zip(parts.iter().map(|part| part.bits)).collect())
    }

    pub(super) fn math(&mut self, opcode: Opcode, flags: Flags, from: Type, to: Type, args: &[Reg]) -> Reg {
        let args = std::array::from_fn(|index| *args.get(index).unwrap_or(&args[0]));
        self.define(|result| Action::Math(result, Math { opcode, flags, from, to, args }))
    }

    /// An operation with no flags.
    pub(super) fn plain(&mut self, opcode: Opcode, ty: Type, args: &[Reg]) -> Reg {
        self.math(opcode, Flags::empty(), ty, opcode.shape().result(ty), args)
    }

    pub(super) fn select(&mut self, condition: Reg, first: Reg, second: Reg) -> Reg {
        self.define(|to| Action::Select(to, [condition, first, second]))
    }

    pub(super) fn special(&mut self, special: Special) -> Reg {
        self.define(|to| Action::Special(to, special))
    }

    /// Arguments past those given are 0.
    pub(super) fn formula(&mut self, args: &[Reg], formula: impl Fn([u64; 4]) -> u64 + 'static) -> Reg {
        self.estimate(None, args, formula)
    }

    /// A formula whose result, if it has a format, the hardware only approximates.
    pub(super) fn estimate(
        &mut self,
        inexact: Option<Float>,
        args: &[Reg],
        formula: impl Fn([u64; 4]) -> u64 + 'static,
    ) -> Reg {
        let args = std::array::from_fn(|index| args.get(index).copied().unwrap_or_else(|| self.bits(0)));
        self.define(|to| Action::Formula { to, args, formula: Rc::new(formula), inexact })
    }

    /// Cuts the bits of some pieces, lowest first, into pieces of other widths. Missing bits are 0.
    pub(super) fn repack(&mut self, from: &[(Reg, u32)], widths: impl IntoIterator<Item = u32>) -> Regs {
        let mut start = 0;
        let piece = |width: u32| {
            let (low, mut result, mut position) = (start, None, 0);
            start += width;
            for &(register, bits) in from {
                let at = position;
                position += bits;
                if at == low && bits <= width {
                    result = Some(register);
                } else if at < start && position > low {
                    let args = [register, result.unwrap_or_else(|| self.bits(0))];
                    let (down, up) = (low.saturating_sub(at), at.saturating_sub(low));
                    result = Some(self.formula(&args, move |[new, old, ..]| old | new >> down << up & mask(width)));
                }
            }
            result.unwrap_or_else(|| self.bits(0))
        };
        widths.into_iter().map(piece).collect()
    }

    /// Makes an integer poison outside the ranges that pairs of bounds give.
    pub(super) fn keep_in_range(&mut self, mut registers: Regs, ty: Type, bounds: Option<Vec<i64>>) -> Regs {
        if let (Some(bits), Some(bounds)) = (ty.word_bits(), bounds.filter(|bounds| bounds.len() >= 2)) {
            let inside = self.formula(&registers, move |[value, ..]| {
                let above = |value: u64, low: i64| value.wrapping_sub(low as u64) & mask(bits);
                bounds.chunks_exact(2).any(|range| above(value, range[0]) < above(range[1] as u64, range[0])).into()
            });
            let poison = self.constant(Constant::Poison);
            registers[0] = self.select(inside, registers[0], poison);
        }
        registers
    }

    pub(super) fn alloca(&mut self, size: u64, count: Reg, align: u64, space: Space) -> Reg {
        let address = self.define(|to| Action::Alloca { to, size, count, align });
        self.cast_space(address, Space::GENERIC, space)
    }

    pub(super) fn cast_space(&mut self, address: Reg, from: Space, to: Space) -> Reg {
        let (from_bits, to_bits) = (self.module.pointer_bits(from), self.module.pointer_bits(to).min(64));
        if window(from) == window(to) {
            return address;
        }
        let is_amd = self.module.vendor == Vendor::Amd;
        let null = |space, bits: u32| if is_amd && window(space) != 0 { mask(bits.min(64)) } else { 0 };
        let (from_null, to_null) = (null(from, from_bits), null(to, to_bits));
        self.formula(&[address], move |[address, ..]| match address.wrapping_add(window(from)) {
            _ if address == from_null => to_null,
            // Cutting off its upper bits must not turn an address from elsewhere into a good one.
            generic if to_bits < 64 && window(space_of(generic)) != window(to) => mask(to_bits) - 0xffff,
            generic => generic.wrapping_sub(window(to)) & mask(to_bits),
        })
    }

    /// Gives the result, and the mask of the lanes that took part.
    pub(super) fn exchange(&mut self, name: &str, kind: ExchangeKind, mask: Option<Reg>, value: Reg) -> [Reg; 2] {
        let (result, members) = (self.fresh(), self.fresh());
        self.emit(Action::Exchange(Box::new(Exchange { kind, name: name.into(), mask, value, result, members })));
        [result, members]
    }

    /// The mask of the lanes that run together.
    pub(super) fn active_lanes(&mut self) -> Reg {
        let one = self.bits(1);
        self.exchange("active", ExchangeKind::Ballot, None, one)[1]
    }
}
