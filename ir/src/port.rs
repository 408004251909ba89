//! Moving a module to another vendor's GPU, or to another AMD GPU, if nothing in it belongs to the first.

use crate::effects::EffectTable;
use crate::*;

const SHARED_SPACES: [Space; 5] = [Space::GENERIC, Space::GLOBAL, Space::SHARED, Space::CONSTANT, Space::LOCAL];

/// Whether the vendors differ in the type's size or alignment, or in its null.
fn differs(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Ptr(Space::SHARED | Space::LOCAL)))
}

impl Module {
    /// Makes this a module for `target`. One that was built for another vendor or another AMD GPU moves only if it
    /// has nothing but operations that all GPUs have; an error names the first that is not.
    pub fn move_to(&mut self, target: &Target) -> Result<(), Diagnostic> {
        if let Err(refusal) = Target::choose(self, Some(target)) {
            if let Some((span, tie)) = self.tie() {
                let help = format!("leave out --target, or compile the source for {target}");
                return Err(Diagnostic::new(span, format!("{}: it has {tie}", refusal.message), help));
            }
            *self = self.without_listing()?.into_owned();
            self.port(target.vendor());
        }
        self.retarget(target);
        Ok(())
    }

    /// Something that has its meaning only on the GPU that the module was built for.
    fn tie(&self) -> Option<(Span, String)> {
        let is_laid_out_differently = |&ty: &Type| differs(ty) || matches!(ty, Type::Int(65..));
        let has_such_part = |aggregate: &Aggregate| match aggregate {
            Aggregate::Array { element, .. } => is_laid_out_differently(element),
            Aggregate::Struct { fields, .. } => fields.iter().any(is_laid_out_differently),
            Aggregate::Opaque(_) => false,
        };
        if !self.module_asm.is_empty() {
            return Some((Span::default(), "module asm".into()));
        }
        if self.aggregates.values().any(has_such_part) || self.pointer_bits(Space::GENERIC) != 64 {
            return Some((Span::default(), "a type whose layout depends on the GPU".into()));
        }
        let is_tied = |variable: &&Variable| {
            let is_placed = SHARED_SPACES[1..].contains(&variable.space) || variable.symbol.name.starts_with("llvm.");
            variable.initializer.is_some() && (differs(variable.ty) || !is_placed)
        };
        if let Some(variable) = self.variables.values().find(is_tied) {
            return Some((
                variable.symbol.span,
                format!("the variable `{}`, whose place or layout depends on the GPU", variable.symbol.name),
            ));
        }
        let effects = EffectTable::new(self);
        self.functions.values().find_map(|function| {
            let body = function.body.as_ref()?;
            if function.kernel && function.params.iter().any(|param| differs(param.ty) || param.attributes.has("byref"))
            {
                return Some((function.symbol.span, "a kernel parameter that only its own GPU can pass".into()));
            }
            body.insts().find_map(|(_, value)| Some((body[value].span, self.tie_of(&effects, body, &body[value])?)))
        })
    }

    fn tie_of(&self, effects: &EffectTable, body: &Body, inst: &Inst) -> Option<String> {
        let operands = || inst.args.iter().map(|&arg| &body[arg]);
        let is_foreign = |ty: Type| matches!(ty.lane(), Some(Scalar::Ptr(space)) if !SHARED_SPACES.contains(&space));
        let is_null =
            |operand: &Inst| differs(operand.ty) && matches!(operand.op, Op::Bits(_) | Op::Zeros | Op::Composite);
        let stores_pointer =
            inst.op.access().is_some() && operands().skip(1).chain([inst]).any(|value| differs(value.ty));
        Some(match inst.op {
            Op::Call(callee) => {
                let (function, name) = (&self.functions[callee], &self.functions[callee].symbol.name);
                let is_own =
                    name.starts_with("llvm.nvvm.") || name.starts_with("llvm.amdgcn.") || !function.is_intrinsic();
                (is_own && function.body.is_none()).then(|| format!("a call of `{name}`"))?
            }
            Op::Asm(_) => "inline asm".into(),
            Op::Opaque(_) if !effects.of_op(inst.op).hint => "an instruction that warpsat does not know".into(),
            _ if operands().chain([inst]).any(|value| is_foreign(value.ty)) => {
                "an address space that not every GPU has".into()
            }
            _ if stores_pointer || operands().any(is_null) => "a pointer whose bits depend on the GPU".into(),
            Op::Fence(sync) if sync.scope == Scope::Cluster => "the scope of a cluster".into(),
            _ => inst
                .op
                .access()
                .filter(|access| access.sync.scope == Scope::Cluster)
                .map(|_| "the scope of a cluster".into())?,
        })
    }

    fn port(&mut self, vendor: Vendor) {
        if vendor != self.vendor {
            (self.vendor, self.triple, self.layout.text) = (vendor, None, None);
            self.layout.pointer_bits.clear();
        }
        // From LLVM 23 on, such a triple names the GPU.
        self.triple.take_if(|triple| triple.starts_with("amdgpu"));
        let is_lifetime: Set<FunctionId> =
            self.functions.iter().filter(|f| f.1.symbol.name.starts_with("llvm.lifetime.")).map(|f| f.0).collect();
        for id in self.functions.keys() {
            let mut function = std::mem::take(&mut self.functions[id]);
            let sizes = ["nvvm.reqntid", "nvvm.maxntid"]
                .iter()
                .find_map(|name| function.attributes.text(name)?.parse::<BlockShape>().ok());
            function.attributes.0.retain(|attribute| {
                !["nvvm.", "amdgpu-", "target-"].iter().any(|own| attribute.name().starts_with(own))
            });
            if let Some(shape) = sizes.filter(|_| vendor == Vendor::Amd) {
                let bounds = format!("1,{}", shape.sizes().iter().product::<u32>());
                function.attributes.set(Attribute::Quoted("amdgpu-flat-work-group-size".into(), Some(bounds.into())));
            }
            if let Some(body) = &mut function.body {
                // They must name a slot itself, and would get a cast of one.
                let markers: Set<Value> = body
                    .insts()
                    .map(|entry| entry.1)
                    .filter(|&v| matches!(body[v].op, Op::Call(callee) if is_lifetime.contains(&callee)))
                    .collect();
                body.retain(|value| !markers.contains(&value));
                if function.kernel && vendor == Vendor::Amd {
                    self.pass_by_reference(&mut function.params, body);
                }
                move_slots(body, Type::Ptr(Space::of_stack(vendor)));
            }
            self.functions[id] = function;
        }
    }

    /// An AMD kernel gets a pointer to its struct among the arguments, and has to make its own copy.
    fn pass_by_reference(&self, params: &mut [Param], body: &mut Body) {
        for (index, param) in params.iter_mut().enumerate() {
            let Some(ty) = param.attributes.ty("byval") else { continue };
            let align = param.attributes.number("align").and_then(Align::new).unwrap_or(self.align(ty));
            let (copy, access) = (body.params[index], Access::plain(align));
            let stated = Attribute::Word("align".into(), Some(align.bytes().to_string().into()));
            *param = Param {
                ty: Type::Ptr(Space::CONSTANT),
                attributes: Attributes(vec![Attribute::Typed("byref".into(), ty), stated]),
            };
            body.params[index] = body.values.push(Inst { ty: param.ty, name: None, ..body[copy].clone() });
            body[copy].op = Op::Alloca { ty, align };
            let value = body.values.push(Inst::new(Op::Load(access), ty, &[body.params[index]]));
            let (store, entry) =
                (body.values.push(Inst::new(Op::Store(access), Type::Void, &[copy, value])), body.entry());
            body[entry].insts.splice(..0, [copy, value, store]);
        }
    }
}

/// Gives each alloca this type, and its users a cast of it.
fn move_slots(body: &mut Body, ty: Type) {
    for block in body.order.clone() {
        for value in std::mem::take(&mut body[block].insts) {
            if matches!(body[value].op, Op::Alloca { .. }) && body[value].ty != ty {
                let slot = body.push(block, Inst { ty, ..body[value].clone() });
                body[value] = Inst::new(Opcode::SpaceCast, body[value].ty, &[slot]).at(&body[slot]);
            }
            body[block].insts.push(value);
        }
    }
}
