//! The pieces that declarations and instructions share: lists, types and constants.

use super::Tokens;
use super::lexicon::Kind;
use crate::Result;
use smallvec::SmallVec;
use std::ops::Range;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Float, Space, Type};

/// Some tokens, by their positions.
pub type Run = Range<usize>;

/// The addresses of a kernel's parameters. No such pointer is left when a function has been read.
pub const PARAMS: Space = Space(101);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bits,
    Unsigned,
    Signed,
    /// `f32` and `f64`.
    Float,
    /// Narrower floats, and pairs of numbers. They are only ever moved, as bits.
    Packed,
    Predicate,
}

/// A type of PTX, such as `.s32`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub class: Class,
    pub bits: u32,
}

impl Format {
    pub const PREDICATE: Self = Self { class: Class::Predicate, bits: 1 };

    pub const SINGLE: Self = Self { class: Class::Float, bits: 32 };

    pub const fn raw(bits: u32) -> Self {
        Self { class: Class::Bits, bits }
    }

    pub fn parse(directive: &str) -> Option<Self> {
        let (class, bits) = match directive.strip_prefix('.')? {
            "pred" => return Some(Self::PREDICATE),
            "f32" => (Class::Float, 32),
            "f64" => (Class::Float, 64),
            "f16" | "bf16" => (Class::Packed, 16),
            "f16x2" | "bf16x2" => (Class::Packed, 32),
            word => {
                let (letter, bits @ ("8" | "16" | "32" | "64" | "128")) = word.split_at_checked(1)? else {
                    return None;
                };
                let classes = [("b", Class::Bits), ("u", Class::Unsigned), ("s", Class::Signed)];
                (classes.iter().find(|class| class.0 == letter)?.1, bits.parse().ok()?)
            }
        };
        Some(Self { class, bits })
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Bits | Class::Unsigned | Class::Signed) && self.bits <= 64
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn ty(self) -> Type {
        match (self.class, self.bits) {
            (Class::Float, 32) => Type::F32,
            (Class::Float, _) => Type::F64,
            _ => Type::Int(self.bits),
        }
    }
}

/// The state space that a modifier names, if the IR has it.
pub fn space(directive: &str) -> Option<Space> {
    Some(match directive {
        ".global" => Space::GLOBAL,
        ".shared" | ".shared::cta" => Space::SHARED,
        ".const" => Space::CONSTANT,
        ".local" => Space::LOCAL,
        ".param" | ".param::entry" | ".param::func" => PARAMS,
        _ => return None,
    })
}

/// The number of elements that a modifier such as `.v4` stands for.
pub fn lanes(directive: &str) -> Option<u32> {
    [(".v2", 2), (".v4", 4), (".v8", 8)].iter().find(|vector| vector.0 == directive).map(|vector| vector.1)
}

#[derive(Clone, Copy)]
pub enum Literal {
    Integer(i64),
    /// An `0f` constant, which keeps its exact bits.
    Single(u32),
    Double(f64),
}

impl Literal {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_end_matches('U');
        let digits = |digits, radix| u64::from_str_radix(digits, radix).ok();
        Some(match text.split_at_checked(2) {
            Some(("0f" | "0F", bits)) => Self::Single(digits(bits, 16)?.try_into().ok()?),
            Some(("0d" | "0D", bits)) => Self::Double(f64::from_bits(digits(bits, 16)?)),
            Some(("0x" | "0X", hex)) => Self::Integer(digits(hex, 16)? as i64),
            Some(("0b" | "0B", binary)) => Self::Integer(digits(binary, 2)? as i64),
            _ if text.contains(['.', 'e', 'E']) => Self::Double(text.parse().ok()?),
            _ => Self::Integer(digits(text, if text.starts_with('0') { 8 } else { 10 })? as i64),
        })
    }

    /// Its bits as an operand of this type, if it can be one.
    pub fn bits(self, format: Format) -> Option<u64> {
        match (self, format.class, format.bits) {
            (Self::Integer(value), Class::Predicate, _) => Some((value != 0).into()),
            (Self::Integer(value), ..) if format.is_integer() => Some(value as u64 & mask(format.bits)),
            (Self::Single(bits), Class::Float | Class::Bits, 32) => Some(bits.into()),
            (Self::Double(value), Class::Float | Class::Bits, 64) => Some(value.to_bits()),
            (Self::Double(value), Class::Float, 32) if !value.is_nan() => Some(Float::Single.narrow(value)),
            _ => None,
        }
    }
}

impl Tokens<'_> {
    /// Steps to just past the next `;`, and gives the tokens before it.
    pub fn statement(&mut self) -> Result<Run> {
        let start = self.position;
        while !self.eat(";") {
            if matches!(self.kind(), Kind::End | Kind::CloseCurly) {
                return Err(self.expected("`;`"));
            }
            self.skip();
        }
        Ok(start..self.position - 1)
    }

    /// The tokens inside the brackets that open at a position.
    pub fn inside(&self, opener: usize) -> Run {
        opener + 1..self.after(opener) - 1
    }

    /// The parts between the separators that stand outside brackets.
    pub fn split(&self, run: Run, separator: &str) -> SmallVec<[Run; 4]> {
        let (mut parts, mut start, mut position) = (SmallVec::new(), run.start, run.start);
        while position < run.end {
            if self.text_at(position) == separator {
                parts.push(start..position);
                start = position + 1;
            }
            position = self.after(position);
        }
        parts.extend((!run.is_empty()).then_some(start..run.end));
        parts
    }

    /// A constant, or sums and products of integers. The other operators are left to `ptxas`.
    pub fn literal(&self, run: Run) -> Option<Literal> {
        let mut position = run.start;
        let (mut sum, mut product) = (0i64, self.signed_literal(&mut position)?);
        while position < run.end {
            let operator = self.text_at(position);
            position += 1;
            let (Literal::Integer(left), Literal::Integer(right)) = (product, self.signed_literal(&mut position)?)
            else {
                return None;
            };
            let next;
            (sum, next) = match operator {
                "*" => (sum, left.wrapping_mul(right)),
                "+" => (sum.wrapping_add(left), right),
                "-" => (sum.wrapping_add(left), right.wrapping_neg()),
                _ => return None,
            };
            product = Literal::Integer(next);
        }
        let total =
            if let Literal::Integer(last) = product { Literal::Integer(sum.wrapping_add(last)) } else { product };
        (position == run.end).then_some(total)
    }

    pub fn integer(&self, run: Run) -> Option<i64> {
        if let Literal::Integer(value) = self.literal(run)? { Some(value) } else { None }
    }

    /// What follows a name or a register in an address: nothing, or a constant with its sign.
    pub fn offset(&self, run: Run) -> Option<i64> {
        if run.is_empty() {
            Some(0)
        } else {
            self.integer(run.clone()).filter(|_| matches!(self.text_at(run.start), "+" | "-"))
        }
    }

    fn signed_literal(&self, position: &mut usize) -> Option<Literal> {
        let mut is_negative = false;
        while let sign @ ("+" | "-") = self.text_at(*position) {
            is_negative ^= sign == "-";
            *position += 1;
        }
        let literal = match (self.kind_at(*position), self.text_at(*position)) {
            (Kind::Number, text) => Literal::parse(text)?,
            (Kind::OpenRound, _) => self.literal(self.inside(*position))?,
            (_, "WARP_SZ") => Literal::Integer(32),
            _ => return None,
        };
        *position = self.after(*position);
        match literal {
            _ if !is_negative => Some(literal),
            Literal::Integer(value) => Some(Literal::Integer(value.wrapping_neg())),
            Literal::Double(value) => Some(Literal::Double(-value)),
            Literal::Single(_) => None,
        }
    }
}
