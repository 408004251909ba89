//! The way of one function: prepare, guards, batches, wide accesses and marks, with rounds of rewriting between.

use super::report::{Kept, Report};
use super::rounds::{Rounds, Settled};
use super::{MARK, Settings};
use crate::explain::Observer;

use warpsat_extract::audit::{self, Census};

use warpsat_ir::analysis::{Context, Dominators};
use warpsat_ir::{Body, Flags, Listing, Op, validate_body};
use warpsat_rewrites::prepare::{lay_out, merge_twin_phis, prepare, tidy};
use warpsat_rewrites::shape::{self, Machine, Threads};
use warpsat_rewrites::{force_mark, mark_loads};

/// The work on a block grows with the number of loops around it.
pub(super) const MAX_NESTING: usize = 64;

/// The optimized body, unless the input is to stay.
pub(crate) fn run(
    context: Context,
    input: &Body,
    settings: Settings,
    machine: &Machine,
    observer: Option<&mut Observer>,
) -> (Option<Body>, Report) {
    let report = || Report::new(context.function, input, settings.rules);
    let mut work = Rounds { context, settings, body: input.clone(), report: report(), observer };
    let start = settings.options.timed.then(std::time::Instant::now);
    let result = work.pipeline(machine);
    work.report.statistics.time = start.map(|start| start.elapsed()).unwrap_or_default();
    match result {
        Ok(()) => {
            work.report.finish(&work.body);
            let gains = context.effects.module.listing.is_none() || work.report.beats_ptxas(settings.options);
            (Some(work.body), if gains { work.report } else { work.report.kept(Kept::NoGain) })
        }
        Err(why) => (None, report().kept(why).suspecting(&work.report)),
    }
}

impl Rounds<'_, '_> {
    fn pipeline(&mut self, machine: &Machine) -> Result<(), Kept> {
        let context = self.context;
        if let Some(why) = context.effects.module.listing.as_ref().and_then(Listing::why_frozen) {
            return Err(Kept::AsWritten(why.into()));
        }
        if self.settings.options.skip.iter().any(|name| **name == *context.function.symbol.name) {
            return Err(Kept::AsWritten("--skip names it".into()));
        }
        if Dominators::new(&self.body).nesting(&self.body) > MAX_NESTING {
            return Err(Kept::TooDeep);
        }
        let asms = Census::of(context, &self.body, |op, effects| matches!(op, Op::Asm(_)) && effects.unique);
        self.report.prepared = prepare(context, &mut self.body);
        self.report.reduced_ladders = shape::reduce_ladders(context, machine, &mut self.body);
        let mut settled = self.settle()?;
        // The rules may have made constants of more masks and distances.
        let ladders = shape::reduce_ladders(context, machine, &mut self.body);
        if ladders > 0 {
            self.report.reduced_ladders += ladders;
            settled = self.settle()?;
        }

        let cost = |op, ty| self.settings.costs.operation(op, ty);
        let has_versions = !self.settings.options.no_guards && !self.waits_for_other_blocks();
        let guards = if has_versions { shape::plan_guards(settled.oracle(&self.body), &cost) } else { Vec::new() };
        self.observer.iter_mut().for_each(|observer| observer.settled(settled.oracle(&self.body), &guards));
        let room = self.room(machine);
        if has_versions {
            settled = self.add_versions(machine, &guards, room, settled)?;
        }
        if room.threads == Threads::Many {
            for branch in shape::unrolled_enough(settled.oracle(&self.body)) {
                self.body[branch].flags |= Flags::ROLLED;
            }
        }
        self.widen(machine, &settled)?;
        shape::forget_guards(&mut self.body);

        tidy(&mut self.body);
        merge_twin_phis(&mut self.body, true);
        self.body.remove_dead(context.effects);
        lay_out(&mut self.body);
        self.report.marked_loads = mark_loads(context, &mut self.body);
        if let Some(forced) = self.settings.forced.filter(|forced| forced.rule == MARK) {
            force_mark(context, &mut self.body, forced.at);
        }
        self.observer.iter_mut().for_each(|observer| observer.marked(context, &self.body));
        self.report.narrowed_barriers = shape::narrow_barriers(context, machine, &mut self.body);
        self.report.unscaled_calls = shape::skip_subnormal_scaling(context, machine, &mut self.body);
        asms.check(context, &self.body)?;
        Ok(validate_body(context.effects.module, context.function, &self.body)?)
    }

    fn widen(&mut self, machine: &Machine, settled: &Settled) -> Result<(), Kept> {
        let bundles = shape::find_bundles(settled.oracle(&self.body), machine);
        bundles.orders.iter().try_for_each(|(old, new)| audit::check_order(settled.oracle(&self.body), old, new))?;
        self.report.wide_accesses = shape::fuse_bundles(&mut self.body, &bundles);
        Ok(())
    }
}
