//! The audit: a check of each round's result against its input, apart from the rules and the extractor.
//!
//! It trusts the oracle's answers about single instructions and regions, and the graph's equalities between pure
//! values. Every load, store and convergent operation that was moved, merged or removed it derives again, by walking
//! the CFG. A failed audit is a bug in warpsat.

mod memory;

use crate::Extraction;
use memory::Walker;
use std::fmt;
use warpsat_egraph::{Certificate, Change, Oracle, Role};
use warpsat_ir::analysis::{Context, Flow, Place};
use warpsat_ir::effects::{Effects, Lanes};
use warpsat_ir::{Block, Body, Map, Op, Scope, Set, Span, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub message: &'static str,
    pub span: Span,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message)
    }
}

fn require(holds: bool, body: &Body, value: Value, message: &'static str) -> Result<(), Finding> {
    if holds { Ok(()) } else { Err(Finding { message, span: body[value].span }) }
}

/// The operations of each block that keep their order.
pub struct Skeleton(Vec<(Block, Vec<(Value, Op)>)>);

impl Skeleton {
    pub fn of(context: Context, body: &Body) -> Self {
        let is_bone = |&&value: &&Value| {
            let effects = context.effects.of(body, value);
            effects.is_observable() || effects.is_convergent() || body[value].op.is_terminator()
        };
        let bones =
            |block: Block| body[block].insts.iter().filter(is_bone).map(|&value| (value, body[value].op)).collect();
        Self(body.order.iter().map(|&block| (block, bones(block))).collect())
    }

    /// Checks that `body` has the same operations in the same order, but for the changes that were audited.
    pub fn check(
        mut self,
        context: Context,
        body: &Body,
        extraction: &Extraction,
        certificates: &[Certificate],
    ) -> Result<(), Finding> {
        let is_rewritten = |certificate: &&Certificate| matches!(certificate.change, Change::Resynchronized(_));
        let rewritten: Set<Value> =
            certificates.iter().filter(is_rewritten).map(|certificate| certificate.effect).collect();
        let removed: Set<Value> = certificates.iter().flat_map(Certificate::removed).collect();
        let added: Set<Value> = certificates
            .iter()
            .flat_map(Certificate::copies)
            .map(|copy| copy.effect)
            .chain(extraction.added.iter().map(|entry| entry.0))
            .collect();
        self.0
            .iter_mut()
            .flat_map(|entry| &mut entry.1)
            .filter(|bone| rewritten.contains(&bone.0))
            .for_each(|bone| bone.1 = body[bone.0].op);
        let mut after = Self::of(context, body);
        // A cross-lane operation with no other effect goes when its last use does.
        let present: Set<Value> = after.0.iter().flat_map(|entry| &entry.1).map(|bone| bone.0).collect();
        let is_due = |value| {
            present.contains(&value)
                || context.effects.of(body, value).is_observable()
                || body[value].op.is_terminator()
        };
        self.0.iter_mut().for_each(|(_, bones)| {
            bones.retain(|bone| {
                is_due(bone.0) && !removed.contains(&bone.0) && !extraction.replacements.contains(bone.0)
            })
        });
        after.0.iter_mut().for_each(|(_, bones)| bones.retain(|bone| !added.contains(&bone.0)));
        let changed = after.0.iter().zip(&self.0).find(|(after, before)| after != before).map(|(after, _)| after.0);
        let at = body.terminator(changed.unwrap_or(body.entry()));
        require(changed.is_none() && after.0.len() == self.0.len(), body, at, "a block's effects changed")
    }
}

/// How many copies there are of each operation of some kind.
pub struct Census {
    counted: fn(Op, &Effects) -> bool,
    /// By the operation and its place in the input, which copies share.
    copies: Map<(Op, Span), usize>,
}

impl Census {
    pub fn of(context: Context, body: &Body, counted: fn(Op, &Effects) -> bool) -> Self {
        let mut copies = Map::default();
        for (_, value) in body.insts().filter(|&(_, value)| counted(body[value].op, &context.effects.of(body, value))) {
            *copies.entry((body[value].op, body[value].span)).or_default() += 1;
        }
        Self { counted, copies }
    }

    /// Checks that none of them was duplicated.
    pub fn check(&self, context: Context, body: &Body) -> Result<(), Finding> {
        let after = Self::of(context, body, self.counted).copies;
        body.insts().try_for_each(|(_, value)| {
            let key = &(body[value].op, body[value].span);
            require(
                self.copies.get(key).is_none_or(|before| after.get(key) <= Some(before)),
                body,
                value,
                "an operation that must stay single was copied",
            )
        })
    }
}

/// Checks an extraction, while the replaced instructions are still in their places.
pub fn check_values(oracle: Oracle, extraction: &Extraction) -> Result<(), Finding> {
    let Oracle { body, graph, .. } = oracle;
    let mut walker = Walker::new(oracle);
    for (_, old) in body.insts().filter(|&(_, value)| extraction.replacements.contains(value)) {
        let new = extraction.replacements.resolve(old);
        require(graph.class(old) == graph.class(new), body, old, "a value was replaced by one of another class")?;
        match graph.role(old) {
            Role::Pinned => require(false, body, old, "a pinned operation was replaced"),
            Role::Load => {
                require(walker.reads(old, new), body, old, "a load was replaced by a value that memory may not hold")
            }
            Role::Convergent if body[new].op.is_constant() => {
                let selects = |node| oracle.selects_among(node, graph.class(new));
                require(
                    graph.nodes(graph.class(old)).iter().any(selects),
                    body,
                    old,
                    "a cross-lane operation became a constant",
                )
            }
            Role::Convergent => require(
                has_same_lanes(oracle, new, old),
                body,
                old,
                "convergent operations with other lanes were merged",
            ),
            Role::Pure | Role::Phi => Ok(()),
        }?;
    }
    for &(new, old) in &extraction.added {
        let effects = oracle.effects(new);
        // A moved cross-lane operation has been checked as a replacement.
        let is_moved = graph.role(old) == Role::Convergent && extraction.replacements.resolve(old) == new;
        require(is_moved || !effects.is_observable() && !effects.is_convergent(), body, old, "an effect was added")?;
        require(
            !effects.may_fault || is_safe(oracle, new, old),
            body,
            old,
            "an operation that can fail may now run where it did not",
        )?;
    }
    Ok(())
}

/// Checks one change of a chain rule, while what it removes is still in its place.
pub fn check_chain(oracle: Oracle, certificate: &Certificate) -> Result<(), Finding> {
    let (body, effect) = (oracle.body, certificate.effect);
    let is_store = body[effect].op.is_plain_store();
    let (holds, message) = match &certificate.change {
        Change::Removed if is_store => {
            let is_unseen = oracle.is_overwritten(effect).or_else(|_| oracle.is_never_read(effect)).is_ok();
            (is_unseen || Walker::new(oracle).repeats(effect, true), "a store was removed that may be seen")
        }
        Change::Removed => (
            oracle.is_covered(effect).or_else(|_| oracle.orders_nothing(effect)).is_ok(),
            "a needed effect was removed",
        ),
        Change::Resynchronized(before) => {
            let now = oracle.effects(effect).sync;
            let is_wide_enough =
                now.scope >= before.scope || now.scope == Scope::Block && oracle.has_no_wider_observer(effect).is_ok();
            (
                is_wide_enough && now.ordering.with(before.ordering) == now.ordering,
                "an operation orders less than it did",
            )
        }
        Change::Merged { twins, into } => {
            let is_whole = if is_store {
                twins.iter().all(|&twin| oracle.is_overwritten(twin).is_ok())
                    && Walker::new(oracle).repeats(into.effect, false)
            } else {
                oracle.accumulates(effect).is_ok()
                    && oracle.commute(effect, twins[1])
                    && oracle.may_wait(effect, into.effect).is_ok()
            };
            (
                is_whole && twins.iter().all(|&twin| oracle.are_twins(twin, into.effect)),
                "two effects were merged wrongly",
            )
        }
        Change::Deferred { twins, copies } => {
            let may_wait = if is_store {
                oracle.is_alone_in_loop(effect)
            } else {
                oracle.accumulates(effect).and_then(|_| oracle.is_unwatched_in_loop(effect))
            };
            let Flow { dominators, loops } = &oracle.facts.flow;
            let exits = oracle.steady_loop(effect).map(|(id, _)| loops.exits(body, id)).unwrap_or_default();
            let block = |value| oracle.facts.places.block(value);
            let is_made_up = exits.len() == copies.len()
                && exits.iter().zip(copies).all(|(&(from, exit), copy)| {
                    let has_run =
                        twins.iter().filter_map(|&twin| block(twin)).any(|block| dominators.dominates(block, from));
                    let is_due = copy.only_if.is_some()
                        || has_run && (!is_store || Walker::new(oracle).repeats(copy.effect, false));
                    block(copy.effect) == Some(exit) && oracle.are_twins(effect, copy.effect) && is_due
                });
            (
                may_wait.is_ok() && is_made_up && twins.iter().all(|&twin| oracle.are_twins(effect, twin)),
                "an effect left its loop wrongly",
            )
        }
    };
    require(holds, body, effect, message)
}

/// Checks that instructions may run in the order `new`, where they ran in the order `old`.
pub fn check_order(oracle: Oracle, old: &[Value], new: &[Value]) -> Result<(), Finding> {
    let positions: Map<Value, usize> = new.iter().copied().zip(0..).collect();
    let is_effect = |&&value: &&Value| {
        oracle.effects(value).touches_memory() || oracle.effects(value).is_observable() && !oracle.effects(value).hint
    };
    let effects: Vec<Value> = old.iter().filter(is_effect).copied().collect();
    effects.iter().enumerate().try_for_each(|(index, &later)| {
        let mut passed = effects[..index].iter().filter(|earlier| positions.get(*earlier) > positions.get(&later));
        let holds = positions.contains_key(&later) && passed.all(|&earlier| oracle.may_swap(earlier, later).is_ok());
        require(holds, oracle.body, later, "two effects changed places that depend on each other")
    })
}

/// Whether `new`, which was made for `old`, fails only where `old` would.
fn is_safe(oracle: Oracle, new: Value, old: Value) -> bool {
    let (inst, places) = (&oracle.body[new], &oracle.facts.places);
    let (Some(from), Some(to)) = (places.block(new), places.get(old)) else { return false };
    let cannot_fault = match inst.op {
        Op::Load(access) => {
            oracle.is_safe_to_load(oracle.graph.class(inst.args[0]), inst.ty, access.align, from).is_ok()
        }
        Op::Math(opcode) => oracle.is_safe_divisor(opcode, inst.args[1], from).is_ok(),
        _ => false,
    };
    let passes = |at: Place| {
        oracle.body[from].insts[at.index as usize..to.index as usize].iter().all(|&v| !oracle.effects(v).may_not_return)
    };
    let is_beside = places.get(new).is_some_and(|at| from == to.block && at.index < to.index && passes(at));
    cannot_fault || is_beside || matches!(oracle.body[from].succs[..], [next] if oracle.runs_anyway(next, to).is_ok())
}

/// Whether `later` is the same operation as `earlier`, and nothing between them changes which lanes run together.
fn has_same_lanes(oracle: Oracle, earlier: Value, later: Value) -> bool {
    let Oracle { body, graph, facts } = oracle;
    let operands = |value: Value| body[value].args.iter().map(|&arg| graph.class(arg));
    let (Some(start), Some(mut end)) = (facts.places.get(earlier), facts.places.get(later)) else { return false };
    if body[earlier].op != body[later].op || !operands(earlier).eq(operands(later)) {
        return false;
    }
    loop {
        let first = if end.block == start.block { start.index } else { 0 };
        let Some(between) = body[end.block].insts.get(first as usize..end.index as usize) else { return false };
        // A masked operation gathers its lanes, which changes nothing for another masked one.
        let is_active = |value| oracle.effects(value).lanes == Lanes::Active;
        let counts = |value| graph.role(value) == Role::Pinned || is_active(later) && !is_active(value);
        if between.iter().any(|&value| counts(value) && oracle.effects(value).may_regroup_lanes()) {
            return false;
        }
        match facts.flow.dominators.parent(end.block) {
            _ if end.block == start.block => return true,
            Some(above) if oracle.same_lanes(end.block).is_ok() => end = Place::end(body, above),
            _ => return false,
        }
    }
}
