//! Tokens and lists. A node, which is an atom or a list, is known by the position of its first token.

use super::Parser;
use crate::Result;
use crate::cursor::{Lexicon, Name, quoted};
use logos::Logos;
use warpsat_ir::{Diagnostic, Span, Text};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(subpattern name = r#"([^\x00-\x20\s();"]+|"[^"]*")"#)]
pub enum Kind {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#"[-+.:_a-zA-Z0-9][^\x00-\x20\s();"]*"#)]
    Word,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex("%(?&name)")]
    Local,
    #[regex("@(?&name)")]
    Global,
    #[regex(r"\$(?&name)")]
    TypeName,
    #[regex(r"\^(?&name)")]
    Label,
    End,
}

impl Lexicon for Kind {
    const END: Self = Self::End;
    const HELP: &str = "docs/kernel-format.md lists the forms of an s-expression kernel";

    fn closer(self) -> Option<Self> {
        (self == Self::Open).then_some(Self::Close)
    }

    fn closes(self) -> bool {
        self == Self::Close
    }
}

pub type Node = usize;

/// `(head items... options...)`, where an option is `:word` or `(:word items...)`. A word alone is a list of nothing.
#[derive(Clone)]
pub struct List<'a> {
    pub head: &'a str,
    pub items: Vec<Node>,
    /// Those that nothing has taken yet, each with its word.
    pub options: Vec<(&'a str, Node)>,
    pub span: Span,
}

impl List<'_> {
    pub fn misshapen(&self, shape: &str) -> Diagnostic {
        let message = format!("{} has too few or too many parts", quoted(self.head));
        Diagnostic::new(
            self.span,
            message,
            format!("write it as `({}{}{shape})`", self.head, if shape.is_empty() { "" } else { " " }),
        )
    }

    /// Exactly `N` items, which `shape` names for the message.
    pub fn exactly<const N: usize>(&self, shape: &str) -> Result<[Node; N]> {
        self.items[..].try_into().map_err(|_| self.misshapen(shape))
    }

    /// `N` items and the rest.
    pub fn leading<const N: usize>(&self, shape: &str) -> Result<([Node; N], Vec<Node>)> {
        let (first, rest) = self.items.split_first_chunk().ok_or_else(|| self.misshapen(shape))?;
        Ok((*first, rest.to_vec()))
    }

    /// `N` items and perhaps one more.
    pub fn optional<const N: usize>(&self, shape: &str) -> Result<([Node; N], Option<Node>)> {
        let (first, rest) = self.leading(shape)?;
        if rest.len() > 1 { Err(self.misshapen(shape)) } else { Ok((first, rest.first().copied())) }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn span(&self, node: Node) -> Span {
        Span { start: self.tokens.span_at(node).start, end: self.tokens.span_at(self.tokens.after(node) - 1).end }
    }

    pub(super) fn expected(&mut self, node: Node, what: &str) -> Diagnostic {
        self.tokens.position = node + usize::from(self.tokens.kind_at(node) == Kind::Open);
        self.tokens.expected(what)
    }

    /// The word itself, or the first token of a list.
    pub(super) fn head(&self, node: Node) -> &'a str {
        self.tokens.text_at(node + usize::from(self.tokens.kind_at(node) == Kind::Open))
    }

    /// The nodes from this position to the end of their list.
    pub(super) fn siblings(&self, first: Node) -> Vec<Node> {
        let nodes = std::iter::successors(Some(first), |&node| Some(self.tokens.after(node)));
        nodes.take_while(|&node| !matches!(self.tokens.kind_at(node), Kind::Close | Kind::End)).collect()
    }

    pub(super) fn list(&self, node: Node) -> List<'a> {
        let mut list = List { head: self.head(node), items: Vec::new(), options: Vec::new(), span: self.span(node) };
        if self.tokens.kind_at(node) == Kind::Open {
            for part in self.siblings(node + 1).into_iter().skip(1) {
                match self.head(part).strip_prefix(':') {
                    Some(word) => list.options.push((word, part)),
                    None => list.items.push(part),
                }
            }
        }
        list
    }

    /// A list with no options.
    pub(super) fn plain_list(&self, node: Node) -> Result<List<'a>> {
        let list = self.list(node);
        self.finish(&list).map(|()| list)
    }

    /// The nodes of a list that has no head.
    pub(super) fn children(&mut self, node: Node, what: &str) -> Result<Vec<Node>> {
        if self.tokens.kind_at(node) == Kind::Open {
            Ok(self.siblings(node + 1))
        } else {
            Err(self.expected(node, what))
        }
    }

    pub(super) fn atom<T>(&mut self, node: Node, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.tokens.position = node;
        self.tokens.expect_with(what, read)
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self, node: Node, what: &str) -> Result<T> {
        self.atom(node, what, |text| text.parse().ok())
    }

    /// A word that LLVM IR can take as it is.
    pub(super) fn llvm_word(&mut self, node: Node) -> Result<Text> {
        let is_word = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        self.atom(node, "a word of letters, digits and `_`", |text| Some(text).filter(is_word).map(Text::from))
    }

    pub(super) fn name(&mut self, node: Node, kind: Kind) -> Result<Name<'a>> {
        self.tokens.position = node;
        let what = match kind {
            Kind::Local => "a name that starts with `%`",
            Kind::Global => "a name that starts with `@`",
            Kind::TypeName => "a name that starts with `$`",
            Kind::Label => "a name that starts with `^`",
            _ => "a string",
        };
        self.tokens.name(kind, what)
    }

    pub(super) fn string(&mut self, node: Node) -> Result<Text> {
        Ok(self.name(node, Kind::String)?.into())
    }

    /// Takes the first `:word` that `read` makes something of.
    pub(super) fn flag_with<T>(&self, list: &mut List<'a>, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let words = list.options.iter().enumerate().filter(|(_, option)| self.tokens.kind_at(option.1) == Kind::Word);
        let (index, value) = words.filter_map(|(index, option)| Some((index, read(option.0)?))).next()?;
        list.options.remove(index);
        Some(value)
    }

    pub(super) fn flag(&self, list: &mut List<'a>, word: &str) -> bool {
        self.flag_with(list, |option| (option == word).then_some(())).is_some()
    }

    /// Takes `(:word ...)`.
    pub(super) fn option(&self, list: &mut List<'a>, word: &str) -> Option<List<'a>> {
        let index = list.options.iter().position(|option| option.0 == word)?;
        Some(self.list(list.options.remove(index).1))
    }

    /// Takes `(:word VALUE)`, and reads the value.
    pub(super) fn setting<T>(
        &mut self,
        list: &mut List<'a>,
        word: &str,
        read: impl FnOnce(&mut Self, Node) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(option) = self.option(list, word) else { return Ok(None) };
        self.finish(&option)?;
        read(self, option.exactly::<1>("VALUE")?[0]).map(Some)
    }

    /// Refuses the options that nothing has taken.
    pub(super) fn finish(&self, list: &List) -> Result<()> {
        let Some(&(_, node)) = list.options.first() else { return Ok(()) };
        let message =
            format!("{} does not apply to this {}, or is given twice", quoted(self.head(node)), quoted(list.head));
        Err(Diagnostic::new(self.span(node), message, format!("remove or correct it; {}", Kind::HELP)))
    }
}
