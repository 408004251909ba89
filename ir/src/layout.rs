//! Sizes, alignments and field offsets of types.

use crate::{Aggregate, AggregateId, Align, Map, Module, Named, Scalar, Space, Text, Type, Vendor};

#[derive(Clone, Debug, Default)]
pub struct DataLayout {
    /// The input's `target datalayout`, if it has one.
    pub text: Option<Text>,
    /// The widths of pointers that do not have their vendor's usual one.
    pub pointer_bits: Vec<(Space, u32)>,
    /// The stated alignments of integers, by rising width.
    integers: Vec<(u32, Align)>,
    /// The size and alignment of each type that came through [`Module::add_aggregate`].
    measured: Map<AggregateId, (u64, Align)>,
    /// The same structs' [`Module::field_offsets`].
    offsets: Map<AggregateId, Vec<u64>>,
}

impl DataLayout {
    /// Reads LLVM's `target datalayout`. `None` if it is malformed or big-endian.
    pub fn parse(text: &str) -> Option<Self> {
        let mut layout = Self { text: Some(text.into()), ..Self::default() };
        for entry in text.split('-') {
            let mut numbers = entry.get(1..).unwrap_or_default().split(':').map(|number| match number {
                "" => Some(0),
                _ => number.parse::<u32>().ok(),
            });
            match (entry.chars().next(), numbers.next().flatten(), numbers.next().flatten()) {
                (Some('p'), Some(space), Some(bits @ 8..=256)) => layout.pointer_bits.push((Space(space), bits)),
                (Some('i'), Some(bits), Some(align @ ..=4096)) => {
                    layout.integers.push((bits, Align::new(u64::from(align / 8))?));
                }
                (Some('p' | 'i' | 'E'), ..) => return None,
                _ => {}
            }
        }
        layout.integers.sort();
        Some(layout)
    }
}

impl Module {
    /// Adds a type that the table does not have yet, and remembers its size.
    pub fn add_aggregate(&mut self, aggregate: Aggregate) -> Type {
        let id = self.aggregates.push(aggregate);
        let ty = Type::Aggregate(id);
        if let Aggregate::Struct { fields, packed, .. } = &self.aggregates[id] {
            let offsets = self.field_offsets(fields, *packed);
            self.layout.offsets.insert(id, offsets);
        }
        let measures = (self.store_size(ty), self.align(ty));
        self.layout.measured.insert(id, measures);
        ty
    }

    /// Integers wider than 64 bits take the alignment of the next stated width, or else of the widest.
    fn wide_integer_align(&self, bits: u32) -> Align {
        let integers = &self.layout.integers;
        let stated = integers.iter().find(|entry| entry.0 >= bits).or(integers.last()).map(|entry| entry.1);
        let usual = match self.vendor {
            Vendor::Nvidia if bits > 128 => 32,
            Vendor::Nvidia => 16,
            Vendor::Amd => 8,
        };
        stated.or(Align::new(usual)).unwrap_or_default()
    }

    fn measured(&self, ty: Type) -> Option<(u64, Align)> {
        let Type::Aggregate(id) = ty else { return None };
        self.layout.measured.get(&id).copied()
    }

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
        if let Some((size, _)) = self.measured(ty) {
            return size;
        }
        let lanes = if let Type::Vector(_, lanes) = ty { u64::from(lanes) } else { 1 };
        match (ty.lane(), ty) {
            (Some(lane), _) => (u64::from(self.scalar_bits(lane)) * lanes).div_ceil(8),
            (None, Type::Aggregate(id)) => match &self.aggregates[id] {
                Aggregate::Array { element, length } => self.size(*element).saturating_mul(*length),
                Aggregate::Struct { fields, .. } => {
                    self.field_offset(ty, fields.len() as u64).next_multiple_of(self.align(ty).bytes())
                }
                Aggregate::Opaque(name) if name.contains("fp") && !name.contains(['%', '(']) => 16,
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
        if let Some((_, align)) = self.measured(ty) {
            return align;
        }
        match ty {
            Type::Int(bits @ 65..) => self.wide_integer_align(bits),
            Type::Aggregate(id) => match &self.aggregates[id] {
                Aggregate::Array { element, .. } => self.align(*element),
                Aggregate::Struct { fields, packed: false, .. } => {
                    fields.iter().map(|&field| self.align(field)).max().unwrap_or_default()
                }
                Aggregate::Struct { .. } => Align::default(),
                Aggregate::Opaque(_) => Align::new(self.store_size(ty)).unwrap_or_default(),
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

    /// How many lanes, elements or fields the type has, if it is made of such parts.
    pub fn parts(&self, ty: Type) -> Option<u64> {
        match ty {
            Type::Vector(_, lanes) => Some(lanes.into()),
            Type::Aggregate(id) => match &self.aggregates[id] {
                Aggregate::Array { length, .. } => Some(*length),
                Aggregate::Struct { fields, .. } => Some(fields.len() as u64),
                Aggregate::Opaque(_) => None,
            },
            _ => None,
        }
    }

    /// The type of a lane, element or field.
    pub fn part(&self, ty: Type, index: u64) -> Option<Type> {
        match ty {
            Type::Vector(lane, lanes) => (index < lanes.into()).then_some(lane.into()),
            _ => self.field(ty, index),
        }
    }

    /// Whether the type has exactly `count` parts, and `accepts` each position with its type.
    pub fn has_parts(&self, ty: Type, count: usize, accepts: impl Fn(usize, Type) -> bool) -> bool {
        self.parts(ty) == Some(count as u64)
            && (0..count).all(|index| self.part(ty, index as u64).is_some_and(|part| accepts(index, part)))
    }

    /// A short name of the type, for messages.
    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(float) => float.word().into(),
            Type::Ptr(Space::GENERIC) => "ptr".into(),
            Type::Ptr(space) => format!("ptr addrspace({})", space.0),
            Type::Vector(lane, lanes) => format!("<{lanes} x {}>", self.type_name(lane.into())),
            Type::Aggregate(id) => match &self.aggregates[id] {
                Aggregate::Array { element, length } => format!("[{length} x {}]", self.type_name(*element)),
                Aggregate::Struct { name: Some(name), .. } => format!("%{name}"),
                Aggregate::Struct { fields, .. } => format!("a struct of {} fields", fields.len()),
                Aggregate::Opaque(name) => name.to_string(),
            },
        }
    }

    /// Where each field starts, and then where the last ends.
    fn field_offsets(&self, fields: &[Type], packed: bool) -> Vec<u64> {
        let (mut offsets, mut end) = (Vec::with_capacity(fields.len() + 1), 0u64);
        for &field in fields {
            let start = if packed { end } else { end.next_multiple_of(self.align(field).bytes()) };
            offsets.push(start);
            end = start + self.size(field);
        }
        offsets.push(end);
        offsets
    }

    /// Where an aggregate's field or element starts; for the index past the last, where that one ends.
    pub fn field_offset(&self, ty: Type, index: u64) -> u64 {
        let Type::Aggregate(id) = ty else { return 0 };
        match &self.aggregates[id] {
            Aggregate::Array { element, .. } => self.size(*element).saturating_mul(index),
            Aggregate::Struct { fields, packed, .. } => {
                let index = index.min(fields.len() as u64) as usize;
                let known = self.layout.offsets.get(&id).map(|offsets| offsets[index]);
                known.unwrap_or_else(|| self.field_offsets(fields, *packed)[index])
            }
            Aggregate::Opaque(_) => 0,
        }
    }
}
