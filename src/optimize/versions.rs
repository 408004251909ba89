//! The steps that give code second versions: guards, and then batches.

use super::report::Kept;
use super::rounds::{Rounds, Settled};
use warpsat_extract::audit::{self, Census};
use warpsat_extract::register_pressure;
use warpsat_ir::{Block, Body, Flags, Op, Space, Type, Value};
use warpsat_rewrites::prepare::merge_twin_phis;
use warpsat_rewrites::shape::{self, BatchPlan, GuardPlan, Machine, Room, StraightPlan, Threads};

/// With this many registers a thread, blocks of 1024 threads still launch.
const REGISTER_LIMIT: u32 = 64;

/// With more than these for itself and a batch, `ptxas` might take more than the limit unless it is told.
const MAX_UNLIMITED: u64 = 48;
/// The registers of a larger kernel, in instructions, are not estimated.
const MAX_ESTIMATED: usize = 10_000;
/// A kernel with one of these has had its registers decided by its author.
const OCCUPANCY_ATTRIBUTES: [&str; 3] = ["nvvm.maxnreg", "nvvm.maxntid", "nvvm.minctasm"];

impl<'a> Rounds<'a, '_> {
    /// Makes a change that copies code, and checks that it copied nothing that has to stay single.
    fn copying<T>(&mut self, change: impl FnOnce(&mut Body) -> T) -> Result<T, Kept> {
        let singles = Census::of(self.context, &self.body, |_, effects| effects.unique || effects.is_convergent());
        let result = change(&mut self.body);
        singles.check(self.context, &self.body)?;
        Ok(result)
    }

    pub fn add_versions(
        &mut self,
        machine: &Machine,
        guards: &[GuardPlan],
        room: Room,
        mut settled: Settled<'a>,
    ) -> Result<Settled<'a>, Kept> {
        let mut promoted = Vec::new();
        if !guards.is_empty() {
            let may_gain_count = guards.iter().any(|plan| plan.may_gain_count(&self.body));
            promoted = self.add_guards(guards)?;
            settled = self.analyze();
            // In `j < end[row]`, the bound has to leave the loop before any range can be tested.
            if may_gain_count {
                let mut more =
                    shape::plan_guards(settled.oracle(&self.body), &|op, ty| self.settings.costs.operation(op, ty));
                more.retain(|plan| promoted.contains(&plan.header()));
                if !more.is_empty() {
                    promoted.extend(self.add_guards(&more)?);
                    settled = self.analyze();
                }
            }
        }
        let (oracle, cost) = (settled.oracle(&self.body), |op, ty| self.settings.costs.operation(op, ty));
        let batches = shape::plan_batches(oracle, machine, &cost, &promoted, room);
        let straights = if room.is_tight() { Vec::new() } else { shape::plan_straight_guards(oracle, machine, &cost) };
        if batches.is_empty() && straights.is_empty() {
            return if guards.is_empty() { Ok(settled) } else { self.settle() };
        }
        self.observer.iter_mut().for_each(|observer| observer.versioned(oracle, &batches, &straights));
        self.put_loads_in_flight(machine, &batches, &straights, room)
    }

    /// Gives the headers of the fast loops.
    fn add_guards(&mut self, plans: &[GuardPlan]) -> Result<Vec<Block>, Kept> {
        let nests = plans.iter().filter(|plan| plan.is_nest()).count();
        self.report.guarded_nests += nests;
        self.report.guarded_loops += plans.len() - nests;
        let promoted = self.copying(|body| shape::add_guards(body, plans))?;
        self.body.remove_dead(self.context.effects);
        self.settle()?;
        shape::forget_guards(&mut self.body);
        merge_twin_phis(&mut self.body, false);
        self.body.remove_dead(self.context.effects);
        Ok(promoted)
    }

    fn put_loads_in_flight(
        &mut self,
        machine: &Machine,
        batches: &[BatchPlan],
        straights: &[StraightPlan],
        room: Room,
    ) -> Result<Settled<'a>, Kept> {
        (self.report.batched_loops, self.report.guarded_blocks) = (batches.len(), straights.len());
        self.report.broadcasting_loops = batches.iter().filter(|plan| plan.broadcasts()).count();
        let needs_limit =
            |plan: &BatchPlan| plan.is_deep || u64::from(room.own_registers) + plan.registers > MAX_UNLIMITED;
        if machine.is_nvidia && room.can_grow && !self.has_own_limit() && batches.iter().any(needs_limit) {
            self.report.register_limit = Some(REGISTER_LIMIT);
        }
        self.copying(|body| shape::add_versions(body, machine, batches, straights))?;
        // The copies have new addresses and no exit tests. The loads at the top of a batch are yet to get their users.
        let effects = self.context.effects;
        self.body.keep_only(|body, value| body[value].op.is_plain_load() || effects.of(body, value).is_observable());
        let settled = self.settle()?;
        for (block, order) in shape::loads_first(settled.oracle(&self.body)) {
            audit::check_order(settled.oracle(&self.body), &self.body[block].insts, &order)?;
            self.body[block].insts = order;
        }
        let early_loads = shape::find_early_loads(settled.oracle(&self.body));
        if early_loads.is_empty() {
            return Ok(settled);
        }
        self.report.early_loads = shape::issue_early(&mut self.body, &early_loads);
        Ok(self.analyze())
    }

    pub fn room(&self, machine: &Machine) -> Room {
        let (Self { context, body, settings, .. }, module) = (self, self.context.effects.module);
        let threads = settings.options.threads.unwrap_or_else(|| Threads::guess(*context, body));
        if !machine.is_nvidia {
            // An AMD kernel launches with any number of registers that its emitter gives it.
            return Room { threads, own_registers: 0, can_grow: true };
        }
        // A grid whose blocks wait for each other has to fit the GPU all at once, and what a call or asm needs is unknown.
        let may_wait = |value: Value| {
            let reads = matches!(body[value].op, Op::CompareExchange { .. })
                || matches!(body[value].op, Op::Load(access) if !access.is_plain());
            reads && body[body[value].args[0]].ty != Type::Ptr(Space::SHARED)
        };
        let is_known = |(_, value): (Block, Value)| {
            let is_call = matches!(body[value].op, Op::Call(callee) if !module.functions[callee].is_intrinsic());
            !is_call && !may_wait(value) && !context.effects.of(body, value).unique
        };
        let can_grow = context.function.kernel && !settings.options.cooperative && body.insts().all(is_known);
        let own_registers = if body.insts().count() <= MAX_ESTIMATED { register_pressure(body) } else { u32::MAX };
        Room { threads, own_registers, can_grow }
    }

    /// Then all blocks have to fit the GPU at once, which more registers might prevent.
    pub fn waits_for_other_blocks(&self) -> bool {
        let is_shared = |pointer: &Value| self.body[*pointer].ty == Type::Ptr(Space::SHARED);
        self.body
            .insts()
            .map(|entry| &self.body[entry.1])
            .any(|inst| inst.flags.contains(Flags::WAITS) && !inst.args.first().is_some_and(is_shared))
    }

    fn has_own_limit(&self) -> bool {
        OCCUPANCY_ATTRIBUTES.iter().any(|name| self.context.function.attributes.has(name))
    }
}
