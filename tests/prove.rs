//! `warpsat rules prove`: every built-in rule holds, wrong rules do not, and mistakes get their place.

mod common;

use std::process::Command;
use warpsat::ir::{Named, Safeguard};
use warpsat::prove::{Verdict, prove};
use warpsat::rules::{Condition, Rule, Rules};

/// The exit status, the report and the errors of `warpsat rules prove`, with this standard input.
fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpsat"));
    let output = common::run(command.args(["rules", "prove"]).args(arguments), input.as_ref());
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn effect_rules() -> Vec<Rule> {
    Rules::built_in().all().iter().filter(|rule| !rule.is_algebra()).cloned().collect()
}

fn verdict(rule: Rule) -> Verdict {
    prove(&[rule], None).unwrap().remove(0)
}

#[test]
fn every_built_in_rule_is_proved_or_checked() {
    let (status, report, errors) = run(&[], "");
    assert_eq!(status, 0, "{report}{errors}");
    assert_eq!(report.lines().count(), Rules::library().count() + 1);
    for (rule, line) in Rules::library().zip(report.lines()) {
        assert!(line.starts_with(&*rule.name) && (rule.is_algebra() || !line.contains("proved")), "{line}");
    }
}

/// Conditions that are about gain, that the parser demands, or that the engine itself asks again.
const NOT_ABOUT_LEGALITY: [&str; 6] =
    ["accumulates", "has-partner", "partly-known", "wider-than-block", "same-type", "complements-next"];

#[test]
fn effect_rules_are_refuted_without_any_one_condition() {
    let mut survivors = Vec::new();
    for rule in effect_rules() {
        for (index, condition) in rule.conditions.iter().enumerate() {
            let name = if let Condition::Question(question, _) = condition { question.word() } else { "a term" };
            let mut weaker = rule.clone();
            weaker.conditions.remove(index);
            if !NOT_ABOUT_LEGALITY.contains(&name) {
                let verdict = verdict(weaker);
                survivors
                    .extend((!matches!(verdict, Verdict::Refuted(_))).then(|| format!("{} without {name}", rule.name)));
            }
        }
    }
    assert_eq!(survivors, [""; 0]);
}

#[test]
fn the_contexts_notice_a_weakened_oracle() {
    use Safeguard::*;
    let mut unnoticed = Vec::new();
    for (safeguard, name) in [
        (AccessSize, "load-over-store"),
        (Escape, "load-over-store"),
        (PublishedWrite, "load-over-barrier"),
        (ForeignAcquire, "load-over-fence"),
        (RelayedAcquire, "load-over-barrier"),
        (DivergentBranch, "lanes-into-arm"),
        (DivergentJoin, "lanes-into-arm"),
        (DivergentExit, "lanes-into-arm"),
        (Observer, "store-sink"),
        (OtherWriter, "store-sink"),
        (OtherUpdate, "atomic-combine"),
        (FenceScope, "fence-covered"),
        (FenceOrdering, "fence-covered"),
        (FenceGap, "fence-covered"),
        (WiderObserver, "atomic-narrow"),
        (BarrierConflict, "barrier-needless"),
        (BarrierRelay, "barrier-needless"),
    ] {
        let rule = effect_rules().into_iter().find(|rule| *rule.name == *name).unwrap();
        // A waiver holds for one thread.
        let threads = rayon::ThreadPoolBuilder::new().start_handler(move |_| Safeguard::waive(Some(safeguard)));
        let verdict = threads.build().unwrap().install(|| verdict(rule));
        // Other rules ask the same oracle, so the context may fail without this one too.
        let text = verdict.to_string();
        unnoticed.extend((!text.contains("launch: ")).then_some((safeguard, text)));
    }
    assert_eq!(unnoticed, []);
}

#[test]
fn a_file_is_reported_rule_by_rule() {
    let file = "\u{feff}(rule or-ones (or _ -1) => -1)\r\n\
        (step over-release (load (fence ?before block release ..) ?p)\r\n\t=> (load ?before ?p))\r\n";
    let (status, report, _) = run(&["-"], file);
    let lines: Vec<_> = report.lines().collect();
    assert_eq!((status, lines[0]), (0, "or-ones: proved for integers up to i64"));
    assert!(lines[1].starts_with("over-release: checked up to 3 threads and 3 iterations: "), "{report}");
    assert_eq!(lines[2..], ["1 proved, 1 checked up to a bound, 0 refuted, 0 not checked"]);
}

#[test]
fn a_wrong_effect_rule_gets_a_kernel_and_a_launch() {
    let (status, report, _) = run(&["-"], "(step over-acquire (load (fence ?m _ acquire ..) ?p) => (load ?m ?p))");
    assert!(status == 1 && report.starts_with("over-acquire: refuted: ") && report.contains("launch: "), "{report}");
    let kernel = &report[report.find("(warpsat 1)").unwrap()..report.find("; becomes").unwrap()];
    assert!(warpsat::read(kernel).is_ok() && kernel.contains("(fence :acquire"), "{kernel}");
}

#[test]
fn a_rule_that_never_fires_is_not_checked() {
    let (status, report, _) = run(&["-"], "(rule rare (convergent _ (operands 7 7 7)) => 12345)");
    assert!(status == 1 && report.starts_with("rare: not checked: it fires in no race-free launch"), "{report}");
}

#[test]
fn contexts_do_not_vouch_for_arithmetic() {
    // The first is wrong only at zero, which no context has there.
    let file = "(rule a (convergent _ (operands _ ?x ..)) => (umax ?x 1) if (constant ?x) (selects-among ?x) (type ?x i32))
        (rule b (convergent _ (operands _ ?x ..)) => (and ?x 0xFFFFFF) if (constant ?x) (selects-among ?x) (type ?x i32))";
    let (status, report, _) = run(&["-"], file);
    assert!(status == 1 && report.starts_with("a: not checked: the contexts have too few values"), "{report}");
    assert!(report.contains("\nb: refuted"), "{report}");
}

#[test]
fn mistakes_name_their_place() {
    let deep = format!("\n(rule a {}", "(add ".repeat(100_000));
    let cases: [(&[&str], &[u8], [&str; 2]); 9] = [
        (&["-"], b"; one\n(rule a (plus ?x 0) => ?x)", ["`plus` is no operation", "<stdin>:2:10"]),
        (&["-"], b"\n\n(rule a (add ?x ?y)\n  => (fadd ?x ?y))", ["`fadd` would take (i1, i1)", "<stdin>:3:1"]),
        (&["-"], b"(rule a (trunc ?v) => (extract-lane ?v 0))", ["whole pattern is `(extract-lane", "<stdin>:1:24"]),
        (&["-"], deep.as_bytes(), ["nested more than 16 deep", "<stdin>:2:1"]),
        (&["-"], b"(rule add-zero (add ?x 0) => ?x)", ["another rule is named `add-zero`", "<stdin>:1:1"]),
        (&["-"], b"; nothing", ["there are no rules", "<stdin>"]),
        (&["-"], b"\xff\xfe(\0", ["not UTF-8", "<stdin>"]),
        (&["--only", "nothing"], b"", ["there is no rule or group `nothing`", "warpsat rules list"]),
        (&["--z3", "no-such-program"], b"", ["cannot run z3", "apt-get install z3"]),
    ];
    for (arguments, input, expected) in cases {
        let (status, _, errors) = run(arguments, input);
        assert!(status == 1 && expected.iter().all(|part| errors.contains(part)), "{errors:.500}");
    }
}
