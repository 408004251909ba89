//! The e-graph's language.
//!
//! States and tokens carry the instruction or block that makes them, so congruence never merges two of them, and no
//! rule may. Integer flags such as `nsw` are left out: classes are equal under wrapping arithmetic.

use egg::{Id, Language};
use smallvec::SmallVec;
use warpsat_ir::{Block, Flags, Op, Opcode, Ordering, Scope, Type, Value};

/// What a node is. Each variant lists its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `operands...`: a function of them alone, with its fast-math flags.
    Pure(Op, Flags),
    /// `effect?`: a value known only by its name: an effect's result, an alloca, a guard, a loop's phi.
    Opaque(Value),
    /// `operands...`, one for each edge into the block.
    Phi(Block),
    /// `state, pointer`: a plain load.
    Load,
    /// `lanes, operands`: a function of the operands of all the lanes that run it together.
    Convergent(Op),
    /// `operands...`
    Operands,

    /// The memory state at the function's entry.
    Start,
    /// `state, pointer, value`: a plain store.
    Store(Value),
    /// `state, scope, ordering, tokens..., operands...`: an atomic or volatile access.
    Atomic(Value),
    /// Like `Atomic`.
    Fence(Value),
    /// Like `Atomic`.
    Barrier(Value),
    /// Like `Atomic`: any other operation that touches memory.
    Call(Value),
    /// `state`: the state where paths meet. Its child is the state that the last dominator left.
    Join(Block),
    /// Like `Join`, at the top of any iteration.
    Loop(Block),
    Scope(Scope),
    Ordering(Ordering),

    /// The lanes that enter the function together.
    EntryLanes,
    /// `lanes`: those of them that take the branch to this block.
    Arm(Block),
    /// `lanes`: the lanes that reach a join together. Its child is the lanes of the last dominator.
    Rejoin(Block),
    /// Like `Rejoin`, for one iteration of a loop.
    Iteration(Block),
    /// `lanes`: the lanes after an operation that may gather or scatter them.
    After(Value),

    /// The sequence token at the top of a block.
    Sequence(Block),
    /// `tokens..., operands...`: an operation that runs exactly once and touches no memory. It is the next token.
    Sequenced(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub args: SmallVec<[Id; 4]>,
}

impl Node {
    pub fn new(kind: Kind, ty: Type, args: &[Id]) -> Self {
        Self { kind, ty, args: args.into() }
    }

    pub fn pure(op: impl Into<Op>, ty: Type, args: &[Id]) -> Self {
        Self::new(Kind::Pure(op.into(), Flags::empty()), ty, args)
    }
}

/// The name by which rules match a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Math(Opcode),
    Named(&'static str),
}

/// The heads that are no opcode, with how many children they have, where that is fixed.
/// Those from `start` on are states and tokens.
const NAMED_HEADS: &[(&str, Option<usize>)] = &[
    ("ptradd", Some(2)),
    ("extract", Some(1)),
    ("insert", Some(2)),
    ("extract-lane", Some(2)),
    ("insert-lane", Some(3)),
    ("phi", None),
    ("load", Some(2)),
    ("convergent", Some(2)),
    ("operands", None),
    ("start", Some(0)),
    ("store", Some(3)),
    ("atomic", None),
    ("fence", None),
    ("barrier", None),
    ("call", None),
    ("join", Some(1)),
    ("loop", Some(1)),
    ("arm", Some(1)),
    ("rejoin", Some(1)),
    ("iteration", Some(1)),
];

impl Head {
    pub fn from_name(name: &str) -> Option<Self> {
        let named = || NAMED_HEADS.iter().find(|entry| entry.0 == name).map(|entry| Self::Named(entry.0));
        Opcode::from_name(name).map(Self::Math).or_else(named)
    }

    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        Opcode::ALL.iter().map(|opcode| opcode.name()).chain(NAMED_HEADS.iter().map(|entry| entry.0))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Math(opcode) => opcode.name(),
            Self::Named(name) => name,
        }
    }

    /// Whether it names a memory state or a token.
    pub fn is_effect(self) -> bool {
        matches!(self, Self::Named(name) if NAMED_HEADS.iter().skip_while(|entry| entry.0 != "start").any(|entry| entry.0 == name))
    }

    pub fn arity(self) -> Option<usize> {
        match self {
            Self::Math(opcode) => Some(opcode.shape().arity()),
            Self::Named(name) => NAMED_HEADS.iter().find(|entry| entry.0 == name)?.1,
        }
    }
}

impl Kind {
    pub fn head(self) -> Head {
        Head::Named(match self {
            Self::Pure(Op::Math(opcode), _) => return Head::Math(opcode),
            Self::Pure(Op::PtrAdd { .. }, _) => "ptradd",
            Self::Pure(Op::Extract(_), _) => "extract",
            Self::Pure(Op::Insert(_), _) => "insert",
            Self::Pure(Op::ExtractLane, _) => "extract-lane",
            Self::Pure(Op::InsertLane, _) => "insert-lane",
            Self::Phi(_) => "phi",
            Self::Load => "load",
            Self::Convergent(_) => "convergent",
            Self::Operands => "operands",
            Self::Start => "start",
            Self::Store(_) => "store",
            Self::Atomic(_) => "atomic",
            Self::Fence(_) => "fence",
            Self::Barrier(_) => "barrier",
            Self::Call(_) => "call",
            Self::Join(_) => "join",
            Self::Loop(_) => "loop",
            Self::Arm(_) => "arm",
            Self::Rejoin(_) => "rejoin",
            Self::Iteration(_) => "iteration",
            _ => "",
        })
    }

    /// Whether the node is a value that rules can find equals for.
    pub fn is_rewritable(self) -> bool {
        matches!(self, Self::Pure(..) | Self::Phi(_) | Self::Load | Self::Convergent(_) | Self::Operands)
    }

    /// The instruction that the node stands for.
    pub fn site(self) -> Option<Value> {
        use Kind::*;
        match self {
            Opaque(v) | Store(v) | Atomic(v) | Fence(v) | Barrier(v) | Call(v) | After(v) | Sequenced(v) => Some(v),
            _ => None,
        }
    }

    /// The block at whose top the node stands.
    pub fn block(self) -> Option<Block> {
        use Kind::*;
        match self {
            Phi(b) | Join(b) | Loop(b) | Arm(b) | Rejoin(b) | Iteration(b) | Sequence(b) => Some(b),
            _ => None,
        }
    }
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Kind>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.kind)
    }

    fn matches(&self, other: &Self) -> bool {
        self.kind == other.kind && self.ty == other.ty && self.args.len() == other.args.len()
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}
