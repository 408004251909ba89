//! Names and strings as LLVM IR and s-expression kernels both write them.

use std::fmt::Write;
use warpsat_ir::{Body, Diagnostic, Inst, Map, Text, Value};

/// Quotes any bytes. What is not printable ASCII becomes `\` and two hex digits.
pub fn string(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

/// A name after its sigil, in quotes if it needs them. A number stays one.
pub fn name(sigil: &str, name: &str) -> String {
    let is_word = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    let is_plain = !name.is_empty() && (is_word || is_number(name));
    if is_plain { format!("{sigil}{name}") } else { format!("{sigil}{}", string(name)) }
}

fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// LLVM cuts longer names of values and blocks short.
const LONGEST_LOCAL_NAME: usize = 1000;

/// Gives out the names of one function's values and blocks.
#[derive(Default)]
pub struct LocalNames {
    /// Each name that is taken, with the last suffix that was tried on it.
    taken: Map<String, u32>,
    numbered: u32,
}

impl LocalNames {
    /// A new name without a sigil: the wanted one if it is free, else that with a suffix; without one, the next number.
    pub fn fresh(&mut self, wanted: Option<&Text>) -> String {
        let is_usable = |name: &&Text| !is_number(name) && name.len() <= LONGEST_LOCAL_NAME && !name.contains('\0');
        let Some(wanted) = wanted.filter(is_usable) else {
            self.numbered += 1;
            return (self.numbered - 1).to_string();
        };
        let mut unique = wanted.to_string();
        while self.taken.contains_key(&unique) {
            let suffix = self.taken.entry_ref(&**wanted).or_default();
            *suffix += 1;
            unique = format!("{wanted}.{suffix}");
        }
        let written = name("", &unique);
        self.taken.insert(unique, 0);
        written
    }
}

/// An integer of at most 128 bits as a signed number.
pub fn signed(bits: u128, width: u32) -> String {
    match 128u32.checked_sub(width) {
        Some(unused) => ((bits << unused) as i128 >> unused).to_string(),
        None => bits.to_string(),
    }
}

pub fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}

/// The items that are not empty, with spaces between them.
pub fn words<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let mut line = String::new();
    for item in items.into_iter().filter(|item| !item.as_ref().is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line += item.as_ref();
    }
    line
}

/// The word if the condition holds, else nothing.
pub fn when(condition: bool, word: &str) -> &str {
    if condition { word } else { "" }
}

/// The error for an operation that only the optimizer should ever see.
pub fn leaked(inst: &Inst) -> Diagnostic {
    let message = format!("the optimizer left its own operation {:?} in the code", inst.op);
    Diagnostic::new(
        inst.span,
        message,
        "this is a bug in warpsat; please report it with the input, and use -O0 meanwhile",
    )
}

/// The hex digits of an integer constant that has several parts.
pub fn wide_hex(body: &Body, value: Value) -> String {
    body[value].args.iter().rev().map(|&part| format!("{:016X}", body.signed(part).unwrap_or(0))).collect()
}
