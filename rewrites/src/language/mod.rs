//! Rules as data. `docs/rules.md` describes the language.

mod build;
mod matching;
mod parse;
mod print;
mod questions;
mod reach;
mod sets;
mod sorts;
mod syntax;
mod typing;
mod weaken;

pub(crate) use build::Builder;
pub use matching::Match;
pub use parse::{HEADER, number_type};
pub use questions::{Question, are_same_size, is_narrower};
pub use reach::Reach;
pub use sets::{Group, Rules};
pub use syntax::suggest;

use warpsat_egraph::{Head, Kind};
use warpsat_ir::{Flags, Named, Span, Text, Type};

const MAX_VARIABLES: usize = 8;
/// The variable `?self`, the class of the whole match.
pub const SELF: Variable = 0;

/// A position in [`Rule::variables`].
pub type Variable = usize;

#[derive(Clone, Debug)]
pub enum Term {
    Any,
    Variable(Variable),
    Int(i64),
    Float(f64),
    /// A scope or an ordering.
    Leaf(Kind),
    /// `(as ?name pattern)`
    Named(Variable, Box<Term>),
    /// With `open`, the node may have more children.
    Node {
        head: Head,
        flags: Flags,
        args: Vec<Term>,
        open: bool,
    },
    /// `(width ?x)`: the number of bits of `?x`, in its own type.
    Width(Variable),
    /// `(phi ?join term)`: the term as seen from each edge.
    PerEdge(Variable, Box<Term>),
    /// `(incoming ?x)`, inside such a phi.
    Incoming(Variable),
}

impl Term {
    /// It and all terms inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let inner = match self {
            Self::Named(_, inner) | Self::PerEdge(_, inner) => std::slice::from_ref(&**inner),
            Self::Node { args, .. } => args,
            _ => &[],
        };
        [self].into_iter().chain(inner.iter().flat_map(Self::parts)).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Condition {
    Question(Question, Vec<Variable>),
    /// `(type ?x i32)`
    Type(Variable, Type),
    /// A comparison that constants and known bits prove.
    Holds(Term),
}

#[derive(Clone, Debug)]
pub enum Action {
    Equal(Term),
    /// Like `Equal`, but the result is matched again before it is added, and is left out if it steps further.
    Step(Term),
    Chain(Edit),
}

/// What a chain rule does to the effect that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Remove,
    Sink,
    Combine,
    Merge,
    Narrow,
    Strengthen,
}

impl Named for Edit {
    const NAMES: &[(Self, &str)] = &[
        (Self::Remove, "remove"),
        (Self::Sink, "sink"),
        (Self::Combine, "combine"),
        (Self::Merge, "merge"),
        (Self::Narrow, "narrow"),
        (Self::Strengthen, "strengthen"),
    ];
}

impl Edit {
    /// The heads that it applies to, and what it does.
    pub fn meaning(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::Remove => (&["store", "atomic", "fence", "barrier", "call"], "leaves it out"),
            Self::Sink => (&["store"], "a loop's stores to one address become one at each exit"),
            Self::Combine => (&["atomic"], "a loop's atomics on one address become one at each exit"),
            Self::Merge => (&["store", "atomic"], "it and its partner become one"),
            Self::Narrow => (&["atomic", "fence"], "the scope becomes the block"),
            Self::Strengthen => (&["fence"], "it takes on the ordering of the next fence"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    /// The name of its file.
    pub group: String,
    /// Its place in that file.
    pub span: Span,
    /// The comment on the lines before it.
    pub comment: String,
    pub is_built_in: bool,
    /// Whether it is built in, or has passed its check. Output that may rest on any other rule is marked.
    pub is_trusted: bool,
    /// With none, it applies at every type.
    pub reach: Option<Reach>,
    /// The name of each variable.
    pub variables: Vec<String>,
    pub pattern: Term,
    pub action: Action,
    pub conditions: Vec<Condition>,
}

impl Rule {
    /// The head of its pattern.
    pub fn head(&self) -> Head {
        let Term::Node { head, .. } = self.pattern else { unreachable!("a pattern is an operation") };
        head
    }

    /// A chain rule has none.
    pub fn result(&self) -> Option<&Term> {
        if let Action::Equal(result) | Action::Step(result) = &self.action { Some(result) } else { None }
    }

    /// The conditions that are terms.
    pub fn tests(&self) -> impl Iterator<Item = &Term> {
        self.conditions
            .iter()
            .filter_map(|condition| if let Condition::Holds(term) = condition { Some(term) } else { None })
    }

    /// The head of each node in it.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        let terms = [&self.pattern].into_iter().chain(self.result()).chain(self.tests()).flat_map(Term::parts);
        terms.filter_map(|term| if let Term::Node { head, .. } = term { Some(*head) } else { None })
    }

    pub fn is_about_loads(&self) -> bool {
        self.head() == Head::Named("load")
    }

    /// Whether it is about values alone, and not about memory or lanes.
    pub fn is_algebra(&self) -> bool {
        !self.head().is_effect() && !matches!(self.head(), Head::Named("load" | "convergent"))
    }

    /// What would keep the parser from accepting it, for a rule that has been changed since.
    pub fn mistake(&self) -> Option<String> {
        sorts::check(self).err().map(|mistake| mistake.message)
    }
}
