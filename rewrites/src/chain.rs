//! Chain rules, which change which effects run.
//!
//! Removals do not compose: each of two effects may be needless only while the other stays. So each match is
//! audited and committed alone, and the oracle sees it before the next question.

use crate::language::{Action, Edit};
use crate::{Journal, Rules, defer, merge};
use std::cell::OnceCell;
use warpsat_egraph::{Certificate, Change, Facts, Graph, Oracle};
use warpsat_ir::analysis::Places;
use warpsat_ir::ssa::Joins;
use warpsat_ir::{Body, Op, Scope, Synchronization, Value};

/// Adds and changes the effects that the rules call for, and lists in `facts.removed` those that are to go.
/// `audit` sees each change as soon as it is made.
pub fn apply_chain_rules<E>(
    graph: &Graph,
    facts: &mut Facts,
    body: &mut Body,
    rules: &Rules,
    journal: &mut Journal,
    audit: impl Fn(Oracle, &Certificate) -> Result<(), E>,
) -> Result<Vec<Certificate>, E> {
    facts.places = Places::new(body);
    let (mut certificates, joins) = (Vec::new(), OnceCell::new());
    for block in facts.flow.dominators.order().to_vec() {
        for &(effect, class) in graph.effects(block) {
            let node = graph.definition(class);
            for (index, rule) in rules.matching(node.kind) {
                let oracle = Oracle { facts, body, graph };
                let Action::Chain(edit) = rule.action else { continue };
                if facts.removed.contains(&effect) || facts.places.get(effect).is_none() {
                    break;
                }
                let start = journal.start();
                let answer = rule.matches(graph, node, class).first().map(|matched| rule.permits(oracle, matched));
                journal.charge(index, start);
                let Some(answer) = answer.map(|answer| journal.tell(body, index, effect, answer)) else { continue };
                journal.work[index].matches += 1;
                journal.work[index].firings += u32::from(answer.is_ok());
                let Some(change) = answer.ok().and_then(|_| apply(edit, graph, facts, body, &joins, effect)) else {
                    continue;
                };
                let certificate = Certificate { effect, change };
                audit(Oracle { facts, body, graph }, &certificate)?;
                facts.removed.extend(certificate.removed());
                certificates.push(certificate);
            }
        }
    }
    Ok(certificates)
}

fn apply(
    edit: Edit,
    graph: &Graph,
    facts: &mut Facts,
    body: &mut Body,
    joins: &OnceCell<Joins>,
    effect: Value,
) -> Option<Change> {
    let oracle = Oracle { facts, body, graph };
    let sync = oracle.effects(effect).sync;
    match edit {
        Edit::Remove => Some(Change::Removed),
        Edit::Sink | Edit::Combine => {
            let joins = joins.get_or_init(|| Joins::new(body));
            defer::to_loop_exits(graph, facts, body, joins, effect)
        }
        Edit::Merge => merge::with_partner(graph, facts, body, effect),
        Edit::Narrow => resynchronize(body, effect, sync, |sync| sync.scope = sync.scope.min(Scope::Block)),
        Edit::Strengthen => {
            let ordering = oracle.ordering_with_next(effect).ok()?;
            resynchronize(body, effect, sync, |sync| sync.ordering = ordering)
        }
    }
}

fn resynchronize(
    body: &mut Body,
    effect: Value,
    before: Synchronization,
    change: impl Fn(&mut Synchronization),
) -> Option<Change> {
    let inst = &mut body[effect];
    if let Op::Call(_) = inst.op {
        // A fence that came as an intrinsic.
        (inst.op, inst.notes) = (Op::Fence(before), None);
    }
    match &mut inst.op {
        Op::Fence(sync) => change(sync),
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareExchange { access, .. } => {
            change(&mut access.sync)
        }
        _ => return None,
    }
    Some(Change::Resynchronized(before))
}
