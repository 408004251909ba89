//! Synchronization that is undefined by the rules, but that real code relies on.

use super::{Context, Flow, Origins, Places, Uniformity};
use crate::effects::{Reach, Spaces, broadcasts};
use crate::{Block, Body, Map, Op, Set, Value};
use cranelift_entity::SecondaryMap;
use std::cell::OnceCell;

/// How many blocks with barriers are told apart.
const MAX_BARRIERS: usize = 256;

type Barriers = [u64; MAX_BARRIERS / 64];

/// A barrier that some warps may reach while others wait at another: it can come next after one arm of a branch that
/// warps may take differently, and not after another arm that also leads to a barrier.
pub(super) fn skipped_barrier(
    context: Context,
    body: &Body,
    flow: &Flow,
    places: &Places,
    origins: &Origins,
    barriers: &[(Block, Value)],
) -> Option<Value> {
    if !(2..=MAX_BARRIERS).contains(&barriers.len()) {
        return barriers.get(MAX_BARRIERS).map(|entry| entry.1);
    }
    let own: Map<Block, usize> = barriers.iter().enumerate().map(|(index, entry)| (entry.0, index)).collect();
    let (mut next, mut changed) = (SecondaryMap::<Block, Barriers>::new(), true);
    while std::mem::take(&mut changed) {
        for &block in flow.dominators.order().iter().rev() {
            let all = std::array::from_fn(|word| match own.get(&block) {
                Some(index) => u64::from(index / 64 == word) << (index % 64),
                None => body[block].succs.iter().fold(0, |all, &succ| all | next[succ][word]),
            });
            changed |= std::mem::replace(&mut next[block], all) != all;
        }
    }
    // Such a value is the same in a warp, but not in the next.
    let is_broadcast = |value: Value| matches!(body[value].op, Op::Call(callee) if broadcasts(&context.effects.module.functions[callee]));
    let analyze = || {
        (!body.insts().any(|entry| is_broadcast(entry.1)))
            .then(|| Uniformity::new(context, body, flow, places, origins))
    };
    let uniformity = OnceCell::new();
    flow.dominators.order().iter().find_map(|&block| {
        let mut arms = body[block].succs.iter().map(|&succ| next[succ]).filter(|&arm| arm != Barriers::default());
        let first = arms.next()?;
        let other = arms.find(|&other| other != first)?;
        let index =
            (0..barriers.len()).find(|index| (first[index / 64] ^ other[index / 64]) >> (index % 64) & 1 == 1)?;
        let is_alike = uniformity.get_or_init(analyze).as_ref().is_some_and(|known| known.branches_alike(block));
        (!is_alike).then_some(barriers[index].1)
    })
}

/// The plain reads that may be of a flag for a later fence. They decide a branch, or the address of a load that
/// `follows_fence`, directly or by way of shared memory.
pub(super) fn plain_flags(
    context: Context,
    body: &Body,
    origins: &Origins,
    follows_fence: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let may_be_shared = |value: Value, reach: Reach| {
        origins.reached(body, value, reach).is_some_and(|origin| origin.spaces.contains(Spaces::SHARED))
    };
    let (mut work, mut shared_stores) = (Vec::new(), Vec::new());
    for (_, value) in body.insts() {
        let inst = &body[value];
        if matches!(inst.op, Op::Branch | Op::Switch) || inst.op.is_plain_load() && follows_fence(value) {
            work.push(inst.args[0]);
        } else if inst.op.is_plain_store() && may_be_shared(value, context.effects.of(body, value).writes) {
            shared_stores.push(inst.args[1]);
        }
    }
    let (mut seen, mut flags) = (Set::default(), Vec::new());
    while let Some(value) = work.pop() {
        let effects = context.effects.of(body, value);
        if !seen.insert(value) {
            continue;
        } else if effects.reads == Reach::Nothing {
            work.extend(&body[value].args);
        } else if may_be_shared(value, effects.reads) {
            work.append(&mut shared_stores);
        }
        flags.extend((effects.reads != Reach::Nothing && !effects.polls()).then_some(value));
    }
    flags
}
