//! Matching a pattern against one node, which need not be in the graph.
//!
//! egg's own patterns cannot do that, nor match any type or either order of commuting operands.

use super::{MAX_VARIABLES, Reach, Rule, SELF, Term, Variable};
use crate::refinements::is_open;
use smallvec::SmallVec;
use warpsat_egraph::{Graph, Id, Kind, Node};
use warpsat_ir::Op;

/// How many nodes of a class a pattern looks at.
const MAX_NODES: usize = 12;
/// How many nodes one attempt to match looks at in all. A deep pattern would else take exponential time.
const MAX_VISITS: u32 = 4096;

/// One way in which a rule's pattern fits a node.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub root: &'a Node,
    classes: [Option<Id>; MAX_VARIABLES],
    /// What `(as ?name ...)` matched.
    kinds: [Option<Kind>; MAX_VARIABLES],
}

impl Match<'_> {
    pub fn class(&self, variable: Variable) -> Id {
        self.classes[variable].expect("the parser checked that the pattern binds it")
    }

    pub(super) fn kind(&self, graph: &Graph, variable: Variable) -> Kind {
        self.kinds[variable].unwrap_or_else(|| graph.definition(self.class(variable)).kind)
    }
}

type Matches<'a> = SmallVec<[Match<'a>; 1]>;

impl Rule {
    /// Every way in which the pattern matches `root`, a node of `class`.
    pub(crate) fn matches<'a>(&self, graph: &Graph, root: &'a Node, class: Id) -> Matches<'a> {
        let mut matcher = Matcher {
            graph,
            reach: self.reach,
            current: Match { root, classes: [None; MAX_VARIABLES], kinds: [None; MAX_VARIABLES] },
            found: Matches::new(),
            visits: 0,
        };
        (matcher.current.classes[SELF], matcher.current.kinds[SELF]) = (Some(class), Some(root.kind));
        matcher.node(&self.pattern, root, &mut |matcher| matcher.found.push(matcher.current));
        matcher.found
    }
}

/// Backtracks by calling `then` once for each way to match, with the bindings in `current`.
struct Matcher<'g, 'a> {
    graph: &'g Graph,
    reach: Option<Reach>,
    current: Match<'a>,
    found: Matches<'a>,
    visits: u32,
}

impl Matcher<'_, '_> {
    fn class(&mut self, pattern: &Term, class: Id, name: Option<Variable>, then: &mut dyn FnMut(&mut Self)) {
        let graph = self.graph;
        match pattern {
            Term::Any => then(self),
            Term::Variable(variable) => self.bind(*variable, class, then),
            Term::Named(variable, inner) => {
                self.bind(*variable, class, &mut |this| this.class(inner, class, Some(*variable), then))
            }
            Term::Leaf(kind) if graph.definition(class).kind == *kind => then(self),
            Term::Node { .. } if graph.data(class).constant.is_none() => {
                for node in graph.nodes(class).iter().take(MAX_NODES).filter(|node| !is_open(node)) {
                    if let Some(name) = name {
                        self.current.kinds[name] = Some(node.kind);
                    }
                    self.node(pattern, node, then);
                }
            }
            _ => {
                let data = graph.data(class);
                if data.constant.is_some() && data.constant == pattern.literal(data.ty) {
                    then(self);
                }
            }
        }
    }

    fn bind(&mut self, variable: Variable, class: Id, then: &mut dyn FnMut(&mut Self)) {
        let (class, before) = (self.graph.find(class), self.current.classes[variable]);
        if before.is_none_or(|before| before == class) {
            self.current.classes[variable] = Some(class);
            then(self);
            self.current.classes[variable] = before;
        }
    }

    fn node(&mut self, pattern: &Term, node: &Node, then: &mut dyn FnMut(&mut Self)) {
        let Term::Node { head, flags, args, open } = pattern else { return };
        let has_flags = flags.is_empty() || matches!(node.kind, Kind::Pure(_, own) if own.contains(*flags));
        let fits = if *open { args.len() <= node.args.len() } else { args.len() == node.args.len() };
        self.visits += 1;
        if self.visits > MAX_VISITS || !fits || !has_flags || node.kind.head() != *head {
            return;
        }
        let mut types = node.args.iter().map(|&arg| self.graph.data(arg).ty);
        if self.reach.is_some_and(|reach| !reach.covers(node.ty) || !types.all(|ty| reach.covers(ty))) {
            return;
        }
        self.operands(args, &node.args, then);
        // A pattern cannot tell a phi's edges apart.
        let commutes =
            matches!(node.kind, Kind::Phi(_)) || matches!(node.kind, Kind::Pure(Op::Math(op), _) if op.commutes());
        if commutes && node.args[0] != node.args[1] {
            let mut swapped = node.args.clone();
            swapped.swap(0, 1);
            self.operands(args, &swapped, then);
        }
    }

    fn operands(&mut self, patterns: &[Term], classes: &[Id], then: &mut dyn FnMut(&mut Self)) {
        match patterns {
            [] => then(self),
            [first, rest @ ..] => {
                self.class(first, classes[0], None, &mut |this| this.operands(rest, &classes[1..], then))
            }
        }
    }
}
