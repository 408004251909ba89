//! From the statements of a function, or of an inline asm, to a body.
//!
//! Every register holds an integer here. Floats and pointers are casts of those, until `floats` and `pointers` find the
//! types that the values really have.

mod arithmetic;
mod calls;
mod control;
mod directives;
mod intrinsics;
mod memory;
mod names;
mod operands;
mod pass_through;
mod registers;
mod values;

use super::headings::Heading;
use super::lexicon::Kind;
use super::syntax::PARAMS;
use super::{Tokens, Unit, floats, pointers};
use names::{Entity, Scope};
use operands::Statement;
use registers::Registers;
use warpsat_ir::{Block, Body, Diagnostic, Map, MetadataId, Op, Set, Span, Type, Value};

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
        let register = lifter.registers.add(super::syntax::Format::raw(operand.bits), 1);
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
        if self.heading.is_some() {
            self.unit.keep_unfused(&mut self.body);
        }
        pointers::leave_space(&mut self.body, PARAMS)
            .map_err(|span| Stop::Unmodelled(span, "a parameter's address as a number"))?;
        Ok(self.body)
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
