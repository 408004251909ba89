//! The tokens of an input, with their brackets already paired.
//!
//! Pairing them first reports a truncated file where its last bracket opens, bounds the depth of every recursion over
//! brackets, and lets a parser step over a bracketed group at once.

use crate::{Result, limits};
use logos::Logos;
use std::borrow::Cow;
use warpsat_ir::{Diagnostic, Span};

/// A name without its sigil and quotes.
pub type Name<'a> = Cow<'a, str>;

pub trait Lexicon: for<'a> Logos<'a, Source = str, Extras = (), Error = ()> + Copy + PartialEq {
    /// The kind of the token that follows the last.
    const END: Self;
    /// What to do about a syntax error.
    const HELP: &str;

    /// The closing bracket, if this is an opening one.
    fn closer(self) -> Option<Self>;
    fn closes(self) -> bool;
}

#[derive(Clone, Copy)]
struct Token<K> {
    kind: K,
    span: Span,
    /// The position of the closing bracket for an opening one, else its own.
    last: u32,
}

pub struct Cursor<'a, K> {
    source: &'a str,
    tokens: Vec<Token<K>>,
    pub position: usize,
}

impl<'a, K: Lexicon> Cursor<'a, K> {
    pub fn new(source: &'a str) -> Result<Self> {
        limits::check_size(source.len())?;
        let mut tokens: Vec<Token<K>> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for (kind, range) in K::lexer(source).spanned() {
            let span = Span { start: range.start as u32, end: range.end as u32 };
            let Ok(kind) = kind else { return Err(stray::<K>(source, range.start)) };
            if kind.closer().is_some() {
                open.push(tokens.len());
                if open.len() > limits::NESTING as usize {
                    return Err(too_deep(span));
                }
            } else if kind.closes() {
                match open.pop() {
                    Some(opener) if tokens[opener].kind.closer() == Some(kind) => {
                        tokens[opener].last = tokens.len() as u32;
                    }
                    opener => {
                        let span = opener.map_or(span, |opener| tokens[opener].span);
                        return Err(Diagnostic::new(span, "this bracket has no partner", K::HELP));
                    }
                }
            }
            tokens.push(Token { kind, span, last: tokens.len() as u32 });
        }
        if let Some(&opener) = open.last() {
            return Err(Diagnostic::new(
                tokens[opener].span,
                "the input ends before this bracket is closed",
                CUT_SHORT,
            ));
        }
        let Some(&Token { span, .. }) = tokens.last() else {
            let help = "check that the compiler wrote the file: `clang -S -emit-llvm` writes LLVM IR";
            return Err(Diagnostic::new(Span::default(), "the input is empty", help));
        };
        tokens.push(Token { kind: K::END, span, last: tokens.len() as u32 });
        Ok(Self { source, tokens, position: 0 })
    }

    pub fn source(&self) -> &'a str {
        self.source
    }

    fn token(&self, position: usize) -> &Token<K> {
        &self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub fn kind_at(&self, position: usize) -> K {
        self.token(position).kind
    }

    pub fn span_at(&self, position: usize) -> Span {
        self.token(position).span
    }

    pub fn text_at(&self, position: usize) -> &'a str {
        let Token { kind, span, .. } = *self.token(position);
        if kind == K::END { "" } else { &self.source[span.start as usize..span.end as usize] }
    }

    /// The position after this token, or after the group that it opens.
    pub fn after(&self, position: usize) -> usize {
        self.token(position).last as usize + 1
    }

    pub fn kind(&self) -> K {
        self.kind_at(self.position)
    }

    pub fn span(&self) -> Span {
        self.span_at(self.position)
    }

    pub fn text(&self) -> &'a str {
        self.text_at(self.position)
    }

    /// From the token at `start` to the last one taken.
    pub fn span_from(&self, start: usize) -> Span {
        Span { start: self.span_at(start).start, end: self.span_at(self.position.max(start + 1) - 1).end }
    }

    pub fn take(&mut self) -> &'a str {
        self.position += 1;
        self.text_at(self.position - 1)
    }

    /// Steps over one token or group.
    pub fn skip(&mut self) {
        self.position = self.after(self.position);
    }

    /// Takes the next token if it is this word or punctuation.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text() == text;
        self.position += usize::from(found);
        found
    }

    /// Takes the next token if `read` makes something of its text.
    pub fn eat_with<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.text()).inspect(|_| self.position += 1)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: K, what: &str) -> Result<&'a str> {
        if self.kind() == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    pub fn expect_with<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.eat_with(read).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        self.expect_with(what, |text| text.parse().ok())
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        if self.kind() == K::END {
            return Diagnostic::new(self.span(), format!("the input ends where {what} should follow"), CUT_SHORT);
        }
        Diagnostic::new(self.span(), format!("expected {what}, found {}", quoted(self.text())), K::HELP)
    }

    /// The bytes of a string token, or of a name after its sigil. The escapes are `\\` and `\` with two hex digits.
    pub fn bytes_at(&self, position: usize) -> Cow<'a, [u8]> {
        let text = self.text_at(position);
        let bytes = match text.split_once('"') {
            Some((_, rest)) => rest.rsplit_once('"').map_or(rest, |split| split.0).as_bytes(),
            None => text.trim_end_matches(':').as_bytes().split_at(usize::from(text.starts_with(SIGILS))).1,
        };
        if !bytes.contains(&b'\\') {
            return bytes.into();
        }
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        let (mut rest, mut plain) = (bytes, Vec::with_capacity(bytes.len()));
        while let [first, tail @ ..] = rest {
            let (byte, length) = match (first, tail) {
                (b'\\', [b'\\', ..]) => (b'\\', 2),
                (b'\\', [high, low, ..]) => {
                    digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
                }
                _ => (*first, 1),
            };
            plain.push(byte);
            rest = &rest[length..];
        }
        plain.into()
    }

    /// The same as [`Self::bytes_at`], as text.
    pub fn name_at(&self, position: usize) -> Result<Name<'a>> {
        let text = match self.bytes_at(position) {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        text.ok_or_else(|| Diagnostic::new(self.span_at(position), "these escapes are not UTF-8", "write it in UTF-8"))
    }

    /// Takes a name or a string of this kind.
    pub fn name(&mut self, kind: K, what: &str) -> Result<Name<'a>> {
        self.expect_kind(kind, what)?;
        self.name_at(self.position - 1)
    }

    /// Whether anything stands between this token and the one before.
    pub fn is_spaced(&self, position: usize) -> bool {
        position > 0 && self.span_at(position - 1).end < self.span_at(position).start
    }

    /// The text of these tokens on one line, without comments.
    pub fn line(&self, positions: std::ops::Range<usize>) -> String {
        let mut line = String::new();
        for position in positions {
            if !line.is_empty() && self.is_spaced(position) {
                line.push(' ');
            }
            line += self.text_at(position);
        }
        line
    }
}

const SIGILS: [char; 5] = ['%', '@', '$', '!', '^'];
const CUT_SHORT: &str = "add what is missing; if the file was cut short, write or copy it again";

fn stray<K: Lexicon>(source: &str, offset: usize) -> Diagnostic {
    let rest = source.get(offset..).unwrap_or_default();
    let character = rest.chars().next().unwrap_or_default();
    let span = Span { start: offset as u32, end: (offset + character.len_utf8()) as u32 };
    if rest.trim_start_matches(SIGILS).trim_start_matches('c').starts_with('"') {
        return Diagnostic::new(span, "the input ends before this string is closed", CUT_SHORT);
    }
    Diagnostic::new(span, format!("unexpected character `{}`", character.escape_debug()), K::HELP)
}

pub fn too_deep(span: Span) -> Diagnostic {
    let message = format!("nesting is deeper than the limit of {} levels", limits::NESTING);
    Diagnostic::new(span, message, "flatten the type or the expression")
}

/// The start of a piece of the input, for a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

pub fn defined_twice(span: Span, name: &str) -> Diagnostic {
    Diagnostic::new(span, format!("{} is defined twice", quoted(name)), "rename or remove one of the definitions")
}

pub fn undefined(span: Span, name: &str) -> Diagnostic {
    let help = "define it, correct the name, or check that the file is complete";
    Diagnostic::new(span, format!("{} is not defined", quoted(name)), help)
}
