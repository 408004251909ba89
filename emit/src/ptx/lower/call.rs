//! Calls and returns under the PTX ABI.

use super::super::code::{Address, State, Val, Vals, put};
use super::super::signature::Slot;
use super::{Lowering, Result};
use crate::scalars::*;
use smallvec::smallvec;
use warpsat_ir::{Align, Attributes, CallSite, Diagnostic, FunctionId, Op, Type, Value};

fn param_address(name: &str, slot: Slot) -> Address {
    Address::symbol(State::CallParam, name.into(), slot.align())
}

impl<'a> Lowering<'a> {
    pub(super) fn receive(&self, at: &Address, slot: Slot, ty: Type) -> Vals {
        match slot {
            Slot::Scalar { bits, .. } => {
                smallvec![self.code.fit(self.code.load(at, "", "", &[bits])[0], self.bits(ty))]
            }
            Slot::Bytes { .. } => self.read(at, ty, false, ""),
        }
    }

    fn send(&self, at: &Address, slot: Slot, value: Value, attributes: &Attributes) -> Result<()> {
        match slot {
            Slot::Scalar { bits, .. } => {
                let extended = self.code.resize(self.scalar(value), bits, Extend::by_sign(attributes.has("signext")));
                self.code.store(at, "", &[extended]);
            }
            Slot::Bytes { size, .. } if attributes.has("byval") => {
                let align = attributes.number("align").and_then(Align::new).unwrap_or_default();
                self.code.copy(at, &self.address(value)?.aligned(align), Val::int(64, size.into()), false, false);
            }
            Slot::Bytes { .. } => self.write(at, self.body[value].ty, false, &self.parts(value)),
        }
        Ok(())
    }

    pub(super) fn give_result(&self) -> Result<()> {
        if let Some(&value) = self.inst().args.first() {
            let attributes = &self.function.result_attributes;
            let slot = self.unit.slot(self.function.result, attributes, false, self.inst().span)?;
            self.send(&param_address(&self.unit.names.result(self.id), slot), slot, value, attributes)?;
        }
        put!(self.code, "ret");
        Ok(())
    }

    pub(super) fn call_site(&self) -> Option<&'a CallSite> {
        self.inst().notes.as_ref().map(|notes| &notes.call)
    }

    pub(super) fn call_named(&mut self, callee: FunctionId) -> Result<Vals> {
        let function = &self.unit.module.functions[callee];
        match &*function.symbol.name {
            _ if function.body.is_some() => self.call(Some(callee)),
            "__nvvm_reflect" | "__nvvm_reflect_ocl" => self.intrinsic("nvvm.reflect"),
            name if let Some(name) = name.strip_prefix("llvm.") => self.intrinsic(name),
            _ => self.call(Some(callee)),
        }
    }

    /// A call of a function, or of the pointer that is the last operand.
    pub(super) fn call(&mut self, callee: Option<FunctionId>) -> Result<Vals> {
        let (inst, code, site, none) = (self.inst(), self.code, self.call_site(), &Attributes::default());
        let function = callee.map(|id| &self.unit.module.functions[id]);
        let (args, pointer) = inst.args.split_at(inst.args.len() - usize::from(callee.is_none()));
        let calls_kernel =
            |value: &Value| matches!(self.body[*value].op, Op::Function(id) if self.unit.module.functions[id].kernel);
        if function.is_some_and(|function| function.kernel) || pointer.iter().any(calls_kernel) {
            return Err(Diagnostic::new(
                inst.span,
                "this calls a kernel",
                "move the shared code into a device function",
            ));
        }
        let fixed = match function {
            Some(function) => function.variadic.then_some(function.params.len()),
            None => site.and_then(|site| site.fixed).map(|fixed| fixed as usize),
        };
        let at_site = |i: usize| site.and_then(|site| site.arguments.get(i)).unwrap_or(none);
        let (named, unnamed) = args.split_at(fixed.unwrap_or(args.len()).min(args.len()));
        let unnamed = unnamed.iter().enumerate().map(|(i, &arg)| (arg, at_site(named.len() + i)));
        let buffer = fixed.map(|_| self.variadic_buffer(unnamed.collect())).transpose()?;

        code.verbatim("\t{\n");
        let (mut names, mut slots) = (Vec::new(), Vec::new());
        let mut declare = |slot: Slot| {
            let name = format!("$_arg{}", names.len());
            put!(code, "{}", slot.declaration(&name));
            slots.push(slot.declaration("_"));
            names.push(name);
            param_address(&names[names.len() - 1], slot)
        };
        for (i, &arg) in named.iter().enumerate() {
            // The callee's own declaration decides the layout.
            let attributes = function.map_or(at_site(i), |function| &function.params[i].attributes);
            let slot = self.unit.slot(self.body[arg].ty, attributes, false, inst.span)?;
            let stated = if at_site(i).has("signext") { at_site(i) } else { attributes };
            self.send(&declare(slot), slot, arg, stated)?;
        }
        if let Some(buffer) = buffer {
            code.store(&declare(Slot::VARIADIC), "", &[buffer]);
        }
        let result_attributes =
            function.map(|f| &f.result_attributes).or(site.map(|site| &site.result)).unwrap_or(none);
        let result = (inst.ty != Type::Void).then(|| self.unit.slot(inst.ty, result_attributes, false, inst.span));
        let result = result.transpose()?;
        result.iter().for_each(|slot| put!(code, "{}", slot.declaration("$_returned")));
        let (returned, names) = (if result.is_some() { "($_returned), " } else { "" }, names.join(", "));
        if let Some(id) = callee {
            self.unit.used_functions.borrow_mut()[id] = true;
            put!(code, "call.uni {returned}{}, ({names})", self.unit.names.functions[id]);
        } else {
            let (target, prototype) = (code.register(self.scalar(pointer[0])), code.label());
            let result = result.map(|slot| format!("({}) ", slot.declaration("_"))).unwrap_or_default();
            put!(code, "{prototype}: .callprototype {result}_ ({})", slots.join(", "));
            put!(code, "call {returned}{target}, ({names}), {prototype}");
        }
        let parts = result.map(|slot| self.receive(&param_address("$_returned", slot), slot, inst.ty));
        code.verbatim("\t}\n");
        Ok(parts.unwrap_or_default())
    }

    /// Puts the unnamed arguments on the stack, each at its natural alignment, and gives a generic pointer to them.
    fn variadic_buffer(&mut self, args: Vec<(Value, &Attributes)>) -> Result<Val> {
        let (module, mut size, mut align) = (self.unit.module, 0u64, Align::default());
        let mut places = Vec::new();
        for (arg, attributes) in args {
            let ty = attributes.ty("byval").unwrap_or(self.body[arg].ty);
            let slot = Slot::Bytes { size: module.size(ty), align: module.align(ty) };
            let offset = size.next_multiple_of(slot.align().bytes());
            (size, align) = (offset.saturating_add(module.size(ty)).min(1 << 32), align.max(slot.align()));
            places.push((offset, slot, arg, attributes));
        }
        let buffer = self.stack_slot(size, align)?;
        for (offset, slot, arg, attributes) in places {
            self.send(&buffer.plus(offset as i64), slot, arg, attributes)?;
        }
        Ok(self.pointer_in(&buffer, State::Generic, 64))
    }

    /// The pointer to the unnamed arguments of the function being written.
    pub(super) fn unnamed_arguments(&self) -> Val {
        let at = param_address(&self.unit.names.param(self.id, self.function.params.len()), Slot::VARIADIC);
        self.receive(&at, Slot::VARIADIC, Type::PTR)[0]
    }
}
