//! Variables, aliases, comdats and the headers of functions.

use super::{Kind, Parser, PendingBody, unsupported};
use crate::cursor::{defined_twice, undefined};
use crate::{Result, numbers};
use warpsat_ir::{Alias, Align, Function, Linkage, Named, Param, Referent, Set, Space, Symbol, Text, Variable};

impl<'a> Parser<'a> {
    pub(super) fn alignment(&mut self) -> Result<Align> {
        self.tokens.expect_with(numbers::AN_ALIGNMENT, numbers::alignment)
    }

    /// The linkage if one is written, and the symbol so far.
    fn linkage(&mut self) -> (Option<Linkage>, Symbol) {
        let linkage = self.tokens.eat_with(Linkage::from_word);
        let mut symbol = Symbol { linkage: linkage.unwrap_or_default(), ..Symbol::default() };
        while Symbol::QUALIFIERS.contains(&self.tokens.text()) {
            symbol.qualifiers.push(self.tokens.take().into());
        }
        (linkage, symbol)
    }

    fn unnamed_address(&mut self) -> Option<Text> {
        self.tokens.eat_with(|word| Symbol::UNNAMED_ADDRESSES.contains(&word).then(|| word.into()))
    }

    /// Takes a section, a comdat or an alignment, if one comes next.
    fn placement(&mut self, symbol: &mut Symbol, align: &mut Option<Align>) -> Result<bool> {
        if self.tokens.eat("section") {
            symbol.section = Some(self.string()?);
        } else if self.tokens.eat("align") {
            *align = Some(self.alignment()?);
        } else if self.tokens.eat("comdat") {
            symbol.comdat = Some(symbol.name.clone());
            if self.tokens.eat("(") {
                symbol.comdat = Some(self.tokens.name(Kind::Comdat, "a comdat's name")?.into());
                self.tokens.expect(")")?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn comdat(&mut self) -> Result<()> {
        let name = self.tokens.name(Kind::Comdat, "a comdat's name")?;
        self.tokens.expect("=")?;
        self.tokens.expect("comdat")?;
        let selection = self.tokens.expect_kind(Kind::Word, "a selection kind, such as `any`")?;
        self.module.comdats.push((name.into(), selection.into()));
        Ok(())
    }

    pub(super) fn check_comdats(&self) -> Result<()> {
        let known: Set<&Text> = self.module.comdats.iter().map(|comdat| &comdat.0).collect();
        let variables = self.module.variables.values().map(|variable| &variable.symbol);
        for symbol in variables.chain(self.module.functions.values().map(|function| &function.symbol)) {
            if let Some(name) = symbol.comdat.as_ref().filter(|name| !known.contains(name)) {
                return Err(undefined(symbol.span, &format!("${name}")));
            }
        }
        Ok(())
    }

    /// Whether the words from this position on make an alias.
    pub(super) fn is_alias(&self, position: usize) -> bool {
        let words = (position..position + 8).take_while(|&position| self.tokens.kind_at(position) == Kind::Word);
        words.map(|position| self.tokens.text_at(position)).any(|word| word == "alias")
    }

    /// Makes an alias's name stand for its target.
    pub(super) fn index_alias(&mut self, at: usize) -> Result<()> {
        let target = self.alias_target(at)?;
        match self.symbols.insert(self.tokens.name_at(at)?, self.referent_at(target)?) {
            Some(_) => Err(defined_twice(self.tokens.span_at(at), self.tokens.text_at(at))),
            None => Ok(()),
        }
    }

    /// The position of the name that an alias stands for.
    fn alias_target(&self, at: usize) -> Result<usize> {
        let mut position = at + 2;
        while !matches!(self.tokens.kind_at(position), Kind::Global | Kind::End) {
            position = self.tokens.after(position);
        }
        let is_replaceable = Linkage::from_word(self.tokens.text_at(at + 2)).is_some_and(Linkage::is_replaceable);
        // A name that starts the next definition is not this alias's target.
        let is_target =
            self.tokens.kind_at(position) == Kind::Global && !matches!(self.tokens.text_at(position + 1), "=" | "(");
        if is_replaceable || !is_target {
            return Err(unsupported(self.tokens.span_at(at), "a weak alias, or an alias of an expression"));
        }
        Ok(position)
    }

    pub(super) fn variable(&mut self) -> Result<()> {
        let (at, span) = (self.tokens.position, self.tokens.span());
        let name = self.tokens.name(Kind::Global, "a name")?;
        self.tokens.expect("=")?;
        let (linkage, symbol) = self.linkage();
        let mut symbol = Symbol { name: name.into(), span, unnamed_address: self.unnamed_address(), ..symbol };
        let referent = self.referent_at(at)?;
        if self.is_alias(at + 2) {
            self.tokens.position = self.alias_target(at)? + 1;
            self.module.aliases.push(Alias { symbol, of: referent });
            return Ok(());
        }
        let space = self.address_space()?;
        let externally_initialized = self.tokens.eat("externally_initialized");
        let constant = self.tokens.eat("constant");
        if !constant && !self.tokens.eat("global") {
            return Err(self.tokens.expected("`global` or `constant`"));
        }
        let ty = self.ty()?;
        let is_declaration = matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
        let initializer = (!is_declaration).then(|| self.initializer(ty)).transpose()?;
        let mut align = None;
        while self.tokens.eat(",") {
            if self.tokens.kind() == Kind::MetadataName {
                symbol.attachments.push(self.attachment()?);
            } else if !self.placement(&mut symbol, &mut align)? {
                return Err(self.tokens.expected("`align`, `section`, `comdat` or metadata"));
            }
        }
        let attributes = self.function_attributes()?;
        let Referent::Variable(id) = referent else { return Err(defined_twice(span, self.tokens.text_at(at))) };
        self.module.variables[id] =
            Variable { symbol, ty, space, align, constant, externally_initialized, initializer, attributes };
        Ok(())
    }

    pub(super) fn function(&mut self) -> Result<Option<PendingBody<'a>>> {
        let is_definition = self.tokens.take() == "define";
        let attachments = self.attachments()?;
        let mut function = Function { symbol: Symbol { attachments, ..self.linkage().1 }, ..Function::default() };
        function.convention = self.convention()?;
        function.kernel = function.convention.as_ref().is_some_and(|word| word.ends_with("_kernel"));
        function.convention.take_if(|word| matches!(&**word, "ptx_kernel" | "amdgpu_kernel"));
        function.result_attributes = self.value_attributes()?;
        function.result = self.result_type()?;

        let at = self.tokens.position;
        function.symbol.span = self.tokens.span();
        function.symbol.name = self.tokens.name(Kind::Global, "the function's name")?.into();
        self.tokens.expect("(")?;
        let mut params = Vec::new();
        self.list(")", |parser| {
            function.variadic = parser.tokens.text_at(parser.tokens.position + 1) == ")" && parser.tokens.eat("...");
            if !function.variadic {
                function.params.push(Param { ty: parser.ty()?, attributes: parser.value_attributes()? });
                let (span, is_named) = (parser.tokens.span(), parser.tokens.kind() == Kind::Local);
                params.push((is_named.then(|| parser.tokens.name(Kind::Local, "a name")).transpose()?, span));
            }
            Ok(())
        })?;

        function.symbol.unnamed_address = self.unnamed_address();
        if self.address_space()? != Space::GENERIC {
            return Err(unsupported(function.symbol.span, "a function outside address space 0"));
        }
        loop {
            function.attributes.0.extend(self.function_attributes()?.0);
            if !self.placement(&mut function.symbol, &mut function.align)? {
                break;
            }
        }
        if let word @ ("gc" | "prefix" | "prologue" | "personality" | "partition") = self.tokens.text() {
            return Err(unsupported(self.tokens.span(), &format!("a function with `{word}`")));
        }
        let Referent::Function(id) = self.referent_at(at)? else {
            return Err(defined_twice(function.symbol.span, self.tokens.text_at(at)));
        };
        let mut body = None;
        if is_definition {
            function.symbol.attachments.extend(self.attachments()?);
            let position = self.tokens.position;
            self.tokens.expect("{")?;
            self.tokens.position = self.tokens.after(position);
            body = Some(PendingBody { function: id, params, position: position + 1 });
        }
        self.module.functions[id] = function;
        Ok(body)
    }
}
