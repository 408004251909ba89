//! A launch: its shape, its arguments and its seed.

mod fit;
mod json;

pub(crate) use fit::bad;
pub use json::LaunchFile;

use crate::liberties::mix;
use std::collections::BTreeMap;
use std::fmt;
use warpsat_ir::evaluate::{mask, sign_extend};
use warpsat_ir::{Float, Named};

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The size of dynamic shared memory.
    pub shared_bytes: u32,
    /// Decides random fills, the schedule and the clocks.
    pub seed: u64,
    /// What another kernel stores to the flags that threads spin on, once none of them can go on.
    pub outside_store: Option<u64>,
    pub args: Vec<Argument>,
    /// What the host writes to the start of global variables before the launch, by their names.
    pub variables: BTreeMap<String, Buffer>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A scalar's bits.
    Value(Element, u64),
    /// A pointer `offset` bytes into a buffer of its own; or the bytes of a struct or vector.
    Buffer { buffer: Buffer, offset: u64 },
    /// A pointer `offset` bytes into the buffer of argument `of`.
    Alias { of: usize, offset: u64 },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub element: Element,
    pub count: u64,
    pub fill: Fill,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fill {
    Zero,
    /// The index times `step`.
    Ramp {
        step: f64,
    },
    /// From `low` up to but not including `high`.
    Random {
        low: f64,
        high: f64,
    },
    /// A random mix of small numbers and the type's edge cases.
    Edges,
    /// The bits of each element.
    Data(Vec<u64>),
}

/// The type of a scalar argument or of a buffer's elements. Integers have their width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Element {
    Signed(u32),
    Unsigned(u32),
    Float(Float),
}

impl Launch {
    /// A launch with seed 0 and no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3], args: Vec<Argument>) -> Self {
        Self { grid, block, shared_bytes: 0, seed: 0, outside_store: None, args, variables: BTreeMap::new() }
    }

    /// The seed of an argument's fill.
    pub(crate) fn seed_of(&self, argument: usize) -> u64 {
        mix(self.seed, argument as u64)
    }

    /// What a buffer holds before the launch, as the argument of this number.
    pub fn argument_bytes(&self, argument: usize, buffer: &Buffer) -> Vec<u8> {
        buffer.bytes(self.seed_of(argument))
    }

    /// What the host writes to the start of the variable of this name.
    pub fn variable_bytes(&self, name: &str, buffer: &Buffer) -> Vec<u8> {
        buffer.bytes(name.bytes().map(u64::from).fold(self.seed, mix))
    }

    pub fn block_threads(&self) -> u64 {
        volume(self.block)
    }

    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    pub fn threads(&self) -> u64 {
        self.blocks().saturating_mul(self.block_threads())
    }
}

fn volume(sizes: [u32; 3]) -> u64 {
    sizes.iter().fold(1, |product: u64, &size| product.saturating_mul(size.into()))
}

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::Signed(bits) | Self::Unsigned(bits) => bits,
            Self::Float(format) => format.bits(),
        }
    }

    pub fn bytes(self) -> u64 {
        (self.bits() / 8).into()
    }

    /// The bits of a number. Integers round down, and wrap.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Float(format) => format.narrow(value),
            // The same as below, and several times faster.
            _ if value.abs() < 1e15 => {
                (value as i64 - i64::from((value as i64 as f64) > value)) as u64 & mask(self.bits())
            }
            _ => value.floor() as i128 as u64 & mask(self.bits()),
        }
    }

    /// The number that the bits stand for, as text.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Signed(width) => sign_extend(bits, width).to_string(),
            Self::Unsigned(_) => bits.to_string(),
            Self::Float(Float::Double) => format!("{:?}", f64::from_bits(bits)).to_lowercase(),
            Self::Float(format) => format!("{:?}", format.widen(bits) as f32).to_lowercase(),
        }
    }

    /// An edge case or a small number, chosen by random bits.
    pub(crate) fn edge(self, random: u64) -> u64 {
        let (choice, small) = (random as usize % 16, (random >> 8) % 17);
        if let Self::Float(format) = self {
            let edges = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, 1e4, -1e-4];
            let number = edges.get(choice).copied().unwrap_or(small as f64 / 3.0 - 2.0);
            return if choice == edges.len() { format.quiet_nan() } else { format.narrow(number) };
        }
        let lowest = 1 << (self.bits() - 1);
        let edges = [0, 1, u64::MAX, lowest, lowest - 1, lowest + 1, lowest - 2, small.wrapping_neg(), random >> 4];
        edges.get(choice).unwrap_or(&small) & mask(self.bits())
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Float(format) => f.write_str(format.word()),
        }
    }
}

impl Buffer {
    pub fn size(&self) -> u64 {
        self.count.saturating_mul(self.element.bytes())
    }

    /// The contents. An element does not depend on how many follow it.
    pub(crate) fn bytes(&self, seed: u64) -> Vec<u8> {
        let element = self.element;
        let mut bytes = Vec::with_capacity(self.size() as usize + 8);
        for index in 0..self.count {
            let bits = match self.fill {
                Fill::Zero => 0,
                Fill::Ramp { step } => element.encode(index as f64 * step),
                Fill::Random { low, high } => {
                    let fraction = (mix(seed, index) >> 11) as f64 / (1u64 << 53) as f64;
                    let bits = element.encode(low * (1.0 - fraction) + high * fraction);
                    let rounded_up = matches!(element, Element::Float(format) if format.widen(bits) >= high);
                    if rounded_up { element.encode(low) } else { bits }
                }
                Fill::Edges => element.edge(mix(seed, index)),
                Fill::Data(ref data) => data.get(index as usize).copied().unwrap_or(0),
            };
            bytes.extend_from_slice(&bits.to_le_bytes());
            bytes.truncate(bytes.len() - 8 + element.bytes() as usize);
        }
        bytes
    }
}
