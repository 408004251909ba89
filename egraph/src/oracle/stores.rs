//! Whether a store may be left out, or done later.

use super::{Across, Answer, Footprint, MAX_ACCESSES, MAX_EFFECTS, Obstacle, Oracle, Proof, forbid};
use crate::{Kind, Node};
use egg::Id;
use warpsat_ir::analysis::{LoopId, Object, Origin, Place};
use warpsat_ir::effects::Spaces;
use warpsat_ir::{Op, Safeguard, Set, Type, Value};

impl Oracle<'_> {
    pub fn place(self, value: Value) -> Result<Place, Obstacle> {
        self.facts.places.get(value).ok_or(Obstacle::Absent)
    }

    /// The type that a load, store or atomic moves.
    pub fn accessed_type(self, access: Value) -> Type {
        let inst = &self.body[access];
        inst.args.get(1).map_or(inst.ty, |&value| self.body[value].ty)
    }

    pub fn accessed(self, access: Value) -> Footprint {
        self.footprint_of(self.graph.class(self.body[access].args[0]), self.accessed_type(access))
    }

    /// Whether two accesses move the same type at the same address.
    pub fn are_twins(self, a: Value, b: Value) -> bool {
        let both_access = self.body[a].op.access().is_some() && self.body[b].op.access().is_some();
        both_access && self.accessed_type(a) == self.accessed_type(b) && self.accessed(a) == self.accessed(b)
    }

    /// Whether an instruction does not let anyone see this thread's earlier writes.
    pub(super) fn publishes_nothing(self, value: Value) -> Answer {
        let effects = self.effects(value);
        // A volatile flag with no fence publishes nothing by the rules, but real code relies on it.
        let publishes =
            effects.synchronizes() || effects.may_not_return || effects.sequenced && effects.touches_memory();
        forbid(Safeguard::Observer, publishes, Obstacle::Observer(value))
    }

    /// Whether an instruction neither reads the footprint nor lets anyone else see it.
    pub(super) fn overlooks(self, value: Value, footprint: Footprint, across: Across) -> Answer {
        self.publishes_nothing(value)?;
        self.misses(value, self.effects(value).reads, footprint, across)
            .or_else(|obstacle| forbid(Safeguard::Reader, true, obstacle))
    }

    /// Whether two neighbouring effects may change places: a load may go up, and a store down.
    pub fn may_swap(self, earlier: Value, later: Value) -> Answer {
        if self.body[later].op.is_plain_load() {
            forbid(Safeguard::DeadEnd, self.effects(earlier).may_not_return, Obstacle::MayNotRun(earlier))?;
            return self.keeps(earlier, self.accessed(later), Across::Nothing);
        }
        let footprint =
            self.body[earlier].op.is_plain_store().then(|| self.accessed(earlier)).ok_or(Obstacle::Absent)?;
        self.overlooks(later, footprint, Across::Nothing)?;
        self.writes_miss(later, footprint, Across::Nothing)
    }

    /// Whether every path from a store overwrites it, or ends the life of its memory, before anyone can look.
    pub fn is_overwritten(self, store: Value) -> Answer {
        let (place, footprint) = (self.place(store)?, self.accessed(store));
        let pointer = self.graph.class(self.body[store].args[0]);
        let is_on_stack = matches!(self.origin(footprint).object, Some(Object::Alloca(_)));
        if self.graph.data(pointer).accesses.len() < 2 && !is_on_stack {
            return Err(Obstacle::Absent);
        }
        let size = |store| self.facts.context.effects.module.store_size(self.accessed_type(store));
        let rank = |block| self.facts.flow.dominators.rank(block);
        let (mut proof, mut budget, mut seen) = (Proof::NeverRead, MAX_EFFECTS, Set::default());
        let mut work = vec![(place.block, place.index as usize + 1)];
        'paths: while let Some((block, start)) = work.pop() {
            for &later in self.body[block].insts[start..].iter().filter(|later| !self.facts.removed.contains(*later)) {
                budget = budget.checked_sub(1).ok_or(Obstacle::TooFar)?;
                self.overlooks(later, footprint, Across::Nothing)?;
                if self.body[later].op.is_plain_store()
                    && self.graph.class(self.body[later].args[0]) == pointer
                    && !Safeguard::PartialOverwrite.stops(size(later) < size(store))
                {
                    proof = Proof::Overwritten(later);
                    continue 'paths;
                }
            }
            let succs = &self.body[block].succs;
            forbid(Safeguard::FinalValue, succs.is_empty() && !is_on_stack, Obstacle::Absent)?;
            if succs.iter().any(|&next| rank(next) <= rank(block)) {
                return Err(Obstacle::Absent);
            }
            work.extend(succs.iter().filter(|&&next| seen.insert(next)).map(|&next| (next, 0)));
        }
        Ok(proof)
    }

    /// The effects of a block that still run after an instruction in it.
    pub(super) fn effects_after(self, value: Value) -> Result<impl Iterator<Item = Value>, Obstacle> {
        let place = self.place(value)?;
        let later = self.body[place.block].insts[place.index as usize + 1..].iter().copied();
        Ok(later.filter(move |later| {
            !self.facts.removed.contains(later)
                && (self.effects(*later).touches_memory() || self.effects(*later).may_not_return)
        }))
    }

    /// What a store or an atomic can become one with: the store that ends the other arm, or the next like atomic.
    pub fn partner(self, effect: Value) -> Result<Value, Obstacle> {
        let (body, block) = (self.body, self.place(effect)?.block);
        let is_twin = |other: Value| {
            self.are_twins(effect, other) && self.graph.is_encoded(other) && !self.facts.removed.contains(&other)
        };
        if !body[effect].op.is_plain_store() {
            let is_like =
                |&later: &Value| is_twin(later) && body[later].op == body[effect].op && self.commute(effect, later);
            let partner = self.effects_after(effect)?.take(MAX_ACCESSES).find(is_like).ok_or(Obstacle::Absent)?;
            return self.may_wait(effect, partner).map(|_| partner);
        }
        let (dominators, places) = (&self.facts.flow.dominators, &self.facts.places);
        let &[join] = &body[block].succs[..] else { return Err(Obstacle::Absent) };
        let other = match body[join].preds[..] {
            [a, b] if dominators.rank(a).max(dominators.rank(b)) < dominators.rank(join) => {
                if a == block {
                    b
                } else {
                    a
                }
            }
            _ => return Err(Obstacle::Absent),
        };
        let is_shared = places.block(body[effect].args[0]).is_none_or(|home| dominators.strictly_dominates(home, join));
        let mut stores = self.graph.effects(other).iter().rev().take(MAX_ACCESSES).map(|entry| entry.0);
        let partner = stores.find(|&store| body[store].op.is_plain_store() && is_twin(store));
        let partner = partner.filter(|_| is_shared && body[other].succs.len() == 1).ok_or(Obstacle::Absent)?;
        for store in [effect, partner] {
            self.effects_after(store)?.enumerate().try_for_each(|(count, later)| match count {
                MAX_ACCESSES => Err(Obstacle::TooFar),
                _ => self.may_swap(store, later).map(drop),
            })?;
        }
        Ok(partner)
    }

    /// Whether a store goes to shared memory that no instruction of the kernel reads.
    pub fn is_never_read(self, store: Value) -> Answer {
        let origin = self.origin(self.accessed(store));
        if origin.spaces != Spaces::SHARED || !self.facts.context.function.kernel {
            return Err(Obstacle::Absent);
        }
        let readers = self.facts.readers.get_or_init(|| {
            let mut seen = Set::<Origin>::default();
            let read = |(_, value)| Some((self.origin(self.footprint(value, self.effects(value).reads)?), value));
            self.body.insts().filter_map(read).filter(|entry| seen.insert(entry.0)).collect()
        });
        let reader = readers.iter().find(|entry| self.facts.origins.may_alias(entry.0, origin));
        Safeguard::Reader.finds(reader).map_or(Ok(Proof::NeverRead), |entry| Err(Obstacle::Overlap(entry.1)))
    }

    /// Whether a load of `pointer` in `state` is known to give `value`.
    pub fn already_holds(self, state: Id, pointer: Id, value: Id) -> Answer {
        let load = Node::new(Kind::Load, self.graph.data(value).ty, &[state, pointer]);
        self.graph.lookup(load).filter(|&class| class == self.graph.find(value)).ok_or(Obstacle::Absent)?;
        let relies_on_removed =
            self.graph.data(pointer).accesses.iter().any(|access| self.facts.removed.contains(access));
        forbid(Safeguard::RemovedTwin, relies_on_removed, Obstacle::Absent).map(|_| Proof::AlreadyHeld)
    }

    /// The innermost loop of an access, if the access has one address in all of it and the loop has exits of its own.
    pub fn steady_loop(self, access: Value) -> Result<(LoopId, Across), Obstacle> {
        let loops = &self.facts.flow.loops;
        let id = loops.innermost(self.place(access)?.block).filter(|_| !loops.irreducible).ok_or(Obstacle::Absent)?;
        let across = Across::CodeBelow(loops.preheader(self.body, id).ok_or(Obstacle::Absent)?);
        let varies = !self.is_stable(self.graph.class(self.body[access].args[0]), across);
        forbid(Safeguard::VaryingAddress, varies, Obstacle::AddressVaries)?;
        self.region(loops[id].header)?;
        let exits = loops.exits(self.body, id);
        if exits.is_empty() || exits.iter().any(|exit| self.body[exit.1].preds.len() > 1) {
            return Err(Obstacle::Absent);
        }
        Ok((id, across))
    }

    /// The instructions of a loop that still run.
    pub fn loop_insts(self, id: LoopId) -> impl Iterator<Item = Value> {
        self.facts.view(self.body, id).insts().filter(move |value| !self.facts.removed.contains(value))
    }

    /// The stores or atomics of a loop that do to one address what `effect` does, with it, in order.
    /// What a chain rule has added is not among them, since it may still be waiting for its condition.
    pub fn twins_in_loop(self, id: LoopId, effect: Value) -> Vec<Value> {
        let does_alike = |other: Value| match self.body[effect].op {
            Op::Store(_) => self.body[other].op.is_plain_store(),
            op => self.body[other].op == op && self.commute(effect, other),
        };
        let effects =
            self.facts.flow.loops[id].blocks.iter().flat_map(|&block| self.graph.effects(block)).map(|entry| entry.0);
        effects
            .filter(|&other| !self.facts.removed.contains(&other) && self.are_twins(effect, other) && does_alike(other))
            .collect()
    }

    /// Whether nothing in its loop but a store and its twins reads, writes or publishes what it writes.
    pub fn is_alone_in_loop(self, store: Value) -> Answer {
        let ((id, across), footprint) = (self.steady_loop(store)?, self.accessed(store));
        let twins: Set<Value> = self.twins_in_loop(id, store).into_iter().collect();
        self.loop_insts(id).filter(|other| !twins.contains(other)).try_fold(Proof::Undisturbed, |proof, other| {
            let reads = self.overlooks(other, footprint, across)?;
            let writes = self
                .writes_miss(other, footprint, across)
                .or_else(|obstacle| forbid(Safeguard::OtherWriter, true, obstacle))?;
            Ok(proof.or_guard(reads).or_guard(writes))
        })
    }
}
