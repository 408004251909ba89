//! `warpsat run` and `warpsat check`: their exit statuses, the legality files, real kernels and bad launch files.

mod common;

use common::{files, path, stem};
use std::process::Command;
use warpsat::exec::LaunchFile;

const KERNEL: &str = "tests/legality/cases/keep_equality_stays_in_branch.ll";
const LAUNCH: &str = r#"{"kernel": "kernel", "small": {"grid": [1, 1, 1], "block": [4, 1, 1], "args": [
    {"type": "i32", "count": 4, "fill": "zero"},
    {"type": "i32", "data": [9, 9, 9, 9, 9]},
    {"type": "i32", "value": 2}]}}"#;
/// The faults in these show only to a second kernel that runs beside the launch.
const UNSEEN: [&str; 2] = ["keep_fence_wider_scope", "keep_load_after_acquire"];

/// The exit status, and all that was printed.
fn warpsat(arguments: &[&str], input: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpsat"));
    let output = common::run(command.current_dir(path("")).args(arguments), input.as_bytes());
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn expect(arguments: &[&str], input: &str, status: i32, part: &str) {
    let (found, text) = warpsat(arguments, input);
    assert!(
        found == status && text.contains(part),
        "{arguments:?} ended with {found}, and not {status} and {part:?}:\n{text}"
    );
}

#[test]
fn run_prints_results_or_the_fault() {
    let run = ["run", KERNEL, "--launch", "-"];
    expect(
        &run,
        LAUNCH,
        0,
        "argument 1 (5 x i32): 0 0 1 1 9\ninstructions: 28 by threads, 7 by warps\nglobal stores: 4 by",
    );
    expect(&run, &format!("\u{feff}{}", LAUNCH.replace('\n', "\r\n")), 0, "0 0 1 1 9");
    expect(&run, &LAUNCH.replace("\"value\": 2", "\"value\": 0"), 1, "^ thread 0 of block 0 is here");
    expect(&run, &LAUNCH.replace("[1, 1, 1]", "[2]"), 1, "data race");
    expect(&run, &LAUNCH.replace("[1, 1, 1]", "[65535, 65535]"), 3, "the limit is");
    expect(&run, &LAUNCH.replace("\"count\": 4", "\"count\": 18446744073709551615"), 3, "the limit of 128 MiB");
    expect(&[&run[..], &["--size", "large"]].concat(), LAUNCH, 2, "no `large` launch");
}

#[test]
fn bad_launch_files_are_refused_with_their_cause() {
    let edits = [
        ("]}}", "]}", "EOF while parsing"),
        ("\"kernel\",", "\"other\",", "no kernel `other`"),
        ("\"block\"", "\"blocks\"", "unknown field `blocks`"),
        ("[4, 1, 1]", "[4, 0, 1]", "each at least 1"),
        ("[4, 1, 1]", "[64, 64]", "1 to 1024 threads, not 4096"),
        ("\"zero\"", "\"zeros\"", "<stdin>:2:"),
        ("\"zero\"", "\"ramp\"", "a ramp needs a `step`"),
        ("\"zero\"", "\"random\", \"low\": 3, \"high\": 3", "below its `high`"),
        ("\"zero\"", "\"zero\", \"step\": 1", "`step` does not go with"),
        ("\"zero\"", "\"zero\", \"offset\": 17", "its buffer has 16"),
        ("\"i32\", \"count\"", "\"int\", \"count\"", "unknown type `int`"),
        ("\"value\": 2", "\"value\": 2.5", "2.5 is not a value of type i32"),
        ("\"value\": 2", "\"value\": 2147483648", "is not a value of type i32"),
        ("\"i32\", \"value\"", "\"i64\", \"value\"", "parameter 2 has type i32"),
        ("\"type\": \"i32\", \"data\": [9, 9, 9, 9, 9]", "\"alias\": 2", "argument 2, which is no buffer"),
        ("2}]", "2}, {\"alias\": 0}]", "3 parameters, and the launch has 4"),
        ("2}]", "2}], \"variables\": {\"x\": {\"type\": \"u8\", \"value\": 1}}", "@x, which is no global variable"),
    ];
    for (old, new, cause) in edits {
        ["run", "check"]
            .iter()
            .for_each(|command| expect(&[command, KERNEL, "--launch", "-"], &LAUNCH.replace(old, new), 2, cause));
    }
}

#[test]
fn launch_files_read_back_as_they_are_written() {
    let text = r#"{"kernel": "a\"b", "small": {"grid": [2], "block": [3, 4], "shared_bytes": 8, "seed": 5, "outside_store": 0,
        "args": [{"type": "f32", "data": [0.1, -0.0, "nan", "-inf", 3e38]}, {"type": "u64", "value": 18446744073709551615},
        {"type": "f16", "count": 2, "fill": "edges", "offset": 2}, {"alias": 0, "offset": 4}, {"type": "i8", "value": -128}],
        "variables": {"v": {"type": "f64", "count": 1, "fill": "random", "low": -0.1, "high": 1e300}}}}"#;
    let stored = ["everyday", "tuned"].map(|set| files(&format!("tests/kernels/{set}"), &["json"])).concat();
    for text in stored.iter().map(|file| std::fs::read_to_string(file).unwrap()).chain([text.into()]) {
        let file = LaunchFile::parse(&text).unwrap();
        assert_eq!(LaunchFile::parse(&file.to_string()), Ok(file));
    }
}

#[test]
fn check_tells_its_four_answers_apart() {
    let text = std::fs::read_to_string(path(KERNEL)).unwrap();
    expect(&["check", KERNEL], "", 0, "agree on 200 launches");
    expect(&["check", KERNEL, "--launch", "-", "--launches", "1"], LAUNCH, 0, "testing, not a proof");
    expect(&["check", KERNEL, "-"], &text.replace("udiv", "sdiv"), 1, "\"small\": {");
    expect(&["check", KERNEL, "-"], &text.replace("@kernel", "@renamed"), 2, "no kernel `kernel`");
    expect(&["check", KERNEL, "-"], &text.replace("%width)", "%width, i8 %more)"), 2, "other parameters");
    expect(&["check", KERNEL, "missing.ll"], "", 2, "cannot read");
    expect(&["check", "-"], &text.replace("ret void", "unreachable"), 3, "`unreachable` is reached");
    expect(&["check", "-"], "declare void @f()", 3, "no kernel");
}

/// The generator found these, and its seeds change with it.
#[test]
fn shrunk_kernels_agree_and_pass_the_audit() {
    for kernel in files("tests/shrunk", &["ll"]) {
        let launch = kernel.with_extension("json");
        let mut arguments = vec!["check", kernel.to_str().unwrap()];
        arguments.extend(launch.exists().then(|| ["--launch", launch.to_str().unwrap()]).into_iter().flatten());
        expect(&arguments, "", 0, "agree");
        let (_, report) = warpsat(&["opt", arguments[1], "--emit", "llvm"], "");
        assert!(!report.contains("kept as it came"), "{}: {report}", stem(&kernel));
    }
}

#[test]
fn legal_versions_agree() {
    for case in files("tests/legality/cases", &["ll"]) {
        expect(&["check", case.to_str().unwrap(), "--launches", "50"], "", 0, "agree");
    }
    for right in files("tests/legality/right", &["ll"]) {
        let case = format!("tests/legality/cases/{}.ll", stem(&right));
        expect(&["check", &case, right.to_str().unwrap(), "--launches", "50"], "", 0, "agree");
    }
}

#[test]
fn illegal_versions_differ_on_a_launch_that_replays() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("launch.json");
    let saved = saved.to_str().unwrap();
    for wrong in files("tests/legality/wrong", &["ll"]).iter().filter(|wrong| !UNSEEN.contains(&stem(wrong))) {
        let case = format!("tests/legality/cases/{}.ll", stem(wrong).split('.').next().unwrap());
        let pair = ["check", &case, wrong.to_str().unwrap()];
        expect(&[&pair[..], &["--save", saved]].concat(), "", 1, "differ");
        expect(&[&pair[..], &["--launch", saved, "--launches", "1"]].concat(), "", 1, "differ");
        expect(&["run", &case, "--launch", saved], "", 0, "instructions");
    }
}

#[test]
fn optimized_kernels_agree_with_and_without_their_launch_files() {
    for set in ["everyday", "tuned"] {
        for launch in files(&format!("tests/kernels/{set}"), &["json"]) {
            let text = common::corpus::kernel(&format!("{set}/{}", stem(&launch))).text();
            for more in [&["--launch", launch.to_str().unwrap()][..], &[]] {
                let (status, printed) = warpsat(&[&["check", "-", "--launches", "40"], more].concat(), &text);
                assert!(status == 0 && !printed.contains("the given launch"), "{printed}");
            }
        }
    }
}
