//! One thread's way through a kernel, from one effect to the next. What an effect does is the model's business.
//!
//! Every variable and pointer parameter of a context is named by one letter, and that letter is its address.

use cranelift_entity::SecondaryMap;
use warpsat_ir::evaluate::{evaluate, sign_extend};
use warpsat_ir::{Axis, Block, Body, Index, Inst, Module, Op, Opcode, Scope, Shape, Space, Type, Value};

/// A run in which a loop goes on for longer is left out.
pub const MAX_ITERATIONS: u8 = 3;
const OBJECT_BYTES: u32 = 1024;

/// The address of a 32-bit word: its object's letter, then its offset. Shared memory has its block's number on top.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u32);

/// `None` is poison.
pub type Word = Option<u32>;

impl Location {
    pub fn of(letter: u8) -> Self {
        Self(u32::from(letter) << 16)
    }

    fn letter(self) -> char {
        char::from((self.0 >> 16) as u8)
    }

    pub fn is_shared(self) -> bool {
        self.0 >> 24 != 0
    }

    /// Flags and results start at zero. All other words differ, so that reading the wrong one shows.
    pub fn initial(self) -> Word {
        let first = "xyzds".find(self.letter()).map(|object| 10 * (object as u32 + 1));
        Some(first.map_or(0, |first| first + (self.0 & 0xffff) / 4))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}[{}]", self.letter(), (self.0 & 0xffff) / 4)
    }
}

/// A value of at most 128 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Datum {
    pub bits: u128,
    /// A bit for each word that is poison.
    pub poison: u8,
    /// If it is computed from reads: how many such values were written and read again on the way, plus one.
    pub depth: u8,
}

impl From<u32> for Datum {
    fn from(bits: u32) -> Self {
        Self { bits: bits.into(), ..Self::default() }
    }
}

impl Datum {
    pub const POISON: Self = Self { bits: 0, poison: u8::MAX, depth: 0 };

    pub fn word(self, index: usize) -> Word {
        (self.poison >> index & 1 == 0).then_some((self.bits >> (32 * index)) as u32)
    }

    /// The datum with one word replaced.
    pub fn with_word(self, index: usize, word: Word, depth: u8) -> Self {
        let bits = self.bits & !(u128::from(u32::MAX) << (32 * index)) | u128::from(word.unwrap_or(0)) << (32 * index);
        Self {
            bits,
            poison: self.poison & !(1 << index) | u8::from(word.is_none()) << index,
            depth: self.depth.max(depth),
        }
    }

    /// The location of one word of an access through this pointer.
    pub fn location(self, word: usize) -> Result<Location, Halt> {
        let address = self.word(0).map(|address| address.wrapping_add(4 * word as u32));
        let is_valid =
            |&address: &u32| address.is_multiple_of(4) && address & 0xffff < OBJECT_BYTES && address >> 16 != 0;
        address.filter(is_valid).map(Location).ok_or_else(|| Halt::Undefined("an access to no valid address".into()))
    }
}

/// Why a thread does not get to its end.
#[derive(Clone, Debug)]
pub enum Halt {
    Undefined(String),
    /// The model has no meaning for this.
    Unknown(String),
    TooManyIterations,
}

/// Where a thread runs, and the arguments that differ between launches.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub thread: u32,
    pub block: u32,
    /// The narrowest scope that it shares with the first thread.
    pub distance: Scope,
    pub n: u32,
    pub y_is_x: bool,
}

pub enum Step {
    /// The caller runs it, and defines its result.
    Effect(Value),
    /// The thread has entered this block.
    Entered(Block),
    Returned,
}

#[derive(Clone)]
pub struct Thread<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub position: Position,
    values: SecondaryMap<Value, Datum>,
    /// How often the thread has gone around each block's loop.
    visits: SecondaryMap<Block, u8>,
    block: Block,
    next: usize,
}

impl<'a> Thread<'a> {
    /// At the start of the module's kernel.
    pub fn new(module: &'a Module, position: Position) -> Self {
        let kernel = module.functions.values().find(|function| function.kernel);
        let body = kernel.and_then(|kernel| kernel.body.as_ref()).expect("a context has a kernel");
        let values = SecondaryMap::with_capacity(body.values.len());
        Self { module, body, position, values, visits: SecondaryMap::new(), block: body.entry(), next: 0 }
    }

    pub fn define(&mut self, value: Value, datum: Datum) {
        self.values[value] = datum;
    }

    pub fn operand(&self, value: Value) -> Result<Datum, Halt> {
        let inst = &self.body[value];
        Ok(match inst.op {
            Op::Bits(bits) => Datum { bits: bits.into(), ..Datum::default() },
            Op::Zeros => Datum::default(),
            Op::Poison | Op::Undef => Datum::POISON,
            Op::Param(_) => match inst.name.as_deref().unwrap_or_default().as_bytes()[0] {
                b'n' => self.position.n.into(),
                b'y' if self.position.y_is_x => Location::of(b'x').0.into(),
                letter => Location::of(letter).0.into(),
            },
            Op::Variable(id) => {
                let variable = &self.module.variables[id];
                let owner = if variable.space == Space::SHARED { self.position.block + 1 } else { 0 };
                (owner << 24 | Location::of(variable.symbol.name.as_bytes()[0]).0).into()
            }
            Op::Composite if inst.args.len() == self.words(inst.ty)? => {
                let lanes = self.operands(inst)?.into_iter().enumerate();
                lanes.fold(Datum::default(), |vector, (lane, part)| vector.with_word(lane, part.word(0), 0))
            }
            Op::Composite | Op::Function(_) | Op::Alloca { .. } => return Err(self.unknown(inst)),
            _ => self.values[value],
        })
    }

    pub fn operands(&self, inst: &Inst) -> Result<Vec<Datum>, Halt> {
        inst.args.iter().map(|&arg| self.operand(arg)).collect()
    }

    /// The name of what an instruction calls, or nothing.
    pub fn callee(&self, inst: &Inst) -> &'a str {
        if let Op::Call(callee) = inst.op { &self.module.functions[callee].symbol.name } else { "" }
    }

    pub fn unknown(&self, inst: &Inst) -> Halt {
        let what = Some(self.callee(inst).to_owned()).filter(|name| !name.is_empty());
        Halt::Unknown(format!("`{}`", what.unwrap_or_else(|| format!("{:?}", inst.op))))
    }

    /// How many words an access of this type moves.
    pub fn words(&self, ty: Type) -> Result<usize, Halt> {
        match self.module.store_size(ty) {
            bytes @ (4 | 8 | 16) => Ok(bytes as usize / 4),
            _ => Err(Halt::Unknown(format!("an access of type {}", self.module.type_name(ty)))),
        }
    }

    pub fn advance(&mut self) -> Result<Step, Halt> {
        loop {
            let (value, succs) = (self.body[self.block].insts[self.next], &self.body[self.block].succs);
            let inst = &self.body[value];
            self.next += 1;
            match inst.op {
                Op::Math(_) | Op::PtrAdd { .. } | Op::Index(..) | Op::ExtractLane | Op::InsertLane => {
                    self.values[value] = self.compute(inst)?;
                }
                // A `var` is a stack slot whose address goes nowhere, so it can hold its contents itself.
                Op::Alloca { .. } => {}
                Op::Load(_) if self.is_slot(inst.args[0]) => self.values[value] = self.values[inst.args[0]],
                Op::Store(_) if self.is_slot(inst.args[0]) => self.values[inst.args[0]] = self.operand(inst.args[1])?,
                Op::Jump => return self.enter(succs[0]),
                Op::Branch => match self.operand(inst.args[0])?.word(0) {
                    Some(condition) => return self.enter(succs[usize::from(condition == 0)]),
                    None => return Err(Halt::Undefined("a branch on poison".into())),
                },
                Op::Return => return Ok(Step::Returned),
                Op::Unreachable => return Err(Halt::Undefined("`unreachable`".into())),
                _ => return Ok(Step::Effect(value)),
            }
        }
    }

    fn is_slot(&self, value: Value) -> bool {
        matches!(self.body[value].op, Op::Alloca { .. })
    }

    fn enter(&mut self, block: Block) -> Result<Step, Halt> {
        // A loop that tests at its top is entered once more than it runs.
        self.visits[block] += 1;
        if self.visits[block] > MAX_ITERATIONS + 1 {
            return Err(Halt::TooManyIterations);
        }
        let (edge, phis) = (self.body.edge(self.block, block), self.body.phis(block));
        let incoming = phis.iter().map(|&phi| self.operand(self.body[phi].args[edge]));
        for (&phi, datum) in phis.iter().zip(incoming.collect::<Result<Vec<_>, _>>()?) {
            self.values[phi] = datum;
        }
        (self.block, self.next) = (block, phis.len());
        Ok(Step::Entered(block))
    }

    fn compute(&self, inst: &Inst) -> Result<Datum, Halt> {
        let args = self.operands(inst)?;
        let bits_of = |ty: Type| ty.word_bits().unwrap_or(64);
        let mut poison = if args.iter().any(|arg| arg.poison != 0) { u8::MAX } else { 0 };
        let depth = args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        let bits = match inst.op {
            Op::Index(Index::ThreadId, Axis::X) => self.position.thread.into(),
            Op::Index(Index::BlockId, Axis::X) => self.position.block.into(),
            Op::PtrAdd { scale } => {
                let index = sign_extend(args[1].bits as u64, bits_of(self.body[inst.args[1]].ty));
                (args[0].bits as u64).wrapping_add(scale.wrapping_mul(index as u64)).into()
            }
            Op::ExtractLane if self.words(inst.ty)? == 1 => {
                return Ok(Datum::default().with_word(0, args[0].word(args[1].bits as usize % 4), depth));
            }
            Op::InsertLane if self.words(self.body[inst.args[1]].ty)? == 1 => {
                return Ok(args[0].with_word(args[2].bits as usize % 4, args[1].word(0), depth));
            }
            Op::Math(Opcode::Select) if self.body[inst.args[0]].ty == Type::BOOL => {
                let chosen = args[if args[0].bits == 1 { 1 } else { 2 }];
                poison = args[0].poison | chosen.poison;
                chosen.bits
            }
            Op::Math(Opcode::Freeze) => return Ok(Datum { poison: 0, ..args[0] }),
            Op::Math(Opcode::Bitcast | Opcode::SpaceCast | Opcode::IntToPtr) => args[0].bits,
            Op::Math(opcode) => {
                let (opcode, from) = match (opcode, self.body[inst.args[0]].ty) {
                    (Opcode::PtrToInt, _) => (Opcode::Trunc, Type::I64),
                    (_, Type::Ptr(_)) => (opcode, Type::I64),
                    other => other,
                };
                match evaluate(opcode, from, inst.ty, &args.iter().map(|arg| arg.bits as u64).collect::<Vec<_>>()) {
                    Some(bits) => bits.into(),
                    None if from.word_bits().is_none() || !matches!(opcode.shape(), Shape::Int(_)) => {
                        return Err(self.unknown(inst));
                    }
                    None if opcode.may_fault() => return Err(Halt::Undefined("a division with no result".into())),
                    None => return Ok(Datum { depth, ..Datum::POISON }),
                }
            }
            _ => return Err(self.unknown(inst)),
        };
        Ok(Datum { bits, poison, depth })
    }
}
