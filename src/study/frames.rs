//! Pictures of the e-graph, one for each step of each round.

use super::{Range, data, labels, range};
use serde::Serialize;
use warpsat_egraph::{Id, Kind, Node, Oracle};
use warpsat_ir::{Named, Set, Value};

/// The film ends once its frames hold this many nodes.
const MAX_NODES: usize = 100_000;

data! { Serialize
    /// What a class stands for.
    #[derive(Copy, PartialEq, Eq)]
    pub enum Sort { Value, Memory, Lanes, Sequence }
}

data! { Serialize
    pub struct GraphNode {
        /// With the constants among its operands, and its scope and ordering.
        pub label: String,
        /// The other operands' classes.
        pub children: Vec<usize>,
        /// Whether the extracted program has it.
        pub is_chosen: bool,
    }
}

data! { Serialize
    /// Nodes that are known to be equal.
    pub struct Class { pub id: usize, pub sort: Sort, pub name: Option<String>, pub at: Option<Range>, pub nodes: Vec<GraphNode> }
}

data! { Serialize
    pub struct Frame { pub round: usize, pub step: String, pub classes: Vec<Class> }
}

#[derive(Default)]
pub(crate) struct Film {
    pub frames: Vec<Frame>,
    round: usize,
    passes: usize,
    nodes: usize,
}

impl Film {
    pub fn encoded(&mut self, oracle: Oracle) {
        (self.round, self.passes) = (self.round + 1, 0);
        self.record(oracle, "encoded".into(), &Set::default());
    }

    pub fn rewritten(&mut self, oracle: Oracle) {
        self.passes += 1;
        self.record(oracle, format!("iteration {}", self.passes), &Set::default());
    }

    /// The body is the extracted program.
    pub fn extracted(&mut self, oracle: Oracle) {
        self.record(oracle, "extracted".into(), &chosen_nodes(oracle));
    }

    fn record(&mut self, oracle: Oracle, step: String, chosen: &Set<(Id, usize)>) {
        let Oracle { graph, body, .. } = oracle;
        self.nodes += graph.node_count();
        if self.nodes > MAX_NODES && !self.frames.is_empty() {
            return;
        }
        let class = |id: Id| {
            let (first, value) = (graph.definition(id), graph.data(id).value);
            let node = |(index, node): (usize, &Node)| {
                let children = node.args.iter().map(|&arg| graph.find(arg));
                let (words, children): (Vec<Id>, Vec<Id>) = children.partition(|&arg| is_word(oracle, arg));
                let words = words.into_iter().filter_map(|word| constant(oracle, word));
                GraphNode {
                    label: Vec::from_iter([label(oracle, node)].into_iter().chain(words)).join(" "),
                    children: children.into_iter().map(usize::from).collect(),
                    is_chosen: chosen.contains(&(id, index)),
                }
            };
            Class {
                id: id.into(),
                sort: Sort::of(first.kind),
                name: value.and_then(|value| body[value].name.as_deref()).map(|name| format!("%{name}")),
                at: value.or(first.kind.site()).and_then(|value| range(body[value].span)),
                nodes: graph.nodes(id).iter().enumerate().map(node).collect(),
            }
        };
        let ids = (0..graph.node_count()).map(Id::from).filter(|&id| graph.find(id) == id && !is_word(oracle, id));
        self.frames.push(Frame { round: self.round, step, classes: ids.map(class).collect() });
    }
}

/// Whether a class is written into the labels of its users instead of being drawn.
fn is_word(oracle: Oracle, class: Id) -> bool {
    matches!(oracle.graph.definition(class).kind, Kind::Scope(_) | Kind::Ordering(_))
        || constant(oracle, class).is_some()
}

fn constant(oracle: Oracle, class: Id) -> Option<String> {
    let (data, module) = (oracle.graph.data(class), oracle.facts.context.effects.module);
    Some(labels::operation(module, oracle.body, warpsat_ir::Op::Bits(data.constant?), data.ty))
}

impl Sort {
    pub(crate) fn of(kind: Kind) -> Self {
        use Kind::*;
        match kind {
            Start | Store(_) | Atomic(_) | Fence(_) | Barrier(_) | Call(_) | Join(_) | Loop(_) => Sort::Memory,
            EntryLanes | Arm(_) | Rejoin(_) | Iteration(_) | After(_) => Sort::Lanes,
            Sequence(_) | Sequenced(_) => Sort::Sequence,
            _ => Sort::Value,
        }
    }
}

pub(crate) fn label(Oracle { facts, body, .. }: Oracle, node: &Node) -> String {
    let operation = |op, ty| labels::operation(facts.context.effects.module, body, op, ty);
    match (node.kind, node.kind.site()) {
        (Kind::Pure(op, _) | Kind::Convergent(op), _) => operation(op, node.ty),
        (Kind::Opaque(_), _) if !node.args.is_empty() => "result".into(),
        (Kind::After(_), _) => "lanes after".into(),
        (_, Some(value)) => operation(body[value].op, body[value].ty),
        (Kind::EntryLanes, _) => "entry lanes".into(),
        (Kind::Sequence(_), _) => "sequence".into(),
        (Kind::Scope(scope), _) => scope.word().into(),
        (kind, _) => kind.head().name().into(),
    }
}

/// The nodes of the body's instructions, and of the leaves, states and tokens that those take.
fn chosen_nodes(oracle: Oracle) -> Set<(Id, usize)> {
    let Oracle { body, graph, .. } = oracle;
    let mut chosen = Set::default();
    for &block in &body.order {
        let mut state = None;
        for &value in &body[block].insts {
            let effect = graph.effects(block).iter().find(|entry| entry.0 == value).map(|entry| graph.find(entry.1));
            for class in graph.try_class(value).into_iter().chain(effect) {
                chosen.insert((class, node_of(oracle, class, value, state)));
            }
            state = effect.or(state);
        }
    }
    let (mut classes, mut work): (Set<Id>, Vec<(Id, usize)>) = chosen.iter().map(|&entry| (entry.0, entry)).unzip();
    while let Some((class, index)) = work.pop() {
        for arg in graph.nodes(class)[index].args.iter().map(|&arg| graph.find(arg)).filter(|&arg| classes.insert(arg))
        {
            let simplest = (0..graph.nodes(arg).len()).min_by_key(|&index| graph.nodes(arg)[index].args.len());
            work.extend(simplest.map(|index| (arg, index)).inspect(|&entry| _ = chosen.insert(entry)));
        }
    }
    chosen
}

/// The position in its class of the node that is most like an instruction. `state` is the block's latest, if any.
fn node_of(Oracle { body, graph, .. }: Oracle, class: Id, value: Value, state: Option<Id>) -> usize {
    let operands: Vec<Id> = body[value].args.iter().filter_map(|&arg| graph.try_class(arg)).chain(state).collect();
    let likeness = |node: &Node| {
        let is_same = match node.kind {
            Kind::Pure(op, _) | Kind::Convergent(op) => op == body[value].op,
            Kind::Load => body[value].op.is_plain_load(),
            Kind::Phi(_) => body[value].op == warpsat_ir::Op::Phi,
            kind => kind.site() == Some(value),
        };
        (is_same, node.args.iter().filter(|&&arg| operands.contains(&graph.find(arg))).count())
    };
    (0..graph.nodes(class).len()).max_by_key(|&index| likeness(&graph.nodes(class)[index])).unwrap_or(0)
}
