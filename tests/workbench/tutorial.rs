//! Follows `docs/tutorial.md`. A block with a file's name is saved, and a `console` block is run.

use crate::{Desk, common};

/// Whether a text is the expected one, in which `...` stands for anything.
fn fits(text: &str, expected: &str) -> bool {
    let mut pieces = expected.split("...").map(|piece| piece.trim_matches('\n'));
    let rest = text.strip_prefix(pieces.next().unwrap_or_default());
    let rest = rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.trim().is_empty() || expected.trim_end().ends_with("..."))
}

#[test]
fn the_tutorial_does_what_it_says() {
    let (page, desk, mut commands) =
        (std::fs::read_to_string(common::path("docs/tutorial.md")).unwrap(), Desk::new(&[]), 0);
    for (heading, text) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some((_, name)) = heading.split_once(' ') {
            desk.write(name, text);
            continue;
        }
        for (line, expected) in text.split("$ warpsat ").skip(1).filter_map(|step| step.split_once('\n')) {
            let ran = desk.run(line);
            let is_error = expected.starts_with("error: ");
            assert_eq!(ran.status != 0, is_error, "{line}\n{}", ran.stderr);
            let shown = if is_error { ran.stderr } else { ran.stdout };
            assert!(fits(&shown, expected), "warpsat {line}\n{shown}");
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
    assert!(!desk.path("nearest.ptx").exists() && desk.path("effect-results/report.html").exists());
}

#[test]
fn the_comparison_can_fail() {
    assert!(fits("a b\nc\nd\n", "a ...\n...\nd\n") && !fits("a b\nc\n", "a ...\nd\n") && !fits("a\nb\n", "a\n"));
}
