//! The CFG with a block wherever code may be placed, and the CFG to write out.

use cranelift_entity::SecondaryMap;
use warpsat_ir::analysis::{Flow, Loops};
use warpsat_ir::{Block, Body, Op};

/// Gives each loop one way in and one way back, and a block to each edge from a branch to a join.
pub fn open_edges(body: &mut Body) {
    let flow = Flow::new(body);
    for id in flow.loops.ids() {
        let header = flow.loops[id].header;
        for goes_back in [false, true] {
            // A block that is new here stands on an edge into the loop.
            let chosen = |pred| flow.dominators.dominates(header, pred) == goes_back;
            if body[header].preds.iter().filter(|&&pred| chosen(pred)).count() > 1 {
                body.funnel(header, chosen);
            }
        }
    }
    for block in body.order.clone() {
        if body[block].preds.len() > 1 {
            for edge in 0..body[block].preds.len() {
                if body[body[block].preds[edge]].succs.len() > 1 {
                    body.split_edge(block, edge);
                }
            }
        }
    }
}

/// Removes the blocks that only jump, and orders the others so that each loop is in one piece.
pub fn lay_out(body: &mut Body) {
    let mut bypassed = SecondaryMap::<Block, bool>::new();
    for block in body.order.clone() {
        if let (&[jump], &[from], &[to]) = (&body[block].insts[..], &body[block].preds[..], &body[block].succs[..])
            && body[jump].op == Op::Jump
            && body[jump].notes.is_none()
            && !body[from].succs.contains(&to)
        {
            let edge = body.edge(block, to);
            body[to].preds[edge] = from;
            body.retarget(from, block, to);
            bypassed[block] = true;
        }
    }
    body.order.retain(|&block| !bypassed[block]);
    let Flow { dominators, loops } = Flow::new(body);
    let headers = |loops: &Loops, block| loops.around(block).map(|id| loops[id].header).collect::<Vec<_>>();
    body.order.sort_by_cached_key(|&block| {
        headers(&loops, block).into_iter().rev().chain([block]).map(|block| dominators.rank(block)).collect::<Vec<_>>()
    });
}
