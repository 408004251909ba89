//! PTX identifiers for the module's symbols. Those that the emitter makes up start with `$_`, which none of these do.

use cranelift_entity::PrimaryMap;
use std::fmt::Write;
use warpsat_ir::{Definition, FunctionId, Listing, Module, Set, Text, VariableId};

/// Well-formed identifiers that `ptxas` keeps for itself.
const RESERVED: &[&str] = &["WARP_SZ", "function_name", "inlined_at", "A7"];

pub struct Names<'a> {
    listing: Option<&'a Listing>,
    pub functions: PrimaryMap<FunctionId, Text>,
    pub variables: PrimaryMap<VariableId, Text>,
    taken: Set<Text>,
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn is_usable(name: &str) -> bool {
    let starts_well = matches!(name.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', ..] | [b'_' | b'$', _, ..]);
    starts_well && name.bytes().all(is_identifier_byte) && !name.starts_with("$_") && !RESERVED.contains(&name)
}

fn escaped(name: &str) -> String {
    let mut text = String::new();
    for byte in name.bytes() {
        match byte {
            b'.' => text.push_str("_$_"),
            _ if is_identifier_byte(byte) => text.push(byte.into()),
            _ => append!(text, "${byte:02X}"),
        }
    }
    if is_usable(&text) { text } else { format!("_${text}") }
}

fn unique(taken: &Set<Text>, name: String) -> Text {
    let numbered = (1..).map(|number| format!("{name}${number}"));
    std::iter::once(name.clone()).chain(numbered).find(|name| !taken.contains(&**name)).unwrap_or_default().into()
}

impl<'a> Names<'a> {
    /// A name that PTX allows stays as it is, since the host and the linker look for it.
    pub fn new(module: &'a Module) -> Self {
        let functions = module.functions.values().map(|function| &function.symbol.name);
        let variables = module.variables.values().map(|variable| &variable.symbol.name);
        let mut taken: Set<Text> =
            functions.clone().chain(variables.clone()).filter(|n| is_usable(n)).cloned().collect();
        let listing = module.listing.as_ref();
        let mut assign = |name: &Text| {
            let name = if is_usable(name) || listing.is_some() { name.clone() } else { unique(&taken, escaped(name)) };
            taken.insert(name.clone());
            name
        };
        Self {
            listing,
            functions: functions.map(&mut assign).collect(),
            variables: variables.map(&mut assign).collect(),
            taken,
        }
    }

    fn definition(&self, function: FunctionId) -> Option<&'a Definition> {
        self.listing?.definitions.get(&function)
    }

    pub fn param(&self, function: FunctionId, index: usize) -> Text {
        let written = self.definition(function).and_then(|definition| definition.params.get(index).cloned());
        written.unwrap_or_else(|| unique(&self.taken, format!("{}_param_{index}", self.functions[function])))
    }

    pub fn result(&self, function: FunctionId) -> Text {
        self.definition(function).and_then(|definition| definition.result.clone()).unwrap_or("$_result".into())
    }
}
