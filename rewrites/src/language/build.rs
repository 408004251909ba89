//! The right side of a rule: adding its nodes, or working out its known bits.
//!
//! A literal takes the type of the operands beside it, and a cast the type that its place calls for.

use super::matching::literal;
use super::{Match, Term};
use smallvec::SmallVec;
use warpsat_egraph::{Facts, Graph, Head, Id, Kind, Node};
use warpsat_ir::analysis::KnownBits;
use warpsat_ir::{Block, Body, Flags, Op, Shape, Type};

impl Match<'_> {
    /// The type that a term has wherever it stands, if any.
    fn own_type(&self, graph: &Graph, term: &Term) -> Option<Type> {
        match term {
            Term::Variable(v) | Term::Width(v) | Term::Incoming(v) => Some(graph.data(self.class(*v)).ty),
            Term::Node { head: Head::Math(opcode), args, .. } => {
                let first = |args: &[Term]| args.iter().find_map(|arg| self.own_type(graph, arg));
                match opcode.shape() {
                    Shape::Cast => None,
                    Shape::IntCompare | Shape::FloatCompare => Some(first(args)?.with_lane(warpsat_ir::Scalar::Int(1))),
                    Shape::Select => first(&args[1..]),
                    _ => first(args),
                }
            }
            _ => None,
        }
    }

    /// The type of each operand of a node whose own type is `ty`.
    fn operand_types(&self, graph: &Graph, head: Head, args: &[Term], ty: Type) -> Option<SmallVec<[Type; 3]>> {
        let shape = if let Head::Math(opcode) = head { Some(opcode.shape()) } else { None };
        let operand = |(index, arg)| match shape {
            Some(Shape::IntCompare | Shape::FloatCompare) => args.iter().find_map(|arg| self.own_type(graph, arg)),
            Some(Shape::Select) if index == 0 => self.own_type(graph, arg).or(Some(Type::BOOL)),
            Some(Shape::Cast) => self.own_type(graph, arg),
            Some(_) => Some(ty),
            None => self.own_type(graph, arg).or(Some(Type::Void)),
        };
        args.iter().enumerate().map(operand).collect()
    }

    pub(super) fn known_bits(&self, graph: &Graph, term: &Term, ty: Type) -> Option<KnownBits> {
        let constant = |value| KnownBits::of(Op::Bits(value), ty, &[]);
        match term {
            Term::Variable(variable) => Some(graph.data(self.class(*variable)).bits),
            Term::Width(_) => Some(constant(ty.word_bits()?.into())),
            Term::Node { head: head @ Head::Math(opcode), args, .. } => {
                let types = self.operand_types(graph, *head, args, ty)?;
                let args = args.iter().zip(types).map(|(arg, ty)| self.known_bits(graph, arg, ty));
                Some(KnownBits::of(Op::Math(*opcode), ty, &args.collect::<Option<SmallVec<[_; 3]>>>()?))
            }
            _ => literal(term, ty).map(constant),
        }
    }
}

pub(crate) struct Builder<'a> {
    pub graph: &'a mut Graph,
    pub facts: &'a Facts<'a>,
    pub body: &'a Body,
    pub matched: &'a Match<'a>,
}

impl Builder<'_> {
    /// Adds a term. `edge` is the edge that `incoming` looks along.
    pub fn class(&mut self, term: &Term, ty: Type, edge: Option<(Block, usize)>) -> Option<Id> {
        let class = match term {
            Term::Variable(variable) => self.matched.class(*variable),
            Term::Incoming(variable) => {
                let (join, edge) = edge?;
                self.graph.add_incoming(self.facts, self.body, self.matched.class(*variable), join, edge)?
            }
            _ => {
                let node = self.node(term, ty, edge)?;
                return Some(self.graph.add(node));
            }
        };
        (self.graph.data(class).ty == ty).then_some(class)
    }

    /// Adds a term's operands, and gives its top node.
    pub fn node(&mut self, term: &Term, ty: Type, edge: Option<(Block, usize)>) -> Option<Node> {
        let root = self.matched.root.kind;
        match term {
            Term::PerEdge(join, inner) => {
                let join = self.matched.kind(self.graph, *join).block()?;
                let args = (0..self.body[join].preds.len()).map(|edge| self.class(inner, ty, Some((join, edge))));
                Some(Node { kind: Kind::Phi(join), ty, args: args.collect::<Option<_>>()? })
            }
            Term::Node { head, flags, args, .. } => {
                let kind = match head {
                    // The field, scale or callee comes from the matched node, as do fast-math flags.
                    _ if *head == root.head() && flags.is_empty() => root,
                    Head::Math(opcode) => Kind::Pure(Op::Math(*opcode), *flags),
                    Head::Named("start") => Kind::Start,
                    Head::Named(_) => return None,
                };
                let types = self.matched.operand_types(self.graph, *head, args, ty)?;
                let args = args.iter().zip(types).map(|(arg, ty)| self.class(arg, ty, edge));
                Some(Node { kind, ty, args: args.collect::<Option<_>>()? })
            }
            Term::Width(_) => Some(Node::pure(Op::Bits(ty.word_bits()?.into()), ty, &[])),
            _ => Some(Node::new(Kind::Pure(Op::Bits(literal(term, ty)?), Flags::empty()), ty, &[])),
        }
    }
}
