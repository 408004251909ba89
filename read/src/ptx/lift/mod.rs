//! From the statements of a function, or of an inline asm, to a body.
//!
//! Every register holds an integer here. Floats and pointers are casts of those, until `floats` and `pointers` find the
//! types that the values really have.

mod arithmetic;
mod calls;
mod control;
mod intrinsics;
mod memory;
mod names;
mod operands;
mod pass_through;
mod registers;

use super::headings::Heading;
use super::lexicon::Kind;
use super::syntax::{Format, PARAMS};
use super::{Tokens, Unit, floats, pointers};
use names::{Entity, Scope};
use operands::Statement;
use registers::Registers;
use warpsat_ir::analysis::Flow;
use warpsat_ir::{Block, Body, Diagnostic, Flags, Inst, Location, Map, MetadataId, Op, Opcode, Set, Span, Type, Value};

/// Why a body is not lifted.
pub enum Stop {
    Invalid(Diagnostic),
    /// It may well be valid, but the IR has no form for what stands there.
    Unmodelled(Span, &'static str),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Invalid(error)
    }
}

type Lifted<T = ()> = Result<T, Stop>;

struct Lifter<'a, 'r, 'm> {
    tokens: &'r mut Tokens<'a>,
    unit: &'r mut Unit<'a, 'm>,
    /// `None` in an inline asm, where nothing may be added to the module.
    heading: Option<&'r Heading<'a>>,
    body: Body,
    /// It takes the next instruction. After a terminator, it is one that nothing leads to.
    block: Block,
    registers: Registers,
    scopes: Vec<Scope<'a>>,
    /// The predicate of the current statement, under which it writes its registers.
    guard: Option<Value>,
    span: Span,
    location: Option<MetadataId>,
    /// The latest location of each file, line and column.
    latest_locations: Map<[u32; 3], MetadataId>,
    /// The blocks with `.pragma "nounroll"`.
    rolled: Vec<Block>,
    /// The bytes that a pragma says the next statement needs, if that is a load.
    used_bytes: Option<u64>,
    result: Option<calls::Slot>,
    declarations: Vec<Span>,
    own_variables: Set<&'a str>,
    /// The instructions for the top of the entry.
    stack_slots: Vec<Value>,
}

/// Lifts the body whose `{` is the next token. Also gives the declarations of its variables.
pub fn function<'a>(
    tokens: &mut Tokens<'a>,
    unit: &mut Unit<'a, '_>,
    heading: &Heading<'a>,
) -> Lifted<(Body, Vec<Span>)> {
    let function = &heading.function;
    if !heading.is_modelled {
        return Err(Stop::Unmodelled(function.symbol.span, "parameters that the ABI does not pass in memory"));
    }
    let mut lifter = Lifter::new(tokens, unit, Some(heading), function.params.iter().map(|param| param.ty));
    lifter.span = function.symbol.span;
    lifter.take_parameters(heading);
    lifter.scope()?;
    lifter.leave(function.kernel || !function.attributes.has("noreturn"));
    let declarations = std::mem::take(&mut lifter.declarations);
    Ok((lifter.finish()?, declarations))
}

/// One operand of an inline asm.
pub struct AsmOperand<'a> {
    /// Such as `$0`.
    pub name: &'a str,
    /// Of its register.
    pub bits: u32,
    /// Which of the call's operands it starts with.
    pub input: Option<usize>,
    pub output: Option<Type>,
}

/// Lifts an inline asm in braces to a body that takes the call's operands and gives its result.
pub fn inline_asm<'a>(
    tokens: &mut Tokens<'a>,
    unit: &mut Unit<'a, '_>,
    operands: &[AsmOperand<'a>],
    inputs: &[Type],
    result: Type,
) -> Option<Body> {
    let mut lifter = Lifter::new(tokens, unit, None, inputs.iter().copied());
    let mut outputs = Vec::new();
    for operand in operands {
        let register = lifter.registers.add(operand.bits, 1);
        lifter.declare(operand.name, Entity::Register(register));
        if let Some(input) = operand.input {
            let bits = lifter.bits_of(lifter.body.params[input]);
            let value = lifter.resize(bits, operand.bits, false);
            lifter.write(register, value);
        }
        outputs.extend(operand.output.map(|ty| (register, ty)));
    }
    lifter.scope().ok()?;
    let mut whole = (result != Type::Void).then(|| lifter.body.poison(result));
    for (index, (register, ty)) in (0..).zip(outputs) {
        let value = lifter.read(register);
        let value = lifter.reinterpret(value, ty);
        whole = Some(if ty == result { value } else { lifter.push(Op::Insert(index), result, &[whole?, value]) });
    }
    lifter.terminate(Op::Return, whole.as_slice(), &[]);
    lifter.finish().ok()
}

impl<'a, 'r, 'm> Lifter<'a, 'r, 'm> {
    fn new(
        tokens: &'r mut Tokens<'a>,
        unit: &'r mut Unit<'a, 'm>,
        heading: Option<&'r Heading<'a>>,
        params: impl Iterator<Item = Type>,
    ) -> Self {
        let mut body = Body::new(params);
        Self {
            tokens,
            unit,
            heading,
            block: body.add_block(None),
            body,
            registers: Registers::default(),
            scopes: vec![Scope::default()],
            guard: None,
            span: Span::default(),
            location: None,
            latest_locations: Map::default(),
            rolled: Vec::new(),
            used_bytes: None,
            result: None,
            declarations: Vec::new(),
            own_variables: Set::default(),
            stack_slots: Vec::new(),
        }
    }

    fn unmodelled(&self, what: &'static str) -> Stop {
        Stop::Unmodelled(self.span, what)
    }

    fn inst(&self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Inst {
        Inst { span: self.span, location: self.location, ..Inst::new(op, ty, args) }
    }

    fn push(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.body.push(self.block, self.inst(op, ty, args))
    }

    /// An operation that is no cast.
    fn math(&mut self, opcode: Opcode, args: &[Value]) -> Value {
        self.push(opcode, opcode.shape().result(self.body[args[args.len() - 1]].ty), args)
    }

    fn with(&mut self, opcode: Opcode, value: Value, constant: i64) -> Value {
        let constant = self.body.int(self.body[value].ty, constant);
        self.math(opcode, &[value, constant])
    }

    /// The statements between the next `{` and its `}`.
    fn scope(&mut self) -> Lifted {
        self.open_scope()?;
        self.tokens.take();
        while !self.tokens.eat("}") {
            self.span = self.tokens.span();
            match (self.tokens.kind(), self.tokens.text()) {
                (Kind::OpenCurly, _) => self.scope()?,
                (_, ";") => self.tokens.skip(),
                (_, ".loc") => self.locate()?,
                (_, ".pragma") => self.pragma()?,
                (Kind::Directive, _) => self.declaration()?,
                (Kind::Word, _) if self.tokens.text_at(self.tokens.position + 1) == ":" => self.label()?,
                _ => {
                    let statement = self.statement()?;
                    self.instruction(&statement)?;
                    (self.guard, self.used_bytes) = (None, None);
                }
            }
        }
        self.close_scope()
    }

    fn instruction(&mut self, statement: &Statement<'a>) -> Lifted {
        let lifted = match statement.name {
            "bra" | "brx" | "ret" | "exit" | "trap" => return self.control(statement),
            "call" => self.call(statement),
            "ld" | "st" | "atom" | "red" | "membar" | "fence" => self.memory(statement),
            _ => self.arithmetic(statement).or_else(|| self.intrinsic(statement)),
        };
        lifted.map_or_else(|| self.pass_through(statement), Ok)
    }

    fn locate(&mut self) -> Lifted {
        let place = |tokens: &mut Tokens| -> crate::Result<[u32; 3]> {
            Ok([tokens.number("a file's number")?, tokens.number("a line")?, tokens.number("a column")?])
        };
        self.tokens.take();
        let (at, mut inlined_at) = (place(self.tokens)?, None);
        while self.tokens.eat(",") {
            if self.tokens.take() == "inlined_at" {
                inlined_at = self.latest_locations.get(&place(self.tokens)?).copied();
            } else {
                self.tokens.position += if self.tokens.text_at(self.tokens.position + 1) == "+" { 3 } else { 1 };
            }
        }
        let Unit { module, files, locations, .. } = &mut *self.unit;
        self.location = files.get(&at[0]).map(|file| {
            let next = MetadataId(locations.len() as u32);
            let id = *locations.entry((at, inlined_at)).or_insert(next);
            module.metadata.locations.entry(id).or_insert_with(|| Location {
                file: file.clone(),
                line: at[1],
                column: at[2],
                inlined_at,
            });
            self.latest_locations.insert(at, id);
            id
        });
        Ok(())
    }

    fn pragma(&mut self) -> Lifted {
        let run = self.tokens.statement()?;
        let text = self.tokens.text_at(run.start + 1).trim_matches('"');
        match text.split_once(' ').unwrap_or((text, "")) {
            _ if run.len() != 2 => return Err(self.unmodelled("a list of pragmas")),
            ("nounroll", _) => self.rolled.push(self.block),
            ("used_bytes_mask", mask) => {
                self.used_bytes = mask.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
            }
            _ => return Err(self.unmodelled("an unknown pragma")),
        }
        Ok(())
    }

    fn finish(mut self) -> Lifted<Body> {
        let entry = self.body.entry();
        self.body[entry].insts.splice(..0, self.stack_slots.drain(..));
        self.body.remove_unreachable();
        self.registers.connect(&mut self.body);
        if !self.rolled.is_empty() || self.heading.is_some_and(|heading| heading.forbids_unrolling) {
            self.keep_rolled();
        }
        remove_dead_arithmetic(&mut self.body);
        self.drop_unused_predicates();
        let is_kernel = self.heading.is_some_and(|heading| heading.function.kernel);
        pointers::recover(self.unit.module, &mut self.body, is_kernel);
        remove_dead_arithmetic(&mut self.body);
        floats::recover(&mut self.body, is_kernel);
        remove_dead_arithmetic(&mut self.body);
        pointers::leave_space(&mut self.body, PARAMS)
            .map_err(|span| Stop::Unmodelled(span, "a parameter's address as a number"))?;
        Ok(self.body)
    }

    fn keep_rolled(&mut self) {
        let Flow { dominators, loops } = Flow::new(&self.body);
        let all = loops.ids().filter(|_| self.heading.is_some_and(|heading| heading.forbids_unrolling));
        for header in
            self.rolled.iter().filter_map(|&block| loops.innermost(block)).chain(all).map(|id| loops[id].header)
        {
            for latch in self.body[header].preds.clone().into_iter().filter(|&pred| dominators.dominates(header, pred))
            {
                let branch = self.body.terminator(latch);
                self.body[branch].flags |= Flags::ROLLED;
            }
        }
    }

    /// The bits of a scalar or a vector, as an integer.
    fn bits_of(&mut self, value: Value) -> Value {
        let (module, ty) = (&*self.unit.module, self.body[value].ty);
        let width = ty.lane().map_or(0, |lane| module.scalar_bits(lane)) * module.parts(ty).unwrap_or(1) as u32;
        match ty {
            Type::Ptr(_) => self.push(Opcode::PtrToInt, Type::Int(width), &[value]),
            _ => self.bitcast(value, Type::Int(width)),
        }
    }

    /// The low bits of an integer, as a value of this type.
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if let Type::Ptr(_) = ty {
            return self.push(Opcode::IntToPtr, ty, &[value]);
        }
        let module = &*self.unit.module;
        let value = self.resize(
            value,
            ty.lane().map_or(0, |lane| module.scalar_bits(lane)) * module.parts(ty).unwrap_or(1) as u32,
            false,
        );
        self.bitcast(value, ty)
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        let inst = &self.body[value];
        match inst.op {
            _ if inst.ty == ty => value,
            Op::Math(Opcode::Bitcast) if self.body[inst.args[0]].ty == ty => inst.args[0],
            op @ Op::Bits(_) if !matches!(ty, Type::Vector(..)) => self.body.constant(op, ty, &[]),
            _ => self.push(Opcode::Bitcast, ty, &[value]),
        }
    }

    fn width(&self, value: Value) -> u32 {
        if let Type::Int(bits) = self.body[value].ty { bits } else { 0 }
    }

    fn resize(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let (from, ty) = (self.width(value), Type::Int(bits));
        match self.body[value].op {
            _ if from == bits => value,
            Op::Bits(_)
                if bits <= 64
                    && (is_signed || bits < from)
                    && let Some(constant) = self.body.signed(value) =>
            {
                self.body.int(ty, constant)
            }
            Op::Bits(constant) if bits <= 64 && bits > from => self.body.int(ty, constant as i64),
            _ if bits < from => self.push(Opcode::Trunc, ty, &[value]),
            _ => self.push(if is_signed { Opcode::SExt } else { Opcode::ZExt }, ty, &[value]),
        }
    }

    /// A vector of these scalars.
    fn vector(&mut self, lanes: &[Value], format: Format) -> Option<Value> {
        let ty = Type::Vector(format.ty().lane()?, lanes.len() as u16);
        let empty = self.body.poison(ty);
        Some((0..).zip(lanes).fold(empty, |vector, (index, &lane)| {
            let index = self.body.int(Type::I32, index);
            self.push(Op::InsertLane, ty, &[vector, lane, index])
        }))
    }

    fn lane(&mut self, vector: Value, index: usize, format: Format) -> Value {
        let index = self.body.int(Type::I32, index as i64);
        self.push(Op::ExtractLane, format.ty(), &[vector, index])
    }
}

fn remove_dead_arithmetic(body: &mut Body) {
    use Op::*;
    body.keep_only(|body, value| {
        !matches!(
            body[value].op,
            Phi | Math(_) | PtrAdd { .. } | Extract(_) | Insert(_) | ExtractLane | InsertLane | Index(..)
        )
    });
}
