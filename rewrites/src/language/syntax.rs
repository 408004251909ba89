//! The lists of a rule file. Each word stays a slice of the text, and so knows its place.

use warpsat_ir::{Diagnostic, Span};

/// Reading, matching and building all recurse, over a rule's depth and over its length.
const MAX_DEPTH: usize = 16;
const MAX_WORDS: usize = 256;
const KEYWORDS: [&str; 3] = ["rule", "step", "chain"];

/// A word, or a list with its parentheses.
pub(super) struct Sexp<'a> {
    pub text: &'a str,
    pub items: Vec<Sexp<'a>>,
}

impl<'a> Sexp<'a> {
    pub fn word(&self) -> Option<&'a str> {
        Some(self.text).filter(|text| !text.starts_with('('))
    }

    /// All words, in the order of the text.
    pub fn words(&self) -> Vec<&'a str> {
        self.word().into_iter().chain(self.items.iter().flat_map(Self::words)).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct File<'a>(pub &'a str);

impl<'a> File<'a> {
    /// Where a slice of the text lies.
    pub fn span(self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.0.as_ptr().addr();
        Span { start: start as u32, end: (start + part.len()) as u32 }
    }

    pub fn error(self, at: &str, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(at), message, help)
    }

    fn tokens(self) -> impl Iterator<Item = &'a str> {
        let code = self.0.split(['\n', '\r']).filter_map(|line| line.split(';').next());
        let pieces = code.flat_map(|code| code.split(|c: char| c.is_whitespace() || c == '\u{feff}'));
        let parts = pieces.flat_map(|piece| piece.split_inclusive(['(', ')']));
        let tokens = parts.flat_map(|part| {
            let (word, parenthesis) = part.split_at(part.len() - usize::from(part.ends_with(['(', ')'])));
            [word, parenthesis]
        });
        tokens.filter(|token| !token.is_empty())
    }

    /// The lists of the top level.
    pub fn forms(self) -> Result<Vec<Sexp<'a>>, Diagnostic> {
        let (mut forms, mut open, mut words) = (Vec::new(), Vec::<Sexp>::new(), 0);
        let mut tokens = self.tokens().peekable();
        while let Some(token) = tokens.next() {
            let first = open.first().map_or(token, |form| form.text);
            let done = match token {
                // So a missing `)` is reported where it is missing.
                "(" if !open.is_empty() && tokens.peek().is_some_and(|next| KEYWORDS.contains(next)) => break,
                "(" if open.len() == MAX_DEPTH => {
                    return Err(self.error(
                        first,
                        format!("the rule is nested more than {MAX_DEPTH} deep"),
                        "split it",
                    ));
                }
                "(" => {
                    words *= usize::from(!open.is_empty());
                    open.push(Sexp { text: token, items: Vec::new() });
                    continue;
                }
                ")" => {
                    let list = open.pop().ok_or_else(|| self.error(token, "this `)` closes nothing", "remove it"))?;
                    Sexp { text: &self.0[self.span(list.text).start as usize..self.span(token).end as usize], ..list }
                }
                _ if open.is_empty() => {
                    let help = "see whether a `)` before it has come too early; a comment starts with `;`";
                    return Err(self.error(token, "this word is outside all rules", help));
                }
                _ if token.contains('"') => {
                    return Err(self.error(token, "rules have no quoted text", "remove the `\"`"));
                }
                _ if words == MAX_WORDS => {
                    return Err(self.error(first, format!("the rule has more than {MAX_WORDS} words"), "split it"));
                }
                _ => {
                    words += 1;
                    Sexp { text: token, items: Vec::new() }
                }
            };
            open.last_mut().map_or(&mut forms, |outer| &mut outer.items).push(done);
        }
        match open.first() {
            Some(form) => Err(self.error(form.text, "this `(` is never closed", "end the rule with one more `)`")),
            None => Ok(forms),
        }
    }

    /// The lines of comment that come directly before a form.
    pub fn comment_before(self, form: &str) -> String {
        let before = self.0[..self.span(form).start as usize].trim_end_matches([' ', '\t']);
        let lines =
            before.lines().rev().map_while(|line| line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix(';'));
        let mut lines: Vec<&str> = lines.map(str::trim).collect();
        lines.reverse();
        lines.join(" ")
    }
}

/// Advice that names the known word which is nearest to a wrong one, or else `otherwise`.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    let (length, lowered) = (word.chars().count(), word.to_lowercase().replace('_', "-"));
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&lowered, &name.replace('_', "-")), name));
    match distances.min_by_key(|entry| entry.0) {
        Some((distance, name)) if distance <= length.div_ceil(3) => format!("did you mean `{name}`?"),
        _ => otherwise.into(),
    }
}
