//! LLVM attributes and metadata attachments, kept as text so that they pass through.

use crate::{MetadataId, Set, Text, Type};
use std::sync::LazyLock;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `noalias`, `align 4` or `memory(argmem: read)`: the word, and its argument's text without parentheses.
    Word(Text, Option<Text>),
    /// `byval(%T)` and the others that take a type.
    Typed(Text, Type),
    /// `"target-cpu"="sm_90"`, unquoted.
    Quoted(Text, Option<Text>),
}

/// The attributes of LLVM 15 to 22 that take a type.
const TYPED_WORDS: &[&str] = &["byref", "byval", "elementtype", "inalloca", "preallocated", "sret"];
/// Their other attributes, apart from the families `sanitize_*` and `nosanitize_*`.
const PLAIN_WORDS: &str = "align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin \
    captures cold convergent dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null \
    disable_sanitizer_instrumentation hot immarg inaccessiblemem_or_argmemonly inaccessiblememonly initializes \
    inlinehint inreg jumptable memory minsize mustprogress naked nest noalias nobuiltin nocallback nocapture \
    nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline \
    nomerge nonlazybind nonnull noprofile norecurse noredzone noreturn nosync noundef nounwind null_pointer_is_valid \
    optdebug optforfuzzing optnone optsize range readnone readonly returned returns_twice safestack shadowcallstack \
    signext skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp swiftasync swifterror \
    swiftself uwtable vscale_range willreturn writable writeonly zeroext";

impl Attribute {
    /// Whether LLVM has an attribute of this name that is written without quotes.
    pub fn is_word(word: &str) -> bool {
        static WORDS: LazyLock<Set<&str>> = LazyLock::new(|| PLAIN_WORDS.split(' ').collect());
        WORDS.contains(word) || Self::takes_type(word) || word.trim_start_matches("no").starts_with("sanitize_")
    }

    pub fn takes_type(word: &str) -> bool {
        TYPED_WORDS.contains(&word)
    }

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
        self.drop_call_promises();
    }

    /// Whether an attachment may make the value poison, or says something of this place only.
    pub fn has_local_attachments(&self) -> bool {
        self.attachments.iter().any(|attachment| !PORTABLE_ATTACHMENTS.contains(&&*attachment.kind))
    }

    pub(crate) fn keep_shared(&mut self, other: &Self) {
        self.attachments.retain(|attachment| other.attachments.contains(attachment));
        if self.call != other.call {
            self.drop_call_promises();
        }
    }

    fn drop_call_promises(&mut self) {
        for attributes in self.call.arguments.iter_mut().chain([&mut self.call.result]) {
            let in_memory = attributes.has("byval") || attributes.has("byref");
            attributes.0.retain(|a| PASSING_ATTRIBUTES.contains(&a.name()) || in_memory && a.name() == "align");
        }
    }
}
