//! Parameters and calls. A `.param` variable is kept in registers, a word in each.

use super::super::headings::{Heading, Passing};
use super::super::syntax::{Format, PARAMS};
use super::Lifter;
use super::names::Entity;
use super::operands::{Operand, Statement};
use super::registers::Register;
use std::sync::Arc;
use warpsat_ir::{CallSite, Notes, Op, Opcode, Param, Type, Value};

#[derive(Clone, Copy)]
pub struct Slot {
    first: Register,
    passing: Passing,
}

impl Slot {
    fn words(self) -> impl Iterator<Item = (u32, Register)> {
        (0..self.passing.count.unwrap_or(1) as u32).map(move |index| (index, self.first.plus(index as usize)))
    }
}

impl<'a> Lifter<'a, '_, '_> {
    pub(super) fn slot(&mut self, passing: Passing) -> Slot {
        Slot { first: self.registers.add(Format::raw(passing.word_bits), passing.count.unwrap_or(1) as usize), passing }
    }

    pub(super) fn take_parameters(&mut self, heading: &Heading<'a>) {
        for (declared, value) in heading.params.iter().zip(self.body.params.clone()) {
            self.body[value].name = Some(declared.name.into());
            let passing = match declared.format {
                _ if !heading.function.kernel => Passing::of(declared),
                Some(Format { bits: bits @ ..=64, .. }) if declared.is_scalar() => Some(Passing::word(bits)),
                _ => None,
            };
            let entity = match passing.map(|passing| self.slot(passing)) {
                Some(slot) => {
                    self.scatter(slot, value);
                    Entity::Slot(slot)
                }
                None => Entity::Object(self.push(Opcode::SpaceCast, Type::Ptr(PARAMS), &[value])),
            };
            self.declare(declared.name, entity);
        }
        if let Some((declared, passing)) =
            heading.results.first().and_then(|declared| Some((declared, Passing::of(declared)?)))
        {
            let slot = self.slot(passing);
            self.result = Some(slot);
            self.declare(declared.name, Entity::Slot(slot));
        }
    }

    fn scatter(&mut self, slot: Slot, value: Value) {
        for (index, register) in slot.words() {
            let word = match slot.passing.count {
                Some(_) => self.push(Op::Extract(index), Type::Int(slot.passing.word_bits), &[value]),
                None => self.bits_of(value),
            };
            self.write(register, word);
        }
    }

    fn param(&mut self, slot: Slot) -> Param {
        self.unit.passed(slot.passing).unwrap_or_default()
    }

    pub(super) fn gather(&mut self, slot: Slot) -> Value {
        if slot.passing.count.is_none() {
            return self.read(slot.first);
        }
        let ty = self.param(slot).ty;
        let empty = self.body.poison(ty);
        slot.words().fold(empty, |whole, (index, register)| {
            let word = self.read(register);
            self.push(Op::Insert(index), ty, &[whole, word])
        })
    }

    /// `ld.param` into `to`, or `st.param` of `values`, at an offset in bytes.
    pub(super) fn access_slot(
        &mut self,
        slot: Slot,
        offset: u32,
        format: Format,
        to: &[Operand],
        values: &[Value],
    ) -> Option<()> {
        let (word_bits, start) = (slot.passing.word_bits, offset.checked_mul(8)?);
        let end = start.checked_add(format.bits * to.len().max(values.len()) as u32)?;
        (start % format.bits.min(word_bits) == 0 && end <= word_bits * slot.words().count() as u32).then_some(())?;
        let place = |index: usize| {
            let bit = start + index as u32 * format.bits;
            (slot.first.plus((bit / word_bits) as usize), bit % word_bits)
        };
        let (word, words) = (Format::raw(word_bits), (format.bits / word_bits) as usize);
        for (index, operand) in to.iter().enumerate() {
            let (first, shift) = place(index);
            let mut value = self.read(first);
            if words > 1 {
                let parts: Vec<Value> = (0..words).map(|part| self.read(first.plus(part))).collect();
                value = self.vector(&parts, word).map(|vector| self.bits_of(vector))?;
            } else if shift > 0 {
                value = self.with(Opcode::LShr, value, shift.into());
            }
            let value = self.resize(value, format.bits, false);
            self.assign(operand, value, format.is_signed())?;
        }
        for (index, &value) in values.iter().enumerate() {
            let ((first, shift), value) = (place(index), self.bits_of(value));
            match words {
                0 => {
                    let (old, new) = (self.read(first), self.resize(value, word_bits, false));
                    let parts = [
                        self.with(Opcode::And, old, !(((1 << format.bits) - 1) << shift)),
                        self.with(Opcode::Shl, new, shift.into()),
                    ];
                    let merged = self.math(Opcode::Or, &parts);
                    self.write(first, merged);
                }
                1 => self.write(first, value),
                _ => {
                    let vector = self.bitcast(value, Type::Vector(word.ty().lane()?, words as u16));
                    for part in 0..words {
                        let lane = self.lane(vector, part, word);
                        self.write(first.plus(part), lane);
                    }
                }
            }
        }
        Some(())
    }

    pub(super) fn call(&mut self, statement: &Statement<'a>) -> Option<()> {
        let slots = |operand: Option<&Operand>| match operand {
            Some(Operand::List(list)) => {
                list.iter().map(|slot| if let Operand::Slot(slot) = slot { Some(*slot) } else { None }).collect()
            }
            _ => Some(Vec::new()),
        };
        let position = usize::from(matches!(statement.operands.first()?, Operand::List(_)));
        let (results, params) =
            (slots(statement.operands[..position].first())?, slots(statement.operands.get(position + 1))?);
        let result = results.first().map(|&slot| self.param(slot)).unwrap_or_default();
        let passed: Vec<Param> = params.iter().map(|&slot| self.param(slot)).collect();
        let mut args: Vec<Value> = params.iter().map(|&slot| self.gather(slot)).collect();
        let (op, notes) = match statement.operands.get(position)? {
            &Operand::Pointer(pointer, 0) => {
                let Op::Function(id) = self.body[pointer].op else { return None };
                let callee = &self.unit.module.functions[id];
                let agrees = callee.result == result.ty
                    && callee.params.iter().map(|own| own.ty).eq(passed.iter().map(|param| param.ty));
                (agrees && !callee.kernel && !self.unit.unmodelled_functions.contains(&id))
                    .then_some((Op::Call(id), None))?
            }
            register => {
                let callees = self.lookup(self.tokens.text_at(statement.runs.last()?.start))?;
                let address = self
                    .source(register, Format::raw(64))
                    .filter(|_| matches!(callees, Entity::Callees | Entity::Symbol(_)))?;
                args.push(self.reinterpret(address, Type::PTR));
                let arguments = passed.into_iter().map(|param| param.attributes).collect();
                let call = CallSite { arguments, result: result.attributes, ..CallSite::default() };
                (Op::CallIndirect, Some(Arc::new(Notes { call, ..Notes::default() })))
            }
        };
        (results.len() <= 1).then_some(())?;
        self.when_guarded(|this| {
            let call = this.push(op, result.ty, &args);
            this.body[call].notes = notes;
            results.iter().for_each(|&slot| this.scatter(slot, call));
        });
        Some(())
    }
}
