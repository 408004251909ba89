//! Types, constants and the values of variables.

use super::Writer;
use crate::spelling::{joined, name, signed, string, wide_hex, words};
use warpsat_ir::{Aggregate, Body, Float, Initializer, Op, Referent, Space, Type, Value};

pub fn address_space(space: Space) -> String {
    if space == Space::GENERIC { String::new() } else { format!("addrspace({})", space.0) }
}

fn braces(fields: String, packed: bool) -> String {
    let inner = words(["{", &fields, "}"]);
    if packed { format!("<{inner}>") } else { inner }
}

/// Short decimals where they are exact, as LLVM has them; else the bits.
fn float_literal(float: Float, bits: u64) -> String {
    let value = float.widen(bits);
    let decimal = format!("{value:.6e}");
    match (float, decimal.split_once('e')) {
        (Float::Half, _) => format!("0xH{bits:04X}"),
        (Float::BFloat, _) => format!("0xR{bits:04X}"),
        (_, Some((digits, exponent))) if decimal.parse() == Ok(value) => match exponent.strip_prefix('-') {
            Some(exponent) => format!("{digits}e-{exponent:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        _ => format!("0x{:016X}", value.to_bits()),
    }
}

impl Writer<'_> {
    pub(super) fn ty(&self, ty: Type) -> String {
        match ty {
            Type::Void | Type::Int(_) | Type::Ptr(_) => self.module.type_name(ty),
            Type::Float(float) => float.llvm_word().into(),
            Type::Vector(lane, lanes) => format!("<{lanes} x {}>", self.ty(lane.into())),
            Type::Aggregate(id) => match &self.module.aggregates[id] {
                Aggregate::Array { element, length } => format!("[{length} x {}]", self.ty(*element)),
                Aggregate::Struct { name: Some(own), .. } => name("%", own),
                Aggregate::Struct { fields, packed, .. } => self.struct_type(fields, *packed),
                Aggregate::Opaque(text) => text.to_string(),
            },
        }
    }

    pub(super) fn struct_type(&self, fields: &[Type], packed: bool) -> String {
        braces(joined(fields.iter().map(|&field| self.ty(field)), ", "), packed)
    }

    pub(super) fn function_type(&self, result: Type, params: impl Iterator<Item = Type>, variadic: bool) -> String {
        let params = params.map(|param| self.ty(param)).chain(variadic.then(|| "...".into()));
        format!("{} ({})", self.ty(result), joined(params, ", "))
    }

    pub(super) fn symbol(&self, referent: Referent) -> String {
        name("@", &self.module.symbol(referent).name)
    }

    fn bits(&self, bits: u128, ty: Type) -> String {
        match ty {
            Type::BOOL => (bits != 0).to_string(),
            Type::Int(width) => signed(bits, width),
            Type::Float(float) => float_literal(float, bits as u64),
            _ if bits == 0 => "null".into(),
            _ => format!("inttoptr (i64 {} to {})", signed(bits, 64), self.ty(ty)),
        }
    }

    fn is_array(&self, ty: Type) -> bool {
        matches!(ty, Type::Aggregate(id) if matches!(self.module.aggregates[id], Aggregate::Array { .. }))
    }

    /// A vector or aggregate; `part` writes the value at a position, given its type.
    fn parts(&self, ty: Type, part: impl Fn(usize, Type) -> String) -> String {
        let types = (0..).map_while(|index| self.module.part(ty, index));
        let list = joined(types.enumerate().map(|(index, ty)| format!("{} {}", self.ty(ty), part(index, ty))), ", ");
        match ty {
            Type::Aggregate(id) => match self.module.aggregates[id] {
                Aggregate::Struct { packed, .. } => braces(list, packed),
                _ => format!("[{list}]"),
            },
            _ => format!("<{list}>"),
        }
    }

    pub(super) fn constant(&self, body: &Body, value: Value) -> String {
        let inst = &body[value];
        match (inst.op, inst.ty) {
            (Op::Bits(bits), ty) => self.bits(bits.into(), ty),
            (Op::Composite, Type::Int(width)) => {
                let digits = wide_hex(body, value);
                u128::from_str_radix(&digits, 16).map_or_else(|_| format!("u0x{digits}"), |bits| signed(bits, width))
            }
            (Op::Composite, ty) => self.parts(ty, |index, _| self.constant(body, inst.args[index])),
            (Op::Variable(id), _) => self.symbol(Referent::Variable(id)),
            (Op::Function(id), _) => self.symbol(Referent::Function(id)),
            (Op::Zeros, _) => "zeroinitializer".into(),
            (Op::Undef, _) => "undef".into(),
            _ => "poison".into(),
        }
    }

    pub(super) fn initializer(&self, value: &Initializer, ty: Type) -> String {
        match value {
            Initializer::Zeros => "zeroinitializer".into(),
            Initializer::Undef => "undef".into(),
            Initializer::Bits(bits) => self.bits(*bits, ty),
            Initializer::Bytes(bytes) if self.is_array(ty) => format!("c{}", string(bytes)),
            Initializer::Bytes(bytes) => self.parts(ty, |index, ty| self.bits(bytes[index].into(), ty)),
            Initializer::Parts(parts) => self.parts(ty, |index, ty| self.initializer(&parts[index], ty)),
            Initializer::Address { of, space, offset } => {
                let home = self.module.space_of(*of);
                let (pointer, mut text) = (self.ty(Type::Ptr(*space)), self.symbol(*of));
                if home != *space {
                    text = format!("addrspacecast ({} {text} to {pointer})", self.ty(Type::Ptr(home)));
                }
                if *offset != 0 {
                    text = format!("getelementptr (i8, {pointer} {text}, i64 {offset})");
                }
                if ty.space().is_some() { text } else { format!("ptrtoint ({pointer} {text} to {})", self.ty(ty)) }
            }
        }
    }
}
