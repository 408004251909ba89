//! Guarded versions of loops.
//!
//! Where only a possible overlap keeps a load or store in a loop, the loop is copied behind a run-time test. In the
//! copy, the tested accesses go through [`Op::Given`] pointers, from which the oracle learns that they are apart, and
//! the ordinary rules do the rest. The original loop stays as the other arm.
//!
//! The test covers one thread's own accesses. That is enough, since a copied loop holds no synchronization: another
//! thread's conflicting access during it would be a data race.

mod closed;
mod count;
mod plan;
mod streams;
mod terms;
mod test;

use crate::ssa::{Twins, join_twins};
pub use closed::close_loops;
pub use plan::{Plan, plan_guards};
use terms::Emitter;
use warpsat_ir::analysis::Context;
use warpsat_ir::{Body, Inst, Op, Replacements, Type, Value};

/// Whether threads may be split between two copies of an instruction.
pub(crate) fn can_copy(context: Context, body: &Body, value: Value) -> bool {
    let effects = context.effects.of(body, value);
    let forbids = |attributes: &warpsat_ir::Attributes| attributes.has("noduplicate");
    let is_marked = matches!(body[value].op, Op::Call(id) if forbids(&context.effects.module.functions[id].attributes))
        || body[value].notes.as_ref().is_some_and(|notes| forbids(&notes.call.attributes));
    !effects.unique && !effects.is_convergent() && !is_marked && !matches!(body[value].op, Op::Alloca { .. })
}

/// Carries out the plans, which were all made for the body as it is.
pub fn add_guards(body: &mut Body, plans: &[Plan]) {
    let twins: Vec<Twins> = plans.iter().map(|plan| add_guard(body, plan)).collect();
    join_twins(body, &twins);
}

fn add_guard(body: &mut Body, plan: &Plan) -> Twins {
    let (header, entry_edge) = (plan.header(), body.edge(plan.preheader, plan.header()));
    let site = body[body.terminator(header)].clone();
    let new = |op: Op, ty, args: &[Value]| Inst::new(op, ty, args).at(&site);
    let mut emitter = Emitter::new(&plan.terms, plan.preheader, &site);
    let passes = emitter.value(body, plan.test);

    let slow = body.split_edge(header, entry_edge);
    let twins = Twins::new(body, plan.blocks.clone());
    let (fast, fast_header) = (body.add_block(Some("guarded".into())), twins.copies.block(header));
    let guard = body.push(fast, new(Op::Guard, Type::Void, &[]));
    body.push(fast, new(Op::Jump, Type::Void, &[]));
    body[fast].preds.push(plan.preheader);
    body[fast].succs.push(fast_header);
    body[fast_header].preds[entry_edge] = fast;
    let branch = body.terminator(plan.preheader);
    body[branch] = new(Op::Branch, Type::Void, &[passes]);
    body[plan.preheader].succs = [fast, slow][..].into();

    // The test has shown that each group's address advances evenly, so one pointer can walk it.
    for (number, group) in (0..=u8::MAX).zip(&plan.groups).filter(|(_, group)| group.is_tested) {
        let (ty, start) = (body[group.base].ty, emitter.value(body, group.start));
        let mut pointer = body.insert_before_terminator(fast, new(Op::PtrAdd { scale: 1 }, ty, &[group.base, start]));
        if plan.terms.constant(group.step) != Some(0) {
            let step = emitter.value(body, group.step);
            pointer = body.insert_at_start(fast_header, new(Op::Phi, ty, &[pointer, pointer]));
            let latch = body[fast_header].preds[1 - entry_edge];
            // A latch that only jumps would cost a branch, so the step goes before the loop's test.
            let at = if let (1, &[only]) = (body[latch].insts.len(), &body[latch].preds[..]) { only } else { latch };
            body[pointer].args[1 - entry_edge] =
                body.insert_before_terminator(at, new(Op::PtrAdd { scale: 1 }, ty, &[pointer, step]));
        }
        let given = body.values.push(new(
            Op::Given { group: number, apart: group.apart, counted: plan.counted },
            ty,
            &[guard, pointer],
        ));
        let mut added = vec![given];
        for &(access, offset) in &group.members {
            let offset = body.int(Type::I64, offset);
            added.push(body.values.push(new(Op::PtrAdd { scale: 1 }, ty, &[given, offset])));
            body[twins.copies.value(access)].args[0] = added[added.len() - 1];
        }
        let top = body.phis(fast_header).len();
        body[fast_header].insts.splice(top..top, added);
    }
    twins
}

/// Removes what told the oracle about the guards. The tests and the two versions stay.
pub fn forget_guards(body: &mut Body) {
    let mut replacements = Replacements::default();
    let mut guards = warpsat_ir::Set::default();
    for (_, value) in body.insts() {
        match body[value].op {
            Op::Given { .. } => replacements.insert(value, body[value].args[1]),
            Op::Guard => _ = guards.insert(value),
            _ => {}
        }
    }
    body.retain(|value| !guards.contains(&value));
    body.replace(&replacements);
}
