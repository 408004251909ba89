//! Extractors, cost tables, schedulers, budgets and the baselines.

use crate::{Desk, common, kernel, spellings};
use std::sync::Arc;
use warpsat::extraction::{Extractor, Problem, Selection};

const COSTS: &str = "warpsat-costs = 1\n[operations]\nshl-i32 = { latency = 40, issue = 2.5 }\n";

#[test]
fn the_exact_extractor_sees_sharing_and_the_tree_one_does_not() {
    let text = std::fs::read_to_string(common::path("examples/shared_products.sexp")).unwrap();
    let desk = Desk::new(&[("k.sexp", &text)]);
    let run = |extractor: &str| {
        let flags = format!("k.sexp --enable reassociation --extractor {extractor}");
        desk.succeed(&format!("check {flags} --launches 20"));
        let ran = desk.succeed(&format!("opt {flags} --emit sexpr"));
        (ran.stdout.matches("(mul").count(), ran.stderr)
    };
    let ((exact, line), (tree, other_line)) = (run("ilp"), run("tree"));
    assert_eq!((exact, tree, run("greedy").0), (2, 3, 3));
    assert!(line.contains("1 value simplified; "), "{line}");
    assert!(line.contains("% of the greedy choice, with a gap of 0.00%") && !other_line.contains("gap"), "{line}");
}

#[test]
fn a_broken_extractor_leaves_the_function_as_it_came() {
    #[derive(Debug)]
    struct Broken;
    impl Extractor for Broken {
        fn choose(&self, problem: &Problem) -> Selection {
            Selection { forms: vec![99; problem.values.len()], bound: None }
        }
    }
    let (mut module, target) = warpsat::read_for(&kernel("(store %out (mul %x 8))"), None).unwrap();
    let options = warpsat::Options { extractor: Some(Arc::new(Broken)), ..Default::default() };
    let reports = warpsat::optimize_with(&mut module, &target, &options).unwrap();
    assert_eq!(reports[0].audit_finding(), Some("the extractor did not choose one form for each value"));
}

#[test]
fn a_cost_table_changes_the_choice_however_it_is_saved() {
    let text = kernel("(store %out (mul %x 8)) (store %p (mul (load i64 %p) 8))");
    let desk = Desk::new(&[("k.sexp", &text), ("costs.toml", COSTS)]);
    let run = || desk.succeed("opt k.sexp --emit sexpr --costs costs.toml").stdout;
    let shifts = |text: &str| text.matches("(shl").count();
    let clean = run();
    assert_eq!((shifts(&desk.succeed("opt k.sexp --emit sexpr").stdout), shifts(&clean)), (2, 1));
    for text in spellings(COSTS, "#") {
        desk.write("costs.toml", &text);
        assert_eq!(run(), clean, "{text:?}");
    }
    desk.write("costs.toml", "warpsat-costs = 1\nclasses.multiply = { latency = 0, issue = 0.01 }");
    assert_eq!(shifts(&run()), 0);
}

#[test]
fn the_shipped_cost_table_is_the_built_in_one() {
    use warpsat::extraction::{Class, CostModel, CostTable};
    use warpsat::ir::{Named, Opcode, Type, Vendor};
    let text = std::fs::read_to_string(common::path("examples/costs.toml")).unwrap();
    let (table, built_in) = (warpsat::configuration::read_costs(&text).unwrap(), CostTable::default());
    Class::NAMES.iter().for_each(|&(class, _)| assert_eq!(table.classes[&class], class.timing(Vendor::Nvidia)));
    let figures = |model: &CostTable| {
        (model.operation(Vendor::Nvidia, Opcode::UDiv.into(), Type::I32), model.hoisting_registers())
    };
    assert_eq!(figures(&table), figures(&built_in));
}

#[test]
fn mistakes_in_a_cost_table_are_shown_at_their_line() {
    let desk = Desk::new(&[("k.sexp", &kernel(""))]);
    for (from, to, parts) in [
        ("shl-i32", "shll", ["costs.toml:3:1", "did you mean `shl`?"]),
        ("shl-i32", "shl-int", ["costs.toml:3:1", "`mul-i64`"]),
        ("operations", "operation", ["costs.toml:2:2", "did you mean `operations`?"]),
        ("operations", "classes", ["costs.toml:3:1", "the classes are simple,"]),
        ("40", "-40", ["costs.toml:3:23", "out of range"]),
        ("40", "nan", ["costs.toml:3:23", "out of range"]),
        (", issue = 2.5", "", ["costs.toml:3:11", "missing field `issue`"]),
        ("= 1\n", "= 2\nnew = 1\n", ["costs.toml:1:17", "this version of the format is unknown"]),
        ("warpsat-costs = 1", "", ["has no `warpsat-costs`", "`warpsat-costs = 1`"]),
    ] {
        desk.write("costs.toml", &COSTS.replace(from, to));
        desk.refuse("opt k.sexp --costs costs.toml", &parts);
    }
}

#[test]
fn a_rule_that_grows_without_end_stops_at_the_budget_and_is_named() {
    let rules = "(rule endless (xor ?x ?y) => (xor (xor ?x (add ?x ?y)) (xor ?y (add ?x ?y))))";
    let desk = Desk::new(&[("k.sexp", &kernel("(store %out (xor (add %x 0) %y))")), ("endless.rules", rules)]);
    let expected = desk.succeed("opt k.sexp");
    assert!(!expected.stderr.contains("stopped"));
    for (flags, budget) in [
        ("", "nodes (--max-growth)"),
        ("--max-growth 1000 --extractor ilp", "nodes (--max-growth)"),
        ("--scheduler breadth --max-passes 3", "3 passes (--max-passes)"),
        ("--scheduler backoff --max-passes 1000", "nodes (--max-growth)"),
        ("--scheduler greedy", "nodes (--max-growth)"),
    ] {
        let ran = desk.succeed(&format!("opt k.sexp --rules endless.rules {flags}"));
        assert!(ran.stderr.contains(&format!("{budget}, with most growth from `endless`")), "{flags}: {}", ran.stderr);
        assert_eq!(ran.stdout, expected.stdout);
    }
}

#[test]
fn backoff_rests_a_rule_and_comes_back_to_what_it_missed() {
    let stores: String =
        (1..=100).map(|number| format!("(store %out (sub (add (xor %x {number}) %y) %y) :volatile)")).collect();
    let desk = Desk::new(&[("k.sexp", &kernel(&stores))]);
    let left = |flags| desk.succeed(&format!("opt k.sexp --emit sexpr {flags}")).stdout.matches("(sub").count();
    assert_eq!(
        ["--scheduler breadth --max-passes 1", "--scheduler backoff --max-passes 2", "--scheduler backoff"].map(left),
        [0, 35, 0]
    );
}

#[test]
fn greedy_rewriting_loses_what_a_first_rule_hides() {
    let text = kernel("(store %out (udiv (mul %x 2) %y)) (store %p (add (mul %x 2) (mul %x 5)))");
    let rule = "(rule factor (add (mul ?x ?a) (mul ?x ?b)) => (mul ?x (add ?a ?b)) if (constant ?a) (constant ?b))";
    let desk = Desk::new(&[("k.sexp", &text), ("factor.rules", rule)]);
    let output = |flags| desk.succeed(&format!("opt k.sexp --emit sexpr --rules factor.rules {flags}")).stdout;
    let (saturated, greedy) = (output(""), output("--scheduler greedy"));
    assert!(
        saturated.contains("(mul %x 7)") && !greedy.contains("(mul %x 7)") && greedy.contains("(shl %x 1)"),
        "{greedy}"
    );
}

#[test]
fn a_full_clobber_stops_only_what_scopes_and_orderings_allow() {
    let desk = Desk::new(&[]);
    for (between, is_stopped) in [
        ("(barrier)", true),
        ("(fence :release)", true),
        ("(atomic add @counter 1 :relaxed :block)", true),
        ("(store (ptradd %p 4) 1)", false),
    ] {
        let text = kernel(&format!("(let %old (load i32 %p)) {between} (when (eq %old (load i32 %p)) (store %out 1))"));
        desk.write("k.sexp", &format!("{text} (shared @counter i32)"));
        let reuses = |flags| desk.succeed(&format!("opt k.sexp {flags}")).stderr.contains("1 load reused");
        assert_eq!([reuses(""), reuses("--full-clobber")], [true, !is_stopped], "{between}");
    }
}

#[test]
fn one_round_takes_a_store_out_of_one_loop() {
    let desk =
        Desk::new(&[("k.sexp", &kernel("(for %i 0 4 (for %j 0 %x (for %l 0 4 (store %out (add %i (add %j %l))))))"))]);
    let line = |flags| desk.succeed(&format!("opt k.sexp --no-guards {flags}")).stderr;
    assert!(
        line("").contains("3 stores moved out") && line("--max-rounds 1").contains("1 store moved out"),
        "{}",
        line("")
    );
}
