//! From a body to its e-graph. Hash-consing the nodes is common-subexpression elimination: two operations are one
//! node exactly if they have the same operands, memory state and tokens.

use crate::classes::Classes;
use crate::{Facts, Graph, Kind, Node, Role};
use cranelift_entity::SecondaryMap;
use egg::{EGraph, Id};
use smallvec::SmallVec;
use warpsat_ir::analysis::known_bits;
use warpsat_ir::effects::{Effects, Lanes, Reach};
use warpsat_ir::{Block, Body, Flags, Op, Safeguard, Type, Value};

/// The effect operands that are current at one place. The tokens are absent where nothing takes them.
#[derive(Clone, Copy)]
struct Current {
    state: Id,
    lanes: Option<Id>,
    sequence: Option<Id>,
}

struct Encoder<'a> {
    graph: Graph,
    facts: &'a Facts<'a>,
    body: &'a Body,
    finals: SecondaryMap<Block, Option<Current>>,
    has_active_lanes: bool,
    /// A masked operation that the token does not show yet. It gathers lanes, which only the others can tell.
    gathering: Option<Value>,
}

impl Graph {
    pub fn encode(facts: &Facts, body: &Body) -> Self {
        let dominators = &facts.flow.dominators;
        let mut depths = SecondaryMap::new();
        body.order.iter().for_each(|&block| depths[block] = dominators.depth(block));
        let (places, known) = (facts.places.clone(), known_bits(body, dominators));
        let graph = Self {
            egraph: EGraph::new(Classes {
                table: Vec::with_capacity(body.values.len()),
                entry: body.entry(),
                depths,
                places,
                known,
                contradiction: false,
                clock: 0,
            }),
            classes: SecondaryMap::new(),
            roles: SecondaryMap::new(),
            final_states: SecondaryMap::new(),
            final_lanes: SecondaryMap::new(),
            effects: SecondaryMap::new(),
            regroups: SecondaryMap::new(),
            encoded: body.values.len(),
            has_forgotten: false,
        };
        let has_active_lanes = facts.has_convergent_operations()
            && body.insts().any(|(_, value)| facts.context.effects.of(body, value).lanes == Lanes::Active);
        let mut encoder =
            Encoder { graph, facts, body, finals: SecondaryMap::new(), has_active_lanes, gathering: None };
        dominators.order().iter().for_each(|&block| encoder.block(block));
        dominators.order().iter().for_each(|&block| encoder.close_cycles(block));
        encoder.graph
    }
}

impl Encoder<'_> {
    fn add(&mut self, kind: Kind, args: &[Id]) -> Id {
        self.graph.add(Node::new(kind, Type::Void, args))
    }

    fn operands(&mut self, value: Value) -> SmallVec<[Id; 4]> {
        self.body[value].args.iter().map(|&arg| self.class(arg)).collect()
    }

    /// Parameters and constants are encoded at their first use.
    fn class(&mut self, value: Value) -> Id {
        self.graph.try_class(value).unwrap_or_else(|| {
            let args = self.operands(value);
            self.define(value, Kind::Pure(self.body[value].op, Flags::empty()), &args, Role::Pinned)
        })
    }

    fn define(&mut self, value: Value, kind: Kind, args: &[Id], role: Role) -> Id {
        let class = self.graph.add(Node::new(kind, self.body[value].ty, args));
        self.graph.set_class(value, class, role);
        self.graph.data_mut(class).value.get_or_insert(value);
        class
    }

    fn is_on_cycle(&self, block: Block) -> bool {
        self.facts.flow.dominators.is_on_cycle(self.body, block)
    }

    fn block(&mut self, block: Block) {
        let mut current = self.enter(block);
        let is_on_cycle = self.is_on_cycle(block);
        for &value in &self.body[block].insts {
            match self.body[value].op {
                Op::Debug(_) => {}
                Op::Phi if is_on_cycle => _ = self.define(value, Kind::Opaque(value), &[], Role::Phi),
                Op::Phi => {
                    let args = self.operands(value);
                    self.define(value, Kind::Phi(block), &args, Role::Phi);
                }
                _ => self.instruction(block, value, &mut current),
            }
        }
        self.note_gathering(block, &mut current);
        self.graph.final_states[block] = Some(current.state);
        self.graph.final_lanes[block] = current.lanes;
        self.finals[block] = Some(current);
    }

    fn enter(&mut self, block: Block) -> Current {
        let Some(above) = self.facts.flow.dominators.parent(block) else {
            let lanes = self.facts.has_convergent_operations().then(|| self.add(Kind::EntryLanes, &[]));
            return Current { state: self.add(Kind::Start, &[]), lanes, sequence: None };
        };
        let before = self.finals[above].expect("dominators come first");
        let (state, lanes) = match self.body[block].preds.len() {
            1 if self.body[above].succs.len() == 1 => return before,
            1 => (before.state, Kind::Arm(block)),
            _ if self.is_on_cycle(block) => (self.add(Kind::Loop(block), &[before.state]), Kind::Iteration(block)),
            _ => (self.add(Kind::Join(block), &[before.state]), Kind::Rejoin(block)),
        };
        Current { state, lanes: before.lanes.map(|outer| self.add(lanes, &[outer])), sequence: None }
    }

    /// A loop's phis are leaves until the values on their back edges have classes.
    fn close_cycles(&mut self, block: Block) {
        if self.is_on_cycle(block) {
            for &phi in self.body.phis(block) {
                let args = self.operands(phi);
                let node = self.graph.add(Node::new(Kind::Phi(block), self.body[phi].ty, &args));
                self.graph.union(self.graph.class(phi), node);
            }
        }
    }

    fn instruction(&mut self, block: Block, value: Value, current: &mut Current) {
        let inst = &self.body[value];
        let effects = self.facts.context.effects.of(self.body, value);
        let args = self.operands(value);
        if inst.op.is_plain_store() && !self.graph.data(args[0]).accesses.is_empty() {
            // What a load would give here shows whether the store changes anything.
            self.graph.add(Node::new(Kind::Load, self.body[inst.args[1]].ty, &[current.state, args[0]]));
        }
        if inst.op.is_plain_load() || inst.op.is_plain_store() {
            self.graph.data_mut(args[0]).accesses.push(value);
        }
        if effects.lanes == Lanes::Active {
            self.note_gathering(block, current);
        }
        let lanes = current.lanes.filter(|_| self.depends_only_on_lanes(block, &effects));
        if inst.op.is_terminator() {
        } else if inst.op.is_plain_load() {
            self.define(value, Kind::Load, &[current.state, args[0]], Role::Load);
        } else if let Some(lanes) = lanes {
            self.gathering = (effects.lanes == Lanes::Masked && self.has_active_lanes).then_some(value);
            let operands = self.add(Kind::Operands, &args);
            self.define(value, Kind::Convergent(inst.op), &[lanes, operands], Role::Convergent);
        } else if effects.is_observable() || effects.touches_memory() || matches!(inst.op, Op::Alloca { .. }) {
            let effect = self.effect(block, value, &effects, &args, current);
            if inst.ty != Type::Void || inst.op == Op::Guard {
                self.define(value, Kind::Opaque(value), effect.as_slice(), Role::Pinned);
            }
        } else {
            self.define(value, Kind::Pure(inst.op, inst.flags & Flags::FAST), &args, Role::Pure);
        }
    }

    /// A masked operation pairs with its like in other arms, so it is a function of its lanes only if there are none.
    fn depends_only_on_lanes(&self, block: Block, effects: &Effects) -> bool {
        let is_plain = effects.reads == Reach::Nothing && !Effects { sequenced: false, ..*effects }.is_observable();
        match effects.lanes {
            Lanes::Active => is_plain && !effects.sequenced,
            Lanes::Masked => is_plain && !effects.unique && self.facts.pairs_with_itself(block),
            _ => false,
        }
    }

    /// Adds the node of a pinned operation, and advances the state and tokens that it takes.
    fn effect(
        &mut self,
        block: Block,
        value: Value,
        effects: &Effects,
        args: &[Id],
        current: &mut Current,
    ) -> Option<Id> {
        let op = self.body[value].op;
        let sequenced = effects.sequenced || effects.may_not_return;
        let mut children = SmallVec::<[Id; 8]>::new();
        let kind = match effects.lanes {
            _ if op.is_plain_store() => Kind::Store(value),
            _ if !effects.touches_memory() && !sequenced => return None,
            _ if !effects.touches_memory() => Kind::Sequenced(value),
            _ if op.access().is_some() => Kind::Atomic(value),
            _ if effects.reads != Reach::Nothing || effects.writes != Reach::Nothing => Kind::Call(value),
            Lanes::Barrier { .. } => Kind::Barrier(value),
            _ => Kind::Fence(value),
        };
        if effects.touches_memory() {
            children.push(current.state);
            if !op.is_plain_store() {
                children.push(self.add(Kind::Scope(effects.sync.scope), &[]));
                children.push(self.add(Kind::Ordering(effects.sync.ordering), &[]));
            }
        }
        children.extend(current.lanes.filter(|_| effects.is_convergent()));
        if sequenced {
            children.push(current.sequence.unwrap_or_else(|| self.add(Kind::Sequence(block), &[])));
        }
        children.extend_from_slice(args);
        let node = self.add(kind, &children);
        if effects.touches_memory() {
            current.state = node;
            self.graph.effects[block].push((value, node));
        }
        if sequenced {
            current.sequence = Some(node);
        }
        if effects.may_regroup_lanes() {
            self.regroup(block, value, current);
        }
        Some(node)
    }

    fn regroup(&mut self, block: Block, value: Value, current: &mut Current) {
        current.lanes = current.lanes.map(|lanes| self.add(Kind::After(value), &[lanes]));
        self.graph.regroups[block] = true;
    }

    fn note_gathering(&mut self, block: Block, current: &mut Current) {
        if let Some(value) = Safeguard::Regrouping.finds(self.gathering.take()) {
            self.regroup(block, value, current);
        }
    }
}
