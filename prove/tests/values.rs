//! The prover of value rules can fail, and says what it has covered.

use warpsat_prove::{Verdict, Z3, prove_value_rule, test_value_rule};
use warpsat_rewrites::{Rule, Rules};

/// Each rule's verdict has to start as the text beside it does.
fn expect(cases: &[(&str, &str)]) {
    let z3 = Z3 { budget: 10, ..Z3::default() };
    for (text, expected) in cases {
        let rule = &Rule::parse("test", &format!("(rule test {text})")).unwrap()[0];
        let verdict = prove_value_rule(rule, &z3).expect("z3 runs; see scripts/install-tools");
        assert!(verdict.to_string().starts_with(expected), "{text}\n{verdict}");
        // Tests on numbers have to come to the same end, where they come to any.
        let tested = test_value_rule(rule);
        let is_refuted = |verdict: &Verdict| matches!(verdict, Verdict::Refuted(_));
        assert!(
            !(verdict.holds() && is_refuted(&tested) || tested.holds() && is_refuted(&verdict)),
            "{text}\n{verdict}\n{tested}"
        );
    }
}

#[test]
fn wrong_integer_rules_are_refuted() {
    let wrong = [
        "(shl (shl ?x ?a) ?b) => (shl ?x (add ?a ?b)) if (constant ?a) (constant ?b)",
        "(lshr (lshr ?x ?a) ?b) => (lshr ?x (add ?a ?b)) if (ult ?a (width ?x)) (ult ?b (width ?x))",
        "(mul ?x ?c) => (shl ?x (cttz ?c)) if (constant ?c)",
        "(sdiv ?x ?c) => (ashr ?x (cttz ?c)) if (constant ?c) (eq (ctpop ?c) 1)",
        "(sdiv ?x ?y) => (udiv ?x ?y) if (sge ?x 0)",
        "(sext ?x) => (zext ?x)",
        "(zext (trunc ?x)) => ?x",
        "(zext (sext ?x)) => (sext ?x)",
        "(slt ?x (add ?x 1)) => 1",
        // Wrong only at one bit, and only above 32 bits.
        "(add ?x ?x) => (shl ?x 1)",
        "(and ?x 4294967295) => ?x",
        "(ptradd (ptradd ?p ?i) ?j) => (ptradd ?p (add ?i ?j))",
    ];
    expect(&wrong.map(|rule| (rule, "refuted")));
}

#[test]
fn new_poison_and_undefined_behaviour_are_refuted() {
    expect(&[
        ("(select ?a ?b 0) => (and ?a ?b)", "refuted: the left side is i1 0, and the right side is i1 poison"),
        ("(freeze ?x) => ?x", "refuted"),
        ("(freeze ?x) => ?x if (constant ?x)", "proved"),
        ("(sub ?x ?x) => (urem 0 ?x)", "refuted: the left side is i1 "),
        ("(select (eq ?p ?q) ?p ?q) => ?q", "refuted: the left side is ptr"),
    ]);
}

#[test]
fn floats_follow_ieee_754_and_their_flags() {
    expect(&[
        ("(fadd ?x 0.0) => ?x", "refuted: the left side is f16 0.0 (0x0), and the right side is f16 -0.0 (0x8000)"),
        ("(fsub ?x ?x) => 0.0", "refuted: the left side is f16 NaN"),
        ("(fmul :nnan _ 0.0) => 0.0", "refuted"),
        ("(fmul :nsz _ 0.0) => 0.0", "refuted"),
        ("(foeq ?x ?x) => 1", "refuted"),
        ("(foeq :nnan ?x ?x) => 1", "proved for i1, f16, bf16, f32, f64"),
        ("(fneg ?x) => (fsub -0.0 ?x)", "refuted"),
        ("(fsub -0.0 ?x) => (fneg ?x)", "refuted: the left side is f16 NaN"),
        ("(fsub :nnan -0.0 ?x) => (fneg ?x)", "proved"),
        ("(fsub -0.0 (fadd ?x ?x)) => (fneg (fadd ?x ?x)) if (type ?x f16)", "proved"),
        ("(fsub ?x 0.0) => (fadd :nsz ?x -0.0)", "refuted"),
        ("(fpext (fptrunc ?x)) => ?x", "refuted"),
    ]);
}

#[test]
fn parts_and_phis_need_their_conditions() {
    let wrong = [
        "(extract (insert _ ?v)) => ?v",
        "(extract (insert ?rest _)) => (extract ?rest)",
        "(extract-lane (insert-lane _ ?v _) _) => ?v",
        "(extract-lane (insert-lane ?rest _ _) ?j) => (extract-lane ?rest ?j)",
        "(insert-lane ?v _ _) => ?v",
        "(phi ?x ..) => ?x",
    ];
    expect(&wrong.map(|rule| (rule, "refuted")));
}

#[test]
fn the_verdict_names_what_is_covered() {
    expect(&[
        ("(or ?x -1) => -1", "proved for integers up to i64"),
        ("(or ?x (and ?x _)) => ?x", "proved for integers up to i128"),
        ("(select ?c 1 0) => ?c", "proved for i1"),
        ("(add (mul (udiv ?x ?y) ?y) (urem ?x ?y)) => ?x", "checked up to"),
    ]);
}

#[test]
fn what_the_prover_does_not_know_is_no_proof() {
    expect(&[
        ("(frem ?x 1.0) => ?x", "not checked: the prover has no meaning for `frem`"),
        ("(inttoptr (ptrtoint ?p)) => ?p", "not checked: the prover has no meaning for `inttoptr`"),
        ("(add (load _ ?p) ?x) => ?x if (constant ?p)", "not checked: the prover has no meaning for `load`"),
        ("(add ?x 0) => ?x if (never-written ?x)", "not checked: the prover has no meaning for the question"),
    ]);
}

#[test]
fn ill_typed_rules_are_named() {
    expect(&[
        ("(add ?x ?y) => (fadd ?x ?y)", "ill-formed: `fadd` would take (i1, i1) and give i1"),
        ("(trunc (zext ?x)) => (zext ?x)", "ill-formed: `zext` would take"),
        ("(add ?x 0) => ?x if ?x", "ill-formed: a condition would be i2, not i1"),
        ("(fadd ?x 0) => ?x", "ill-formed: there are no types and values at which it applies"),
        ("(add ?x 1) => ?x if (ne ?x ?x) (constant ?x)", "ill-formed: there are no types and values"),
    ]);
}

#[test]
fn tests_on_numbers_refute_no_built_in_rule() {
    let verdicts: Vec<_> =
        Rules::library().filter(|rule| rule.is_algebra()).map(|rule| (&rule.name, test_value_rule(rule))).collect();
    let is_beyond = |name: &str| ["extract", "lane", "phi", "ptradd"].iter().any(|start| name.starts_with(start));
    for (name, verdict) in verdicts {
        assert!(
            if is_beyond(name) { matches!(verdict, Verdict::NotChecked(_)) } else { verdict.holds() },
            "{name}: {verdict}"
        );
    }
}

#[test]
fn a_rule_that_only_takes_poison_away_is_no_equality() {
    for (text, is_equality) in [
        ("(shl ?x ?y) => (shl ?x (and ?y 31)) if (type ?x i32)", false),
        ("(and ?a ?b) => (select ?a ?b 0) if (type ?a i1)", false),
        ("(shl ?x ?y) => (shl ?x (and ?y 31)) if (type ?x i32) (ult ?y 32)", true),
        ("(lshr 0 ?y) => 0", true),
        ("(xor (xor ?x ?y) (xor ?y ?z)) => (xor ?x ?z)", true),
        ("(fsub :nnan ?x (fneg ?y)) => (fadd ?x ?y)", true),
    ] {
        let rule = &Rule::parse("test", &format!("(rule test {text})")).unwrap()[0];
        for verdict in [test_value_rule(rule), prove_value_rule(rule, &Z3 { budget: 3, ..Z3::default() }).unwrap()] {
            let found = (verdict.holds(), verdict.to_string().contains("a rule is an equality"));
            assert_eq!(found, (is_equality, !is_equality), "{text}\n{verdict}");
        }
    }
    expect(&[
        ("(extract-lane ?v ?i) => (extract-lane ?v (and ?i ?i))", "proved"),
        (
            "(extract-lane ?v ?i) => (extract-lane ?v (select (ult ?i 65536) ?i 0)) if (type ?i i32)",
            "refuted: the left side is i1 poison",
        ),
    ]);
}

#[test]
fn conditions_on_types_narrow_a_rule() {
    expect(&[
        ("(lshr (shl ?x 24) 24) => (and ?x 255)", "refuted"),
        ("(lshr (shl ?x 24) 24) => (and ?x 255) if (type ?x i32)", "proved for integers up to i32"),
        ("(lshr (shl ?x 24) 24) => (and ?x 255) if (type ?self i64)", "refuted"),
        ("(trunc (zext ?x)) => (zext ?x)", "ill-formed"),
        ("(trunc (zext ?x)) => (zext ?x) if (narrower ?x ?self)", "proved"),
    ]);
}
