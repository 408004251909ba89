//! If-conversion: a branch around a few cheap operations becomes selects.

use warpsat_ir::analysis::Context;
use warpsat_ir::{Block, Body, Op, Opcode, Shape, Value};

/// How many instructions, selects included, may run in the place of a branch.
const MAX_INSTS: usize = 8;

/// Gives the number of branches that it removed. The edges have to be open, and the arms are left unreachable.
pub fn convert_branches(context: Context, body: &mut Body) -> usize {
    let is_cheap = |body: &Body, value: Value| match body[value].op {
        Op::Math(Opcode::FDiv | Opcode::FRem | Opcode::Sqrt) => false,
        Op::Math(opcode) => opcode.shape() == Shape::Select || !context.effects.of(body, value).may_fault,
        op => matches!(op, Op::PtrAdd { .. } | Op::Jump | Op::Debug(_)),
    };
    let mut count = 0;
    for block in body.order.clone() {
        let (&[yes, no], Op::Branch) = (&body[block].succs[..], body[body.terminator(block)].op) else { continue };
        let next = |arm: Block| {
            body[arm]
                .succs
                .first()
                .copied()
                .filter(|_| body[arm].preds.len() == 1 && body[arm].insts.len() <= 4 * MAX_INSTS)
        };
        let Some(join) = next(yes).filter(|&join| Some(join) == next(no) && yes != no && body[join].preds.len() == 2)
        else {
            continue;
        };
        let work = || [yes, no].into_iter().flat_map(|arm| body[arm].insts.iter().copied());
        let size =
            work().filter(|&value| !matches!(body[value].op, Op::Jump | Op::Debug(_))).count() + body.phis(join).len();
        let fits_registers =
            body.phis(join).iter().all(|&phi| body[phi].ty.lane().map(Into::into) == Some(body[phi].ty));
        if size > MAX_INSTS || !fits_registers || !work().all(|value| is_cheap(body, value)) {
            continue;
        }
        let (branch, yes_first) = (body[block].insts.pop().expect("a terminator"), body[join].preds[0] == yes);
        for arm in [yes, no] {
            let jump = Vec::from_iter(body[arm].insts.pop());
            for value in std::mem::replace(&mut body[arm].insts, jump) {
                body[value].drop_local_promises();
                let is_kept = !matches!(body[value].op, Op::Debug(_));
                body[block].insts.extend(is_kept.then_some(value));
            }
            body[arm].preds.clear();
        }
        let condition = body[branch].args.remove(0);
        for phi in body.phis(join).to_vec() {
            let inst = &mut body[phi];
            inst.args = [condition, inst.args[usize::from(!yes_first)], inst.args[usize::from(yes_first)]][..].into();
            inst.op = Opcode::Select.into();
        }
        body[branch].op = Op::Jump;
        body[branch].drop_local_promises();
        body.blocks[block].insts.push(branch);
        body[block].succs = [join][..].into();
        body[join].preds = [block][..].into();
        count += 1;
    }
    count
}
