//! Loops that wait for another thread with too few fences, or on a plain flag. They race, but other compilers leave them
//! working, so no access may move past their reads.

use warpsat_ir::analysis::{Context, Flow, LoopView, Places};
use warpsat_ir::effects::Reach;
use warpsat_ir::{
    Body, Flags, Index, Op, Opcode, Ordering, Scope, Space, Synchronization, Type, Update, Value, Vendor,
};

/// How many instructions of one condition are looked at.
const MAX_PARTS: u32 = 32;
/// How far into an address, and into a loop.
const MAX_DEPTH: u32 = 8;
const MAX_LENGTH: usize = 4096;

pub fn mark_waits(context: Context, body: &mut Body) {
    let (flow, places, mut waits) = (Flow::new(body), Places::new(body), Vec::new());
    for view in flow.loops.ids().map(|id| LoopView { body, flow: &flow, places: &places, id }) {
        for &block in flow.loops[view.id].blocks.iter().filter(|&&block| flow.loops.innermost(block) == Some(view.id)) {
            let (branch, mut search) =
                (&body[body.terminator(block)], Search { context, view, reads: Vec::new(), budget: MAX_PARTS });
            if branch.op == Op::Branch {
                search.condition(branch.args[0]);
            }
            let leaves = body[block].succs.iter().any(|&next| !flow.loops.contains(view.id, next));
            let is_wait =
                |&read: &Value| context.effects.of(body, read).polls() || leaves && is_flag(context, view, read);
            waits.extend(search.reads.into_iter().filter(is_wait));
        }
    }
    for read in waits {
        body[read].flags |= Flags::WAITS;
        if let Op::Load(access) = &mut body[read].op
            && access.is_plain()
        {
            access.sync = Synchronization::new(Ordering::Relaxed, Scope::System);
        }
    }
}

/// Whether a plain read that can end a loop may be of a word that another thread sets.
fn is_flag(context: Context, view: LoopView, read: Value) -> bool {
    let body = view.body;
    let Some(&pointer) = body[read].args.first().filter(|_| body[read].op.is_plain_load()) else { return true };
    let (mut meets, mut pauses, mut stores) = (false, false, false);
    for value in view.insts().take(MAX_LENGTH) {
        let effects = context.effects.of(body, value);
        meets |= effects.is_convergent();
        pauses |= effects.sequenced || effects.sync.is_atomic();
        stores |= body[value].op.is_plain_store() && body[value].args[0] == pointer;
    }
    // Threads that meet in the loop and set the word themselves need no race for that.
    let waits = if meets { !stores } else { pauses || is_common(body, pointer, MAX_DEPTH) };
    waits && can_be_atomic(context, body, read)
}

/// Whether a value is plainly the same in all threads of a block.
fn is_common(body: &Body, value: Value, depth: u32) -> bool {
    let is_pure = match body[value].op {
        Op::Index(index, _) => index != Index::ThreadId,
        op => op.is_constant() || matches!(op, Op::Param(_) | Op::Math(_) | Op::PtrAdd { .. }) || op.is_plain_load(),
    };
    is_pure && depth > 0 && body[value].args.iter().all(|&arg| is_common(body, arg, depth - 1))
}

fn can_be_atomic(context: Context, body: &Body, load: Value) -> bool {
    let (module, inst) = (context.effects.module, &body[load]);
    let size = module.store_size(inst.ty);
    module.vendor == Vendor::Nvidia
        && !inst.flags.contains(Flags::INVARIANT)
        && matches!(inst.ty, Type::Int(8 | 16 | 32 | 64) | Type::Float(_) | Type::Ptr(_))
        && matches!(body[inst.args[0]].ty.space(), Some(Space::GENERIC | Space::GLOBAL | Space::SHARED))
        && inst.op.access().is_some_and(|access| access.align.bytes() >= size)
}

/// Finds the reads of a condition that only another thread can change.
struct Search<'a> {
    context: Context<'a>,
    view: LoopView<'a>,
    reads: Vec<Value>,
    budget: u32,
}

impl Search<'_> {
    /// Each of several joined conditions counts by itself, so a wait may have a time limit.
    fn condition(&mut self, value: Value) {
        let (inst, known) = (&self.view.body[value], self.reads.len());
        let joins = matches!(inst.op, Op::Math(Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select));
        if joins && self.budget > 0 && !self.view.is_outside(value) {
            self.budget -= 1;
            inst.args.iter().for_each(|&arg| self.condition(arg));
        } else if !self.is_steady(value) {
            self.reads.truncate(known);
        }
    }

    /// Whether a value is the same in each iteration in which memory is.
    fn is_steady(&mut self, value: Value) -> bool {
        if self.view.is_outside(value) {
            return true;
        }
        let (body, effects) = (self.view.body, self.context.effects.of(self.view.body, value));
        let repeats = match body[value].op {
            Op::Atomic(Update::Add | Update::Sub | Update::Xor | Update::IncWrap | Update::DecWrap, _) => {
                body.signed(body[value].args[1]) == Some(0)
            }
            Op::Phi => false,
            _ => effects.is_convergent() || effects.reads != Reach::Nothing || !effects.sequenced,
        };
        self.reads.extend((effects.reads != Reach::Nothing && !effects.is_convergent()).then_some(value));
        self.budget = self.budget.saturating_sub(1);
        repeats && self.budget > 0 && body[value].args.iter().all(|&arg| self.is_steady(arg))
    }
}
