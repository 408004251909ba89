//! Which part of the input each line of the output comes from.

use super::{Range, data, range};
use crate::{Format, Module, Target};
use serde::Serialize;
use warpsat_ir::{Location, MetadataId, Span};

/// How many instructions a reader may make that its text had no line for, before the two meet again.
const MAX_DRIFT: usize = 4;

data! { Serialize
    /// A line of the output, counted from 1.
    pub struct Line { pub number: usize, pub from: Range }
}

pub(super) fn of(module: Module, target: &Target, format: Format, output: &str) -> Vec<Line> {
    let lines = match format {
        Format::Llvm | Format::Sexpr => by_reading(&module, output),
        _ => by_locations(module, target, format, output),
    };
    lines.unwrap_or_default()
}

/// Reads the output again, and pairs its instructions with those that were written.
fn by_reading(module: &Module, output: &str) -> Option<Vec<Line>> {
    let (again, mut lines) = (crate::read(output).ok()?, Vec::new());
    let starts: Vec<usize> = output.match_indices('\n').map(|(newline, _)| newline + 1).collect();
    let written = module.functions.values().filter_map(|function| function.body.as_ref());
    for (written, read) in written.zip(again.functions.values().filter_map(|function| function.body.as_ref())) {
        let sources: Vec<_> = written.insts().map(|(_, value)| &written[value]).collect();
        let mut next = 0;
        for inst in read.insts().map(|(_, value)| &read[value]) {
            let is_like =
                |source: &&&warpsat_ir::Inst| std::mem::discriminant(&source.op) == std::mem::discriminant(&inst.op);
            let Some(skipped) = sources[next..].iter().take(MAX_DRIFT).position(|source| is_like(&source)) else {
                continue;
            };
            let number = starts.partition_point(|&start| start <= inst.span.start as usize) + 1;
            lines.extend(range(sources[next + skipped].span).map(|from| Line { number, from }));
            next += skipped + 1;
        }
    }
    Some(lines)
}

/// Writes the assembly again with each instruction's span as its source location, and reads the `.loc` directives.
fn by_locations(mut module: Module, target: &Target, format: Format, output: &str) -> Option<Vec<Line>> {
    module.metadata.locations.clear();
    for inst in module
        .functions
        .values_mut()
        .filter_map(|function| function.body.as_mut())
        .flat_map(|body| body.values.values_mut())
    {
        let (id, Span { start, end }) = (MetadataId(module.metadata.locations.len() as u32), inst.span);
        module
            .metadata
            .locations
            .insert(id, Location { file: "input".into(), line: start + 1, column: end, inlined_at: None });
        inst.location = Some(id);
    }
    let (located, mut from, mut lines) = (crate::emit(&module, target, format).ok()?, None, Vec::new());
    let is_directive = |line: &str| [".loc ", ".loc\t", ".file"].iter().any(|word| line.trim_start().starts_with(word));
    // PTX that stays as it was written has locations of its own.
    let is_own_file = |number| module.listing.as_ref().is_none_or(|listing| !listing.files.contains_key(&number));
    let mut own = (1..).zip(output.lines()).filter(|line| !line.1.is_empty() && !is_directive(line.1));
    for line in located.lines().filter(|line| !line.is_empty()) {
        from = from.filter(|_| line != "}");
        if is_directive(line) {
            let numbers: Vec<u32> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
            from = match numbers[..] {
                [file, start, end] if is_own_file(file) => range(Span { start: start - 1, end }),
                _ => None,
            };
        } else if let Some((number, _)) = own.next().filter(|_| line.starts_with('\t') && !line.starts_with("\t.")) {
            lines.extend(from.map(|from| Line { number, from }));
        }
    }
    Some(lines)
}
