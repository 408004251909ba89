//! Each rewrite on a kernel where it fires, and on a twin where it must not.
//!
//! In `rewrites/*.sexp` and `*.ptx`, comments before a function say what its report must show:
//! `; fires: RULE...`, `; never: RULE...`, `; says: TEXT` and `; not: TEXT`. `rewrites/algebra.txt` has a line a rule.

mod common;

use std::collections::BTreeSet;
use warpsat::ir::{Module, Op, Safeguard};
use warpsat::{Format, Options, Report, Target, Verdict};
use warpsat_rewrites::Rules;

fn optimize(text: &str) -> (Module, Vec<Report>) {
    optimize_with(text, &Options::default())
}

fn optimize_with(text: &str, options: &Options) -> (Module, Vec<Report>) {
    let mut module = warpsat::read(text).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, "test", text)));
    let target = Target::choose(&module, None).unwrap();
    let reports = warpsat::optimize_with(&mut module, &target, options).unwrap();
    (module, reports)
}

fn fires(report: &Report, rule: &str) -> bool {
    assert!(Rules::library().any(|known| &*known.name == rule), "there is no rule {rule}");
    report.fired_rules().any(|fired| fired.0 == rule)
}

fn kernel_files() -> Vec<String> {
    common::files("tests/rewrites", &["sexp", "ptx"])
        .iter()
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect()
}

/// Each expectation of a file: the function, the keyword and the rest of the line.
fn expectations(text: &str) -> Vec<(&str, &str, &str)> {
    let (mut all, mut pending) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let comment = line.strip_prefix("; ").or(line.strip_prefix("// ")).and_then(|comment| comment.split_once(": "));
        pending.extend(comment.filter(|entry| ["fires", "never", "says", "not"].contains(&entry.0)));
        if let Some(rest) = line
            .strip_prefix("(kernel @")
            .or(line.strip_prefix("(function @"))
            .or(line.strip_prefix(".visible .entry "))
        {
            all.extend(
                pending.drain(..).map(|(keyword, wanted)| (rest.split([' ', '(']).next().unwrap(), keyword, wanted)),
            );
        }
    }
    all
}

fn failures(text: &str) -> Vec<String> {
    let (_, reports) = optimize(text);
    let unmet = expectations(text).into_iter().filter_map(|(function, keyword, wanted)| {
        let report = reports.iter().find(|report| report.name == function).unwrap();
        let changes = report.to_string()[function.len()..].to_owned();
        let holds = match keyword {
            "fires" => wanted.split(' ').all(|rule| fires(report, rule)),
            "never" => !wanted.split(' ').any(|rule| fires(report, rule)),
            _ => changes.contains(wanted) == (keyword == "says"),
        };
        (!holds).then(|| format!("{keyword}: {wanted}, but {report}\n{}", report.details()))
    });
    unmet.chain(reports.iter().map(Report::to_string).filter(|line| line.contains("kept as it came"))).collect()
}

fn algebra() -> Vec<[String; 4]> {
    let text = std::fs::read_to_string(common::path("tests/rewrites/algebra.txt")).unwrap();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
    lines.map(|line| line.split(" | ").map(String::from).collect::<Vec<_>>().try_into().unwrap()).collect()
}

#[test]
fn kernels_meet_their_expectations() {
    let failures: Vec<String> = kernel_files().iter().flat_map(|text| failures(text)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_optimized_kernels_are_valid() {
    for text in kernel_files() {
        let (module, _) = optimize(&text);
        let target = Target::choose(&module, None).unwrap();
        common::verify(&warpsat::emit(&module, &target, Format::Llvm).unwrap());
        if let Target::Nvidia { .. } = target {
            common::assemble(&warpsat::emit(&module, &target, Format::Ptx).unwrap());
        }
    }
}

#[test]
fn the_executor_sees_no_difference() {
    let (mut agreed, options) = (0, warpsat::exec::check::Options { launches: 16, ..Default::default() });
    for text in kernel_files() {
        for checked in warpsat::check(&warpsat::read(&text).unwrap(), &optimize(&text).0, None, &options).unwrap() {
            assert_ne!(checked.verdict(), Verdict::Differ, "{checked}");
            agreed += usize::from(checked.verdict() == Verdict::Agree);
        }
    }
    assert!(agreed > 100, "only {agreed} kernels could be compared");
}

#[test]
fn algebra_fires_only_where_it_should() {
    let params =
        "(%out ptr) (%x i32) (%y i32) (%b i8) (%c i1) (%f f32) (%p ptr) (%v (vector 2 i32)) (%s (struct i32 i32))";
    let storing = |rule: &String, values: &[&str]| {
        let rules = Rules::select(&[], std::slice::from_ref(rule), &[]).unwrap();
        let stores: String = values.iter().map(|value| format!("(store %out {value} :volatile)")).collect();
        optimize_with(
            &format!("(warpsat 1) (kernel @k ({params}) {stores})"),
            &Options { rules: Some(rules.into()), ..Options::default() },
        )
    };
    for [rule, before, after, twin] in algebra() {
        let (module, reports) = storing(&rule, &[&before, &after]);
        let body = module.functions.values().find_map(|function| function.body.as_ref()).unwrap();
        let stores = body.insts().filter(|&(_, value)| matches!(body[value].op, Op::Store(_)));
        let stored: Vec<_> = stores.map(|(_, store)| body[store].args[1]).collect();
        assert!(fires(&reports[0], &rule), "{rule} does not fire on {before}");
        assert_eq!(stored[0], stored[1], "{before} does not become {after}");
        assert!(!fires(&storing(&rule, &[&twin]).1[0], &rule), "{rule} fires on {twin}");
    }
}

#[test]
fn a_nest_past_the_limit_is_left_alone() {
    for (depth, is_kept) in [(64, false), (65, true)] {
        let loops: String = (0..depth).map(|level| format!("(for %i{level} 0 %n ")).collect();
        let text =
            format!("(warpsat 1) (kernel @k ((%p ptr) (%n i32)) {loops} (store %p 1 :volatile) {})", ")".repeat(depth));
        assert_eq!(optimize(&text).1[0].to_string().contains("its loops nest more than 64 deep"), is_kept);
    }
}

#[test]
fn every_rule_has_a_case_and_a_twin() {
    let files = kernel_files();
    for keyword in ["fires", "never"] {
        let lines = files.iter().flat_map(|text| expectations(text)).filter(|expectation| expectation.1 == keyword);
        let mut tested: BTreeSet<String> = lines.flat_map(|line| line.2.split(' ')).map(String::from).collect();
        tested.extend(algebra().into_iter().map(|[rule, ..]| rule));
        let untested: Vec<_> =
            Rules::library().filter(|rule| !tested.contains(&*rule.name)).map(|rule| &rule.name).collect();
        assert!(untested.is_empty(), "no `{keyword}` for {untested:?}");
    }
}

#[test]
fn some_test_fails_without_each_safeguard() {
    let files = kernel_files();
    assert!(files.iter().all(|text| failures(text).is_empty()), "the tests have to pass with all safeguards");
    let is_missed = |&&safeguard: &&Safeguard| {
        Safeguard::waive(Some(safeguard));
        files.iter().all(|text| failures(text).is_empty())
    };
    let missed: Vec<_> = Safeguard::ALL.iter().filter(is_missed).collect();
    Safeguard::waive(None);
    assert!(missed.is_empty(), "no test notices the loss of {missed:?}");
}
