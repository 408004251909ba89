//! Whether each place of a rule holds the right sort of thing: no state where a value belongs, and the like.

use super::print::leaf_word;
use super::{Action, Condition, Edit, MAX_VARIABLES, Question, Rule, SELF, Term, Variable};
use crate::refinements::OPEN_FLAGS;
use warpsat_egraph::Head;
use warpsat_ir::{Named, Shape};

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
            (Constant | SameType | SameSize | Narrower | SameField | OtherField | OnlyIncoming | SelectsAmong, _) => {
                Self::Value
            }
            (SameLanes, _) => Self::Lanes,
            (WiderThanBlock, _) => Self::Scope,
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

    fn fits(self, wanted: Self) -> bool {
        self == wanted || self == Self::Any || wanted == Self::Any || (self, wanted) == (Self::Access, Self::State)
    }
}

pub(super) struct Mistake {
    pub message: String,
    /// The word that it is about, and how often that has come up to there.
    pub word: String,
    pub occurrence: usize,
}

struct Checker<'a> {
    rule: &'a Rule,
    sorts: [Option<Sort>; MAX_VARIABLES],
    /// The words so far, in the order of the text.
    seen: Vec<&'a str>,
    is_pattern: bool,
}

pub(super) fn check(rule: &Rule) -> Result<(), Mistake> {
    let mut checker = Checker { rule, sorts: [None; MAX_VARIABLES], seen: Vec::new(), is_pattern: true };
    checker.rule().map_err(|message| {
        let word = checker.seen.last().copied().unwrap_or_default();
        Mistake { message, word: word.into(), occurrence: checker.seen.iter().filter(|&&seen| seen == word).count() }
    })
}

impl<'a> Checker<'a> {
    fn rule(&mut self) -> Result<(), String> {
        let (rule, root) = (self.rule, self.rule.head());
        self.sorts[SELF] = Some(Sort::of(root));
        self.term(&rule.pattern, Sort::Any, false)?;
        self.is_pattern = false;
        match &rule.action {
            Action::Equal(result) | Action::Step(result) => self.term(result, Sort::of(root), false)?,
            Action::Chain(edit) => self.edit(*edit, root.name())?,
        }
        rule.conditions.iter().try_for_each(|condition| match condition {
            Condition::Holds(term) => self.term(term, Sort::Value, false),
            Condition::Type(variable, _) => self.variable(*variable, Sort::Value),
            Condition::Question(question, args) => args
                .iter()
                .enumerate()
                .try_for_each(|(index, &arg)| self.variable(arg, Sort::of_argument(*question, index))),
        })
    }

    fn edit(&mut self, edit: Edit, root: &str) -> Result<(), String> {
        self.seen.push(edit.word());
        let heads = edit.meaning().0;
        if !heads.contains(&root) {
            return Err(format!("this edit applies to `{}`, not to `{root}`", heads.join("`, `")));
        }
        // These edits take an atomic's result away, and need its operand.
        let accumulates =
            |condition: &_| matches!(condition, Condition::Question(Question::Accumulates, args) if args[0] == SELF);
        if matches!(edit, Edit::Combine | Edit::Merge)
            && root == "atomic"
            && !self.rule.conditions.iter().any(accumulates)
        {
            return Err("this edit of an atomic needs the condition `(accumulates ?self)`".into());
        }
        Ok(())
    }

    fn word(&mut self, word: &'a str, sort: Sort, wanted: Sort) -> Result<(), String> {
        self.seen.push(word);
        let what = || if word.is_empty() { "a number".into() } else { format!("`{word}`") };
        if sort.fits(wanted) {
            Ok(())
        } else {
            Err(format!("{} is {}, where {} belongs", what(), sort.words(), wanted.words()))
        }
    }

    /// A variable's first place gives it its sort.
    fn variable(&mut self, variable: Variable, wanted: Sort) -> Result<(), String> {
        let sort = *self.sorts[variable].get_or_insert(wanted);
        self.word(&self.rule.variables[variable], sort, wanted)
    }

    /// Refuses a node with which the rule could never fire.
    fn place(&self, term: &Term) -> Result<(), String> {
        let Term::Node { head, flags, args, .. } = term else { return Ok(()) };
        let (name, is_root) = (head.name(), std::ptr::eq(term, &self.rule.pattern));
        let types_operands = matches!(head, Head::Math(opcode) if opcode.shape() != Shape::Cast);
        if self.is_pattern {
            if !is_root && flags.intersects(OPEN_FLAGS) {
                return Err("only the pattern's outermost node can have `nnan`, `ninf` or `nsz`".into());
            }
        } else if *head != self.rule.head() && !matches!(head, Head::Math(_) | Head::Named("start")) {
            return Err(format!("only a rule whose whole pattern is `({name} ...)` can build one"));
        } else if !types_operands && args.iter().any(|arg| matches!(arg, Term::Int(_) | Term::Float(_))) {
            return Err(format!("`{name}` gives no type to a number among its operands"));
        }
        Ok(())
    }

    fn term(&mut self, term: &Term, wanted: Sort, has_edge: bool) -> Result<(), String> {
        match term {
            Term::Any => Ok(()),
            Term::Incoming(_) if !has_edge => {
                self.seen.push("incoming");
                Err("`incoming` belongs inside `(phi ?join ...)`".into())
            }
            Term::Variable(variable) | Term::Incoming(variable) => self.variable(*variable, wanted),
            Term::Int(_) | Term::Float(_) => self.word("", Sort::Value, wanted),
            Term::Width(variable) => {
                self.word("width", Sort::Value, wanted).and_then(|()| self.variable(*variable, Sort::Value))
            }
            Term::Leaf(kind @ warpsat_egraph::Kind::Scope(_)) => self.word(leaf_word(*kind), Sort::Scope, wanted),
            Term::Leaf(kind) => self.word(leaf_word(*kind), Sort::Ordering, wanted),
            Term::Named(variable, inner) => {
                let own = if let Term::Node { head, .. } = **inner { Sort::of(head) } else { wanted };
                self.variable(*variable, own).and_then(|()| self.term(inner, wanted, has_edge))
            }
            Term::PerEdge(join, inner) => {
                self.word("phi", Sort::Value, wanted)?;
                self.variable(*join, Sort::Any).and_then(|()| self.term(inner, wanted, true))
            }
            Term::Node { head, args, .. } => {
                self.word(head.name(), Sort::of(*head), wanted)?;
                self.place(term)?;
                args.iter()
                    .enumerate()
                    .try_for_each(|(index, arg)| self.term(arg, Sort::of_child(*head, index), has_edge))
            }
        }
    }
}
