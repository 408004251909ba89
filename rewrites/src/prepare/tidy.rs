//! Tidying the CFG. No instruction is copied, and none moves past a branch that can go both ways.

use cranelift_entity::SecondaryMap;

use warpsat_ir::{Block, Body, Op, Replacements, Value};

/// Removes decided branches, unreachable blocks, needless phis and needless jumps.
/// Tells whether a branch was decided.
pub fn tidy(body: &mut Body) -> bool {
    let mut decided = false;
    loop {
        let folded = fold_branches(body);
        decided |= folded;
        body.remove_unreachable();
        let simplified = remove_needless_phis(body);
        join_straight_lines(body);
        let has_decided_branch = |body: &Body| body.order.iter().any(|&block| decided_target(body, block).is_some());
        if !(simplified || folded) || !has_decided_branch(body) {
            return decided;
        }
    }
}

fn decided_target(body: &Body, block: Block) -> Option<Block> {
    let (inst, targets) = (&body[body.terminator(block)], &body[block].succs);
    let subject = *inst.args.first().filter(|_| matches!(inst.op, Op::Branch | Op::Switch))?;
    match body[subject].op {
        _ if targets.iter().all(|&target| target == targets[0]) => Some(targets[0]),
        Op::Bits(value) if inst.op == Op::Branch => Some(targets[usize::from(value == 0)]),
        Op::Bits(_) => {
            Some(targets[inst.args[1..].iter().position(|&case| case == subject).map_or(0, |case| case + 1)])
        }
        _ => None,
    }
}

fn fold_branches(body: &mut Body) -> bool {
    let mut folded = false;
    for block in body.order.clone() {
        let Some(taken) = decided_target(body, block) else { continue };
        for other in std::mem::replace(&mut body[block].succs, [taken][..].into()) {
            if other != taken {
                body.retain_preds(other, |pred| pred != block);
            }
        }
        let terminator = body.terminator(block);
        let jump = &mut body[terminator];
        jump.op = Op::Jump;
        jump.args.clear();
        jump.drop_local_promises();
        folded = true;
    }
    folded
}

/// Replaces each phi that has only one operand besides itself.
fn remove_needless_phis(body: &mut Body) -> bool {
    let mut work: Vec<Value> = body.order.iter().rev().flat_map(|&block| body.phis(block)).copied().collect();
    let mut users = SecondaryMap::<Value, Vec<Value>>::new();
    for &phi in &work {
        body[phi].args.iter().filter(|&&arg| body[arg].op == Op::Phi).for_each(|&arg| users[arg].push(phi));
    }
    let mut replacements = Replacements::default();
    let mut changed = false;
    while let Some(phi) = work.pop() {
        let mut others = body[phi].args.iter().map(|&arg| replacements.resolve(arg)).filter(|&arg| arg != phi);
        if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first))
            && !replacements.contains(phi)
        {
            replacements.insert(phi, only);
            let affected = std::mem::take(&mut users[phi]);
            work.extend(&affected);
            if body[only].op == Op::Phi {
                users[only].extend(affected.into_iter().filter(|&user| !replacements.contains(user)));
            }
            changed = true;
        }
    }
    if changed {
        body.replace(&replacements);
    }
    changed
}

/// Appends a block to its only predecessor, where that only jumps to it.
fn join_straight_lines(body: &mut Body) {
    let mut absorbed = SecondaryMap::<Block, bool>::new();
    for block in body.order.clone() {
        while let (false, &[next]) = (absorbed[block], &body[block].succs[..])
            && body[next].preds.len() == 1
            && body[body.terminator(block)].op == Op::Jump
        {
            let tail = std::mem::take(&mut body[next]);
            body[block].insts.pop();
            body[block].insts.extend(tail.insts);
            body[block].succs = tail.succs;
            body.rename_pred(next, block);
            absorbed[next] = true;
        }
    }
    body.order.retain(|&block| !absorbed[block]);
}
