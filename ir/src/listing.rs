//! The PTX text that a module was read from. The PTX emitter copies it, and replaces only the bodies of functions, so
//! whatever the IR does not model still reaches the output.

use crate::effects::{EffectTable, Effects};
use crate::{
    Attribute, Attributes, Body, Diagnostic, FunctionId, Inst, Map, Module, Op, Opcode, Span, Target, Text, Value,
};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub text: Text,
    /// The number of `.version`, without the dot, and its place.
    pub version: (u32, Span),
    /// The GPU to name in `.target`, and the place of the name that is there.
    pub target: (Text, Span),
    /// The names that `.file` directives have numbered.
    pub files: Map<u32, Text>,
    pub definitions: Map<FunctionId, Definition>,
    /// The `.section`s that describe the bodies as they were written.
    pub debug_sections: Vec<Span>,
    /// Something outside the bodies that the IR has no form for.
    pub unmodelled: Option<Span>,
    /// Why no body may change, whatever the target.
    pub frozen: Option<&'static str>,
}

/// A function with a body in the text.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    /// With the braces.
    pub body: Span,
    /// The names that its heading gives them.
    pub params: Vec<Text>,
    pub result: Option<Text>,
    /// The function's attributes as they were read, and the directives for block sizes and registers among them.
    pub attributes: Attributes,
    pub launch_bounds: Vec<Span>,
    /// The variables that the body declares, but for those on the stack.
    pub declarations: Vec<Span>,
    /// What kept the reader from giving the function a body in the IR.
    pub unread: Option<Diagnostic>,
    /// Whether the text is as good as what the optimizer made of it.
    pub is_unimproved: bool,
}

impl Listing {
    /// A part of the text, with plain line ends.
    pub fn part(&self, span: Span) -> String {
        self.text[span.start as usize..span.end as usize].replace("\r\n", "\n")
    }

    /// Why all bodies stay as they are written, if they do.
    pub fn why_frozen(&self) -> Option<&'static str> {
        // The driver compiles such code for warps that run in lockstep, which a newer `.target` would end.
        let too_old = "it is for a GPU before sm_70; pass --target to optimize it for a later one";
        self.frozen.or(Target::is_too_old(&self.target.0).then_some(too_old))
    }
}

impl Module {
    /// The module as one that needs no listing, for the formats that cannot copy PTX.
    pub fn without_listing(&self) -> Result<Cow<'_, Self>, Diagnostic> {
        let Some(listing) = &self.listing else { return Ok(Cow::Borrowed(self)) };
        let unread = listing.definitions.values().filter_map(|definition| Some(definition.unread.as_ref()?.span));
        if let Some(span) = unread.chain(listing.unmodelled).min_by_key(|span| span.start) {
            return Err(Diagnostic::new(span, "only PTX output can keep this", "write PTX, with `--emit ptx`"));
        }
        let (effects, mut module) = (EffectTable::new(self), Self { listing: None, ..self.clone() });
        // LLVM knows what an asm does from its flags alone.
        for (id, asm) in &mut module.asms {
            let effects = effects.of_op(Op::Asm(id));
            asm.side_effect = Effects { per_thread: false, ..effects } != Effects::PURE;
            if effects.touches_memory() {
                let comma = if asm.constraints.is_empty() { "" } else { "," };
                asm.constraints = format!("{}{comma}~{{memory}}", asm.constraints).into();
            }
        }
        let convergent = Attribute::Word("convergent".into(), None);
        for function in module.functions.values_mut() {
            if !function.is_intrinsic() {
                function.attributes.set(convergent.clone());
            }
            function.body.iter_mut().for_each(make_divisions_safe);
            for inst in function.body.iter_mut().flat_map(|body| body.values.values_mut()) {
                inst.location = None;
                if matches!(inst.op, Op::Asm(_) | Op::CallIndirect) && effects.of_op(inst.op).is_convergent() {
                    Arc::make_mut(inst.notes.get_or_insert_default()).call.attributes.set(convergent.clone());
                }
            }
        }
        Ok(Cow::Owned(module))
    }
}

/// A division that gives any value in PTX would be undefined behaviour. It divides by one instead.
fn make_divisions_safe(body: &mut Body) {
    use Opcode::*;
    for block in body.order.clone() {
        for value in std::mem::take(&mut body[block].insts) {
            if let (Op::Math(opcode), &[dividend, divisor]) = (body[value].op, &body[value].args[..])
                && opcode.may_fault()
                && body.signed(divisor).is_none_or(|divisor| matches!(divisor, 0 | -1))
            {
                let (site, ty) = (body[value].clone(), body[value].ty);
                let smallest = 1 << (ty.word_bits().unwrap_or(64) - 1);
                let [zero, one, minus_one, smallest] = [0, 1, -1, smallest].map(|number| body.int(ty, number));
                let mut add = |opcode: Opcode, args: &[Value]| {
                    let ty = opcode.shape().result(body[args[1]].ty);
                    body.push(block, Inst::new(opcode, ty, args).at(&site))
                };
                let mut fails = add(Eq, &[divisor, zero]);
                if matches!(opcode, SDiv | SRem) {
                    let overflows = [add(Eq, &[dividend, smallest]), add(Eq, &[divisor, minus_one])];
                    let overflows = add(And, &overflows);
                    fails = add(Or, &[fails, overflows]);
                }
                let safe = add(Select, &[fails, one, divisor]);
                body[value].args[1] = safe;
            }
            body[block].insts.push(value);
        }
    }
}
