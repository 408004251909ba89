//! Choosing the program from the e-graph, and placing it.
//!
//! The chain of effects stays as it is. The other instructions are visited in the order of the program, and each gets
//! the cheapest way to its class at its own place: a value that is already there, or nodes of the class, placed as far
//! out of loops as pays. The instruction itself is always one of the ways, so extraction cannot fail.
//!
//! No instruction moves. It is replaced, and stays in its block until the audit has seen both.

use crate::Costs;
use crate::cost::registers;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpsat_egraph::{Facts, Graph, Id, Kind, Node, Oracle, Role};
use warpsat_ir::analysis::{LoopId, Places};
use warpsat_ir::{Block, Body, Flags, Inst, Map, Op, Replacements, Value};

/// How many values of a class are looked at for one that is available.
const MAX_INSTANCES: usize = 32;

/// What extraction changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub loads_reused: usize,
    pub loads_hoisted: usize,
    /// Loads that became a phi.
    pub loads_merged: usize,
    pub values_hoisted: usize,
    pub values_simplified: usize,
    pub convergent_merged: usize,
}

#[derive(Default)]
pub struct Extraction {
    pub replacements: Replacements,
    /// Each new instruction, and the instruction that it was made for.
    pub added: Vec<(Value, Value)>,
}

/// A position in a block. Instruction `i` of the input is at `2i + 1`, and what is inserted before it at `2i`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spot {
    pub block: Block,
    position: u32,
}

/// A way to get a value.
pub(crate) enum Plan {
    /// A value that is there, once these instructions have lost their flags.
    Have(Value, SmallVec<[Value; 2]>),
    Constant(Id),
    /// One of the phis that are being made, counted from the first.
    OpenPhi(usize),
    /// A new instruction, with these operands.
    Make {
        inst: Inst,
        class: Id,
        role: Role,
        spot: Spot,
        operands: Vec<Choice>,
    },
}

pub(crate) struct Choice {
    pub plan: Plan,
    /// What it adds to the function's cost, counting a share of each value that it uses.
    pub cost: f64,
}

pub(crate) struct Greedy<'a> {
    pub graph: &'a mut Graph,
    pub facts: &'a Facts<'a>,
    pub body: &'a mut Body,
    pub costs: Costs<'a>,
    pub frequencies: SecondaryMap<Block, f64>,
    spots: SecondaryMap<Value, Option<Spot>>,
    /// The values of each class that are settled, in order.
    instances: Map<Id, SmallVec<[Value; 2]>>,
    /// All of each class's instructions in the input, for back edges, which lead from code that is not settled yet.
    originals: Map<Id, SmallVec<[Value; 2]>>,
    uses: Map<Id, u32>,
    is_used: SecondaryMap<Value, bool>,
    /// A value's cost, divided among its users.
    shares: SecondaryMap<Value, f64>,
    /// The addresses that each value is stored to.
    pub stored: SecondaryMap<Value, SmallVec<[Id; 2]>>,
    /// The registers that hoisting has taken in each loop.
    pressure: SecondaryMap<LoopId, u32>,
    inserted: SecondaryMap<Block, Vec<Value>>,
    open_phis: Vec<Value>,
    result: Extraction,
}

/// Rewrites `body` from its saturated graph, and brings `facts.places` up to date.
pub fn extract(graph: &mut Graph, facts: &mut Facts, body: &mut Body, costs: Costs, tally: &mut Tally) -> Extraction {
    let (mut greedy, insts) = Greedy::new(graph, facts, body, costs);
    insts.iter().for_each(|&value| greedy.settle(value, tally));
    let extraction = greedy.finish();
    facts.places = Places::new(body);
    extraction
}

impl<'a> Greedy<'a> {
    /// Also gives the instructions, in the order to visit them.
    pub fn new(graph: &'a mut Graph, facts: &'a Facts<'a>, body: &'a mut Body, costs: Costs<'a>) -> (Self, Vec<Value>) {
        let insts: Vec<Value> =
            facts.flow.dominators.order().iter().flat_map(|&block| body[block].insts.clone()).collect();
        let mut greedy = Self {
            frequencies: facts.flow.loops.frequencies(body, &facts.flow.dominators),
            graph,
            facts,
            body,
            costs,
            spots: SecondaryMap::new(),
            instances: Map::default(),
            originals: Map::default(),
            uses: Map::default(),
            is_used: SecondaryMap::new(),
            shares: SecondaryMap::new(),
            stored: SecondaryMap::new(),
            pressure: SecondaryMap::new(),
            inserted: SecondaryMap::new(),
            open_phis: Vec::new(),
            result: Extraction::default(),
        };
        greedy.survey(&insts);
        (greedy, insts)
    }

    pub fn oracle(&self) -> Oracle<'_> {
        Oracle { facts: self.facts, body: self.body, graph: self.graph }
    }

    fn survey(&mut self, insts: &[Value]) {
        for (value, _) in
            self.body.values.iter().filter(|(_, inst)| inst.op.is_constant() || matches!(inst.op, Op::Param(_)))
        {
            if let Some(class) = self.graph.try_class(value) {
                self.instances.entry(class).or_default().push(value);
            }
        }
        let mut common_flags = Map::<(Id, Op), Flags>::default();
        for &value in insts {
            let inst = &self.body[value];
            self.spots[value] =
                self.facts.places.get(value).map(|at| Spot { block: at.block, position: 2 * at.index + 1 });
            for &arg in inst.args.iter().filter(|_| !matches!(inst.op, Op::Debug(_))) {
                *self.uses.entry(self.graph.class(arg)).or_default() += 1;
                self.is_used[arg] = true;
            }
            if let Op::Store(_) = inst.op {
                self.stored[inst.args[1]].push(self.graph.class(inst.args[0]));
            }
            if let Some(class) = self.graph.try_class(value) {
                self.originals.entry(class).or_default().push(value);
                *common_flags.entry((class, inst.op)).or_insert(inst.flags) &= inst.flags;
            }
        }
        // The graph does not tell `add nsw` from `add`, so twins keep only the flags that they share.
        for &value in insts.iter().filter(|&&value| matches!(self.graph.role(value), Role::Pure | Role::Phi)) {
            let shared = common_flags[&(self.graph.class(value), self.body[value].op)];
            self.body[value].flags &= shared;
        }
    }

    fn settle(&mut self, value: Value, tally: &mut Tally) {
        for index in 0..self.body[value].args.len() {
            self.body[value].args[index] = self.result.replacements.resolve(self.body[value].args[index]);
        }
        let (Some(class), Some(spot)) = (self.graph.try_class(value), self.spots[value]) else { return };
        let role = self.graph.role(value);
        let own_cost = self.own_cost(value, class, spot);
        let choice = match role {
            Role::Pinned => None,
            _ if self.graph.data(class).constant.is_some() => Some(Choice { plan: Plan::Constant(class), cost: 0.0 }),
            Role::Load => self.choose_load(value, class, spot, own_cost),
            Role::Pure | Role::Phi => self.choose_value(value, class, spot, own_cost),
            Role::Convergent => self.choose_convergent(value, class, spot, own_cost),
        };
        let Some(choice) = choice else {
            return self.record(value, class, if role == Role::Pinned { 0.0 } else { own_cost });
        };
        // A batch starts with copies of its loads. To take the place of the original is no gain.
        let is_early_copy = matches!(choice.plan, Plan::Have(copy, _)
            if self.body[copy].op.is_plain_load() && self.facts.places.get(copy).is_some() && !std::mem::replace(&mut self.is_used[copy], true));
        *match (role, &choice.plan) {
            (Role::Convergent, Plan::Have(..) | Plan::Constant(_)) => &mut tally.convergent_merged,
            (Role::Load, Plan::Make { role: Role::Load, .. }) => &mut tally.loads_hoisted,
            (Role::Load, Plan::Make { role: Role::Phi, .. }) => &mut tally.loads_merged,
            (Role::Load, _) => &mut tally.loads_reused,
            (_, Plan::Make { spot: new, .. }) if new.block != spot.block => &mut tally.values_hoisted,
            _ => &mut tally.values_simplified,
        } += usize::from(!is_early_copy);
        let new = self.carry_out(choice, value);
        let addresses = std::mem::take(&mut self.stored[value]);
        self.stored[new].extend(addresses);
        self.replace(value, new);
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.result.replacements.insert(old, new);
    }

    pub fn spot(&self, value: Value) -> Option<Spot> {
        self.spots[value]
    }

    /// The new instructions so far, operands first.
    pub fn added(&self) -> &[(Value, Value)] {
        &self.result.added
    }

    /// What an instruction costs as it is, with a share of each operand.
    pub fn own_cost(&self, value: Value, class: Id, spot: Spot) -> f64 {
        self.cost_of(&self.body[value], class, spot)
            + self.body[value].args.iter().map(|&arg| self.shares[arg]).sum::<f64>()
    }

    /// Makes the latest value of a class unavailable again.
    pub fn withdraw(&mut self, class: Id) {
        self.instances.entry(class).or_default().pop();
    }

    pub fn record(&mut self, value: Value, class: Id, cost: f64) {
        self.shares[value] = cost / f64::from(self.uses.get(&class).copied().unwrap_or(1));
        self.instances.entry(class).or_default().push(value);
    }

    pub fn carry_out(&mut self, choice: Choice, subject: Value) -> Value {
        match choice.plan {
            Plan::Have(value, weakened) => {
                weakened.into_iter().for_each(|value| self.body[value].flags &= Flags::FAST);
                // Metadata and call attributes can make a value poison or inexact.
                let is_load = |value: Value| self.body[value].op.is_plain_load();
                if self.body[value].op == self.body[subject].op && self.graph.class(value) == self.graph.class(subject)
                    || is_load(value) && is_load(subject)
                {
                    let notes = self.body[subject].notes.clone();
                    self.body[value].keep_promises_of(&notes);
                }
                value
            }
            Plan::Constant(class) => {
                let data = self.graph.data(class);
                let value = self.body.constant(Op::Bits(data.constant.expect("a constant class")), data.ty, &[]);
                self.graph.set_class(value, class, Role::Pinned);
                value
            }
            Plan::OpenPhi(index) => self.open_phis[index],
            Plan::Make { inst, class, role, spot, operands } => {
                let value = self.body.values.push(inst);
                self.open_phis.extend((role == Role::Phi).then_some(value));
                self.body[value].args = operands.into_iter().map(|operand| self.carry_out(operand, subject)).collect();
                if role == Role::Phi {
                    self.open_phis.pop();
                } else {
                    self.add_pressure(value, class, spot, subject);
                }
                self.spots[value] = Some(Spot { position: spot.position & !1, ..spot });
                self.inserted[spot.block].push(value);
                self.graph.set_class(value, class, role);
                self.result.added.push((value, subject));
                self.record(value, class, choice.cost);
                value
            }
        }
    }

    /// A hoisted value takes registers in the loops that it left, and frees those of operands that only it used.
    fn add_pressure(&mut self, value: Value, class: Id, spot: Spot, subject: Value) {
        let (loops, inst) = (&self.facts.flow.loops, &self.body[value]);
        let is_spent = |&&arg: &&Value| {
            self.facts.places.get(arg).is_none()
                && self.spots[arg].is_some()
                && self.uses.get(&self.graph.class(arg)) <= Some(&1)
        };
        let freed: u32 =
            inst.args.iter().filter(is_spent).map(|&arg| self.registers(&self.body[arg], self.graph.class(arg))).sum();
        let taken = self.registers(inst, class);
        let around = self.spots[subject].into_iter().flat_map(|at| loops.around(at.block));
        for id in around.take_while(|&id| !loops.contains(id, spot.block)) {
            self.pressure[id] = (self.pressure[id] + taken).saturating_sub(freed);
        }
    }

    fn is_free(&self, inst: &Inst, class: Id) -> bool {
        // A constant offset becomes part of the access.
        let is_offset = |node: &Node| {
            node.kind == Kind::Pure(inst.op, Flags::empty()) && self.graph.data(node.args[1]).constant.is_some()
        };
        matches!(inst.op, Op::PtrAdd { .. }) && is_offset(self.graph.definition(class))
            || self.costs.operation(inst.op, inst.ty) == 0.0
    }

    fn registers(&self, inst: &Inst, class: Id) -> u32 {
        if self.is_free(inst, class) { 0 } else { registers(inst.ty) }
    }

    /// Free operations cost a trifle, so that they leave loops too and do not hold back their users.
    pub fn cost_of(&self, inst: &Inst, class: Id, spot: Spot) -> f64 {
        self.frequencies[spot.block]
            * if self.is_free(inst, class) { 0.01 } else { self.costs.operation(inst.op, inst.ty) }
    }

    pub fn have(&self, value: Value) -> Choice {
        Choice { plan: Plan::Have(value, SmallVec::new()), cost: self.shares[value] }
    }

    pub fn end_of(&self, block: Block) -> Spot {
        Spot { block, position: 2 * self.body[block].insts.len() as u32 - 1 }
    }

    pub fn top_of(&self, block: Block) -> Spot {
        Spot { block, position: 0 }
    }

    fn is_available(&self, value: Value, at: Spot) -> bool {
        self.spots[value].is_none_or(|own| {
            if own.block == at.block {
                own.position < at.position
            } else {
                self.facts.flow.dominators.dominates(own.block, at.block)
            }
        })
    }

    /// The settled values of a class that can be used at a spot, latest first.
    pub fn available(&self, class: Id, at: Spot) -> impl Iterator<Item = Value> + '_ {
        let instances = self.instances.get(&self.graph.find(class)).into_iter().flatten();
        instances.rev().take(MAX_INSTANCES).copied().filter(move |&value| self.is_available(value, at))
    }

    /// The input's values of a class that are still to be settled, and can be used at a spot.
    pub fn upcoming(&self, class: Id, at: Spot) -> impl Iterator<Item = Value> + '_ {
        let originals = self.originals.get(&self.graph.find(class)).into_iter().flatten().take(MAX_INSTANCES).copied();
        originals.filter(move |&value| !self.result.replacements.contains(value) && self.is_available(value, at))
    }

    /// The ends of the preheaders that an instruction at `from` with these operands could move to, innermost first.
    pub fn ways_out<'s>(
        &'s self,
        inst: &Inst,
        class: Id,
        from: Spot,
        operands: &'s [Choice],
    ) -> impl Iterator<Item = (LoopId, Spot)> + use<'s> {
        let (loops, registers) = (&self.facts.flow.loops, self.registers(inst, class));
        loops.around(from.block).map_while(move |id| {
            let is_outside = |operand: &Choice| {
                let spot = match operand.plan {
                    Plan::Have(value, _) => self.spots[value],
                    Plan::Constant(_) => None,
                    Plan::OpenPhi(_) => return false,
                    Plan::Make { spot, .. } => Some(spot),
                };
                spot.is_none_or(|spot| !loops.contains(id, spot.block))
            };
            let fits = registers == 0 || self.pressure[id] + registers <= self.costs.model.hoisting_registers();
            (fits && operands.iter().all(is_outside)).then_some((id, self.end_of(loops.preheader(self.body, id)?)))
        })
    }

    pub fn finish(self) -> Extraction {
        for (block, inserted) in self.inserted.iter().filter(|(_, inserted)| !inserted.is_empty()) {
            let mut insts = std::mem::take(&mut self.body[block].insts);
            insts.extend(inserted);
            insts.sort_by_key(|&value| (self.body[value].op != Op::Phi, self.spots[value].map(|spot| spot.position)));
            self.body[block].insts = insts;
        }
        self.body.replace_operands(&self.result.replacements);
        self.result
    }
}
