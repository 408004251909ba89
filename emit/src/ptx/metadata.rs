//! The metadata that reaches PTX: source files, and loops that must not be unrolled.

use std::cell::RefCell;
use std::fmt::Write;
use warpsat_ir::{Inst, Map, Metadata, MetadataId, Set, Text};

/// The files that `.loc` directives have named, numbered from 1.
#[derive(Default)]
pub struct Files(RefCell<Map<Text, usize>>);

impl Files {
    pub fn number(&self, file: &Text) -> usize {
        let mut numbers = self.0.borrow_mut();
        let next = numbers.len() + 1;
        *numbers.entry(file.clone()).or_insert(next)
    }

    pub fn directives(&self) -> String {
        let mut files: Vec<_> = self.0.take().into_iter().map(|(file, number)| (number, file)).collect();
        files.sort();
        let mut out = String::new();
        for (number, file) in files {
            append!(out, ".file {number} \"");
            for byte in file.bytes() {
                match byte {
                    // `ptxas` knows no escapes, and takes a backslash as a separator.
                    b'\\' => out.push('/'),
                    b' '..=b'~' if byte != b'"' => out.push(byte.into()),
                    _ => append!(out, "%{byte:02X}"),
                }
            }
            out.push_str("\"\n");
        }
        out
    }
}

/// The `!llvm.loop` nodes that forbid unrolling.
pub struct RolledLoops(Set<MetadataId>);

impl RolledLoops {
    pub fn new(metadata: &Metadata) -> Self {
        let forbids = |text: &str| {
            let once = text.contains("\"llvm.loop.unroll.count\"") && text.trim_end_matches(['}', ' ']).ends_with(" 1");
            once || text.contains("\"llvm.loop.unroll.disable\"")
        };
        let hints: Set<_> = metadata.nodes.iter().filter(|node| forbids(&node.1)).map(|node| node.0).collect();
        let names_a_hint = |text: &str| {
            let operands = text.split(['{', '}', ',']).filter_map(|part| part.trim().strip_prefix('!')?.parse().ok());
            operands.map(MetadataId).any(|id| hints.contains(&id))
        };
        Self(metadata.nodes.iter().filter(|n| !hints.is_empty() && names_a_hint(&n.1)).map(|node| node.0).collect())
    }

    /// Whether a terminator is the back edge of such a loop.
    pub fn closed_by(&self, terminator: &Inst) -> bool {
        let mut attachments = terminator.notes.iter().flat_map(|notes| &notes.attachments);
        attachments.any(|attachment| &*attachment.kind == "llvm.loop" && self.0.contains(&attachment.node))
    }
}
