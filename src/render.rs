//! Errors as people read them.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use warpsat_exec::Fault;
use warpsat_ir::{Diagnostic, Span};

/// Shows an error with the file's name, the line that it points to, and what to do. `text` is the input.
pub fn render(diagnostic: &Diagnostic, name: &str, text: &str) -> String {
    let group = Level::ERROR.primary_title(&diagnostic.message).element(excerpt(diagnostic.span, None, name, text));
    Renderer::plain().render(&[group.element(Level::HELP.message(&diagnostic.help))])
}

/// Shows a fault of a launch with each instruction that takes part. `text` is what the module was read from.
pub fn render_fault(fault: &Fault, name: &str, text: &str) -> String {
    let title = Level::ERROR.primary_title(format!("{}: {}", fault.kind, fault.message));
    let places = fault.places.iter().map(|place| excerpt(place.span, Some(place.to_string()), name, text));
    Renderer::plain().render(&[title.elements(places)])
}

fn excerpt<'a>(Span { start, end }: Span, label: Option<String>, name: &'a str, text: &'a str) -> Element<'a> {
    if start >= end || start as usize >= text.len() {
        return label.map_or(Origin::path(name).into(), |label| Level::NOTE.message(label).into());
    }
    // Only the first line of a span is shown, so that the message stays short.
    let start = text.floor_char_boundary(start as usize);
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
    let line = text[line_start..line_end].trim_start_matches('\u{feff}');
    let offset = |position: usize| position.min(line_end).saturating_sub(line_end - line.len());
    let marked = offset(start)..offset(text.ceil_char_boundary(end as usize));
    let number = text[..line_start].matches('\n').count() + 1;
    let annotation = AnnotationKind::Primary.span(marked).label(label);
    Snippet::source(line).path(name).line_start(number).annotation(annotation).into()
}
