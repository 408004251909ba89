//! Which branches all lanes of a warp take alike, and which blocks all of them run.

use super::{Context, Dominators, Flow, Origins, Places};
use crate::effects::{Spaces, broadcasts};
use crate::{Block, Body, Op, Safeguard, Value};
use cranelift_entity::SecondaryMap;

/// Arms can overlap. Once their blocks have been visited this often for each value, everything counts as divergent.
const VISITS_PER_VALUE: usize = 16;

pub struct Uniformity {
    divergent_branch: SecondaryMap<Block, bool>,
    /// Blocks between a divergent branch and the place where its arms meet again.
    divided: SecondaryMap<Block, bool>,
    kernel: bool,
}

impl Uniformity {
    pub fn new(context: Context, body: &Body, flow: &Flow, places: &Places, origins: &Origins) -> Self {
        let kernel = context.function.kernel;
        let mut result = Self { divergent_branch: SecondaryMap::new(), divided: SecondaryMap::new(), kernel };
        let mut users = SecondaryMap::<Value, Vec<Value>>::new();
        let mut work: Vec<Value> = if kernel { Vec::new() } else { body.params.clone() };
        for (_, value) in body.insts() {
            let inst = &body[value];
            if matches!(inst.op, Op::Call(callee) if broadcasts(&context.effects.module.functions[callee])) {
                continue;
            }
            inst.args.iter().for_each(|&arg| users[arg].push(value));
            let may_be_private = |pointer| origins.of(pointer).spaces.intersects(Spaces::LOCAL | Spaces::PARAM);
            if context.effects.of(body, value).per_thread
                || matches!(inst.op, Op::Load(_)) && Safeguard::PrivateLoad.stops(may_be_private(inst.args[0]))
            {
                work.push(value);
            }
        }
        let after = Dominators::reversed(body);
        let mut budget = VISITS_PER_VALUE * body.values.len();
        let mut divergent = SecondaryMap::<Value, bool>::new();
        while let Some(value) = work.pop() {
            if std::mem::replace(&mut divergent[value], true) {
                continue;
            }
            work.extend(&users[value]);
            let Some(branch) = places.block(value).filter(|_| matches!(body[value].op, Op::Branch | Op::Switch)) else {
                continue;
            };
            result.divergent_branch[branch] = true;
            let meeting = after.parent(branch);
            let arms = body.reachable(&body[branch].succs, meeting);
            budget = budget.saturating_sub(arms.len());
            if budget == 0 {
                break;
            }
            let entered = |block: &&Block| **block == branch || arms.contains(*block);
            let in_one_arm = |block| {
                body[branch]
                    .succs
                    .iter()
                    .any(|&arm| body[arm].preds.len() == 1 && flow.dominators.dominates(arm, block))
            };
            // The meeting point is the extra root of the post-dominator tree if the arms only end.
            for &block in arms.iter().chain(meeting.iter().filter(|&&block| body.blocks.is_valid(block))) {
                if body[block].preds.iter().filter(entered).count() > 1
                    && Safeguard::DivergentJoin.stops(!in_one_arm(block))
                {
                    work.extend(body.phis(block));
                }
            }
            arms.iter().for_each(|&block| result.divided[block] = true);
            // Lanes leave a loop in different iterations, each with its own values.
            for id in
                flow.loops.around(branch).filter(|&id| meeting.is_none_or(|block| !flow.loops.contains(id, block)))
            {
                let outside = |user: &&Value| places.block(**user).is_some_and(|block| !flow.loops.contains(id, block));
                let values = flow.loops[id].blocks.iter().flat_map(|&block| &body[block].insts);
                work.extend(
                    values
                        .flat_map(|&value| &users[value])
                        .filter(|user| Safeguard::DivergentExit.stops(outside(user))),
                );
            }
        }
        if flow.loops.irreducible || budget == 0 {
            body.order.iter().for_each(|&block| (result.divergent_branch[block], result.divided[block]) = (true, true));
        }
        result
    }

    /// Whether the lanes that run the block's terminator together all go the same way.
    pub fn branches_alike(&self, block: Block) -> bool {
        !Safeguard::DivergentBranch.stops(self.divergent_branch[block])
    }

    /// Whether every lane of a warp runs the block whenever one does.
    pub fn runs_whole_warps(&self, block: Block) -> bool {
        !Safeguard::MaskedPairs.stops(!self.kernel || self.divided[block])
    }
}
