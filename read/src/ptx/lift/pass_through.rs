//! Instructions that stay as they are written, as inline asm. Their effects come from their text, like any asm's.

use super::super::lexicon::Kind;
use super::super::syntax::{Class, Format};
use super::names::Entity;
use super::operands::{Statement, component};
use super::registers::Register;
use super::{Lifted, Lifter};
use crate::cursor::undefined;
use std::fmt::Write;
use warpsat_ir::effects::is_pure_ptx;
use warpsat_ir::{Aggregate, Asm, Op, Referent, Type, Value};

/// Besides the pure ones, these write the registers of their first operand unless it is an address, and no others.
const WRITE_FIRST: &str = "activemask applypriority atom cp createpolicy discard elect getctarank istypep ld ldmatrix ldu \
    mapa match mbarrier mma movmatrix multimem prefetch prefetchu red redux shfl st stmatrix suld suq sured sust tex tld4 \
    txq vote wmma";
const WRITE_NOTHING: &str = "brkpt fence griddepcontrol membar nanosleep pmevent setmaxnreg";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Read,
    Written,
    /// It keeps its value, unless the instruction changes it.
    Both,
}

#[derive(Clone, Copy, PartialEq)]
enum Hole {
    Register(Register, Role),
    /// A variable's name, or the predicate.
    Value(Value),
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl<'a> Lifter<'a, '_, '_> {
    pub(super) fn pass_through(&mut self, statement: &Statement<'a>) -> Lifted {
        if self.heading.is_none() {
            return Err(self.unmodelled("an instruction with no operation of its own"));
        }
        let (name, has) =
            (statement.name, |word: &str| statement.modifiers.iter().any(|modifier| modifier.starts_with(word)));
        // Their registers are in use until a later wait, and a copy that SSA form needs in between would read too early.
        if has(".mma_async") || name == "tcgen05" && (has(".ld") || has(".st")) {
            return Err(self.unmodelled("an instruction that uses its registers asynchronously"));
        } else if name == "call" && self.names_vector(statement) {
            return Err(self.unmodelled("a call that passes a vector register"));
        } else if has(".param") {
            return Err(self.unmodelled("an unusual use of a parameter"));
        }
        let is_barrier = matches!(name, "bar" | "barrier");
        let [first, others] = match () {
            _ if is_pure_ptx(name) || is_among(name, WRITE_FIRST) || is_barrier && has(".red") => {
                [if self.guard.is_some() { Role::Both } else { Role::Written }, Role::Read]
            }
            _ if is_barrier || is_among(name, WRITE_NOTHING) => [Role::Read; 2],
            _ => [Role::Both; 2],
        };

        // Each piece of text is followed by a hole, but for the last.
        let (mut pieces, mut holes) = (vec![String::new()], Vec::new());
        if let Some(guard) = self.guard.take() {
            (pieces, holes) = (vec!["@".into(), " ".into()], vec![Hole::Value(guard)]);
        }
        let mnemonic: String = statement.mnemonic.clone().map(|at| self.tokens.text_at(at)).collect();
        for (index, run) in statement.runs.iter().enumerate() {
            // An address is `[...]` or `array[...]`.
            let is_address = run.clone().any(|at| self.tokens.kind_at(at) == Kind::OpenSquare);
            let role = if is_address { Role::Read } else { [others, first][usize::from(index == 0)] };
            append(&mut pieces, &if index == 0 { format!("{mnemonic} ") } else { ", ".into() });
            let mut position = run.start;
            while position < run.end {
                position = self.copy_token(position, role, &mut pieces, &mut holes)?;
            }
        }
        append(&mut pieces, &if statement.runs.is_empty() { format!("{mnemonic};") } else { ";".into() });
        self.push_asm(statement, &pieces, &holes)
    }

    fn names_vector(&mut self, statement: &Statement) -> bool {
        statement
            .runs
            .iter()
            .flat_map(Clone::clone)
            .any(|at| matches!(self.lookup(self.tokens.text_at(at)), Some(Entity::Vector(..))))
    }

    /// Gives the position of the next token.
    fn copy_token(
        &mut self,
        position: usize,
        role: Role,
        pieces: &mut Vec<String>,
        holes: &mut Vec<Hole>,
    ) -> Lifted<usize> {
        let text = self.tokens.text_at(position);
        let mut fill = |pieces: &mut Vec<String>, hole| {
            holes.push(hole);
            pieces.push(String::new());
        };
        if self.tokens.kind_at(position) != Kind::Word || text == "%" {
            append(pieces, text);
            // Else a remainder's sign and the number after it would be one name.
            append(pieces, if matches!(text, "," | "%") { " " } else { "" });
            return Ok(position + 1);
        }
        match self.lookup(text) {
            Some(Entity::Register(register)) => fill(pieces, Hole::Register(register, role)),
            Some(Entity::Vector(first, lanes)) => {
                if let Some(lane) = component(self.tokens.text_at(position + 1)).filter(|&lane| lane < lanes) {
                    fill(pieces, Hole::Register(first.plus(lane), role));
                    return Ok(position + 2);
                }
                for lane in 0..lanes {
                    append(pieces, if lane == 0 { "{" } else { ", " });
                    fill(pieces, Hole::Register(first.plus(lane), role));
                }
                append(pieces, "}");
            }
            Some(Entity::Symbol(Referent::Variable(id))) => {
                let ty = Type::Ptr(self.unit.module.variables[id].space);
                fill(pieces, Hole::Value(self.body.constant(Op::Variable(id), ty, &[])));
            }
            Some(Entity::Symbol(Referent::Function(_))) => append(pieces, text),
            Some(Entity::Slot(_) | Entity::Object(_)) => {
                return Err(self.unmodelled("an unusual use of a parameter or a local variable"));
            }
            Some(_) => return Err(self.unmodelled("an unusual operand")),
            // A special register, perhaps one of a later GPU.
            None if text.starts_with('%') && role != Role::Written && !self.is_out_of_range(text) => {
                append(pieces, text)
            }
            None if matches!(text, "_" | "WARP_SZ") => append(pieces, text),
            None => return Err(undefined(self.tokens.span_at(position), text).into()),
        }
        Ok(position + 1)
    }

    fn push_asm(&mut self, statement: &Statement, pieces: &[String], holes: &[Hole]) -> Lifted {
        let is_output = |hole: &Hole| matches!(hole, Hole::Register(_, Role::Written | Role::Both));
        let mut operands: Vec<Hole> = Vec::new();
        for hole in holes.iter().filter(|hole| is_output(hole)).chain(holes) {
            if !operands.contains(hole) {
                operands.push(*hole);
            }
            if operands.len() > MOST_OPERANDS {
                return Err(self.unmodelled("an instruction with too many operands"));
            }
        }
        let (mut outputs, mut constraints, mut args, mut tied) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (number, &hole) in operands.iter().enumerate() {
            let (register, role) = match hole {
                Hole::Register(register, role) => (register, role),
                Hole::Value(value) => {
                    constraints.push(if self.body[value].ty == Type::BOOL { "b" } else { "i" }.to_owned());
                    args.push(value);
                    continue;
                }
            };
            let bits = self.registers.bits(register);
            let (ty, letter) =
                operand_type(bits, &statement.formats).ok_or_else(|| self.unmodelled("a register of 8 bits"))?;
            constraints.push(format!("{}{letter}", if role == Role::Read { "" } else { "=" }));
            outputs.extend((role != Role::Read).then_some((register, ty)));
            if role != Role::Written {
                let value = self.read(register);
                let value = self.bitcast(value, ty);
                if role == Role::Read { args.push(value) } else { tied.push((number, value)) }
            }
        }
        constraints.extend(tied.iter().map(|tie| tie.0.to_string()));
        args.extend(tied.iter().map(|tie| tie.1));

        let mut text = pieces[0].clone();
        for (hole, piece) in holes.iter().zip(&pieces[1..]) {
            _ = write!(text, "${}{piece}", operands.iter().position(|operand| operand == hole).unwrap_or_default());
        }
        let asm = Asm { text: text.into(), constraints: constraints.join(",").into(), side_effect: false };
        let id = self.unit.asm(asm);
        let fields: Vec<Type> = outputs.iter().map(|output| output.1).collect();
        let ty = self.result_type(fields)?;
        let call = self.push(Op::Asm(id), ty, &args);
        for (index, (register, field)) in (0..).zip(outputs) {
            let value = if field == ty { call } else { self.push(Op::Extract(index), field, &[call]) };
            let bits = self.bits_of(value);
            self.write(register, bits);
        }
        Ok(())
    }

    /// The type of a call with these results.
    pub(super) fn result_type(&mut self, fields: Vec<Type>) -> crate::Result<Type> {
        match fields[..] {
            [] | [_] => Ok(fields.first().copied().unwrap_or_default()),
            _ => self.unit.types.aggregate(
                self.unit.module,
                Aggregate::Struct { name: None, fields, packed: false },
                self.span,
            ),
        }
    }
}

/// Four times the registers of the largest matrix instruction.
const MOST_OPERANDS: usize = 512;

fn append(pieces: &mut [String], text: &str) {
    pieces.last_mut().into_iter().for_each(|piece| piece.push_str(&text.replace('$', "$$")));
}

/// The type of a register in an instruction of these types, and its constraint. A float is only a guess, which costs
/// nothing if it is wrong.
fn operand_type(bits: u32, formats: &[Format]) -> Option<(Type, char)> {
    let mut alike = formats.iter().filter(|format| format.bits == bits).peekable();
    let is_float = alike.peek().is_some() && alike.all(|format| format.class == Class::Float);
    Some(match (bits, is_float) {
        (32, true) => (Type::F32, 'f'),
        (64, true) => (Type::F64, 'd'),
        _ => (
            Type::Int(bits),
            [(1, 'b'), (16, 'h'), (32, 'r'), (64, 'l'), (128, 'q')].iter().find(|class| class.0 == bits)?.1,
        ),
    })
}
