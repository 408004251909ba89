//! A rule with one of its demands left out.

use super::print::leaf_word;
use super::{Rule, Term};
use warpsat_ir::Named;

impl Rule {
    /// The rule without each of its conditions, and without each flag, scope and ordering that its pattern asks for.
    /// Each comes with the text of what is left out.
    pub fn weakenings(&self) -> Vec<(String, Self)> {
        let without = |(index, condition)| {
            let mut weaker = self.clone();
            weaker.conditions.remove(index);
            (self.condition_text(condition), weaker)
        };
        let patterns =
            looser(&self.pattern).into_iter().map(|(text, pattern)| (text, Self { pattern, ..self.clone() }));
        self.conditions.iter().enumerate().map(without).chain(patterns).collect()
    }
}

fn looser(pattern: &Term) -> Vec<(String, Term)> {
    match pattern {
        Term::Leaf(kind) => vec![(format!("`{}`", leaf_word(*kind)), Term::Any)],
        Term::Named(variable, inner) => {
            looser(inner).into_iter().map(|(text, inner)| (text, Term::Named(*variable, Box::new(inner)))).collect()
        }
        &Term::Node { head, flags, ref args, open } => {
            let node = |flags, args| Term::Node { head, flags, args, open };
            let mut all = Vec::from_iter(
                flags.iter().map(|flag| (format!("`:{}`", flag.word()), node(flags - flag, args.clone()))),
            );
            for (index, arg) in args.iter().enumerate() {
                let with = |arg| node(flags, [&args[..index], &[arg], &args[index + 1..]].concat());
                all.extend(looser(arg).into_iter().map(|(text, arg)| (text, with(arg))));
            }
            all
        }
        _ => Vec::new(),
    }
}
