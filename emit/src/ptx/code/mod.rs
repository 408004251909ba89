//! A builder of PTX instructions that knows scalars of any width up to 128 bits, and nothing of functions or blocks.
//!
//! Invariants:
//! - A [`Val`] of 1 bit is a predicate. Any other lives in the narrowest `.b` register that holds it, or in two `.b64`.
//! - The bits of a register above its `Val`'s width are garbage. An operation that depends on them extends first.
//! - Each register is written once, except those that a caller [`assign`](Code::assign)s.

mod atomic;
mod bits;
mod convert;
mod copy;
mod division;
mod float;
mod integer;
mod memory;
mod rounding;
mod value;
mod wide;

pub use memory::{Address, Base, State};
pub use value::{Immediate, Register, Ty, Val, Vals};

use crate::scalars::*;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Display, Write};
use value::{REGISTER_CLASSES, Word, class_of};
use warpsat_ir::{Flags, Float, Map, Opcode};

/// Appends one instruction, formatted as by `format!`.
macro_rules! put {
    ($code:expr, $($format:tt)*) => { $code.line(format_args!($($format)*)) };
}
pub(super) use put;

/// The oldest GPU and PTX ISA that have an instruction, both as in their names without the dot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub sm: u32,
    pub ptx: u32,
}

#[derive(Clone, Copy)]
pub struct Label(pub u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$_L{}", self.0)
    }
}

#[derive(Default)]
pub struct Code {
    pub sm: u32,
    /// Whether the input is PTX. Its compiler has then chosen what to fuse, and which divisions to narrow.
    pub is_lowered: bool,
    /// Whether single-precision arithmetic flushes subnormal numbers to zero.
    flush: Cell<bool>,
    text: RefCell<String>,
    registers: [Cell<u32>; REGISTER_CLASSES.len()],
    labels: Cell<u32>,
    needs: Cell<Needs>,
    /// The value that a register is a slice of, and the slice's offset.
    slices: RefCell<Map<Register, (Val, u32)>>,
}

impl Scalars<Val> for Code {
    by_own_methods!();
}

impl Code {
    /// The labels below `reserved_labels` are the caller's.
    pub fn new(sm: u32, flush: bool, is_lowered: bool, reserved_labels: u32) -> Self {
        Self { sm, is_lowered, flush: flush.into(), labels: reserved_labels.into(), ..Self::default() }
    }

    pub fn line(&self, instruction: fmt::Arguments<'_>) {
        self.verbatim(format_args!("\t{instruction};\n"));
    }

    pub fn verbatim(&self, text: impl Display) {
        append!(self.text.borrow_mut(), "{text}");
    }

    /// How many bytes are written so far.
    pub fn position(&self) -> usize {
        self.text.borrow().len()
    }

    pub fn take_text(&self) -> String {
        self.text.take()
    }

    pub fn require(&self, sm: u32, ptx: u32) {
        let needs = self.needs.get();
        self.needs.set(Needs { sm: needs.sm.max(sm), ptx: needs.ptx.max(ptx) });
    }

    pub fn needs(&self) -> Needs {
        self.needs.get()
    }

    pub fn declare_registers(&self, out: &mut String) {
        for ((ty, prefix), count) in REGISTER_CLASSES.iter().zip(&self.registers).filter(|(_, count)| count.get() > 0) {
            append!(out, "\t.reg .{ty} {prefix}<{}>;\n", count.get());
        }
    }

    /// Registers that nothing has written yet.
    pub fn fresh(&self, bits: u32) -> Val {
        let next = |class: usize| Word::Register(self.registers[class].replace(self.registers[class].get() + 1));
        let class = class_of(bits.min(64));
        Val::new(bits, [next(class), if bits > 64 { next(class) } else { Word::Immediate(0) }])
    }

    /// The name of a `.b128` register, which only atomics and inline asm take, holding `value` if there is one.
    pub fn quad(&self, value: Option<Val>) -> String {
        self.require(70, 83);
        let class = class_of(128);
        let name = format!("{}{}", REGISTER_CLASSES[class].1, self.registers[class].get());
        self.registers[class].update(|count| count + 1);
        if let Some(value) = value {
            put!(self, "mov.b128 {name}, {{{}, {}}}", self.register(value.low()), self.register(value.high()));
        }
        name
    }

    pub fn unpack_quad(&self, name: &str) -> Val {
        let value = self.fresh(128);
        put!(self, "mov.b128 {{{}, {}}}, {name}", value.low(), value.high());
        value
    }

    pub fn assign(&self, to: Val, from: Val) {
        for (to, from) in to.words().zip(from.words()) {
            put!(self, "mov.{} {to}, {from}", Ty::Bits(to.bits));
        }
    }

    /// New registers that start as `value`, to be assigned again.
    pub fn variable(&self, value: Val) -> Val {
        let variable = self.fresh(value.bits);
        self.assign(variable, value);
        variable
    }

    /// The value, for a place where PTX takes no immediate.
    pub fn register(&self, value: Val) -> Val {
        if value.constant().is_some() { self.variable(value) } else { value }
    }

    /// `name.ty result, operands...`, with a result of that type.
    pub fn op(&self, name: impl Display, ty: Ty, operands: &[Val]) -> Val {
        self.op_to(ty.bits(), name, ty, operands)
    }

    /// The same with a result of another width than `ty`, which describes the operands.
    pub fn op_to(&self, bits: u32, name: impl Display, ty: Ty, operands: &[Val]) -> Val {
        let no_immediates = matches!(ty, Ty::Pair(_) | Ty::Float(Float::Half | Float::BFloat));
        let operands: smallvec::SmallVec<[Val; 4]> =
            operands.iter().map(|&x| if no_immediates || x.bits == 1 { self.register(x) } else { x }).collect();
        let result = self.fresh(bits);
        let mut text = self.text.borrow_mut();
        append!(text, "\t{name}.{ty} {result}");
        for operand in operands {
            append!(text, ", {}", Immediate(operand, ty));
        }
        text.push_str(";\n");
        result
    }

    pub fn label(&self) -> Label {
        Label(self.labels.replace(self.labels.get() + 1))
    }

    pub fn place(&self, label: Label) {
        self.verbatim(format_args!("{label}:\n"));
    }

    pub fn jump(&self, to: Label) {
        put!(self, "bra.uni {to}");
    }

    /// Jumps if the condition is equal to `when`.
    pub fn branch(&self, condition: Val, when: bool, to: Label) {
        match condition.constant() {
            Some(known) if (known != 0) == when => self.jump(to),
            Some(_) => {}
            None => put!(self, "@{}{condition} bra {to}", if when { "" } else { "!" }),
        }
    }

    /// Runs `body` for as long as `condition` holds.
    fn repeat(&self, condition: impl Fn() -> Val, body: impl FnOnce()) {
        let (top, end) = (self.label(), self.label());
        self.branch(condition(), false, end);
        self.place(top);
        body();
        self.branch(condition(), true, top);
        self.place(end);
    }

    /// Runs one of two arms.
    fn either(&self, condition: Val, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let (second, end) = (self.label(), self.label());
        self.branch(condition, false, second);
        then();
        self.jump(end);
        self.place(second);
        otherwise();
        self.place(end);
    }
}
