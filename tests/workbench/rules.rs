//! `--rules`, `--enable`, `--disable` and `warpsat rules`.

use crate::{Desk, common, kernel, spellings};

const MIRROR: &str = "(warpsat-rules 1)\n(rule mirror (bitreverse (bitreverse ?x))\n  => ?x)\n";
const WRONG: &str = "; Only near zero.\n(rule halve (sdiv ?x 2) => (ashr ?x 1))\n";

fn desk() -> Desk {
    let text = kernel("(store %out (bitreverse (bitreverse %x))) (store %p (sdiv (sub (add %x %y) %y) 2))");
    Desk::new(&[("k.sexp", &text), ("mine.rules", MIRROR), ("wrong.rules", WRONG)])
}

#[test]
fn a_proved_rule_applies_however_its_file_is_saved() {
    let desk = desk();
    let clean = desk.succeed("opt k.sexp --rules mine.rules");
    assert!(desk.succeed("opt k.sexp").stdout.contains("brev") && !clean.stdout.contains("brev"));
    assert!(!clean.stdout.contains("UNPROVED"));
    for text in spellings(MIRROR, ";") {
        desk.write("mine.rules", &text);
        assert_eq!(desk.succeed("opt k.sexp --rules mine.rules"), clean, "{text:?}");
    }
}

#[test]
fn every_command_refuses_a_refuted_rule() {
    let mut desk = desk();
    desk.write("e.toml", "warpsat-experiment = 1\ncorpus = ['k.sexp']\n[configurations.a]\nrules = 'wrong.rules'");
    let refusal = ["the rule `halve` is refuted: the left side is", "wrong.rules:2:1", "--allow-unproved"];
    for command in ["opt k.sexp -o out.ptx", "explain k.sexp", "check k.sexp", "rules suggest k.sexp"] {
        desk.refuse(&format!("{command} --rules mine.rules --rules wrong.rules"), &refusal);
    }
    desk.refuse("--rules wrong.rules nvcc k.cu", &refusal);
    desk.refuse("experiment e.toml", &refusal);
    assert!(!desk.path("out.ptx").exists());
    desk.succeed("opt k.sexp --rules wrong.rules --disable halve");

    desk.has_z3 = false;
    desk.refuse("opt k.sexp --rules wrong.rules", &[&refusal[..], &["(store %out (sdiv %x (i8 2)))"]].concat());
    assert!(!desk.succeed("opt k.sexp --rules mine.rules").stdout.contains("brev"));
    desk.write("phi.rules", "(rule first (phi ?x ..) => ?x)");
    desk.refuse("opt k.sexp --rules phi.rules", &["`first` is not checked", "without z3"]);
}

#[test]
fn a_rule_applies_only_at_the_types_of_its_check() {
    let mut desk = desk();
    // The second run reads the remembered pass.
    let fires = |desk: &Desk, body: String| {
        desk.write("k.sexp", &kernel(&body));
        desk.succeed("opt k.sexp --stats --emit sexpr --rules mine.rules").stderr.contains("rule mine:")
    };
    desk.write(
        "mine.rules",
        "(rule mine (extract-lane (bitcast ?x) ?i) => 0 if (type ?x i64) (type ?i i32) (ugt ?i 3))",
    );
    let lane = |ty| format!("(store %out (extract-lane (bitcast {ty} (load i64 %p)) (or %y 4)))");
    assert!(fires(&desk, lane("(vector 4 i16)")) && !fires(&desk, lane("(vector 8 i8)")));

    desk.has_z3 = false;
    desk.write(
        "mine.rules",
        "(rule mine (lshr (shl ?x 4) 4) => (and ?x 15) if (ult (width ?x) 16) (ugt (width ?x) 5))",
    );
    let masked = |ty| format!("(store %out (sext i32 (lshr (shl (trunc {ty} %x) 4) 4)))");
    assert!(fires(&desk, masked("i8")) && !fires(&desk, masked("i12")));
    desk.write("mine.rules", "(rule mine (bitcast (fneg (bitcast ?x))) => (xor ?x 0x80000000) if (type ?x i32))");
    desk.refuse("opt k.sexp --rules mine.rules", &["`mine` is not checked", "`bitcast` without z3"]);
}

#[test]
fn true_rules_do_not_spread_what_a_fast_math_flag_allows() {
    let desk = desk();
    let negation = "(rule mine (fadd :nsz (fneg ?x) 0.0) => (fsub 0.0 ?x) if (type ?x f32))";
    let rules = format!(
        "{negation} (rule twice (fadd (as ?sum (fadd _ 0.0)) 0.0) => ?sum if (type ?sum f32))
        (rule minus (fadd ?x 0.0) => (fsub ?x -0.0) if (type ?x f32))"
    );
    desk.write("mine.rules", &rules);
    // `%v` is found to be `%n` only after both sums have been rewritten.
    let late = "(var %v %n) (for %i 0 %y (store (ptradd %p %i f32) (fadd :nsz %v 0.0)) (set %v (fmul %v 1.0)))";
    for (flagged, plain, enabled) in [
        ("(store %p (fadd :nsz %f 0.0))", "(fadd %f 0.0)", "twice"),
        ("(store %p (fadd :nsz %f 0.0))", "(fsub %f -0.0)", "minus"),
        ("(store %p (fadd :nsz %n 0.0))", "(fsub 0.0 %f)", "mine"),
        (&format!("(store (ptradd %out 8) (fadd :nsz %n 0.0)) {late}"), "(fsub 0.0 %f)", "mine"),
    ] {
        desk.write("k.sexp", &kernel(&format!("(let %n (fneg %f)) {flagged} (store %out {plain})")));
        let others = ["twice", "minus"].into_iter().filter(|&name| name != enabled).collect::<Vec<_>>().join(",");
        let output = desk.succeed(&format!("opt k.sexp --emit sexpr --rules mine.rules --disable {others}")).stdout;
        let last_stored = output.rsplit("(store ").next().unwrap().split([' ', ')']).nth(1).unwrap();
        assert!(output.contains(&format!("(let {last_stored} {plain})")), "{output}");
    }
}

#[test]
fn a_rule_that_the_extractor_could_use_backwards_is_refused() {
    let text = kernel("(store %out (select (ult %y 32) (shl %x %y) 0)) (store %p (shl %x (and %y 31)))");
    let desk = Desk::new(&[
        ("k.sexp", &text),
        ("mask.rules", "(rule mask (shl ?x ?y) => (shl ?x (and ?y 31)) if (type ?x i32))"),
    ]);
    assert!(desk.run("check k.sexp --rules mask.rules --allow-unproved").stdout.contains("poison in the second"));
    desk.refuse("opt k.sexp --rules mask.rules", &["the left side is i32 poison", "a rule is an equality"]);
}

#[test]
fn a_pass_is_remembered_only_for_the_same_rules() {
    let desk = desk();
    desk.write("z3", "#!/bin/sh\necho >> runs\nexec z3 \"$@\"\n");
    common::succeed(std::process::Command::new("chmod").arg("+x").arg(desk.path("z3")), "");
    for _ in 0..2 {
        desk.succeed("opt k.sexp --rules mine.rules --z3 ./z3");
    }
    assert_eq!(desk.read("runs"), "\n");
    desk.write("mine.rules", &MIRROR.replace("=> ?x", "=> (abs ?x)"));
    for _ in 0..2 {
        desk.refuse("opt k.sexp --rules mine.rules --z3 ./z3", &["refuted"]);
    }
}

#[test]
fn unproved_rules_mark_output_that_the_tools_still_take() {
    let desk = desk();
    desk.write("wrong.rules", &WRONG.replace("halve", "hälve*/"));
    let output = |flags| {
        let text = desk.succeed(&format!("opt k.sexp --rules wrong.rules --allow-unproved {flags}")).stdout;
        assert!(
            text.lines()
                .next()
                .unwrap()
                .contains(r"UNPROVED: this code may be wrong, since nothing has checked `h\u{e4}lve*/`")
        );
        text
    };
    common::assemble(&output(""));
    common::verify(&output("--emit llvm"));
    common::link(&output("--target gfx942"));
    assert!(output("--emit sexpr").contains("ashr") && warpsat::read(&output("--emit sexpr")).is_ok());
    assert_eq!(desk.run("check k.sexp --rules wrong.rules --allow-unproved").status, 1);
    assert!(desk.run("--rules wrong.rules --allow-unproved nvcc none.cu").stderr.contains("warning: UNPROVED"));
}

#[test]
fn an_unproved_memory_rule_passes_the_audit_only_where_that_is_allowed() {
    let text = kernel("(let %old (load i32 %p)) (store %out 1) (store %p (add %old (load i32 %p)))");
    let rule = "(step over-any (load (store ?m _ _) ?p) => (load ?m ?p))";
    let desk = Desk::new(&[("k.sexp", &text), ("any.rules", rule)]);
    desk.refuse("opt k.sexp --rules any.rules", &["refuted", "%y = %x"]);
    assert!(desk.succeed("opt k.sexp --rules any.rules --allow-unproved").stderr.contains("1 load reused"));

    let rules = warpsat::rules::Rules::select(&warpsat::rules::Rule::parse("any", rule).unwrap(), &[], &[]).unwrap();
    let (mut module, target) = warpsat::read_for(&text, None).unwrap();
    let reports = warpsat::optimize_with(
        &mut module,
        &target,
        &warpsat::Options { rules: Some(rules.into()), ..Default::default() },
    );
    let line = reports.unwrap()[0].to_string();
    assert!(
        line.contains("audit failed") && line.contains("after your `over-any` fired") && !line.contains("bug"),
        "{line}"
    );
}

#[test]
fn the_most_particular_word_about_a_rule_decides() {
    let desk = desk();
    for (flags, expected) in [
        ("", ["sub-cancel", "mirror"].as_slice()),
        ("--disable sub-cancel", &["mirror"]),
        ("--disable integers,mine", &[]),
        ("--disable integers --enable sub-cancel", &["sub-cancel", "mirror"]),
        ("--disable all --enable mine", &["mirror"]),
        ("--enable integers --disable sub-cancel --disable mirror", &[]),
    ] {
        let stats = desk.succeed(&format!("opt k.sexp --stats --rules mine.rules {flags}")).stderr;
        let fired = ["sub-cancel", "mirror"].into_iter().filter(|rule| stats.contains(&format!("rule {rule}:")));
        assert_eq!(Vec::from_iter(fired), expected, "{flags}");
    }
    desk.refuse("opt k.sexp --disable memroy", &["there is no rule or group `memroy`", "did you mean `memory`?"]);
}

#[test]
fn mistakes_are_shown_at_their_line() {
    let desk = desk();
    desk.write("typo.rules", "(rule a (load _ ?p)\r\n  => (load (start) ?p)\r\n  if (never-writen ?p))");
    desk.refuse("opt k.sexp --rules typo.rules", &["typo.rules:3:7", "did you mean `never-written`?"]);
    desk.refuse(
        "opt k.sexp --rules mine.rules --rules mine.rules",
        &["another rule is named `mirror`", "mine.rules:2:1"],
    );
    desk.refuse("opt k.sexp --rules none.rules", &["cannot read the file", "none.rules"]);
}

#[test]
fn the_reference_is_what_the_command_prints() {
    let page = std::fs::read_to_string(common::path("docs/rule-reference.md")).unwrap();
    let printed = desk().succeed("rules list --markdown").stdout;
    assert!(page == printed, "run `warpsat rules list --markdown > docs/rule-reference.md`");
}

#[test]
fn rules_are_listed_and_shown() {
    let desk = desk();
    let list = desk.succeed("rules list --rules mine.rules").stdout;
    let names =
        warpsat::rules::Rules::library().map(|rule| &*rule.name).chain(["mirror", "(writes-miss", "strengthen"]);
    names.for_each(|name| assert!(list.contains(&format!("\n  {name} ")), "{name}"));
    assert!(list.contains("(udiv ?x ?y) if (sge ?x 0) (sge ?y 0)\n"));
    let shown = desk.succeed("rules show lanes").stdout;
    assert!(
        shown.contains("they are the lanes of the immediate dominator") && shown.contains("; A shuffle, a broadcast")
    );
    assert_eq!(warpsat::rules::Rule::parse("copy", &shown).unwrap().len(), shown.matches("(rule ").count());
    desk.refuse("rules show load-hoits", &["did you mean `load-hoist`?"]);
}

#[test]
fn a_weakened_value_rule_comes_with_two_kernels_that_differ() {
    let desk = desk();
    for (rule, dropped) in [("sdiv-unsigned", "(sge ?x 0)"), ("fadd-zero", "`:nsz`"), ("sext-unsigned", "(sge ?x 0)")] {
        let report = desk.succeed(&format!("rules weaken {rule}")).stdout;
        assert!(report.starts_with(&format!("{rule} without {dropped}: needed: ")), "{report}");
        let kernels = report.split("(warpsat 1)").nth(1).unwrap().split(rule).next().unwrap();
        for (name, text) in ["before.sexp", "after.sexp"].into_iter().zip(kernels.split("; becomes")) {
            desk.write(name, &format!("(warpsat 1) {text}"));
        }
        assert!(desk.run("check before.sexp after.sexp").stdout.contains("the versions differ"), "{report}");
    }
    let report = desk.succeed("rules weaken udiv-to-shift --budget 2").stdout;
    assert!(report.contains("without (constant ?c): looks needless") && report.contains("1): needed"), "{report}");
    desk.write("wrong.rules", "(rule halve (sdiv ?x 2) => (ashr ?x 1) if (ne ?x 0))");
    desk.refuse("rules weaken halve --rules wrong.rules", &["does not pass its check even with all its conditions"]);
}

#[test]
fn a_weakened_memory_rule_comes_with_the_smallest_kernel() {
    let report = desk().succeed("rules weaken load-over-store").stdout;
    let input = &report[report.find("(var %a 0)").unwrap()..report.find("; becomes").unwrap()];
    // An access, the store between, an access, and the frame's own last store.
    assert!(report.contains("(writes-miss ?store ?p): needed") && input.lines().count() == 6, "{report}");
    assert!(desk().succeed("rules weaken load-over-release").stdout.contains("without `release`: needed"));
}

#[test]
fn suggestions_are_proved_new_rules_that_gain() {
    let hot = kernel("(for %i 0 %y (store (ptradd %out %i i32) (add (and %i %x) (or %i %x))))");
    let cold = kernel(
        "(store %out (lshr (shl %x 24) 24)) (store %p (fdiv (sqrt (sqrt (sqrt %f))) 3.0)) (store (ptradd %p 4) (mul %x %y))",
    );
    let desk =
        Desk::new(&[("corpus/hot.sexp", &hot), ("corpus/deep/cold.sexp", &cold), ("corpus/broken.ll", "define")]);
    let found = desk.succeed("rules suggest corpus");
    assert!(found.stderr.starts_with("warning: a module is left out: ") && !found.stderr.contains("error:"));
    assert!(found.stderr.contains("broken.ll") && found.stderr.contains("modules read: 2 of 3"), "{}", found.stderr);
    let rules = Vec::from_iter(found.stdout.lines().filter(|line| line.starts_with("(rule")));
    assert!(
        rules.len() == 2 && rules[0].contains("=> (add ?x ?y))") && rules[1].contains("(lshr (shl ?x"),
        "{}",
        found.stdout
    );

    desk.write("new.rules", &found.stdout);
    assert!(
        desk.succeed("rules prove new.rules")
            .stdout
            .ends_with("2 proved, 0 checked up to a bound, 0 refuted, 0 not checked\n")
    );
    assert!(!desk.succeed("opt corpus/deep/cold.sexp --rules new.rules --emit sexpr").stdout.contains("(lshr"));
    assert_eq!(desk.succeed("rules suggest corpus/*.sexp corpus/deep --rules new.rules").stdout, "(warpsat-rules 1)\n");
}
