//! The tokens of PTX.

use crate::cursor::Lexicon;
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
// NVRTC ends its text with a zero byte.
#[logos(skip r"[ \t\r\n\x0b\x0c\x00\u{feff}]+")]
// Comments, the preprocessor's line markers, and the debug lines of old compilers.
#[logos(skip(r"(//|#|@@DWARF)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    #[regex(r"[a-zA-Z_$%][a-zA-Z0-9_$]*")]
    Word,
    /// A directive, a modifier or a vector's component, with its dot.
    #[regex(r"\.[a-zA-Z0-9_$]+(::[a-zA-Z0-9_]+)*")]
    Directive,
    #[regex(r"0[xXfFdDbB][0-9a-fA-F]+U?")]
    #[regex(r"[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?U?")]
    Number,
    #[regex(r#""[^"\r\n]*""#)]
    String,
    #[regex(r"[-+*/&|^~!?:;,=<>@]")]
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
    End,
}

impl Lexicon for Kind {
    const END: Self = Self::End;
    const HELP: &str = "the input must be PTX that `ptxas` accepts";

    fn closer(self) -> Option<Self> {
        match self {
            Self::OpenRound => Some(Self::CloseRound),
            Self::OpenSquare => Some(Self::CloseSquare),
            Self::OpenCurly => Some(Self::CloseCurly),
            _ => None,
        }
    }

    fn closes(self) -> bool {
        matches!(self, Self::CloseRound | Self::CloseSquare | Self::CloseCurly)
    }
}
