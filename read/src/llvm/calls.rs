//! Calls, inline assembly, and the intrinsics that are operations of their own.

use super::{Kind, Parser};
use crate::Result;
use crate::cursor::Name;
use std::sync::Arc;
use warpsat_ir::{
    Asm, Axis, BARRIER_INTRINSIC, CallSite, Flags, Function, FunctionId, Index, Inst, Named, Notes,
    OLD_BARRIER_INTRINSIC, Op, Opcode, Param, Referent, Spelling, Symbol, Type, Value, Vendor,
};

/// The operation that a call of this declaration is, given fitting arguments.
fn operation(function: &Function, vendor: Vendor) -> Option<Op> {
    let name = &*function.symbol.name;
    let family = name.strip_prefix("llvm.")?.split('.').next()?;
    let params: Vec<_> = function.params.iter().map(|param| param.ty).collect();
    match (name, &params[..], function.result) {
        (OLD_BARRIER_INTRINSIC, [], Type::Void) | (BARRIER_INTRINSIC, [Type::I32], Type::Void) => {
            (vendor == Vendor::Nvidia).then_some(Op::Barrier)
        }
        (_, [], Type::I32) => Index::NAMES.iter().find_map(|&(index, _)| {
            Some(Op::Index(index, Axis::from_word(name.strip_prefix(&index.intrinsic_prefix(vendor)?)?)?))
        }),
        (_, params, result) => {
            let opcode = Opcode::from_name(family)?;
            let operands = match opcode.spelling() {
                Spelling::Intrinsic => params,
                Spelling::IntrinsicWithEdge => params.strip_suffix(&[Type::BOOL])?,
                _ => return None,
            };
            let fits = operands.len() == opcode.shape().arity() && operands.iter().all(|&ty| ty == result);
            (fits && result.lane().is_some() && name.matches('.').count() <= 2).then_some(Op::Math(opcode))
        }
    }
}

enum Callee<'a> {
    Asm(Op),
    Value(Value),
    Undeclared(Name<'a>),
}

impl<'a> Parser<'a> {
    pub(super) fn find_intrinsics(&mut self) {
        let vendor = self.module.vendor;
        let functions = self.module.functions.iter();
        self.intrinsics = functions.filter_map(|(id, function)| Some((id, operation(function, vendor)?))).collect();
    }

    pub(super) fn call(&mut self, tail: Option<&str>) -> Result<Inst> {
        let flags = self.flags();
        let mut site = CallSite { tail: tail.map(Into::into), convention: self.convention()?, ..CallSite::default() };
        site.result = self.value_attributes()?;
        let space = self.address_space()?;
        let mut inst = Inst { flags, ..Inst::new(Op::CallIndirect, self.result_type()?, &[]) };
        if self.tokens.eat("(") {
            let params = self.list(")", |parser| (!parser.tokens.eat("...")).then(|| parser.ty()).transpose())?;
            site.fixed = params.iter().position(Option::is_none).map(|fixed| fixed as u32);
        }
        let callee = if self.tokens.eat("asm") {
            Callee::Asm(self.asm()?)
        } else if let Some(name) = self.eat_undeclared_intrinsic() {
            Callee::Undeclared(name)
        } else {
            Callee::Value(self.operand(Type::Ptr(space))?)
        };
        self.tokens.expect("(")?;
        self.list(")", |parser| parser.argument(&mut inst, &mut site))?;
        while site.arguments.pop_if(|attributes| attributes.0.is_empty()).is_some() {}
        site.attributes = self.function_attributes()?;
        if self.tokens.kind() == Kind::OpenSquare && !self.eat_token_bundle()? {
            self.passes_through = true;
            self.tokens.skip();
        }
        if site.fixed.is_some_and(|fixed| fixed as usize > inst.args.len()) && !self.passes_through {
            return Err(self.tokens.expected("a call with at least as many arguments as its type has parameters"));
        }
        match callee {
            Callee::Asm(asm) => inst.op = asm,
            Callee::Value(callee) => self.bind(&mut inst, &mut site, callee),
            Callee::Undeclared(name) => {
                let callee = Op::Function(self.declare(name, &inst));
                let callee = self.builder.body.constant(callee, Type::PTR, &[]);
                self.bind(&mut inst, &mut site, callee);
            }
        }
        if site != CallSite::default() {
            inst.notes = Some(Arc::new(Notes { call: site, ..Notes::default() }));
        }
        Ok(self.upgrade(inst))
    }

    /// LLVM needs no declaration of an intrinsic, and a snippet from a bug report often has none.
    fn eat_undeclared_intrinsic(&mut self) -> Option<Name<'a>> {
        let is_intrinsic = self.tokens.text().starts_with("@llvm.");
        let name = is_intrinsic.then(|| self.tokens.name_at(self.tokens.position).ok())??;
        (!self.symbols.contains_key(&name)).then(|| self.tokens.take()).map(|_| name)
    }

    /// The function of this name, which is declared to fit the call unless the module has it.
    pub(super) fn declare(&mut self, name: Name<'a>, call: &Inst) -> FunctionId {
        if let Some(&Referent::Function(id)) = self.symbols.get(&name) {
            return id;
        }
        let function = Function {
            symbol: Symbol { name: (&*name).into(), span: self.tokens.span(), ..Symbol::default() },
            params: call.args.iter().map(|&arg| Param { ty: self.type_of(arg), ..Param::default() }).collect(),
            result: call.ty,
            ..Function::default()
        };
        let op = operation(&function, self.module.vendor);
        let id = self.module.functions.push(function);
        self.symbols.insert(name, Referent::Function(id));
        self.intrinsics.extend(op.map(|op| (id, op)));
        id
    }

    fn argument(&mut self, inst: &mut Inst, site: &mut CallSite) -> Result<()> {
        if matches!(self.tokens.text(), "metadata" | "...") {
            self.passes_through = true;
            while !matches!(self.tokens.text(), "," | ")") {
                self.tokens.skip();
            }
            return Ok(());
        }
        let ty = self.ty()?;
        site.arguments.push(self.value_attributes()?);
        inst.args.push(self.operand(ty)?);
        Ok(())
    }

    fn asm(&mut self) -> Result<Op> {
        let side_effect = self.tokens.eat("sideeffect");
        for word in ["alignstack", "inteldialect", "unwind"] {
            self.passes_through |= self.tokens.eat(word);
        }
        let text = self.string()?;
        self.tokens.expect(",")?;
        let asm = Asm { text, constraints: self.string()?, side_effect };
        Ok(Op::Asm(*self.asms.entry(asm).or_insert_with_key(|asm| self.module.asms.push(asm.clone()))))
    }

    fn bind(&mut self, inst: &mut Inst, site: &mut CallSite, callee: Value) {
        let id = match self.builder.body[callee].op {
            // An intrinsic has no address, so a mismatch is left for the validator to report.
            Op::Function(id) if self.has_signature(id, inst, site) || self.module.functions[id].is_intrinsic() => id,
            _ => return inst.args.push(callee),
        };
        inst.op = Op::Call(id);
        let Some(&op) = self.intrinsics.get(&id).filter(|_| self.has_signature(id, inst, site)) else { return };
        let last = inst.args.last().map(|&arg| self.builder.body[arg].op);
        let has_edge = matches!(op, Op::Math(opcode) if opcode.spelling() == Spelling::IntrinsicWithEdge);
        match last {
            Some(Op::Bits(0)) if has_edge || op == Op::Barrier => drop(inst.args.pop()),
            Some(Op::Bits(_)) if has_edge => {
                inst.args.pop();
                inst.flags |= Flags::EDGE_IS_POISON;
            }
            Some(_) if has_edge || op == Op::Barrier => return,
            _ => {}
        }
        inst.op = op;
        // The rest of the call site only repeats what the operation says.
        *site = CallSite { result: std::mem::take(&mut site.result), ..CallSite::default() };
    }

    fn has_signature(&self, id: FunctionId, inst: &Inst, site: &CallSite) -> bool {
        let function = &self.module.functions[id];
        let fixed = inst.args.iter().take(site.fixed.map_or(usize::MAX, |fixed| fixed as usize));
        function.result == inst.ty
            && function.variadic == site.fixed.is_some()
            && fixed.map(|&arg| self.type_of(arg)).eq(function.params.iter().map(|param| param.ty))
    }
}
