//! A module that was read from PTX: its own text, with new bodies in the place of the old.

use super::signature::LAUNCH_BOUNDS;
use super::{Result, Unit, lower};
use std::fmt::Write;
use warpsat_ir::{Listing, Span, Target};

impl Unit<'_> {
    pub(super) fn edit(&self, listing: &Listing, target: &Target) -> Result<String> {
        let mut edits: Vec<(Span, String)> = Vec::new();
        let is_own_target = Target::choose(self.module, None).is_ok_and(|own| own == *target);
        let is_frozen = if is_own_target { listing.why_frozen() } else { listing.frozen }.is_some();
        let mut has_new_body = false;
        for (id, function) in &self.module.functions {
            let Some(definition) = listing.definitions.get(&id) else { continue };
            let mut text = String::new();
            if LAUNCH_BOUNDS.iter().any(|name| function.attributes.text(name) != definition.attributes.text(name)) {
                edits.extend(definition.launch_bounds.iter().map(|&span| (span, String::new())));
                self.launch_bounds(function, &mut text)?;
                text = format!("{}\n", text.trim_start());
            }
            match function.body.as_ref().filter(|_| !is_frozen && !definition.is_unimproved) {
                Some(body) => {
                    text.push_str("{\n\t// Optimized by warpsat\n");
                    definition.declarations.iter().for_each(|&span| append!(text, "\t{}\n", listing.part(span)));
                    lower::write_body(self, id, body, &mut text)?;
                    text.push('}');
                    has_new_body = true;
                }
                None => text += &listing.part(definition.body),
            }
            edits.push((definition.body, text));
        }
        if has_new_body {
            edits.extend(listing.debug_sections.iter().map(|&span| (span, String::new())));
        }

        let name = if is_own_target { listing.target.0.to_string() } else { target.to_string() };
        let is_moved = listing.part(listing.target.1).replace("compute_", "sm_") != name;
        let needed = if has_new_body {
            self.version.get()
        } else {
            target.first_ptx_version().filter(|_| is_moved).unwrap_or(0)
        };
        let version = listing.version.0.max(needed);
        edits.extend([(listing.version.1, format!("{}.{}", version / 10, version % 10)), (listing.target.1, name)]);
        edits.sort_by_key(|edit| edit.0.start);

        let mut out = String::new();
        let mut start = (listing.text.len() - listing.text.trim_start_matches('\u{feff}').len()) as u32;
        for (span, text) in edits {
            append!(out, "{}{text}", listing.part(Span { start, end: span.start }));
            start = span.end;
        }
        let end = listing.text.trim_end_matches(|c: char| c == '\0' || c.is_whitespace()).len() as u32;
        append!(out, "{}\n{}", listing.part(Span { start, end }), self.files.directives());
        Ok(out)
    }
}
