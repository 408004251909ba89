//! The conditions of rules. Those about effects are the oracle's questions.

use super::{Condition, Match, Rule, Variable};
use warpsat_egraph::{Across, Answer, Kind, Obstacle, Oracle, Proof};
use warpsat_ir::{Op, Scalar, Scope, Type};

macro_rules! questions {
    ($($variant:ident $name:literal $arity:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Question { $($variant),* }

        impl Question {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The question of this name, and how many variables it takes.
            pub(super) fn from_name(name: &str) -> Option<(Self, usize)> {
                match name { $($name => Some((Self::$variant, $arity)),)* _ => None }
            }
        }
    };
}

questions! {
    Constant "constant" 1,
    SameType "same-type" 2,
    SameSize "same-size" 2,
    SameField "same-field" 1,
    OtherField "other-field" 1,
    OnlyIncoming "only-incoming" 1,
    WritesMiss "writes-miss" 2,
    ImportsNothing "imports-nothing" 2,
    NeverWritten "never-written" 1,
    PathsKeep "paths-keep" 2,
    PartlyKnown "partly-known" 2,
    SameLanes "same-lanes" 1,
    Overwritten "overwritten" 1,
    NeverRead "never-read" 1,
    AlreadyHolds "already-holds" 3,
    AloneInLoop "alone-in-loop" 1,
    HasPartner "has-partner" 1,
    JustStored "just-stored" 2,
    SelectsAmong "selects-among" 1,
    OrdersNothing "orders-nothing" 1,
    Covered "covered" 1,
    ComplementsNext "complements-next" 1,
    WiderThanBlock "wider-than-block" 1,
    NoWiderObserver "no-wider-observer" 1,
    Accumulates "accumulates" 1,
    UnwatchedInLoop "unwatched-in-loop" 1,
}

impl Rule {
    /// The most telling proof, or the first obstacle.
    pub(crate) fn permits(&self, oracle: Oracle, matched: &Match) -> Answer {
        self.conditions.iter().try_fold(Proof::Evident, |proof, condition| match condition {
            Condition::Question(question, args) => Ok(proof.or(matched.ask(oracle, *question, args)?)),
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

/// The size of a number, or vector of numbers, whose bits are exactly its bytes in memory.
fn whole_bytes(ty: Type) -> Option<u32> {
    let lanes = if let Type::Vector(_, lanes) = ty { u32::from(lanes) } else { 1 };
    match ty.lane()? {
        Scalar::Int(bits) if bits % 8 == 0 => (bits / 8).checked_mul(lanes),
        Scalar::Float(format) => Some(format.bits() / 8 * lanes),
        _ => None,
    }
}
