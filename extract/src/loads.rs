//! The cheapest way to a load's value.
//!
//! An equal value is no permission to move: a load is placed only where the class has a load of its own address in
//! exactly the state of that place, only ever earlier, and only where it would have run anyway or cannot fail.

use crate::greedy::{Choice, Greedy, Plan, Spot};
use crate::poison::Cone;
use crate::values::{MAX_DEPTH, cheapest};
use warpsat_egraph::{Id, Kind, Node, Role};
use warpsat_ir::{Block, Flags, Inst, Op, Opcode, Value};

/// How many phis deep a load's value is pieced together.
const MAX_JOINS: usize = 3;
/// How many phi nodes of a class are tried.
const MAX_PHIS: usize = 4;

impl Greedy<'_> {
    /// What should replace a load, if anything.
    pub fn choose_load(&self, load: Value, class: Id, spot: Spot, own_cost: f64) -> Option<Choice> {
        self.in_memory(load, class, Some(self.graph.class(self.body[load].args[0])), spot, false).or_else(|| {
            let merged = self.merged(load, class, spot.block, &mut Vec::new());
            cheapest(self.hoisted(load, class, spot).into_iter().chain(merged), own_cost)
        })
    }

    /// A value at hand that memory is known to hold. Another value of its class might be poison where it is not.
    fn in_memory(&self, load: Value, class: Id, pointer: Option<Id>, at: Spot, look_ahead: bool) -> Option<Choice> {
        let class = self.graph.find(class);
        if self.graph.data(class).constant.is_some() {
            return Some(Choice { plan: Plan::Constant(class), cost: 0.0 });
        }
        let find = |class| {
            let mut values = self.available(class, at).chain(self.upcoming(class, at).filter(|_| look_ahead));
            let value = values
                .find(|&value| self.graph.role(value) == Role::Load || self.is_as_stored(value, pointer, MAX_JOINS))?;
            Some(Choice { cost: 0.0, ..self.have(value) })
        };
        find(class).or_else(|| {
            let is_stored_there = |choice: &Choice| {
                matches!(choice.plan, Plan::Have(value, _) if self.stored[value].iter().any(|&at| Some(at) == pointer))
            };
            let casts = self.graph.nodes(class).iter().filter_map(|node| match node.kind {
                Kind::Pure(Op::Math(cast @ (Opcode::Bitcast | Opcode::Trunc)), _) => Some((cast, node.args[0])),
                _ => None,
            });
            let (cast, stored) = casts.take(MAX_PHIS).find_map(|(cast, whole)| {
                Some((cast, find(whole).filter(|whole| cast == Opcode::Bitcast || is_stored_there(whole))?))
            })?;
            let inst = Inst::new(cast, self.body[load].ty, &[]).at(&self.body[load]);
            Some(Choice {
                plan: Plan::Make { inst, class, role: Role::Pure, spot: at, operands: vec![stored] },
                cost: 0.0,
            })
        })
    }

    /// Whether a value is poison only where memory holds poison.
    fn is_as_stored(&self, value: Value, pointer: Option<Id>, depth: usize) -> bool {
        let inst = &self.body[value];
        // Twins share their flags, but a phi need not have a twin. So without an address, only a store of no such phi counts.
        let is_plain = inst.op != Op::Phi || inst.flags.is_empty();
        match inst.op {
            _ if inst.op.is_constant()
                || self.stored[value].iter().any(|&at| pointer.map_or(is_plain, |pointer| pointer == at)) =>
            {
                true
            }
            Op::Load(_) => inst.notes.as_ref().is_none_or(|notes| !notes.has_local_attachments()),
            // A phi that this round has made is of such values.
            Op::Phi if self.facts.places.get(value).is_none() => true,
            Op::Phi => {
                let is_plain = |&arg: &Value| arg == value || self.is_as_stored(arg, None, depth - 1);
                inst.flags.is_empty() && depth > 0 && inst.args.len() <= 2 * MAX_PHIS && inst.args.iter().all(is_plain)
            }
            _ => false,
        }
    }

    /// A copy of a load at the end of a block, if it gives the class's value there.
    fn reload(&self, load: Value, class: Id, pointer: Id, block: Block, address: Choice) -> Option<Choice> {
        let (class, mut inst, spot) = (self.graph.find(class), self.body[load].clone(), self.end_of(block));
        self.graph
            .lookup(Node::new(Kind::Load, inst.ty, &[self.graph.final_state(block), pointer]))
            .filter(|&found| found == class)?;
        inst.drop_local_promises();
        // A mark is a promise only where its load runs.
        if self.oracle().runs_anyway(*self.body[block].succs.first()?, self.oracle().place(load).ok()?).is_err() {
            inst.flags = Flags::empty();
        }
        let cost = self.cost_of(&inst, class, spot) + address.cost;
        Some(Choice { plan: Plan::Make { inst, class, role: Role::Load, spot, operands: vec![address] }, cost })
    }

    /// Whether a load may run at the end of `block`, which leads to `next`.
    fn may_load_early(&self, load: Value, pointer: Id, block: Block, next: Block) -> bool {
        let (oracle, inst) = (self.oracle(), &self.body[load]);
        let is_safe = |_| oracle.is_safe_to_load(pointer, inst.ty, inst.op.access().unwrap_or_default().align, block);
        // A load that may not be needed is worth it only before a loop.
        let runs_anyway = oracle.place(load).and_then(|place| oracle.runs_anyway(next, place));
        if self.facts.flow.loops.headed_by(next).is_some() {
            runs_anyway.or_else(is_safe).is_ok()
        } else {
            runs_anyway.is_ok()
        }
    }

    fn hoisted(&self, load: Value, class: Id, spot: Spot) -> Option<Choice> {
        let inst = &self.body[load];
        let (pointer, address) = (self.graph.class(inst.args[0]), [self.have(inst.args[0])]);
        let ways_out = self.ways_out(inst, class, spot, &address).map_while(|(id, preheader)| {
            let copy = self.reload(load, class, pointer, preheader.block, self.have(inst.args[0]))?;
            self.may_load_early(load, pointer, preheader.block, self.facts.flow.loops[id].header).then_some(copy)
        });
        cheapest(ways_out, f64::INFINITY)
    }

    /// A phi above `below` that gives the class. `open` holds the joins whose phis wait for this one.
    fn merged(&self, load: Value, class: Id, below: Block, open: &mut Vec<(Block, Id)>) -> Option<Choice> {
        let dominators = &self.facts.flow.dominators;
        let phis = self.graph.nodes(class).iter().filter_map(|node| match node.kind {
            Kind::Phi(join) if dominators.dominates(join, below) && open.iter().all(|entry| entry.0 != join) => {
                Some((join, node))
            }
            _ => None,
        });
        let phis: Vec<_> = phis.take(if open.len() < MAX_JOINS { MAX_PHIS } else { 0 }).collect();
        let choices = phis.into_iter().filter_map(|(join, node)| {
            open.push((join, self.graph.find(class)));
            let operands: Option<Vec<_>> =
                (0..node.args.len()).map(|edge| self.on_edge(load, node.args[edge], edge, open)).collect();
            open.pop();
            let original = &self.body[load];
            let inst = Inst { name: original.name.clone(), ..Inst::new(Op::Phi, node.ty, &[]).at(original) };
            let (class, spot, operands) = (self.graph.find(class), self.top_of(join), operands?);
            // A phi of loads on all edges only makes the code longer.
            if operands.iter().all(|operand| matches!(operand.plan, Plan::Make { role: Role::Load, .. })) {
                return None;
            }
            let cost = self.cost_of(&inst, class, spot) + operands.iter().map(|operand| operand.cost).sum::<f64>();
            Some(Choice { plan: Plan::Make { inst, class, role: Role::Phi, spot, operands }, cost })
        });
        cheapest(choices, f64::INFINITY)
    }

    /// One operand for the phi of the last open join.
    fn on_edge(&self, load: Value, class: Id, edge: usize, open: &mut Vec<(Block, Id)>) -> Option<Choice> {
        let (dominators, join) = (&self.facts.flow.dominators, open.last()?.0);
        let pred = self.body[join].preds[edge];
        if let Some(index) =
            open.iter().position(|&(at, made)| made == self.graph.find(class) && dominators.dominates(at, pred))
        {
            return Some(Choice { plan: Plan::OpenPhi(index), cost: 0.0 });
        }
        let is_ahead = dominators.rank(pred) >= dominators.rank(self.facts.places.block(load)?);
        let at = self.end_of(pred);
        let address = self.graph.class(self.body[load].args[0]);
        let pointer =
            (open.len() == 1).then(|| self.graph.find_incoming(self.facts, self.body, address, join, edge)).flatten();
        self.in_memory(load, class, pointer, at, is_ahead).or_else(|| self.merged(load, class, pred, open)).or_else(
            || {
                if dominators.rank(pred) >= dominators.rank(join) || self.body[pred].succs.len() > 1 {
                    return None;
                }

                let pointer = pointer?;
                self.may_load_early(load, pointer, pred, join).then_some(())?;
                let address = self.obtain(pointer, at, &Cone::of(load), 2 * MAX_DEPTH)?;
                self.reload(load, class, pointer, pred, address)
            },
        )
    }
}
