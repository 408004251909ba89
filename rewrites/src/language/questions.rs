//! The conditions of rules. Those about effects are the oracle's questions.

use super::{Condition, Match, Rule, Variable};
use warpsat_egraph::{Across, Answer, Kind, Obstacle, Oracle, Proof};
use warpsat_ir::{Named, Op, Scalar, Scope, Type};

macro_rules! questions {
    ($($variant:ident $name:literal $parameters:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Question { $($variant),* }

        impl Named for Question {
            const NAMES: &[(Self, &str)] = &[$((Self::$variant, $name)),*];
        }

        impl Question {
            /// A name for each variable that it takes, with spaces between.
            pub fn parameters(self) -> &'static str {
                match self { $(Self::$variant => $parameters),* }
            }

            /// When it holds.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),* }
            }
        }
    };
}

questions! {
    Constant "constant" "?x" "it is a scalar constant",
    SameType "same-type" "?x ?y" "they have one type",
    SameSize "same-size" "?x ?y" "they have different types that fill the same bytes",
    Narrower "narrower" "?x ?y" "both are integers, and the first has fewer bits",
    SameField "same-field" "?insert" "the matched `extract` reads the field that it writes",
    OtherField "other-field" "?insert" "the matched `extract` reads another field",
    OnlyIncoming "only-incoming" "?x" "every edge of the matched phi brings it, or the phi itself around a loop",
    WritesMiss "writes-miss" "?effect ?p" "the effect's own writes miss the matched load",
    ImportsNothing "imports-nothing" "?effect ?p" "the effect shows no other thread's write to that address",
    JustStored "just-stored" "?barrier ?p" "this thread has stored there, and released nothing since",
    NeverWritten "never-written" "?p" "nothing writes there while the kernel runs",
    PathsKeep "paths-keep" "?join ?p" "no path from the dominator to the join or loop changes what is there",
    PartlyKnown "partly-known" "?join ?p" "its value may be at hand on some edges; this is about gain only",
    Overwritten "overwritten" "?store" "every path overwrites it unseen",
    NeverRead "never-read" "?store" "it is to shared memory that nothing reads",
    AlreadyHolds "already-holds" "?state ?p ?v" "a load there gives that value",
    AloneInLoop "alone-in-loop" "?store" "nothing else in its loop reads, writes or publishes the address",
    HasPartner "has-partner" "?effect" "a store ends the other arm too, or a like atomic follows",
    Accumulates "accumulates" "?atomic" "its result is unused, and its operands can be gathered in a register",
    UnwatchedInLoop "unwatched-in-loop" "?atomic" "its loop ends, and nothing in it can tell when the atomic runs",
    OrdersNothing "orders-nothing" "?barrier" "no two accesses on its two sides conflict",
    Covered "covered" "?fence" "a neighbour does all that it does",
    ComplementsNext "complements-next" "?fence" "the next fence has its scope, and adds to its ordering",
    WiderThanBlock "wider-than-block" "?scope" "the scope is wider than the block",
    NoWiderObserver "no-wider-observer" "?effect" "no thread outside the block can synchronize with it",
    SameLanes "same-lanes" "?lanes" "they are the lanes of the immediate dominator",
    SelectsAmong "selects-among" "?x" "the matched operation gives it if all lanes agree on it",
}

impl Question {
    /// Whether the types of its variables settle it.
    pub fn is_about_types(self) -> bool {
        matches!(self, Self::SameType | Self::SameSize | Self::Narrower)
    }
}

impl Rule {
    /// The most telling proof, or the first obstacle.
    pub(crate) fn permits(&self, oracle: Oracle, matched: &Match) -> Answer {
        self.conditions.iter().try_fold(Proof::Evident, |proof, condition| match condition {
            Condition::Question(question, args) => Ok(proof.or(matched.ask(oracle, *question, args)?)),
            Condition::Type(variable, ty) => {
                evident(oracle.graph.data(matched.class(*variable)).ty == *ty).and(Ok(proof))
            }
            Condition::Holds(term) => {
                evident(matched.known_bits(oracle.graph, term, Type::BOOL).and_then(|bits| bits.constant()) == Some(1))
            }
        })
    }
}

fn evident(holds: bool) -> Answer {
    if holds { Ok(Proof::Evident) } else { Err(Obstacle::Absent) }
}

impl Match<'_> {
    fn ask(&self, oracle: Oracle, question: Question, args: &[Variable]) -> Answer {
        let graph = oracle.graph;
        let class = |index: usize| self.class(args[index]);
        let ty = |index| graph.data(class(index)).ty;
        let kind = || self.kind(graph, args[0]);
        let site = || kind().site().ok_or(Obstacle::Absent);
        let block = || kind().block().ok_or(Obstacle::Absent);

        // What the matched load reads at the last variable.
        let read = || oracle.footprint_of(class(args.len() - 1), self.root.ty);
        let fields = || match (self.root.kind, kind()) {
            (Kind::Pure(Op::Extract(read), _), Kind::Pure(Op::Insert(written), _)) => Ok((read, written)),
            _ => Err(Obstacle::Absent),
        };
        match question {
            Question::Constant => evident(graph.data(class(0)).constant.is_some()),
            Question::SameType => evident(ty(0) == ty(1)),
            Question::SameSize => evident(are_same_size(ty(0), ty(1))),
            Question::Narrower => evident(is_narrower(ty(0), ty(1))),
            Question::SameField => fields().and_then(|(read, written)| evident(read == written)),
            Question::OtherField => fields().and_then(|(read, written)| evident(read != written)),
            Question::OnlyIncoming => {
                let Kind::Phi(join) = self.root.kind else { return Err(Obstacle::Absent) };
                // Around a back edge, a phi may also keep its own value.
                let keeps =
                    |pred, arg| oracle.facts.flow.dominators.dominates(join, pred) && arg == self.class(super::SELF);
                let mut edges = oracle.body[join].preds.iter().zip(&self.root.args);
                evident(edges.all(|(&pred, &arg)| graph.find(arg) == class(0) || keeps(pred, graph.find(arg))))
            }
            Question::WritesMiss => oracle.writes_miss(site()?, read(), Across::Nothing),
            Question::ImportsNothing => oracle.imports_nothing(site()?, read()),
            Question::NeverWritten => oracle.never_written(read()),
            Question::PathsKeep => oracle.paths_keep(block()?, read()),
            Question::PartlyKnown => evident(oracle.is_partly_known(block()?, class(1), read())),
            Question::SameLanes => oracle.same_lanes(block()?),
            Question::SelectsAmong => evident(oracle.selects_among(self.root, class(0))),
            Question::Overwritten => oracle.is_overwritten(site()?),
            Question::NeverRead => oracle.is_never_read(site()?),
            Question::AlreadyHolds => oracle.already_holds(class(0), class(1), class(2)),
            Question::AloneInLoop => oracle.is_alone_in_loop(site()?),
            Question::HasPartner => oracle.partner(site()?).map(Proof::Partner),
            Question::JustStored => oracle.just_stored(site()?, read()),
            Question::OrdersNothing => oracle.orders_nothing(site()?),
            Question::Covered => oracle.is_covered(site()?),
            Question::ComplementsNext => oracle.ordering_with_next(site()?).map(|_| Proof::Stronger),
            Question::WiderThanBlock => evident(matches!(kind(), Kind::Scope(scope) if scope > Scope::Block)),
            Question::NoWiderObserver => oracle.has_no_wider_observer(site()?),
            Question::Accumulates => oracle.accumulates(site()?),
            Question::UnwatchedInLoop => oracle.is_unwatched_in_loop(site()?),
        }
    }
}

/// Whether two different types are the same bytes in memory.
pub fn are_same_size(a: Type, b: Type) -> bool {
    a != b && whole_bytes(a).is_some_and(|bytes| whole_bytes(b) == Some(bytes))
}

pub fn is_narrower(a: Type, b: Type) -> bool {
    matches!((a, b), (Type::Int(a), Type::Int(b)) if a < b)
}

/// The size of a number, or vector of numbers, whose bits are exactly its bytes in memory.
fn whole_bytes(ty: Type) -> Option<u32> {
    let lanes = if let Type::Vector(_, lanes) = ty { u32::from(lanes) } else { 1 };
    match ty.lane()? {
        Scalar::Int(bits) if bits % 8 == 0 => (bits / 8).checked_mul(lanes),
        Scalar::Float(format) => Some(format.bits() / 8 * lanes),
        _ => None,
    }
}
