//! Types, and the literals that take their type from their place.

use super::Parser;
use super::syntax::{Kind, List, Node};
use crate::cursor::{defined_twice, undefined};
use crate::{Result, numbers, type_table};
use smallvec::smallvec;
use warpsat_ir::{Aggregate, Align, Diagnostic, Float, Initializer, Named, Op, Space, Text, Type, Value};

/// Whether the word is a type.
pub fn is_scalar_type(word: &str) -> bool {
    type_table::integer_width(word).is_some() || Float::from_word(word).is_some()
}

fn is_number(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['-', '+']);
    unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') || matches!(unsigned, "inf" | "nan")
}

impl<'a> Parser<'a> {
    pub(super) fn alignment(&mut self, node: Node) -> Result<Align> {
        self.atom(node, numbers::AN_ALIGNMENT, numbers::alignment)
    }

    pub(super) fn space(&mut self, node: Node) -> Result<Space> {
        let what = "an address space: generic, global, shared, constant, local or a number";
        self.atom(node, what, |word| Space::from_word(word).or(numbers::address_space(word)))
    }

    pub(super) fn type_definition(&mut self, list: &List<'a>) -> Result<()> {
        let [node, definition] = list.exactly("$NAME TYPE")?;
        let name = self.name(node, Kind::TypeName)?;
        let ty = self.type_named(definition, Some(name.as_ref().into()))?;
        match self.named_types.insert(name, ty) {
            Some(_) => Err(defined_twice(self.span(node), self.head(node))),
            None => Ok(()),
        }
    }

    pub(super) fn result_type(&mut self, node: Node) -> Result<Type> {
        if self.tokens.text_at(node) == "void" { Ok(Type::Void) } else { self.ty(node) }
    }

    pub(super) fn ty(&mut self, node: Node) -> Result<Type> {
        self.type_named(node, None)
    }

    /// `name` goes to a struct.
    fn type_named(&mut self, node: Node, name: Option<Text>) -> Result<Type> {
        let list = self.plain_list(node)?;
        let aggregate = match (self.tokens.kind_at(node), list.head) {
            (Kind::TypeName, text) => {
                let name = self.name(node, Kind::TypeName)?;
                return self.named_types.get(&name).copied().ok_or_else(|| undefined(list.span, text));
            }
            (Kind::Word, "ptr") => return Ok(Type::PTR),
            (Kind::Word, word) if is_scalar_type(word) => {
                return Float::from_word(word)
                    .map_or_else(|| type_table::integer(&word[1..], list.span), |f| Ok(Type::Float(f)));
            }
            (Kind::Open, "ptr") => return Ok(Type::Ptr(self.space(list.exactly::<1>("SPACE")?[0])?)),
            (Kind::Open, "vector" | "array") => {
                let [length, element] = list.exactly("LENGTH TYPE")?;
                let (length, element) = (self.number(length, "a length")?, self.ty(element)?);
                if list.head == "vector" {
                    return type_table::vector(element, length, list.span);
                }
                Aggregate::Array { element, length }
            }
            (Kind::Open, "struct" | "packed") => {
                let fields = list.items.iter().map(|&field| self.ty(field)).collect::<Result<_>>()?;
                Aggregate::Struct { name, fields, packed: list.head == "packed" }
            }
            _ => return Err(self.expected(node, "a type, such as `i32`, `f32`, `ptr` or `(array 4 f32)`")),
        };
        self.types.aggregate(&mut self.module, aggregate, list.span)
    }

    /// Whether the node is a literal with no type of its own.
    pub(super) fn is_untyped(&self, node: Node) -> bool {
        match (self.tokens.kind_at(node), self.head(node)) {
            (Kind::Word, word) => is_number(word) || matches!(word, "null" | "zeros" | "undef" | "poison"),
            (kind, head) => kind == Kind::Open && matches!(head, "parts" | "bits"),
        }
    }

    /// The type of a literal whose place gives it none.
    pub(super) fn default_type(&self, node: Node) -> Result<Type> {
        match self.head(node) {
            "null" => Ok(Type::PTR),
            word if word.contains("0x") || type_table::is_number(word.trim_start_matches('-')) => Ok(Type::I32),
            word if is_number(word) => Ok(Type::F32),
            _ => Err(Diagnostic::new(
                self.span(node),
                "nothing gives this literal a type",
                "write `(const TYPE LITERAL)`",
            )),
        }
    }

    fn not_a_value(&mut self, node: Node, ty: Type) -> Diagnostic {
        let error = self.expected(node, &format!("a value of type {}", self.module.type_name(ty)));
        Diagnostic { help: "write a literal that fits the type, or state a type as in `(i64 1)`".into(), ..error }
    }

    fn bits(&mut self, node: Node, ty: Type) -> Result<numbers::Words> {
        let list = self.plain_list(node)?;
        let words = match (self.tokens.kind_at(node), list.head, ty) {
            (Kind::Open, "bits", Type::Float(float)) => {
                numbers::integer(self.head(list.exactly::<1>("NUMBER")?[0]), float.bits())
            }
            (Kind::Word, "true" | "false", Type::BOOL) => Some(smallvec![u64::from(list.head == "true")]),
            (Kind::Word, "zeros", Type::Int(bits)) => numbers::integer("0", bits),
            (Kind::Word, "zeros", Type::Float(_) | Type::Ptr(_)) | (Kind::Word, "null", Type::Ptr(_)) => {
                Some(smallvec![0])
            }
            (Kind::Word, word, Type::Int(bits)) => numbers::integer(word, bits),
            (Kind::Word, word, Type::Float(float)) if is_number(word) => {
                let is_in_range = |&bits: &u64| float.widen(bits).is_finite() || word.ends_with(['f', 'n']);
                float.parse_decimal(word).filter(is_in_range).map(|bits| smallvec![bits])
            }
            _ => None,
        };
        words.ok_or_else(|| self.not_a_value(node, ty))
    }

    /// Reads each item of `(parts ...)` with the type of its place.
    fn parts<T>(&mut self, node: Node, ty: Type, read: fn(&mut Self, Node, Type) -> Result<T>) -> Result<Vec<T>> {
        let items = self.plain_list(node)?.items;
        if !self.module.has_parts(ty, items.len(), |_, _| true) {
            return Err(self.not_a_value(node, ty));
        }
        (0..)
            .zip(items)
            .map(|(index, item)| read(self, item, self.module.part(ty, index).unwrap_or_default()))
            .collect()
    }

    pub(super) fn literal(&mut self, node: Node, ty: Type) -> Result<Value> {
        let (op, parts) = match self.head(node) {
            _ if self.tokens.kind_at(node) == Kind::Global => (self.referent(node)?.into(), Vec::new()),
            "undef" => (Op::Undef, Vec::new()),
            "poison" => (Op::Poison, Vec::new()),
            "zeros" if self.module.parts(ty).is_some() => (Op::Zeros, Vec::new()),
            "parts" => (Op::Composite, self.parts(node, ty, Self::literal)?),
            _ => {
                let words = self.bits(node, ty)?;
                return Ok(numbers::value(&mut self.builder.body, ty, &words));
            }
        };
        Ok(self.builder.body.constant(op, ty, &parts))
    }

    pub(super) fn initializer(&mut self, node: Node, ty: Type) -> Result<Initializer> {
        let mut list = self.list(node);
        let space = ty.space().unwrap_or(Space::GENERIC);
        let value = match (self.tokens.kind_at(node), list.head) {
            (Kind::String, _) => Initializer::Bytes(self.tokens.bytes_at(node).into()),
            (Kind::Global, _) => Initializer::Address { of: self.referent(node)?, space, offset: 0 },
            (Kind::Open, "address") => {
                let [of, offset] = list.exactly("@NAME BYTES")?;
                let space = self.setting(&mut list, "space", Self::space)?.unwrap_or(space);
                Initializer::Address {
                    of: self.referent(of)?,
                    space,
                    offset: self.number(offset, "a number of bytes")?,
                }
            }
            (Kind::Open, "bits") if ty.space().is_some() => {
                Initializer::Bits(self.bits(list.exactly::<1>("NUMBER")?[0], Type::I64)?[0].into())
            }
            (Kind::Open, "parts") => Initializer::Parts(self.parts(node, ty, Self::initializer)?),
            (Kind::Word, "zeros") => Initializer::Zeros,
            (Kind::Word, "undef") => Initializer::Undef,
            _ => {
                numbers::initializer(&self.bits(node, ty)?).ok_or_else(|| self.expected(node, "a value below 2^128"))?
            }
        };
        self.finish(&list).map(|()| value)
    }
}
