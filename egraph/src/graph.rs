//! A body's e-graph, with the ties between the two.

use crate::classes::{Classes, data, fold};
use crate::{ClassData, Facts, Kind, Node};
use cranelift_entity::{EntityRef, SecondaryMap};
use egg::{EGraph, Id};
use warpsat_ir::{Block, Body, Op, Value};

/// How deep an address is followed to see it from the other side of an edge.
const MAX_TRANSLATION_DEPTH: u32 = 12;

/// How much freedom the extractor has with an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It stays as and where it is.
    #[default]
    Pinned,
    Pure,
    Phi,
    Load,
    /// It moves, or reuses an equal one, only where the same lanes take part.
    Convergent,
}

pub struct Graph {
    pub(crate) egraph: EGraph<Node, Classes>,
    pub(crate) classes: SecondaryMap<Value, Option<Id>>,
    pub(crate) roles: SecondaryMap<Value, Role>,
    /// The memory state that each block leaves.
    pub(crate) final_states: SecondaryMap<Block, Option<Id>>,
    /// And its convergence token, if the body has any use for those.
    pub(crate) final_lanes: SecondaryMap<Block, Option<Id>>,
    /// The node of each instruction that makes a memory state, by block.
    pub(crate) effects: SecondaryMap<Block, Vec<(Value, Id)>>,
    /// Whether a block holds an operation that may gather or scatter lanes.
    pub(crate) regroups: SecondaryMap<Block, bool>,
    /// How many values the body had.
    pub(crate) encoded: usize,
    /// Whether a class may lack the node that the input has.
    pub(crate) has_forgotten: bool,
}

impl Graph {
    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    /// The class of a value that has one: all but those of type void.
    pub fn class(&self, value: Value) -> Id {
        self.find(self.classes[value].expect("the value is encoded"))
    }

    pub fn try_class(&self, value: Value) -> Option<Id> {
        self.classes[value].map(|id| self.find(id))
    }

    /// Records the class of a value that was made from it.
    pub fn set_class(&mut self, value: Value, class: Id, role: Role) {
        (self.classes[value], self.roles[value]) = (Some(class), role);
    }

    /// Whether the body had an instruction when it was encoded.
    pub fn is_encoded(&self, value: Value) -> bool {
        value.index() < self.encoded
    }

    pub fn role(&self, value: Value) -> Role {
        self.roles[value]
    }

    pub fn data(&self, class: Id) -> &ClassData {
        data(&self.egraph, class)
    }

    pub(crate) fn data_mut(&mut self, class: Id) -> &mut ClassData {
        let root = self.find(class);
        &mut self.egraph.analysis.table[usize::from(root)]
    }

    pub fn nodes(&self, class: Id) -> &[Node] {
        let root = self.find(class);
        let first = self.node(root);
        // Most classes have one node, which saves looking into egg's table.
        if !self.data(root).is_merged && first.args.iter().all(|&arg| self.find(arg) == arg) {
            return std::slice::from_ref(first);
        }
        &self.egraph[root].nodes
    }

    /// The node that was added under this id. Ids count up from zero.
    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    /// The class's first node.
    pub fn definition(&self, class: Id) -> &Node {
        self.node(self.data(class).oldest)
    }

    pub fn node_count(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// Counts up with every change to a class.
    pub fn clock(&self) -> u32 {
        self.egraph.analysis.clock
    }

    pub fn class_count(&self) -> usize {
        self.egraph.number_of_classes()
    }

    pub fn final_state(&self, block: Block) -> Id {
        self.final_states[block].expect("the block is encoded")
    }

    pub fn final_lanes(&self, block: Block) -> Option<Id> {
        self.final_lanes[block]
    }

    /// The instructions of a block that make a memory state, with their nodes.
    pub fn effects(&self, block: Block) -> &[(Value, Id)] {
        &self.effects[block]
    }

    /// Whether the graph has proved something false, and so must not be used.
    pub fn is_contradictory(&self) -> bool {
        self.egraph.analysis.contradiction
    }

    pub fn contradict(&mut self) {
        self.egraph.analysis.contradiction = true;
    }

    /// The one form of a node: current ids, commuting operands in order, constants folded.
    pub fn canonical(&self, mut node: Node) -> Node {
        node.args.iter_mut().for_each(|arg| *arg = self.find(*arg));
        if matches!(node.kind, Kind::Pure(Op::Math(opcode), _) if opcode.commutes()) {
            node.args[..2].sort_by_key(|&arg| (self.data(arg).constant.is_some(), arg));
        }
        fold(&self.egraph, &node).map_or_else(|| node.clone(), |value| Node::pure(Op::Bits(value), node.ty, &[]))
    }

    pub fn add(&mut self, node: Node) -> Id {
        let node = self.canonical(node);
        self.egraph.add(node)
    }

    pub fn lookup(&self, node: Node) -> Option<Id> {
        self.egraph.lookup(self.canonical(node))
    }

    /// Whether the classes were different.
    pub fn union(&mut self, a: Id, b: Id) -> bool {
        self.find(a) != self.find(b) && self.egraph.union(a, b)
    }

    /// Takes a node out of a class that has others, so that neither rules nor the extractor see it again.
    pub fn forget(&mut self, class: Id, node: &Node) {
        let node = self.canonical(node.clone());
        let others: Vec<Node> =
            self.nodes(class).iter().filter(|&own| self.canonical(own.clone()) != node).cloned().collect();
        if !others.is_empty() {
            (self.egraph[class].nodes, self.has_forgotten) = (others, true);
        }
    }

    /// Whether a class may hold another node than that of an instruction in it.
    pub fn has_alternatives(&self, class: Id) -> bool {
        self.nodes(class).len() > 1 || self.has_forgotten
    }

    /// Restores congruence after unions.
    pub fn rebuild(&mut self) {
        // egg times this for its log, and a real clock first spins for up to 200 ms to calibrate itself.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
    }

    /// What a class at the top of `join` is at the end of one predecessor, if the graph has that class.
    pub fn find_incoming(&self, facts: &Facts, body: &Body, class: Id, join: Block, edge: usize) -> Option<Id> {
        self.incoming(facts, body, class, join, edge, 0)?.find(self)
    }

    /// Like [`Self::find_incoming`], adding the nodes that are missing.
    pub fn add_incoming(&mut self, facts: &Facts, body: &Body, class: Id, join: Block, edge: usize) -> Option<Id> {
        Some(self.incoming(facts, body, class, join, edge, 0)?.add(self))
    }

    fn incoming(&self, facts: &Facts, body: &Body, class: Id, join: Block, edge: usize, depth: u32) -> Option<Term> {
        if facts.flow.dominators.strictly_dominates(self.data(class).home, join) {
            return Some(Term::Class(self.find(class)));
        }
        let node = self.definition(class);
        match node.kind {
            Kind::Join(block) | Kind::Loop(block) if block == join => {
                Some(Term::Class(self.final_state(body[join].preds[edge])))
            }
            Kind::Phi(block) if block == join => Some(Term::Class(self.find(node.args[edge]))),
            Kind::Opaque(phi) if body[phi].op == Op::Phi && facts.places.block(phi) == Some(join) => {
                Some(Term::Class(self.class(body[phi].args[edge])))
            }
            Kind::Pure(..) if depth < MAX_TRANSLATION_DEPTH => {
                // Sharing the depth among the operands that vary keeps the term small.
                let varying = node.args.iter().filter(|&&arg| self.data(arg).home == join).count() as u32;
                let args =
                    node.args.iter().map(|&arg| self.incoming(facts, body, arg, join, edge, depth + varying.max(1)));
                Some(Term::Node(node.clone(), args.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }
}

/// Nodes that may not be in the graph yet. Each one's operands replace its children.
enum Term {
    Class(Id),
    Node(Node, Vec<Term>),
}

impl Term {
    fn find(self, graph: &Graph) -> Option<Id> {
        match self {
            Self::Class(class) => Some(class),
            Self::Node(node, args) => {
                graph.lookup(Node { args: args.into_iter().map(|arg| arg.find(graph)).collect::<Option<_>>()?, ..node })
            }
        }
    }

    fn add(self, graph: &mut Graph) -> Id {
        match self {
            Self::Class(class) => class,
            Self::Node(node, args) => {
                let args = args.into_iter().map(|arg| arg.add(graph)).collect();
                graph.add(Node { args, ..node })
            }
        }
    }
}
