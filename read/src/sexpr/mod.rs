//! The reader of s-expression kernels. docs/kernel-format.md defines the format; this file reads its top level.

mod attributes;
mod calls;
mod expressions;
mod literals;
mod statements;
mod syntax;

use crate::Result;
use crate::builder::Builder;
use crate::cursor::{Cursor, Name, defined_twice, undefined};
use crate::type_table::TypeTable;
use syntax::{Kind, List, Node};
use warpsat_ir::{
    Alias, Asm, AsmId, DataLayout, Diagnostic, Function, FunctionId, Initializer, KERNEL_FORMAT_VERSION, Linkage, Map,
    Module, Named, Param, Referent, Set, Space, Span, Symbol, Target, Text, Type, Variable, VariableId, validate,
};

/// Reads an s-expression kernel of any format version up to this release's.
pub fn read(text: &str) -> Result<Module> {
    let mut parser = Parser {
        tokens: Cursor::new(text)?,
        module: Module::default(),
        types: TypeTable::default(),
        named_types: Map::default(),
        symbols: Map::default(),
        comdats: Set::default(),
        asms: Map::default(),
        builder: Builder::default(),
        frame: statements::Frame::default(),
    };
    parser.module_forms()?;
    validate(&parser.module)?;
    crate::ptx::lift_inline_asm(&mut parser.module);
    Ok(parser.module)
}

struct Parser<'a> {
    tokens: Cursor<'a, Kind>,
    module: Module,
    types: TypeTable,
    named_types: Map<Name<'a>, Type>,
    symbols: Map<Name<'a>, Referent>,
    comdats: Set<Text>,
    asms: Map<Asm, AsmId>,
    builder: Builder<'a>,
    frame: statements::Frame<'a>,
}

/// What can refer to any symbol, and so waits until all are known.
enum Pending<'a> {
    Value(VariableId, Node),
    Body { function: FunctionId, params: Vec<Node>, statements: Vec<Node>, span: Span },
    Alias(List<'a>),
}

impl<'a> Parser<'a> {
    fn module_forms(&mut self) -> Result<()> {
        self.version()?;
        let (mut target, mut pending) = (None, Vec::new());
        for node in self.siblings(0).into_iter().skip(1) {
            let mut list = self.list(node);
            let is_first = self.symbols.is_empty() && self.module.aggregates.is_empty();
            match list.head {
                "target" | "layout" if !is_first || list.head == "target" && target.is_some() => {
                    let message = format!("`{}` comes once, before all types and symbols", list.head);
                    return Err(Diagnostic::new(list.span, message, "keep one, at the top of the file"));
                }
                "target" => {
                    let [name] = list.exactly("GPU")?;
                    let gpu = self
                        .head(name)
                        .parse::<Target>()
                        .map_err(|error| Diagnostic { span: self.span(name), ..error })?;
                    self.module.vendor = target.insert(gpu).vendor();
                }
                "layout" => {
                    let [node] = list.exactly("\"TEXT\"")?;
                    let layout = DataLayout::parse(&self.string(node)?);
                    self.module.layout = layout.ok_or_else(|| self.expected(node, "a GPU's data layout"))?;
                }
                "triple" => self.module.triple = Some(self.string(list.exactly::<1>("\"TEXT\"")?[0])?),
                "module-asm" => {
                    let line = self.string(list.exactly::<1>("\"TEXT\"")?[0])?;
                    self.module.module_asm.push(line);
                }
                "flag" => {
                    let [key, value] = list.exactly("\"NAME\" NUMBER")?;
                    let flag = (self.string(key)?, self.number::<i32>(value, "a number")?.into());
                    self.module.metadata.flags.push(flag);
                }
                "type" => self.type_definition(&list)?,
                "variable" | "shared" => pending.extend(self.variable(&mut list)?),
                "kernel" | "function" | "declare" => pending.extend(self.function(&mut list)?),
                "alias" => {
                    pending.push(Pending::Alias(list));
                    continue;
                }
                _ => {
                    return Err(
                        self.expected(node, "a form such as `(kernel ...)`, `(function ...)` or `(shared ...)`")
                    );
                }
            }
            self.finish(&list)?;
        }
        pending.sort_by_key(|work| !matches!(work, Pending::Alias(_)));
        pending.into_iter().try_for_each(|work| self.complete(work))?;
        target.inspect(|target| self.module.retarget(target));
        Ok(())
    }

    fn version(&mut self) -> Result<()> {
        let header = self.plain_list(0)?;
        if header.head != "warpsat" {
            let help = format!("start the file with `(warpsat {KERNEL_FORMAT_VERSION})`");
            return Err(Diagnostic::new(header.span, "the format version is missing", help));
        }
        let version =
            self.number::<std::num::NonZeroU32>(header.leading::<1>("VERSION")?.0[0], "a version, such as 1")?;
        if version.get() > KERNEL_FORMAT_VERSION {
            let message =
                format!("this file has format version {version}; this release reads up to {KERNEL_FORMAT_VERSION}");
            return Err(Diagnostic::new(header.span, message, "update warpsat"));
        }
        header.exactly::<1>("VERSION").map(drop)
    }

    fn complete(&mut self, work: Pending<'a>) -> Result<()> {
        match work {
            Pending::Value(id, node) => {
                self.module.variables[id].initializer = Some(self.initializer(node, self.module.variables[id].ty)?);
            }
            Pending::Body { function, params, statements, span } => self.body(function, &params, &statements, span)?,
            Pending::Alias(mut list) => {
                let [name, target] = list.exactly("@NAME @TARGET")?;
                let of = self.referent(target)?;
                let symbol = self.symbol(&mut list, name, of)?;
                if symbol.linkage.is_replaceable() {
                    return Err(Diagnostic::new(list.span, "an alias cannot be replaceable", "remove its linkage"));
                }
                self.module.aliases.push(Alias { symbol, of });
                self.finish(&list)?;
            }
        }
        Ok(())
    }

    fn referent(&mut self, node: Node) -> Result<Referent> {
        let name = self.name(node, Kind::Global)?;
        self.symbols.get(&name).copied().ok_or_else(|| undefined(self.span(node), self.head(node)))
    }

    /// Defines the name, and takes the options that all symbols have.
    fn symbol(&mut self, list: &mut List<'a>, node: Node, referent: Referent) -> Result<Symbol> {
        let (name, span) = (self.name(node, Kind::Global)?, self.span(node));
        if self.symbols.insert(name.clone(), referent).is_some() {
            return Err(defined_twice(span, self.head(node)));
        }
        let mut symbol = Symbol { name: name.into(), span, ..Symbol::default() };
        symbol.linkage = self.flag_with(list, Linkage::from_word).unwrap_or_default();
        symbol.qualifiers =
            Symbol::QUALIFIERS.iter().filter(|word| self.flag(list, word)).map(|&word| word.into()).collect();
        symbol.unnamed_address =
            Symbol::UNNAMED_ADDRESSES.iter().find(|word| self.flag(list, word)).map(|&word| word.into());
        symbol.section = self.setting(list, "section", Self::string)?;
        if let Some(option) = self.option(list, "comdat") {
            let [name, selection] = option.exactly("\"NAME\" SELECTION")?;
            let (name, selection) = (self.string(name)?, self.llvm_word(selection)?);
            if self.comdats.insert(name.clone()) {
                self.module.comdats.push((name.clone(), selection));
            }
            symbol.comdat = Some(name);
        }
        Ok(symbol)
    }

    fn variable(&mut self, list: &mut List<'a>) -> Result<Option<Pending<'a>>> {
        let is_shared = list.head == "shared";
        let ([name, ty], value) =
            if is_shared { (list.exactly("@NAME TYPE")?, None) } else { list.optional("@NAME TYPE [VALUE]")? };
        let id = self.module.variables.next_key();
        let symbol = self.symbol(list, name, Referent::Variable(id))?;
        let mut variable = Variable { symbol, ty: self.ty(ty)?, space: Space::SHARED, ..Variable::default() };
        variable.align = self.setting(list, "align", Self::alignment)?;
        if !is_shared {
            variable.space = self.setting(list, "space", Self::space)?.unwrap_or(Space::GLOBAL);
            variable.constant = self.flag(list, "constant");
            variable.externally_initialized = self.flag(list, "externally_initialized");
            variable.attributes = self.attributes(list)?;
        } else if self.module.size(variable.ty) > 0 {
            (variable.symbol.linkage, variable.initializer) = (Linkage::Internal, Some(Initializer::Undef));
        }
        self.module.variables.push(variable);
        Ok(value.map(|value| Pending::Value(id, value)))
    }

    fn function(&mut self, list: &mut List<'a>) -> Result<Option<Pending<'a>>> {
        let (name, params, result, statements) = match list.head {
            "kernel" => list.leading("@NAME (PARAMETERS) STATEMENTS").map(|([n, p], body)| (n, p, None, Some(body)))?,
            "declare" => list.exactly("@NAME (PARAMETERS) RESULT").map(|[n, p, r]| (n, p, Some(r), None))?,
            _ => list
                .leading("@NAME (PARAMETERS) RESULT STATEMENTS")
                .map(|([n, p, r], body)| (n, p, Some(r), Some(body)))?,
        };
        let id = self.module.functions.next_key();
        let mut function = Function { symbol: self.symbol(list, name, Referent::Function(id))?, ..Function::default() };
        function.kernel = list.head == "kernel" || statements.is_none() && self.flag(list, "kernel");
        function.variadic = self.flag(list, "variadic");
        function.result = result.map(|node| self.result_type(node)).transpose()?.unwrap_or_default();
        function.convention = self.setting(list, "convention", Self::llvm_word)?;
        function.align = self.setting(list, "align", Self::alignment)?;
        function.result_attributes = self.result_attributes(list)?;
        function.attributes = self.code_attributes(list, !function.is_intrinsic())?;
        let mut names = Vec::new();
        for node in self.children(params, "a list of parameters")? {
            let mut param = self.list(node);
            if self.tokens.kind_at(node + 1) != Kind::Local || param.items.len() != 1 {
                return Err(self.expected(node, "a parameter, as in `((%count i32) (%data ptr))`"));
            }
            function.params.push(Param { ty: self.ty(param.items[0])?, attributes: self.attributes(&mut param)? });
            names.push(node + 1);
        }
        self.module.functions.push(function);
        let span = Span { start: list.span.end - 1, ..list.span };
        Ok(statements.map(|statements| Pending::Body { function: id, params: names, statements, span }))
    }
}
