//! The warpsat IR: SSA over an ordinary CFG, the table of operations, the validator and the analyses.
//!
//! A [`Module`] holds variables and functions. A function's [`Body`] holds blocks of [`Inst`]ructions, each of which is
//! one [`Op`] applied to other values. Readers build it, the optimizer edits bodies while the rest of the module stays
//! read-only, and writers print it.

pub mod analysis;
mod attributes;
mod block_shape;
mod body;
mod dead;
mod diagnostic;
mod edit;
pub mod effects;
pub mod evaluate;
mod floats;
mod hints;
mod inst;
mod layout;
mod libdevice;
mod listing;
mod module;
mod names;
pub mod nvvm;
mod op;
mod opcode;
mod port;
mod safeguards;
pub mod smt;
pub mod ssa;
mod sync;
mod target;
mod types;
mod validate;

pub use attributes::{Attachment, Attribute, Attributes, CallSite, Notes};
pub use block_shape::BlockShape;
pub use body::{Block, BlockData, Body, Value};
pub use diagnostic::{Diagnostic, Span};
pub use edit::{Copies, Followers, Replacements};
pub use hints::RolledLoops;
pub use inst::{Flags, Inst};
pub use layout::DataLayout;
pub use listing::{Definition, Listing};
pub use module::*;
pub use names::{BARRIER_INTRINSIC, KERNEL_FORMAT_VERSION, Named, OLD_BARRIER_INTRINSIC};
pub use op::{Access, Axis, Index, Op, Update};
pub use opcode::{Opcode, Shape, Spelling};
pub use safeguards::Safeguard;
pub use sync::{Ordering, Scope, Synchronization};
pub use target::{Target, Vendor};
pub use types::{Aggregate, AggregateId, Align, Float, Scalar, Space, Type};
pub use validate::{validate, validate_body};

/// A hash map with an unseeded hasher, so that a run never differs from the last.
pub type Map<K, V> = hashbrown::HashMap<K, V, rustc_hash::FxBuildHasher>;
/// The set that goes with [`Map`].
pub type Set<K> = hashbrown::HashSet<K, rustc_hash::FxBuildHasher>;
/// Text that is cheap to copy.
pub type Text = std::sync::Arc<str>;
