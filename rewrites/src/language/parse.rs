//! From the text of a rule file to rules.

use super::questions::Question;
use super::{Action, Condition, Edit, MAX_VARIABLES, Rule, Term, Variable};
use std::fmt;
use symbolic_expressions::{Sexp, parser::parse_str};
use warpsat_egraph::{Head, Kind};
use warpsat_ir::{Flags, Named, Ordering, Scope};

#[derive(Debug, PartialEq, Eq)]
pub struct RuleError {
    /// Where the rule starts.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for RuleError {}

/// A rule runs from a line that starts in the first column up to the next such line.
pub(super) fn rules(group: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let mut forms: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split(';').next().unwrap_or_default().replace('\t', " ");
        match forms.last_mut() {
            _ if code.trim().is_empty() => {}
            Some((_, form)) if code.starts_with([' ', ')']) => form.push_str(&code),
            _ => forms.push((number, code)),
        }
    }
    let parse = |line, form: &str| {
        // The outer list makes text after the rule an error, where the parser would ignore it.
        let balanced = form.matches('(').count() == form.matches(')').count();
        match parse_str(&format!("({form})")) {
            Ok(Sexp::List(items)) if balanced && items.len() == 1 => Parser::default().rule(group, line, &items[0]),
            _ => Err("expected one rule with balanced parentheses".into()),
        }
    };
    forms.iter().map(|(line, form)| parse(*line, form).map_err(|message| RuleError { line: *line, message })).collect()
}

fn word(sexp: &Sexp) -> Option<&str> {
    sexp.string().ok().map(String::as_str)
}

/// Which side of the rule a term is on.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Pattern,
    Result,
}

struct Parser {
    variables: Vec<String>,
}

impl Default for Parser {
    fn default() -> Self {
        Self { variables: vec!["?self".into()] }
    }
}

impl Parser {
    fn rule(mut self, group: &str, line: usize, sexp: &Sexp) -> Result<Rule, String> {
        const FORM: &str = "expected (rule NAME PATTERN => RESULT [if CONDITION...]), or `step` or `chain` for `rule`";
        let Ok([kind, name, pattern, arrow, result, rest @ ..]) = sexp.list().map(Vec::as_slice) else {
            return Err(FORM.into());
        };
        let conditions = match rest {
            [] => rest,
            [keyword, conditions @ ..] if word(keyword) == Some("if") => conditions,
            _ => return Err(FORM.into()),
        };
        let pattern = self.term(pattern, Side::Pattern)?;
        let (Some(name), Some("=>"), Term::Node { head, .. }) = (word(name), word(arrow), &pattern) else {
            return Err(FORM.into());
        };
        let action = match (word(kind), word(result)) {
            (Some("rule" | "step"), _) if head.is_effect() => {
                return Err("states and tokens cannot be made equal".into());
            }
            (Some("rule"), _) => Action::Equal(self.term(result, Side::Result)?),
            (Some("step"), _) => Action::Step(self.term(result, Side::Result)?),
            (Some("chain"), Some(edit)) => Action::Chain(match edit {
                "remove" => Edit::Remove,
                "sink" => Edit::Sink,
                "combine" => Edit::Combine,
                "merge" => Edit::Merge,
                "narrow" => Edit::Narrow,
                "strengthen" => Edit::Strengthen,
                _ => {
                    return Err(
                        "a chain rule ends in `remove`, `sink`, `combine`, `merge`, `narrow` or `strengthen`".into()
                    );
                }
            }),
            _ => return Err(FORM.into()),
        };
        let conditions = conditions.iter().map(|condition| self.condition(condition)).collect::<Result<_, _>>()?;
        Ok(Rule {
            name: name.into(),
            group: group.into(),
            line,
            variables: self.variables,
            pattern,
            action,
            conditions,
        })
    }

    fn condition(&mut self, sexp: &Sexp) -> Result<Condition, String> {
        if let Ok([name, args @ ..]) = sexp.list().map(Vec::as_slice)
            && let Some((question, arity)) = word(name).and_then(Question::from_name)
        {
            if args.len() != arity {
                return Err(format!("`{name}` takes {arity} variables"));
            }
            let args = args.iter().map(|arg| self.variable(arg, Side::Result));
            return Ok(Condition::Question(question, args.collect::<Result<_, _>>()?));
        }
        Ok(Condition::Holds(self.term(sexp, Side::Result)?))
    }

    fn variable(&mut self, sexp: &Sexp, side: Side) -> Result<Variable, String> {
        let name =
            word(sexp).filter(|name| name.starts_with('?')).ok_or_else(|| format!("`{sexp}` is not a variable"))?;
        match self.variables.iter().position(|known| known == name) {
            Some(variable) => Ok(variable),
            None if side == Side::Result => Err(format!("`{name}` is not in the pattern")),
            None if self.variables.len() == MAX_VARIABLES => Err(format!("more than {} variables", MAX_VARIABLES - 1)),
            None => {
                self.variables.push(name.into());
                Ok(self.variables.len() - 1)
            }
        }
    }

    fn term(&mut self, sexp: &Sexp, side: Side) -> Result<Term, String> {
        let Some(atom) = word(sexp) else { return self.list(sexp.list().map_or(&[], Vec::as_slice), side) };
        let number = || atom.parse().map(Term::Int).ok().or_else(|| atom.parse().map(Term::Float).ok());
        let leaf = Ordering::from_word(atom)
            .map(Kind::Ordering)
            .or(Scope::from_word(atom).map(Kind::Scope))
            .filter(|_| side == Side::Pattern);
        match atom {
            "_" if side == Side::Pattern => Ok(Term::Any),

            _ if atom.starts_with('?') => Ok(Term::Variable(self.variable(sexp, side)?)),
            _ => number().or(leaf.map(Term::Leaf)).ok_or_else(|| format!("`{atom}` is not a variable or a number")),
        }
    }

    fn list(&mut self, items: &[Sexp], side: Side) -> Result<Term, String> {
        let (name, mut args) = items.split_first().ok_or("a list is empty")?;
        match (word(name), args, side) {
            (Some("as"), [variable, pattern], Side::Pattern) => {
                return Ok(Term::Named(self.variable(variable, side)?, Box::new(self.term(pattern, side)?)));
            }
            (Some("phi"), [join, term], Side::Result) => {
                return Ok(Term::PerEdge(self.variable(join, side)?, Box::new(self.term(term, side)?)));
            }
            (Some("incoming"), [variable], Side::Result) => return Ok(Term::Incoming(self.variable(variable, side)?)),
            (Some("width"), [variable], Side::Result) => return Ok(Term::Width(self.variable(variable, side)?)),
            _ => {}
        }
        let head =
            word(name).and_then(Head::from_name).ok_or_else(|| format!("`{name}` is no operation or question"))?;
        let mut flags = Flags::empty();
        while let Some(flag) = args.first().and_then(word).and_then(|arg| arg.strip_prefix(':')) {
            let known = Flags::from_name(&flag.to_uppercase()).filter(|&flag| Flags::FAST.contains(flag));
            flags |= known.ok_or_else(|| format!("`:{flag}` is not a fast-math flag"))?;
            args = &args[1..];
        }
        let open = side == Side::Pattern && args.last().and_then(word) == Some("..");
        let args = &args[..args.len() - usize::from(open)];
        if let Some(arity) = head.arity().filter(|&arity| !open && arity != args.len()) {
            return Err(format!("`{name}` takes {arity} operands"));
        }
        Ok(Term::Node {
            head,
            flags,
            args: args.iter().map(|arg| self.term(arg, side)).collect::<Result<_, _>>()?,
            open,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn mistakes_are_reported_at_their_rule() {
        for (text, message) in [
            ("(rule a (add ?x) => ?x)", "`add` takes 2 operands"),
            ("(rule a (add ?x 0) => ?y)", "`?y` is not in the pattern"),
            ("(rule a (plus ?x 0) => ?x)", "`plus` is no operation or question"),
            ("(rule a (add :nsw ?x 0) => ?x)", "`:nsw` is not a fast-math flag"),
            ("(rule a (add ?x 0)\n  => ?x if (constant))", "`constant` takes 1 variables"),
            ("(rule a (arm ?t) => ?t)", "states and tokens cannot be made equal"),
            ("(rule a (add ?x 0) => ?x))", "expected one rule with balanced parentheses"),
        ] {
            let error = super::rules("test", &format!("; a comment (\n{text}")).unwrap_err();
            assert_eq!((error.line, error.message.as_str()), (2, message));
        }
    }
}
