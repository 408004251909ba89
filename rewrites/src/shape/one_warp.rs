//! In a block of one warp, a barrier has only that warp's lanes to wait for.

use super::Machine;
use super::broadcast::LANES;
use warpsat_ir::analysis::{Context, Flow, Origins, Places, Uniformity};
use warpsat_ir::effects::Lanes;
use warpsat_ir::{Block, BlockShape, Body, Op, Type, Value};

/// Gives the number of barriers that it narrowed.
pub fn narrow_barriers(context: Context, machine: &Machine, body: &mut Body) -> usize {
    let is_one_warp = BlockShape::most_threads(context.function, context.effects.module) <= LANES;
    // PTX says less of what a warp's barrier passes on to other blocks, and a named barrier counts arrivals.
    let stands_apart = |(_, value): (_, Value)| {
        let effects = context.effects.of(body, value);
        body[value].op == Op::Barrier || !effects.synchronizes() && !matches!(effects.lanes, Lanes::Barrier { .. })
    };
    if !is_one_warp || !body.insts().all(stands_apart) {
        return 0;
    }
    let (flow, places) = (Flow::new(body), Places::new(body));
    let uniformity = Uniformity::new(context, body, &flow, &places, &Origins::new(context, body, &flow.dominators));
    let (blocks, barriers): (Vec<Block>, Vec<Value>) =
        body.insts().filter(|&(_, value)| body[value].op == Op::Barrier).unzip();
    let all = body.int(Type::I32, -1);
    // Only a block's barrier shows what a thread wrote before it left.
    let is_whole = blocks.into_iter().all(|block| uniformity.runs_whole_warps(block));
    let Some(narrow) = machine.call("bar.warp.sync", &[all]).filter(|_| is_whole) else { return 0 };
    barriers.iter().for_each(|&barrier| body[barrier] = narrow.clone().at(&body[barrier]));
    barriers.len()
}
