//! Types. The typed pointers of older LLVM become plain pointers.

use super::{Kind, Parser, unsupported};
use crate::cursor::{Name, quoted, too_deep, undefined};
use crate::{Result, limits, numbers, type_table};
use warpsat_ir::{Aggregate, Diagnostic, Float, Named, Space, Text, Type};

#[derive(Clone, Copy)]
pub enum NamedType {
    /// Not read yet: its definition starts at this position.
    At(usize),
    Reading,
    Known(Type),
}

impl<'a> Parser<'a> {
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let at = self.tokens.position;
        self.tokens.take();
        self.tokens.expect("=")?;
        self.tokens.expect("type")?;
        self.named_type(at)?;
        match self.pointer_suffixes() {
            Some(end) => self.tokens.position = end,
            None => self.tokens.skip(),
        }
        Ok(())
    }

    /// Any type but `void`.
    pub(super) fn ty(&mut self) -> Result<Type> {
        if self.tokens.text() == "void" && self.pointer_suffixes().is_none() {
            return Err(self.tokens.expected("the type of a value"));
        }
        self.result_type()
    }

    pub(super) fn result_type(&mut self) -> Result<Type> {
        if let Some(end) = self.pointer_suffixes() {
            let has_space = self.tokens.text_at(end.saturating_sub(5)) == "addrspace";
            let space = if has_space { self.at(end - 5, Self::address_space)? } else { Space::GENERIC };
            self.tokens.position = end;
            return Ok(Type::Ptr(space));
        }
        self.type_depth += 1;
        if self.type_depth > 2 * limits::NESTING {
            return Err(too_deep(self.tokens.span()));
        }
        let ty = self.plain_type(None);
        self.type_depth -= 1;
        ty
    }

    /// If the next type is a typed pointer, where it ends. What it points to is never read, so it may be recursive.
    fn pointer_suffixes(&self) -> Option<usize> {
        let (mut position, mut end) = (self.tokens.after(self.tokens.position), None);
        loop {
            match self.tokens.text_at(position) {
                "*" => end = Some(position + 1),
                "(" | "addrspace" => {}
                _ => return end,
            }
            position = self.tokens.after(position);
        }
    }

    /// `name` goes to a struct.
    fn plain_type(&mut self, name: Option<Text>) -> Result<Type> {
        let (start, span) = (self.tokens.position, self.tokens.span());
        if self.tokens.kind() == Kind::Local {
            self.tokens.take();
            return self.named_type(start);
        }
        if let Some(width) = self.tokens.eat_with(type_table::integer_width) {
            return type_table::integer(width, span);
        }
        let aggregate = match self.tokens.take() {
            "void" => return Ok(Type::Void),
            "ptr" => return Ok(Type::Ptr(self.address_space()?)),
            "[" => {
                let (length, element) = self.repeated("]")?;
                Aggregate::Array { element, length }
            }
            "{" => Aggregate::Struct { name, fields: self.list("}", Self::ty)?, packed: false },
            "<" if self.tokens.eat("{") => {
                let fields = self.list("}", Self::ty)?;
                self.tokens.expect(">")?;
                Aggregate::Struct { name, fields, packed: true }
            }
            "<" if self.tokens.text() == "vscale" => return Err(unsupported(span, "scalable vectors")),
            "<" => {
                let (lanes, lane) = self.repeated(">")?;
                return type_table::vector(lane, lanes, self.tokens.span_from(start));
            }
            word @ ("fp128" | "ppc_fp128" | "x86_fp80" | "token" | "metadata") => Aggregate::Opaque(word.into()),
            "target" if self.tokens.kind() == Kind::OpenRound => {
                self.tokens.skip();
                Aggregate::Opaque(self.tokens.line(start..self.tokens.position).into())
            }
            word => {
                self.tokens.position = start;
                let float = Float::NAMES.iter().find(|float| float.0.llvm_word() == word);
                return self.tokens.expect_with("a type", |_| float.map(|float| Type::Float(float.0)));
            }
        };
        self.types.aggregate(&mut self.module, aggregate, self.tokens.span_from(start))
    }

    /// `4 x float`, and the closing bracket.
    fn repeated(&mut self, close: &str) -> Result<(u64, Type)> {
        let count = self.tokens.number("a length")?;
        self.tokens.expect("x")?;
        let element = self.ty()?;
        self.tokens.expect(close)?;
        Ok((count, element))
    }

    fn named_type(&mut self, at: usize) -> Result<Type> {
        let (name, span, text): (Name, _, _) =
            (self.tokens.name_at(at)?, self.tokens.span_at(at), self.tokens.text_at(at));
        let position = match self.named_types.get(&name) {
            Some(&NamedType::Known(ty)) => return Ok(ty),
            Some(&NamedType::At(position)) => position,
            Some(NamedType::Reading) => {
                let message = format!("the type {} contains itself", quoted(text));
                return Err(Diagnostic::new(span, message, "refer to it through a pointer"));
            }
            None => return Err(undefined(span, text)),
        };
        self.named_types.insert(name.clone(), NamedType::Reading);
        let ty = self.at(position, |parser| match parser.tokens.text() {
            "opaque" => parser.types.aggregate(&mut parser.module, Aggregate::Opaque(text.into()), span),
            "{" | "<" if parser.pointer_suffixes().is_none() => parser.plain_type(Some(name.as_ref().into())),
            _ => parser.ty(),
        })?;
        self.named_types.insert(name, NamedType::Known(ty));
        Ok(ty)
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self) -> Result<Space> {
        if !self.tokens.eat("addrspace") {
            return Ok(Space::GENERIC);
        }
        self.tokens.expect("(")?;
        let space = self.tokens.expect_with(numbers::AN_ADDRESS_SPACE, numbers::address_space)?;
        self.tokens.expect(")")?;
        Ok(space)
    }

    /// Whether it is a type that only passes through.
    pub(super) fn is_opaque(&self, ty: Type) -> bool {
        matches!(ty, Type::Aggregate(id) if matches!(self.module.aggregates[id], Aggregate::Opaque(_)))
    }
}
