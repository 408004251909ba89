//! Calls, intrinsics and inline assembly.

use super::Parser;
use super::syntax::{Kind, List, Node};
use crate::Result;
use std::sync::Arc;
use warpsat_ir::{
    Asm, Attributes, CallSite, Function, FunctionId, Inst, Notes, Op, Param, Referent, Symbol, Type, Value,
};

impl<'a> Parser<'a> {
    pub(super) fn call(&mut self, list: &mut List<'a>) -> Result<Inst> {
        let mut site =
            CallSite { convention: self.setting(list, "convention", Self::llvm_word)?, ..CallSite::default() };
        let mut inst = match list.head {
            "call" => {
                let ([callee], arguments) = list.leading("@FUNCTION ARGUMENTS")?;
                let Referent::Function(id) = self.referent(callee)? else {
                    return Err(self.expected(callee, "a function"));
                };
                let function = &self.module.functions[id];
                let (result, params): (_, Vec<_>) =
                    (function.result, function.params.iter().map(|param| param.ty).collect());
                site.convention = site.convention.or(function.convention.clone());
                site.fixed = function.variadic.then_some(params.len() as u32);
                Inst::new(Op::Call(id), result, &self.arguments(&arguments, &params)?)
            }
            "intrinsic" => {
                let ([result, name], arguments) = list.leading("RESULT @llvm.NAME ARGUMENTS")?;
                let (result, args) = (self.result_type(result)?, self.arguments(&arguments, &[])?);
                Inst::new(Op::Call(self.intrinsic(name, result, &args)?), result, &args)
            }
            "call-indirect" => {
                let ([result, callee], arguments) = list.leading("RESULT POINTER ARGUMENTS")?;
                let (result, callee) = (self.result_type(result)?, self.operand(callee, None)?);
                site.fixed = self.setting(list, "fixed", |parser, node| parser.position(node, arguments.len() + 1))?;
                Inst::new(Op::CallIndirect, result, &[self.arguments(&arguments, &[])?, vec![callee]].concat())
            }
            _ => {
                let ([result, text, constraints], inputs) = list.leading("RESULT \"TEXT\" \"CONSTRAINTS\" INPUTS")?;
                let side_effect = self.flag(list, "sideeffect");
                let asm = Asm { text: self.string(text)?, constraints: self.string(constraints)?, side_effect };
                let id = *self.asms.entry(asm).or_insert_with_key(|asm| self.module.asms.push(asm.clone()));
                Inst::new(Op::Asm(id), self.result_type(result)?, &self.arguments(&inputs, &[])?)
            }
        };
        let count = inst.args.len() - usize::from(inst.op == Op::CallIndirect);
        for (_, node) in list.options.extract_if(.., |option| option.0 == "argument").collect::<Vec<_>>() {
            let mut option = self.list(node);
            let index = self.position(option.exactly::<1>("POSITION ATTRIBUTES")?[0], count)? as usize;
            site.arguments.resize(site.arguments.len().max(index + 1), Attributes::default());
            site.arguments[index] = self.attributes(&mut option)?;
        }
        if let Op::Call(id) = inst.op {
            self.inherit_passing(&mut site, id);
        }
        site.result = self.result_attributes(list)?;
        site.attributes = self.code_attributes(list, !matches!(inst.op, Op::Call(_)))?;
        inst.notes = (site != CallSite::default()).then(|| Arc::new(Notes { call: site, ..Notes::default() }));
        Ok(inst)
    }

    /// A struct that the callee takes by value has to be marked at the call too.
    fn inherit_passing(&self, site: &mut CallSite, callee: FunctionId) {
        for (index, param) in self.module.functions[callee].params.iter().enumerate() {
            if param.attributes.has("byval") && !site.arguments.get(index).is_some_and(|own| own.has("byval")) {
                site.arguments.resize(site.arguments.len().max(index + 1), Attributes::default());
                let passing =
                    param.attributes.0.iter().filter(|attribute| matches!(attribute.name(), "byval" | "align"));
                passing.for_each(|attribute| site.arguments[index].set(attribute.clone()));
            }
        }
    }

    fn position(&mut self, node: Node, limit: usize) -> Result<u32> {
        self.atom(node, &format!("a number below {limit}"), |text| {
            text.parse().ok().filter(|&n: &u32| (n as usize) < limit)
        })
    }

    /// The first of them have the types `params`.
    fn arguments(&mut self, nodes: &[Node], params: &[Type]) -> Result<Vec<Value>> {
        let argument = |(index, &node): (usize, &Node)| match params.get(index) {
            Some(&ty) => self.typed(node, ty),
            None => self.operand(node, None),
        };
        nodes.iter().enumerate().map(argument).collect()
    }

    /// Its first use declares an intrinsic.
    fn intrinsic(&mut self, node: Node, result: Type, args: &[Value]) -> Result<FunctionId> {
        let name = self.name(node, Kind::Global)?;
        let symbol = Symbol { name: name.as_ref().into(), span: self.span(node), ..Symbol::default() };
        let params = args.iter().map(|&arg| Param { ty: self.type_of(arg), ..Param::default() }).collect();
        let function = Function { symbol, params, result, ..Function::default() };
        let is_intrinsic = function.is_intrinsic();
        match *self.symbols.entry(name).or_insert_with(|| Referent::Function(self.module.functions.push(function))) {
            Referent::Function(id) if is_intrinsic => Ok(id),
            _ => Err(self.expected(node, "a name that starts with `@llvm.`")),
        }
    }
}
