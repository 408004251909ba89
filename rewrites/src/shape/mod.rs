//! Steps that give code a second, faster version behind a run-time test, and that reorder a block for the hardware.
//!
//! In the fast version, the tested accesses go through [`Op::Given`] pointers, from which the oracle learns that they
//! are apart, and the ordinary rules do the rest. The original stays as the other arm.
//!
//! A test covers one thread's own accesses. That is enough, since copied code holds no synchronization: another
//! thread's conflicting access during it would be a data race.

mod batch;
mod bounds;
mod broadcast;
mod closed;
mod conditional;
mod count;
mod depth;
mod divide;
mod fast_loop;
mod gate;
mod guard;
mod ladders;
mod loops;
mod machine;
mod one_warp;
mod polynomial;
mod schedule;
mod select;
mod straight;
mod streams;
mod subnormal;
mod survey;
mod terms;
mod unroll;
mod walk;
mod widen;

pub use batch::{BatchPlan, plan_batches};
pub use closed::close_loops;
pub use conditional::{EarlyLoads, find_early_loads, issue_early};
pub use depth::{Room, Threads, unrolled_enough};
pub use fast_loop::add_guards;
pub use guard::{GuardPlan, plan_guards};
pub use ladders::reduce_ladders;
pub use machine::{Machine, with_machine};
pub use one_warp::narrow_barriers;
pub use schedule::loads_first;
pub use select::convert_branches;
pub use straight::{StraightPlan, plan_straight_guards};
pub use subnormal::skip_subnormal_scaling;
pub use widen::{Bundles, find_bundles, fuse_bundles};

use crate::twins::{Twins, join_twins};
use warpsat_ir::analysis::Context;
use warpsat_ir::{Attributes, Body, Op, Replacements, Set, Type, Value};

/// How many loops or blocks of one function each step copies.
const MAX_VERSIONS: usize = 32;

/// What running an operation once costs, given the type that it gives or stores.
pub type Cost<'a> = &'a dyn Fn(Op, Type) -> f64;

/// Whether threads may be split between two copies of an instruction, with no synchronization in either.
pub(crate) fn can_guard(context: Context, body: &Body, value: Value) -> bool {
    let effects = context.effects.of(body, value);
    let forbids = |attributes: &Attributes| attributes.has("noduplicate");
    let is_marked = matches!(body[value].op, Op::Call(id) if forbids(&context.effects.module.functions[id].attributes))
        || body[value].notes.as_ref().is_some_and(|notes| forbids(&notes.call.attributes));
    let is_single =
        effects.unique || effects.is_convergent() || is_marked || matches!(body[value].op, Op::Alloca { .. });
    !is_single && !effects.sequenced && !effects.synchronizes() && !effects.may_not_return
}

/// PTX can step one pointer through a whole unrolled kernel.
const MAX_OFFSET_STEPS: u32 = 64;

/// The pointer that is left when constant offsets are taken off, and their sum.
pub(crate) fn split_offset(body: &Body, mut pointer: Value) -> (Value, i64) {
    let (mut total, mut steps) = (0, 0..MAX_OFFSET_STEPS);
    while let (Op::PtrAdd { scale }, &[base, index]) = (body[pointer].op, &body[pointer].args[..])
        && steps.next().is_some()
        && let Some(sum) = body.signed(index).map(|index| i128::from(index) * i128::from(scale) + i128::from(total))
        && let Ok(sum) = i32::try_from(sum)
    {
        (pointer, total) = (base, sum);
    }
    (pointer, total.into())
}

/// Carries out the plans, which were all made for the body as it is.
pub fn add_versions(body: &mut Body, machine: &Machine, batches: &[BatchPlan], straights: &[StraightPlan]) {
    let mut twins: Vec<Twins> = straights.iter().map(|plan| straight::add_guard(body, plan)).collect();
    twins.extend(batches.iter().map(|plan| unroll::add_batch(body, machine, plan)));
    join_twins(body, &twins);
}

/// Removes what told the oracle about the guards. The tests and the two versions stay.
pub fn forget_guards(body: &mut Body) {
    let mut replacements = Replacements::default();
    let mut guards = Set::default();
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
