//! Types. Scalars and vectors are self-contained, so the optimizer never has to add to a module's type table.

use crate::{Shape, Text};
use cranelift_entity::entity_impl;

/// An address space, by LLVM's number. NVPTX and AMDGPU agree on the named ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Space(pub u32);

impl Space {
    pub const GENERIC: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const SHARED: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const LOCAL: Self = Self(5);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    Half,
    BFloat,
    Single,
    Double,
}

impl Float {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }
}

/// What a vector's lane can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Int(u32),
    Float(Float),
    Ptr(Space),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    #[default]
    Void,
    Int(u32),
    Float(Float),
    Ptr(Space),
    Vector(Scalar, u16),
    Aggregate(AggregateId),
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const F32: Self = Self::Float(Float::Single);
    pub const F64: Self = Self::Float(Float::Double);
    pub const PTR: Self = Self::Ptr(Space::GENERIC);

    /// The type itself if it is a scalar, or that of a vector's lanes.
    pub fn lane(self) -> Option<Scalar> {
        match self {
            Self::Int(bits) => Some(Scalar::Int(bits)),
            Self::Float(float) => Some(Scalar::Float(float)),
            Self::Ptr(space) => Some(Scalar::Ptr(space)),
            Self::Vector(lane, _) => Some(lane),
            Self::Void | Self::Aggregate(_) => None,
        }
    }

    /// This scalar or vector shape with another kind of lane.
    pub fn with_lane(self, lane: Scalar) -> Self {
        match self {
            Self::Vector(_, lanes) => Self::Vector(lane, lanes),
            _ => lane.into(),
        }
    }

    /// The width of an integer that fits a `u64`: the integers that the optimizer computes with.
    pub fn word_bits(self) -> Option<u32> {
        match self {
            Self::Int(bits @ ..=64) => Some(bits),
            _ => None,
        }
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) => Some(space),
            _ => None,
        }
    }
}

impl Shape {
    /// The result's type, given the last operand's. A cast names its own.
    pub fn result(self, operand: Type) -> Type {
        match self {
            Self::IntCompare | Self::FloatCompare => operand.with_lane(Scalar::Int(1)),
            _ => operand,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int(bits) => Self::Int(bits),
            Scalar::Float(float) => Self::Float(float),
            Scalar::Ptr(space) => Self::Ptr(space),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AggregateId(u32);
entity_impl!(AggregateId, "type");

/// A type that lives in the module's table. Equal types have one id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        name: Option<Text>,
        fields: Vec<Type>,
        packed: bool,
    },
    /// A type that only passes through, in LLVM's spelling: `token`, `fp128`, a struct with no body.
    Opaque(Text),
}

/// An alignment in bytes, a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub fn new(bytes: u64) -> Option<Self> {
        bytes.is_power_of_two().then(|| Self(bytes.trailing_zeros() as u8))
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The alignment of an address `offset` bytes further.
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }
}
