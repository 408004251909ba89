//! Chain rules, which change which effects run.
//!
//! Removals do not compose: each of two effects may be needless only while the other stays. So each match is
//! committed alone, and the oracle sees it before the next question.

use crate::language::Action;
use crate::{Firings, Rules};
use warpsat_egraph::{Certificate, Facts, Graph, Oracle};
use warpsat_ir::analysis::Places;
use warpsat_ir::{Block, Body, Value};

/// Adds the effects that the rules call for, and lists in `facts.removed` those that are to go.
pub fn apply_chain_rules(
    graph: &Graph,
    facts: &mut Facts,
    body: &mut Body,
    rules: &Rules,
    firings: &mut Firings,
) -> Vec<Certificate> {
    facts.places = Places::new(body);
    let mut certificates = Vec::new();
    for block in facts.flow.dominators.order().to_vec() {
        for &(effect, class) in graph.effects(block) {
            let (oracle, node) = (Oracle { facts, body, graph }, graph.definition(class));
            let applies = rules.matching(node.kind).find(|(_, rule)| {
                matches!(rule.action, Action::Remove | Action::Sink)
                    && rule.matches(graph, node, class).iter().any(|matched| rule.permits(oracle, matched).is_ok())
            });
            let Some((index, rule)) = applies else { continue };
            let added = if matches!(rule.action, Action::Sink) {
                copy_to_exits(facts, body, block, effect)
            } else {
                Vec::new()
            };
            firings[index] += 1;
            facts.removed.insert(effect);
            certificates.push(Certificate { removed: effect, added });
        }
    }
    certificates
}

fn copy_to_exits(facts: &mut Facts, body: &mut Body, block: Block, effect: Value) -> Vec<Value> {
    let exits = facts.flow.loops.innermost(block).map(|id| facts.flow.loops.exits(body, id)).unwrap_or_default();
    let mut copy = body[effect].clone();
    copy.drop_local_promises();
    let mut insert = |exit| {
        let value = body.insert_at_start(exit, copy.clone());
        facts.places.renumber(body, exit);
        value
    };
    exits.into_iter().map(|(_, exit)| insert(exit)).collect()
}
