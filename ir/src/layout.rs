//! Sizes, alignments and field offsets of types.

use crate::{Aggregate, Align, Module, Scalar, Space, Text, Type, Vendor};

#[derive(Clone, Debug, Default)]
pub struct DataLayout {
    /// The input's `target datalayout`, if it has one.
    pub text: Option<Text>,
    /// The widths of pointers that do not have their vendor's usual one.
    pub pointer_bits: Vec<(Space, u32)>,
}

impl Module {
    pub fn pointer_bits(&self, space: Space) -> u32 {
        let stated = self.layout.pointer_bits.iter().find(|entry| entry.0 == space);
        stated.map(|entry| entry.1).unwrap_or(match (self.vendor, space.0) {
            (Vendor::Amd, 2 | 3 | 5 | 6) | (Vendor::Nvidia, 6) => 32,
            _ => 64,
        })
    }

    pub fn scalar_bits(&self, scalar: Scalar) -> u32 {
        match scalar {
            Scalar::Int(bits) => bits,
            Scalar::Float(float) => float.bits(),
            Scalar::Ptr(space) => self.pointer_bits(space),
        }
    }

    /// How many bytes a load or store of the type touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        let lanes = if let Type::Vector(_, lanes) = ty { u64::from(lanes) } else { 1 };
        match (ty.lane(), ty) {
            (Some(lane), _) => (u64::from(self.scalar_bits(lane)) * lanes).div_ceil(8),
            (None, Type::Aggregate(id)) => match &self.aggregates[id] {
                Aggregate::Array { element, length } => self.size(*element).saturating_mul(*length),
                Aggregate::Struct { fields, .. } => {
                    self.field_offset(ty, fields.len() as u64).next_multiple_of(self.align(ty).bytes())
                }
                Aggregate::Opaque(_) => 0,
            },
            (None, _) => 0,
        }
    }

    /// The distance between two elements of an array of the type.
    pub fn size(&self, ty: Type) -> u64 {
        self.store_size(ty).next_multiple_of(self.align(ty).bytes())
    }

    pub fn align(&self, ty: Type) -> Align {
        match ty {
            Type::Aggregate(id) => match &self.aggregates[id] {
                Aggregate::Array { element, .. } => self.align(*element),
                Aggregate::Struct { fields, packed: false, .. } => {
                    fields.iter().map(|&field| self.align(field)).max().unwrap_or_default()
                }
                _ => Align::default(),
            },
            _ => Align::new(self.store_size(ty).next_power_of_two()).unwrap_or_default(),
        }
    }

    /// The type of an aggregate's field or element.
    pub fn field(&self, ty: Type, index: u64) -> Option<Type> {
        let Type::Aggregate(id) = ty else { return None };
        match &self.aggregates[id] {
            Aggregate::Array { element, length } => (index < *length).then_some(*element),
            Aggregate::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            Aggregate::Opaque(_) => None,
        }
    }

    /// Where an aggregate's field or element starts; for the index past the last, where that one ends.
    pub fn field_offset(&self, ty: Type, index: u64) -> u64 {
        let Type::Aggregate(id) = ty else { return 0 };
        match &self.aggregates[id] {
            Aggregate::Array { element, .. } => self.size(*element).saturating_mul(index),
            Aggregate::Struct { fields, packed, .. } => {
                let start =
                    |end: u64, field| if *packed { end } else { end.next_multiple_of(self.align(field).bytes()) };
                let end =
                    fields.iter().take(index as usize).fold(0, |end, &field| start(end, field) + self.size(field));
                fields.get(index as usize).map_or(end, |&field| start(end, field))
            }
            Aggregate::Opaque(_) => 0,
        }
    }
}
