//! Walks along the CFG that show what memory holds.

use warpsat_egraph::{Across, Id, Node, Oracle};
use warpsat_ir::analysis::Place;
use warpsat_ir::{Block, Op, Opcode, Set, Type, Value};

/// The claim that memory holds `value` at `pointer`, just before a place.
#[derive(Clone, Copy)]
struct Claim {
    before: Place,
    pointer: Id,
    value: Value,
}

pub(super) struct Walker<'a> {
    oracle: Oracle<'a>,
    /// Claims that are shown, or are being shown. Any failure fails the audit, so both may be relied on.
    assumed: Set<(Block, u32, Id, Value)>,
}

impl<'a> Walker<'a> {
    pub fn new(oracle: Oracle<'a>) -> Self {
        Self { oracle, assumed: Set::default() }
    }

    fn pointer(&self, access: Value) -> Id {
        self.oracle.graph.class(self.oracle.body[access].args[0])
    }

    /// Whether a load reads `value`.
    pub fn reads(&mut self, load: Value, value: Value) -> bool {
        let (oracle, pointer) = (self.oracle, self.pointer(load));
        let is_twin = oracle.body[value].op.is_plain_load() && self.pointer(value) == pointer;
        is_twin && oracle.never_written(oracle.footprint_of(pointer, oracle.body[load].ty)).is_ok()
            || oracle.facts.places.get(load).is_some_and(|before| self.holds(Claim { before, pointer, value }, true))
    }

    /// Whether a store writes what this thread has already stored there, or with `or_loaded` loaded, on every path.
    pub fn repeats(&mut self, store: Value, or_loaded: bool) -> bool {
        let (pointer, value) = (self.pointer(store), self.oracle.body[store].args[1]);
        self.oracle
            .facts
            .places
            .get(store)
            .is_some_and(|before| self.holds(Claim { before, pointer, value }, or_loaded))
    }

    /// Walks back along every path, until a store of the value, or with `or_loaded` the load that gave it.
    fn holds(&mut self, claim: Claim, or_loaded: bool) -> bool {
        let (oracle, places) = (self.oracle, &self.oracle.facts.places);
        let ty = oracle.body[claim.value].ty;
        let index = |value| places.get(value).map_or(0, |place| place.index);
        // A removed store stands in for its copy, unless that copy can only come after the place of the claim.
        let start = claim.before;
        let is_at_top = start.index as usize == oracle.body.phis(start.block).len();
        let has_left = |effect: Value, block: Block| {
            oracle.facts.removed.contains(&effect)
                && oracle.body[effect].op.is_plain_store()
                && is_at_top
                && oracle.body[block].succs[..] == [start.block]
        };
        let mut work = vec![claim];
        'paths: while let Some(claim @ Claim { before, pointer, value }) = work.pop() {
            let footprint = oracle.footprint_of(pointer, ty);
            let is_load = or_loaded && oracle.body[value].op.is_plain_load() && self.pointer(value) == pointer;
            let source = places.get(value).filter(|at| is_load && at.block == before.block && at.index < before.index);
            let effects = oracle.graph.effects(before.block);
            let earlier = &effects[..effects.partition_point(|entry| index(entry.0) < before.index)];
            for &(effect, _) in
                earlier.iter().rev().take_while(|entry| source.is_none_or(|at| at.index < index(entry.0)))
            {
                if !self.assumed.insert((before.block, index(effect) + 1, pointer, value))
                    || self.stores(effect, pointer, value)
                {
                    continue 'paths;
                }
                let is_kept = oracle
                    .keeps(effect, footprint, Across::Nothing)
                    .or_else(|_| oracle.just_stored(effect, footprint))
                    .or_else(|_| oracle.never_written(footprint));
                if is_kept.is_err() && !has_left(effect, before.block) {
                    return false;
                }
            }
            if source.is_none() && self.assumed.insert((before.block, 0, pointer, value)) {
                match self.above(claim, ty) {
                    Some(claims) => work.extend(claims),
                    None => return false,
                }
            }
        }
        true
    }

    fn stores(&self, effect: Value, pointer: Id, value: Value) -> bool {
        let Oracle { body, graph, .. } = self.oracle;
        let is_present = body[effect].op.is_plain_store() && !self.oracle.facts.removed.contains(&effect);
        is_present && self.pointer(effect) == pointer && {
            let stored = graph.class(body[effect].args[1]);
            let (from, to) = (graph.data(stored).ty, body[value].ty);
            // An integer's low bits are in its first bytes.
            let is_part = matches!((from, to), (Type::Int(from), Type::Int(to)) if to < from);
            let cast =
                || graph.lookup(Node::pure(if is_part { Opcode::Trunc } else { Opcode::Bitcast }, to, &[stored]));
            graph.try_class(value).is_some_and(|class| stored == class || cast() == Some(class))
        }
    }

    /// The claims about earlier blocks from which a claim about the top of its block follows.
    fn above(&self, Claim { before, pointer, value }: Claim, ty: Type) -> Option<Vec<Claim>> {
        let oracle @ Oracle { body, graph, facts } = self.oracle;
        let (block, top) = (before.block, facts.flow.dominators.parent(before.block)?);
        let is_phi = body[value].op == Op::Phi && facts.places.block(value) == Some(block);
        let per_edge = || {
            let claim = |(edge, &pred)| {
                let pointer = graph.find_incoming(facts, body, pointer, block, edge)?;
                Some(Claim {
                    before: Place::end(body, pred),
                    pointer,
                    value: if is_phi { body[value].args[edge] } else { value },
                })
            };
            body[block].preds.iter().enumerate().map(claim).collect::<Option<Vec<_>>>()
        };
        let skipping = || {
            let is_kept =
                body[block].preds.len() == 1 || oracle.paths_keep(block, oracle.footprint_of(pointer, ty)).is_ok();
            is_kept.then(|| vec![Claim { before: Place::end(body, top), pointer, value }])
        };
        if is_phi {
            return per_edge().or_else(skipping);
        }
        skipping().or_else(|| {
            per_edge()
                .filter(|_| graph.try_class(value).is_some_and(|class| oracle.is_stable(class, Across::CodeBelow(top))))
        })
    }
}
