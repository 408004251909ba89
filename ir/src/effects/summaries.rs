//! The effects of calling a defined function, from its body.

use super::{EffectTable, Effects, Lanes, Reach, Spaces};
use crate::analysis::Dominators;
use crate::{Block, Body, Function, FunctionId, Module, Op, Opcode, Value};
use cranelift_entity::SecondaryMap;

/// Every function, after those that it calls. In a cycle, some callee comes later and so counts as unknown.
pub(super) fn callees_first(module: &Module) -> Vec<FunctionId> {
    let mut seen = SecondaryMap::<FunctionId, bool>::new();
    let mut order = Vec::new();
    let mut stack: Vec<_> = module.functions.keys().map(|id| (id, false)).collect();
    while let Some((id, finished)) = stack.pop() {
        if finished {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id], true) {
            stack.push((id, true));
            for inst in module.functions[id].body.iter().flat_map(|body| body.values.values()) {
                if let Op::Call(callee) = inst.op {
                    stack.push((callee, false));
                }
            }
        }
    }
    order
}

pub(super) fn summarize(table: &EffectTable, function: &Function, body: &Body) -> Effects {
    if function.kernel {
        return Effects::UNKNOWN;
    }
    let mut all = Effects { may_fault: true, ..Effects::PURE };
    for (_, value) in body.insts() {
        let one = table.of(body, value);
        if one.sync.is_atomic() {
            return Effects::UNKNOWN;
        }
        for (total, part) in [(&mut all.reads, one.reads), (&mut all.writes, one.writes)] {
            let spaces = match part {
                Reach::Nothing => continue,
                Reach::Operand { index, .. } if is_on_own_stack(body, body[value].args[usize::from(index)]) => continue,
                Reach::Operand { index, .. } => {
                    body[body[value].args[usize::from(index)]].ty.space().map_or(Spaces::all(), Spaces::from)
                }
                Reach::Anywhere(spaces) => spaces,
            };
            *total = Reach::Anywhere(if let Reach::Anywhere(earlier) = *total { earlier | spaces } else { spaces });
        }
        all.lanes = all.lanes.max(one.lanes);
        all.sequenced |= one.sequenced;
        all.unique |= one.unique;
        all.per_thread |= one.per_thread;
        all.may_not_return |= one.may_not_return;
    }
    if function.params.iter().any(|param| param.attributes.has("byval")) {
        all.reads = Reach::EVERYTHING;
    }
    if all.lanes == Lanes::Masked {
        // Inside the callee, the lanes may be in different arms.
        all.unique = true;
    }
    all.per_thread |= all.touches_memory();
    all.may_not_return |= !function.attributes.has("willreturn") && has_cycle(body);
    all
}

fn is_on_own_stack(body: &Body, mut pointer: Value) -> bool {
    // Unreachable code can define a pointer from itself, so the walk is bounded.
    for _ in 0..16 {
        match body[pointer].op {
            Op::PtrAdd { .. } | Op::Math(Opcode::SpaceCast) => pointer = body[pointer].args[0],
            op => return matches!(op, Op::Alloca { .. }),
        }
    }
    false
}

fn has_cycle(body: &Body) -> bool {
    let dominators = Dominators::new(body);
    let goes_back =
        |&block: &Block| body[block].succs.iter().any(|&next| dominators.rank(next) <= dominators.rank(block));
    dominators.order().iter().any(goes_back)
}
