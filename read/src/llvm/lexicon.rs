//! The tokens of LLVM IR.

use crate::cursor::Lexicon;
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
// Comments, and the summary for link-time optimization, which LLVM computes anew from the changed code.
#[logos(skip(r"(;|\^[0-9]+ = )[^\r\n]*", allow_greedy = true))]
#[logos(subpattern letter = r"[-a-zA-Z$._0-9\u{c0}-\u{fefe}\u{ff00}-\u{10ffff}]")]
#[logos(subpattern name = r#"((?&letter)+|"[^"]*")"#)]
pub enum Kind {
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    #[regex(r"[-+](inf|[qs]?nan)")]
    Word,
    #[regex(r"[-+]?[0-9][0-9a-zA-Z.]*([eE][-+][0-9]+)?")]
    Number,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r#"c"[^"]*""#)]
    Bytes,
    /// A block's name, or a field's, with its colon.
    #[regex("(?&name):")]
    Label,
    #[regex("%(?&name)")]
    Local,
    #[regex("@(?&name)")]
    Global,
    #[regex(r"\$(?&name)")]
    Comdat,
    /// `!12`
    #[regex("![0-9]+")]
    Node,
    /// `!tbaa`, `!DILocation`
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    /// `#0`
    #[regex("#[0-9]+")]
    Group,
    #[regex("#dbg_[a-z_]+")]
    Record,
    #[regex(r"[,=*!|]|\.\.\.")]
    Punctuation,
    #[token("(")]
    OpenRound,
    #[token(")")]
    CloseRound,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("{")]
    OpenCurly,
    #[token("}")]
    CloseCurly,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    End,
}

impl Lexicon for Kind {
    const END: Self = Self::End;
    const HELP: &str = "the input must be LLVM IR as `clang -S -emit-llvm` writes it, from clang 15 to 22";

    fn closer(self) -> Option<Self> {
        match self {
            Self::OpenRound => Some(Self::CloseRound),
            Self::OpenSquare => Some(Self::CloseSquare),
            Self::OpenCurly => Some(Self::CloseCurly),
            Self::OpenAngle => Some(Self::CloseAngle),
            _ => None,
        }
    }

    fn closes(self) -> bool {
        matches!(self, Self::CloseRound | Self::CloseSquare | Self::CloseCurly | Self::CloseAngle)
    }
}
