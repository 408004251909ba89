//! What each operation does besides giving a value. Everything that moves, merges or drops an instruction asks here.
//!
//! Attributes in the input never lower an operation's effects: a known intrinsic is judged by its name, asm by its
//! text, a defined function by its body, and all else is [`Effects::UNKNOWN`].

mod asm;
mod intrinsics;
mod summaries;

pub use asm::is_pure_ptx;
pub use intrinsics::{broadcasts, selected_operand};

use crate::{
    AsmId, Body, Flags, FunctionId, Module, Op, Ordering, Safeguard, Scope, Space, Synchronization, Template, Value,
};
use cranelift_entity::SecondaryMap;

bitflags::bitflags! {
    /// Kinds of memory that do not overlap.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Spaces: u8 {
        const GLOBAL = 1;
        const SHARED = 2;
        const CONSTANT = 4;
        const LOCAL = 8;
        /// A parameter passed by value.
        const PARAM = 16;
    }
}

impl From<Space> for Spaces {
    fn from(space: Space) -> Self {
        match space {
            Space::GLOBAL => Self::GLOBAL,
            Space::SHARED => Self::SHARED,
            Space::CONSTANT => Self::CONSTANT,
            // AMDGPU keeps by-value parameters in local memory.
            Space::LOCAL => Self::LOCAL | Self::PARAM,
            _ => Self::all(),
        }
    }
}

/// The memory that an operation may read, or may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    /// The bytes at a pointer operand, which the operation does not keep. With no count, any of its object's.
    Operand {
        index: u8,
        bytes: Option<u64>,
    },
    Anywhere(Spaces),
}

impl Reach {
    const EVERYTHING: Self = Self::Anywhere(Spaces::all());
}

/// How an operation depends on the other threads that run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lanes {
    Independent,
    /// It involves the lanes that happen to run it together.
    Active,
    /// It waits for the lanes of a mask, which may be at another such instruction.
    Masked,
    /// It waits for other threads. At an aligned barrier, all threads of the block run that same instruction.
    Barrier {
        aligned: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: Reach,
    pub writes: Reach,
    pub sync: Synchronization,
    pub lanes: Lanes,
    /// It runs exactly once, in order with the others of its kind.
    pub sequenced: bool,
    /// No step may make a second copy of it.
    pub unique: bool,
    /// It only tells the compiler something, at this place.
    pub hint: bool,
    /// Its result can differ between threads that give it equal operands.
    pub per_thread: bool,
    /// Running it where the input does not could be undefined behaviour.
    pub may_fault: bool,
    /// The thread may never get past it.
    pub may_not_return: bool,
}

impl Effects {
    pub const PURE: Self = Self {
        reads: Reach::Nothing,
        writes: Reach::Nothing,
        sync: Synchronization::new(Ordering::Plain, Scope::System),
        lanes: Lanes::Independent,
        sequenced: false,
        unique: false,
        hint: false,
        per_thread: false,
        may_fault: false,
        may_not_return: false,
    };
    pub const UNKNOWN: Self = Self {
        reads: Reach::EVERYTHING,
        writes: Reach::EVERYTHING,
        sync: Synchronization::new(Ordering::SeqCst, Scope::System),
        lanes: Lanes::Barrier { aligned: false },
        sequenced: true,
        unique: true,
        hint: false,
        per_thread: true,
        may_fault: true,
        may_not_return: true,
    };
    const PER_THREAD: Self = Self { per_thread: true, ..Self::PURE };
    const HINT: Self = Self { hint: true, ..Self::PURE };
    const SEQUENCED: Self = Self { sequenced: true, ..Self::PER_THREAD };
    const ACTIVE_LANES: Self = Self { lanes: Lanes::Active, ..Self::PER_THREAD };
    const MASKED_LANES: Self = Self { lanes: Lanes::Masked, ..Self::SEQUENCED };

    const fn memory(reads: Reach, writes: Reach) -> Self {
        Self { reads, writes, may_fault: true, ..Self::PER_THREAD }
    }

    const fn fence(ordering: Ordering, scope: Scope) -> Self {
        Self { sync: Synchronization::new(ordering, scope), ..Self::PURE }
    }

    const fn barrier(scope: Scope, aligned: bool) -> Self {
        Self { lanes: Lanes::Barrier { aligned }, sequenced: !aligned, ..Self::fence(Ordering::AcqRel, scope) }
    }

    pub fn touches_memory(&self) -> bool {
        self.reads != Reach::Nothing || self.writes != Reach::Nothing || self.sync.is_atomic()
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_observable(&self) -> bool {
        self.writes != Reach::Nothing || self.sync.is_atomic() || self.sequenced || self.hint || self.may_not_return
    }

    pub fn is_convergent(&self) -> bool {
        self.lanes != Lanes::Independent
    }

    /// Whether other lanes may run together after it than before it, when it stays in its place.
    pub fn may_regroup_lanes(&self) -> bool {
        Safeguard::Regrouping
            .stops(self.is_convergent() || self.unique || self.polls() || self.sequenced && self.touches_memory())
    }

    /// Whether it orders this thread's other accesses with those of other threads.
    pub fn synchronizes(&self) -> bool {
        self.sync.ordering.acquires() || self.sync.ordering.releases()
    }

    /// Whether it is a read that may rightly see another thread's concurrent write.
    pub fn polls(&self) -> bool {
        self.reads != Reach::Nothing && (self.sync.is_atomic() || self.sequenced)
    }
}

/// The effects of all that a module can run.
pub struct EffectTable<'m> {
    pub module: &'m Module,
    functions: SecondaryMap<FunctionId, Effects>,
    asms: SecondaryMap<AsmId, Effects>,
    /// Whether every barrier, fence and atomic counts as reading, writing and ordering all memory.
    pub full_clobber: bool,
}

impl<'m> EffectTable<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut table = Self {
            module,
            functions: SecondaryMap::with_default(Effects::UNKNOWN),
            asms: SecondaryMap::with_default(Effects::UNKNOWN),
            full_clobber: false,
        };
        let shares_carry = module.asms.values().any(|text| asm::shares_carry(text, module.vendor));
        for (id, text) in &module.asms {
            table.asms[id] = asm::effects(text, module.vendor, shares_carry);
        }
        for id in summaries::callees_first(module) {
            let function = &module.functions[id];
            table.functions[id] = match &function.body {
                None => intrinsics::effects(function),
                Some(_) if function.symbol.linkage.is_replaceable() => Effects::UNKNOWN,
                Some(body) => summaries::summarize(&table, function, body),
            };
        }
        table
    }

    pub fn of(&self, body: &Body, value: Value) -> Effects {
        let mut own = self.exact(body, value);
        if body[value].flags.contains(Flags::WAITS) {
            own = Effects { reads: Reach::EVERYTHING, writes: Reach::EVERYTHING, sequenced: true, ..own };
        }

        if self.full_clobber && own.sync.is_atomic() {
            let Effects { reads, writes, sync, .. } = Effects::UNKNOWN;
            return Effects { reads, writes, sync, ..own };
        }
        own
    }

    fn exact(&self, body: &Body, value: Value) -> Effects {
        let inst = &body[value];
        let operand = |ty| Reach::Operand { index: 0, bytes: Some(self.module.store_size(ty)) };
        let (access, reads, writes) = match inst.op {
            // In PTX, a thread that has seen a write may go on to read that word plainly, so to later loads this is one.
            Op::Load(access) if !access.is_plain() && self.module.listing.is_some() => {
                (access, operand(inst.ty), operand(inst.ty))
            }
            Op::Asm(_) if self.module.listing.is_some() => {
                let effects = self.of_op(inst.op);
                let only_polls = effects.polls() && effects.writes == Reach::Nothing;
                return if only_polls { Effects { writes: effects.reads, ..effects } } else { effects };
            }
            Op::Load(access) => (access, operand(inst.ty), Reach::Nothing),
            Op::Store(access) => (access, Reach::Nothing, operand(body[inst.args[1]].ty)),
            Op::Atomic(_, access) | Op::CompareExchange { access, .. } => {
                let word = operand(body[inst.args[1]].ty);
                (access, word, word)
            }
            Op::Call(callee) => {
                return intrinsics::at_call(self.functions[callee], &self.module.functions[callee], body, inst);
            }
            op => return self.of_op(op),
        };
        let mut sync = access.sync;
        if matches!(inst.op, Op::CompareExchange { failure, .. } if failure.acquires() && !sync.ordering.acquires()) {
            sync.ordering = Ordering::AcqRel;
        }
        Effects { sync, sequenced: access.volatile, per_thread: !access.is_plain(), ..Effects::memory(reads, writes) }
    }

    /// The effects of an operation that has no pointer operand to access.
    pub fn of_op(&self, op: Op) -> Effects {
        match op {
            Op::Math(opcode) => Effects { may_fault: opcode.may_fault(), ..Effects::PURE },
            Op::Index(crate::Index::ThreadId, _) | Op::Alloca { .. } => Effects::PER_THREAD,
            Op::Fence(sync) => Effects { sync, ..Effects::PURE },
            Op::Barrier => Effects::barrier(Scope::Block, true),
            Op::Call(callee) => self.functions[callee],
            Op::Asm(asm) => self.asms[asm],
            Op::Guard => Effects::HINT,
            Op::Opaque(template) if is_hint(&self.module.templates[template]) => Effects::HINT,
            Op::Opaque(_) | Op::CallIndirect => Effects::UNKNOWN,
            _ if op.access().is_some() => Effects::UNKNOWN,
            _ => Effects::PURE,
        }
    }
}

/// These two calls only pass through because they take metadata or operand bundles.
fn is_hint(template: &Template) -> bool {
    let call = template.pieces.first().and_then(|text| text.split_once("call void @"));
    call.is_some_and(|(before, callee)| {
        matches!(before.trim(), "" | "tail")
            && (callee.starts_with("llvm.experimental.noalias.scope.decl(") || callee.starts_with("llvm.assume("))
    })
}
