//! The right side of a rule: adding its nodes, or working out its known bits.

use super::{Match, Term};
use smallvec::SmallVec;
use warpsat_egraph::{Facts, Graph, Head, Id, Kind, Node};
use warpsat_ir::analysis::KnownBits;
use warpsat_ir::{Block, Body, Flags, Op, Type};

impl Match<'_> {
    fn operand_types(&self, graph: &Graph, term: &Term, ty: Type) -> Option<SmallVec<[Type; 3]>> {
        term.operand_types(ty, &|variable| graph.data(self.class(variable)).ty)
    }

    pub(super) fn known_bits(&self, graph: &Graph, term: &Term, ty: Type) -> Option<KnownBits> {
        let constant = |value| KnownBits::of(Op::Bits(value), ty, &[]);
        match term {
            Term::Variable(variable) => Some(graph.data(self.class(*variable)).bits),
            Term::Width(_) => Some(constant(ty.word_bits()?.into())),
            Term::Node { head: Head::Math(opcode), args, .. } => {
                let types = self.operand_types(graph, term, ty)?;
                let args = args.iter().zip(types).map(|(arg, ty)| self.known_bits(graph, arg, ty));
                Some(KnownBits::of(Op::Math(*opcode), ty, &args.collect::<Option<SmallVec<[_; 3]>>>()?))
            }
            _ => term.literal(ty).map(constant),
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
                    _ if term.copies_root(root.head()) => root,
                    Head::Math(opcode) => Kind::Pure(Op::Math(*opcode), *flags),
                    Head::Named("start") => Kind::Start,
                    Head::Named(_) => return None,
                };
                let types = self.matched.operand_types(self.graph, term, ty)?;
                let args = args.iter().zip(types).map(|(arg, ty)| self.class(arg, ty, edge));
                Some(Node { kind, ty, args: args.collect::<Option<_>>()? })
            }
            Term::Width(_) => Some(Node::pure(Op::Bits(ty.word_bits()?.into()), ty, &[])),
            _ => Some(Node::new(Kind::Pure(Op::Bits(term.literal(ty)?), Flags::empty()), ty, &[])),
        }
    }
}
