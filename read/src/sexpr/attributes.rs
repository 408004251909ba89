//! LLVM's attributes, written as options.

use super::Parser;
use super::syntax::{Kind, List, Node};
use crate::Result;
use warpsat_ir::{Attribute, Attributes, Text};

/// Whether the text stays inside the parentheses that LLVM IR puts around it.
fn is_contained(text: &str) -> bool {
    let (mut depth, mut in_string) = (0u32, false);
    for character in text.chars() {
        match character {
            '"' => in_string = !in_string,
            '(' | ')' if in_string => return false,
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if character.is_ascii_alphanumeric() || " ,:_-|".contains(character) => {}
            _ => return false,
        }
    }
    depth == 0 && !in_string
}

impl<'a> Parser<'a> {
    /// Takes all the options that are left, which must be attributes.
    pub(super) fn attributes(&mut self, list: &mut List<'a>) -> Result<Attributes> {
        let is_attribute =
            |(word, _): &mut (&str, Node)| Attribute::is_word(word) || matches!(*word, "attribute" | "llvm");
        let options: Vec<_> = list.options.extract_if(.., is_attribute).collect();
        self.finish(list)?;
        options.into_iter().map(|(word, node)| self.attribute(word, node)).collect::<Result<_>>().map(Attributes)
    }

    fn attribute(&mut self, word: &str, node: Node) -> Result<Attribute> {
        let option = self.plain_list(node)?;
        let (word, argument) = match word {
            "attribute" => {
                let ([key], value) = option.optional("\"KEY\" [\"VALUE\"]")?;
                return Ok(Attribute::Quoted(self.string(key)?, value.map(|value| self.string(value)).transpose()?));
            }
            _ if Attribute::takes_type(word) => {
                return Ok(Attribute::Typed(word.into(), self.ty(option.exactly::<1>("TYPE")?[0])?));
            }
            "align" => {
                let align = self.alignment(option.exactly::<1>("BYTES")?[0])?;
                return Ok(Attribute::Word(word.into(), Some(align.bytes().to_string().into())));
            }
            "llvm" => {
                let ([word], argument) = option.optional("WORD [ARGUMENT]")?;
                (self.llvm_word(word)?, argument)
            }
            _ => (word.into(), option.optional::<0>("[ARGUMENT]")?.1),
        };
        Ok(Attribute::Word(word, argument.map(|argument| self.attribute_argument(argument)).transpose()?))
    }

    fn attribute_argument(&mut self, node: Node) -> Result<Text> {
        let text = if self.tokens.kind_at(node) == Kind::String { self.string(node)? } else { self.llvm_word(node)? };
        if is_contained(&text) {
            Ok(text)
        } else {
            Err(self.expected(node, "an attribute's argument, as LLVM IR writes it"))
        }
    }

    /// Takes `(:result ...)`.
    pub(super) fn result_attributes(&mut self, list: &mut List<'a>) -> Result<Attributes> {
        let Some(mut option) = self.option(list, "result") else { return Ok(Attributes::default()) };
        option.exactly::<0>("ATTRIBUTES")?;
        self.attributes(&mut option)
    }

    /// Those of a function or a call. Code that we cannot see into is convergent unless it says otherwise.
    pub(super) fn code_attributes(&mut self, list: &mut List<'a>, presumed_convergent: bool) -> Result<Attributes> {
        let is_convergent = presumed_convergent && !self.flag(list, "not-convergent");
        let mut attributes = self.attributes(list)?;
        if is_convergent {
            attributes.set(Attribute::Word("convergent".into(), None));
        }
        Ok(attributes)
    }
}
