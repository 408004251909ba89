//! Instructions and their flags.

use crate::{MetadataId, Notes, Op, Span, Text, Type, Value};
use smallvec::SmallVec;
use std::sync::Arc;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Flags: u32 {
        const NSW = 1 << 0;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// `ctlz` and `cttz` of zero, and `abs` of the smallest integer, are poison.
        const EDGE_IS_POISON = 1 << 8;

        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;

        /// No thread writes a load's address during the whole kernel: `!invariant.load`, `ld.global.nc`.
        const INVARIANT = 1 << 16;
        /// Nothing writes a load's address between the kernel's start and the load: `!amdgpu.noclobber`.
        const NOCLOBBER = 1 << 17;

        /// On a loop's branch: `ptxas` need not unroll the loop, since it is rarely used or unrolled enough.
        const ROLLED = 1 << 18;
        /// On a load: the thread goes on to read the bytes around it, so the cache may as well fetch them now.
        const STREAMED = 1 << 19;
        /// On a read: a loop waits on it for another thread, so no access moves past it.
        const WAITS = 1 << 20;
    }
}

impl Flags {
    /// All fast-math flags, which LLVM writes as `fast`.
    pub const FAST: Self = Self::from_bits_retain(0x7f << 9);
}

/// One value: an instruction, a parameter or a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: SmallVec<[Value; 4]>,
    pub flags: Flags,
    /// The name in the input, if it was more than a number. Copies share it, so writers make it unique.
    pub name: Option<Text>,
    pub notes: Option<Arc<Notes>>,
    /// The `!dbg` location.
    pub location: Option<MetadataId>,
    pub span: Span,
}

impl Inst {
    pub fn new(op: impl Into<Op>, ty: Type, args: &[Value]) -> Self {
        let (flags, span) = Default::default();
        Self { op: op.into(), ty, args: args.into(), flags, name: None, notes: None, location: None, span }
    }

    /// Attributes the instruction to the same source position as `origin`.
    pub fn at(self, origin: &Inst) -> Self {
        Self { location: origin.location, span: origin.span, ..self }
    }

    /// Keeps only the metadata and call attributes that a twin has too, so that it can stand in for the twin.
    pub fn keep_promises_of(&mut self, twin: &Option<Arc<Notes>>) {
        if let Some(notes) = self.notes.as_mut().filter(|notes| Some(&**notes) != twin.as_ref()) {
            Arc::make_mut(notes).keep_shared(&twin.clone().unwrap_or_default());
        }
    }

    /// Forgets the metadata and call attributes that held only where the instruction stood.
    pub fn drop_local_promises(&mut self) {
        if let Some(notes) = &mut self.notes {
            Arc::make_mut(notes).drop_local_promises();
        }
    }
}
