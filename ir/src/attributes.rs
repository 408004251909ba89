//! LLVM attributes and metadata attachments, kept as text so that they pass through.

use crate::{MetadataId, Text, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `noalias`, `align 4` or `memory(argmem: read)`: the word, and its argument's text without parentheses.
    Word(Text, Option<Text>),
    /// `byval(%T)` and the others that take a type.
    Typed(Text, Type),
    /// `"target-cpu"="sm_90"`, unquoted.
    Quoted(Text, Option<Text>),
}

impl Attribute {
    pub fn name(&self) -> &str {
        match self {
            Self::Word(name, _) | Self::Typed(name, _) | Self::Quoted(name, _) => name,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub Vec<Attribute>);

impl Attributes {
    fn find(&self, name: &str) -> Option<&Attribute> {
        self.0.iter().find(|attribute| attribute.name() == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Adds the attribute, in place of one of the same name.
    pub fn set(&mut self, attribute: Attribute) {
        match self.0.iter_mut().find(|old| old.name() == attribute.name()) {
            Some(old) => *old = attribute,
            None => self.0.push(attribute),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.find(name)? {
            Attribute::Word(_, text) | Attribute::Quoted(_, text) => text.as_deref(),
            Attribute::Typed(..) => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    pub fn ty(&self, name: &str) -> Option<Type> {
        match self.find(name)? {
            Attribute::Typed(_, ty) => Some(*ty),
            _ => None,
        }
    }
}

/// `!kind !node`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    pub kind: Text,
    pub node: MetadataId,
}

/// What a call instruction says beyond its callee and arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite {
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<Text>,
    pub convention: Option<Text>,
    pub attributes: Attributes,
    pub result: Attributes,
    /// By argument; those past its end have none.
    pub arguments: Vec<Attributes>,
    /// For a variadic callee, how many arguments are fixed.
    pub fixed: Option<u32>,
}

/// The parts of an instruction that the optimizer carries along.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    pub attachments: Vec<Attachment>,
    pub call: CallSite,
}

/// Attachments that stay true when their instruction moves.
const PORTABLE_ATTACHMENTS: &[&str] = &["tbaa", "srcloc", "nontemporal", "fpmath"];
/// Call attributes that say how to pass a value, where others promise something about it.
const PASSING_ATTRIBUTES: &[&str] = &["byval", "byref", "sret", "zeroext", "signext", "inreg", "elementtype", "immarg"];

impl Notes {
    pub(crate) fn drop_local_promises(&mut self) {
        self.attachments.retain(|attachment| PORTABLE_ATTACHMENTS.contains(&&*attachment.kind));
        for attributes in self.call.arguments.iter_mut().chain([&mut self.call.result]) {
            let in_memory = attributes.has("byval") || attributes.has("byref");
            attributes.0.retain(|a| PASSING_ATTRIBUTES.contains(&a.name()) || in_memory && a.name() == "align");
        }
    }
}
