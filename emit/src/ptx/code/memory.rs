//! Addresses, and loads and stores as wide as their alignment allows.

use super::value::container;
use super::{Code, Ty, Val, Vals, put};
use crate::scalars::*;
use smallvec::SmallVec;
use std::fmt::{self, Display};
use warpsat_ir::{Align, Opcode, Space, Text};

/// The most bytes that one instruction moves.
pub const WIDEST_ACCESS: u64 = 16;

/// A state space. It displays as an instruction's modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Generic,
    Global,
    Shared,
    ClusterShared,
    Const,
    Local,
    KernelParam,
    /// The parameters and results of device functions, which no register can point to.
    CallParam,
}

impl State {
    pub fn of(space: Space) -> Option<Self> {
        Some(match space {
            Space::GENERIC => Self::Generic,
            Space::GLOBAL => Self::Global,
            Space::SHARED => Self::Shared,
            Space::CONSTANT => Self::Const,
            Space::LOCAL => Self::Local,
            Space(7) => Self::ClusterShared,
            _ => return None,
        })
    }

    /// Whether another thread can write it, so that volatility and orderings mean something.
    pub fn is_shared_by_threads(self) -> bool {
        matches!(self, Self::Generic | Self::Global | Self::Shared | Self::ClusterShared)
    }
}

impl Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Generic => "",
            Self::Global => ".global",
            Self::Shared => ".shared",
            Self::ClusterShared => ".shared::cluster",
            Self::Const => ".const",
            Self::Local => ".local",
            Self::KernelParam | Self::CallParam => ".param",
        })
    }
}

#[derive(Clone, Debug)]
pub enum Base {
    Register(Val),
    Symbol(Text),
}

/// It displays as an instruction's operand.
#[derive(Clone, Debug)]
pub struct Address {
    pub state: State,
    pub base: Base,
    pub offset: i64,
    /// Of the whole address.
    pub align: Align,
}

impl Address {
    pub fn symbol(state: State, name: Text, align: Align) -> Self {
        Self { state, base: Base::Symbol(name), offset: 0, align }
    }

    pub fn plus(&self, bytes: i64) -> Self {
        Self { offset: self.offset + bytes, align: self.align.at_offset(bytes as u64), ..self.clone() }
    }

    /// The same place, known to have at least this alignment.
    pub fn aligned(self, align: Align) -> Self {
        Self { align: self.align.max(align), ..self }
    }

    /// The largest power of two, up to `limit`, that an access at `offset` can have.
    fn reach(&self, offset: u64, limit: u64) -> u64 {
        self.align.at_offset(offset).bytes().min(1 << limit.ilog2())
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base: &dyn Display = match &self.base {
            Base::Register(register) => register,
            Base::Symbol(name) => name,
        };
        if self.offset == 0 { write!(f, "[{base}]") } else { write!(f, "[{base}+{}]", self.offset) }
    }
}

/// One register, or several in braces.
struct Elements<'a>(&'a [Val]);

impl Display for Elements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = self.0 {
            return only.fmt(f);
        }
        self.0.iter().enumerate().try_for_each(|(i, x)| write!(f, "{}{x}", if i == 0 { "{" } else { ", " }))?;
        f.write_str("}")
    }
}

/// One instruction's share of an access: `count` elements of `bytes` each.
#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    bytes: u64,
    count: u64,
}

impl Piece {
    fn widths(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |_| 8 * self.bytes as u32)
    }
}

impl Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count > 1 {
            write!(f, ".v{}", self.count)?;
        }
        write!(f, ".u{}", 8 * self.bytes)
    }
}

/// Covers values of these widths, which follow each other, with as few instructions as the alignment allows.
fn cover(at: &Address, widths: impl Iterator<Item = u32> + Clone) -> SmallVec<[Piece; 2]> {
    let total = widths.clone().map(u64::from).sum::<u64>().div_ceil(8);
    let natural = u64::from(widths.max().unwrap_or(8)).div_ceil(8).next_power_of_two().clamp(4, 8);
    let (mut pieces, mut offset) = (SmallVec::new(), 0);
    while offset < total {
        let size = at.reach(offset, (total - offset).min(WIDEST_ACCESS));
        let bytes = natural.min(size);
        pieces.push(Piece { offset, bytes, count: size / bytes });
        offset += size;
    }
    pieces
}

impl Code {
    /// Reads values that follow each other. `semantics` goes before the state space, and `cache` after it.
    pub fn load(&self, at: &Address, semantics: &str, cache: &str, widths: &[u32]) -> Vals {
        let is_whole_vector = at.state == State::Global && semantics.is_empty() && at.align.bytes() >= WIDEST_ACCESS;
        // Three aligned words are read as four. That cannot fault, and the pragma tells memory checkers so.
        let spare = (is_whole_vector && widths.iter().sum::<u32>() == 96).then_some(32);
        if spare.is_some() {
            self.require(0, 83);
            put!(self, ".pragma \"used_bytes_mask 0xfff\"");
        }
        let mut loaded = Vals::new();
        for piece in cover(at, widths.iter().copied().chain(spare)) {
            let first = loaded.len();
            loaded.extend(piece.widths().map(|bits| self.fresh(bits).zero_from(bits)));
            let (elements, address) = (Elements(&loaded[first..]), at.plus(piece.offset as i64));
            put!(self, "ld{semantics}{}{cache}{piece} {elements}, {address}", at.state);
        }
        self.regroup(&loaded, widths.iter().copied())
    }

    /// Reads a naturally aligned integer of 8 or 16 bits into a register of 32 or 64.
    pub fn load_extended(&self, at: &Address, cache: &str, from: Ty, bits: u32) -> Val {
        let result = self.fresh(bits);
        put!(self, "ld{}{cache}.{from} {result}, {at}", at.state);
        result
    }

    pub fn store(&self, at: &Address, semantics: &str, values: &[Val]) {
        let pieces = cover(at, values.iter().map(|value| value.bits));
        let mut elements = self.regroup(values, pieces.iter().flat_map(|piece| piece.widths())).into_iter();
        for piece in pieces {
            let elements: Vals = elements.by_ref().take(piece.count as usize).collect();
            put!(self, "st{semantics}{}{piece} {}, {}", at.state, at.plus(piece.offset as i64), Elements(&elements));
        }
    }

    /// The address as a number in its own state space. A symbol's has `bits` bits.
    pub fn pointer(&self, at: &Address, bits: u32) -> Val {
        let base = match &at.base {
            Base::Register(register) => self.fit(*register, bits),
            Base::Symbol(name) => {
                let register = self.fresh(bits);
                put!(self, "mov.u{} {register}, {name}", container(bits));
                register
            }
        };
        self.with(Opcode::Add, base, at.offset.into())
    }

    /// The address `bytes` further, where that many bytes are a multiple of `step`.
    pub fn displaced(&self, at: &Address, bytes: Val, step: u64) -> Address {
        let bits = if let Base::Register(register) = at.base { register.bits } else { 64 };
        let base = self.int(Opcode::Add, self.pointer(at, bits), self.resize(bytes, bits, Extend::Zero));
        Address {
            state: at.state,
            base: Base::Register(self.register(base)),
            offset: 0,
            align: at.align.at_offset(step),
        }
    }

    /// Turns a pointer into one state space into a pointer of `bits` bits into another.
    pub fn cast_pointer(&self, pointer: Val, from: State, to: State, bits: u32) -> Val {
        if [from, to].contains(&State::ClusterShared) {
            self.require(90, 0);
        }
        // PTX may hold a shared address in 64 bits, and there it can be just below zero.
        let is_signed = self.is_lowered && from == State::Shared && from != to;
        let pointer = if is_signed { self.resize(pointer, 64, Extend::Sign) } else { pointer };
        let convert = |direction, state, x| match state {
            State::Generic => x,
            _ => self.op(format_args!("cvta{direction}{state}"), Ty::Unsigned(64), &[self.register(self.fit(x, 64))]),
        };
        self.fit(if from == to { pointer } else { convert(".to", to, convert("", from, pointer)) }, bits)
    }
}
