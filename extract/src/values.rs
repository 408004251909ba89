//! The cheapest way to a value that is a function of its operands alone.

use crate::greedy::{Choice, Greedy, Plan, Spot};
use crate::poison::Cone;
use warpsat_egraph::{Id, Kind, Node, Role};
use warpsat_ir::{Inst, Op, Opcode, Type, Value};

/// How many levels of new instructions can stand in for one.
pub(crate) const MAX_DEPTH: u32 = 3;
/// How many nodes of a class are tried.
const MAX_NODES: usize = 8;
/// An alternative has to cost less than this share of the input's own form, which wins ties.
const MARGIN: f64 = 0.999;

/// The choice, if it beats `own_cost`.
pub(crate) fn cheapest(choices: impl IntoIterator<Item = Choice>, own_cost: f64) -> Option<Choice> {
    choices.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)).filter(|best| best.cost < own_cost * MARGIN)
}

impl Greedy<'_> {
    /// What should replace a pure instruction or a phi, if anything.
    pub fn choose_value(&self, subject: Value, class: Id, spot: Spot, own_cost: f64) -> Option<Choice> {
        let cone = Cone::of(subject);
        let reused = self.reuse(class, spot, &cone);
        if reused.is_some() || self.graph.role(subject) == Role::Phi {
            return reused;
        }
        let in_loop = self.facts.flow.loops.innermost(spot.block).is_some();
        let hoisted = in_loop.then(|| {
            let operands = self.body[subject].args.iter().map(|&arg| self.have(arg)).collect();
            self.place(self.body[subject].clone(), class, spot, operands, subject)
        });
        cheapest(hoisted.into_iter().chain(self.other_forms(class, spot, &cone)), own_cost)
    }

    /// The cone's subject as each node of its class, if there is more than its own.
    pub fn other_forms(&self, class: Id, spot: Spot, cone: &Cone) -> impl Iterator<Item = Choice> {
        let nodes = self.graph.nodes(class).iter().take(if self.graph.has_alternatives(class) { MAX_NODES } else { 0 });
        nodes.filter_map(move |node| self.make(node, class, spot, cone, MAX_DEPTH))
    }

    /// What should replace a cross-lane operation: an equal one, or a copy before a loop that the same lanes enter.
    pub fn choose_convergent(&self, subject: Value, class: Id, spot: Spot, own_cost: f64) -> Option<Choice> {
        if let Some(twin) = self.available(class, spot).find(|&twin| self.graph.role(twin) == Role::Convergent) {
            return Some(self.have(twin));
        }
        let (oracle, inst) = (self.oracle(), &self.body[subject]);
        let operands = || inst.args.iter().map(|&arg| self.have(arg)).collect::<Vec<_>>();
        let list = self.graph.lookup(Node {
            args: inst.args.iter().map(|&arg| self.graph.class(arg)).collect(),
            ..Node::new(Kind::Operands, Type::Void, &[])
        })?;
        let args = operands();
        let ways_out = self.ways_out(inst, class, spot, &args).map_while(|(id, spot)| {
            let outer = Node::new(Kind::Convergent(inst.op), inst.ty, &[self.graph.final_lanes(spot.block)?, list]);
            self.graph.lookup(outer).filter(|&found| found == class)?;
            oracle.runs_anyway(self.facts.flow.loops[id].header, oracle.place(subject).ok()?).ok()?;
            let cost = self.cost_of(inst, class, spot) + args.iter().map(|operand| operand.cost).sum::<f64>();
            Some(Choice {
                plan: Plan::Make { inst: inst.clone(), class, role: Role::Convergent, spot, operands: operands() },
                cost,
            })
        });
        cheapest(ways_out, own_cost)
    }

    pub fn reuse(&self, class: Id, at: Spot, cone: &Cone) -> Option<Choice> {
        self.available(class, at).find_map(|value| {
            let weakened = cone.admits(self.body, self.graph, value)?;
            Some(Choice { plan: Plan::Have(value, weakened), ..self.have(value) })
        })
    }

    /// The cheapest way to have a class at a spot, as an operand for the cone's subject.
    pub fn obtain(&self, class: Id, at: Spot, cone: &Cone, depth: u32) -> Option<Choice> {
        let class = self.graph.find(class);
        if self.graph.data(class).constant.is_some() {
            return Some(Choice { plan: Plan::Constant(class), cost: 0.0 });
        }
        self.reuse(class, at, cone).or_else(|| {
            let nodes = self.graph.nodes(class).iter().take(if depth == 0 { 0 } else { MAX_NODES });
            cheapest(nodes.filter_map(|node| self.make(node, class, at, cone, depth)), f64::INFINITY)
        })
    }

    fn make(&self, node: &Node, class: Id, at: Spot, cone: &Cone, depth: u32) -> Option<Choice> {
        let (Kind::Pure(op, flags), subject) = (node.kind, &self.body[cone.subject]) else { return None };
        let is_division = |op| matches!(op, Op::Math(opcode) if opcode.may_fault());
        let is_allowed = match op {
            // Two freezes of one value may differ.
            Op::Math(Opcode::Freeze) => false,
            _ if is_division(op) => {
                is_division(subject.op) && self.graph.class(subject.args[1]) == self.graph.find(node.args[1])
            }
            Op::Math(_) | Op::PtrAdd { .. } | Op::Given { .. } | Op::Extract(_) | Op::ExtractLane => true,
            _ => false,
        };
        if !is_allowed || !subject.flags.contains(flags) || node.args.iter().any(|&arg| self.graph.find(arg) == class) {
            return None;
        }
        let operands =
            node.args.iter().map(|&arg| self.obtain(arg, at, cone, depth - 1)).collect::<Option<Vec<_>>>()?;
        let mut inst = Inst { flags, ..Inst::new(op, node.ty, &[]).at(subject) };
        if class == self.graph.class(cone.subject) {
            inst.name = subject.name.clone();
        }
        Some(self.place(inst, class, at, operands, cone.subject))
    }

    /// Puts a pure instruction at `at`, or before a loop around it if that is cheaper and cannot make it fail.
    fn place(&self, mut inst: Inst, class: Id, at: Spot, operands: Vec<Choice>, subject: Value) -> Choice {
        let oracle = self.oracle();
        let cannot_fault = |at: Spot| match (inst.op, operands.get(1).map(|operand| &operand.plan)) {
            (op, _) if !self.facts.context.effects.of_op(op).may_fault => true,
            (Op::Math(opcode), Some(&Plan::Have(divisor, _))) => {
                oracle.is_safe_divisor(opcode, divisor, at.block).is_ok()
            }
            _ => false,
        };
        let runs_anyway = |id| {
            self.facts
                .places
                .get(subject)
                .is_some_and(|to| oracle.runs_anyway(self.facts.flow.loops[id].header, to).is_ok())
        };
        let ways_out =
            self.ways_out(&inst, class, at, &operands).take_while(|&(id, spot)| cannot_fault(spot) || runs_anyway(id));
        let colder = |best: Spot, (_, next): (_, Spot)| {
            if self.frequencies[next.block] < self.frequencies[best.block] { next } else { best }
        };
        let spot = ways_out.fold(at, colder);
        if spot != at {
            inst.drop_local_promises();
        }
        let cost = self.cost_of(&inst, class, spot) + operands.iter().map(|operand| operand.cost).sum::<f64>();
        Choice { plan: Plan::Make { inst, class, role: Role::Pure, spot, operands }, cost }
    }
}
