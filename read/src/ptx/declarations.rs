//! The syntax of declarations, which is the same for variables, registers and parameters.

use super::Tokens;
use super::lexicon::Kind;
use super::syntax::{Format, Run, lanes};
use crate::{Result, limits, numbers};
use smallvec::SmallVec;
use warpsat_ir::{Align, Diagnostic, Linkage, Span};

/// The directives that start a declaration, after its linkage.
pub const STATE_SPACES: [&str; 7] = [".reg", ".param", ".local", ".shared", ".global", ".const", ".tex"];

/// One of the names that a declaration introduces.
#[derive(Clone)]
pub struct Declared<'a> {
    pub name: &'a str,
    pub span: Span,
    /// One of [`STATE_SPACES`].
    pub state: &'a str,
    /// `None` for textures, surfaces and samplers.
    pub format: Option<Format>,
    pub lanes: u32,
    align: Option<Align>,
    /// For `.ptr`: the state space that it names, and the alignment.
    pub pointee: Option<(&'a str, Option<Align>)>,
    /// The count in `%r<8>`.
    pub range: Option<u64>,
    /// `None` stands for `[]`.
    pub dimensions: SmallVec<[Option<u64>; 1]>,
    pub initializer: Option<Run>,
    /// Whether it has anything else, such as `.attribute(.managed)`.
    pub is_unusual: bool,
}

impl Declared<'_> {
    pub fn is_scalar(&self) -> bool {
        self.lanes == 1 && self.dimensions.is_empty()
    }

    /// `None` if a dimension is missing.
    pub fn elements(&self) -> Option<u64> {
        self.dimensions.iter().try_fold(self.lanes.into(), |count: u64, &length| Some(count.saturating_mul(length?)))
    }

    pub fn size(&self) -> Option<u64> {
        Some(self.elements()?.saturating_mul((self.format?.bits / 8).into()))
    }

    pub fn align(&self) -> Align {
        self.align.or_else(|| Align::new((self.format?.bits / 8 * self.lanes).into())).unwrap_or_default()
    }
}

impl<'a> Tokens<'a> {
    /// Takes `.visible` and its kin. `None` stands for `.extern`.
    pub fn linkage(&mut self) -> Option<Linkage> {
        let words = [
            (".extern", None),
            (".visible", Some(Linkage::External)),
            (".weak", Some(Linkage::Weak)),
            (".common", Some(Linkage::Common)),
        ];
        self.eat_with(|text| words.iter().find(|word| word.0 == text)).map_or(Some(Linkage::Internal), |word| word.1)
    }

    /// A whole statement that starts with a state space.
    pub fn declaration(&mut self) -> Result<Vec<Declared<'a>>> {
        let common = self.specifiers()?;
        let mut names = vec![self.declarator(common.clone())?];
        while self.eat(",") {
            names.push(self.declarator(common.clone())?);
        }
        self.expect(";").map(|()| names)
    }

    /// The declarations between round brackets.
    pub fn parameters(&mut self) -> Result<Vec<Declared<'a>>> {
        let mut params = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                if !params.is_empty() {
                    self.expect(",")?;
                }
                let specifiers = self.specifiers()?;
                params.push(self.declarator(specifiers)?);
            }
        }
        Ok(params)
    }

    fn specifiers(&mut self) -> Result<Declared<'a>> {
        let mut declared = Declared {
            name: "",
            span: self.span(),
            state: self.expect_kind(Kind::Directive, "a state space, such as `.param`")?,
            format: None,
            lanes: 1,
            align: None,
            pointee: None,
            range: None,
            dimensions: SmallVec::new(),
            initializer: None,
            is_unusual: false,
        };
        while self.kind() == Kind::Directive {
            match (self.take(), &mut declared.pointee) {
                (".align", pointee) => {
                    let bytes = self.integer(self.position..self.position + 1).unwrap_or(0).to_string();
                    let align = self.expect_with(numbers::AN_ALIGNMENT, |_| numbers::alignment(&bytes))?;
                    *pointee.as_mut().map_or(&mut declared.align, |pointee| &mut pointee.1) = Some(align);
                }
                (".ptr", pointee) => *pointee = Some(("", None)),
                (state, Some(pointee)) if STATE_SPACES.contains(&state) => pointee.0 = state,
                (word, _) if let Some(format) = Format::parse(word) => declared.format = Some(format),
                (word, _) if let Some(lanes) = lanes(word) => declared.lanes = lanes,
                _ => {
                    declared.is_unusual = true;
                    if self.kind() == Kind::OpenRound {
                        self.skip();
                    }
                }
            }
        }
        Ok(declared)
    }

    fn declarator(&mut self, mut declared: Declared<'a>) -> Result<Declared<'a>> {
        declared.span = self.span();
        declared.name = self.expect_kind(Kind::Word, "a name")?;
        if self.eat("<") {
            declared.range = Some(self.number("a number of registers")?);
            self.expect(">")?;
        }
        while self.kind() == Kind::OpenSquare {
            let inside = self.inside(self.position);
            let length = self.integer(inside.clone()).and_then(|length| length.try_into().ok());
            declared.is_unusual |= length.is_none() && !inside.is_empty();
            declared.dimensions.push(length);
            self.skip();
        }
        if declared.size() > Some(limits::TYPE_BYTES) {
            let message = format!("this is larger than the limit of 2^{} bytes", limits::TYPE_BYTES.ilog2());
            return Err(Diagnostic::new(declared.span, message, "make it smaller"));
        }
        if self.eat("=") {
            let start = self.position;
            while !matches!(self.text(), "," | ";" | ")" | "}" | "") {
                self.skip();
            }
            declared.initializer = Some(start..self.position);
        }
        Ok(declared)
    }
}
