//! From a rule back to its text.

use super::{Action, Condition, Rule, Term};
use std::fmt;
use warpsat_egraph::Kind;
use warpsat_ir::{Flags, Module, Named};

/// A longer rule has its conditions on a second line.
const LINE: usize = 100;

impl Rule {
    pub fn term_text(&self, term: &Term) -> String {
        let name = |variable: &usize| &self.variables[*variable];
        match term {
            Term::Any => "_".into(),
            Term::Variable(variable) => name(variable).clone(),
            Term::Int(value) => value.to_string(),
            Term::Float(value) => format!("{value:?}"),
            Term::Leaf(kind) => leaf_word(*kind).into(),
            Term::Named(variable, inner) => format!("(as {} {})", name(variable), self.term_text(inner)),
            Term::Node { head, flags, args, open } => {
                let flags = flags.iter().map(|flag: Flags| format!(" :{}", flag.word()));
                let args = args.iter().map(|arg| format!(" {}", self.term_text(arg)));
                format!("({}{}{})", head.name(), flags.chain(args).collect::<String>(), if *open { " .." } else { "" })
            }
            Term::Width(variable) => format!("(width {})", name(variable)),
            Term::PerEdge(join, inner) => format!("(phi {} {})", name(join), self.term_text(inner)),
            Term::Incoming(variable) => format!("(incoming {})", name(variable)),
        }
    }

    /// `PATTERN => RESULT`, and ` if CONDITIONS` unless it has none.
    pub fn clauses(&self) -> [String; 2] {
        let result = match &self.action {
            Action::Equal(result) | Action::Step(result) => self.term_text(result),
            Action::Chain(edit) => edit.word().into(),
        };
        let conditions: String = self.conditions.iter().map(|one| format!(" {}", self.condition_text(one))).collect();
        let keyword = if conditions.is_empty() { "" } else { " if" };
        [format!("{} => {result}", self.term_text(&self.pattern)), format!("{keyword}{conditions}")]
    }

    pub fn condition_text(&self, condition: &Condition) -> String {
        match condition {
            Condition::Question(question, args) => {
                let args: Vec<&str> = args.iter().map(|&arg| &*self.variables[arg]).collect();
                format!("({} {})", question.word(), args.join(" "))
            }
            Condition::Type(variable, ty) => {
                format!("(type {} {})", self.variables[*variable], Module::default().type_name(*ty))
            }
            Condition::Holds(term) => self.term_text(term),
        }
    }
}

pub(super) fn leaf_word(kind: Kind) -> &'static str {
    match kind {
        Kind::Scope(scope) => scope.word(),
        Kind::Ordering(ordering) => ordering.word(),
        _ => "",
    }
}

/// With `#`, its comment comes before it.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() && !self.comment.is_empty() {
            writeln!(f, "; {}", self.comment)?;
        }
        let keyword = match self.action {
            Action::Equal(_) => "rule",
            Action::Step(_) => "step",
            Action::Chain(_) => "chain",
        };
        let [sides, conditions] = self.clauses();
        let head = format!("({keyword} {} {sides}", self.name);
        let is_long = !conditions.is_empty() && head.len() + conditions.len() > LINE;
        write!(f, "{head}{}{conditions})", if is_long { "\n " } else { "" })
    }
}
