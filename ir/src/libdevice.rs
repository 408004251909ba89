//! libdevice, NVIDIA's library of mathematics: linking it, and answering its questions about the compilation.

use crate::*;

const PRECISE_SQRT: &str = "nvvm-reflect-prec-sqrt";

impl Module {
    /// The `__nv_*` functions that the module declares and does not define.
    pub fn missing_from_libdevice(&self) -> impl Iterator<Item = &Symbol> {
        let missing = self.functions.values().filter(|function| function.body.is_none());
        missing.map(|function| &function.symbol).filter(|symbol| symbol.name.starts_with("__nv_"))
    }

    /// Gives the module an internal copy of each `__nv_*` function that it lacks, and of all that those use.
    /// A declaration stays if `library` has no function of its name and type.
    pub fn link_libdevice(&mut self, library: &Module) {
        // Only a flag can ask for approximate roots.
        if self.flag(PRECISE_SQRT).is_none() {
            self.metadata.flags.push((PRECISE_SQRT.into(), 1));
        }
        let wanted: Set<Text> = self.missing_from_libdevice().map(|symbol| symbol.name.clone()).collect();
        let mut linker = Linker::new(self, library);
        for (id, function) in library.functions.iter().filter(|entry| wanted.contains(&entry.1.symbol.name)) {
            if linker.declaration(function).is_some() {
                linker.import(Referent::Function(id));
            }
        }
    }

    /// What `__nvvm_reflect` gives for this argument, if that is known. `sm` is the 90 of `sm_90`.
    pub fn reflect(&self, body: &Body, mut question: Value, sm: Option<u32>) -> Option<i64> {
        // Older producers make the string's address generic with an intrinsic.
        while let (Op::Math(Opcode::SpaceCast | Opcode::Bitcast) | Op::Call(_), &[inner])
        | (Op::PtrAdd { .. }, &[inner, _]) = (body[question].op, &body[question].args[..])
        {
            question = inner;
        }
        let Op::Variable(id) = body[question].op else { return None };
        let Some(Initializer::Bytes(question)) = &self.variables[id].initializer else { return None };
        Some(match question.strip_suffix(b"\0").unwrap_or(question) {
            b"__CUDA_ARCH" => i64::from(sm?) * 10,
            b"__CUDA_FTZ" => self.flag("nvvm-reflect-ftz").unwrap_or(0),
            b"__CUDA_PREC_SQRT" => self.flag(PRECISE_SQRT).unwrap_or(0),
            _ => 0,
        })
    }

    fn flag(&self, name: &str) -> Option<i64> {
        self.metadata.flags.iter().find(|flag| &*flag.0 == name).map(|flag| flag.1)
    }
}

struct Linker<'a> {
    module: &'a mut Module,
    library: &'a Module,
    names: Map<Text, Referent>,
    /// By the name in the library.
    imported: Map<&'a str, Referent>,
    /// The GPU and the float modes of the module's own code. A callee with others would not be inlined.
    modes: Vec<Attribute>,
    /// Where errors in the copies point: at the declaration that asked for them.
    span: Span,
}

impl<'a> Linker<'a> {
    fn new(module: &'a mut Module, library: &'a Module) -> Self {
        let all =
            module.functions.keys().map(Referent::Function).chain(module.variables.keys().map(Referent::Variable));
        let names = all.map(|referent| (module.symbol(referent).name.clone(), referent)).collect();
        let defined = module.functions.values().filter(|function| function.body.is_some());
        let own = defined.min_by_key(|function| !function.kernel).into_iter().flat_map(|first| &first.attributes.0);
        let is_mode =
            |attribute: &&Attribute| matches!(attribute, Attribute::Quoted(key, _) if !key.starts_with("nvvm."));
        let modes = own.filter(is_mode).cloned().collect();
        Self { module, library, names, imported: Map::default(), modes, span: Span::default() }
    }

    /// The module's declaration of this function of the library.
    fn declaration(&mut self, function: &Function) -> Option<FunctionId> {
        let &Referent::Function(id) = self.names.get(&function.symbol.name)? else { return None };
        let signature = |function: &Function| -> Vec<Type> {
            function.params.iter().map(|param| param.ty).chain([function.result]).collect()
        };
        let wanted: Vec<Type> = signature(function).into_iter().map(|ty| self.ty(ty)).collect();
        let own = &self.module.functions[id];
        (own.body.is_none() && signature(own) == wanted).then_some(id)
    }

    fn ty(&mut self, ty: Type) -> Type {
        let Type::Aggregate(id) = ty else { return ty };
        let aggregate = match &self.library.aggregates[id] {
            &Aggregate::Array { element, length } => Aggregate::Array { element: self.ty(element), length },
            Aggregate::Struct { fields, packed, .. } => Aggregate::Struct {
                name: None,
                fields: fields.iter().map(|&ty| self.ty(ty)).collect(),
                packed: *packed,
            },
            opaque @ Aggregate::Opaque(_) => opaque.clone(),
        };
        let known = self.module.aggregates.iter().find(|known| *known.1 == aggregate).map(|known| known.0);
        known.map_or_else(|| self.module.add_aggregate(aggregate), Type::Aggregate)
    }

    fn import(&mut self, original: Referent) -> Referent {
        let library = self.library;
        if let Some(&copy) = self.imported.get(&*library.symbol(original).name) {
            return copy;
        }
        match original {
            Referent::Function(id) => Referent::Function(self.function(&library.functions[id])),
            Referent::Variable(id) => {
                let original = &library.variables[id];
                let symbol = self.symbol(&original.symbol, original.initializer.is_some());
                let copy = Variable { symbol, ty: self.ty(original.ty), ..original.clone() };
                let copy = Referent::Variable(self.module.variables.push(copy));
                self.record(&original.symbol, copy);
                copy
            }
        }
    }

    /// A symbol with a name that is still free.
    fn symbol(&self, original: &Symbol, is_defined: bool) -> Symbol {
        let mut name = original.name.clone();
        while self.names.contains_key(&name) {
            name = format!("{name}_").into();
        }
        let linkage = if is_defined { Linkage::Internal } else { Linkage::External };
        Symbol { name, linkage, span: self.span, ..Symbol::default() }
    }

    fn record(&mut self, original: &'a Symbol, copy: Referent) {
        self.names.insert(self.module.symbol(copy).name.clone(), copy);
        self.imported.insert(&original.name, copy);
    }

    fn function(&mut self, original: &'a Function) -> FunctionId {
        let declared = self.declaration(original);
        if let Some(id) = declared {
            if original.body.is_none() {
                return id;
            }
            self.span = self.module.functions[id].symbol.span;
            self.names.remove(&original.symbol.name);
        }
        let mut copy = Function { symbol: self.symbol(&original.symbol, original.body.is_some()), ..original.clone() };
        copy.result = self.ty(copy.result);
        copy.params.iter_mut().for_each(|param| param.ty = self.ty(param.ty));
        let body = copy.body.take();
        let id = declared.unwrap_or_else(|| self.module.functions.push(Function::default()));
        self.module.functions[id] = copy;
        self.record(&original.symbol, Referent::Function(id));
        if let Some(mut body) = body {
            body.rewrite(|inst| self.adopt(inst));
            self.answer_reflections(&mut body);
            let copy = &mut self.module.functions[id];
            copy.attributes.0.retain(|attribute| matches!(attribute, Attribute::Word(..)));
            copy.attributes.0.extend_from_slice(&self.modes);
            copy.body = Some(body);
        }
        id
    }

    fn asm(&mut self, original: AsmId) -> AsmId {
        let (library, id) = (self.library, intern(&mut self.module.asms, &self.library.asms[original]));
        for ((_, types), body) in library.asm_bodies.iter().filter(|lifted| lifted.0.0 == original) {
            let (types, mut body) = (types.iter().map(|&ty| self.ty(ty)).collect(), body.clone());
            body.rewrite(|inst| self.adopt(inst));
            self.module.asm_bodies.insert((id, types), body);
        }
        id
    }

    fn adopt(&mut self, inst: &mut Inst) {
        inst.op = match inst.op {
            Op::Variable(id) => self.import(Referent::Variable(id)).into(),
            Op::Function(id) => self.import(Referent::Function(id)).into(),
            Op::Call(id) => match self.import(Referent::Function(id)) {
                Referent::Function(callee) => Op::Call(callee),
                Referent::Variable(_) => unreachable!("a function is imported as one"),
            },
            Op::Alloca { ty, align } => Op::Alloca { ty: self.ty(ty), align },
            Op::Asm(id) => Op::Asm(self.asm(id)),
            Op::Opaque(id) => Op::Opaque(intern(&mut self.module.templates, &self.library.templates[id])),
            Op::Debug(id) => Op::Debug(intern(&mut self.module.templates, &self.library.templates[id])),
            op => op,
        };
        (inst.ty, inst.location, inst.span) = (self.ty(inst.ty), None, self.span);
        if let Some(notes) = &mut inst.notes {
            std::sync::Arc::make_mut(notes).attachments.clear();
        }
    }

    fn answer_reflections(&self, body: &mut Body) {
        let mut answers = Replacements::default();
        for (_, call) in body.insts().collect::<Vec<_>>() {
            if let (Op::Call(id), &[question]) = (body[call].op, &body[call].args[..])
                && &*self.module.functions[id].symbol.name == "__nvvm_reflect"
                && let Some(answer) = self.module.reflect(body, question, None)
            {
                answers.insert(call, body.int(body[call].ty, answer));
            }
        }
        body.replace(&answers);
    }
}

fn intern<K: cranelift_entity::EntityRef, V: Clone + PartialEq>(
    table: &mut cranelift_entity::PrimaryMap<K, V>,
    value: &V,
) -> K {
    let known = table.iter().find(|known| known.1 == value).map(|known| known.0);
    known.unwrap_or_else(|| table.push(value.clone()))
}
