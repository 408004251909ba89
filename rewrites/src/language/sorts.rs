//! Whether each place of a rule holds the right sort of thing: no state where a value belongs, and the like.

use super::{Action, Condition, Edit, MAX_VARIABLES, Question, Rule, SELF, Term, Variable};
use warpsat_egraph::Head;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Value,
    State,
    /// The state after a store or an atomic, which has an address.
    Access,
    Lanes,
    Operands,
    Scope,
    Ordering,
    /// Not known until the rule matches.
    Any,
}

impl Sort {
    fn of(head: Head) -> Self {
        match head {
            Head::Named("store" | "atomic") => Self::Access,
            Head::Named("arm" | "rejoin" | "iteration") => Self::Lanes,
            Head::Named("operands") => Self::Operands,
            _ if head.is_effect() => Self::State,
            _ => Self::Value,
        }
    }

    fn of_child(head: Head, index: usize) -> Self {
        let Head::Named(name) = head else { return Self::Value };
        match (name, index) {
            ("convergent" | "arm" | "rejoin" | "iteration", 0) => Self::Lanes,
            ("convergent", _) => Self::Operands,
            ("load" | "store" | "join" | "loop" | "atomic" | "fence" | "barrier" | "call", 0) => Self::State,
            ("atomic" | "fence" | "barrier" | "call", _) => {
                [Self::Scope, Self::Ordering].get(index - 1).copied().unwrap_or(Self::Any)
            }
            _ => Self::Value,
        }
    }

    fn of_argument(question: Question, index: usize) -> Self {
        use Question::*;
        match (question, index) {
            (Overwritten | NeverRead | AloneInLoop | Accumulates | UnwatchedInLoop | HasPartner, _) => Self::Access,
            (WritesMiss | ImportsNothing | PathsKeep | PartlyKnown | AlreadyHolds | JustStored, 0) => Self::State,
            (OrdersNothing | Covered | ComplementsNext | NoWiderObserver, _) => Self::State,
            (WritesMiss | ImportsNothing | PathsKeep | PartlyKnown | AlreadyHolds | JustStored, _) => Self::Value,
            (NeverWritten, _) => Self::Value,
            (Constant | SameType | SameSize | SameField | OtherField | OnlyIncoming | SelectsAmong, _) => Self::Value,
            (SameLanes, _) => Self::Lanes,
            (WiderThanBlock, _) => Self::Scope,
            #[allow(unreachable_patterns, reason = "a question need not restrict its arguments")]
            _ => Self::Any,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::State => "a memory state",
            Self::Access => "a store or an atomic",
            Self::Lanes => "a set of lanes",
            Self::Operands => "a list of operands",
            Self::Scope => "a scope",
            Self::Ordering => "an ordering",
            Self::Any => "anything",
        }
    }

    fn fits(self, wanted: Self, what: &str) -> Result<(), String> {
        if self == wanted || self == Self::Any || wanted == Self::Any || (self, wanted) == (Self::Access, Self::State) {
            return Ok(());
        }
        Err(format!("{what} is {}, where {} belongs", self.words(), wanted.words()))
    }
}

struct Checker<'a> {
    rule: &'a Rule,
    sorts: [Option<Sort>; MAX_VARIABLES],
}

pub(super) fn check(rule: &Rule, root: Head) -> Result<(), String> {
    let mut checker = Checker { rule, sorts: [None; MAX_VARIABLES] };
    checker.sorts[SELF] = Some(Sort::of(root));
    checker.term(&rule.pattern, Sort::Any, false)?;
    match &rule.action {
        Action::Equal(result) | Action::Step(result) => checker.term(result, Sort::of(root), false)?,
        Action::Chain(edit) => {
            let heads: &[&str] = match edit {
                Edit::Sink => &["store"],
                Edit::Combine => &["atomic"],
                Edit::Merge => &["store", "atomic"],
                Edit::Strengthen => &["fence"],
                Edit::Narrow => &["atomic", "fence"],
                _ => &["store", "atomic", "fence", "barrier", "call"],
            };
            if !heads.contains(&root.name()) {
                return Err(format!("this edit applies to `{}`, not to `{}`", heads.join("`, `"), root.name()));
            }
            // These edits take an atomic's result away, and need its operand.
            let accumulates = |condition: &_| matches!(condition, Condition::Question(Question::Accumulates, args) if args[0] == SELF);
            if matches!(edit, Edit::Combine | Edit::Merge)
                && root.name() == "atomic"
                && !rule.conditions.iter().any(accumulates)
            {
                return Err("this edit of an atomic needs the condition `(accumulates ?self)`".into());
            }
        }
    }
    rule.conditions.iter().try_for_each(|condition| match condition {
        Condition::Holds(term) => checker.term(term, Sort::Value, false),
        Condition::Question(question, args) => args
            .iter()
            .enumerate()
            .try_for_each(|(index, &arg)| checker.variable(arg, Sort::of_argument(*question, index))),
    })
}

impl Checker<'_> {
    /// A variable's first place gives it its sort.
    fn variable(&mut self, variable: Variable, wanted: Sort) -> Result<(), String> {
        self.sorts[variable].get_or_insert(wanted).fits(wanted, &format!("`{}`", self.rule.variables[variable]))
    }

    fn term(&mut self, term: &Term, wanted: Sort, has_edge: bool) -> Result<(), String> {
        match term {
            Term::Any => Ok(()),
            Term::Incoming(_) if !has_edge => Err("`incoming` belongs inside `(phi ?join ...)`".into()),
            Term::Variable(variable) | Term::Incoming(variable) => self.variable(*variable, wanted),
            Term::Int(_) | Term::Float(_) => Sort::Value.fits(wanted, "a number"),
            Term::Width(variable) => self.variable(*variable, Sort::Value).and(Sort::Value.fits(wanted, "`width`")),
            Term::Leaf(warpsat_egraph::Kind::Scope(_)) => Sort::Scope.fits(wanted, "a word"),
            Term::Leaf(_) => Sort::Ordering.fits(wanted, "a word"),
            Term::Named(variable, inner) => {
                let own = if let Term::Node { head, .. } = **inner { Sort::of(head) } else { wanted };
                self.variable(*variable, own).and(self.term(inner, wanted, has_edge))
            }
            Term::PerEdge(join, inner) => {
                Sort::Value.fits(wanted, "`phi`")?;
                self.variable(*join, Sort::Any).and(self.term(inner, wanted, true))
            }
            Term::Node { head, args, .. } => {
                Sort::of(*head).fits(wanted, &format!("`{}`", head.name()))?;
                args.iter()
                    .enumerate()
                    .try_for_each(|(index, arg)| self.term(arg, Sort::of_child(*head, index), has_edge))
            }
        }
    }
}
