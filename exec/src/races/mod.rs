//! Race detection under the scoped memory models of PTX and AMDGPU, by happens-before.
//!
//! Two accesses race if they overlap, one writes, neither happens before the other, and they are not both atomic with
//! scopes that include each other's thread. A volatile access counts as relaxed, at system scope.

mod clock;
mod history;
mod views;

pub(crate) use clock::Clock;
pub(crate) use history::{Accessor, Cell, Class, History, Obstacle, RacyReads, WORD};
pub(crate) use views::{Releases, Views};

use warpsat_ir::{Access, Scope};

/// Which other threads an operation is atomic with. A cluster is one block, and the launch is alone in the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Warp,
    Block,
    Launch,
}

impl Reach {
    const ALL: [Self; 3] = [Self::Warp, Self::Block, Self::Launch];

    pub fn of_scope(scope: Scope) -> Option<Self> {
        match scope {
            Scope::Thread => None,
            Scope::Warp => Some(Self::Warp),
            Scope::Block | Scope::Cluster => Some(Self::Block),
            Scope::Device | Scope::System => Some(Self::Launch),
        }
    }

    pub fn of_access(access: Access) -> Option<Self> {
        if access.sync.is_atomic() {
            Self::of_scope(access.sync.scope)
        } else {
            access.volatile.then_some(Self::Launch)
        }
    }

    /// This one and the narrower ones.
    fn inward(self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().take(self as usize + 1)
    }
}
