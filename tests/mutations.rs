//! Damaged input never causes a panic: it gets an error that can be shown, or a module that can be written.

mod common;

use fastrand::Rng;
use warpsat::{Diagnostic, Format, Target};

/// `WARPSAT_MUTATIONS` asks for more.
const MUTATIONS_PER_FILE: u64 = 3000;
const ODD_WORDS: &[&str] = &[
    "0",
    "-1",
    "4294967296",
    "18446744073709551615",
    "void",
    "i1",
    "i129",
    "ptr",
    "\"\"",
    "é",
    "\\",
    "poison",
    ",",
    "",
];

/// Changes words or lines. Brackets mostly stay paired, so that the damage gets past the lexer.
fn mutate(text: &str, random: &mut Rng) -> String {
    let by_line = random.u8(..4) == 0;
    let mut pieces: Vec<&str> = if by_line {
        text.split_inclusive('\n').collect()
    } else {
        let separators = [' ', '\n', ',', '(', ')', '[', ']', '<', '>'];
        text.split_inclusive(separators)
            .flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(separators).len())))
            .collect()
    };
    pieces.retain(|piece| !piece.is_empty());
    let words: Vec<_> = (0..pieces.len())
        .filter(|&index| pieces[index].len() > 1 || pieces[index].contains(char::is_alphanumeric))
        .collect();
    for _ in 0..random.u8(1..3) {
        let [at, other] = [(); 2].map(|()| words[random.usize(..words.len())]);
        match random.u8(..8) {
            0 => pieces[at] = "",
            1 => pieces.swap(at, other),
            2 | 3 => pieces[at] = ODD_WORDS[random.usize(..ODD_WORDS.len())],
            4 => {
                let anywhere = random.usize(..pieces.len());
                pieces[anywhere] = pieces[other];
            }
            _ => pieces[at] = pieces[other],
        }
    }
    pieces.concat()
}

/// Whether the text was a module.
fn survives(text: &str) -> bool {
    let show = |error: Diagnostic| {
        assert!(!error.help.is_empty() && !error.help.contains("bug in warpsat"), "{error}");
        assert!(warpsat::render(&error, "input", text).starts_with("error: "));
    };
    let Ok(mut module) = warpsat::read(text).map_err(show) else { return false };
    let Ok(target) = Target::choose(&module, None).map_err(show) else { return false };
    let write_all = |module: &warpsat::Module| {
        for format in [Format::Llvm, Format::Sexpr, Format::Assembly] {
            _ = warpsat::emit(module, &target, format).map_err(show);
        }
    };
    write_all(&module);
    for report in warpsat::optimize(&mut module, &target) {
        assert!(!report.to_string().contains("audit failed"), "{report}");
    }
    write_all(&module);
    true
}

#[test]
fn damaged_input_causes_no_panic() {
    let count = std::env::var("WARPSAT_MUTATIONS").map_or(MUTATIONS_PER_FILE, |count| count.parse().unwrap());
    for name in [
        "constructs.ll",
        "llvm_only/pass_through.ll",
        "portable.clang19.ll",
        "forms.sexp",
        "amd.sexp",
        "../ptx/input/constructs.ptx",
        "../ptx/input/unmodelled.ptx",
    ] {
        let original = std::fs::read_to_string(common::path(&format!("tests/inputs/{name}"))).unwrap();
        let mut modules = 0;
        for seed in 0..count {
            let text = mutate(&original, &mut Rng::with_seed(seed));
            let outcome = std::panic::catch_unwind(|| survives(&text));
            modules += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} of {name}:\n{text}")));
        }
        assert!(0 < modules && modules < count, "{name}: {modules} of {count} mutations were modules");
    }
}

#[test]
fn input_cut_anywhere_causes_no_panic() {
    for text in [
        include_str!("inputs/constructs.ll"),
        include_str!("inputs/forms.sexp"),
        include_str!("ptx/input/unmodelled.ptx"),
    ] {
        let modules = text.char_indices().filter(|&(end, _)| survives(&text[..end])).count();
        assert!(modules < text.len() / 2);
    }
}
