//! A function's own memory: its parameters and its stack slots.

use super::super::code::{Address, State, Ty, Val, Vals};
use super::super::signature::Slot;
use super::{Lowering, Result};
use crate::scalars::*;
use smallvec::smallvec;
use warpsat_ir::{Align, Map, Op, Opcode, Set, Shape, Type, Value};

/// The most that a function does with a `byval` parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    ReadAtKnownOffsets,
    ReadAtAnyOffset,
    /// The pointer also meets other pointers, so it has to be generic.
    ReadAmongOthers,
    MayBeWritten,
}

impl Lowering<'_> {
    /// Takes the parameters and the addresses of variables, and lays out the stack slots of the entry block.
    pub(super) fn enter(&mut self) -> Result<()> {
        let mut users = Map::<Value, Vec<Value>>::default();
        if self.function.params.iter().any(|param| param.attributes.has("byval")) {
            for user in self.facts.insts(self.body) {
                let pointers = self.body[user].args.iter().filter(|&&arg| self.body[arg].ty.space().is_some());
                pointers.for_each(|&pointer| users.entry(pointer).or_default().push(user));
            }
        }
        for (index, &param) in self.body.params.iter().enumerate() {
            self.chunk(param, |this| this.take_param(index, &users))?;
        }
        // `ptxas` would compute a shared variable's address again for each `mov` of it.
        for &variable in &self.facts.variables {
            self.parts[variable] = self.chunk(variable, |this| this.variable_pointer())?;
        }
        for &value in &self.body[self.body.entry()].insts {
            let inst = &self.body[value];
            if let Op::Alloca { ty, align } = inst.op
                && let Some(count) =
                    inst.args.first().map_or(Some(1), |&count| self.body.signed(count).filter(|&n| n >= 0))
            {
                self.current = value;
                let slot = self.stack_slot(self.unit.module.size(ty).saturating_mul(count as u64), align)?;
                self.objects.insert(value, slot);
            }
        }
        Ok(())
    }

    pub(super) fn stack_slot(&mut self, size: u64, align: Align) -> Result<Address> {
        if size > i32::MAX as u64 {
            return Err(self.unsupported(format_args!("a stack slot of {size} bytes")));
        }
        // Alignment costs a few bytes of stack, and makes wide accesses possible.
        let align = align.max(Align::new(1 << size.clamp(1, 16).ilog2()).unwrap_or_default());
        let name = format!("$_slot{}", self.frame.len());
        self.frame.push((self.current, format!(".local .align {} .b8 {name}[{}]", align.bytes(), size.max(1))));
        Ok(Address::symbol(State::Local, name.into(), align))
    }

    pub(super) fn alloca(&self, ty: Type, align: Align) -> Result<Vals> {
        let (inst, code) = (self.inst(), self.code);
        if self.objects.contains_key(&self.current) {
            return Ok(Vals::new());
        }
        let count = inst.args.first().map_or(Val::int(64, 1), |&count| code.fit(self.scalar(count), 64));
        let size = code.with(Opcode::Mul, count, self.unit.module.size(ty).into());
        let size = code.with(Opcode::And, code.with(Opcode::Add, size, 7), -8);
        let slot = code.op("alloca", Ty::Unsigned(64), &[code.register(size), size.like(align.bytes().max(8).into())]);
        Ok(smallvec![code.cast_pointer(slot, State::Local, self.state_of(self.current)?, self.bits(inst.ty))])
    }

    fn take_param(&mut self, index: usize, users: &Map<Value, Vec<Value>>) -> Result<()> {
        let (param, kernel) = (&self.function.params[index], self.function.kernel);
        let slot = self.unit.slot(param.ty, &param.attributes, kernel, self.function.symbol.span)?;
        let state = if kernel { State::KernelParam } else { State::CallParam };
        let at = Address::symbol(state, self.unit.names.param(self.id, index), slot.align());
        let (Slot::Bytes { size, align }, true) = (slot, param.attributes.has("byval")) else {
            self.parts[self.current] = self.receive(&at, slot, param.ty);
            return Ok(());
        };
        let (usage, derived) = self.usage(users, size);
        let object = match usage {
            Usage::ReadAtKnownOffsets | Usage::ReadAtAnyOffset if kernel => {
                self.into_params.extend(derived);
                at
            }
            Usage::ReadAtKnownOffsets => at,
            _ if kernel && (usage == Usage::ReadAmongOthers || param.attributes.has("nvvm.grid_constant")) => at,
            _ => {
                let copy = self.stack_slot(
                    size,
                    align.max(param.attributes.number("align").and_then(Align::new).unwrap_or(align)),
                )?;
                self.code.copy(&copy, &at, Val::int(64, size.into()), false, false);
                copy
            }
        };
        self.objects.insert(self.current, object);
        Ok(())
    }

    /// How the current parameter, of `size` bytes, is used, and the pointers that are derived from it.
    fn usage(&self, users: &Map<Value, Vec<Value>>, size: u64) -> (Usage, Set<Value>) {
        let (mut usage, mut derived, mut pending) = (Usage::ReadAtKnownOffsets, Set::default(), vec![self.current]);
        let mut choices = Vec::new();
        while let Some(pointer) = pending.pop() {
            if !derived.insert(pointer) {
                continue;
            }
            if self.facts.origin(pointer).0 != self.current {
                usage = usage.max(Usage::ReadAtAnyOffset);
            }
            for &user in users.get(&pointer).into_iter().flatten() {
                let inst = &self.body[user];
                usage = usage.max(match inst.op {
                    Op::Load(_) | Op::Debug(_) => usage,
                    Op::PtrAdd { .. } | Op::Math(Opcode::Bitcast) if inst.ty.space().is_some() => {
                        pending.push(user);
                        usage
                    }
                    Op::Phi | Op::Math(Opcode::Select | Opcode::Freeze) => {
                        pending.push(user);
                        choices.push(user);
                        Usage::ReadAtAnyOffset
                    }
                    Op::Math(opcode) if opcode.shape() == Shape::IntCompare => Usage::ReadAmongOthers,
                    Op::Call(_) => self.usage_by_call(user, pointer, size),
                    _ => Usage::MayBeWritten,
                });
            }
        }
        let is_foreign = |arg: &Value| self.body[*arg].ty.space().is_some() && !derived.contains(arg);
        if choices.iter().any(|&choice| self.body[choice].args.iter().any(is_foreign)) {
            usage = usage.max(Usage::ReadAmongOthers);
        }
        (usage, derived)
    }

    fn usage_by_call(&self, call: Value, pointer: Value, size: u64) -> Usage {
        let inst = &self.body[call];
        let Op::Call(callee) = inst.op else { return Usage::MayBeWritten };
        let callee = &self.unit.module.functions[callee];
        let is_copied = |i: usize| callee.params.get(i).is_some_and(|param| param.attributes.has("byval"));
        match inst.args[..] {
            [to, _, length, _] if to != pointer && callee.symbol.name.starts_with("llvm.memcpy.") => {
                let is_short = self.body.signed(length).is_some_and(|length| length as u64 <= size);
                if is_short { Usage::ReadAtKnownOffsets } else { Usage::ReadAtAnyOffset }
            }
            _ if inst.args.iter().enumerate().all(|(i, &arg)| arg != pointer || is_copied(i)) => {
                Usage::ReadAtKnownOffsets
            }
            _ => Usage::MayBeWritten,
        }
    }
}
