//! `--dump-egraph`, and `explain`.

use crate::{Desk, common, kernel};
use egraph_serialize::{ClassId, EGraph};
use std::collections::BTreeMap;

/// The cheapest tree of each class that has a finite one, as extraction-gym's simplest extractor finds it.
fn tree_costs(graph: &EGraph) -> BTreeMap<&ClassId, (f64, &str)> {
    let mut best = BTreeMap::<&ClassId, (f64, &str)>::new();
    loop {
        let before = best.clone();
        for node in graph.nodes.values() {
            let children: Option<f64> =
                node.children.iter().map(|child| Some(best.get(graph.nid_to_cid(child))?.0)).sum();
            let cost = children.map(|sum| sum + node.cost.into_inner());
            best.extend(
                cost.filter(|&cost| best.get(&node.eclass).is_none_or(|old| cost < old.0))
                    .map(|cost| (&node.eclass, (cost, &*node.op))),
            );
        }
        if best == before {
            return best;
        }
    }
}

#[test]
fn a_dump_can_be_extracted_from() {
    let second = "(kernel @\"a \\22b\" ((%out ptr) (%x i32)) (let %scaled (mul %x 8)) (store %out %scaled))";
    let text = std::fs::read_to_string(common::path("examples/block_sums.sexp")).unwrap() + second;
    let desk = Desk::new(&[("k.sexp", &text)]);
    assert_eq!(desk.succeed("opt k.sexp --emit sexpr --dump-egraph g.json"), desk.succeed("opt k.sexp --emit sexpr"));
    let graph = EGraph::from_json_file(desk.path("g.json")).unwrap();
    let best = tree_costs(&graph);
    let roots = Vec::from_iter(graph.root_eclasses.iter().map(|root| best[root].1));
    assert!(
        ["store", "barrier block acq_rel", "atomic fadd device relaxed", "fadd"].iter().all(|op| roots.contains(op)),
        "{roots:?}"
    );
    let (scaled, data) =
        graph.class_data.iter().find(|entry| entry.1.extra.values().any(|name| name == "%scaled")).unwrap();
    assert_eq!((best[scaled].1, graph[scaled].nodes.len(), data.typ.as_deref()), ("shl", 2, Some("i32")));

    desk.succeed("opt k.sexp --emit sexpr --dump-egraph g.dot");
    let dot = desk.read("g.dot");
    let edges: usize = graph.nodes.values().map(|node| node.children.len()).sum();
    assert_eq!((dot.matches("subgraph").count(), dot.matches(" -> ").count()), (graph.classes().len(), edges));
    assert!(dot.contains(r#"subgraph "cluster a \"b."#), "{dot}");
    desk.refuse("opt k.sexp --dump-egraph g.txt", &["has to end in .json or .dot"]);
}

#[test]
fn a_proof_has_every_step() {
    let text = kernel(
        "(let %sum (add %y %x)) (store %p %sum) (store (ptradd %p 4) 0)
        (let %again (load i32 (ptradd %p (and (sub %x %x) %y)))) (let %back (sub %again %y)) (store %out %back)",
    );
    let desk = Desk::new(&[("k.sexp", &text)]);
    let proof = desk.succeed("explain k.sexp --equal %back %x").stdout;
    let reasons = Vec::from_iter(
        proof.lines().filter_map(|line| Some(line.split_once("  by ")?.1)).filter(|&reason| reason != "definition"),
    );
    assert_eq!(
        reasons,
        ["sub-self", "and-needless", "ptradd-zero", "load-over-store", "load-forward", "sub-cancel"],
        "{proof}"
    );
    assert!(proof.starts_with("  %back\n") && proof.lines().last().unwrap().starts_with("= %x "), "{proof}");
    desk.refuse("explain k.sexp --equal %back %x --disable load-forward", &["do not show that these are equal"]);
    desk.refuse("explain k.sexp --equal %back %z", &["no function has both `%back` and `%z`"]);

    desk.write("k.ll", "define i32 @f(i32 %0) {\n %2 = add i32 %0, 0\n ret i32 %2\n}");
    assert!(desk.succeed("explain k.ll --equal %2 %0").stdout.contains("by add-zero"));
}

#[test]
fn a_proof_with_shared_parts_stays_short() {
    let double = |name: &str, level: usize| format!("(let %{name}{} (mul %{name}{level} %{name}{level}))", level + 1);
    let chains: String = (0..40).flat_map(|level| ["a", "b"].map(|name| double(name, level))).collect();
    let text = kernel(&format!("(let %a0 (add %x 0)) (let %b0 (xor %x 0)) {chains} (store %out %a40) (store %p %b40)"));
    let proof = Desk::new(&[("k.sexp", &text)]).succeed("explain k.sexp --equal a40 b40").stdout;
    assert!(
        proof.lines().count() < 200 && proof.contains("by add-zero") && proof.contains("by xor-zero"),
        "{proof:.2000}"
    );
}

#[test]
fn a_loop_is_named_by_its_own_line_and_not_that_of_its_first_branch() {
    let text =
        kernel("(for %i 0 %x\n (when (slt (load i32 (ptradd %p %i i32)) %y)\n (store %out (add (load i32 %out) 1))))");
    let shown = Desk::new(&[("k.sexp", &text)]).succeed("explain k.sexp").stdout;
    assert!(shown.contains("loop (k.sexp:3)") && !shown.contains("loop (k.sexp:4)"), "{shown}");
}

#[test]
fn the_dump_and_the_output_need_a_file_each() {
    let desk = Desk::new(&[("k.sexp", &kernel("(store %out %x)"))]);
    desk.refuse("opt k.sexp -o g.json --dump-egraph ./g.json", &["name the same file"]);
}
