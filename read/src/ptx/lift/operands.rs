//! Instructions taken apart, and their operands as values.

use super::super::lexicon::Kind;
use super::super::syntax::{Class, Format, Literal, Run};
use super::calls::Slot;
use super::names::Entity;
use super::registers::Register;
use super::{Lifted, Lifter};
use smallvec::SmallVec;
use warpsat_ir::{Axis, Diagnostic, Index, Named, Op, Opcode, Type, Value};

pub enum Operand {
    Register(Register),
    /// `!p`
    Not(Register),
    /// `_`
    Sink,
    Literal(Literal),
    /// The address of a variable, a function or a stack slot, and an offset.
    Pointer(Value, i64),
    Slot(Slot),
    Index(Index, Axis),
    /// In braces, or a vector register.
    Vector(Vec<Operand>),
    /// In round brackets.
    List(Vec<Operand>),
    /// `a|b`
    Pair(Box<[Operand; 2]>),
    /// `[base+offset]`
    Address(Box<Operand>, i64),
    /// Only its text says what it is.
    Other,
}

pub struct Statement<'a> {
    pub name: &'a str,
    /// With their dots, and without the types.
    pub modifiers: SmallVec<[&'a str; 4]>,
    pub formats: SmallVec<[Format; 2]>,
    pub operands: SmallVec<[Operand; 4]>,
    /// The tokens of the name with all its modifiers, and those of each operand.
    pub mnemonic: Run,
    pub runs: SmallVec<[Run; 4]>,
}

impl Statement<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }
}

impl<'a> Lifter<'a, '_, '_> {
    /// Takes an instruction, and sets the guard to its predicate.
    pub(super) fn statement(&mut self) -> Lifted<Statement<'a>> {
        let start = self.tokens.position;
        let Run { end, .. } = self.tokens.statement()?;
        self.span = self.tokens.span_from(start);
        let mut position = start;
        if self.tokens.text_at(start) == "@" {
            position += if self.tokens.text_at(start + 1) == "!" { 3 } else { 2 };
            let predicate = self.operand(start + 1..position, true);
            let invalid = Diagnostic::new(
                self.tokens.span_at(position - 1),
                "this is no predicate register",
                "declare it with `.reg .pred`",
            );
            self.guard = Some(self.source(&predicate, Format::PREDICATE).ok_or(invalid)?);
        }
        if position >= end || self.tokens.kind_at(position) != Kind::Word {
            self.tokens.position = position.min(end);
            return Err(self.tokens.expected("an instruction").into());
        }
        let mnemonic =
            position..(position + 1..end).find(|&at| self.tokens.kind_at(at) != Kind::Directive).unwrap_or(end);
        let (mut modifiers, mut formats) = (SmallVec::new(), SmallVec::<[Format; 2]>::new());
        for word in mnemonic.clone().skip(1).map(|at| self.tokens.text_at(at)) {
            Format::parse(word).map_or_else(|| modifiers.push(word), |format| formats.push(format));
        }
        let runs = self.tokens.split(mnemonic.end..end, ",");
        let operands: SmallVec<_> = runs.iter().map(|run| self.operand(run.clone(), true)).collect();
        let name = self.tokens.text_at(position);
        if let ("ld" | "ldu" | "st", &[format]) = (name, &formats[..])
            && operands.iter().flat_map(elements).any(
                |operand| matches!(*operand, Operand::Register(register) if self.registers.converts(register, format)),
            )
        {
            return Err(self.unmodelled("a float in a register of another width"));
        }
        Ok(Statement { name, modifiers, formats, operands, mnemonic, runs })
    }

    fn operand(&mut self, run: Run, is_outermost: bool) -> Operand {
        let first = self.tokens.kind_at(run.start);
        if run.is_empty() {
            return Operand::Other;
        } else if let Some(literal) = self.tokens.literal(run.clone()) {
            return Operand::Literal(literal);
        } else if run.len() == 3 && self.tokens.text_at(run.start + 1) == "|" {
            return Operand::Pair(Box::new([run.start, run.start + 2].map(|at| self.operand(at..at + 1, false))));
        } else if first == Kind::Word {
            return self.named(run).unwrap_or(Operand::Other);
        } else if run.len() == 2 && self.tokens.text_at(run.start) == "!" {
            let Operand::Register(register) = self.operand(run.start + 1..run.end, false) else {
                return Operand::Other;
            };
            return Operand::Not(register);
        } else if !is_outermost || self.tokens.after(run.start) != run.end {
            return Operand::Other;
        }
        let inside = self.tokens.inside(run.start);
        let mut parts = |run| self.tokens.split(run, ",").into_iter().map(|part| self.operand(part, false)).collect();
        match first {
            Kind::OpenCurly => Operand::Vector(parts(inside)),
            Kind::OpenRound => Operand::List(parts(inside)),
            Kind::OpenSquare if !inside.is_empty() => match self.tokens.offset(inside.start + 1..inside.end) {
                Some(offset) => Operand::Address(Box::new(self.operand(inside.start..inside.start + 1, false)), offset),
                None => Operand::Other,
            },
            _ => Operand::Other,
        }
    }

    /// An operand that starts with a name.
    fn named(&mut self, run: Run) -> Option<Operand> {
        let (name, rest) = (self.tokens.text_at(run.start), run.start + 1..run.end);
        let suffix = Some(self.tokens.text_at(rest.start)).filter(|_| rest.len() == 1);
        Some(match self.lookup(name) {
            Some(Entity::Register(register)) if rest.is_empty() => Operand::Register(register),
            Some(Entity::Vector(first, lanes)) if rest.is_empty() => {
                Operand::Vector((0..lanes).map(|lane| Operand::Register(first.plus(lane))).collect())
            }
            Some(Entity::Vector(first, lanes)) => {
                Operand::Register(first.plus(component(suffix?).filter(|&lane| lane < lanes)?))
            }
            Some(Entity::Symbol(referent)) => {
                let ty = Type::Ptr(self.unit.module.space_of(referent));
                Operand::Pointer(self.body.constant(referent.into(), ty, &[]), self.tokens.offset(rest)?)
            }
            Some(Entity::Object(address)) => Operand::Pointer(address, self.tokens.offset(rest)?),
            Some(Entity::Slot(slot)) if rest.is_empty() => Operand::Slot(slot),
            None if name == "_" && rest.is_empty() => Operand::Sink,
            None => {
                Operand::Index(Index::from_word(name.strip_prefix('%')?)?, Axis::from_word(suffix?.strip_prefix('.')?)?)
            }
            _ => return None,
        })
    }

    /// The value of an operand. A wider register gives its low bits.
    pub(super) fn source(&mut self, operand: &Operand, format: Format) -> Option<Value> {
        let fits = |bits: u32| bits >= format.bits && (bits == 1) == (format.class == Class::Predicate);
        let bits = match *operand {
            Operand::Register(register) if fits(self.registers.bits(register)) => self.read(register),
            Operand::Not(register) if format == Format::PREDICATE && fits(self.registers.bits(register)) => {
                let value = self.read(register);
                self.with(Opcode::Xor, value, 1)
            }
            Operand::Literal(literal) => {
                return Some(self.body.constant(Op::Bits(literal.bits(format)?), format.ty(), &[]));
            }
            Operand::Pointer(base, offset) if format.is_integer() && format.bits >= 32 => {
                let pointer = self.offset_by(base, offset);
                self.bits_of(pointer)
            }
            Operand::Index(index, axis) if format.is_integer() && fits(32) => {
                self.push(Op::Index(index, axis), Type::I32, &[])
            }
            _ => return None,
        };
        Some(self.reinterpret(bits, format.ty()))
    }

    pub(super) fn sources<const N: usize>(&mut self, operands: &[Operand], formats: [Format; N]) -> Option<[Value; N]> {
        let mut values = [Value::default(); N];
        for ((value, operand), format) in values.iter_mut().zip(<&[Operand; N]>::try_from(operands).ok()?).zip(formats)
        {
            *value = self.source(operand, format)?;
        }
        Some(values)
    }

    pub(super) fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.body.int(Type::I64, bytes);
        self.push(Op::PtrAdd { scale: 1 }, self.body[pointer].ty, &[pointer, bytes])
    }

    /// Whether [`Self::assign`] can give an operand a value of so many bits.
    pub(super) fn can_take(&self, operand: &Operand, bits: u32) -> bool {
        match *operand {
            Operand::Register(register) => {
                self.registers.bits(register) >= bits && (self.registers.bits(register) == 1) == (bits == 1)
            }
            _ => matches!(operand, Operand::Sink),
        }
    }

    /// A wider register gets the value extended.
    pub(super) fn assign(&mut self, operand: &Operand, value: Value, is_signed: bool) -> Option<()> {
        let bits = self.bits_of(value);
        self.can_take(operand, self.width(self.body[bits].ty)).then_some(())?;
        if let Operand::Register(register) = *operand {
            let value = self.resize(bits, self.registers.bits(register), is_signed);
            self.write(register, value);
        }
        Some(())
    }
}

/// Which element of a vector a suffix such as `.y` names.
pub fn component(suffix: &str) -> Option<usize> {
    [".x", ".y", ".z", ".w", ".r", ".g", ".b", ".a"].iter().position(|&known| known == suffix).map(|index| index % 4)
}

/// The operands of a vector, or the one operand.
pub fn elements(operand: &Operand) -> &[Operand] {
    if let Operand::Vector(parts) = operand { parts } else { std::slice::from_ref(operand) }
}
