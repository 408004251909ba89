//! Making one effect of two: the stores that end both arms of a branch, or two atomics in a row.

use warpsat_egraph::{Change, Deferred, Facts, Graph, Oracle};
use warpsat_ir::{Body, Inst, Op, Value};

pub(crate) fn with_partner(graph: &Graph, facts: &mut Facts, body: &mut Body, effect: Value) -> Option<Change> {
    let oracle = Oracle { facts, body, graph };
    let (partner, own_block) = (oracle.partner(effect).ok()?, facts.places.block(effect)?);
    let (mut merged, operands) = (body[effect].clone(), [effect, partner].map(|twin| body[twin].args[1]));
    let ty = body[operands[0]].ty;
    let (block, index, operand) = match &mut merged.op {
        Op::Atomic(update, _) => {
            (own_block, facts.places.get(partner)?.index as usize, Inst::new(update.accumulator()?, ty, &operands))
        }
        Op::Store(access) => {
            access.align = access.align.min(body[partner].op.access()?.align);
            let join = body[own_block].succs[0];
            let operands: Vec<Value> =
                body[join].preds.iter().map(|&pred| operands[usize::from(pred != own_block)]).collect();
            (join, body.phis(join).len(), Inst::new(Op::Phi, ty, &operands))
        }
        _ => return None,
    };
    merged.keep_promises_of(&body[partner].notes);
    merged.args[1] = body.values.push(operand.at(&merged));
    let added = [merged.args[1], body.values.push(merged)];
    body[block].insts.splice(index..index, added);
    facts.places.renumber(body, block);
    Some(Change::Merged { twins: [effect, partner], into: Deferred { effect: added[1], only_if: None } })
}
