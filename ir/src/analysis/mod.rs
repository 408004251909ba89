//! Facts about a body. Each is computed from scratch, and is stale once the body changes.
//!
//! All but [`Dominators`] and [`Places`] expect a body with no unreachable block.

mod bits;
mod counters;
mod dominators;
mod idioms;
mod loops;
mod origins;
mod uniformity;
mod visibility;

pub use bits::{KnownBits, known_bits};
pub use counters::{Counter, ExitTest, LoopView};
pub use dominators::{Dominators, Place, Places};
pub use loops::{Loop, LoopId, Loops};
pub use origins::{Object, Origin, Origins};
pub use uniformity::Uniformity;
pub use visibility::{Clobber, Visibility};

use crate::effects::EffectTable;
use crate::{Body, Function};

/// The function whose body is being worked on, in its module.
#[derive(Clone, Copy)]
pub struct Context<'m> {
    pub effects: &'m EffectTable<'m>,
    pub function: &'m Function,
}

/// The analyses of the CFG alone, which stay true while only instructions change.
pub struct Flow {
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        let dominators = Dominators::new(body);
        Self { loops: Loops::new(body, &dominators), dominators }
    }
}
