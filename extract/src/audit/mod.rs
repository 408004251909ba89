//! The audit: a check of each round's result against its input, apart from the rules and the extractor.
//!
//! It trusts the oracle's answers about single instructions and regions, and the graph's equalities between pure
//! values. Every load, store and convergent operation that was moved, merged or removed it derives again, by walking
//! the CFG. A failed audit is a bug in warpsat.

mod memory;

use crate::Extraction;
use memory::Walker;
use std::fmt;
use warpsat_egraph::{Certificate, Oracle, Role};
use warpsat_ir::analysis::{Context, Place};
use warpsat_ir::effects::Effects;
use warpsat_ir::{Block, Body, Map, Op, Set, Span, Value};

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
        let removed: Set<Value> = certificates.iter().map(|certificate| certificate.removed).collect();
        let added: Set<Value> = certificates.iter().flat_map(|certificate| &certificate.added).copied().collect();
        let mut after = Self::of(context, body);
        self.0.iter_mut().for_each(|(_, bones)| {
            bones.retain(|bone| !removed.contains(&bone.0) && !extraction.replacements.contains(bone.0))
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
    copies: Map<Op, usize>,
}

impl Census {
    pub fn of(context: Context, body: &Body, counted: fn(Op, &Effects) -> bool) -> Self {
        let mut copies = Map::default();
        for (_, value) in body.insts().filter(|&(_, value)| counted(body[value].op, &context.effects.of(body, value))) {
            *copies.entry(body[value].op).or_default() += 1;
        }
        Self { counted, copies }
    }

    /// Checks that none of them was duplicated.
    pub fn check(&self, context: Context, body: &Body) -> Result<(), Finding> {
        let after = Self::of(context, body, self.counted).copies;
        body.insts().try_for_each(|(_, value)| {
            let op = &body[value].op;
            require(after.get(op) <= self.copies.get(op), body, value, "an operation that must stay single was copied")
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
        require(!effects.is_observable() && !effects.is_convergent(), body, old, "an effect was added")?;
        require(
            !effects.may_fault || is_safe(oracle, new, old),
            body,
            old,
            "an operation that can fail may now run where it did not",
        )?;
    }
    Ok(())
}

/// Checks the chain rules' changes, while the removed effects are still in their places.
pub fn check_chain(oracle: Oracle, certificates: &[Certificate]) -> Result<(), Finding> {
    let mut walker = Walker::new(oracle);
    for &Certificate { removed, ref added } in certificates {
        require(
            walker.is_unseen(removed, !added.is_empty()),
            oracle.body,
            removed,
            "a store was removed that may be seen",
        )?;
        require(added.iter().all(|&store| walker.repeats(store)), oracle.body, removed, "a path gained a store")?;
    }
    Ok(())
}

/// Whether `new`, which was made for `old`, fails only where `old` would.
fn is_safe(oracle: Oracle, new: Value, old: Value) -> bool {
    let (inst, places) = (&oracle.body[new], &oracle.facts.places);
    let (Some(from), Some(to)) = (places.block(new), places.get(old)) else { return false };
    let cannot_fault = match inst.op {
        Op::Load(access) => oracle.is_safe_to_load(oracle.graph.class(inst.args[0]), inst.ty, access.align).is_ok(),
        Op::Math(opcode) => oracle.is_safe_divisor(opcode, inst.args[1]).is_ok(),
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
        if between.iter().any(|&value| graph.role(value) == Role::Pinned && oracle.effects(value).may_regroup_lanes()) {
            return false;
        }
        match facts.flow.dominators.parent(end.block) {
            _ if end.block == start.block => return true,
            Some(above) if oracle.same_lanes(end.block).is_ok() => end = Place::end(body, above),
            _ => return false,
        }
    }
}
