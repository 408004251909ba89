//! The arithmetic of guards, which the audit takes on trust: clang's and nvcc's loops agree with their optimized forms wherever
//! one array lies in the other, and for counts and strides that are zero or negative.

mod common;

use common::corpus::Sample;
use warpsat::exec::{Argument, Buffer, Element, Fill, Launch};
use warpsat::{Module, Report, Target};

const WORD: Element = Element::Signed(32);
/// The word of the buffer that `a` points at, and how far on each side of it `b` goes.
const MIDDLE: i64 = 300;
const REACH: i64 = 132;
/// Values of `n`, `m` and `s`.
const SCALARS: [[i32; 3]; 10] = [
    [0, 1, 1],
    [-3, -1, 2],
    [1, 2, 3],
    [3, 3, -2],
    [4, 0, 1],
    [9, 2, 0],
    [18, 3, -2],
    [23, 5, 1],
    [37, 2, 2],
    [40, 1, 3],
];

fn launch(threads: u32, distance: i64, scalars: [i32; 3]) -> Launch {
    let buffer = Buffer { element: WORD, count: 2 * MIDDLE as u64, fill: Fill::Random { low: 0.0, high: 1000.0 } };
    let a = Argument::Buffer { buffer, offset: 4 * MIDDLE as u64 };
    let b = Argument::Alias { of: 0, offset: 4 * (MIDDLE + distance) as u64 };
    let scalars = scalars.map(|scalar| Argument::Value(WORD, (scalar as u32).into()));
    Launch::new([1, 1, 1], [threads.min(16), threads.div_ceil(16), 1], [a, b].into_iter().chain(scalars).collect())
}

fn builds() -> [String; 2] {
    let source = common::path("tests/inputs/guarded.cu");
    [Sample::cuda("guarded".into(), &source, &["-O3"]).text(), Sample::nvcc(&source, &[]).text()]
}

fn versions(text: &str) -> (Module, Module, Vec<Report>) {
    let input = warpsat::read(text).unwrap();
    let mut optimized = input.clone();
    let reports = warpsat::optimize(&mut optimized, &Target::choose(&input, None).unwrap());
    (input, optimized, reports)
}

#[test]
fn every_overlap_gives_the_same_memory() {
    builds().iter().for_each(|text| try_every_overlap(text));
}

fn try_every_overlap(text: &str) {
    let (input, optimized, reports) = versions(text);
    for report in reports.iter().filter(|report| report.kernel) {
        let has = |wanted| report.changes().any(|change| change.2 == wanted);
        assert!(has("guarded") || has("batched"), "{report}");
        let (threads, step) = if report.name == "shared_vector" { (32, 33) } else { (1, 1) };
        let [before, after] = [&input, &optimized].map(|module| warpsat::program(module, &report.name).unwrap());
        let mut compared = 0;
        for scalars in SCALARS {
            for distance in (-REACH..=REACH).step_by(step) {
                let launch = launch(threads, distance, scalars);
                let Ok(expected) = before.run_for(&launch, 1_000_000) else { continue };
                let place = || format!("{}, b at {distance}, {scalars:?}", report.name);
                let outcome =
                    after.run_for(&launch, 1_000_000).unwrap_or_else(|fault| panic!("{}: {fault:?}", place()));
                assert!(expected.memory[0].bytes == outcome.memory[0].bytes, "{}", place());
                compared += step;
            }
        }
        assert!(compared > 2000, "{}: only {compared} launches", report.name);
    }
}

/// A test that always failed would give the same memory too.
#[test]
fn arrays_that_are_apart_take_the_fast_version() {
    builds().iter().for_each(|text| expect_fast_versions(text));
}

fn expect_fast_versions(text: &str) {
    let (input, optimized, _) = versions(text);
    let counts = |module, kernel, threads| {
        warpsat::program(module, kernel).unwrap().run_for(&launch(threads, 200, [37, 2, 1]), 1_000_000).unwrap().counts
    };
    let accumulating = "strided reversed three_rows until_a_pointer rectangle triangle around_a_centre from_an_offset \
        clamped masked masked_gather up_a_column";
    for kernel in accumulating.split_whitespace() {
        let [before, after] = [&input, &optimized].map(|module| counts(module, kernel, 1).stores[0].accesses);
        // Up to seven iterations are left over from the producer's unrolling, in a loop too short for a guard.
        assert!(after <= 8 && before > 12, "{kernel}: {before} stores, then {after}");
    }
    assert!(counts(&optimized, "shared_vector", 32).exchanges >= 32);
    // Each loads two words an iteration, one of which the iteration before has had.
    for kernel in ["from_the_second", "down_a_column", "turned_over"] {
        let loads = counts(&optimized, kernel, 1).loads[0].accesses;
        assert!(loads <= 44, "{kernel}: {loads} loads");
    }
}

/// The counter passes its bound by wrapping, and then the clamped index falls on the sum.
#[test]
fn a_counter_with_no_promise_is_tested_for_wraparound() {
    let text = "(warpsat 1) (kernel @k ((%a ptr) (%b ptr) (%first i32) (%bound i32) (%rows i32))
      (store %a 1)
      (for %y 0 %rows
        (var %x (add %first %y))
        (var %goes_on (i1 1))
        (while %goes_on
          (store %a (add (load i32 %a) (load i32 (ptradd %b (smin (smax %x 0) 7) i32))))
          (let %next (add %x 4))
          (set %goes_on (and (slt %next %bound) (sge %x 0)))
          (set %x %next))))";
    let (input, optimized, reports) = versions(text);
    assert!(reports[0].to_string().contains("1 nest guarded"), "{}", reports[0]);
    for (first, bound, is_fast) in [(8, 40, true), (i32::MAX - 10, i32::MAX, false)] {
        let run = |module| warpsat::program(module, "k").unwrap().run(&launch(1, 0, [first, bound, 2])).unwrap();
        let [before, after] = [&input, &optimized].map(run);
        assert!(before.memory[0].bytes == after.memory[0].bytes, "from {first}");
        assert_eq!(after.counts.stores[0].accesses < before.counts.stores[0].accesses, is_fast, "from {first}");
    }
}

/// `first + s` wraps, so the walk does not start `s` words after `first`.
#[test]
fn a_row_comes_out_of_an_extension_only_if_nothing_wraps() {
    let text = "(warpsat 1) (kernel @k ((%a ptr) (%b ptr) (%n i32) (%first i32) (%s i32))
      (var %at (ptradd (ptradd %a (sub 0 (sext i64 (add %first 2))) i32) (sext i64 (add %first %s)) i32))
      (for %i 0 %n
        (store %b (add (load i32 %b) (load i32 %at)))
        (set %at (ptradd %at (sext i64 %s) i32))))";
    let (input, optimized, _) = versions(text);
    for (first, is_fast) in [(5, true), (i32::MAX, false)] {
        let run = |module| warpsat::program(module, "k").unwrap().run(&launch(1, -9, [40, first, 2])).unwrap();
        let [before, after] = [&input, &optimized].map(run);
        assert_eq!(before.memory[0].bytes, after.memory[0].bytes);
        assert_eq!(after.counts.stores[0].accesses == 1, is_fast);
    }
}
