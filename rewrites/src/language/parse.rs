//! From the text of a rule file to rules.

use super::questions::Question;
use super::{Action, Condition, Edit, MAX_VARIABLES, Rule, Term, Variable, sorts};
use std::fmt;
use symbolic_expressions::{Sexp, parser::parse_str};
use warpsat_egraph::{Head, Kind};
use warpsat_ir::{Flags, Named, Op, Ordering, Scope, Set, Type};

const MAX_DEPTH: isize = 16;
const MAX_WORDS: usize = 256;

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

/// The text of one rule, without its comments.
#[derive(Default)]
struct Form {
    line: usize,
    code: String,
    depth: isize,
    is_unbalanced: bool,
    is_too_deep: bool,
}

impl Form {
    fn push_line(&mut self, code: &str) {
        for c in code.chars().chain([' ']) {
            self.depth += isize::from(c == '(') - isize::from(c == ')');
            self.is_unbalanced |= self.depth < 0;
            self.is_too_deep |= self.depth > MAX_DEPTH;
            self.code.push(if c.is_whitespace() { ' ' } else { c });
        }
    }

    fn rule(&self, group: &str) -> Result<Rule, String> {
        const BALANCE: &str = "expected one rule with balanced parentheses";
        // Reading, matching and building all recurse, over a rule's depth and over its length.
        if self.is_too_deep {
            return Err(format!("the rule is nested more than {MAX_DEPTH} deep"));
        } else if self.code.split([' ', '(', ')']).filter(|word| !word.is_empty()).count() > MAX_WORDS {
            return Err(format!("the rule has more than {MAX_WORDS} words"));
        } else if self.code.contains('"') {
            return Err("rules have no quoted text".into());
        } else if self.is_unbalanced || self.depth != 0 {
            return Err(BALANCE.into());
        }
        // The outer list makes text after the rule an error, where the parser would ignore it.
        match parse_str(&format!("({})", self.code)) {
            Ok(Sexp::List(items)) if items.len() == 1 => Parser::default().rule(group, self.line, &items[0]),
            _ => Err(BALANCE.into()),
        }
    }
}

/// A rule ends with the line that closes it. `(rule` in the first column starts the next one in any case, so that a
/// missing `)` is reported where it is missing.
pub(super) fn rules(group: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let mut forms: Vec<Form> = Vec::new();
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (line, text) in (1..).zip(lines) {
        let code = text.split(';').next().unwrap_or_default();
        if code.trim().is_empty() {
            continue;
        }
        let opens_rule = ["(rule", "(step", "(chain"].iter().any(|opening| code.starts_with(opening));
        if opens_rule || forms.last().is_none_or(|form| form.depth <= 0) {
            forms.push(Form { line, ..Form::default() });
        }
        forms.last_mut().into_iter().for_each(|form| form.push_line(code));
    }
    let mut names = Set::default();
    let mut parse = |form: &Form| {
        let rule = form.rule(group)?;
        if names.insert(rule.name.clone()) { Ok(rule) } else { Err(format!("two rules are named `{}`", rule.name)) }
    };
    forms.iter().map(|form| parse(form).map_err(|message| RuleError { line: form.line, message })).collect()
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
        let (Some(name), Some("=>"), &Term::Node { head, .. }) = (word(name), word(arrow), &pattern) else {
            return Err(FORM.into());
        };
        let action = match (word(kind), word(result)) {
            (Some("rule" | "step"), _) if head.is_effect() => {
                return Err("states and tokens cannot be made equal".into());
            }
            (Some("rule"), _) => Action::Equal(self.term(result, Side::Result)?),
            (Some("step"), None) => Action::Step(self.term(result, Side::Result)?),
            (Some("step"), _) => return Err("a step ends in an operation; use `rule`".into()),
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
        let (name, group, variables) = (name.into(), group.into(), self.variables);
        let rule = Rule { name, group, line, variables, pattern, action, conditions };
        sorts::check(&rule, head).map(|()| rule)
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
        if !flags.is_empty()
            && !matches!(head, Head::Math(op) if Flags::meaningful(Op::Math(op), Type::F32).contains(flags))
        {
            return Err(format!("`{name}` takes no fast-math flags"));
        }
        let open = side == Side::Pattern && args.last().and_then(word) == Some("..");
        let args = &args[..args.len() - usize::from(open)];
        if let Some(arity) = head.arity().filter(|&arity| args.len() > arity || !open && args.len() < arity) {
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
            ("(rule a (add ?x 0) => ?x)) (", "expected one rule with balanced parentheses"),
            ("(rule a (add ?x 0) => ?x\n(rule b (sub ?x 0) => ?x))", "expected one rule with balanced parentheses"),
            ("(rule a (add ?x 0 0 ..) => ?x)", "`add` takes 2 operands"),
            ("(rule a (add :nnan ?x 0) => ?x)", "`add` takes no fast-math flags"),
            ("(rule \"a (add ?x 0) => ?x)", "rules have no quoted text"),
            ("(step a (add ?x 0) => ?x)", "a step ends in an operation; use `rule`"),
            ("(rule a (load ?m ?p) => (load ?p ?m))", "`?p` is a value, where a memory state belongs"),
            ("(rule a (load ?m _) => ?m)", "`?m` is a memory state, where a value belongs"),
            ("(rule a (add (start) ?x) => ?x)", "`start` is a memory state, where a value belongs"),
            ("(rule a (add ?x 0) => (incoming ?x))", "`incoming` belongs inside `(phi ?join ...)`"),
            ("(chain a (fence _ release ..) => remove)", "a word is an ordering, where a scope belongs"),
            ("(chain a (atomic ..) => merge)", "this edit of an atomic needs the condition `(accumulates ?self)`"),
            ("(chain a (fence ..) => sink)", "this edit applies to `store`, not to `fence`"),
            (
                "(chain a (fence ..) => remove if (overwritten ?self))",
                "`?self` is a memory state, where a store or an atomic belongs",
            ),
            (&"(".repeat(1_000_000), "the rule is nested more than 16 deep"),
            (&format!("(rule a (phi {}) => 0)", "_ ".repeat(300)), "the rule has more than 256 words"),
        ] {
            let error = super::rules("test", &format!("; a comment (\n{text}")).unwrap_err();
            assert_eq!((error.line, error.message.as_str()), (2, message));
        }
    }

    #[test]
    fn names_are_unique() {
        let error = super::rules("test", "(rule a (add ?x 0) => ?x)\n(rule a (sub ?x 0) => ?x)").unwrap_err();
        assert_eq!(error.to_string(), "line 2: two rules are named `a`");
    }

    #[test]
    fn layout_does_not_matter() {
        let text = "; c\n(rule a (add ?x 0)\n=> ?x)\n  (rule b\n(sub ?x 0) => ?x) ; )\n";
        let expected = format!("{:?}", super::rules("test", text).unwrap());
        for (plain, other) in [("\n", "\r\n"), ("\n", "\r"), (" ", "\t"), (" ", "\u{a0}"), ("; c", "\u{feff}; c")] {
            assert_eq!(format!("{:?}", super::rules("test", &text.replace(plain, other)).unwrap()), expected);
        }
    }
}
