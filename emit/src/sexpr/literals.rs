//! Types, constants and the values of variables.

use super::{Writer, list, setting};
use crate::spelling::{name, signed, string, wide_hex, words};
use warpsat_ir::{Aggregate, Body, Diagnostic, Float, Initializer, Named, Op, Referent, Space, Type, Value};

pub fn space(space: Space) -> String {
    if space.word().is_empty() { space.0.to_string() } else { space.word().into() }
}

fn bits(bits: u128, ty: Type) -> String {
    match ty {
        Type::BOOL => (bits != 0).to_string(),
        Type::Int(width) => signed(bits, width),
        Type::Float(float) => match float.widen(bits as u64) {
            value if value.is_nan() => format!("(bits 0x{bits:X})"),
            value if float == Float::Single => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        },
        _ if bits == 0 => "null".into(),
        _ => format!("(bits 0x{bits:X})"),
    }
}

impl Writer<'_> {
    pub(super) fn ty(&self, ty: Type) -> Result<String, Diagnostic> {
        let id = match ty {
            Type::Ptr(home) if home != Space::GENERIC => return Ok(format!("(ptr {})", space(home))),
            Type::Vector(lane, lanes) => return Ok(format!("(vector {lanes} {})", self.ty(lane.into())?)),
            Type::Aggregate(id) => id,
            _ => return Ok(self.module.type_name(ty)),
        };
        let (own, fields, packed) = match &self.module.aggregates[id] {
            Aggregate::Array { element, length } => return Ok(format!("(array {length} {})", self.ty(*element)?)),
            // A struct with no body is only ever pointed to, so an empty one stands in for it.
            Aggregate::Opaque(text) if text.starts_with('%') => return Ok("(struct)".into()),
            Aggregate::Opaque(text) => return Err(self.lacking(&format!("the type {text}"))),
            Aggregate::Struct { name, fields, packed } => (name, fields, *packed),
        };
        let definition = || {
            let fields = fields.iter().map(|&field| self.ty(field)).collect::<Result<Vec<_>, _>>()?;
            Ok(list([if packed { "packed" } else { "struct" }, &words(fields)]))
        };
        let Some(own) = own.as_ref().map(|own| name("$", own)) else { return definition() };
        if self.types.borrow_mut().0.insert(id) {
            let line = list(["type", &own, &definition()?]);
            self.types.borrow_mut().1.push(line);
        }
        Ok(own)
    }

    /// A constant without its type.
    pub(super) fn literal(&self, body: &Body, value: Value) -> String {
        let inst = &body[value];
        match (inst.op, inst.ty) {
            (Op::Bits(value), Type::Int(65..)) => value.to_string(),
            (Op::Bits(value), ty) => bits(value.into(), ty),
            (Op::Composite, Type::Int(_)) => format!("0x{}", wide_hex(body, value)),
            (Op::Composite, _) => list(["parts", &words(inst.args.iter().map(|&part| self.literal(body, part)))]),
            (Op::Variable(id), _) => self.symbol(Referent::Variable(id)),
            (Op::Function(id), _) => self.symbol(Referent::Function(id)),
            (Op::Zeros, _) => "zeros".into(),
            (Op::Undef, _) => "undef".into(),
            _ => "poison".into(),
        }
    }

    /// A constant that has its type wherever it stands.
    pub(super) fn constant(&self, body: &Body, value: Value) -> Result<String, Diagnostic> {
        let (inst, literal) = (&body[value], self.literal(body, value));
        Ok(match (inst.op, inst.ty) {
            (Op::Variable(_) | Op::Function(_), _) | (Op::Bits(_), Type::BOOL) => literal,
            (_, Type::Int(_) | Type::Float(_)) => list([self.ty(inst.ty)?, literal]),
            _ => list(["const", &self.ty(inst.ty)?, &literal]),
        })
    }

    pub(super) fn initializer(&self, value: &Initializer, ty: Type) -> String {
        match value {
            Initializer::Zeros => "zeros".into(),
            Initializer::Undef => "undef".into(),
            Initializer::Bits(value) => bits(*value, ty),
            Initializer::Bytes(bytes) => string(bytes),
            Initializer::Parts(parts) => {
                let part = |(index, part)| self.initializer(part, self.module.part(ty, index).unwrap_or_default());
                list(["parts", &words((0..).zip(parts).map(part))])
            }
            Initializer::Address { of, offset: 0, .. } if ty.space().is_some() => self.symbol(*of),
            Initializer::Address { of, space: seen_in, offset } => {
                let seen_in = if ty.space().is_some() { String::new() } else { space(*seen_in) };
                list(["address", &self.symbol(*of), &offset.to_string(), &setting("space", seen_in)])
            }
        }
    }
}
