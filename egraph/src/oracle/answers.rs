//! What the oracle says, and the record of a change that rests on it.

use warpsat_ir::analysis::Clobber;
use warpsat_ir::{Safeguard, Synchronization, Value};

pub type Answer = Result<Proof, Obstacle>;

/// Why something is legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// It follows from types and constants alone.
    Evident,
    /// The operation does not access memory in that way.
    NoAccess,
    DistinctObjects,
    DisjointOffsets,
    /// This guard has tested it at run time.
    Guarded(Value),
    /// Nothing writes the memory while the kernel runs.
    NeverWritten,
    /// Nothing on the way acquires.
    NoAcquire,
    /// No write of another thread can become visible.
    NothingImported,
    /// No instruction on the way interferes.
    Undisturbed,
    /// The branches on the way are uniform.
    SameLanes,
    RunsAnyway,
    CannotFault,
    /// This later store overwrites it before anyone can look.
    Overwritten(Value),
    NeverRead,
    /// Memory already holds the value.
    AlreadyHeld,
    /// This neighbouring fence orders at least as much.
    Covered(Value),
    /// To order more is always allowed.
    Stronger,
    NoWiderObserver,
    /// This store of the same thread is the only one that can be the latest.
    OwnStore(Value),
    /// This effect does the same to the same address, and nothing can tell the two from one.
    Partner(Value),
    /// No two accesses on its two sides conflict.
    OrdersNothing,
}

impl Proof {
    /// The more telling of two parts of one proof.
    pub fn or(self, other: Self) -> Self {
        if matches!(other, Self::Evident | Self::NoAccess | Self::NoAcquire) && self != Self::Evident {
            self
        } else {
            other
        }
    }

    /// This proof, unless a part of it rests on a guard.
    pub(super) fn or_guard(self, part: Self) -> Self {
        if matches!(part, Self::Guarded(_)) { part } else { self }
    }
}

/// Why it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This instruction may access the same bytes.
    Overlap(Value),
    /// This acquire may make a write visible.
    Import(Value, Clobber),
    Written(Clobber),
    /// This instruction may let another thread look, or may end the thread.
    Observer(Value),
    /// A barrier orders the first access before the second.
    Orders(Value, Value),
    /// This branch may split the lanes, or something in its block regroup them.
    Divergence(Value),
    /// A thread may leave at this instruction, or never get past it.
    MayNotRun(Value),
    /// The loop of this branch may run forever.
    MayNotEnd(Value),
    /// The address changes from one iteration to the next.
    AddressVaries,
    ResultUsed,
    /// There is nothing of the kind that the question is about.
    Absent,
    /// The answer would take more than the oracle's budget.
    TooFar,
}

/// The obstacle, if what the safeguard looks for is present.
pub(super) fn forbid(safeguard: Safeguard, present: bool, obstacle: Obstacle) -> Answer {
    if safeguard.stops(present) { Err(obstacle) } else { Ok(Proof::Evident) }
}

/// A change to which effects run, as the audit gets it.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub effect: Value,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    Removed,
    /// It had this scope and ordering.
    Resynchronized(Synchronization),
    /// It and its twins have left their loop, for one copy at each exit.
    Deferred {
        twins: Vec<Value>,
        copies: Vec<Deferred>,
    },
    /// It and its partner have become one.
    Merged {
        twins: [Value; 2],
        into: Deferred,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Deferred {
    pub effect: Value,
    /// It is to run only if this holds.
    pub only_if: Option<Value>,
}

impl Certificate {
    pub fn removed(&self) -> impl Iterator<Item = Value> + '_ {
        match &self.change {
            Change::Removed => std::slice::from_ref(&self.effect),
            Change::Resynchronized(_) => &[],
            Change::Deferred { twins, .. } => twins,
            Change::Merged { twins, .. } => twins,
        }
        .iter()
        .copied()
    }

    pub fn copies(&self) -> &[Deferred] {
        match &self.change {
            Change::Deferred { copies, .. } => copies,
            Change::Merged { into, .. } => std::slice::from_ref(into),
            Change::Removed | Change::Resynchronized(_) => &[],
        }
    }
}
