//! Scopes and orderings: whom an operation synchronizes with, and in which direction.

/// A set of threads, from narrow to wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Cluster,
    Device,
    #[default]
    System,
}

/// `Ord` only sorts: acquire and release are not comparable in strength.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ordering {
    /// Not atomic.
    #[default]
    Plain,
    Unordered,
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// The weakest ordering that is at least as strong as both.
    pub fn with(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Acquire, Self::Release) => Self::AcqRel,
            (_, stronger) => stronger,
        }
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The default is a plain access, which synchronizes with nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Synchronization {
    pub ordering: Ordering,
    pub scope: Scope,
    /// AMDGPU's `-one-as` scopes, which order only the address space that they access.
    pub one_space: bool,
}

impl Synchronization {
    pub const fn new(ordering: Ordering, scope: Scope) -> Self {
        Self { ordering, scope, one_space: false }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::Plain
    }
}
