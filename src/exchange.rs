//! E-graphs for other tools: egraph-serialize's JSON, which extraction-gym reads, and Graphviz's DOT.

use crate::optimize::{Settings, optimize_functions};
use crate::study::label;
use crate::{Diagnostic, Module, Options, Target};
use egraph_serialize::{ClassData, ClassId, Cost, EGraph};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Mutex;
use warpsat_egraph::{Id, Kind, Node, Oracle, Role};
use warpsat_extract::Costs;
use warpsat_ir::{Op, Text};

/// The largest saturated e-graph of each function, side by side in one. A class's id starts with its function's name.
///
/// A node costs what the cost model says, times how often the first block that has its operands runs. The roots are
/// the effects, and what branches and the phis of loops use.
pub fn egraphs(module: &Module, target: &Target, options: &Options) -> Result<EGraph, Diagnostic> {
    let (mut module, largest) = (module.clone(), Mutex::new(BTreeMap::<Text, (usize, EGraph)>::new()));
    options.declare(&mut module)?;
    let settings = Settings::new(target, options);
    let keep = |oracle: Oracle| {
        let mut largest = largest.lock().expect("no thread has panicked");
        let entry = largest.entry(oracle.facts.context.function.symbol.name.clone()).or_default();
        if oracle.graph.node_count() > entry.0 {
            *entry = (oracle.graph.node_count(), serialize(oracle, settings.costs));
        }
    };
    optimize_functions(&mut module, target, Settings { spectator: Some(&keep), ..settings }, &|_| {});
    let mut all = EGraph::default();
    for (_, one) in largest.into_inner().expect("no thread has panicked").into_values() {
        all.nodes.extend(one.nodes);
        all.root_eclasses.extend(one.root_eclasses);
        all.class_data.extend(one.class_data);
    }
    Ok(all)
}

fn serialize(oracle @ Oracle { facts, body, graph }: Oracle, costs: Costs) -> EGraph {
    let frequencies = facts.flow.loops.frequencies(body, &facts.flow.dominators);
    let class_id = |class: Id| format!("{}.{}", facts.context.function.symbol.name, graph.find(class));
    let cost = |node: &Node| {
        let homes = node.args.iter().map(|&arg| graph.data(arg).home);
        let frequency =
            frequencies[homes.max_by_key(|&home| facts.flow.dominators.depth(home)).unwrap_or(body.entry())];
        match (node.kind, node.kind.site()) {
            (Kind::Pure(op, _), _) if op.is_constant() || matches!(op, Op::Param(_)) => 0.0,
            (Kind::Pure(op, _) | Kind::Convergent(op), _) => frequency * costs.operation(op, node.ty),
            (Kind::Load, _) => frequency * costs.operation(Op::Load(Default::default()), node.ty),
            (Kind::Opaque(_) | Kind::After(_), _) | (_, None) => 0.0,
            (_, Some(effect)) => {
                facts.places.block(effect).map_or(0.0, |block| frequencies[block] * costs.instruction(body, effect))
            }
        }
    };
    let (mut result, mut roots) = (EGraph::default(), BTreeSet::new());
    for class in (0..graph.node_count()).map(Id::from).filter(|&id| graph.find(id) == id) {
        for (index, node) in graph.nodes(class).iter().enumerate() {
            let children = node.args.iter().map(|&arg| format!("{}.0", class_id(arg)).into()).collect();
            let (op, eclass, cost) =
                (label(oracle, node), class_id(class).into(), Cost::new(cost(node)).unwrap_or_default());
            result.add_node(
                format!("{}.{index}", class_id(class)),
                egraph_serialize::Node { op, children, eclass, cost, subsumed: false },
            );
        }
        let (data, kind) = (graph.data(class), graph.definition(class).kind);
        let name =
            data.value.and_then(|value| body[value].name.as_deref()).map(|name| ("name".into(), format!("%{name}")));
        let typ = data.value.map_or_else(
            || format!("{:?}", crate::study::Sort::of(kind)).to_lowercase(),
            |_| facts.context.effects.module.type_name(data.ty),
        );
        result
            .class_data
            .insert(class_id(class).into(), ClassData { typ: Some(typ), extra: name.into_iter().collect() });
        roots.extend((kind.site().is_some() && !matches!(kind, Kind::Opaque(_) | Kind::After(_))).then_some(class));
    }
    for (block, value) in body.insts().filter(|&(_, value)| !matches!(body[value].op, Op::Debug(_))) {
        let is_leaf = body[value].op == Op::Phi && facts.flow.dominators.is_on_cycle(body, block);
        if is_leaf || graph.role(value) == Role::Pinned {
            roots.extend(body[value].args.iter().filter_map(|&arg| graph.try_class(arg)));
        }
    }
    result.root_eclasses = roots.into_iter().map(|class| ClassId::from(class_id(class))).collect();
    result
}

/// Each class is a dashed box around its nodes, and a bold one if it is a root.
pub fn to_dot(graph: &EGraph) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    let (cluster, roots) =
        (|class: &ClassId| quoted(&format!("cluster {class}")), BTreeSet::from_iter(&graph.root_eclasses));
    let mut text = String::from("digraph egraph {\n  compound=true\n  node [shape=box, style=rounded]\n");
    for (id, class) in graph.classes() {
        let data = graph.class_data.get(id).into_iter().flat_map(|data| data.extra.values().chain(&data.typ));
        let (title, style) = (
            data.map(String::as_str).collect::<Vec<_>>().join(" "),
            if roots.contains(id) { "bold" } else { "dashed" },
        );
        _ = writeln!(text, "  subgraph {} {{\n    label={} style={style}", cluster(id), quoted(&title));
        class
            .nodes
            .iter()
            .for_each(|node| _ = writeln!(text, "    {} [label={}]", quoted(node.as_ref()), quoted(&graph[node].op)));
        text += "  }\n";
    }
    for (id, node) in &graph.nodes {
        for (position, child) in node.children.iter().enumerate() {
            let class = graph.nid_to_cid(child);
            let head = if *class == node.eclass { String::new() } else { format!(", lhead={}", cluster(class)) };
            _ = writeln!(text, "  {} -> {} [taillabel={position}{head}]", quoted(id.as_ref()), quoted(child.as_ref()));
        }
    }
    text + "}\n"
}
