//! Shuffles, votes and the other operations across the lanes of a warp.

use super::Machine;
use super::warp::{Wait, Warp};
use crate::FaultKind;
use crate::code::{Action, Exchange, ExchangeKind, Reg, lanes};
use crate::fault::Result;
use crate::liberties::mix;
use crate::races::Reach;
use warpsat_ir::Flags;
use warpsat_ir::evaluate::apply;

/// The operation that a lane is at, and its frame's first register.
type Seat<'a> = (&'a Exchange, usize);

impl Machine<'_> {
    /// Runs the operation if it needs only the active lanes. Otherwise tells that they have to wait.
    pub(super) fn exchange(&mut self, warp: &mut Warp, exchange: &Exchange) -> Result<bool> {
        let base = warp.base;
        let Some(mask) = exchange.mask else {
            self.note_convergence(warp);
            self.complete(warp, warp.active, |_| (exchange, base));
            return Ok(false);
        };
        self.require_value(warp, mask, "the mask of a warp operation")?;
        if let Some(lane) = lanes(warp.active).find(|&lane| warp.get(mask, lane) >> lane & 1 == 0) {
            let message =
                format!("lane {lane} runs a warp operation whose mask {:#x} leaves it out", warp.get(mask, lane));
            return Err(self.fault(warp, lane, FaultKind::Undefined, message));
        }
        let is_whole = lanes(warp.active).all(|lane| warp.get(mask, lane) & warp.live == warp.active);
        if is_whole {
            self.complete(warp, warp.active, |_| (exchange, base));
        }
        Ok(!is_whole)
    }

    /// Notes a step that shows which lanes are active. Once lanes have passed each other, the schedule decides that.
    pub(super) fn note_convergence(&mut self, warp: &mut Warp) {
        if warp.ran_ahead & warp.live != 0 || self.program.steps[warp.pc as usize].origin.is_irreducible {
            self.history.depends_on_schedule = true;
            lanes(warp.active).for_each(|lane| warp.observed[lane] = mix(warp.observed[lane], warp.active));
        }
    }

    /// Completes the masked operations for which all lanes that are named and alive have arrived, on whichever path.
    pub(super) fn pair_lanes(&mut self, warp: &mut Warp) {
        if warp.groups.iter().all(|group| group.wait != Wait::Lanes) {
            return;
        }
        let mut seats: [Option<(Seat, u64)>; 64] = [None; 64];
        for group in warp.groups.iter().filter(|group| group.wait == Wait::Lanes) {
            let Action::Exchange(exchange) = &self.program.steps[group.pc as usize].action else { continue };
            for lane in lanes(group.mask) {
                let mask = exchange.mask.map(|mask| warp.values[(group.base + mask as usize) * warp.width + lane]);
                seats[lane] = mask.map(|mask| ((&**exchange, group.base), mask & warp.live));
            }
        }
        let mut done = 0;
        for (lane, seat) in seats.iter().enumerate() {
            let Some((own, members)) = seat.filter(|_| done >> lane & 1 == 0) else { continue };
            let pairs =
                |lane: usize| seats[lane].is_some_and(|(seat, mask)| mask == members && seat.0.name == own.0.name);
            if lanes(members).all(pairs) {
                self.complete(warp, members, |lane| seats[lane].map_or(own, |seat| seat.0));
                done |= members;
            }
        }
        warp.release(Wait::Lanes, done);
    }

    fn complete<'e>(&mut self, warp: &mut Warp, members: u64, seat: impl Fn(usize) -> Seat<'e>) {
        self.counts.exchanges += 1;
        warp.effects += u64::from(members != warp.active);
        let (base, mut values) = (warp.base, [None; 64]);
        let operand = |warp: &mut Warp, lane: usize, register: Reg| {
            warp.base = seat(lane).1;
            warp.value(register, lane)
        };
        lanes(members).for_each(|lane| values[lane] = operand(warp, lane, seat(lane).0.value));
        let gather = |test: &dyn Fn(u64) -> bool| {
            lanes(members).try_fold(0, |mask, lane| Some(mask | u64::from(test(values[lane]?)) << lane))
        };
        let common = match seat(members.trailing_zeros() as usize).0.kind {
            ExchangeKind::Ballot => gather(&|value| value != 0),
            ExchangeKind::Reduce(opcode, ty) => {
                let combine = |a: Option<u64>, b: Option<u64>| apply(opcode, Flags::empty(), ty, ty, [a?, b?, 0]).ok();
                lanes(members).map(|lane| values[lane]).reduce(combine).flatten()
            }
            ExchangeKind::Synchronize { needs_fences } => {
                let fenced = needs_fences.then_some(Reach::Warp);
                warp.views.accept(members, &warp.views.offer(members, fenced), fenced);
                None
            }
            ExchangeKind::Read(_) | ExchangeKind::Match => None,
        };
        for lane in lanes(members) {
            let exchange = seat(lane).0;
            let result = match exchange.kind {
                // A lane that does not take part has no value to give.
                ExchangeKind::Read(source) => {
                    operand(warp, lane, source).and_then(|source| *values.get(source as usize)?)
                }
                ExchangeKind::Match => values[lane].and_then(|own| gather(&|value| value == own)),
                _ => common,
            };
            warp.base = seat(lane).1;
            warp.set(exchange.result, lane, result);
            warp.set(exchange.members, lane, Some(members));
        }
        warp.base = base;
    }
}
