//! Attributes of parameters, results, functions and calls.

use super::{Kind, Parser};
use crate::Result;
use crate::cursor::undefined;
use warpsat_ir::{Attribute, Attributes, Text};

impl Parser<'_> {
    pub(super) fn group_definition(&mut self) -> Result<()> {
        self.tokens.take();
        let at = self.tokens.position;
        self.tokens.expect_kind(Kind::Group, "a group's number, such as `#0`")?;
        self.tokens.expect("=")?;
        self.group(at)?;
        self.tokens.skip();
        Ok(())
    }

    /// The attributes of the group whose number stands at this position.
    pub(super) fn group(&mut self, at: usize) -> Result<&Attributes> {
        let number = self.tokens.text_at(at);
        if !self.groups.contains_key(number) {
            let position =
                *self.group_positions.get(number).ok_or_else(|| undefined(self.tokens.span_at(at), number))?;
            let attributes = self.at(position, |parser| {
                parser.tokens.expect("{")?;
                let mut attributes = Vec::new();
                while !parser.tokens.eat("}") {
                    attributes.push(parser.attribute()?);
                }
                Ok(Attributes(attributes))
            })?;
            self.groups.insert(number, attributes);
        }
        Ok(&self.groups[number])
    }

    fn at_attribute(&self) -> bool {
        self.tokens.kind() == Kind::String || self.tokens.kind() == Kind::Word && Attribute::is_word(self.tokens.text())
    }

    /// Those of a parameter, an argument or a result.
    pub(super) fn value_attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Vec::new();
        while self.at_attribute() {
            attributes.push(self.attribute()?);
        }
        Ok(Attributes(attributes))
    }

    /// Those of a function, a call or a variable, with their groups spelled out.
    pub(super) fn function_attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Vec::new();
        loop {
            if self.tokens.kind() == Kind::Group {
                attributes.extend_from_slice(&self.group(self.tokens.position)?.0);
                self.tokens.take();
            } else if self.at_attribute() && self.tokens.text() != "align" {
                attributes.push(self.attribute()?);
            } else {
                return Ok(Attributes(attributes));
            }
        }
    }

    fn attribute(&mut self) -> Result<Attribute> {
        if self.tokens.kind() == Kind::String {
            let key = self.string()?;
            return Ok(Attribute::Quoted(key, self.tokens.eat("=").then(|| self.string()).transpose()?));
        }
        let word = self.tokens.expect_kind(Kind::Word, "an attribute")?;
        let start = self.tokens.position;
        let argument: Option<Text> = if Attribute::takes_type(word) {
            self.tokens.expect("(")?;
            let ty = self.ty()?;
            self.tokens.expect(")")?;
            return Ok(Attribute::Typed(word.into(), ty));
        } else if self.tokens.kind() == Kind::OpenRound {
            self.tokens.skip();
            Some(self.tokens.line(start + 1..self.tokens.position - 1).into())
        } else if self.tokens.eat("=") || word == "align" {
            self.alignment()?;
            Some(self.tokens.text_at(self.tokens.position - 1).into())
        } else {
            None
        };
        Ok(Attribute::Word(word.into(), argument))
    }

    /// An optional calling convention. The C convention is `None`.
    pub(super) fn convention(&mut self) -> Result<Option<Text>> {
        let word = self.tokens.text();
        if self.tokens.eat("cc") {
            return Ok(Some(format!("cc{}", self.tokens.number::<u16>("a convention's number")?).into()));
        }
        let is_convention =
            word.ends_with("cc") || ["cc", "ptx_", "amdgpu_", "spir_"].iter().any(|p| word.starts_with(p));
        if self.tokens.kind() != Kind::Word || !is_convention {
            return Ok(None);
        }
        self.tokens.take();
        Ok((word != "ccc").then(|| word.into()))
    }
}
