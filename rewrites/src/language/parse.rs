//! From the text of a rule file to rules.

use super::syntax::{File, Sexp, suggest};
use super::{Action, Condition, Edit, MAX_VARIABLES, Question, Rule, Term, Variable, sorts};
use warpsat_egraph::{Head, Kind};
use warpsat_ir::{Diagnostic, Flags, Float, Named, Op, Ordering, Scope, Set, Type};

/// What a file may start with, to give its version.
pub const HEADER: &str = "(warpsat-rules 1)";
const FORM: &str =
    "write `(rule NAME PATTERN => RESULT if CONDITION...)`, or `step` or `chain` for `rule`; `if` is optional";
const LANGUAGE: &str = "docs/rules.md describes the rule language";

type Result<T> = std::result::Result<T, Diagnostic>;

pub(super) fn rules(group: &str, text: &str) -> Result<Vec<Rule>> {
    let (file, mut names) = (File(text), Set::default());
    let forms = file.forms()?;
    let header = forms.first().filter(|form| form.items.first().is_some_and(|item| item.text == "warpsat-rules"));
    if let Some(header) = header.filter(|header| header.words()[1..] != ["1"]) {
        let help = format!("this release reads files that start with `{HEADER}`, or with their first rule");
        return Err(file.error(header.text, "this version of the rule language is unknown", help));
    }
    let parse = |form| {
        let rule = Parser { file, variables: vec!["?self".into()] }.rule(group, form)?;
        match names.insert(rule.name.clone()) {
            true => Ok(rule),
            false => Err(rule.name_is_taken()),
        }
    };
    forms.iter().skip(usize::from(header.is_some())).map(parse).collect()
}

/// Which side of the rule a term is on.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Pattern,
    Result,
}

struct Parser<'a> {
    file: File<'a>,
    variables: Vec<String>,
}

/// The type of integer or float that a word such as `i32` names.
pub fn number_type(word: &str) -> Option<Type> {
    let bits = word.strip_prefix('i').and_then(|bits| bits.parse().ok()).filter(|bits| (1..=128).contains(bits));
    bits.map(Type::Int).or(Float::from_word(word).map(Type::Float))
}

impl Parser<'_> {
    fn error(&self, at: &Sexp, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        self.file.error(at.text, message, help)
    }

    /// For a word that is none of the known ones.
    fn unknown<'k>(&self, at: &Sexp, what: &str, known: impl IntoIterator<Item = &'k str>, help: &str) -> Diagnostic {
        self.error(at, format!("`{}` is {what}", at.words().join(" ").escape_debug()), suggest(at.text, known, help))
    }

    fn rule(mut self, group: &str, form: &Sexp) -> Result<Rule> {
        let [kind, name, left, arrow, result, rest @ ..] = &form.items[..] else {
            return Err(self.error(form, "a part of this rule is missing", FORM));
        };
        for (item, known) in [(kind, &["rule", "step", "chain"][..]), (arrow, &["=>"])]
            .into_iter()
            .chain(rest.first().map(|item| (item, &["if"][..])))
        {
            if !known.contains(&item.text) {
                return Err(self.unknown(item, &format!("where `{}` belongs", known[0]), known.iter().copied(), FORM));
            }
        }
        let name = name.word().ok_or_else(|| self.error(name, "the rule has no name", FORM))?;
        let pattern = self.term(left, Side::Pattern)?;
        let Term::Node { head, .. } = pattern else {
            return Err(self.error(left, "a pattern has to be an operation", "write one such as `(add ?x 0)`"));
        };
        let action = match kind.text {
            "chain" => Action::Chain(Edit::from_word(result.text).ok_or_else(|| {
                let help = format!("a chain rule ends in `{}`", Vec::from_iter(Edit::words()).join("`, `"));
                self.unknown(result, "no edit", Edit::words(), &help)
            })?),
            _ if head.is_effect() => {
                let help = "match the load or cross-lane operation that takes it, or write a `chain` rule";
                return Err(self.error(left, "states and tokens cannot be made equal", help));
            }
            "rule" => Action::Equal(self.term(result, Side::Result)?),
            _ if result.word().is_some() => {
                return Err(self.error(result, "a step ends in an operation", "use `rule`"));
            }
            _ => Action::Step(self.term(result, Side::Result)?),
        };
        let conditions = rest.iter().skip(1).map(|condition| self.condition(condition)).collect::<Result<_>>()?;
        let rule = Rule {
            name: name.into(),
            group: group.into(),
            span: self.file.span(form.text),
            comment: self.file.comment_before(form.text),
            is_built_in: false,
            is_trusted: false,
            reach: None,
            variables: self.variables,
            pattern,
            action,
            conditions,
        };
        sorts::check(&rule).map(|()| rule).map_err(|mistake| {
            let places = form.words().into_iter().skip(2).filter(|word| *word == mistake.word);
            self.file.error(places.take(mistake.occurrence).last().unwrap_or(form.text), mistake.message, LANGUAGE)
        })
    }

    fn condition(&mut self, sexp: &Sexp) -> Result<Condition> {
        let Some((name, args)) = sexp.items.split_first() else {
            if sexp.text.starts_with('?') {
                return Ok(Condition::Holds(self.term(sexp, Side::Result)?));
            }
            return Err(self.error(sexp, "a condition is a list", "write one such as `(constant ?x)`"));
        };
        if name.text == "type" {
            let [variable, ty] = args else {
                return Err(self.error(name, "`type` takes a variable and a type", "write `(type ?x i32)`"));
            };
            let help = "give `i1` to `i128`, `f16`, `bf16`, `f32` or `f64`";
            let ty = number_type(ty.text).ok_or_else(|| self.unknown(ty, "no type of number", [], help))?;
            return Ok(Condition::Type(self.variable(variable, Side::Result)?, ty));
        }
        let Some(question) = Question::from_word(name.text) else {
            if Head::from_name(name.text).is_none() {
                let known = Question::words().chain(["type"]).chain(Head::names());
                return Err(self.unknown(
                    name,
                    "no question or operation",
                    known,
                    "`warpsat rules list` shows the questions",
                ));
            }
            return Ok(Condition::Holds(self.term(sexp, Side::Result)?));
        };
        let arity = question.parameters().split(' ').count();
        if args.len() != arity {
            let message = format!("`{}` takes {arity} variable{}", name.text, if arity == 1 { "" } else { "s" });
            return Err(self.error(name, message, format!("write `({} {})`", name.text, question.parameters())));
        }
        let args = args.iter().map(|arg| self.variable(arg, Side::Result));
        Ok(Condition::Question(question, args.collect::<Result<_>>()?))
    }

    fn variable(&mut self, sexp: &Sexp, side: Side) -> Result<Variable> {
        let name = sexp.text;
        if !name.starts_with('?') {
            return Err(self.unknown(sexp, "not a variable", [], "name a part of the pattern with `(as ?name ...)`"));
        }
        match self.variables.iter().position(|known| known == name) {
            Some(variable) => Ok(variable),
            None if side == Side::Result => {
                let help = format!("the pattern has {}", self.variables.join(", "));
                Err(self.unknown(sexp, "not in the pattern", self.variables.iter().map(String::as_str), &help))
            }
            None if self.variables.len() == MAX_VARIABLES => Err(self.error(
                sexp,
                format!("more than {} variables", MAX_VARIABLES - 1),
                "write `_` for those that are not used again",
            )),
            None => {
                self.variables.push(name.into());
                Ok(self.variables.len() - 1)
            }
        }
    }

    fn term(&mut self, sexp: &Sexp, side: Side) -> Result<Term> {
        let Some(atom) = sexp.word() else { return self.list(sexp, side) };
        let integer =
            atom.parse().ok().or_else(|| Some(u64::from_str_radix(atom.strip_prefix("0x")?, 16).ok()? as i64));
        let number = integer.map(Term::Int).or_else(|| atom.parse().map(Term::Float).ok());
        let leaf = Ordering::from_word(atom).map(Kind::Ordering).or(Scope::from_word(atom).map(Kind::Scope));
        match atom {
            "_" if side == Side::Pattern => Ok(Term::Any),
            _ if atom.starts_with('?') => Ok(Term::Variable(self.variable(sexp, side)?)),
            _ => number.or(leaf.filter(|_| side == Side::Pattern).map(Term::Leaf)).ok_or_else(|| {
                let leaves = Ordering::words().chain(Scope::words()).filter(|_| side == Side::Pattern);
                self.unknown(sexp, "not a variable or a number", leaves, "a variable starts with `?`")
            }),
        }
    }

    fn list(&mut self, sexp: &Sexp, side: Side) -> Result<Term> {
        let (name, mut args) =
            sexp.items.split_first().ok_or_else(|| self.error(sexp, "this list is empty", LANGUAGE))?;
        match (name.text, args, side) {
            ("as", [variable, pattern], Side::Pattern) => {
                return Ok(Term::Named(self.variable(variable, side)?, Box::new(self.term(pattern, side)?)));
            }
            ("phi", [join, term], Side::Result) => {
                return Ok(Term::PerEdge(self.variable(join, side)?, Box::new(self.term(term, side)?)));
            }
            ("incoming", [variable], Side::Result) => return Ok(Term::Incoming(self.variable(variable, side)?)),
            ("width", [variable], Side::Result) => return Ok(Term::Width(self.variable(variable, side)?)),
            _ => {}
        }
        let head =
            Head::from_name(name.text).ok_or_else(|| self.unknown(name, "no operation", Head::names(), LANGUAGE))?;
        let (name, at) = (head.name(), name);
        let mut flags = Flags::empty();
        while let Some(flag) = args.first().and_then(|arg| arg.text.strip_prefix(':')) {
            let known = Flags::from_word(flag).filter(|&flag| Flags::FAST.contains(flag));
            let help = "integer flags are not part of a node, and `(type ?x i32)` is a condition";
            flags |= known.ok_or_else(|| self.unknown(&args[0], "not a fast-math flag", [], help))?;
            args = &args[1..];
        }
        if !flags.is_empty()
            && !matches!(head, Head::Math(op) if Flags::meaningful(Op::Math(op), Type::F32).contains(flags))
        {
            return Err(self.error(at, format!("`{name}` takes no fast-math flags"), "remove them"));
        }
        let open = side == Side::Pattern && args.last().is_some_and(|last| last.text == "..");
        let args = &args[..args.len() - usize::from(open)];
        if let Some(arity) = head.arity().filter(|&arity| args.len() > arity || !open && args.len() < arity) {
            let help = "in a pattern, `_` stands for any one and `..` for the rest; a cast names no type";
            return Err(self.error(
                at,
                format!("`{name}` takes {arity} operand{}", if arity == 1 { "" } else { "s" }),
                help,
            ));
        }
        Ok(Term::Node { head, flags, args: args.iter().map(|arg| self.term(arg, side)).collect::<Result<_>>()?, open })
    }
}

#[cfg(test)]
mod tests {
    use crate::Rules;

    /// In each text, `^` comes before the place of the mistake.
    #[test]
    fn mistakes_are_reported_at_their_word() {
        for (text, message) in [
            ("(rule a (add ?x (^add ?x)) => ?x)", "`add` takes 2 operands"),
            ("(rule a (add ?value 0) => ^?valeu)", "`?valeu` is not in the pattern (did you mean `?value`?)"),
            ("(rule a (^plus ?x 0) => ?x)", "`plus` is no operation (docs/rules.md"),
            ("(rule a (^laod ?m ?p) => 0)", "`laod` is no operation (did you mean `load`?)"),
            ("(rule a (load _ ?p) => 0\n if (^never_writen ?p))", "did you mean `never-written`?"),
            ("(rule a (load (fence _ _ ^aquire ..) _) => 0)", "did you mean `acquire`?"),
            ("(chain a (fence ..) => ^remov)", "`remov` is no edit (did you mean `remove`?)"),
            ("(^rul a (add ?x 0) => ?x)", "did you mean `rule`?"),
            ("(rule a (add ?x 0) ^-> ?x)", "did you mean `=>`?"),
            ("(rule a (add ?x 0) => ?x ^(constant ?x))", "is where `if` belongs"),
            ("(rule a (add ?x 0) => ?x if (type ?x ^int))", "`int` is no type of number"),
            ("(rule a (add ^:nsw ?x 0) => ?x)", "`:nsw` is not a fast-math flag"),
            ("(rule a (add ?x 0)\n  => ?x if (^constant))", "`constant` takes 1 variable (write `(constant ?x)`)"),
            ("(rule a ^(arm ?t) => ?t)", "states and tokens cannot be made equal"),
            ("(rule a (add ?x 0) => ?x)^)", "this `)` closes nothing"),
            ("(rule a (add ?x 0)) ^=> ?x)", "this word is outside all rules"),
            ("^(rule a (add ?x 0) => ?x\n(rule b (sub ?x 0) => ?x))", "this `(` is never closed"),
            ("(rule a (^add ?x 0 0 ..) => ?x)", "`add` takes 2 operands"),
            ("(rule a (^add :nnan ?x 0) => ?x)", "`add` takes no fast-math flags"),
            ("(rule ^\"a (add ?x 0) => ?x)", "rules have no quoted text"),
            ("(step a (add ?x 0) => ^?x)", "a step ends in an operation"),
            ("(rule a (load ?m ?p)\n => (load ^?p ?m))", "`?p` is a value, where a memory state belongs"),
            ("(rule a (load ?m _) => ^?m)", "`?m` is a memory state, where a value belongs"),
            ("(rule a (add (^start) ?x) => ?x)", "`start` is a memory state, where a value belongs"),
            ("(rule a (funo (^fmul :nnan _ _) 0.0) => 0)", "only the pattern's outermost node can have"),
            ("(rule a (ptradd ?p ?i) => (ptradd (^ptradd ?p 0) ?i))", "`ptradd` gives no type to a number"),
            ("(rule a (add ?x 0) => (^incoming ?x))", "`incoming` belongs inside `(phi ?join ...)`"),
            ("(chain a (fence _ ^release ..) => remove)", "`release` is an ordering, where a scope belongs"),
            ("(chain a (atomic ..) => ^merge)", "this edit of an atomic needs the condition `(accumulates ?self)`"),
            ("(chain a (fence ..) => ^sink)", "this edit applies to `store`, not to `fence`"),
            ("(chain a (fence ..) => remove if (overwritten ^?self))", "where a store or an atomic belongs"),
            ("(rule a (add ?x 0) => ?x)\n^(rule a (sub ?x 0) => ?x)", "another rule is named `a`"),
            ("^(warpsat-rules 2)", "this version of the rule language is unknown"),
            (&format!("^{}", "(".repeat(1_000_000)), "the rule is nested more than 16 deep"),
            (&format!("^(rule a (phi {}) => 0)", "_ ".repeat(300)), "the rule has more than 256 words"),
        ] {
            let text = format!("; a comment (\n{text}");
            let error = super::rules("test", &text.replace('^', "")).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
            assert_eq!(Some(error.span.start as usize), text.find('^'), "{error}");
        }
    }

    #[test]
    fn layout_does_not_matter() {
        let text = "; c\n(warpsat-rules 1)\n(rule a (add ?x 0)\n=> ?x)\n  (rule b\n(sub ?x 0) => ?x) ; )\n";
        let read = |text: &str| super::rules("test", text).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>();
        for (plain, other) in [
            ("\n", "\r\n"),
            ("\n", "\r"),
            (" ", "\t"),
            (" ", "\u{a0}"),
            ("; c", "\u{feff}; c"),
            ("(", "( "),
            (")\n", ")"),
            ("(warpsat-rules 1)", ""),
        ] {
            assert_eq!(read(&text.replace("; )", "").replace(plain, other)), read(text));
        }
        assert_eq!(read(text), ["(rule a (add ?x 0) => ?x)", "(rule b (sub ?x 0) => ?x)"]);
    }

    #[test]
    fn a_printed_rule_reads_back_as_itself() {
        for rule in Rules::library() {
            let again = super::rules("test", &rule.to_string()).unwrap().remove(0);
            let parts = |rule: &crate::Rule| format!("{:?}", (&rule.pattern, &rule.action, &rule.conditions));
            assert_eq!(parts(&again), parts(rule));
        }
    }
}
