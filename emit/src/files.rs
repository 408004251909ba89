//! The source files that `.loc` directives name.

use std::cell::RefCell;
use std::fmt::Write;
use warpsat_ir::{Location, Map, MetadataId, Module, Text};

/// The files that `.loc` directives have named, numbered from 1.
#[derive(Default)]
pub struct Files {
    numbers: RefCell<Map<Text, usize>>,
    /// The highest number that a listing's own text has given out.
    listed: usize,
}

impl Files {
    pub fn new(module: &Module) -> Self {
        let mut files: Vec<_> = module.listing.iter().flat_map(|listing| &listing.files).collect();
        files.sort();
        let listed = files.last().map_or(0, |file| *file.0 as usize);
        Self {
            numbers: RefCell::new(files.into_iter().map(|(&number, name)| (name.clone(), number as usize)).collect()),
            listed,
        }
    }

    /// Writes a `.loc` for a location that has a line, unless that is the `last` one's.
    pub fn locate<'a>(
        &self,
        module: &'a Module,
        id: Option<MetadataId>,
        last: &mut Option<&'a Location>,
        out: &mut String,
    ) {
        let location = id.and_then(|id| module.metadata.locations.get(&id));
        if let Some(at) = location.filter(|at| at.line > 0 && *last != Some(*at)) {
            let mut numbers = self.numbers.borrow_mut();
            let next = self.listed + numbers.len() + 1;
            append!(out, "\t.loc {} {} {}\n", numbers.entry(at.file.clone()).or_insert(next), at.line, at.column);
            *last = location;
        }
    }

    pub fn directives(&self) -> String {
        let mut files: Vec<_> = self.numbers.take().into_iter().map(|(file, number)| (number, file)).collect();
        files.sort();
        let mut out = String::new();
        for (number, file) in files.into_iter().filter(|file| file.0 > self.listed) {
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
