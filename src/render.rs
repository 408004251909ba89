//! Errors as people read them.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use warpsat_ir::{Diagnostic, Span};

/// Shows an error with the file's name, the line that it points to, and what to do. `text` is the input.
pub fn render(diagnostic: &Diagnostic, name: &str, text: &str) -> String {
    let title = Level::ERROR.primary_title(&diagnostic.message);
    let Span { start, end } = diagnostic.span;
    let group = if start < end && (start as usize) < text.len() {
        // Only the first line of a span is shown, so that the message stays short.
        let start = text.floor_char_boundary(start as usize);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let line = text[line_start..line_end].trim_start_matches('\u{feff}');
        let offset = |position: usize| position.min(line_end).saturating_sub(line_end - line.len());
        let marked = offset(start)..offset(text.ceil_char_boundary(end as usize));
        let number = text[..line_start].matches('\n').count() + 1;
        title.element(
            Snippet::source(line).path(name).line_start(number).annotation(AnnotationKind::Primary.span(marked)),
        )
    } else {
        title.element(Origin::path(name))
    };
    Renderer::plain().render(&[group.element(Level::HELP.message(&diagnostic.help))])
}
