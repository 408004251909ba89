//! Which loops can get a second version, and how long they are.

use super::can_guard;
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::{LoopId, LoopView};
use warpsat_ir::{Block, Op, Set};

/// The largest loop that is copied, in instructions.
const MAX_LOOP: usize = 2000;
/// The number of iterations that a loop is taken to run, if nothing bounds it.
const TYPICAL_ITERATIONS: u64 = 64;

/// A loop's instructions, without debug info, which must not change what is optimized.
pub(super) fn loop_length(view: LoopView) -> usize {
    view.insts().filter(|&value| !matches!(view.body[value].op, Op::Debug(_))).count()
}

/// A loop and its preheader, if it can be copied.
pub(super) fn copyable(oracle: Oracle<'_>, id: LoopId) -> Option<(LoopView<'_>, Block)> {
    let (Oracle { facts, body, .. }, view) = (oracle, oracle.facts.view(oracle.body, id));
    let can_copy = loop_length(view) <= MAX_LOOP && view.insts().all(|value| can_guard(facts.context, body, value));
    let loops = &facts.flow.loops;
    loops.latch(body, id).filter(|_| can_copy).and(loops.preheader(body, id)).map(|preheader| (view, preheader))
}

/// The innermost loops that can be copied, those that run most first.
pub(super) fn innermost(oracle: Oracle<'_>) -> impl Iterator<Item = (LoopView<'_>, Block)> {
    let flow = &oracle.facts.flow;
    let loops = &flow.loops;
    let outer: Set<LoopId> = loops.ids().filter_map(|id| loops[id].parent).collect();
    let mut innermost: Vec<LoopId> = loops.ids().rev().filter(|id| !outer.contains(id) && !loops.irreducible).collect();
    let frequencies = loops.frequencies(oracle.body, &flow.dominators);
    innermost.sort_by(|&a, &b| frequencies[loops[b].header].total_cmp(&frequencies[loops[a].header]));
    innermost.into_iter().filter_map(move |id| copyable(oracle, id))
}

/// How many iterations to expect: few for the remainder of an unrolled loop, whose bound has few bits.
pub(super) fn expected_iterations(oracle: Oracle, view: LoopView) -> u64 {
    let Oracle { body, graph, .. } = oracle;
    let bounded = view.exit_tests().into_iter().filter_map(|exit| {
        let counter = [exit.tested].iter().chain(body[exit.tested].args.first()).find_map(|&phi| view.counter(phi))?;
        let step = body.signed(counter.step).filter(|&step| step != 0)?;
        let (low, high) = if step > 0 { (counter.start, exit.bound) } else { (exit.bound, counter.start) };
        body.signed(low).filter(|&low| low >= 0)?;
        let bound = graph.data(graph.class(high)).bits;
        (bound.width > 0).then(|| bound.constant().unwrap_or(bound.max() / 2) / step.unsigned_abs())
    });
    bounded.fold(TYPICAL_ITERATIONS, u64::min)
}
