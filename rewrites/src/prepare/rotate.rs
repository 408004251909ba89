//! Turning `while` loops into tested `do` loops, so that a loop's body is known to run once the loop is entered.

use super::{open_edges, tidy};
use crate::shape::can_guard;
use crate::twins::{Twins, join_twins};
use warpsat_ir::analysis::{Context, Flow};
use warpsat_ir::{Body, Op};

/// The largest loop test that is copied, in instructions.
const MAX_TEST: usize = 32;

pub(super) fn rotate_loops(context: Context, body: &mut Body) {
    open_edges(body);
    let Flow { loops, .. } = Flow::new(body);
    let tested_first = loops.ids().filter(|_| !loops.irreducible).filter_map(|id| {
        let (header, latch) = (loops[id].header, loops.latch(body, id)?);
        let exits = loops.exits(body, id);
        let is_exiting = |block| exits.iter().any(|exit| exit.0 == block);
        let ends_in_test = body[latch].insts.len() == 1 && body[latch].preds.iter().all(|&pred| is_exiting(pred));
        let test = || body[header].insts.iter().filter(|&&value| !matches!(body[value].op, Op::Phi | Op::Debug(_)));
        let is_small = test().count() <= MAX_TEST
            && test().all(|&value| can_guard(context, body, value) && !context.effects.of(body, value).polls());
        let rotates = is_small && body[body.terminator(header)].op == Op::Branch && is_exiting(header) && !ends_in_test;
        rotates.then_some((loops.preheader(body, id)?, header))
    });
    let mut twins = Vec::new();
    for (preheader, header) in tested_first.collect::<Vec<_>>() {
        let twin = Twins::new(body, vec![header]);
        let first_test = twin.copies.block(header);
        body.retarget(preheader, header, first_test);
        body.retain_preds(first_test, |pred| pred == preheader);
        body.retain_preds(header, |pred| pred != preheader);
        twins.push(twin);
    }
    join_twins(body, &twins);
    tidy(body);
}
