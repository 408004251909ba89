//! `warpsat experiment`.

use crate::{Desk, kernel, spellings};
use serde_json::Value;
use std::collections::BTreeMap;

const PLAN: &str = "warpsat-experiment = 1
corpus = ['kernels']
seed = 7
ablate = 'all'
[configurations.all]
[configurations.fewer]
disable = ['memory', 'floats']
max-rounds = 2
no-guards = true
";
const LAUNCH: &str = r#"{"kernel": "k", "small": {"grid": [3], "block": [1], "args": [
    {"type": "i32", "data": [0, 0, 0, 0]}, {"type": "i32", "data": [0]},
    {"type": "i32", "value": 1}, {"type": "i32", "value": 2}, {"type": "f32", "value": 0}]}}"#;

fn desk() -> Desk {
    let twice = kernel("(let %own (ptradd %out ctaid.x i32)) (store %own %x) (store %own (add (load i32 %own) %y))");
    let sum = kernel("(store (ptradd %out (add (mul ctaid.x ntid.x) tid.x) i32) (udiv %x 8))");
    Desk::new(&[
        ("lab/e.toml", PLAN),
        ("lab/kernels/twice.sexp", &twice),
        ("lab/kernels/twice.json", LAUNCH),
        ("lab/kernels/more/sum.sexp", &sum),
    ])
}

type Record = BTreeMap<String, String>;

/// The records of a CSV file, without the times.
fn records(desk: &Desk, name: &str) -> Vec<Record> {
    let untimed = |record: Record| record.into_iter().filter(|cell| !cell.0.ends_with("microseconds")).collect();
    csv::Reader::from_path(desk.path(name)).unwrap().deserialize().map(Result::unwrap).map(untimed).collect()
}

fn cell<'a>(records: &'a [Record], with: &[(&str, &str)], column: &str) -> &'a str {
    &records.iter().find(|record| with.iter().all(|(key, value)| record[*key] == *value)).expect("a record")[column]
}

#[test]
fn the_figures_are_those_of_the_kernels() {
    let desk = desk();
    let table = desk.succeed("experiment lab/e.toml").stdout;
    let (rows, rules) = (records(&desk, "e-results/results.csv"), records(&desk, "e-results/rules.csv"));
    let twice = |configuration, without, column| {
        cell(&rows, &[("module", "kernels/twice.sexp"), ("configuration", configuration), ("without", without)], column)
    };
    // Three blocks store twice and load once, or only store once.
    let requests = [("input", ""), ("all", ""), ("fewer", ""), ("all", "store-overwritten")]
        .map(|(name, without)| twice(name, without, "global-requests"));
    assert_eq!(requests, ["9", "3", "9", "6"]);
    assert_eq!(
        ["check", "seed", "warpsat"].map(|column| twice("all", "", column)),
        ["agrees", "7", env!("CARGO_PKG_VERSION")]
    );
    // An access costs 2 + 39 / 8 cycles, and each block saves two.
    let cost = |name| twice(name, "", "executed-cost").parse::<f64>().unwrap();
    assert!((cost("fewer") - cost("all") - 6.0 * 6.875).abs() < 1e-9);
    assert!(table.contains(&format!("| {:.4} (0↓ 1↑)", 3f64.sqrt())), "{table}");

    let rule = |name, column| cell(&rules, &[("configuration", "all"), ("rule", name)], column);
    assert_eq!(
        ["firings", "kernels-changed", "executed-cost-higher"].map(|column| rule("udiv-to-shift", column)),
        ["1"; 3]
    );
    assert_eq!(
        ["matches", "kernels-changed", "executed-cost-ratio"].map(|column| rule("load-pre", column)),
        ["0", "0", "1"]
    );

    let json: Value = serde_json::from_str(&desk.read("e-results/results.json")).unwrap();
    assert_eq!((&json["seed"], json["rows"].as_array().unwrap().len()), (&7.into(), rows.len()));
    assert_eq!(json["configurations"][2]["flags"], "--disable memory --disable floats --max-rounds 2 --no-guards");
    let page = desk.read("e-results/report.html");
    let parts = [
        "E-graph growth",
        "<polyline",
        "<circle",
        "Time and matches",
        "Leaving one rule out",
        "udiv-to-shift",
        "There was no GPU",
    ];
    assert!(
        parts.iter().all(|part| page.contains(part))
            && ["NaN", "inf%", "src=", "href="].iter().all(|part| !page.contains(part))
    );
}

#[test]
fn a_stopped_run_goes_on_and_a_change_is_measured_again() {
    let desk = desk();
    let jobs = |flags: &str| {
        let said = desk.succeed(&format!("experiment lab/e.toml -o out {flags}")).stderr;
        Vec::from_iter(said.split(' ').filter_map(|word| word.parse::<usize>().ok()))
    };
    let (all, first) = (jobs("-j 1")[0], records(&desk, "out/results.csv"));
    assert_eq!(jobs(""), [0, all]);
    let journal = desk.read("out/journal.jsonl");
    desk.write("out/journal.jsonl", &journal[..journal.match_indices('\n').nth(4).unwrap().0 + 30]);
    assert_eq!((jobs(""), jobs(""), jobs("--fresh")), (vec![all - 4, 4], vec![0, all], vec![all, 0]));
    assert_eq!(records(&desk, "out/results.csv"), first);

    desk.write("lab/e.toml", &format!("{PLAN}costs = 'costs.toml'"));
    for text in ["warpsat-costs = 1", "warpsat-costs = 1\nexposed-latency = 1"] {
        desk.write("lab/costs.toml", text);
        assert_eq!(jobs(""), [2, all - 2]);
    }
    desk.write("lab/kernels/twice.json", &LAUNCH.replace("[3]", "[4]"));
    assert!(jobs("")[0] >= 3);
}

#[test]
fn a_failure_stops_nothing_else_and_names_stay_text() {
    let desk = desk();
    let (name, rule) = ("=1+1,<script>x</script>", "@<b>wrong");
    desk.write(
        "lab/kernels/-odd.sexp",
        &kernel("(store %out (sdiv (sub (lshr %x 16) 65537) 65536))").replace("@k", &format!("@\"{name}\"")),
    );
    desk.write("lab/kernels/broken.ll", "define <img>");
    desk.write("lab/odd.rules", &format!("(rule {rule} (sdiv ?x 65536) => (ashr ?x 16))"));
    desk.write(
        "lab/e.toml",
        &PLAN
            .replace(
                "[configurations.all]",
                "title = '</title><i>'\n[configurations.all]\nrules = 'odd.rules'\nallow-unproved = true",
            )
            .replace("fewer", "'+<u>'"),
    );
    let ran = desk.run("experiment lab/e.toml");
    assert!(ran.status == 1 && ran.stderr.contains("`kernels/broken.ll` as `input` failed: error: "), "{ran:#?}");
    let (rows, rules) = (records(&desk, "e-results/results.csv"), records(&desk, "e-results/rules.csv"));
    let check = |configuration, without| {
        cell(&rows, &[("kernel", &format!("'{name}")), ("configuration", configuration), ("without", without)], "check")
    };
    assert_eq!([check("all", ""), check("'+<u>", ""), check("all", "'@<b>wrong")], ["differs", "agrees", "agrees"]);
    assert_eq!(cell(&rows, &[("module", "kernels/twice.sexp"), ("configuration", "all")], "global-requests"), "3");
    assert!(rows.iter().chain(&rules).flat_map(Record::values).all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
    let page = desk.read("e-results/report.html");
    assert!(["<script", "<b>", "<i>", "<u>", "<img"].iter().all(|tag| !page.contains(tag)));
    assert!(page.contains("=1+1,&lt;script&gt;x") && page.contains("@&lt;b&gt;wrong"));
}

#[test]
fn the_file_may_be_saved_in_any_way() {
    let desk = desk();
    let run = |text: &str| {
        desk.write("lab/e.toml", text);
        desk.succeed("experiment lab/e.toml --fresh");
        records(&desk, "e-results/results.csv")
    };
    let clean = run(PLAN);
    spellings(PLAN, "#").iter().for_each(|text| assert_eq!(run(text), clean, "{text:?}"));
    assert_eq!(run(&PLAN.replace("'kernels'", "'kernels/**/*.sexp', 'kernels/twice.sexp'")), clean);
}

#[test]
fn mistakes_in_the_file_are_shown_at_their_line() {
    let desk = desk();
    for (from, to, parts) in [
        ("'kernels'", "'kernel'", ["e.toml:2:11", "there is no module here"]),
        ("['kernels']", "[]", ["e.toml:2:10", "the corpus is empty"]),
        ("seed", "sede", ["e.toml:3:1", "did you mean `seed`?"]),
        ("= 'all'", "= 'al'", ["e.toml:4:10", "did you mean `all`?"]),
        ("fewer", "input", ["e.toml:6:17", "choose another"]),
        ("'floats'", "'flaots'", ["e.toml:6:17", "did you mean `floats`?"]),
        ("max-rounds", "max_rounds", ["e.toml:8:1", "did you mean `max-rounds`?"]),
        ("= 2", "= 0", ["e.toml:8:1", "invalid value '0'"]),
        ("= true", "= 'yes'", ["e.toml:9:1", "`no-guards` is a switch"]),
        ("= 1", "= 2", ["e.toml:1:22", "this version of the format is unknown"]),
    ] {
        desk.write("lab/e.toml", &PLAN.replace(from, to));
        assert_eq!(desk.refuse("experiment lab/e.toml", &parts).status, 2);
    }
    assert!(!desk.path("e-results").exists());
}

#[test]
fn a_derived_launch_keeps_every_promise_and_a_kernel_that_does_not_run_is_told() {
    let desk = desk();
    desk.write("lab/e.toml", &format!("{PLAN}[configurations.shaped]\nblock = [24, 1]\nassume-aligned = true"));
    // The launch file of `twice` has another block.
    assert!(desk.succeed("experiment lab/e.toml").stdout.contains("the executor ran 2, but 1 as `shaped`"));
    let rows = records(&desk, "e-results/results.csv");
    assert_eq!(cell(&rows, &[("module", "kernels/more/sum.sexp"), ("configuration", "shaped")], "check"), "agrees");
}

#[test]
fn a_file_of_the_user_s_is_not_overwritten() {
    let desk = desk();
    desk.write("lab/results.json", LAUNCH);
    for _ in 0..2 {
        desk.refuse("experiment lab/e.toml -o lab", &["lab/results.json", "would be overwritten"]);
    }
    assert_eq!(desk.read("lab/results.json"), LAUNCH);
}
