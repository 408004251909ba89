//! Facts about a body. Each is computed from scratch, and is stale once the body changes.

mod dominators;

pub use dominators::{Dominators, Place, Places};
